"""A table is a known number of rows that can be read in batches, any number of times."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from saltus.basics.compute import BATCH_ROWS
from saltus.errors import InputError
from saltus.sources.columns import Column, Kind, for_counting, join, kind_of
from saltus.sources.kinds.reading import Expectation, Reading
from saltus.sources.parts.values import as_column

type Batch = Mapping[str, Column]


class RemotePart(NamedTuple):
    """Some consecutive rows of a table that lies on a cluster."""

    #: The number of its first row.
    start: int
    #: A Dask delayed value, which on a worker is a `Table`.
    table: Any


class Table(ABC):
    rows: int
    kinds: dict[str, Kind]
    #: What the reader left out or assumed.
    notes: Sequence[str] = ()
    #: How each column was read from its source.
    readings: Mapping[str, Reading] = MappingProxyType({})

    @property
    def expectations(self) -> dict[str, Expectation]:
        """What each column, as a reference's, tells of how to read a sample's."""
        return {name: one.expectation for name, one in self.readings.items() if one.expectation}

    @property
    def column_notes(self) -> dict[str, str]:
        """What was counted as missing in each column, in words."""
        return {
            name: one.note for name, one in self.readings.items() if one.note and name in self.kinds
        }

    @abstractmethod
    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        """The named columns, in row order."""

    def parts(self, names: Sequence[str]) -> list[RemotePart]:
        """The named columns as parts for Dask's workers; or none, if the rows are at hand."""
        return []

    def with_column(self, name: str, values: Any, argument: str) -> Table:
        """This table and one more column, given as `argument` with a value for each row."""
        column = as_column(values, argument)
        self._require_length(len(column), argument)
        return _Widened(self, name, column)

    def with_all_columns(self) -> Table:
        """This table with any columns that its reader passed over, which may mean reading again."""
        return self

    def unit_of(self, name: str) -> str | None:
        return self.readings[name].unit if name in self.readings else None

    def whole(self, name: str) -> Column:
        """All of one column, in memory."""
        return join([batch[name] for batch in self.batches([name])])

    def _require_length(self, length: int, argument: str) -> None:
        if length != self.rows:
            raise InputError(
                f"{argument} must have a value for each row; got {length:,} for {self.rows:,}"
            )


class MemoryTable(Table):
    """Columns that are already in memory."""

    def __init__(self, columns: Mapping[str, Column]) -> None:
        self.columns = columns
        self.rows = rows_in(columns)
        self.kinds = {name: kind_of(column) for name, column in columns.items()}

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        for start in range(0, self.rows, BATCH_ROWS):
            yield {name: self.columns[name][start : start + BATCH_ROWS] for name in names}

    def whole(self, name: str) -> Column:
        return for_counting(self.columns[name])


class _Widened(Table):
    """A table beside one column that is in memory."""

    def __init__(self, table: Table, name: str, column: Column) -> None:
        self._table = table
        self._name = name
        self._column = column
        self.rows = table.rows
        self.kinds = table.kinds | {name: kind_of(column)}
        self.notes = table.notes
        self.readings = table.readings

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        others = [name for name in names if name != self._name]
        if not others:
            yield from MemoryTable({self._name: self._column}).batches(names)
            return
        start = 0
        for batch in self._table.batches(others):
            stop = start + rows_in(batch)
            yield {**batch, self._name: self._column[start:stop]}
            start = stop

    def with_all_columns(self) -> Table:
        return _Widened(self._table.with_all_columns(), self._name, self._column)

    def whole(self, name: str) -> Column:
        return for_counting(self._column) if name == self._name else self._table.whole(name)


def rows_in(batch: Batch) -> int:
    return len(next(iter(batch.values()), ()))
