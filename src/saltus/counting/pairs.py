"""A sample counted on a reference's axes, with the values that only the sample repeats."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from saltus.counting.design import Design
from saltus.counting.executors import execute, execute_together
from saltus.counting.histogram import Histogram
from saltus.counting.marginals import Marginal, fit_marginals
from saltus.counting.pilot import run_pilots
from saltus.counting.plans import Binning, Counted, HistogramPlan, require_weight
from saltus.counting.row_sample import RowSample
from saltus.counting.segments import Key
from saltus.partitions.atoms import is_repeated
from saltus.partitions.axis import Axis, Refinement
from saltus.partitions.categories import Presence
from saltus.partitions.precision import Precision
from saltus.partitions.subsample import Subsample
from saltus.sources.columns import Column
from saltus.sources.table import MemoryTable, Table

_FEWEST_TIED_VALUES = 4  # fewer are atoms, which spares the search for repeats
_CROWDED = 0.01  # of the rows; a chart would not show where in their cell fewer lie
_FEWEST_CROWDED = 3
_FEW_ROWS = 30  # among which a single one makes a bar


class NewValues(NamedTuple):
    """Values that the sample repeats and the axis lacks, and the sample's histogram of them."""

    refinement: Refinement
    sample: Histogram
    #: The most weight that the reference can have at any one of them.
    reference_ceiling: float


class Detail(NamedTuple):
    axis: Axis
    sample: Histogram


@dataclass(frozen=True, eq=False)
class HistogramPair:
    """Both sides' histograms on one axis: all that inference is given."""

    axis: Axis
    sample: Histogram
    reference: Histogram
    new: NewValues | None = None
    #: Both sides' rounding, if they differ in it.
    precision: Precision | None = None
    #: Whether some numbers are tied that no key accounts for, so that rows may be repeats.
    may_repeat: bool = False
    #: That of the sample's numbers, if it is known.
    unit: str | None = None
    #: The sample counted again, where it crowds into wide cells. Only charts use it.
    detail: Detail | None = None

    @classmethod
    def of_values(cls, values: Column, reference: Marginal) -> HistogramPair:
        """Plain values that are in memory, of the reference's kind or all missing."""
        table = MemoryTable({"": values})
        return count_against(table, Design(table.rows), {"": reference})[""].whole

    def as_independent(self) -> HistogramPair:
        """With no allowance for the rows' order or for repeats."""
        sample, reference = self.sample.without("stretches"), self.reference.without("stretches")
        return replace(self, sample=sample, reference=reference, may_repeat=False)

    def without_clusters(self) -> HistogramPair:
        sample, reference = self.sample.without("clusters"), self.reference.without("clusters")
        new = self.new and self.new._replace(sample=self.new.sample.without("clusters"))
        return replace(self, sample=sample, reference=reference, new=new)


@dataclass(frozen=True, eq=False)
class ColumnCounts:
    """A sample's column against the reference's: as a whole, and segment by segment."""

    whole: HistogramPair
    subsample: Subsample
    segments: Mapping[Key, Histogram] = field(default_factory=dict)
    new_by_segment: Mapping[Key, Histogram] = field(default_factory=dict)
    detail_by_segment: Mapping[Key, Histogram] = field(default_factory=dict)
    #: Those of the segments that were counted on an axis of their own too.
    narrow: Mapping[Key, HistogramPair] = field(default_factory=dict)

    def segment(self, key: Key, reference: Histogram) -> HistogramPair:
        """One segment of the sample, against a histogram on the column's axis."""
        if key in self.narrow:
            return self.narrow[key]
        new = self.whole.new
        if new is not None:
            new = new._replace(sample=self.new_by_segment[key])
        detail = self.whole.detail
        if detail is not None:
            detail = detail._replace(sample=self.detail_by_segment[key])
        sample = self.segments[key]
        return replace(self.whole, sample=sample, reference=reference, new=new, detail=detail)


def count_against(
    table: Table, design: Design, marginals: Mapping[str, Marginal]
) -> dict[str, ColumnCounts]:
    """Count each column on its marginal's axis. One of another kind is left out, unless empty."""
    counts = execute(plan_against(table, design, marginals), table)
    return paired_with(marginals, counts, table, design)


def plan_against(table: Table, design: Design, marginals: Mapping[str, Marginal]) -> HistogramPlan:
    names = _countable(table, design, marginals)
    binnings = {name: marginals[name].binning(design) for name in names}
    narrow = {
        name: {key: inner.binning(design) for key, inner in marginals[name].narrow.items()}
        for name in names
    }
    return HistogramPlan(design, binnings, narrow, is_sample=True)


def paired_with(
    marginals: Mapping[str, Marginal], counts: dict[str, Counted], table: Table, design: Design
) -> dict[str, ColumnCounts]:
    """Use up the counts that `plan_against` has led to.

    It takes another pass for the columns in which those show new values or new ground.
    """
    results, refinements, details = {}, {}, {}
    for name in list(counts):
        column, marginal = counts.pop(name), marginals[name]
        require_weight(column.whole, design)
        results[name] = _paired(column, marginal, table.unit_of(name))
        if refinement := _refinement(column, marginal):
            refinements[name] = refinement
        if axis := _detail(column, marginal):
            details[name] = _evenly(axis, design)

    new_binnings = {name: _evenly(found.axis, design) for name, found in refinements.items()}
    plans = HistogramPlan(design, new_binnings), HistogramPlan(design, details)
    of_new_values, in_detail = execute_together(plans, table)
    for name, column in of_new_values.items():
        marginal = marginals[name]
        present = marginal.whole.sums[marginal.axis.cells.is_present].sum()
        new = NewValues(refinements[name], column.whole, (marginal.largest_tie or 0) * present)
        whole = replace(results[name].whole, new=new)
        results[name] = replace(results[name], whole=whole, new_by_segment=column.segments or {})
    for name, column in in_detail.items():
        whole = replace(results[name].whole, detail=Detail(details[name].axis, column.whole))
        results[name] = replace(results[name], whole=whole, detail_by_segment=column.segments or {})
    return results


def pairs_of_rows(sample: RowSample, reference: RowSample) -> dict[str, HistogramPair]:
    """Each column of some rows, on its default axis. Only their clusters say that rows repeat."""
    table, design = reference.as_table()
    marginals = fit_marginals(table, design, run_pilots(table, design, reference.columns))
    counted = count_against(*sample.as_table(), marginals)
    return {name: replace(one.whole, may_repeat=False) for name, one in counted.items()}


def _paired(column: Counted, marginal: Marginal, unit: str | None) -> ColumnCounts:
    assert column.seen is not None
    subsample, cells = column.seen.subsample, marginal.axis.cells
    precision, has_ties = None, False
    if marginal.largest_tie is not None and subsample.is_numeric and cells.is_point.any():
        rows = min(column.whole.rows, marginal.whole.rows)
        precision = Precision.of(subsample.distinct, cells.lows[cells.is_point], rows)
        reference_ties = int(is_repeated(marginal.whole.draws[cells.is_point]).sum())
        has_ties = max(len(subsample.ties.values), reference_ties) >= _FEWEST_TIED_VALUES
    whole = HistogramPair(
        marginal.axis, column.whole, marginal.whole, None, precision, has_ties, unit
    )
    narrow = {}
    for counterpart, segments in column.narrow.items():
        inner = marginal.narrow[counterpart]
        for key, histogram in segments.items():
            narrow[key] = replace(whole, axis=inner.axis, sample=histogram, reference=inner.whole)
    return ColumnCounts(whole, subsample, column.segments or {}, narrow=narrow)


def _countable(table: Table, design: Design, marginals: Mapping[str, Marginal]) -> list[str]:
    """The columns that are of their axis's kind, or that have no values at all."""
    others = [name for name in marginals if not marginals[name].axis.takes(table.kinds[name])]
    if not others:
        return list(marginals)
    presence = _evenly(Presence(), design)
    plan = HistogramPlan(design.without_blocks(), dict.fromkeys(others, presence))
    with_values = {
        name
        for name, column in execute(plan, table).items()
        if column.whole.sums[presence.axis.cells.is_present].any()
    }
    return [name for name in marginals if name not in with_values]


def _refinement(column: Counted, marginal: Marginal) -> Refinement | None:
    if marginal.largest_tie is None or column.seen is None:
        return None
    if not column.whole.sums[marginal.axis.cells.may_hide_values].any():
        return None
    return marginal.axis.new_values(column.seen, marginal.whole.sums, marginal.largest_tie)


def _detail(column: Counted, marginal: Marginal) -> Axis | None:
    if marginal.largest_tie is None or column.seen is None or not column.seen.subsample.is_numeric:
        return None
    usual = marginal.whole.sums / marginal.whole.sums.sum()
    crowded = np.zeros(len(usual), bool)
    for histogram in (column.whole, *(column.segments or {}).values()):
        least = np.maximum(2 * usual, _CROWDED) * histogram.sums.sum()
        would_show = (histogram.draws >= _FEWEST_CROWDED) | (histogram.rows < _FEW_ROWS)
        crowded |= (histogram.sums > least) & would_show
    return marginal.axis.detail(column.seen, crowded)


def _evenly(axis: Axis, design: Design) -> Binning:
    return Binning.of(axis, np.ones(len(axis)), design)
