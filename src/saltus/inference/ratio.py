"""Models of the ratio p / q in every cell, from flat to very flexible, and the weight of each."""

from __future__ import annotations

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
_PIECE_SIZES = (2, 3)
_VALUES_A_COEFFICIENT = 8
_MAX_WINDOW_CELLS = 1000  # the search for a window takes time in the square of this
_NEGLIGIBLE_WEIGHT = 1e-3
_SIZE_PENALTY = 3  # so that a spline's prior weight falls as its size to the power -3 / 2
_SEARCH_PENALTY = 4  # twice the log of the number of windows, which is the square of that of cells
# With less gain than this, models with jumps could not earn a weight, and are not fitted.
_SHARE_OF_COST, _SHARE_OF_CURVE = 0.6, 0.9


class Model(NamedTuple):
    """One fit, with an entry in each array for each of `Pooled.counts`."""

    #: The number of coefficients in each of its splines.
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
        splines = list(_ladder(counts, [line], _SIZES))
        models = splines.copy()
        # An atom may follow its neighbours, or go its own way.
        if cells.is_atom.any():
            line = line[~cells.is_atom]
            models += _ladder(counts, [line], _SIZES)
        broken, search_cost = _broken_at_a_window(counts, line, splines)
        criteria = [model.akaike for model in models]
        criteria += [model.akaike + search_cost for model in broken]
        models += broken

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
) -> tuple[list[Model], float]:
    """Models with jumps, for a spike or a hard edge, and the cost of the search for them."""
    if not 2 < len(line) <= _MAX_WINDOW_CELLS:
        return [], 0.0
    start, stop, window_gain = most_unlike_window(counts.values.take(line, axis=1))
    window = counts[line[start:stop]].joined()
    search_cost = _SEARCH_PENALTY * np.log(len(line)) * window.dispersions(counts.totals)[0]
    flat, quadratic = splines[0], splines[min(2, len(splines) - 1)]
    curve_gain = flat.deviance - quadratic.deviance
    if window_gain <= max(_SHARE_OF_COST * search_cost, _SHARE_OF_CURVE * curve_gain):
        return [], 0.0
    # A jump falls inside a cell, so the cell at each end stands alone.
    pieces = np.split(line, [start, start + 1, max(stop - 1, start + 1), stop])
    return list(_ladder(counts, pieces, _PIECE_SIZES)), search_cost


class _Curve(NamedTuple):
    cells: Ints
    counts: Floats
    positions: Floats
    largest_size: float


def _ladder(counts: Counts, pieces: Sequence[Ints], sizes: tuple[int, ...]) -> Iterator[Model]:
    """Ever larger splines through each piece of the line. Any other cell keeps its own ratio."""
    odds, variance = _own_ratio(counts.values)
    curves = []
    for piece in pieces:
        in_piece = counts.values.take(piece, axis=1)
        totals = in_piece.sum(axis=1, keepdims=True)
        odds[piece], variance[piece] = _own_ratio(totals)
        if len(piece) > 1 and totals.min() > 0:
            scores = normal_scores(in_piece.sum(axis=0))
            positions = (scores - scores[0]) / (scores[-1] - scores[0])
            largest_size = min(len(piece), max(3, totals.min() / _VALUES_A_COEFFICIENT))
            curves.append(_Curve(piece, in_piece, positions, largest_size))
    yield _model(1, counts, odds, variance, pieces)

    for size in sizes:
        curves = [curve for curve in curves if size <= curve.largest_size]
        if not curves:
            return
        for curve in curves:
            fitted = fit_spline(curve.counts, curve.positions, size, odds[curve.cells])
            odds[curve.cells], variance[curve.cells] = fitted
        yield _model(size, counts, odds, variance, pieces)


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
    return Model(size, odds.copy(), variance.copy(), dispersion, leverage, deviance)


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
