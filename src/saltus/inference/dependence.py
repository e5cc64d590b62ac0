"""Design effects: how many times the variance of a column's sums exceeds that of independent rows.

Both kinds come from replicates, whose squares add up to an estimate of that variance. For clusters
they are random groups (Wolter, 2007, chapter 2). For rows in order of time they are the first
cosine coefficients of the series (Lazarus, Lewis, Stock and Watson, 2018).
"""

from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import chdtrc

from saltus.basics.arrays import Floats, Ints
from saltus.basics.compute import serial_blas
from saltus.counting.histogram import BlockSums, Histogram
from saltus.inference.window import most_unlike_window
from saltus.partitions.cells import mid_ranks

DEPENDENCE = ("auto", "none")
_COSINES = 16  # their rule, 0.4 T^(2/3), for T = 256 blocks
_FEWEST_BLOCKS = 12
_LEVEL = 0.01  # the chance that independent rows are taken for dependent ones


class DesignEffects(NamedTuple):
    #: Of each cell, as of the coarse cell that it lies in; and their mean over the values.
    by_cell: Floats
    mean: float
    #: The largest of those of the column's level, its spread and Pearson's statistic.
    smooth: float
    #: The degrees of freedom of one such estimate.
    freedom: float


# A reference's stretches come again for each group, and for each later sample.
_found: WeakKeyDictionary[BlockSums, DesignEffects | None] = WeakKeyDictionary()


def of_clusters(blocks: BlockSums, squares: Floats, missing: int) -> DesignEffects:
    """`squares` are the sums of squared weights by cell, and `missing` is that cell."""
    table = _Table(blocks, squares, missing)
    sizes = blocks.sums.sum(axis=1)
    groups = float(sizes.sum() ** 2 / (sizes @ sizes))  # as many equal ones would tell as much
    if np.count_nonzero(table.totals) < 2 or np.count_nonzero(sizes) < 2:
        # Nothing varies to show how alike a cluster's rows are, so take them to be the same.
        effect = float(sizes @ sizes / squares.sum())
        return DesignEffects(np.full(len(squares), effect), effect, effect, max(groups - 1, 1))
    # A large group pulls the mean toward itself, which this undoes (Bell and McCaffrey, 2002).
    rest = np.maximum(1 - sizes / sizes.sum(), 1e-12)
    replicates = table.residuals(blocks.sums) / np.sqrt(rest)[:, None]
    with serial_blas():
        return table.effects(replicates, max(groups - 1, 1))


def of_series(histogram: Histogram, missing: int) -> DesignEffects | None:
    """Those of its stretches of rows; None if it has none, or they show no dependence."""
    blocks = histogram.blocks.get("stretches")
    if blocks is None or len(blocks.sums) < _FEWEST_BLOCKS:
        return None
    if blocks not in _found:
        _found[blocks] = _of_stretches(blocks, histogram.squared_weights, missing)
    return _found[blocks]


def _of_stretches(blocks: BlockSums, squares: Floats, missing: int) -> DesignEffects | None:
    table = _Table(blocks, squares, missing)
    pieces = _split(blocks.sums, [len(blocks.sums) * share for share in blocks.restarts])
    residuals = [table.residuals(piece) for piece in pieces]
    if not residuals or table.is_independent(residuals):
        return None
    if len(pieces) == 1 and table.is_independent(table.around_a_shift(pieces[0])):
        return None  # it changed for a while, which must not count against finding that change
    replicates = _cosine_coefficients(residuals)
    return table.effects(replicates, len(replicates))


def _split(sums: Floats, cuts: list[float]) -> list[Floats]:
    """The blocks between the cuts. One that a cut falls in or beside is left out."""
    if not cuts:
        return [sums]
    starts = [0, *(round(cut) + 1 for cut in cuts)]
    stops = [*(round(cut) - 1 for cut in cuts), len(sums)]
    pieces = (sums[start : max(stop, 0)] for start, stop in zip(starts, stops, strict=True))
    return [piece for piece in pieces if len(piece) > 2]


def _cosine_coefficients(series: list[Floats]) -> Floats:
    """Of the sum of these series, which cover the same time."""
    count = min(_COSINES, max(map(len, series)) // 2)
    return np.asarray(sum(_cosines(count, len(one)) @ one for one in series))


@lru_cache(maxsize=256)
def _cosines(count: int, length: int) -> Floats:
    phases = np.pi * np.outer(np.arange(1, count + 1), np.arange(length) + 0.5) / length
    return np.asarray(np.sqrt(2 / count) * np.cos(phases))


class _Table:
    """Sums by block and coarse cell, and the variances that independent rows would give them."""

    def __init__(self, blocks: BlockSums, squares: Floats, missing: int) -> None:
        self.totals = blocks.sums.sum(axis=0)
        self._coarse: Ints = blocks.coarse
        self._missing = int(blocks.coarse[missing])
        self._is_present = np.arange(len(self.totals)) != self._missing
        squares = np.bincount(blocks.coarse, squares).astype(np.float64)
        self._squares = np.maximum(squares, 1e-300)

        present = self.totals * self._is_present
        self._shares = present / (present.sum() or 1)
        ranks = 2 * mid_ranks(present) - 1
        scores = np.array([ranks, np.abs(ranks) ** 3]).T
        self._level_and_spread = (scores - self._shares @ scores) * self._is_present[:, None]
        shares = np.where(self._is_present, self._shares, self.totals / self.totals.sum())
        self._independent = np.append(squares * (1 - shares), squares @ self._level_and_spread**2)
        self._independent[self._independent <= 1e-12 * squares.sum()] = np.inf  # it cannot vary

    def residuals(self, sums: Floats) -> Floats:
        """What each block has over its expected part of the values, and of the missing ones."""
        present = sums @ self._is_present
        totals = sums.sum(axis=0)
        residuals = sums - present[:, None] * (totals / (present.sum() or 1))
        missing = sums[:, self._missing]
        share_missing = totals[self._missing] / (totals.sum() or 1)
        residuals[:, self._missing] = missing - (present + missing) * share_missing
        return np.asarray(residuals)

    def _scored(self, residuals: Floats) -> Floats:
        return np.concatenate([residuals, residuals @ self._level_and_spread], axis=1)

    def ratios(self, replicates: Floats) -> Floats:
        """The design effect of each coarse cell, then of the level and of the spread."""
        scored = self._scored(replicates)
        return np.asarray(np.einsum("ij,ij->j", scored, scored) / self._independent)

    def is_independent(self, series: list[Floats]) -> bool:
        """Chi-squared tests of short memory, in all blocks, and of long, in the first cosines."""
        if not series:
            return True
        blocks = np.concatenate(series)
        cosines = _cosine_coefficients(series)
        cells = max(np.count_nonzero(self._shares) - 1, 1)
        chances = []
        for replicates in (blocks, cosines):
            ratios = self.ratios(replicates)
            tested = np.array([ratios[self._missing], *ratios[-2:], ratios[:-2] @ self._shares])
            freedom = len(replicates) * np.array([1, 1, 1, cells])
            chances.append(chdtrc(freedom, tested * freedom))
        return bool(np.min(chances) > _LEVEL / np.size(chances))

    def around_a_shift(self, sums: Floats) -> list[Floats]:
        """The residuals before, in and after the run of blocks that is most unlike the rest."""
        residuals = self.residuals(sums)
        largest = np.argmax(self.ratios(_cosine_coefficients([residuals])))
        excess = self._scored(residuals)[:, largest] / 2
        sizes = sums.sum(axis=1)
        start, stop, _ = most_unlike_window(np.maximum([sizes + excess, sizes - excess], 0))
        cuts = [float(cut) for cut in (start, stop) if 0 < cut < len(sums)]
        return [self.residuals(piece) for piece in _split(sums, cuts)]

    def effects(self, replicates: Floats, freedom: float) -> DesignEffects:
        ratios = self.ratios(replicates)
        by_cell = ratios[:-2]
        # The eigenvalues' sum of squares over their sum, which scales Pearson's statistic (Rao and
        # Scott, 1981). Products of distinct replicates estimate the first without bias.
        is_used = self._shares > 0
        standard = replicates[:, is_used] / np.sqrt(self._squares[is_used])
        own = np.einsum("ij,ij->i", standard, standard)
        products = np.sum((standard.T @ standard) ** 2) - own @ own
        pearson = products * (freedom + 1) / freedom / (own.sum() or 1)
        smooth = max(pearson, *ratios[-2:])
        return DesignEffects(by_cell[self._coarse], float(by_cell @ self._shares), smooth, freedom)
