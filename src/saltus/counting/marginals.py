"""A reference column, reduced to all that a comparison needs of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from saltus.basics.arrays import Ints
from saltus.counting.design import Design
from saltus.counting.executors import execute
from saltus.counting.histogram import Histogram
from saltus.counting.narrow import is_narrow, narrow_binnings
from saltus.counting.pilot import Pilot, run_pilots
from saltus.counting.plans import Binning, Counted, HistogramPlan, require_weight
from saltus.counting.segmented import SegmentedHistogram
from saltus.counting.segments import Key
from saltus.partitions.axis import Axis
from saltus.partitions.categories import Categories, Presence
from saltus.partitions.grid import largest_tie
from saltus.partitions.intervals import Intervals
from saltus.sources.columns import Column
from saltus.sources.kinds.reading import Expectation
from saltus.sources.table import MemoryTable, Table
from saltus.storage.archive import require

_AXES: dict[str | None, type[Axis]] = {
    axis.kind: axis for axis in (Intervals, Categories, Presence)
}
_FOR_COARSE_CELLS = 2048  # values that are enough to draw them


@dataclass(frozen=True, eq=False)
class Marginal:
    """An axis drawn from a reference, and the reference's histograms on it."""

    axis: Axis
    whole: Histogram
    segments: SegmentedHistogram | None
    #: The largest share of one number that has no cell of its own. None if the axis is a
    #: scheme's, whose cells are to stay as they are.
    largest_tie: float | None
    #: The marginal of each segment that is too narrow for this axis.
    narrow: Mapping[Key, Marginal] = field(default_factory=dict)

    @classmethod
    def of_values(cls, values: Column) -> Marginal:
        """The marginal of plain values that are in memory."""
        table = MemoryTable({"": values})
        design = Design(table.rows)
        return fit_marginals(table, design, run_pilots(table, design, [""]))[""]

    @cached_property
    def expectation(self) -> Expectation | None:
        """What this column tells of how to read a sample's; nothing if it has no values."""
        cells = self.axis.cells
        if self.axis.kind != "categorical":
            return self.axis.kind and Expectation(self.axis.kind)
        labels = [label for label in cells.labels if label is not None]
        return Expectation.of_labels(labels, bool(self.whole.sums[cells.missing]))

    def binning(self, design: Design) -> Binning:
        """How to count a sample of this design against it."""
        return Binning.of(self.axis, self.whole.sums, design)

    def resolves(self, places: Sequence[int]) -> bool:
        """Is the shared axis fine enough for the segments by only these columns of the keys?"""
        if self.segments is None or not self.narrow:
            return True
        coarser = self.segments.by_columns(places)
        holders = (coarser[tuple(key[place] for place in places)] for key in self.narrow)
        return not any(is_narrow(one.blocks["stretches"].sums.sum(axis=0)) for one in holders)

    def state(self) -> dict[str, Any]:
        return {
            "kind": self.axis.kind,
            "axis": self.axis.state(),
            "whole": self.whole.state(),
            "segments": None if self.segments is None else self.segments.state(),
            "largest_tie": self.largest_tie,
            "narrow": [[key, inner.state()] for key, inner in self.narrow.items()],
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Marginal:
        axis = _AXES[state["kind"]](**state["axis"])
        whole = Histogram.from_state(state["whole"])
        require(len(whole.sums) == len(axis) and whole.sums.any(), "a column's cells")
        segments = None
        if state["segments"] is not None:
            segments = SegmentedHistogram.from_state(state["segments"], whole)
        narrow = {tuple(key): cls.from_state(inner) for key, inner in state["narrow"]}
        return cls(axis, whole, segments, float(state["largest_tie"]), narrow)


def fit_marginals(table: Table, design: Design, pilots: Mapping[str, Pilot]) -> dict[str, Marginal]:
    """Draw each column's default axis from its pilot, and count on them all in one pass."""
    plan = plan_marginals(design, pilots)
    return marginals_of(plan, pilots, execute(plan, table))


def plan_marginals(
    design: Design, pilots: Mapping[str, Pilot], segments: tuple[list[Key], Ints] | None = None
) -> HistogramPlan:
    """`segments` has the keys of the rows in the pilots' subsamples."""
    binnings = {name: _default_binning(pilot, design) for name, pilot in pilots.items()}
    narrow = {
        name: narrow_binnings(pilot.subsample, binnings[name], segments, design)
        for name, pilot in pilots.items()
        if segments is not None
    }
    return HistogramPlan(design, binnings, narrow)


def marginals_of(
    plan: HistogramPlan, pilots: Mapping[str, Pilot], counts: Mapping[str, Counted]
) -> dict[str, Marginal]:
    """From the counts that `plan_marginals` has led to."""
    marginals = {}
    for name, counted in counts.items():
        require_weight(counted.whole, plan.design)
        subsample = pilots[name].subsample
        tie = largest_tie(subsample) if subsample.is_numeric else 0.0
        inner = {
            key: Marginal(plan.narrow[name][key].axis, histograms[key], None, 0.0)
            for key, histograms in counted.narrow.items()
        }
        axis = plan.binnings[name].axis
        marginals[name] = Marginal(axis, counted.whole, counted.segments, tie, inner)
    return marginals


def count_marginal(table: Table, design: Design, name: str, axis: Axis, some: Column) -> Marginal:
    """One column's marginal on a scheme's axis. `some` are values spread over the column."""
    binnings = {name: Binning.of_values(axis, some, design)}
    counted = execute(HistogramPlan(design, binnings), table)[name]
    require_weight(counted.whole, design)
    return Marginal(axis, counted.whole, counted.segments, largest_tie=None)


def _default_binning(pilot: Pilot, design: Design) -> Binning:
    subsample = pilot.subsample
    some = subsample.numbers if subsample.is_numeric else subsample.labels
    return Binning.of_values(pilot.axis(), some[:: len(some) // _FOR_COARSE_CELLS + 1], design)
