"""The G statistic: how surprising it is that two samples put different shares in one set."""

import math

import numpy as np
from numpy.typing import ArrayLike

from saltus.basics.arrays import Floats
from saltus.basics.compute import frozen, kernel


def g_statistic(held: ArrayLike, totals: ArrayLike) -> Floats:
    """The statistic of each set, with Yates's correction: chi-squared(1) if nothing changed.

    `held` has a row for each side and a column for each set, or is one pair of counts. `totals`
    is a pair, or a pair for each set.
    """
    held = frozen(held)
    sets = held.reshape(2, held.size // 2)
    totals = frozen(totals)
    statistics = np.zeros(sets.shape[1])
    _add_g_terms(sets, totals.reshape(2, totals.size // 2), statistics)
    return statistics.reshape(held.shape[1:])


def own_deviance(held: Floats, totals: Floats) -> Floats:
    """Each set's own part of the G statistic. Unlike the whole, it prefers a tail to the rest."""
    expected = held.sum(axis=0) * totals[:, None] / totals.sum()
    log_ratios = np.log((held + 1e-300) / (expected + 1e-300))
    return np.asarray(2 * (held * log_ratios).sum(axis=0))


@kernel
def _add_g_terms(held: Floats, totals: Floats, statistics: Floats) -> None:
    for j in range(len(statistics)):
        sizes = totals[:, min(j, totals.shape[1] - 1)]
        everything = sizes[0] + sizes[1]
        inside = held[0, j] + held[1, j]
        excess = held[0, j] - inside * sizes[0] / everything
        excess -= max(-0.5, min(0.5, excess))
        # With its margins fixed, each entry of the two-by-two table is off by that one excess.
        for side in range(2):
            own = excess if side == 0 else -excess
            for size, difference in ((inside, own), (everything - inside, -own)):
                expected = size * sizes[side] / everything
                observed = expected + difference
                if observed > 0 and expected > 0:
                    statistics[j] += 2 * observed * math.log(observed / expected)
