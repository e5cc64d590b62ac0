"""One column of any library, or a list of Python values, as NumPy or Polars holds it."""

from __future__ import annotations

import datetime
from collections.abc import Mapping, Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np

from saltus.basics.arrays import Array
from saltus.errors import InputError, InputTypeError
from saltus.sources.columns import Column, RawColumn, Untyped, opaque
from saltus.sources.kinds.census import FLOAT_LIMIT
from saltus.sources.parts.nested import (
    COLLECTIONS,
    INTERVAL_FIELDS,
    as_float_lists,
    from_collections,
)
from saltus.sources.polars_setup import require_polars

if TYPE_CHECKING:
    import polars as pl

_TRUTHS = bool | np.bool_
_LONGEST_KEY = 32  # bytes; longer ones are content, such as pictures
_DAY_MICROSECONDS = 86_400_000_000


def as_column(values: Any, argument: str) -> Column:
    """One-dimensional `values` as an array or a Polars series, with nothing decided about them."""
    column = raw_column(values, argument)
    return column.text if isinstance(column, Untyped) else column


def raw_column(values: Any, argument: str) -> RawColumn:
    """One-dimensional `values`, copied only where that is needed."""
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype):
        return _from_array(values, argument)
    if isinstance(values, Sequence) and not isinstance(values, str | bytes):
        return from_objects(values)
    if hasattr(dtype, "ordered"):
        return _from_codes(values)
    if hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
        return _from_arrow(values)
    if not hasattr(values, "__array__"):
        raise InputTypeError(
            f"{argument} must be a list, an array or a series of values; "
            f"got {type(values).__name__}"
        )
    return _from_array(values, argument)


def from_polars(series: pl.Series) -> RawColumn:
    """A series in one of the few types that the rest knows."""
    import polars as pl

    series, dtype = series.alias(""), series.dtype  # Polars takes a name like ^a$ for a pattern
    if dtype == pl.Time:  # which text cannot tell from a label
        return series.dt.to_string("%H:%M:%S%.f")
    if isinstance(dtype, pl.BaseExtension):
        series = series.ext.storage()
        return Untyped(series) if series.dtype == pl.String else from_polars(series)
    if dtype == pl.Float16:
        return _as_decimals(series.to_numpy())
    if dtype in (pl.List, pl.Array):
        return as_float_lists(series)
    if dtype == pl.Object:
        return from_objects(series.to_list())
    if dtype == pl.Binary and not (series.bin.size() > _LONGEST_KEY).any():
        return series.bin.encode("hex")
    if dtype == pl.Struct and series.struct.fields == INTERVAL_FIELDS:
        months, days, nanoseconds = (field.cast(pl.Int64) for field in series.struct.unnest())
        microseconds = (months * 30 + days) * _DAY_MICROSECONDS + nanoseconds // 1000
        return microseconds.cast(pl.Duration("us"))
    return series


def values_of(records: Sequence[Mapping[Any, Any]], key: Any) -> list[Any]:
    """A key that a record lacks is a missing value."""
    return [record.get(key) for record in records]


def from_objects(items: Sequence[Any]) -> RawColumn:
    """Python values as a column. None, NaN and pandas' marks all mean missing."""
    types = set(map(type, items)) - {type(None)}
    if all(issubclass(t, Real | Decimal) and not issubclass(t, _TRUTHS) for t in types):
        numbers = np.array(items, np.float32 if types == {np.float32} else np.float64)
        are_whole = types and all(issubclass(t, Integral) for t in types)
        if not (are_whole and np.any(np.abs(numbers) >= FLOAT_LIMIT)):
            return numbers

    require_polars()

    if all(issubclass(t, datetime.datetime) for t in types) and _share_a_zone(items):
        return from_polars(_series_of(items))
    if types - {str, bool}:
        items = [*map(_as_plain, items)]
        types = set(map(type, items)) - {type(None)}
    for family in (str, _TRUTHS, datetime.datetime, datetime.timedelta, datetime.time):
        if all(issubclass(t, family) for t in types):
            return from_polars(_series_of(items))
    if all(issubclass(t, COLLECTIONS) for t in types):
        return from_collections(items)
    if not all(issubclass(t, Real | Decimal | str | _TRUTHS | datetime.date) for t in types):
        return opaque(len(items))
    texts = [None if item is None else str(item) for item in items]
    return Untyped(_series_of(texts))


def _share_a_zone(times: Sequence[Any]) -> bool:
    """Are they all in UTC, or all in one named zone?"""
    first, *others = (time.tzinfo for time in times if time is not None)
    is_named = isinstance(first, ZoneInfo) or first is datetime.UTC
    return is_named and all(zone is first for zone in others)


def _series_of(items: Sequence[Any]) -> pl.Series:
    import polars as pl

    try:
        return pl.Series(values=items, strict=False)
    except UnicodeEncodeError:  # half of a surrogate pair, as a file's name may hold
        return pl.Series(values=[item and item.encode(errors="replace").decode() for item in items])


def _as_plain(item: Any) -> Any:
    """A value of the type that stands for all that are like it."""
    if type(item).__name__ in ("NAType", "NaTType") or (isinstance(item, float) and item != item):
        return None
    if isinstance(item, np.ndarray) and not item.ndim:
        return item.item()
    if hasattr(item, "start_time"):  # a period
        item = item.start_time
    if isinstance(item, datetime.datetime):
        return item.replace(tzinfo=None)
    if isinstance(item, datetime.date):
        return datetime.datetime.combine(item, datetime.time())
    return str(item) if isinstance(item, UUID) or hasattr(item, "closed") else item  # an interval


def _from_array(values: Any, argument: str) -> RawColumn:
    if np.ma.isMaskedArray(values):
        blank = np.nan if values.dtype.kind in "iuf" else None
        values = np.where(np.ma.getmaskarray(values), blank, values.data)  # type: ignore[arg-type]
    array = np.asarray(values)
    if array.ndim != 1:
        raise InputError(f"{argument} must be one-dimensional; got shape {array.shape}")
    if array.dtype.kind in "iuf":
        return _as_decimals(array) if array.dtype == np.float16 else array
    if array.dtype.kind not in "bmMSU":
        return from_objects(array.tolist())

    require_polars()
    import polars as pl

    if array.dtype.kind in "SU":
        return pl.Series(values=array.astype(str, copy=False).tolist(), dtype=pl.String)
    if array.dtype.kind == "b" or array.dtype == "timedelta64[ns]":
        return pl.Series(array)
    return pl.Series(array.astype(f"{array.dtype.kind}8[us]"))


def _as_decimals(halves: Array) -> Array:
    """Half-precision numbers as the decimals that they stand for."""
    distinct, places = np.unique(halves, return_inverse=True)
    return distinct.astype(str).astype(np.float32)[places]


def _from_codes(values: Any) -> RawColumn:
    """A pandas categorical, as the values that its codes stand for."""
    require_polars()
    import polars as pl

    categories = raw_column(values.dtype.categories, "categories")
    column = categories.text if isinstance(categories, Untyped) else pl.Series(categories)
    if column.dtype == pl.String:
        column = column.cast(pl.Enum(column.unique(maintain_order=True)))
    codes = np.asarray(getattr(values, "array", values).codes, np.int64)
    column = column.extend_constant(None, 1).gather(codes)  # code -1 takes the null
    return Untyped(column.cast(pl.String)) if isinstance(categories, Untyped) else column


def _from_arrow(values: Any) -> RawColumn:
    require_polars()
    import polars as pl

    if isinstance(values, pl.Series):
        return from_polars(values)
    try:
        series = pl.Series(_ArrowOnly(values) if hasattr(values, "iloc") else values)
    except ImportError, TypeError:  # pandas has types that Arrow lacks, and may lack PyArrow
        return from_objects(values.tolist())
    is_pandas_type = isinstance(series.dtype, pl.BaseExtension) and hasattr(values, "iloc")
    return from_objects(values.tolist()) if is_pandas_type else from_polars(series)


class _ArrowOnly:
    """An object's Arrow stream alone, so that Polars takes no other way to its values."""

    def __init__(self, values: Any) -> None:
        self.__arrow_c_stream__ = values.__arrow_c_stream__
