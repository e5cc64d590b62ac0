"""The design effect of rows that repeat a number, where no key says which they are.

Each repeated value lands in one cell, so the sample's share zigzags from cell to cell more than
binomial noise allows. A real change is smooth, or local. The excess is the dispersion of
quasi-likelihood (Wedderburn, 1974), estimated from differences (Gasser, Sroka and
Jennen-Steinmetz, 1986).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from saltus.basics.arrays import Floats
from saltus.partitions.cells import Cells, equal_groups

_MOST_GROUPS, _FEWEST_GROUPS = 128, 16
_ROWS_A_GROUP = 4  # on the smaller side
_NEARBY_GROUPS = 7  # over which the share is taken, for its variance
_LEVEL = 0.05  # the chance that ties of independent rows are taken for repeats
_FREEDOM_A_TERM = 18 / 35  # second differences overlap, and so tell less than as many others
# A spike or an edge enters three terms. Held to this many times their mean, it cannot pass for
# repeats: chi-squared(1) is larger once in 600 times.
_CAP = 10


class Repeats(NamedTuple):
    design_effect: float
    freedom: float


def find_repeats(cells: Cells, counts: Floats) -> Repeats | None:
    """None unless the counts, a row for each side, are overdispersed."""
    line = counts[:, cells.is_on_line]
    groups = min(_MOST_GROUPS, int(line.sum(axis=1).min() / _ROWS_A_GROUP))
    if groups < _FEWEST_GROUPS:
        return None
    is_point = cells.is_point[cells.is_on_line]
    # The cuts are values of the reference, so each goes with the range below it.
    steps = np.add.reduceat(line, np.append(0, np.flatnonzero(is_point) + 1), axis=1)
    numbers = equal_groups(steps.sum(axis=0), groups)
    grouped = np.array([np.bincount(numbers, side) for side in steps], np.float64)
    grouped = grouped[:, grouped.any(axis=0)]
    if grouped.shape[1] < _FEWEST_GROUPS:
        return None
    repeats = _excess(_zigzags(grouped))
    if repeats is None or _is_a_list_of_values(line[:, is_point], line[0].sum()):
        return None
    return repeats


def _zigzags(counts: Floats) -> Floats:
    """The squared second differences of the sample's share, over their binomial variances."""
    sizes = counts.sum(axis=0)
    bends = np.diff(counts[0] / sizes, 2)
    share = counts[0].sum() / sizes.sum()
    held, rows = (np.convolve(one, np.ones(_NEARBY_GROUPS), "same") for one in (counts[0], sizes))
    local = (held + share) / (rows + 1)  # one more row keeps it off 0 and 1
    variances = np.convolve(local * (1 - local) / sizes, [1, 4, 1], "valid")
    return np.asarray(bends**2 / variances)


def _excess(terms: Floats) -> Repeats | None:
    """The capped mean of terms that are chi-squared(1) for independent rows, if it is too large."""
    freedom = _FREEDOM_A_TERM * len(terms)
    mean = 1.0
    while True:  # each round raises the mean, toward the least one that agrees with its own cap
        capped = float(np.minimum(terms, _CAP * mean).mean())
        if capped < 1.01 * mean:
            break
        mean = capped
    return Repeats(capped, freedom) if capped * freedom > chdtri(freedom, _LEVEL) else None


def _is_a_list_of_values(points: Floats, sample_size: float) -> bool:
    """Do both sides draw on the same values, each with a frequency of its own, as prices do?

    A zigzag among those is a real change. Repeats among rounded numbers differ from it in that
    both sides' counts are rough, and each in its own way.
    """
    if points[0].sum() < sample_size / 2:
        return False
    bends = np.diff(2 * np.sqrt(points), 2) / np.sqrt(6)  # of unit variance for Poisson counts
    if bends.shape[1] < 2 or not all(_excess(side**2) for side in bends):
        return True
    common = bends[0] @ bends[1]
    return bool(common > np.sqrt(np.prod((bends**2).sum(axis=1))) / 2)
