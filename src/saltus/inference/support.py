"""Whether one side leaves the other's support, so that the data cannot size the ratio there."""

import numpy as np
from scipy.special import betainc, chdtrc, chdtri

from saltus.basics.arrays import Floats
from saltus.inference.counts import Counts
from saltus.inference.pooling import Pooled
from saltus.inference.significance import TOO_FEW
from saltus.partitions.atoms import is_single
from saltus.partitions.cells import running_sums

_LEVEL = 0.01  # for each of the tests, where the ratio is as it is nearby
_LEVEL_OF_ENDS = 0.025  # one-sided, as is the end of the interval that it withdraws
_NEARBY = 16  # of the other side's rows, which give the ratio nearby to within a quarter
_RISE = 2  # times that ratio, since in any shifted tail the ratio is still rising
_MOSTLY = 0.2  # of its rows: with so many beyond the other's range, no fit is to be trusted


def leaves_support(cells: Pooled, smooth_effect: float, side: int) -> bool:
    """Does one side (0 for the sample) put real mass where the other has next to none?"""

    def own_first(counts: Counts) -> Counts:
        return counts if side == 0 else counts.map(np.flipud)

    totals = own_first(cells.counts).totals
    singles = Counts.side_by_side([cells.observed_loose, cells.missing, cells.line[cells.is_point]])
    line = own_first(cells.line)
    is_resolved = cells.is_point & (line.values[1] > 0) & ~is_single(line.draws[1])
    return (
        cells.is_spread
        or _has_unseen_value(own_first(singles), totals)
        or _is_unresolved(line[~is_resolved], line.totals, smooth_effect)
    )


def _has_unseen_value(singles: Counts, totals: Floats) -> bool:
    could_tell = int(np.sum(singles.pooled > TOO_FEW))
    unseen = singles[singles.values[1] == 0]
    return bool((unseen.g_statistics(totals) > chdtri(1, _LEVEL / max(could_tell, 1))).any())


def _is_unresolved(line: Counts, totals: Floats, smooth_effect: float) -> bool:
    """Some overhang is normal in a tail, but not far more than the ratio nearby leads to.

    That is the mark of a heavier tail, of a wider range or of a gap in the other side.
    """
    if not (len(line) and totals.all()):
        return False
    own, other = line.values
    is_empty = other == 0
    if own[is_empty].sum() > _MOSTLY * totals[0] and totals[1] > _NEARBY / _MOSTLY:
        return True

    # Each run of cells in which the other side has nothing is one stretch.
    starts = np.flatnonzero(~(is_empty & np.append(False, is_empty[:-1])))
    stretches = line.map(lambda table: np.add.reduceat(table, starts, axis=1))
    chances = _chance_of_so_many(stretches, totals, smooth_effect)
    both_ends = chdtrc(4, -2 * np.log(chances[[0, -1]] + 1e-300).sum())  # Fisher's method
    return bool(both_ends < _LEVEL_OF_ENDS or chances.min() * len(starts) < _LEVEL)


def _chance_of_so_many(stretches: Counts, totals: Floats, smooth_effect: float) -> Floats:
    """For each stretch, the p-value of its ratio against `_RISE` times the ratio next to it.

    The other side's rows nearby are then binomial among its rows here and there.
    """
    dispersions = stretches.dispersions(totals) * smooth_effect
    own, other = stretches.values / dispersions
    own_nearby, other_nearby = _steeper_neighbourhood(stretches.values) / dispersions
    allowed = _RISE * (own_nearby + 1)
    chances = betainc(other_nearby, other + 1, allowed / (allowed + own))
    return np.where(other_nearby > 0, chances, 1.0)


def _steeper_neighbourhood(counts: Floats) -> Floats:
    """For each stretch, the counts just below it or just above it, whichever ratio is higher."""
    reached = running_sums(counts)
    before, after = reached[:, :-1], reached[:, 1:]
    first = np.maximum(reached[1].searchsorted(before[1] - _NEARBY, "right") - 1, 0)
    last = np.minimum(reached[1].searchsorted(after[1] + _NEARBY), counts.shape[1])
    below, above = before - reached[:, first], reached[:, last] - after
    is_above = (above[0] * below[1] > below[0] * above[1]) | (below[1] == 0)
    return np.where(is_above, above, below)
