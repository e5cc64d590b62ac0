"""Corrections to a log ratio: boosted kernel smoothers of its residuals, on projections.

A projection is a set of one, two or three directions. Each round of boosting ranks the projections
by the lack of fit that they show, and takes a smoothed Newton step of the logistic likelihood on
one of them. Rows are binned along each direction, so a smoother is a table.

Grid sizes and limits bound the time. The other numbers are chosen: see `benchmarks/constants.py`.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np
from scipy.special import expit, ndtr

from saltus.basics.arrays import Array, Floats, Ints, Mask
from saltus.basics.compute import kernel

type Projection = tuple[int, ...]  # the indices of its directions

_BINS = 192  # along a direction; it fits a byte, and every grid size divides it
_BINNING_SCALE = 1.4  # above 1, so that the tails get more bins than equal counts would give them

# Each by the dimension of the projection.
_LEADING_DIRECTIONS = {1: 1000, 2: 24, 3: 7}  # how many are tried in combination
_SCREENING_GRID = {1: 24, 2: 8, 3: 4}  # cells along each direction
_SMOOTHING_GRID = {1: 192, 2: 64, 3: 24}

_MAX_ROUNDS = 24
_SHORTLIST = 10  # projections that stay candidates after a round
_MIN_GAIN = 2.0  # in log likelihood; smaller steps change no estimate, and only cost time

_BANDWIDTHS = (0.1, 0.06, 0.035, 0.02, 0.012)  # as shares of the range, the smoothest first
_RIDGE = 0.3  # added to the smoothed information, to shrink steps where rows are few
_LARGEST_EXPONENT = 50  # keeps kernel weights clear of subnormal numbers, which are slow


@dataclass(frozen=True, eq=False)
class BoostedSmoothers:
    """A sum of tables of log odds, each on a grid over one projection."""

    tables: dict[Projection, Floats]

    @classmethod
    def fit(cls, bins: Array, odds: Array, labels: Mask, weights: Array) -> BoostedSmoothers:
        """Boost from the log odds `odds` until no projection gains from a step.

        `bins` comes from `bin_coordinates`, with the most promising directions first.
        """
        candidates = _all_projections(len(bins))
        tables: dict[Projection, Floats] = {}
        odds = odds.astype(float)
        for _ in range(_MAX_ROUNDS):
            row_terms = _score_terms(odds, labels, weights)
            candidates = _shortlist(candidates, bins, row_terms)
            if not candidates:
                break
            worst = candidates[0]
            gain, step = _best_smoothed_step(_grid_totals(bins, worst, _SMOOTHING_GRID, row_terms))
            if gain > _MIN_GAIN:
                tables[worst] = tables.get(worst, 0) + step
                odds += _look_up(step, bins, worst)
            else:
                candidates.remove(worst)
        return cls(tables)

    @property
    def used_directions(self) -> list[int]:
        """The directions that some table depends on."""
        return sorted({direction for projection in self.tables for direction in projection})

    def __call__(self, bins: Array) -> Floats:
        """The correction to each row's log odds."""
        correction = np.zeros(bins.shape[1])
        for projection, table in self.tables.items():
            correction += _look_up(table, bins, projection)
        return correction


def bin_coordinates(coordinates: Array) -> Array:
    """Bin standardised coordinates: finest in the bulk, but with room left for the tails.

    `coordinates` has a column for each direction, and the result has a row for each.
    """
    levels = ndtr(coordinates.T / np.float32(_BINNING_SCALE))
    bins: Array = np.minimum(levels * _BINS, _BINS - 1)
    return bins.astype(np.uint8, order="C")


def _all_projections(directions: int) -> list[Projection]:
    projections: list[Projection] = []
    for dimension, leading in _LEADING_DIRECTIONS.items():
        projections.extend(combinations(range(min(directions, leading)), dimension))
    return projections


def _score_terms(odds: Floats, labels: Mask, weights: Array) -> Floats:
    """Three columns: each row's residual, its information, and the variance of its residual."""
    probabilities = expit(odds)
    residuals = weights * (labels - probabilities)
    information = weights * probabilities * (1 - probabilities)
    variances = weights * information
    return np.column_stack([residuals, information, variances])


def _shortlist(candidates: list[Projection], bins: Array, row_terms: Floats) -> list[Projection]:
    """The candidates that are worst fitted, in that order."""

    def lack_of_fit(projection: Projection) -> float:
        return _lack_of_fit(_grid_totals(bins, projection, _SCREENING_GRID, row_terms))

    return sorted(candidates, key=lack_of_fit, reverse=True)[:_SHORTLIST]


def _lack_of_fit(totals: Floats) -> float:
    """Pearson's statistic for the residuals on a grid, in standard errors above its mean."""
    residuals, _, variances = totals
    padded_variances = variances + 1  # so that nearly empty cells count for little
    statistic = (residuals**2 / padded_variances).sum()
    freedom = (variances / padded_variances).sum()
    # That of a chi-squared variable, with one more degree of freedom to keep it positive.
    standard_error = np.sqrt(2 * freedom + 2)
    return float((statistic - freedom) / standard_error)


def _best_smoothed_step(totals: Floats) -> tuple[float, Floats]:
    """The gain and the step at the best bandwidth. The search ends once a positive gain falls."""
    best_gain, best_step = _smoothed_step(totals, _BANDWIDTHS[0])
    for bandwidth in _BANDWIDTHS[1:]:
        gain, step = _smoothed_step(totals, bandwidth)
        if gain > best_gain:
            best_gain = gain
            best_step = step
        elif gain < best_gain and best_gain > 0:
            break
    return best_gain, best_step


def _smoothed_step(totals: Floats, bandwidth: float) -> tuple[float, Floats]:
    """A local Newton step, after its gain in log likelihood less what noise alone would give."""
    residuals, information, variances = totals
    local_residuals, local_information = _smooth(totals[:2], bandwidth)
    curvature = local_information + _RIDGE
    step = local_residuals / curvature
    apparent_gain = (step * (residuals - information * step / 2)).sum()
    # The covariance of each cell's step with its own residual, whose kernel weight is 1.
    optimism = (variances / curvature).sum()
    return float(apparent_gain - optimism), step


def _smooth(grids: Floats, bandwidth: float) -> Floats:
    """Kernel-weighted sums over each of a stack of grids, taken one axis at a time."""
    kernel_weights = _gaussian_weights(grids.shape[-1], bandwidth)
    for _ in range(grids.ndim - 1):
        smoothed_along_last = grids @ kernel_weights
        grids = np.moveaxis(smoothed_along_last, -1, 1)
    return grids


@lru_cache
def _gaussian_weights(size: int, bandwidth: float) -> Floats:
    """The weight between each pair of `size` evenly spaced cells."""
    positions = np.arange(size) / size
    distances = (positions[:, None] - positions) / bandwidth
    exponents = np.minimum(distances**2 / 2, _LARGEST_EXPONENT)
    return np.exp(-exponents)


def _grid_totals(
    bins: Array, projection: Projection, grid_sizes: dict[int, int], row_terms: Floats
) -> Floats:
    """Each of the three `_score_terms`, summed in the cells of a grid over the projection."""
    dimension = len(projection)
    size = grid_sizes[dimension]
    cells = _grid_cells(bins, projection, size)
    totals = _sum_by_cell(cells, row_terms, size**dimension)
    grid_shape = (size,) * dimension
    return totals.reshape(-1, *grid_shape)


def _look_up(table: Floats, bins: Array, projection: Projection) -> Floats:
    cells = _grid_cells(bins, projection, len(table))
    return table.take(cells)


def _grid_cells(bins: Array, projection: Projection, size: int) -> Ints:
    """Each row's flat index in a grid with `size` cells along each direction."""
    cell_of_bin = np.arange(_BINS) * size // _BINS
    return _flat_indices(bins, np.array(projection), cell_of_bin, size)


@kernel
def _flat_indices(bins: Array, directions: Ints, cell_of_bin: Ints, size: int) -> Ints:
    cells = np.zeros(bins.shape[1], np.uint32)
    for direction in directions:
        for row, row_bin in enumerate(bins[direction]):
            cells[row] = cells[row] * size + cell_of_bin[row_bin]
    return cells


@kernel
def _sum_by_cell(cells: Ints, row_terms: Floats, cell_count: int) -> Floats:
    totals = np.zeros((3, cell_count))
    for row, cell in enumerate(cells):
        for term in range(3):
            totals[term, cell] += row_terms[row, term]
    return totals
