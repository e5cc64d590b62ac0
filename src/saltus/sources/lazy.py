"""Polars queries and scans, read batch by batch."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import polars as pl

from saltus.errors import InputError
from saltus.sources.columns import kind_of
from saltus.sources.table import BATCH_ROWS, Batch, Table


class LazyTable(Table):
    """Lazy frames, one after another, each under the name to blame if it cannot be read."""

    def __init__(self, parts: Mapping[str, pl.LazyFrame]) -> None:
        self.parts, self.rows = parts, 0
        for name, part in parts.items():
            with reading(name):
                self.kinds = {column.name: kind_of(column) for column in part.clear().collect()}
                self.rows += part.select(pl.len()).collect().item()

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        for name, part in self.parts.items():
            with reading(name):
                for frame in part.select(names).collect_batches(chunk_size=BATCH_ROWS):
                    yield frame.to_dict()


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, OSError) as error:
        raise InputError(f"cannot read {name}: {error}") from error
