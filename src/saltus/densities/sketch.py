"""A distribution function in bounded space, whose resolution follows the data."""

from dataclasses import dataclass

import numpy as np

from saltus.basics.arrays import Array, Floats, Ints, Mask
from saltus.basics.compute import frozen, kernel, map_batches
from saltus.densities.grids import interpolate, midpoints, quantile_levels
from saltus.partitions.lookup import Lookup
from saltus.partitions.subsample import spread_rows

MAX_KNOTS = 6000

# More values than this are not sorted, but counted against knots taken from a subsample.
_MAX_SORTED = 2**16
_ROWS_PER_SUBSAMPLED = 16
_MIN_SUBSAMPLE = 2**13
_MAX_SUBSAMPLE = 2**15
_MAX_DISTINCT_SHARE = 0.25  # a subsample with more distinct values than this is thinned...
_SUBSAMPLED_PER_BUCKET = 16  # ...to one bucket for this many of its rows

# Thinning keeps a knot from each quantile bucket, the most tied and heaviest, and the ends of gaps.
_BUCKETS = 2048
_SMALLEST_BUCKET = 1e-9  # the share of the weight in each outermost bucket
_GAP_NEIGHBOURS = 4  # an interval is compared with the span of this many on either side...
_GAP_RATIO = 8  # ...and is a gap if it is this many times wider than the shorter span
_BUCKETS_PER_GAP = 16  # limits how many gaps are kept
_HEAVY_SHARE = 0.005
_HASH_MULTIPLIER = 0x1E3779B97F4A7C15  # odd, so distinct knots give distinct products
_HASH_SCALE = 2.0**-65  # maps an int64 to within a quarter of zero, so ties always count for more

_NO_WEIGHTS = frozen([])


@dataclass(frozen=True, eq=False)
class Sketch:
    """Weight at some exact values, the knots, and weight spread evenly between them.

    While there are few distinct values each is a knot, and nothing is lost. Beyond that, the
    knots are quantiles, the most often repeated values and the ends of the widest gaps.

    Attributes:
        knots: Distinct values, in increasing order.
        knot_weights: The weight exactly at each knot.
        ties: How many values make up that weight.
        interval_weights: The weight strictly between each knot and the one before it.
    """

    knots: Floats
    knot_weights: Floats
    ties: Floats
    interval_weights: Floats

    @classmethod
    def empty(cls) -> Sketch:
        return cls(np.zeros(0), np.zeros(0), np.zeros(0), np.zeros(0))

    @classmethod
    def of(
        cls, values: Array, weights: Floats | None = None, counts: Floats | None = None
    ) -> Sketch:
        """Sketch finite values. Each weighs 1 and is one row, unless these say otherwise."""
        if len(values) > _MAX_SORTED and counts is None:
            return _sketch_by_counting(values, weights)
        return _bounded(_sketch_by_sorting(values, weights, counts))

    @property
    def total(self) -> float:
        return float(self.knot_weights.sum() + self.interval_weights.sum())

    @property
    def magnitude(self) -> float:
        """The largest size of a value; or if that is next to nothing, one that can divide."""
        return max(float(np.abs(self.knots[[0, -1]]).max()), float(np.finfo(float).tiny))

    def quantiles(self, levels: Floats) -> Floats:
        """The first knot at which the share of the weight reaches each level."""
        reached = np.cumsum(self.interval_weights + self.knot_weights)
        return np.asarray(self.knots[np.searchsorted(reached[:-1], levels * reached[-1])])

    def deviation(self) -> float:
        """The standard deviation, with each interval's weight at its middle."""
        points = np.append(self.knots, midpoints(self.knots))
        shares = np.append(self.knot_weights, self.interval_weights[1:]) / self.total
        scale = self.magnitude  # or squares could overflow
        return float(scale * np.sqrt(shares @ ((points - shares @ points) / scale) ** 2))

    def __add__(self, other: Sketch) -> Sketch:
        if not len(self.knots):
            return other
        if not len(other.knots):
            return self

        knots = np.union1d(self.knots, other.knots)
        knot_weights = np.zeros(len(knots))
        ties = np.zeros(len(knots))
        interval_weights = np.zeros(len(knots))
        for part in (self, other):
            indices = np.searchsorted(knots, part.knots)
            knot_weights[indices] += part.knot_weights
            ties[indices] += part.ties
            # An interval that new knots divide shares out its weight by length.
            cumulative = interpolate(knots, part.knots, np.cumsum(part.interval_weights))
            interval_weights[1:] += np.maximum(np.diff(cumulative), 0)
        return _bounded(Sketch(knots, knot_weights, ties, interval_weights))

    def scaled(self, factor: float) -> Sketch:
        """The same sketch with every weight multiplied by `factor`."""
        knot_weights = self.knot_weights * factor
        interval_weights = self.interval_weights * factor
        return Sketch(self.knots, knot_weights, self.ties, interval_weights)

    def select(self, keep: Mask) -> Sketch:
        """Some of the knots, each with the interval before it. The other weight is dropped."""
        return Sketch(
            self.knots[keep], self.knot_weights[keep], self.ties[keep], self.interval_weights[keep]
        )


def ends_of(intervals: Mask) -> Mask:
    """Mark the knots at both ends of the marked intervals."""
    starts_one: Mask = np.append(intervals[1:], False)
    return intervals | starts_one


def _sketch_by_sorting(
    values: Array, weights: Floats | None, counts: Floats | None = None
) -> Sketch:
    """The exact sketch, with a knot for every distinct value."""
    values = values.astype(np.float64) + 0.0  # adding zero turns -0.0 into 0.0
    ties: Array
    if weights is None:
        knots, ties = np.unique(values, return_counts=True)
        knot_weights = ties.astype(float)
    else:
        knots, indices = np.unique(values, return_inverse=True)
        ties = np.bincount(indices, counts)
        knot_weights = np.bincount(indices, weights).astype(float)
    return Sketch(knots, knot_weights, ties.astype(float), np.zeros(len(knots)))


def _sketch_by_counting(values: Array, weights: Floats | None) -> Sketch:
    """Take the knots from a subsample, and count the values at and between them."""
    subsample = _sketch_of_subsample(values)
    knots = subsample.knots

    # Odd cells are the knots. Even cells are the intervals before, between and after them.
    just_below = np.nextafter(knots, -np.inf)
    lookup = Lookup(np.column_stack([just_below, knots]).ravel())
    # Intervals that the subsample missed hold tails, gaps and rare values, which are kept exactly.
    is_rare = np.zeros(2 * len(knots) + 1, bool)
    is_rare[:-1:2] = subsample.interval_weights == 0
    is_rare[-1] = True

    cell_counts, cell_weights, rare_rows = _count_cells(values, weights, lookup, is_rare)
    common_weights = np.where(is_rare, 0, cell_weights)
    common = Sketch(
        knots,
        knot_weights=cell_weights[1::2],
        ties=cell_counts[1::2],
        interval_weights=common_weights[:-1:2],
    )
    rare_weights = None if weights is None else weights[rare_rows]
    return common + _sketch_by_sorting(values[rare_rows], rare_weights)


def _sketch_of_subsample(values: Array) -> Sketch:
    size = len(values) // _ROWS_PER_SUBSAMPLED
    size = min(max(size, _MIN_SUBSAMPLE), _MAX_SUBSAMPLE)
    rows = spread_rows(len(values), size)
    sketch = _sketch_by_sorting(values[rows], None)
    if len(sketch.knots) > _MAX_DISTINCT_SHARE * size:
        return _thinned(sketch, size // _SUBSAMPLED_PER_BUCKET)
    return sketch


def _count_cells(
    values: Array, weights: Floats | None, lookup: Lookup, is_rare: Mask
) -> tuple[Floats, Floats, Ints]:
    """Each cell's count and weight, and the rows that fall in rare cells."""

    def count_batch(rows: slice) -> tuple[Floats, Floats, Ints]:
        batch_weights = _NO_WEIGHTS if weights is None else frozen(weights[rows])
        counts, sums, rare_rows = _accumulate(lookup(values[rows]), batch_weights, is_rare)
        return counts, sums, rare_rows + rows.start

    cell_counts = np.zeros(len(is_rare))
    cell_weights = np.zeros(len(is_rare))
    rare_rows_by_batch = []
    for counts, sums, rare_rows in map_batches(count_batch, len(values)):
        cell_counts += counts
        cell_weights += counts if weights is None else sums
        rare_rows_by_batch.append(rare_rows)
    return cell_counts, cell_weights, np.concatenate(rare_rows_by_batch)


@kernel
def _accumulate(cells: Ints, weights: Floats, is_rare: Mask) -> tuple[Floats, Floats, Ints]:
    """`_count_cells` for one batch, given each row's cell. `weights` may be empty."""
    counts = np.zeros(len(is_rare))
    rare_rows = np.empty(len(cells), np.int64)
    rare_count = 0
    for row, cell in enumerate(cells):
        counts[cell] += 1
        if is_rare[cell]:
            rare_rows[rare_count] = row
            rare_count += 1

    sums = np.zeros(len(is_rare))
    for row, weight in enumerate(weights):
        sums[cells[row]] += weight
    return counts, sums, rare_rows[:rare_count].copy()


def _bounded(sketch: Sketch) -> Sketch:
    if len(sketch.knots) > MAX_KNOTS:
        return _thinned(sketch, _BUCKETS)
    return sketch


def _thinned(sketch: Sketch, buckets: int) -> Sketch:
    """Keep about 2.2 knots a bucket at most. The distribution function stays exact at them."""
    # A hash decides between equally tied knots, so the same ones win at every thinning and
    # errors cannot pile up.
    hashes = sketch.knots.view(np.int64) * _HASH_MULTIPLIER
    priorities = sketch.ties + hashes * _HASH_SCALE
    keep = _best_in_each_bucket(sketch, priorities, buckets)

    tied = np.flatnonzero(sketch.ties > 1)
    most_tied = tied[_indices_of_largest(priorities[tied], buckets)]
    keep[most_tied] = True
    # In a frequency table that is given as weights, an atom is heavy but not tied.
    keep[sketch.knot_weights > _HEAVY_SHARE * sketch.total] = True

    gaps = _widest_gaps(sketch.knots, buckets // _BUCKETS_PER_GAP)
    keep[gaps] = True
    keep[gaps + 1] = True
    keep[[0, -1]] = True

    # The weight at and before each dropped knot joins the interval before the next kept one.
    kept = np.flatnonzero(keep)
    dropped_weights = np.where(keep, 0, sketch.knot_weights)
    run_starts = np.append(0, kept[:-1] + 1)
    interval_weights = np.add.reduceat(sketch.interval_weights + dropped_weights, run_starts)
    knot_weights = sketch.knot_weights[kept]
    return Sketch(sketch.knots[kept], knot_weights, sketch.ties[kept], interval_weights)


def _best_in_each_bucket(sketch: Sketch, priorities: Floats, buckets: int) -> Mask:
    """Mark the knot of highest priority between each two consecutive quantiles."""
    cumulative = np.cumsum(sketch.interval_weights + sketch.knot_weights)
    boundaries = cumulative[-1] * quantile_levels(buckets, _SMALLEST_BUCKET)
    starts = np.searchsorted(cumulative, boundaries)
    starts = np.unique(np.append(0, starts))
    sizes = np.diff(starts, append=len(priorities))
    highest = np.maximum.reduceat(priorities, starts)
    return np.asarray(priorities == np.repeat(highest, sizes))


def _widest_gaps(knots: Floats, count: int) -> Ints:
    """The left knots of up to `count` intervals that are far wider than those beside them."""
    padded = np.pad(knots, _GAP_NEIGHBOURS, mode="edge")
    intervals = len(knots) - 1
    span_before = knots[:-1] - padded[:intervals]
    span_after = padded[-intervals:] - knots[1:]
    with np.errstate(divide="ignore", over="ignore"):
        ratios = np.diff(knots) / np.minimum(span_before, span_after)
    gaps = np.flatnonzero(ratios > _GAP_RATIO)
    return gaps[_indices_of_largest(ratios[gaps], count)]


def _indices_of_largest(values: Floats, count: int) -> Ints:
    if len(values) <= count:
        return np.arange(len(values))
    return np.argpartition(values, -count)[-count:]
