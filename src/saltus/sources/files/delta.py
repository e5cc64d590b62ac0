"""Delta tables, at their current version."""

import os
from dataclasses import replace
from urllib.parse import unquote

import polars as pl

from saltus.sources.failures import import_extra, reading
from saltus.sources.files.finding import DataFile, with_numbers_by_value
from saltus.sources.locations import File


def delta_sources(folder: File) -> list[DataFile] | list[pl.LazyFrame]:
    """Its files in the order of their writing; or a query, if the log also marks or renames."""
    deltalake = import_extra("deltalake", "delta")
    root = os.fspath(folder.path)
    # Polars takes an endpoint such as http://localhost as it is given, and so should this.
    options = {"allow_http": "true", "max_retries": "2"} if root.startswith("s3") else None
    with reading(str(folder), Exception):
        table = deltalake.DeltaTable(root, storage_options=options)
        protocol = table.protocol()
        features = set(protocol.reader_features or ()) - {"timestampNtz"}
        added = pl.DataFrame(table.get_add_actions(flatten=True)).to_dicts()
        if protocol.min_reader_version == 2 or features or not added:
            return [pl.scan_delta(table)]

    added.sort(key=lambda one: (one["modification_time"], with_numbers_by_value(one["path"])))
    files = []
    for action in added:
        values = {key: action[f"partition.{key}"] for key in table.metadata().partition_columns}
        keys = {key: None if value is None else str(value) for key, value in values.items()}
        path = unquote(action["path"])
        files.append(DataFile(replace(folder, path=path if "://" in path else root + path), keys))
    return files
