"""What travels with each value: its row's weight, count, segment and block."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from saltus.basics.arrays import Floats, Ints
from saltus.counting.blocks import (
    BLOCKS,
    Blocking,
    Layout,
    Scattered,
    SegmentBlocks,
    Stretches,
    cluster_hashes,
    groups_of,
)
from saltus.counting.segments import Key, Segmentation
from saltus.counting.weights import checked_counts, checked_weights
from saltus.partitions.subsample import Subsample, spread_rows
from saltus.sources.columns import Column, for_counting
from saltus.sources.table import Batch, Table, rows_in


@dataclass(frozen=True)
class Roles:
    """The columns that say how a table's rows were drawn."""

    #: Relative weights.
    weights: str | None = None
    #: How many rows each row stands for.
    counts: str | None = None
    #: A key that the rows of one draw share.
    cluster: str | None = None

    @property
    def named(self) -> dict[str, str]:
        """The column of each role that has one."""
        return {role: name for role, name in vars(self).items() if name is not None}

    @staticmethod
    def name_of_added(role: str) -> str:
        """The name of a column that was given apart from its table. No table has it already."""
        return f"\0{role}"


@dataclass(frozen=True)
class Design:
    """A table's sampling design, as plain data."""

    #: How many rows the table stands for: its length or, given counts, their sum.
    size: int
    roles: Roles = field(default_factory=Roles)
    segmentation: Segmentation | None = None
    #: Given counts, their sum up to each row at which a part of the table may begin.
    counted_before: Mapping[int, int] = field(default_factory=dict)
    #: What to call the table in an error.
    side: str = "table"

    @property
    def columns(self) -> list[str]:
        by = self.segmentation.columns if self.segmentation else ()
        return [*self.roles.named.values(), *by]

    @property
    def blockings(self) -> list[Blocking]:
        return ["stretches"] if self.roles.cluster is None else ["stretches", "clusters"]

    def without_blocks(self) -> Design:
        """Enough of the design to draw a subsample, with fewer columns to read."""
        return replace(self, roles=replace(self.roles, cluster=None), segmentation=None)

    def read(self, table: Table, names: Sequence[str], start: int = 0) -> Iterator[Rows]:
        """The named columns of a table, or of its part that begins at row `start`, in batches."""
        counted = self.counted_before.get(start, start)
        for batch in table.batches(list(dict.fromkeys([*names, *self.columns]))):
            rows = Rows(self, batch, start, counted)
            yield rows
            start += len(rows)
            counted += rows.size


@dataclass(eq=False)
class Rows:
    """A batch under a design. Each property is worked out once, for all of its columns."""

    design: Design
    batch: Batch
    #: The number of its first row in the table; and the same if rows were repeated by their counts.
    start: int
    counted_before: int

    def __len__(self) -> int:
        return rows_in(self.batch)

    def values(self, name: str) -> Column:
        """A column, with any numbers as an array."""
        return for_counting(self.batch[name])

    @property
    def numbers(self) -> Ints:
        """Each row's number in the table."""
        return np.arange(self.start, self.start + len(self))

    @property
    def size(self) -> int:
        """How many rows these stand for."""
        return len(self) if self.counts is None else int(self.counts.sum())

    @cached_property
    def counts(self) -> Floats | None:
        name = self.design.roles.counts
        if name is None:
            return None
        return checked_counts(self.batch[name], self.start, f"the {self.design.side}'s counts")

    @cached_property
    def weights(self) -> Floats | None:
        name = self.design.roles.weights
        if name is None:
            return None
        return checked_weights(self.batch[name], self.start, f"the {self.design.side}'s weights")

    @cached_property
    def masses(self) -> Floats | None:
        """What each row adds to a cell's sum of weights; None if each adds one."""
        if self.weights is None or self.counts is None:
            return self.counts if self.weights is None else self.weights
        return self.counts * self.weights

    @cached_property
    def squares(self) -> Floats | None:
        """What each row adds to a cell's sum of squared weights; None if that is its mass."""
        if self.weights is None or self.masses is None:
            return None
        return self.masses * self.weights

    @property
    def repeats(self) -> Ints:
        """How many rows each stands for; none if it has no weight."""
        repeats = np.ones(len(self)) if self.counts is None else self.counts
        if self.weights is not None:
            repeats = repeats * (self.weights > 0)
        return repeats.astype(np.int64)

    @cached_property
    def clusters(self) -> Ints:
        """The hash of each row's cluster."""
        assert self.design.roles.cluster is not None
        return cluster_hashes(self.batch[self.design.roles.cluster], self.start)

    @cached_property
    def layouts(self) -> dict[Blocking, Layout]:
        """The rows by block of the whole table."""
        layouts: dict[Blocking, Layout] = {"stretches": Stretches(np.array([0, len(self)]))}
        if self.counts is None:  # a frequency table has lost the order of its rows
            layouts["stretches"] = Stretches.of(self.start, len(self), self.design.size)
        if self.design.roles.cluster is not None:
            layouts["clusters"] = Scattered(groups_of(self.clusters), BLOCKS)
        return layouts

    @cached_property
    def segments(self) -> tuple[list[Key], Ints]:
        """The keys that occur, and for each row the number of its key."""
        assert self.design.segmentation is not None
        return self.design.segmentation.locate(self.batch)

    @cached_property
    def segment_sizes(self) -> Floats:
        _, numbers = self.segments
        return np.bincount(numbers, self.counts).astype(np.float64)

    @cached_property
    def segment_layouts(self) -> dict[Blocking, tuple[SegmentBlocks, Scattered]]:
        """The rows by block of their own segments."""
        keys, numbers = self.segments
        positions: dict[Blocking, Ints] = {"stretches": np.zeros(len(self), np.int64)}
        if self.counts is None:
            positions["stretches"] = self.numbers
        if self.design.roles.cluster is not None:
            positions["clusters"] = groups_of(self.clusters).astype(np.int64)
        levels = np.zeros(len(keys), np.int64)
        return {name: SegmentBlocks.of(numbers, one, levels) for name, one in positions.items()}

    @cached_property
    def by_counterpart(self) -> dict[Key, SomeRows]:
        """The rows that go against each segment of a reference."""
        assert self.design.segmentation is not None
        keys, numbers = self.segments
        order = np.argsort(numbers, kind="stable")
        members = np.split(order, np.cumsum(np.bincount(numbers))[:-1])
        chosen: dict[Key, list[Ints]] = {}
        for key, own in zip(keys, members, strict=True):
            chosen.setdefault(self.design.segmentation.counterpart(key), []).append(own)
        return {key: SomeRows(self, np.concatenate(own)) for key, own in chosen.items()}

    def weigh(self, rows: Ints, amounts: Floats) -> Floats:
        """The amounts that belong to some of the rows, times their masses."""
        return amounts if self.masses is None else amounts * self.masses[rows]

    def with_weight(self, values: Column) -> Column:
        """The values of the rows that count for something."""
        if self.masses is None or self.masses.all():
            return values
        return values[np.flatnonzero(self.masses)]

    def subsample(self, values: Column, size: int) -> Subsample:
        """This batch's part in a subsample of `size` of the rows that the table stands for."""
        return Subsample.at(values, self.subsampled(size))

    def subsampled(self, size: int) -> Ints:
        """The rows of `subsample`."""
        chosen = spread_rows(self.design.size, size)
        first, stop = chosen.searchsorted([self.counted_before, self.counted_before + self.size])
        rows = chosen[first:stop] - self.counted_before
        if self.counts is not None:
            rows = np.searchsorted(np.cumsum(self.counts), rows, "right")
        if self.weights is not None:
            rows = rows[self.weights[rows] > 0]
        return np.asarray(rows)


class SomeRows(Rows):
    """The `chosen` rows of a batch, to be counted by segment."""

    def __init__(self, rows: Rows, chosen: Ints) -> None:
        super().__init__(rows.design, {}, rows.start, rows.counted_before)
        self.chosen = chosen
        self.counts = None if rows.counts is None else rows.counts[chosen]
        self.weights = None if rows.weights is None else rows.weights[chosen]
        if rows.design.roles.cluster is not None:
            self.clusters = rows.clusters[chosen]
        keys, numbers = rows.segments
        occurring, numbers = np.unique(numbers[chosen], return_inverse=True)
        self.segments = [keys[number] for number in occurring], numbers

    def __len__(self) -> int:
        return len(self.chosen)

    @property
    def numbers(self) -> Ints:
        return self.start + self.chosen
