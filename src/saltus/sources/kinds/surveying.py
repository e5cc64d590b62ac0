"""Take the census of a batch of one column."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, cast

import numpy as np

from saltus.sources.columns import Column, RawColumn, Untyped, for_counting, kind_of
from saltus.sources.distinct import Coded
from saltus.sources.kinds.census import FLOAT_LIMIT, Census, Trait

if TYPE_CHECKING:
    import polars as pl

_OF_KIND = {"list": Trait.LIST, "nested": Trait.NESTED}


def census_of_type(column: RawColumn) -> Census | None:
    """What a column's type says, if that is enough. One truth or date stands for all."""
    if isinstance(column, Untyped):
        return None
    kind = kind_of(column)
    if kind == "numeric":
        return Census(traits=Trait.UNCOUNTED | _traits_of_type(column))
    if kind == "timestamp":
        return _of_times(column, 1)
    if kind in _OF_KIND:
        return Census(traits=_OF_KIND[kind])
    return Census(truths=1) if str(column.dtype) == "Boolean" else None


def may_be_wide(column: RawColumn) -> bool:
    """Is this column's type one of whole numbers with more digits than a float holds?"""
    if isinstance(column, Untyped):
        return False
    return str(column.dtype).lower().endswith(("int64", "int128"))


def survey(column: RawColumn) -> tuple[Census, RawColumn]:
    """The census of all values; and the column, as numbers if it is text of only plain ones."""
    if isinstance(column, Untyped):
        from saltus.sources.kinds.surveying_text import survey_cells

        return survey_cells(column)
    if isinstance(column, np.ndarray) or kind_of(column) == "numeric":
        return _of_numbers(column), column
    return _of_others(column), column


def _of_numbers(column: Column) -> Census:
    traits = _traits_of_type(column)
    if may_be_wide(column):
        values, empty = column, 0 if isinstance(column, np.ndarray) else column.null_count()
    else:
        floats = np.asarray(for_counting(column))
        values = floats[~np.isnan(floats)]
        empty = len(floats) - len(values)
        traits |= Trait.FRACTION if np.any(values != np.rint(values)) else Trait(0)
    if empty == len(column):
        return Census(empty=empty, traits=traits)

    traits |= Trait.TYPED_NUMBER
    low, high = (float(cast(float, end)) for end in (values.min(), values.max()))
    if may_be_wide(column) and max(-low, high) >= FLOAT_LIMIT:
        import polars as pl

        from saltus.sources.kinds.surveying_text import are_wide

        traits |= Trait.WIDE if are_wide(pl.Series(column)) else Trait(0)
    return Census(empty=empty, numbers=len(column) - empty, traits=traits, low=low, high=high)


def _of_others(column: pl.Series) -> Census:
    import polars as pl

    from saltus.sources.kinds.surveying_text import census_of_text

    empty = column.null_count()
    present = len(column) - empty
    if column.dtype == pl.Boolean:
        return Census(empty=empty, truths=present)
    if kind_of(column) == "timestamp":
        return Census(empty=empty) + _of_times(column, present)
    if kind_of(column) in _OF_KIND:
        return Census(traits=_OF_KIND[kind_of(column)])
    coded = Coded.of(column)
    return census_of_text(coded.distinct, coded.counts)


def _of_times(column: Column, count: int) -> Census:
    zone = getattr(column.dtype, "time_zone", None)
    return Census(dates=count, traits=Trait.TIMESTAMP, zones=Counter({zone: count} if zone else {}))


def _traits_of_type(column: Column) -> Trait:
    name = str(column.dtype).lower()
    if name.startswith("duration"):
        return Trait.DURATION
    return Trait.FLOAT32 if name == "float32" else Trait(0)
