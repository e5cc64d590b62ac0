"""Files as tables."""

import polars as pl

from saltus.sources.lazy import LazyTable
from saltus.sources.table import Table


def open_files(path: str) -> Table:
    if path.endswith(".parquet"):
        return LazyTable({path: pl.scan_parquet(path)})
    return LazyTable({path: pl.scan_csv(path, infer_schema_length=None, null_values="NA")})
