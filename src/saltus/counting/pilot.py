"""A first pass over a reference, from which each column's default axis is drawn."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np

from saltus.counting.design import Design, Rows
from saltus.counting.executors import execute
from saltus.partitions.axis import Axis
from saltus.partitions.categories import Categories, Presence
from saltus.partitions.grid import fine_grid
from saltus.partitions.label_sample import LabelSample
from saltus.partitions.subsample import SUBSAMPLE_ROWS, Subsample
from saltus.sources.columns import Column, for_counting
from saltus.sources.table import Table

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Pilot:
    """A subsample, and what it may miss: the extreme numbers, or a sample of all labels."""

    subsample: Subsample
    low: float = np.inf
    high: float = -np.inf
    labels: LabelSample | None = None

    @classmethod
    def of(cls, values: Column, rows: Rows) -> Pilot:
        subsample = rows.subsample(values, SUBSAMPLE_ROWS)
        weighted = rows.with_weight(values)
        if not subsample.is_numeric:
            return cls(subsample, labels=LabelSample.of(cast("pl.Series", weighted)))
        return cls(subsample, *_finite_ends(weighted))

    def __add__(self, other: Pilot) -> Pilot:
        labels = None
        if self.labels is not None and other.labels is not None:
            labels = self.labels + other.labels
        low, high = min(self.low, other.low), max(self.high, other.high)
        return Pilot(self.subsample + other.subsample, low, high, labels)

    def axis(self) -> Axis:
        """The column's default axis."""
        if self.labels is None:
            has_numbers = self.low <= self.high
            return fine_grid(self.subsample, self.low, self.high) if has_numbers else Presence()
        frequent, counts = self.subsample.label_counts
        if self.labels.rate < 1:
            frequent = frequent.filter(counts > 1)
        names = list(dict.fromkeys([*frequent.to_list(), *self.labels.labels.sort().to_list()]))
        return Categories(names, self.labels.rate) if names else Presence()


def _finite_ends(numbers: Column) -> tuple[float, float]:
    if not isinstance(numbers, np.ndarray) and numbers.dtype.is_integer():
        # Only the two ends are converted, not the whole column.
        numbers = np.array([numbers.min(), numbers.max()], np.float64)
    values = np.asarray(for_counting(numbers))
    if len(values):
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if np.isfinite(low) and np.isfinite(high):
            return float(low), float(high)
    finite = values[np.isfinite(values)].astype(np.float64)
    return float(finite.min(initial=np.inf)), float(finite.max(initial=-np.inf))


@dataclass(frozen=True)
class PilotPlan:
    design: Design
    columns: Collection[str]

    def summarise(self, name: str, rows: Rows) -> Pilot:
        return Pilot.of(rows.batch[name], rows)


def run_pilots(table: Table, design: Design, names: Collection[str]) -> dict[str, Pilot]:
    return execute(PilotPlan(design.without_blocks(), list(names)), table)


@dataclass(frozen=True)
class SubsamplePlan:
    design: Design
    columns: Collection[str]
    size: int

    def summarise(self, name: str, rows: Rows) -> Subsample:
        return rows.subsample(rows.batch[name], self.size)


def draw_subsamples(
    table: Table, design: Design, names: Collection[str], size: int = SUBSAMPLE_ROWS
) -> dict[str, Subsample]:
    """The same rows of each of these columns; by default, those of the pilots."""
    return execute(SubsamplePlan(design.without_blocks(), list(names), size), table)
