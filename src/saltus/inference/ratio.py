"""Models of the ratio p / q in every cell, from flat to very flexible, and the weight of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from saltus.basics.arrays import Floats, Ints
from saltus.basics.compute import kernel
from saltus.inference.counts import Counts
from saltus.inference.pooling import Pooled
from saltus.inference.splines import fit_spline
from saltus.inference.window import most_unlike_window
from saltus.partitions.cells import mid_ranks

_SIZES = (2, 3, 4, 6, 10, 16, 28, 48, 84)
_VALUES_A_COEFFICIENT = 8
_MAX_WINDOW_CELLS = 1000  # the search for a window takes time in the square of this
_NEGLIGIBLE_WEIGHT = 1e-3
_SIZE_PENALTY = 3  # so that a spline's prior weight falls as its size to the power -3 / 2
_SEARCH_PENALTY = 4  # twice the log of the number of windows, which is the square of that of cells
# With less gain than this, a model in steps could not earn a weight, and is not fitted.
_SHARE_OF_COST, _SHARE_OF_CURVE = 0.6, 0.9


class Model(NamedTuple):
    """One fit, with an entry in each array for each of `Pooled.counts`."""

    #: The number of coefficients in its spline.
    size: int
    #: The log odds that a value in the cell is the sample's.
    odds: Floats
    #: Their variance if rows were independent, and the factor by which it is in fact larger.
    variance: Floats
    dispersion: Floats
    #: Each cell's part in the degrees of freedom.
    leverage: Floats
    deviance: float

    @property
    def akaike(self) -> float:
        """The criterion for survey data (Lumley and Scott, 2015), with a prior for small sizes."""
        prior = _SIZE_PENALTY * np.log(self.size)
        return float(self.deviance + 2 * self.leverage @ self.dispersion + prior)


@dataclass(frozen=True, eq=False)
class Ratios:
    """The models worth keeping, a row for each, and a column for each of `Pooled.counts`."""

    pooled: Pooled
    odds: Floats
    variance: Floats
    dispersion: Floats
    weights: Floats
    #: The row of a spline flexible enough to have little bias, whatever its weight.
    flexible: int
    #: The flat ratio and ever larger splines through the whole line, for the tests.
    splines: list[Model]

    @classmethod
    def fit(cls, cells: Pooled) -> Ratios:
        counts = cells.counts
        line = np.arange(len(cells.line))
        splines = list(_ladder(counts, line))
        models = splines.copy()
        # An atom may follow its neighbours, or go its own way.
        if cells.is_atom.any():
            line = line[~cells.is_atom]
            models += _ladder(counts, line)
        criteria = [model.akaike for model in models]
        if found := _broken_at_a_window(counts, line, splines):
            broken, search_cost = found
            models.append(broken)
            criteria.append(broken.akaike + search_cost)

        weights = np.exp((min(criteria) - np.array(criteria)) / 2)
        is_kept = weights > _NEGLIGIBLE_WEIGHT
        flexible = sum(model.size**2 <= counts.totals.min() for model in splines[1:])
        is_kept[flexible] = True
        kept = [models[i] for i in np.flatnonzero(is_kept)]
        limit = np.log(2 * counts.totals.sum() + 1)  # no sample of this size can show greater odds
        return cls(
            cells,
            odds=np.clip([model.odds for model in kept], -limit, limit),
            variance=np.array([model.variance for model in kept]),
            dispersion=np.array([model.dispersion for model in kept]),
            weights=weights[is_kept] / weights[is_kept].sum(),
            flexible=int(is_kept[:flexible].sum()),
            splines=splines,
        )


def normal_scores(counts: Floats) -> Floats:
    """The normal score of each cell's middle rank. No increasing transform changes them."""
    return np.asarray(ndtri(np.minimum(mid_ranks(counts), 1 - 1e-15)))


def _broken_at_a_window(
    counts: Counts, line: Ints, splines: list[Model]
) -> tuple[Model, float] | None:
    """A ratio in steps, for a spike or a hard edge, and the cost of the search for it."""
    if not 2 < len(line) <= _MAX_WINDOW_CELLS:
        return None
    start, stop, window_gain = most_unlike_window(counts.values.take(line, axis=1))
    window = counts[line[start:stop]].joined()
    search_cost = _SEARCH_PENALTY * np.log(len(line)) * window.dispersions(counts.totals)[0]
    flat, quadratic = splines[0], splines[min(2, len(splines) - 1)]
    curve_gain = flat.deviance - quadratic.deviance
    if window_gain <= max(_SHARE_OF_COST * search_cost, _SHARE_OF_CURVE * curve_gain):
        return None
    # A jump falls inside a cell, so the cell at each end stands alone.
    pieces = np.split(line, [start, start + 1, max(stop - 1, start + 1), stop])
    return _in_steps(counts, pieces), search_cost


def _in_steps(counts: Counts, pieces: Sequence[Ints]) -> Model:
    """One ratio for each piece of the line. Any other cell keeps its own."""
    odds, variance = _own_ratio(counts.values)
    for piece in pieces:
        totals = counts.values.take(piece, axis=1).sum(axis=1, keepdims=True)
        odds[piece], variance[piece] = _own_ratio(totals)
    return _model(1, counts, odds, variance, pieces)


def _ladder(counts: Counts, line: Ints) -> Iterator[Model]:
    """A flat ratio along these cells, and then ever larger splines."""
    model = _in_steps(counts, [line])
    yield model
    on_line = counts.values.take(line, axis=1)
    smaller_side = on_line.sum(axis=1).min()
    if len(line) < 2 or not smaller_side:
        return
    scores = normal_scores(on_line.sum(axis=0))
    positions = (scores - scores[0]) / (scores[-1] - scores[0])
    largest_size = min(len(line), max(3, smaller_side / _VALUES_A_COEFFICIENT))
    for size in (size for size in _SIZES if size <= largest_size):
        odds, variance = model.odds.copy(), model.variance.copy()
        odds[line], variance[line] = fit_spline(on_line, positions, size, odds[line])
        model = _model(size, counts, odds, variance, [line])
        yield model


def _own_ratio(counts: Floats) -> tuple[Floats, Floats]:
    """What Firth's fit gives a cell with a coefficient to itself: log odds, and their variance."""
    sample, reference = counts + 0.5
    pooled = sample + reference
    variance = (1 / sample + 1 / reference) * pooled / np.maximum(pooled - 1, 1)
    return np.log(sample / reference), variance


def _model(
    size: int, counts: Counts, odds: Floats, variance: Floats, pieces: Sequence[Ints]
) -> Model:
    leverage = np.empty(len(counts))
    deviance = _deviance_and_leverage(counts.values, odds, variance, leverage)
    dispersion = np.ones(len(counts))
    if counts.variances is not None:
        dispersion = _local_dispersions(counts, variance, leverage, pieces)
    return Model(size, odds, variance, dispersion, leverage, deviance)


def _local_dispersions(
    counts: Counts, variance: Floats, leverage: Floats, pieces: Sequence[Ints]
) -> Floats:
    """Each cell's dispersion, pooled over the stretch of a spline that has one degree of freedom.

    A coefficient rests on about such a stretch, so these stand for the generalised design
    effects of Rao and Scott.
    """
    groups = np.arange(len(counts))
    for piece in filter(len, pieces):
        reached = np.cumsum(leverage[piece]) - leverage[piece] / 2
        stretches = np.floor(reached)
        groups[piece] = piece[np.searchsorted(stretches, stretches)]

    def by_group(table: Floats) -> Floats:
        return np.array([np.bincount(groups, side * variance) for side in table])

    return counts.map(by_group).dispersions(counts.totals)[groups]


@kernel
def _deviance_and_leverage(
    counts: Floats, odds: Floats, variance: Floats, leverage: Floats
) -> float:
    """Fill in `leverage`, and return the deviance, which is right up to a constant."""
    deviance = 0.0
    for j in range(len(odds)):
        pooled = counts[0, j] + counts[1, j]
        ratio = np.exp(odds[j])
        deviance += 2 * (pooled * np.log(1 + ratio) - counts[0, j] * odds[j])
        leverage[j] = pooled * ratio / (1 + ratio) ** 2 * variance[j]
    return deviance
