"""Segments that are narrow beside their whole column, and so need an axis of their own.

One sensor among two hundred may fall within a cell or two of the column's axis, where no change
in it could show.
"""

import numpy as np

from saltus.basics.arrays import Floats, Ints, Mask
from saltus.counting.design import Design
from saltus.counting.plans import Binning
from saltus.counting.segments import Key
from saltus.partitions.grid import fine_grid
from saltus.partitions.subsample import Subsample

_FEWEST_DISTINCT = 16  # in the subsample, to draw an axis from
_FEWEST_COARSE_CELLS = 4  # that a segment must reach, for its level and spread to show in them


def is_narrow(counts: Floats) -> Mask:
    """For each row of counts in coarse cells: would a few equal cells be as concentrated?"""
    return np.asarray(counts.sum(axis=-1) ** 2 < _FEWEST_COARSE_CELLS * (counts**2).sum(axis=-1))


def narrow_binnings(
    subsample: Subsample, shared: Binning, segments: tuple[list[Key], Ints], design: Design
) -> dict[Key, Binning]:
    """A binning for each narrow segment. `segments` has the keys of the subsample's rows."""
    values = subsample.values
    if not isinstance(values, np.ndarray):
        return {}
    keys, numbers = segments
    is_finite = np.isfinite(values)
    values, numbers = values[is_finite], numbers[is_finite]
    coarse = shared.coarse["stretches"][shared.axis.locate_column(values)]
    counts = np.zeros((len(keys), int(coarse.max(initial=0)) + 1))
    np.add.at(counts, (numbers, coarse), 1)

    binnings = {}
    for number in np.flatnonzero(is_narrow(counts) & (counts.sum(axis=1) >= _FEWEST_DISTINCT)):
        own = Subsample((values[numbers == number],))
        if len(own.distinct) >= _FEWEST_DISTINCT:
            axis = fine_grid(own, own.numbers[0], own.numbers[-1])
            binnings[keys[number]] = Binning.of_values(axis, own.numbers, design)
    return binnings
