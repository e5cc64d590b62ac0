"""Sources that are read once and kept: in memory while they are small, and on disk beyond."""

import io
import tempfile
import threading
import weakref
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property, partial
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import polars as pl

from saltus.basics.compute import in_threads
from saltus.basics.on_demand import OnDemand
from saltus.sources.columns import Column, Kind, RawColumn, Untyped, for_counting, kind_of, opaque
from saltus.sources.kinds.census import Census
from saltus.sources.kinds.reading import Reading
from saltus.sources.kinds.surveying import survey
from saltus.sources.parts.dictionary import Dictionary
from saltus.sources.parts.part import Notes, Part, RawBatch, Wanted, everything

MEMORY_BYTES = 2**27
_VIEW_BYTES = 16  # that each string takes beside its text


class Chunk(NamedTuple):
    """Some rows from a reader. Those of their columns that are not wanted may be left out."""

    rows: int
    header: Collection[str]
    columns: RawBatch
    #: The columns that have given way to their fields.
    structs: Collection[str] = ()


#: Reads a source from its start, and adds to the notes as it goes.
type Reader = Callable[[Wanted, Notes], Iterator[Chunk]]
type _Receipt = pl.Series | tuple[int, int]  # a column, or where on disk it lies


class Store:
    """Columns by receipt. Past a budget they go to a temporary file that has no name."""

    def __init__(self) -> None:
        self._held = 0.0
        self._lock = threading.Lock()
        self._file: IO[bytes] | None = None

    @cached_property
    def folder(self) -> Path:
        """A private folder, which lasts as long as this store."""
        folder = tempfile.TemporaryDirectory()
        weakref.finalize(self, folder.cleanup)
        return Path(folder.name)

    @property
    def room(self) -> float:
        """The bytes that are left of the budget."""
        return max(MEMORY_BYTES - self._held, 0)

    def reserve(self, size: int) -> bool:
        """Take so many bytes of the budget, if they are left."""
        has_room = size <= self.room
        self._held += size * has_room
        return has_room

    def put(self, column: pl.Series) -> _Receipt:
        strings = len(column) if column.dtype == pl.String else 0
        self._held += column.estimated_size() + _VIEW_BYTES * strings
        if self._held <= MEMORY_BYTES:
            return column
        if self._file is None:
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        start = self._file.seek(0, io.SEEK_END)
        column.to_frame().write_ipc_stream(self._file)
        return start, self._file.seek(0, io.SEEK_END) - start

    def get(self, receipt: _Receipt) -> pl.Series:
        if isinstance(receipt, pl.Series):
            return receipt
        assert self._file is not None
        with self._lock:
            self._file.seek(receipt[0])
            return pl.read_ipc_stream(self._file.read(receipt[1])).to_series()


class _Compact(NamedTuple):
    column: RawColumn
    is_coded: bool = False


class _Stored(NamedTuple):
    rows: int
    receipts: dict[str, _Receipt]
    #: The usual decimal mark of each column that is `Untyped`.
    untyped: dict[str, str | None]
    #: The columns that are kept as places in their dictionaries.
    coded: Collection[str]


class Spool(Part):
    """Where a chunk lacks a column, its values are missing.

    Text that repeats is kept as codes. Other text of plain numbers is kept as numbers, which are
    smaller and need no more parsing. In the rare case that such a column proves to be something
    else, the source is read again.
    """

    def __init__(
        self,
        origin: str,
        read: Reader,
        wanted: Wanted,
        store: Store,
        *,
        is_repeatable: bool = True,
        as_text: Collection[str] = (),
    ) -> None:
        """A source that is not repeatable is kept whole, and as it is."""
        self.origin = origin
        self.rows = 0
        self.notes = Notes()
        self._read = read
        self._wanted = wanted if is_repeatable else everything
        self._store = store
        self._stored: list[_Stored] = []
        self._censuses: dict[str, Census] = {}
        self._parsed: set[str] = set()  # the columns of text that were kept as numbers
        self._dictionaries: dict[str, Dictionary] = {}
        self._meanings: dict[str, Column] = {}  # of each dictionary's cells, once they are settled

        header: dict[str, None] = {}
        structs: set[str] = set()
        for chunk in read(self._wanted, self.notes):
            header |= dict.fromkeys(chunk.header)
            structs.update(chunk.structs)
            names = [name for name in chunk.columns if wanted(name)]
            as_it_is = as_text if is_repeatable else names
            compacted = in_threads(partial(self._compacted, chunk, as_it_is), names)
            self._keep(chunk, dict(zip(names, compacted, strict=True)))
        for name, dictionary in self._dictionaries.items():
            self._censuses[name] += dictionary.census()
        # In a chunk where a struct is always missing, it looks like a column.
        structs -= {name for name, one in self._censuses.items() if one.present or one.traits}
        self.header = [name for name in header if name not in structs]

    def batches(self, names: Sequence[str]) -> Iterator[RawBatch]:
        for stored in self._stored:
            yield OnDemand(names, partial(self._column, stored))

    def specimen(self, name: str) -> RawColumn:
        return Untyped(pl.Series(dtype=pl.String))  # its chunks may be of any type

    def census(
        self, names: Sequence[str], expected: Mapping[str, Kind], thorough: Collection[str]
    ) -> dict[str, Census]:
        unknown = [name for name in names if name not in self._censuses]
        known = {name: self._censuses[name] for name in names if name in self._censuses}
        return known | super().census(unknown, expected, thorough)

    def with_all_columns(self) -> Part:
        if all(map(self._wanted, self.header)):
            return self
        return Spool(self.origin, self._read, everything, self._store)

    def fit_for(self, readings: Mapping[str, Reading]) -> Part:
        misread = [
            name
            for name, reading in readings.items()
            if name in self._parsed and (reading.kind, reading.decimal) != ("numeric", ".")
        ]
        if misread:
            again = Spool(self.origin, self._read, self._wanted, self._store, as_text=misread)
            return again.fit_for(readings)
        fitted = copy(self)
        fitted._meanings = {
            name: for_counting(readings[name].apply(dictionary.cells))
            for name, dictionary in self._dictionaries.items()
            if name in readings and len(dictionary.cells.text)
        }
        return fitted

    def _compacted(self, chunk: Chunk, as_it_is: Collection[str], name: str) -> _Compact:
        """One column of a chunk, in the form that takes least room. Its census is taken too."""
        column = chunk.columns[name]
        self._censuses.setdefault(name, Census())
        if isinstance(column, Untyped) and chunk.rows:
            if name not in self._dictionaries:
                self._dictionaries[name] = Dictionary(column.decimal)
            if (codes := self._dictionaries[name].encode(column)) is not None:
                return _Compact(codes, is_coded=True)
        census, parsed = survey(column)
        self._censuses[name] += census
        if parsed is column or name in as_it_is:
            return _Compact(column)
        self._parsed.add(name)
        return _Compact(parsed)

    def _keep(self, chunk: Chunk, compacted: Mapping[str, _Compact]) -> None:
        if not chunk.rows:
            return
        receipts, untyped = {}, {}
        for name, column in chunk.columns.items():
            column = compacted[name].column if name in compacted else column
            if isinstance(column, Untyped):
                column, untyped[name] = column
            series = opaque(chunk.rows) if kind_of(column) == "nested" else pl.Series(column)
            receipts[name] = self._store.put(series.alias(""))
        coded = {name for name, one in compacted.items() if one.is_coded}
        self._stored.append(_Stored(chunk.rows, receipts, untyped, coded))
        self.rows += chunk.rows

    def _column(self, stored: _Stored, name: str) -> RawColumn:
        if name not in stored.receipts:
            return pl.repeat(None, stored.rows, eager=True).alias("")
        column = self._store.get(stored.receipts[name])
        if name not in stored.coded:
            return Untyped(column, stored.untyped[name]) if name in stored.untyped else column
        if name not in self._meanings:
            cells = self._dictionaries[name].cells
            return cells._replace(text=cells.text[column])
        meanings = self._meanings[name]
        if isinstance(meanings, np.ndarray):
            return meanings.take(column.to_numpy())
        return meanings[column]
