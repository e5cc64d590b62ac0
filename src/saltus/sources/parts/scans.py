"""Columnar files, of which each pass reads only the columns that it needs."""

from collections.abc import Iterator, Sequence

import polars as pl

from saltus.basics.compute import BATCH_ROWS
from saltus.sources.columns import RawColumn
from saltus.sources.failures import reading
from saltus.sources.kinds.census import FLOAT_LIMIT
from saltus.sources.parts.nested import flattened
from saltus.sources.parts.part import Notes, Part, RawBatch
from saltus.sources.parts.values import from_polars

_BATCH_VALUES = 2**22
_FEWEST_BATCH_ROWS = 2**14


class Scan(Part):
    def __init__(self, origin: str, frame: pl.LazyFrame, owner: object = None) -> None:
        """`owner` is whatever keeps a temporary file from being deleted."""
        self._owner = owner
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
        parents = list(dict.fromkeys(self._parents[name] for name in names))
        with reading(self.origin):
            for frame in frames_of(self._frame, parents):
                columns = columns_of(frame)
                yield {name: columns[name] for name in names}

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
