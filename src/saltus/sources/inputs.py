"""Whatever a user passes, as a table."""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from saltus.errors import InputError, InputTypeError
from saltus.sources.columns import DESCRIPTIONS, Column, Kind, as_column, library_of
from saltus.sources.file import File
from saltus.sources.table import MemoryTable, Table

MAX_COLUMNS = 10_000


def open_table(
    data: Any,
    argument: str,
    wanted: Callable[[str], bool] = lambda name: True,
    allow_empty: bool = False,
    expected: Mapping[str, Kind] | None = None,
) -> Table:
    """A frame, a mapping of columns, an (n, d) array, one column of values or a path.

    For a text file, only the `wanted` columns are kept, and `expected` settles doubtful kinds.
    """
    if isinstance(data, Table):
        return data
    table: Table
    if isinstance(data, str | os.PathLike | File):
        from saltus.sources import cluster
        from saltus.sources.files.opening import open_files

        file = data if isinstance(data, File) else File(data)
        remote, argument = cluster.files_on_workers.get(), str(file)
        table = cluster.from_files(file) if remote else open_files(file, wanted, expected)
    elif hasattr(type(data), "__dask_graph__"):
        from saltus.sources.cluster import from_collection

        table = from_collection(data, argument)
    elif is_streamed(data):
        from saltus.sources.lazy import LazyTable

        table = LazyTable({argument: data})
    else:
        table = MemoryTable(_columns(data, argument))
    if not (table.rows or allow_empty):
        raise InputError(f"{argument} is empty; it needs at least one value")
    _require_few(len(table.kinds), argument)
    return table


def is_streamed(data: object) -> bool:
    """Is this a table that may not fit in memory?"""
    return (
        isinstance(data, Table)
        or type(data).__name__ == "LazyFrame"
        or hasattr(type(data), "__dask_graph__")
    )


def open_values(data: Any, argument: str) -> Table:
    """A table in memory or on a cluster, whose columns must all hold numbers or labels."""
    if isinstance(data, str | bytes | os.PathLike):
        raise InputTypeError(f"{argument} must hold values, not be text or a path; got {data!r}")
    table = open_table(data, argument)
    for name, kind in table.kinds.items():
        if kind not in ("numeric", "categorical"):
            which = f"column {name!r} of {argument}" if len(table.kinds) > 1 else argument
            raise InputTypeError(
                f"{which} holds {DESCRIPTIONS[kind]}; convert it to numbers or to strings"
            )
    return table


def _columns(data: Any, argument: str) -> dict[str, Column]:
    library = library_of(data)
    if library == "pyarrow" and hasattr(data, "schema"):
        named = list(zip(data.schema.names, data.columns, strict=True))
    elif library == "polars" and hasattr(data, "columns"):
        named = [(column.name, column) for column in data]
    elif isinstance(data, Mapping) or (library == "pandas" and hasattr(data, "columns")):
        named = list(data.items())
    elif _is_matrix(data):
        named = _from_matrix(data, argument)
    else:
        name = getattr(data, "name", None)
        return {"" if name is None else str(name): as_column(data, argument)}

    columns = {str(name): as_column(values, f"{argument}[{name!r}]") for name, values in named}
    if len(columns) < len(named):
        twice, _ = Counter(str(name) for name, _ in named).most_common(1)[0]
        raise InputError(f"{argument} has two columns named {twice!r}; rename one")
    lengths = {len(column): name for name, column in columns.items()}
    if len(lengths) > 1:
        found = ", ".join(f"{name!r} has {length:,}" for length, name in lengths.items())
        raise InputError(f"the columns of {argument} must be equally long, but {found}")
    return columns


def _is_matrix(data: Any) -> bool:
    if isinstance(data, list | tuple):
        return bool(data) and isinstance(data[0], list | tuple | np.ndarray)
    return bool(getattr(data, "ndim", 1) == 2)


def _from_matrix(data: Any, argument: str) -> list[tuple[Any, Any]]:
    if isinstance(data, list | tuple):
        if len({len(row) if hasattr(row, "__len__") else -1 for row in data}) > 1:
            raise InputError(f"the rows of {argument} must be equally long")
        columns: Any = list(zip(*data, strict=True))
    else:
        columns = (data if np.ma.isMaskedArray(data) else np.asarray(data)).T
    _require_few(len(columns), argument)
    return list(zip(default_names(len(columns)), columns, strict=True))


def default_names(count: int) -> list[str]:
    return [f"x{i}" for i in range(count)] if count != 1 else [""]


def _require_few(columns: int, argument: str) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{argument} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}; "
            "if its rows are the variables, transpose it"
        )
