"""The types of the data that the public functions take.

Other libraries' frames are known by what they offer, so none of those libraries is imported.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from saltus.sources.locations import File, Query
from saltus.sources.table import Table


class SupportsArray(Protocol):
    """A NumPy array; or a series or a frame of pandas, Polars or the like."""

    def __array__(self) -> Any: ...


class SupportsArrow(Protocol):
    """Whatever gives an Arrow C stream, such as an Arrow table or a DuckDB relation."""

    def __arrow_c_stream__(self) -> object: ...


class LazyFrame(Protocol):
    """A Polars query."""

    def collect_schema(self) -> object: ...


class ArrowDataset(Protocol):
    def scanner(self) -> object: ...


class DaskCollection(Protocol):
    def __dask_graph__(self) -> object: ...


#: One column or several: a list, an array, a series, a frame, a query or a mapping of columns.
type Values = (
    Sequence[object]
    | Mapping[Any, object]
    | SupportsArray
    | SupportsArrow
    | LazyFrame
    | ArrowDataset
    | DaskCollection
    | File
    | Query
    | Table
)
#: The same, or the path of a file, a folder or a glob.
type Data = Values | str | os.PathLike[str]
