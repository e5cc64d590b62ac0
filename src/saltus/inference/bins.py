"""The few bins behind a verdict's PSI.

The limits 0.1 and 0.25 were made for deciles. A finer estimate would grow with the rows wherever
the sides differ in fine detail, and the divergence between two roundings is infinite.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import chdtr, chndtr

from saltus.basics import wording
from saltus.basics.arrays import Floats, Ints, Mask
from saltus.inference.counts import Counts
from saltus.inference.effective import EffectiveCounts
from saltus.inference.pooling import Pooled
from saltus.inference.snapping import snapped
from saltus.partitions.cells import Cells, equal_groups
from saltus.partitions.clauses import describe, describe_range
from saltus.partitions.precision import Precision

_DECILES = 10
_LARGE_ATOM = 0.01  # of a side's rows
# An empty decile is usually given a share of 1e-4, so no ratio is taken for more than this.
_LARGEST_LOG_RATIO = np.log(1000)
_SAME_ROWS_LEVEL = 0.001
_MOST_ROWS = 20  # of a table of labels


@dataclass(frozen=True, eq=False)
class Bins:
    counts: Counts
    #: Each bin's term of the PSI, and how much chance alone would add to their sum.
    terms: Floats
    chance: float
    #: Words for the bins in a set, which are seldom needed.
    name: Callable[[Ints], str]
    is_ordered: bool

    @classmethod
    def of(cls, effective: EffectiveCounts, pooled: Pooled, precision: Precision | None) -> Bins:
        is_ordered = bool(effective.cells.is_number.any())
        if is_ordered:
            counts = snapped(effective.cells, effective.counts)
            members = _numbers_by_bin(effective, counts, precision)
            counts = counts.map(lambda table: np.array([np.bincount(members, s) for s in table]))
            name = partial(_name_numbers, effective, members, counts)
        else:
            counts, name = pooled.counts, partial(_name_labels, effective, pooled)

        n, m = totals = counts.totals
        sample, reference = counts.values
        log_ratios = np.log((sample + 0.5) / (reference + 0.5) * (m + 0.5) / (n + 0.5))
        log_ratios = np.clip(log_ratios, -_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO)
        terms = np.maximum((sample / n - reference / m) * log_ratios, 0)
        # Each bin adds the variance of its share, over that share; less if it is mostly empty.
        shares = counts.pooled / (n + m)
        freedom = (1 - shares) * np.minimum(shares * totals.min(), 1)
        chance = (1 / n + 1 / m) * float(freedom @ counts.dispersions(totals))
        return cls(counts, terms, chance, name, is_ordered)

    @property
    def psi(self) -> float:
        return max(float(self.terms.sum() - self.chance), 0.0)

    def chance_of_so_little(self, psi: float, smooth_effect: float) -> float:
        """If the truth were `psi`, the chance of an estimate as small as this one."""
        noise = (1 / self.counts.totals).sum()
        freedom = 1 + max(self.chance / noise - 1, 0) / smooth_effect
        excess = (self.terms.sum() - self.chance) / (noise * smooth_effect)
        return float(chndtr(max(freedom + excess, 0), freedom, psi / (noise * smooth_effect)))

    @property
    def are_of_the_same_rows(self) -> bool:
        """Are the sides far closer than even independent draws of one law would be?"""
        statistic = self.terms.sum() / (1 / self.counts.totals).sum()
        return bool(chdtr(max(len(self.counts.occupied()) - 1, 1), statistic) < _SAME_ROWS_LEVEL)

    def rows(self) -> list[Ints]:
        """The bins in each row of a table for people. Past twenty labels, some share a row."""
        occupied = np.flatnonzero(self.counts.pooled)
        if self.is_ordered or len(occupied) <= _MOST_ROWS:
            return list(occupied[:, None])
        by_term = occupied[np.argsort(-self.terms[occupied], kind="stable")]
        largest, rest = np.split(by_term, [_MOST_ROWS // 2])
        sample_shares = self.counts.values[0, rest] / self.counts.pooled[rest]
        by_ratio = rest[np.argsort(-sample_shares, kind="stable")]
        return [*largest[:, None], *np.array_split(by_ratio, _MOST_ROWS // 2)]


def _numbers_by_bin(
    effective: EffectiveCounts, counts: Counts, precision: Precision | None
) -> Ints:
    """Each cell's bin: a decile of the reference's other values, or past those one of its own."""
    cells = effective.cells
    stands_alone = _large_atoms(effective, counts, precision)
    stands_alone |= ~cells.is_on_line & ~cells.is_new_atom  # infinities, and missing values
    steps = _steps(cells, precision)
    in_steps = np.bincount(steps, counts.values[1] * ~stands_alone)
    deciles = equal_groups(in_steps, _DECILES)
    # The outer bins are unbounded, but they must hold some of the reference.
    held = deciles[in_steps > 0]
    bins = np.clip(deciles, held[0], held[-1])[steps] if len(held) else np.zeros(len(cells), int)
    bins[stands_alone] = _DECILES + np.arange(np.count_nonzero(stands_alone))
    return bins


def _large_atoms(effective: EffectiveCounts, counts: Counts, precision: Precision | None) -> Mask:
    cells = effective.cells
    is_atom = effective.is_atom | cells.is_new_atom
    if precision:  # within the reference's range, the sample's may come of rounding
        points = cells.lows[cells.is_point]
        is_beyond = (cells.lows < points[0]) | (cells.lows > points[-1])
        is_atom = cells.atoms(counts.draws[1]) | (cells.is_new_atom & is_beyond)
    shares = counts.values / counts.totals[:, None]
    return np.asarray(is_atom & (shares.max(axis=0) >= _LARGE_ATOM))


def _steps(cells: Cells, precision: Precision | None) -> Ints:
    """Number the runs of cells that no bin may split."""
    if precision is None or precision.sample < precision.reference:
        # Each of the reference's values goes with the range below it, as in a textbook's deciles.
        return np.append(0, np.cumsum(cells.is_point[:-1]))
    points = cells.lows[cells.is_point]
    ends = np.clip([cells.lows, cells.highs], points[0], points[-1])
    rounded = np.rint(np.fmax.accumulate(ends.mean(axis=0)) / precision.sample)
    return np.append(0, np.cumsum(rounded[1:] > rounded[:-1]))


def _name_numbers(effective: EffectiveCounts, bins: Ints, binned: Counts, chosen: Ints) -> str:
    cells = effective.cells
    members = np.flatnonzero(bins == chosen[0])
    if chosen[0] >= _DECILES:
        name = describe(cells.clauses(members, effective.counts.values))
        has_neighbours = binned.values[0, chosen[0]] > effective.counts.values[0, members].sum()
        return f"{name}, or nearly" if has_neighbours else name
    if not effective.counts.values[1, members].any():
        return "other values"
    low, high = cells.lows[members].min(), cells.highs[members].max()
    return "other values" if low == -high == -np.inf else describe_range(low, high, cells.unit)


def _name_labels(effective: EffectiveCounts, pooled: Pooled, chosen: Ints) -> str:
    origins = pooled.origins[chosen]
    if len(chosen) > 1:
        return wording.plural(len(chosen), "other bin")
    if origins[0] >= 0:
        return describe(effective.cells.clauses(origins, effective.counts.values))
    if not pooled.is_spread:
        return "rare categories"
    is_first = chosen[0] == np.argmax(pooled.origins < 0)
    return f"rare categories that {'rose' if is_first else 'fell'} (estimated)"
