"""The run of cells whose ratio differs most from the rest: a spike, a gap or a cut-off."""

from saltus.basics.arrays import Floats
from saltus.basics.compute import kernel
from saltus.inference.g_test import g_statistic
from saltus.partitions.cells import running_sums


def most_unlike_window(counts: Floats) -> tuple[int, int, float]:
    """The run's first cell, the cell after its last, and its G statistic."""
    sums = running_sums(counts)
    totals = sums[:, -1]
    # Pearson's statistic is cheap enough to try on every run, but it blurs a hard edge.
    # So each end in turn is then moved to where G is largest.
    excesses = sums[0] * totals[1] - sums[1] * totals[0]
    stop = _end_by_pearson(excesses, sums[0] + sums[1])
    by_start = g_statistic(sums[:, [stop]] - sums[:, :stop], totals)
    start = int(by_start.argmax())
    by_stop = g_statistic(sums[:, start + 1 :] - sums[:, [start]], totals)
    return start, start + 1 + int(by_stop.argmax()), float(by_stop.max())


@kernel
def _end_by_pearson(excesses: Floats, pooled: Floats) -> int:
    """Both arrays are sums up to each border: of the sample's excess, and of both sides' rows."""
    best, best_stop = 0.0, 1
    for stop in range(1, len(pooled) - 1):
        better = 0
        for start in range(stop):  # without a branch, so that it vectorises
            rows = pooled[stop] - pooled[start]
            better += (excesses[stop] - excesses[start]) ** 2 > best * rows * (pooled[-1] - rows)
        for start in range(stop if better else 0):
            rows = pooled[stop] - pooled[start]
            squared_excess = (excesses[stop] - excesses[start]) ** 2
            variance = rows * (pooled[-1] - rows)
            if variance > 0 and squared_excess > best * variance:
                best, best_stop = squared_excess / variance, stop
    return best_stop
