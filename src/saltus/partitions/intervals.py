"""The axis of the real line."""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from saltus.basics.arrays import Array, Floats, Ints, Mask
from saltus.partitions.atoms import FEWEST_TIES, find_atoms
from saltus.partitions.axis import Axis, Refinement, ScalarLookup, Seen
from saltus.partitions.cells import Cells, Role
from saltus.partitions.clauses import describe_range
from saltus.partitions.lookup import Lookup
from saltus.sources.columns import Column

# The same decimal, read by two parsers or written to 15 digits, differs by about this much.
_FLOAT_NOISE = 2.0**-47
_NOISE_OF_SPAN = 1e-9  # but in data such as 1e9 ± 1e-3 that would be a real difference
_FARTHEST = 1e180  # so that a weighted sum of distances cannot overflow
_MAX_NEW_ATOMS = 64
_DETAILED_CELLS = 256
_BULK_IN_BARS = 8  # about so many of a chart's bars lie within a sigma of the median
_NEW_ATOM_EXCESS = 3  # times the reference's largest tie; less is not worth a second pass


class Intervals(Axis):
    """Right-closed intervals between `cuts`, and a cell for each single value in `points`.

    Each infinity has a cell too, and so do the missing values.

    Args:
        cuts: The upper ends of the intervals.
        points: Values that get a cell to themselves.
        tolerances: For each of the sorted points, how far a value may lie from it and count as it.
            The last digits of a double never matter.
        round_cuts: Further cuts, which serve regions and plots. Estimates ignore them.
        float32: Compare values at that precision, as float32 input always is.

    Examples:
        >>> import numpy as np, saltus
        >>> line = saltus.Intervals(cuts=[10], points=[0])
        >>> [line.describe(cell) for cell in line.locate(np.array([-1.0, 0.0, 7.0]))]
        ['below 0', 'exactly 0', 'above 0, up to 10']
    """

    kind = "numeric"

    def __init__(
        self,
        cuts: ArrayLike = (),
        points: ArrayLike = (),
        *,
        tolerances: ArrayLike = 0,
        round_cuts: ArrayLike = (),
        float32: bool = False,
    ) -> None:
        self.cuts = _finite_set(cuts)
        self.round_cuts = _finite_set(round_cuts)
        self.float32 = float32
        points = _finite_set(points)
        with np.errstate(over="ignore"):
            span = points[-1] - points[0] if len(points) > 1 else np.inf
            noise = np.minimum(_FLOAT_NOISE * np.abs(points), _NOISE_OF_SPAN * span)
            # Each point takes in its noise on both sides, and two must not overlap.
            is_apart = np.diff(points, prepend=-np.inf) > 4 * noise
        self.points = points[is_apart]
        self.tolerances = np.maximum(noise, tolerances)[is_apart]
        self.cells = self._lay_out()
        self._lookups: dict[bool, Lookup] = {}

    def locate(self, values: Array) -> Ints:
        """The cell of each number."""
        float32 = self.float32 or values.dtype == np.float32
        if float32 not in self._lookups:
            is_whole = len(self.points) > 0 and np.array_equal(np.rint(self.points), self.points)
            self._lookups[float32] = Lookup(self._thresholds(float32), is_whole)
        if float32 and values.dtype != np.float32:
            values = _to_float32(values)
        return self._lookups[float32](values)

    def describe(self, cell: int) -> str:
        """A few words for the cell, such as "above 60"."""
        cells = self.cells
        if cells.roles[cell] == Role.RANGE:
            return describe_range(
                cells.lows[cell], cells.highs[cell], open_top=cells.is_point[cell + 1]
            )
        return super().describe(cell)

    def beyond(self, values: Column, located: Ints) -> tuple[Ints, Floats]:
        if not (len(self.points) and len(values) and isinstance(values, np.ndarray)):
            return super().beyond(values, located)
        first, last = np.flatnonzero(self.cells.is_point)[[0, -1]].tolist()
        if first <= located.min() and located.max() <= last:  # as in most batches
            return super().beyond(values, located)
        rows = np.flatnonzero((located < first) | (located > last))
        rows = rows[np.isfinite(values[rows])]
        low, high = self.points[[0, -1]]
        with np.errstate(over="ignore"):
            distances = np.maximum(low - values[rows], values[rows] - high)
        return rows, np.minimum(distances, _FARTHEST)

    def new_values(self, sample: Seen, reference: Floats, largest_tie: float) -> Refinement | None:
        subsample = sample.subsample
        if not (subsample.is_numeric and np.any(subsample.ties.counts >= FEWEST_TIES)):
            return None
        values = subsample.distinct.astype(np.float64)
        counts = np.ones(len(values))
        counts[values.searchsorted(subsample.ties.values)] = subsample.ties.counts
        homes = self.locate(subsample.distinct)
        is_candidate = (counts >= FEWEST_TIES) & ~self.cells.is_point[homes]
        # Where a list of values has given way to another, each of those is new, atom or not.
        is_list = not reference[self.cells.may_hide_values].any()
        if not (is_list and 2 * (counts @ is_candidate) > counts.sum()):
            home_shares = reference[homes] / reference[self.cells.is_present].sum()
            usual = np.minimum(largest_tie, home_shares) * len(subsample.numbers)
            is_candidate &= counts > _NEW_ATOM_EXCESS * usual
            if is_candidate.any():
                is_candidate &= find_atoms(values, counts)

        candidates = np.flatnonzero(is_candidate)
        if not len(candidates):
            return None
        heaviest = candidates[np.argsort(-counts[candidates], kind="stable")[:_MAX_NEW_ATOMS]]
        new = np.sort(values[heaviest])
        tolerances = subsample.ties.tolerances_of(new)
        axis = Intervals(points=new, tolerances=tolerances, float32=self.float32)
        return Refinement(axis, axis.locate(axis.points), self.locate(axis.points))

    def detail(self, sample: Seen, crowded: Mask) -> Axis | None:
        cells, subsample = self.cells, sample.subsample
        if not (subsample.is_numeric and len(self.points)):
            return None
        lower, upper = self.points[[len(self.points) // 3, -1 - len(self.points) // 3]]
        with np.errstate(over="ignore", invalid="ignore"):
            crowded = crowded & (cells.highs - cells.lows > (upper - lower) / _BULK_IN_BARS)
        if not crowded.any():
            return None
        within = subsample.numbers[crowded[self.locate(subsample.numbers)]].astype(np.float64)
        if not len(within):
            return None
        quantiles = within[:: len(within) // _DETAILED_CELLS + 1]
        just_below = math.nextafter(within[0], -math.inf)
        return Intervals(np.append(quantiles, [just_below, within[-1]]), float32=self.float32)

    def scalar_lookup(self, codes: Ints) -> ScalarLookup | None:
        if self.float32:
            return None
        of_numbers = codes[self.cells.is_present]
        lasts = np.flatnonzero(of_numbers[:-1] != of_numbers[1:])  # of each run of one code
        tops = self._thresholds(float32=False)[lasts].tolist()
        run_codes = [*of_numbers[lasts].tolist(), int(of_numbers[-1])]
        missing = int(codes[self.cells.missing])
        return ScalarLookup(float, partial(_code_of_number, tops, run_codes, missing))

    def probabilities(self, cdf: Callable[[Floats], Floats]) -> Floats:
        """That of each cell, under a distribution function."""
        with np.errstate(all="ignore"):
            reached = cdf(self._thresholds(float32=False)[1:-1])
        shares = np.diff(
            np.maximum.accumulate(np.nan_to_num(reached).clip(0, 1)), prepend=0, append=1
        )
        return np.concatenate([[0], shares, [0, 0]])

    def state(self) -> dict[str, Any]:
        return {
            "cuts": self.cuts,
            "points": self.points,
            "tolerances": self.tolerances,
            "round_cuts": self.round_cuts,
            "float32": self.float32,
        }

    def _lay_out(self) -> Cells:
        """The cells in order: -inf, the line, +inf, and the missing values."""
        cuts, round_cuts = self._snapped(self.cuts), self._snapped(self.round_cuts)
        distinct = np.unique(np.concatenate([cuts, round_cuts, self.points]))
        edges = np.sort(np.append(distinct, self.points))  # a point is cut on both sides
        lows = np.concatenate([[-np.inf, -np.inf], edges, [np.inf, np.nan]])
        highs = np.concatenate([[-np.inf], edges, [np.inf, np.inf, np.nan]])

        roles = np.full(len(lows), Role.RANGE, np.uint8)
        roles[lows == highs] = Role.POINT
        roles[[0, -2]] = Role.INFINITY
        roles[-1] = Role.MISSING
        follows_a_cut = (lows < highs) & np.isfinite(lows)
        is_ranked = _among(lows, np.sort(np.append(cuts, self.points)))
        is_border = follows_a_cut & _among(lows, round_cuts) if len(round_cuts) else follows_a_cut
        labels = np.full(len(roles), None)
        return Cells(roles, lows, highs, labels, follows_a_cut & ~is_ranked, is_border)

    def _snapped(self, cuts: Floats) -> Floats:
        """Move each cut that is a point but for float noise onto that point."""
        if self.float32:
            cuts = _to_float32(cuts)
        if not (len(self.points) and len(cuts)):
            return cuts
        with np.errstate(over="ignore"):
            above = np.searchsorted(self.points[:-1] + self.tolerances[:-1], cuts)
            nearest = self.points[above]
            return np.where(np.abs(nearest - cuts) <= self.tolerances[above], nearest, cuts)

    def _thresholds(self, float32: bool) -> Floats:
        """The largest value of each cell, up to the last finite one."""
        tops = self.cells.highs[:-2].copy()
        if float32:
            tops = _to_float32(tops)
        points = np.flatnonzero(self.cells.is_point)
        with np.errstate(over="ignore"):
            tops[points - 1] = np.nextafter(tops[points] - self.tolerances, -np.inf)
            tops[points] += self.tolerances
        return np.maximum.accumulate(np.minimum(tops, np.finfo(float).max))


def _code_of_number(tops: list[float], codes: list[int], missing: int, value: float) -> int:
    return codes[bisect_left(tops, value)] if value == value else missing


def _finite_set(values: ArrayLike) -> Floats:
    distinct = np.unique(np.asarray(values, np.float64))
    return distinct[np.isfinite(distinct)] + 0.0  # adding zero turns -0.0 into 0.0


def _among(values: Floats, ordered: Floats) -> Mask:
    return np.asarray(np.append(ordered, np.nan)[ordered.searchsorted(values)] == values)


def _to_float32(values: Array) -> Floats:
    """Round to float32, but for values too large for it."""
    with np.errstate(over="ignore"):
        rounded = values.astype(np.float32)
    return np.where(np.isinf(rounded), values, rounded).astype(np.float64, copy=False)
