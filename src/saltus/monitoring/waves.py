"""Tell a further change from the daily wave that a first one leaves in a column with a cycle.

If traffic rises by a fifth, it is further from its cycle at noon than at night. That is one change.
"""

import numpy as np

from saltus.basics.arrays import Floats, Ints, Mask
from saltus.monitoring.cycles import Cycle
from saltus.monitoring.seasons import SLOTS, SLOTS_A_DAY

_SIGNIFICANT = 16  # the square of four standard errors, as a lasting wave is tested again and again
_FEWEST_ROWS = 16  # for a variance
_LONGER_SPANS = (1, 2, 4)  # an earlier look may have put the change's first rows down to the wave


def waves_of(cycles: list[Cycle]) -> Floats:
    """By slot, the shapes that a lasting change may leave: a level, a sine, and the cycles' own."""
    phases = 2 * np.pi * np.arange(SLOTS) / SLOTS_A_DAY
    own = np.column_stack([cycle.waves for cycle in cycles])
    standard = (own - own.mean(axis=0)) / np.maximum(own.std(axis=0), np.finfo(float).tiny)
    return np.column_stack([np.ones(SLOTS), np.cos(phases), np.sin(phases), standard])


def is_a_wave(values: Floats, slots: Ints, waves: Floats, span: int) -> bool:
    """Do the last `span` of the rows since an alarm only carry on the wave of those before them?

    It is Chow's (1960) test of a step in a regression, with a test of the variance.
    """
    is_present = np.isfinite(values)
    recent_gaps, earlier_gaps = 1 - is_present[-span:].mean(), 1 - is_present.mean()
    if recent_gaps > 2 * earlier_gaps or not is_present[-span:].any():
        return False
    ages = np.arange(len(values))[::-1][is_present]
    shapes = waves[slots[is_present]]
    centred = values[is_present] - np.median(values[is_present])
    of_wave = _residuals(shapes, centred)
    freedom = len(centred) - shapes.shape[1] - 1
    for times in _LONGER_SPANS:
        is_recent = ages < times * span
        if freedom < shapes.shape[1] or is_recent.all():
            break
        with_step = _residuals(np.column_stack([shapes, is_recent]), centred)
        if _is_step(of_wave, with_step, freedom) or _differs_in_spread(with_step, is_recent):
            return False
    # A bare step may fit far better than a wave, though a wave can bend enough to hide it.
    bare = _residuals(np.column_stack([shapes[:, 0], ages < span]), centred)
    return bool(bare @ bare >= of_wave @ of_wave or freedom < shapes.shape[1])


def _residuals(regressors: Floats, values: Floats) -> Floats:
    return np.asarray(values - regressors @ np.linalg.lstsq(regressors, values)[0])


def _is_step(without: Floats, with_step: Floats, freedom: int) -> bool:
    left = with_step @ with_step
    return bool((without @ without - left) * freedom > _SIGNIFICANT * left)


def _differs_in_spread(residuals: Floats, is_recent: Mask) -> bool:
    """By the likelihood ratio of two normal variances."""
    parts = [residuals[is_recent], residuals[~is_recent]]
    if min(map(len, parts)) < _FEWEST_ROWS:
        return False
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = [len(part) * np.log(np.mean(residuals**2) / np.mean(part**2)) for part in parts]
    return bool(sum(logs) > _SIGNIFICANT)
