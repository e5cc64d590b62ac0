"""The mutual information of one column with one other, from their ranks, in a millisecond or so.

Each kind of pair has a ladder of estimates, from a steady one that sees only broad structure to a
noisy one that sees fine detail. All err low where there is detail that they miss. So the steadiest
is taken that no finer one exceeds by more than its noise (Lepski, 1990).
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, ndtri, polygamma

from saltus.basics.arrays import Array, Floats, Ints
from saltus.basics.compute import frozen
from saltus.inference.neighbours import nearest_distances, rows_to_neighbour
from saltus.sources.columns import Column

MAX_ROWS = 2**15
_NEIGHBOURS = (12, 3)
_LEEWAY = 2.0  # standard errors, by which a finer estimate must exceed a steadier one
_WIDEST_GAP = 100
_FEW_VALUES = 12  # numbers with no more are only labels
_ROWS_A_CODE = 3  # numbers that repeat so often may also be codes, whose order means nothing


class Rung(NamedTuple):
    value: float
    #: The standard error of its difference from a steadier estimate; and its own.
    noise: float
    error: float
    #: By how much it exceeds the same estimate from more neighbours, as a finer one might again.
    climb: float = 0.0


@dataclass(frozen=True, eq=False)
class Ranked:
    """A column as the estimates see it. Ties are broken at random, which loses nothing."""

    #: A number for each distinct value, in their order; and each row's place in that order.
    codes: Ints
    ranks: Ints
    is_ordered: bool
    #: A position for each rank, as far from the last as their values are.
    line: Floats

    @classmethod
    def of(cls, column: Column, rng: np.random.Generator) -> Ranked:
        is_numeric = isinstance(column, np.ndarray)
        values = column if isinstance(column, np.ndarray) else _numbered(column)
        shuffle = rng.permutation(len(values))
        order = shuffle[np.argsort(values[shuffle], kind="stable")]
        ordered = values[order]
        is_new = (ordered[1:] != ordered[:-1]) & ~np.isnan(ordered[:-1])
        codes, ranks = np.empty((2, len(values)), np.int64)
        codes[order], ranks[order] = np.append(0, np.cumsum(is_new)), np.arange(len(values))
        return cls(
            codes, ranks, is_numeric and int(codes.max()) >= _FEW_VALUES, _line(ordered, rng)
        )

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes)

    @property
    def may_be_labels(self) -> bool:
        return not self.is_ordered or len(self.codes) >= _ROWS_A_CODE * len(self.counts)


def ladder(x: Ranked, y: Ranked) -> list[Rung]:
    """Estimates, the steadiest first."""
    if len(x.counts) == 1 or len(y.counts) == 1:
        return [Rung(0, 1, 0)]
    rungs = []
    if x.is_ordered and y.is_ordered:
        rungs += _of_numbers(x.ranks, y.ranks)
    for labels, numbers in ((x, y), (y, x)):
        if labels.may_be_labels and numbers.is_ordered:
            rungs += _of_labels_and_numbers(labels, numbers)
    if x.may_be_labels and y.may_be_labels:
        rungs.append(_of_labels(x, y))
    return sorted(rungs, key=lambda rung: rung.noise)


def chosen(rungs: list[Rung]) -> Rung:
    for place, rung in enumerate(rungs):
        if all(finer.value - _LEEWAY * finer.noise <= rung.value for finer in rungs[place + 1 :]):
            break
    return rung


def _of_numbers(x_ranks: Ints, y_ranks: Ints) -> list[Rung]:
    """That of a Gaussian copula; then Kraskov, Stögbauer and Grassberger's (2004)."""
    rows = len(x_ranks)
    scores = _normal_scores(rows)
    squared = min((scores[x_ranks] @ scores[y_ranks] / rows) ** 2, 1 - rows**-2.0)
    noise = rows**-0.75  # between its own under independence, 1 / n, and that under dependence
    rungs = [Rung(-(math.log(1 - squared) + 1 / rows) / 2, noise, math.sqrt(squared / rows))]

    x, y = _jittered(rows)[0][x_ranks], _jittered(rows)[1][y_ranks]
    distances = nearest_distances(x, y, min(_NEIGHBOURS[0], rows - 1))
    for k in np.minimum(_NEIGHBOURS, rows - 1):
        # The other rows within that distance along each axis. Each rank has one, and the k-th
        # neighbour lies on the edge of one axis, which adds half a row to it.
        radius = distances[:, k - 1]
        along = [np.minimum(one, radius) + np.minimum(rows - one, radius) - 0.75 for one in (x, y)]
        terms = digamma(k) + np.log((rows - 1) / np.maximum(along[0] * along[1], k * k))
        rungs.append(_rung(terms, float(polygamma(1, k))))
    return _with_climb(rungs)


def _of_labels_and_numbers(labels: Ranked, numbers: Ranked) -> list[Rung]:
    """That of a normal law for each label, with one variance; then Ross's (2014)."""
    ranks = numbers.ranks
    rows, counts = len(ranks), labels.counts
    scores = _normal_scores(rows)[ranks]
    freedom = rows - len(counts)
    if freedom < 2:
        return [Rung(0, 1, 0)]
    unexplained = max(1 - np.sum(np.bincount(labels.codes, scores) ** 2 / counts) / rows, 1 / rows)
    bias = digamma((rows - 1) / 2) - digamma(freedom / 2)
    noise = math.sqrt((len(counts) - 1) / 2 / rows / freedom)
    error = math.hypot(noise, math.sqrt((1 - unexplained) / rows))
    rungs = [Rung(-(math.log(unexplained) + bias) / 2, noise, error)]

    grouped = frozen(ranks[np.argsort(labels.codes * rows + ranks)], np.int64)
    sizes = np.repeat(counts, counts)
    unlike = 1 - np.sum(counts**2) / rows**2  # the chance that two rows differ in their label
    for k in _NEIGHBOURS:
        own = np.minimum(k, sizes - 1)
        passed = rows_to_neighbour(numbers.line, grouped, frozen(counts, np.int64), k)
        table = _digammas(rows)
        terms = (table[rows] - table[sizes] + table[own] - table[passed])[own > 0]
        rungs.append(_rung(terms, unlike * float(polygamma(1, own[own > 0].mean()))))
    return _with_climb(rungs)


def _of_labels(x: Ranked, y: Ranked) -> Rung:
    """From Grassberger's (2003) entropies, which have little bias even where counts are small."""
    rows = len(x.codes)
    _, pairs, joint = np.unique(
        x.codes * len(y.counts) + y.codes, return_inverse=True, return_counts=True
    )
    terms = _log_count(joint)[pairs] - _log_count(x.counts)[x.codes] - _log_count(y.counts)[y.codes]
    cells = (len(x.counts) - 1) * (len(y.counts) - 1)
    rung = _rung(terms + math.log(rows), cells / rows / 2)
    if len(x.counts) * len(y.counts) <= rows / 2:
        return rung
    # In a sparse table unseen cells bias that, by as much as they do after a shuffle.
    shuffled = x.codes * len(y.counts) + np.random.default_rng(0).permutation(y.codes)
    counts = np.unique(shuffled, return_counts=True)[1]
    value = (joint @ _log_count(joint) - counts @ _log_count(counts)) / rows
    return rung._replace(value=float(value))


def _rung(terms: Floats, variance: float) -> Rung:
    """`variance` is that of one term if the columns are independent."""
    error = math.sqrt(terms.var() / len(terms))
    # Under dependence it may also err high, by up to about its standard error.
    noise = math.sqrt(variance / len(terms) + error**2 / 2)
    return Rung(float(terms.mean()), noise, error)


def _with_climb(rungs: list[Rung]) -> list[Rung]:
    *others, coarse, fine = rungs
    return [*others, coarse, fine._replace(climb=max(fine.value - coarse.value, 0))]


def _log_count(counts: Ints) -> Floats:
    sign = 1 - 2 * (counts % 2)
    return np.asarray(
        digamma(counts) + sign * (digamma((counts + 1) / 2) - digamma(counts / 2)) / 2
    )


def _line(ordered: Array, rng: np.random.Generator) -> Floats:
    """In units of the median gap, with ties a little apart and far values drawn in."""
    with np.errstate(over="ignore", invalid="ignore"):
        gaps = np.nan_to_num(np.diff(ordered.astype(np.float64)))
        unit = np.quantile(gaps[gaps > 0], 0.5, method="lower") if np.any(gaps > 0) else 1.0
        steps = np.minimum(np.nan_to_num(gaps / unit), _WIDEST_GAP)
    return frozen(np.append(0, np.cumsum(steps + rng.exponential(1 / _WIDEST_GAP, len(steps)))))


def _numbered(labels: Column) -> Floats:
    assert not isinstance(labels, np.ndarray)
    return labels.cast(str).rank("dense").cast(float).fill_null(np.nan).to_numpy()


@lru_cache(maxsize=4)
def _normal_scores(rows: int) -> Floats:
    scores = ndtri((np.arange(rows) + 0.5) / rows)
    return frozen(scores / scores.std())


@lru_cache(maxsize=4)
def _jittered(rows: int) -> Floats:
    """For each of two axes, a place within each rank, so that no distances tie."""
    return frozen(np.arange(rows) + np.random.default_rng(0).random((2, rows)))


@lru_cache(maxsize=4)
def _digammas(rows: int) -> Floats:
    return frozen(digamma(np.maximum(np.arange(rows + 1), 1)))
