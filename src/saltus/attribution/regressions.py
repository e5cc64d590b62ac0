"""Any column's regression on any others, on each side, from one matrix of products a side."""

from collections.abc import Collection
from itertools import combinations, pairwise, starmap
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.sparse import csr_array
from scipy.special import ndtri

from saltus.attribution.basis import Basis, numbers_of
from saltus.basics.arrays import Array, Floats, Ints
from saltus.counting.row_sample import RowSample
from saltus.ratios.folds import are_independent, units_of
from saltus.ratios.learners import balanced
from saltus.ratios.samples import TwoSamples
from saltus.sources.columns import is_missing

#: The z from which a change counts, in a search among dozens of regressions.
SURE = float(-ndtri(0.001))
_NEIGHBOURS = 6
_STANDARD_ERRORS = 8  # by which a gain must pass chance, as residuals are seldom normal
_LABELS = 8  # the commonest, whose indicators stand for a column that is regressed
_RIDGE = 1e-3  # in rows; it only keeps terms that repeat others from making a matrix singular
#: Of a column's own. What moves within so little cannot account for a change in the column.
LEAST_VARIANCE = 0.01


class Change(NamedTuple):
    """How much better two regressions fit a column than one for both sides does."""

    given: tuple[str, ...]
    #: The log likelihood ratio, doubled. If nothing changed, it is `design_effect` times a
    #: chi-squared variable with `freedom` degrees.
    statistic: float
    freedom: float
    design_effect: float = 1.0

    @property
    def excess(self) -> float:
        return max(self.statistic - self.design_effect * self.freedom, 0.0)

    @property
    def noise(self) -> float:
        """The standard deviation of the statistic, if nothing changed."""
        return float(self.design_effect * np.sqrt(2 * self.freedom))

    @property
    def z(self) -> float:
        """Wilson and Hilferty's (1931) normal deviate."""
        variance = 2 / (9 * self.freedom)
        ratio = self.statistic / (self.design_effect * self.freedom)
        return float((np.cbrt(ratio) - 1 + variance) / np.sqrt(variance))


class Regressions:
    """They are normal and additive, so they are quick but only a guide."""

    def __init__(self, samples: TwoSamples) -> None:
        self.samples = samples
        self.basis = Basis.of(samples)
        self.responses = {name: _responses(samples, self.basis, name) for name in self.basis.places}
        widths = [self.basis.terms.shape[1], *(one.shape[1] for one in self.responses.values())]
        ends = np.cumsum(widths)
        places = starmap(np.arange, pairwise(ends))
        self._places = dict(zip(self.responses, places, strict=True))
        weights = np.concatenate([side.weights_or_ones for side in samples.sides])
        blocks = [self.basis.terms, *self.responses.values(), samples.is_sample[:, None]]
        terms = np.hstack(blocks, dtype=np.float64)
        terms *= np.sqrt(balanced(samples.is_sample, weights))[:, None]
        self._terms = np.split(terms, [len(samples.sides[0])])
        self._products = [own.T @ own for own in self._terms]
        self._unit_products = [
            *map(_unit_products, samples.sides, samples.side_features, self._terms, strict=True)
        ]
        self._pooled = self._products[0] + self._products[1]
        #: Of both sides, as if they were equally long.
        self.rows = float(self._pooled[0, 0])
        #: For each column of numbers, the rows of each side that lack it.
        self._gaps = {
            name: [np.flatnonzero(is_missing(side.columns[name])) for side in samples.sides]
            for name, values in samples.sides[0].columns.items()
            if isinstance(values, np.ndarray)
        }
        self._changes: dict[tuple[str, tuple[str, ...]], Change] = {}

    def neighbours(self, name: str, among: Collection[str]) -> list[str]:
        """The columns that predict it, the best first, by forward selection."""
        chosen: list[str] = []
        candidates = [one for one in among if one != name and len(self.basis.places[one])]
        while candidates and len(self._places[name]) and len(chosen) < _NEIGHBOURS:
            gains = self._gains(name, chosen, candidates)
            if max(gains) <= 0:
                break
            chosen.append(candidates.pop(int(np.argmax(gains))))
        return chosen

    def _gains(self, name: str, chosen: list[str], candidates: list[str]) -> list[float]:
        """What each candidate adds to the doubled log likelihood, beyond the reach of chance."""
        responses = self._places[name]
        design_effect = self._design_effect(name, self.basis.places_of(chosen))
        # The side is a term too, or any two changed columns would predict each other.
        places = np.append(self.basis.places_of(chosen), -1)
        explained = _whitened(self._pooled[np.ix_(places, places)], self._pooled[places])

        def left(first: Ints, second: Ints) -> Floats:
            whole = self._pooled[first[:, None], second]
            return np.asarray(whole - explained[:, first].T @ explained[:, second])

        variances = np.diag(left(responses, responses)) + LEAST_VARIANCE * self.rows
        gains = []
        for own in (self.basis.places[one] for one in candidates):
            shares = (_whitened(left(own, own), left(own, responses)) ** 2).sum(axis=0) / variances
            statistic = -self.rows * np.log1p(-np.minimum(shares, 1 - 1e-9)).sum()
            freedom = len(own) * len(responses)
            by_chance = freedom + _STANDARD_ERRORS * np.sqrt(2 * freedom)
            gains.append(statistic - design_effect * by_chance)
        return gains

    def change(self, name: str, given: Collection[str]) -> Change:
        """Chow's (1960) test, and for numbers that of the residuals' variances too."""
        key = name, tuple(sorted(given))
        if key not in self._changes:
            self._changes[key] = self._change(*key)
        return self._changes[key]

    def changes(self, name: str, among: list[str]) -> list[Change]:
        """Given each set of these columns, the smallest sets first."""
        sets = (one for size in range(1, len(among) + 1) for one in combinations(among, size))
        return [self.change(name, given) for given in sets]

    def unexplained(self, name: str, given: Collection[str]) -> float:
        """The share of its variance that each side's own regression leaves."""
        places = self.basis.places_of(given)
        sides = self._products_of(name, places)
        return float(np.mean([_variances(products, len(places)) for products in sides]))

    def fitted(self, name: str, given: Collection[str]) -> list[Floats]:
        """Every row's responses by the sample's regression, and by the reference's."""
        places = self.basis.places_of(given)
        terms = self.basis.terms[:, places]
        return [terms @ _slopes(one, len(places)) for one in self._products_of(name, places)]

    def _products_of(self, name: str, places: Ints) -> list[Floats]:
        """Each side's, of some terms and then the responses; for numbers, where present."""
        both = np.append(
            places, self._places[name][:1] if name in self._gaps else self._places[name]
        )
        products = [own[np.ix_(both, both)] for own in self._products]
        for side, gaps in enumerate(self._gaps.get(name, ())):
            lacking = self._terms[side][np.ix_(gaps, both)]
            products[side] -= lacking.T @ lacking
        return products

    def _change(self, name: str, given: tuple[str, ...]) -> Change:
        places = self.basis.places_of(given)
        size = len(places)
        sides = self._products_of(name, places)
        rows = np.array([side[0, 0] for side in sides])
        if len(sides[0]) == size or rows.min() < 1:
            return Change(given, 0.0, 1.0)
        pooled = _variances(sides[0] + sides[1], size)
        apart = np.array([_variances(side, size) for side in sides])
        if name in self._gaps:
            statistic = rows @ np.log(pooled / apart)
        else:  # an indicator's variance follows from its mean, so it may differ with the given ones
            statistic = rows.sum() * np.log(pooled * rows.sum() / (rows @ apart))
        freedom = size * len(pooled) + (name in self._gaps)
        design_effect = self._design_effect(name, places)
        return Change(given, max(float(statistic.sum()), 0.0), freedom, design_effect)

    def _design_effect(self, name: str, places: Ints) -> float:
        """That of the residuals' mean, where rows come in clusters or runs."""
        both, size = np.append(places, self._places[name]), len(places)
        effects = []
        for own, by_unit in zip(self._products, self._unit_products, strict=True):
            if by_unit is None:
                effects.append(1.0)
                continue
            products = own[np.ix_(both, both)]
            slopes = _slopes(products, size)
            residuals = np.vstack([-slopes, np.eye(len(both) - size)])  # as sums of the terms
            floor = LEAST_VARIANCE * products[0, 0]
            together = np.sum(residuals * (by_unit[np.ix_(both, both)] @ residuals))
            effects.append(
                (together + floor) / (np.sum(residuals * (products @ residuals)) + floor)
            )
        return max(float(np.mean(effects)), 1.0)


def _unit_products(rows: RowSample, features: Array, terms: Floats) -> Floats | None:
    """The products of the terms' sums over rows that vary together; None if no rows do."""
    if are_independent(rows, features):
        return None
    _, units = np.unique(units_of(rows, features, np.random.default_rng(0)), return_inverse=True)
    roots = terms[:, 0]  # of the weights, by which the constant is scaled
    sums = csr_array((roots, (units, np.arange(len(units))))) @ terms
    return np.asarray(sums.T @ sums * (roots**2).sum() / (roots**4).sum())


def _slopes(products: Floats, size: int) -> Floats:
    """Of each response's regression, given the products of `size` terms and then those."""
    square = products[:size, :size] + _RIDGE * np.eye(size)
    return np.asarray(np.linalg.solve(square, products[:size, size:]), np.float64)


def _variances(products: Floats, size: int) -> Floats:
    """Of the residuals of each response, given the products of `size` terms and then those."""
    explained = (_whitened(products[:size, :size], products[:size, size:]) ** 2).sum(axis=0)
    residual = np.maximum(np.diag(products)[size:] - explained, 0)
    return np.asarray(residual / max(products[0, 0], 1) + LEAST_VARIANCE)


def _whitened(square: Floats, cross: Floats) -> Floats:
    """Products with some terms, as products with an orthonormal basis of those."""
    lower = np.linalg.cholesky(square + _RIDGE * np.eye(len(square)))
    return np.asarray(solve_triangular(lower, cross, lower=True, check_finite=False))


def _responses(samples: TwoSamples, basis: Basis, name: str) -> Array:
    """Each with variance 1: a number, its size and its absence; or labels' indicators."""
    numbers = numbers_of(samples, name)
    if numbers is None:
        responses = basis.terms[:, basis.places[name]]
        responses = responses[:, : min(max(responses.shape[1] - 1, 1), _LABELS)].astype(np.float64)
    else:
        centred = np.nan_to_num(numbers / 2 - np.nanmedian(numbers / 2))
        centred /= np.abs(centred).max() or 1
        responses = np.column_stack([centred, np.abs(centred), np.isnan(numbers)])
    responses = responses[:, responses.std(axis=0) > 0]
    return np.asarray((responses - responses.mean(axis=0)) / responses.std(axis=0))
