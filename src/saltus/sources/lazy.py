"""Polars queries and scans, read batch by batch."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import polars as pl

from saltus.errors import InputError
from saltus.sources.columns import DESCRIPTIONS, kind_of
from saltus.sources.names import require_same_columns
from saltus.sources.table import BATCH_ROWS, Batch, Table

_BATCH_VALUES = 2**22


class LazyTable(Table):
    """Lazy frames, one after another, each under the name to blame if it cannot be read."""

    def __init__(self, parts: Mapping[str, pl.LazyFrame]) -> None:
        self.parts: dict[str, pl.LazyFrame] = {}
        self.lengths: dict[str, int] = {}
        blanks: dict[str, pl.Series] = {}
        for source, part in parts.items():
            with reading(source):
                if blanks:
                    part = part.rename(require_same_columns(part.collect_schema(), blanks, source))
                for column in part.clear().collect():
                    blanks[column.name] = _agreed(column, blanks.get(column.name, column), source)
                self.parts[source], self.lengths[source] = (
                    part,
                    part.select(pl.len()).collect().item(),
                )
        self.kinds = {name: kind_of(column) for name, column in blanks.items()}
        self.rows, self._blanks = sum(self.lengths.values()), blanks

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        for source in self.parts:
            for frame in self.frames(source, self.query(source, names)):
                yield frame.to_dict()

    def is_blank(self, name: str) -> bool:
        return self._blanks[name].dtype == pl.Null  # it has a schema, so there is no need to look

    def query(self, source: str, names: Sequence[str]) -> pl.LazyFrame:
        schema = self.parts[source].collect_schema()
        untyped = {name: self._blanks[name].dtype for name in names if schema[name] == pl.Null}
        return self.parts[source].select(pl.selectors.by_name(names)).cast(pl.Schema(untyped))

    @staticmethod
    def frames(source: str, query: pl.LazyFrame) -> Iterator[pl.DataFrame]:
        with reading(source):
            rows = min(BATCH_ROWS, max(_BATCH_VALUES // len(query.collect_schema()), 2**14))
            yield from (frame for frame in query.collect_batches(chunk_size=rows) if len(frame))


def _agreed(column: pl.Series, earlier: pl.Series, source: str) -> pl.Series:
    if pl.Null not in (column.dtype, earlier.dtype) and kind_of(column) != kind_of(earlier):
        raise InputError(
            f"{source}: column {column.name!r} holds {DESCRIPTIONS[kind_of(column)]}, but in the "
            f"files before it {DESCRIPTIONS[kind_of(earlier)]}"
        )
    return column if earlier.dtype == pl.Null else earlier


@contextmanager
def reading(source: str, *also: type[Exception]) -> Iterator[None]:
    """Turn a reader's failure into an error that names the file."""
    failures: tuple[type[BaseException], ...] = (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        OSError,
        *also,
    )
    try:
        yield
    except failures as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(f"cannot read {source}: {cause}") from error
