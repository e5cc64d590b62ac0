"""Columnar files, of which each pass reads only the columns that it needs."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from operator import call
from typing import cast

import polars as pl

from saltus.basics.compute import BATCH_ROWS, in_threads
from saltus.basics.on_demand import OnDemand
from saltus.sources import progress
from saltus.sources.columns import Kind, RawColumn
from saltus.sources.failures import reading
from saltus.sources.kinds.census import FLOAT_LIMIT, Census
from saltus.sources.parts.dictionary import CODE_BYTES, CodedText
from saltus.sources.parts.nested import flattened
from saltus.sources.parts.part import Notes, Part, RawBatch
from saltus.sources.parts.spool import Store
from saltus.sources.parts.values import from_polars

_BATCH_VALUES = 2**22
_FEWEST_BATCH_ROWS = 2**14


class Scan(Part):
    def __init__(self, origin: str, frame: pl.LazyFrame, store: Store) -> None:
        """`store` has the budget for text that is kept, and any temporary copy of the file."""
        self._store = store
        self._coded: dict[str, CodedText] = {}
        self.origin = origin
        self.notes = Notes()
        self._frame = frame
        with reading(origin):
            empty = frame.collect_schema().to_frame()
            self.rows = frame.select(pl.len()).collect().item()
        self._specimens = columns_of(empty)
        self._parents = {
            name: one.name for one in empty for name, _ in flattened(one.name, one, set())
        }
        self.header = list(self._specimens)

    def batches(self, names: Sequence[str]) -> Iterator[RawBatch]:
        start = 0
        for rows, columns in self._decoded([name for name in names if name not in self._coded]):
            yield OnDemand(names, partial(self._column, columns, slice(start, start + rows)))
            start += rows

    def census(
        self, names: Sequence[str], expected: Mapping[str, Kind], thorough: Collection[str]
    ) -> dict[str, Census]:
        """Text must be read to tell what it is. If it repeats, it need not be read again."""
        texts = self._surveyed(self._worth_coding(names))
        for name, text in texts.items():
            if text.is_whole and self._store.reserve(text.size):
                self._coded[name] = text
        censuses = {name: text.census() for name, text in texts.items()}
        others = [name for name in names if name not in texts]
        censuses |= super().census(others, expected, thorough)
        return {name: censuses[name] for name in names}

    def specimen(self, name: str) -> RawColumn:
        return self._specimens[name]

    def possibly_wide(self, names: Sequence[str]) -> list[str]:
        """A Parquet file's statistics rule that out, as a rule, without any reading."""
        by_type = super().possibly_wide(names)
        if not by_type or any(self._parents[name] != name for name in by_type):
            return by_type
        columns = pl.selectors.by_name(by_type).as_expr()
        is_wide = pl.any_horizontal(columns >= FLOAT_LIMIT, columns <= -FLOAT_LIMIT)
        with reading(self.origin):
            found = self._frame.select(columns).filter(is_wide).head(1).collect()
        return by_type if found.height else []

    def _worth_coding(self, names: Sequence[str]) -> list[str]:
        """As many of the columns of text as there is room for the codes of."""
        types = {name: getattr(self.specimen(name), "dtype", None) for name in names}
        texts = [name for name in names if types[name] == pl.String and name not in self._coded]
        return texts[: int(self._store.room // (CODE_BYTES * max(self.rows, 1)))]

    def _surveyed(self, names: list[str]) -> dict[str, CodedText]:
        texts = {name: CodedText(self.rows) for name in names}
        done = 0
        for rows, columns in self._decoded(names) if names else ():
            tasks = [partial(texts[name].add, cast(pl.Series, columns[name])) for name in names]
            list(in_threads(call, tasks))
            done += rows
            progress.report("Surveying", done / self.rows)
        return texts

    def _decoded(self, names: Sequence[str]) -> Iterator[tuple[int, dict[str, RawColumn]]]:
        """Each batch of the file, and its length."""
        if not names:
            for start in range(0, self.rows, BATCH_ROWS):
                yield min(BATCH_ROWS, self.rows - start), {}
            return
        parents = list(dict.fromkeys(self._parents[name] for name in names))
        with reading(self.origin):
            for frame in frames_of(self._frame, parents):
                yield frame.height, columns_of(frame)

    def _column(self, decoded: RawBatch, rows: slice, name: str) -> RawColumn:
        return self._coded[name][rows] if name in self._coded else decoded[name]


def columns_of(frame: pl.DataFrame) -> dict[str, RawColumn]:
    """With the fields of each struct in its place."""
    fields = (field for column in frame for field in flattened(column.name, column, set()))
    return {name: from_polars(values) for name, values in fields}


def frames_of(query: pl.LazyFrame, names: Sequence[str]) -> Iterator[pl.DataFrame]:
    """The named columns of a query, in frames of bounded size."""
    chosen = query.select(pl.selectors.by_name(names))
    rows = min(BATCH_ROWS, max(_BATCH_VALUES // max(len(names), 1), _FEWEST_BATCH_ROWS))
    if any(dtype.is_nested() for dtype in chosen.collect_schema().dtypes()):
        rows = _FEWEST_BATCH_ROWS  # each may hold thousands of values
    return (frame for frame in chosen.collect_batches(chunk_size=rows) if frame.height)
