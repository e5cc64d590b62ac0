"""Take out of a column what some given columns predict of it.

For each value of those it is only a shift, so a conditional divergence stays exactly what it was.
But a learner need no longer trace a thin, bent cloud to find it.
"""

from collections.abc import Collection, Mapping
from itertools import combinations, combinations_with_replacement

import numpy as np
from scipy.special import expit

from saltus.basics.arrays import Array, Floats, Ints, Mask
from saltus.basics.compute import serial_blas
from saltus.partitions.subsample import Subsample, spread_rows
from saltus.ratios.features import Encoding
from saltus.sources.columns import Column

_KNOTS = np.linspace(-2.5, 2.5, 15)  # of each given column's spline, in normal scores
_MOST_STEPS = 16
_STEP_GAIN = 16  # in residual variances: four standard errors, as the best of many cuts is taken
_MOST_EVALUATIONS = 40  # a sharp edge only ever steepens, so its search needs an end
_SLOPE_AT_FIRST = 4  # of a curved step's log odds, for a standard deviation of the trend
_MOST_DIMENSIONS = 8  # for a curved step, whose terms grow as the square of this
_LARGEST = 1e100  # so that squares cannot overflow
_ROWS_A_TERM = 20
_LEAST_EXPLAINED = 0.2  # of the median deviation; less is not worth the noise of a fit
_MOST_TIED = 0.02  # a larger share at one value is an atom, which a trend would smear


def trends(
    columns: Mapping[str, Column], given: Collection[str], most_rows: int
) -> dict[str, Floats]:
    """For each other column of continuous numbers that has one, its regression on the given.

    Each is fitted to at most `most_rows`, since the search for curved steps is slow.
    """
    if not given:
        return {}
    targets = {
        name: values.astype(np.float64)
        for name, values in columns.items()
        if name not in given and isinstance(values, np.ndarray) and _is_continuous(values)
    }
    with serial_blas():
        terms, scores = _terms({name: columns[name] for name in given}, most_rows)
        fitted = {name: _regression(terms, scores, one, most_rows) for name, one in targets.items()}
    return {name: one for name, one in fitted.items() if _explains(one, targets[name])}


def _is_continuous(values: Floats) -> bool:
    subsample = Subsample.of(values)
    is_untied = subsample.ties.counts.max(initial=1) < _MOST_TIED * len(subsample.numbers)
    return bool(is_untied and np.abs(values[np.isfinite(values)]).max().item() < _LARGEST)


def _terms(given: Mapping[str, Column], most_rows: int) -> tuple[Floats, Array]:
    """The features and the raw numbers, then as far as the rows allow splines and products.

    It also returns the normal scores, a row for each.
    """
    encoding, rows = Encoding.of(given), len(next(iter(given.values())))
    features = encoding.features(given, rows)
    scores = features.T[encoding.is_score]
    numbers = [_standardised(one) for one in given.values() if isinstance(one, np.ndarray)]
    terms = [np.ones(rows), *features.T, *numbers]
    room = min(rows, most_rows) // _ROWS_A_TERM
    if len(terms) + len(scores) * len(_KNOTS) <= room:
        terms += [term for score in scores for term in _spline(score)]
    if len(terms) + len(scores) ** 2 // 2 <= room:
        terms += [first * second for first, second in combinations(scores, 2)]
    return np.array(terms, np.float64).T, scores


def _spline(score: Array) -> list[Floats]:
    return [np.maximum(score - knot, 0) ** 2 for knot in _KNOTS]


def _standardised(values: Floats) -> Floats:
    """Near 0 and within 1, with a gap as the median."""
    is_usable = np.abs(values.astype(np.float64)) < _LARGEST
    median = np.median(values[is_usable]) if is_usable.any() else 0
    centred = np.where(is_usable, values - median, 0)
    return np.asarray(centred / (np.abs(centred).max() or 1))


def _regression(terms: Floats, scores: Array, values: Floats, most_rows: int) -> Floats:
    """Least squares, with a step added wherever a spline has only rounded one off."""
    present = np.flatnonzero(np.isfinite(values))
    rows = present[spread_rows(len(present), most_rows)]

    def fitted(terms: Floats) -> tuple[Floats, float]:
        trend = terms @ np.linalg.lstsq(terms[rows], values[rows], rcond=1e-8)[0]
        return trend, float(np.sum((values - trend)[rows] ** 2))

    trend, error = fitted(terms)
    boxes = [np.ones(len(values), bool)]
    for _ in range(_MOST_STEPS if len(scores) else 0):
        residuals = (values - trend)[rows]
        halves = _likeliest_halves(boxes, scores, rows, residuals)
        steps: list[Array] = [np.column_stack(halves)]
        if 1 < len(scores) <= _MOST_DIMENSIONS:
            steps.append(_curved_step(scores, terms, trend, rows, residuals))
        trials = [fitted(np.column_stack([terms, step])) for step in steps]
        best = int(np.argmin([less for _, less in trials]))
        if (error - trials[best][1]) * len(rows) <= _STEP_GAIN * trials[best][1]:
            break
        (trend, error), terms = trials[best], np.column_stack([terms, steps[best]])
        boxes += halves if best == 0 else []
    return trend


def _likeliest_halves(
    boxes: list[Mask], scores: Array, rows: Ints, residuals: Floats
) -> list[Mask]:
    """The two sides of the best cut of any box along any column, as in Friedman's (1991) MARS."""
    cuts = [
        (*_likeliest_cut(score[rows][box[rows]], residuals[box[rows]]), box, score)
        for box in boxes
        for score in scores
    ]
    _, cut, box, score = max(cuts, key=lambda one: one[0])
    return [box & (score > cut), box & (score <= cut)]


def _likeliest_cut(index: Array, residuals: Floats) -> tuple[float, float]:
    """How far the residuals' running sum strays, over the root of their number; and where."""
    if not len(index):
        return 0.0, 0.0
    order = np.argsort(index)
    sums = np.abs(np.cumsum(residuals[order] - residuals.mean()))
    return float(sums.max() / np.sqrt(len(sums))), float(index[order[sums.argmax()]])


def _curved_step(
    scores: Array, terms: Floats, trend: Floats, rows: Ints, residuals: Floats
) -> Floats:
    """The logistic function of a quadratic in the scores that adds most to the other terms.

    The search begins from the likeliest cut of the trend itself, and steepens as the data demand.
    """
    from scipy.linalg import orth
    from scipy.optimize import least_squares

    _, cut = _likeliest_cut(trend[rows], residuals)
    start = (trend - cut) / (trend.std() or 1)
    factors = [np.ones(len(start)), *scores]
    basis = np.column_stack([a * b for a, b in combinations_with_replacement(factors, 2)])
    known, of_rows = orth(terms[rows], 1e-8), basis[rows]
    residuals = residuals / (residuals.std() or 1)

    def unexplained(columns: Floats) -> Floats:
        return np.asarray(columns - known @ (known.T @ columns))

    def errors(parameters: Floats) -> Floats:
        height, coefficients = parameters[0], parameters[1:]
        return float(height) * unexplained(expit(of_rows @ coefficients)) - residuals

    def derivatives(parameters: Floats) -> Floats:
        step = expit(of_rows @ parameters[1:])
        slopes = parameters[0] * step * (1 - step)
        return unexplained(np.column_stack([step, slopes[:, None] * of_rows]))

    guess = np.append(1, np.linalg.lstsq(of_rows, _SLOPE_AT_FIRST * start[rows])[0])
    best = least_squares(errors, guess, derivatives, max_nfev=_MOST_EVALUATIONS).x
    return np.asarray(expit(basis @ best[1:]))


def detrended(columns: Mapping[str, Column], found: Mapping[str, Floats]) -> dict[str, Column]:
    return {**columns, **{name: np.asarray(columns[name]) - one for name, one in found.items()}}


def _explains(trend: Floats, values: Floats) -> bool:
    """By medians, so that a fit which an outlier has bent is not taken."""
    is_finite = np.isfinite(values)
    before, after = (
        np.median(np.abs(one - np.median(one)))
        for one in (values[is_finite], (values - trend)[is_finite])
    )
    return bool(after < (1 - _LEAST_EXPLAINED) * before)
