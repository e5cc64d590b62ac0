"""Columnar files, of which each pass reads only the columns that it needs."""

from collections.abc import Iterator, Sequence

import polars as pl

from saltus.basics.compute import BATCH_ROWS
from saltus.sources.columns import RawColumn
from saltus.sources.failures import reading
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
            self._schema = frame.collect_schema()
            self.rows = frame.select(pl.len()).collect().item()
        self.header = self._schema.names()

    def batches(self, names: Sequence[str]) -> Iterator[RawBatch]:
        with reading(self.origin):
            for frame in frames_of(self._frame, names):
                yield {column.name: from_polars(column) for column in frame}

    def specimen(self, name: str) -> RawColumn:
        return from_polars(pl.Series(dtype=self._schema[name]))


def frames_of(query: pl.LazyFrame, names: Sequence[str]) -> Iterator[pl.DataFrame]:
    """The named columns of a query, in frames of bounded size."""
    rows = min(BATCH_ROWS, max(_BATCH_VALUES // max(len(names), 1), _FEWEST_BATCH_ROWS))
    chosen = query.select(pl.selectors.by_name(names))
    return (frame for frame in chosen.collect_batches(chunk_size=rows) if frame.height)
