"""Values within values: a struct's fields become columns, and every list one of floats."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from saltus.sources.polars_setup import require_polars

if TYPE_CHECKING:
    import polars as pl

COLLECTIONS = (list, tuple, set, frozenset, Mapping, np.ndarray)
#: The struct in which Arrow's intervals arrive.
INTERVAL_FIELDS = ["months", "days", "nanoseconds"]
_MOST_FIELDS = 256  # an object with more keys is a map, which counts as a list of them
_FEW_FIELDS, _SPARSE = 20, 0.1  # and so is one with more than a few, of which each row has few
_DEEPEST = 8


def flattened(name: str, values: Any, maps: set[str], depth: int = 0) -> Iterator[tuple[str, Any]]:
    """The column itself or, if it is a struct, each of its fields under "name.field".

    `maps` has the columns that were found to be maps in earlier rows, and gains any new one.
    """
    fields = _fields_of(values) if name not in maps and depth < _DEEPEST else {}
    if fields is None:
        maps.add(name)
    if not fields:
        yield name, values
        return
    for field, inner in fields.items():
        yield from flattened(f"{name}.{field}" if name else str(field), inner, maps, depth + 1)


def flat_record(record: Mapping[Any, Any]) -> dict[Any, Any]:
    """One row, with the fields of each struct in its place."""
    flat: dict[Any, Any] = {}
    for key, value in record.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{field}": inner for field, inner in flat_record(value).items()}
        else:
            flat[key] = value
    return flat


def is_struct(dtype: object) -> bool:
    """Is this any library's type for a struct?"""
    return str(dtype).lower().startswith("struct")


def as_float_lists(series: pl.Series) -> pl.Series:
    """Lists in which whatever is no number is NaN, so that only its place is kept."""
    import polars as pl

    lists = series.arr.to_list() if series.dtype == pl.Array else series
    assert isinstance(lists.dtype, pl.List)
    if lists.dtype.inner.is_numeric():
        return lists.cast(pl.List(pl.Float32))
    return _blanks(lists.list.len())


def from_collections(items: Sequence[Any]) -> pl.Series:
    """Python's lists, with None for a missing one. Those of the usual length keep their numbers."""
    import polars as pl

    lengths = pl.Series([None if item is None else len(item) for item in items], dtype=pl.UInt32)
    usual = np.bincount(lengths.drop_nulls().to_numpy()).argmax()
    rows = (lengths == usual).arg_true()
    try:
        with np.errstate(over="ignore"):
            matrix = np.array([items[row] for row in rows], np.float32)
    except TypeError, ValueError, OverflowError:
        return _blanks(lengths)
    if matrix.ndim != 2 or not matrix.size:
        return _blanks(lengths)
    is_usual = (lengths == usual).fill_null(False)
    places = (is_usual.cum_sum().cast(pl.Int64) - 1).clip(0)
    vectors = as_float_lists(pl.Series(matrix)).gather(places)
    return vectors if is_usual.all() else vectors.zip_with(is_usual, _blanks(lengths))


def _blanks(lengths: pl.Series) -> pl.Series:
    import polars as pl

    return pl.select(pl.lit(math.nan, pl.Float32).repeat_by(pl.lit(lengths)).alias("")).to_series()


def _fields_of(values: Any) -> dict[Any, Any] | None:
    """Empty if these are no structs, and None if they are maps."""
    dtype = getattr(values, "dtype", getattr(values, "type", None))
    if isinstance(values, list | tuple) or str(dtype).lower() == "object":
        return _fields_of_objects(values)
    if not is_struct(dtype):
        return {}
    require_polars()
    import polars as pl

    structs = pl.Series(values).struct
    if structs.fields == INTERVAL_FIELDS or any("@" in name[1:] for name in structs.fields):
        return {}
    return {field.name: field for field in structs.unnest()}


def _are_data(keys: Collection[Any], filled: float) -> bool:
    """Are these keys values in their own right? An object has `filled` of them on average."""
    is_sparse = len(keys) > _FEW_FIELDS and filled < _SPARSE * len(keys)
    return len(keys) > _MOST_FIELDS or is_sparse or any("@" in str(key)[1:] for key in keys)


def _fields_of_objects(items: Any) -> dict[Any, Any] | None:
    def is_gap(item: Any) -> bool:
        return (
            item is None
            or type(item).__name__ == "NAType"
            or (isinstance(item, float) and math.isnan(item))
        )

    if not getattr(items, "ndim", 1) or not len(items):
        return {}
    first = getattr(items, "iloc", items)[0]  # which settles nearly every column at once
    if not (is_gap(first) or isinstance(first, Mapping)):
        return {}
    if not all(is_gap(item) or isinstance(item, Mapping) for item in items):
        return {}
    records: list[Mapping[Any, Any]] = [{} if is_gap(item) else item for item in items]
    keys = dict.fromkeys(chain.from_iterable(records))
    if _are_data(keys, filled=sum(map(len, records)) / max(sum(map(bool, records)), 1)):
        return None
    return {key: [record.get(key) for record in records] for key in keys}
