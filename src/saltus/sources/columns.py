"""A column whose kind is settled: numbers, labels, times or lists, in NumPy or Polars."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from saltus.basics.arrays import Array, Mask
from saltus.errors import InputTypeError

if TYPE_CHECKING:
    import polars as pl

type Column = Array | pl.Series
#: A column that was not asked for is "unread".
type Kind = Literal["numeric", "categorical", "timestamp", "list", "nested", "unread"]

DESCRIPTIONS: dict[Kind, str] = {
    "numeric": "numbers",
    "categorical": "text or booleans",
    "timestamp": "dates or times",
    "list": "lists or vectors",
    "nested": "other objects",
}
COUNTABLE: tuple[Kind, ...] = ("numeric", "categorical")
UNHASHABLE: tuple[Kind, ...] = ("list", "nested")
_PER_SECOND = {"ms": 1e3, "us": 1e6, "ns": 1e9}


class Untyped(NamedTuple):
    """Cells that came with no type, as those of a CSV file do."""

    text: pl.Series
    #: The decimal mark to assume if the cells do not show it; None if either is as likely.
    decimal: str | None = "."


#: A column as its source holds it.
type RawColumn = Column | Untyped


def kind_of(column: Column) -> Kind:
    """The kind that a column's type stands for."""
    if isinstance(column, np.ndarray):
        return "numeric"

    import polars as pl

    dtype = column.dtype
    if dtype.is_numeric() or dtype in (pl.Null, pl.Duration):
        return "numeric"
    if dtype in (pl.String, pl.Categorical, pl.Enum, pl.Boolean):
        return "categorical"
    if dtype == pl.List:
        return "list"
    return "timestamp" if dtype.is_temporal() else "nested"


def length_of(column: RawColumn) -> int:
    return len(column.text if isinstance(column, Untyped) else column)


def kind_mismatch(name: str, sample: Kind, reference: Kind) -> InputTypeError:
    return InputTypeError(
        f"{f'in column {name!r}, ' if name else ''}sample holds {DESCRIPTIONS[sample]} but "
        f"reference holds {DESCRIPTIONS[reference]}; convert one of them"
    )


def for_counting(column: Column) -> Column:
    """Numbers as an array with NaN for missing, and durations in seconds; anything else as is."""
    if isinstance(column, np.ndarray) or kind_of(column) != "numeric":
        return column

    import polars as pl

    if isinstance(column.dtype, pl.Duration):
        ticks = column.to_physical().cast(pl.Float64).to_numpy()
        return np.asarray(ticks / _PER_SECOND[column.dtype.time_unit])
    if column.dtype == pl.Int64 and len(column) and not column.has_nulls():
        # Chunk by chunk, so that they are joined and converted in one copy.
        return np.concatenate([one.to_numpy() for one in column.get_chunks()], dtype=np.float64)
    # Left alone, Polars gives small integers with nulls as float32, which would read as a choice.
    floats = column if column.dtype.is_float() else column.cast(pl.Float64)
    return np.asarray((floats.fill_null(np.nan) if floats.has_nulls() else floats).to_numpy())


def is_missing(column: Column) -> Mask:
    if isinstance(column, np.ndarray):
        blank = np.isnan(column)
        return np.asarray(blank if blank.ndim == 1 else blank.any(axis=1))
    return column.is_null().to_numpy()


def join(pieces: Sequence[Column]) -> Column:
    """Consecutive pieces of one column as one, with any numbers as an array."""
    pieces = [for_counting(piece) for piece in pieces]
    if isinstance(pieces[0], np.ndarray):
        return np.concatenate(pieces)

    import polars as pl

    series = [pl.Series("label", piece) for piece in pieces]
    if any(one.dtype != series[0].dtype for one in series):
        series = [one.cast(pl.String) for one in series]
    return pl.concat(series)


def own_text(labels: pl.Series) -> pl.Series:
    """Labels as strings in a buffer of their own: a view would keep its whole batch alive."""
    return labels.cast(str) + ""


def opaque(length: int) -> pl.Series:
    """What stands for objects that cannot be compared."""
    import polars as pl

    return pl.Series([{"object": True}]).new_from_index(0, length)
