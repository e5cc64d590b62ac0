"""The plan that makes histograms."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from saltus.basics.arrays import Floats, Ints
from saltus.counting.blocks import Blocking
from saltus.counting.design import Design, Rows
from saltus.counting.executors import Summary, add_up
from saltus.counting.histogram import Histogram, Located
from saltus.counting.segmented import SegmentedHistogram
from saltus.counting.segments import Key, Segmentation
from saltus.errors import InputError
from saltus.partitions.axis import Axis, Seen
from saltus.partitions.subsample import SUBSAMPLE_ROWS
from saltus.sources.columns import Column

# Serial dependence shows in a column's level and spread. But clusters may each keep to one rare
# label or value, whose design effect is then its own.
_COARSE_CELLS = {"stretches": 16, "clusters": 128}


class Binning(NamedTuple):
    """An axis, and for each kind of block the coarse cell that each of its cells lies in."""

    axis: Axis
    coarse: Mapping[Blocking, Ints]

    @classmethod
    def of(cls, axis: Axis, expected: Floats, design: Design) -> Binning:
        """With coarse cells that take equal parts of the `expected` counts."""
        sizes = {blocking: _COARSE_CELLS[blocking] for blocking in design.blockings}
        return cls(axis, {name: axis.cells.coarsened(expected, sizes[name]) for name in sizes})

    @classmethod
    def of_values(cls, axis: Axis, some: Column, design: Design) -> Binning:
        """With coarse cells that take equal parts of `some` values."""
        expected = np.bincount(axis.locate(some), minlength=len(axis))
        return cls.of(axis, expected.astype(np.float64), design)


@dataclass(frozen=True, eq=False)
class Counted:
    """All that one pass makes of a column."""

    whole: Histogram
    segments: SegmentedHistogram | None
    #: The segments that go against each narrow one of the reference, on its own axis.
    narrow: dict[Key, SegmentedHistogram]
    seen: Seen | None
    segmentation: Segmentation | None

    def __add__(self, other: Counted) -> Counted:
        segments = _sum(self.segments, other.segments)
        if self.segmentation and segments:
            self.segmentation.require_few(len(segments))
        seen = _sum(self.seen, other.seen)
        narrow = add_up([self.narrow, other.narrow])
        return Counted(self.whole + other.whole, segments, narrow, seen, self.segmentation)


@dataclass(frozen=True)
class HistogramPlan:
    """Count each column on its axis, with the weights, segments and blocks of the design."""

    design: Design
    binnings: Mapping[str, Binning]
    #: For each column, the segments that have an axis of their own.
    narrow: Mapping[str, Mapping[Key, Binning]] = field(default_factory=dict)
    #: Whether the axes come from other data, so that these values may be new to them.
    is_sample: bool = False

    @property
    def columns(self) -> Collection[str]:
        return self.binnings.keys()

    def summarise(self, name: str, rows: Rows) -> Counted:
        values, binning = rows.values(name), self.binnings[name]
        located = self._locate(binning, values, rows)
        segmentation = self.design.segmentation
        segments = SegmentedHistogram.of(located, rows) if segmentation else None
        narrow = {}
        for key, own in self.narrow.get(name, {}).items() if segmentation else ():
            if some := rows.by_counterpart.get(key):
                own_located = self._locate(own, values[some.chosen], some)
                narrow[key] = SegmentedHistogram.of(own_located, some)
        seen = None
        if self.is_sample:
            subsample = rows.subsample(values, self._subsample_size)
            seen = Seen(subsample, binning.axis.unnamed(values, located.cells))
        return Counted(Histogram.of(located, rows), segments, narrow, seen, segmentation)

    def _locate(self, binning: Binning, values: Column, rows: Rows) -> Located:
        axis, coarse = binning
        cells = axis.locate_column(values)
        beyond, distances = axis.beyond(values if self.is_sample else values[:0], cells)
        return Located(cells, coarse, beyond, rows.weigh(beyond, distances))

    @property
    def _subsample_size(self) -> int:
        """An atom or a common label shows in few rows, unless it is one segment's."""
        return SUBSAMPLE_ROWS if self.design.segmentation else SUBSAMPLE_ROWS // 8


def require_weight(histogram: Histogram, design: Design) -> None:
    if not histogram.has_weight:
        raise InputError(f"the {design.side}'s weights are all 0, or too small to square")


def _sum[S: Summary](one: S | None, other: S | None) -> S | None:
    return None if one is None or other is None else one + other
