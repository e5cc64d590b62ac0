"""Tell what kind of source a user has passed, and open it as parts."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from saltus.errors import InputError
from saltus.sources.files.finding import DataFile, DeltaLog, find_files, format_of
from saltus.sources.locations import File, Query, is_database, is_remote, sqlite_path
from saltus.sources.parts.memory import InMemory
from saltus.sources.parts.part import Notes, Part, Wanted
from saltus.sources.polars_setup import require_polars

if TYPE_CHECKING:
    from saltus.sources.parts.spool import Store


def as_files(data: Any) -> list[File]:
    """The paths that this names; none if it is data."""
    if isinstance(data, str | os.PathLike | File):
        data = [data]
    elif not (isinstance(data, list | tuple) and data and _are_paths(data)):
        return []
    return [one if isinstance(one, File) else File(one) for one in data]


def sources_of(files: Sequence[File], notes: Notes) -> list[Any]:
    """What `open_parts` takes, for each data file that these paths lead to."""
    require_polars()
    sources: list[Any] = []
    for file in files:
        if is_database(os.fspath(file.path)):
            raise InputError(
                f"{file} is a database, so name a table or a query: with --query or "
                "--against-query, or as saltus.Query(uri, sql)"
            )
        found = find_files(file, notes)
        if isinstance(found, DeltaLog):
            from saltus.sources.files.delta import delta_sources

            sources += delta_sources(found.file)
        else:
            sources += found
    return sources


def local_files(address: str) -> list[Path]:
    """The files on this machine that reading an address could touch."""
    if address.startswith("sqlite:"):
        return [sqlite_path(address)]
    if is_remote(address):
        return []
    found = find_files(File(address), Notes())
    if isinstance(found, DeltaLog):
        return list(Path(found.file.path).rglob("*"))
    return [Path(one.file.path) for one in found]


def open_parts(sources: Sequence[Any], origin: str, wanted: Wanted) -> list[Part]:
    """A part for each source. Those that must be kept share one budget of memory."""
    if not any(isinstance(one, DataFile | Query) or is_stream(one) for one in sources):
        return [InMemory(data, origin) for data in sources]
    require_polars()
    from saltus.sources.parts.spool import Store

    store = Store()
    return [_open_outside(source, origin, wanted, store) for source in sources]


def is_stream(data: Any) -> bool:
    """Is this another library's query or stream, whose rows are not all in memory?"""
    if isinstance(data, np.ndarray | list | tuple | dict):
        return False
    if hasattr(type(data), "scanner") or hasattr(type(data), "scan_batches"):
        return True
    if not (hasattr(type(data), "__arrow_c_stream__") or hasattr(type(data), "collect_batches")):
        return False

    import narwhals.stable.v2 as nw

    known = nw.from_native(data, pass_through=True, allow_series=True)
    return not isinstance(known, nw.DataFrame | nw.Series)


def _open_outside(source: Any, origin: str, wanted: Wanted, store: Store) -> Part:
    if isinstance(source, DataFile):
        from saltus.sources.files.opening import open_file

        return open_file(source, wanted, store)
    if isinstance(source, Query):
        from saltus.sources.parts.database import open_query

        return open_query(source, wanted, store)

    from saltus.sources.parts.streams import open_stream

    return open_stream(source, origin, wanted, store)


def _are_paths(items: Sequence[Any]) -> bool:
    """Text is a path only if it could hardly be a label, and no label comes twice."""

    def is_path(item: Any) -> bool:
        if not isinstance(item, str):
            return isinstance(item, os.PathLike | File)
        is_in_store = is_remote(item) and not item.startswith("http")
        return bool(format_of(item) or is_in_store or os.path.isdir(item))  # noqa: PTH112

    return all(map(is_path, items)) and len(set(items)) == len(items)
