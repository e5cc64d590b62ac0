"""A `Reference` as a record."""

from typing import Any

import numpy as np

from saltus.drift.reference import Reference
from saltus.partitions.categories import Categories, Presence
from saltus.partitions.counts import BANDS, Counts
from saltus.partitions.intervals import Intervals
from saltus.partitions.profile import Profile
from saltus.partitions.protocols import Partition
from saltus.sources.columns import Column
from saltus.storage.archive import require


def encode(reference: Reference) -> dict[str, Any]:
    kept = reference.kept_rows
    return {
        "rows": reference.rows,
        "columns": reference.columns,
        "profiles": [{"name": name} | encode_profile(p) for name, p in reference.profiles.items()],
        "skipped": list(reference.skipped.items()),
        "notes": reference.notes,
        "strays": list(reference.strays.items()),
        "kept_rows": None if kept is None else [[name, _plain(kept[name])] for name in kept],
    }


def decode(record: dict[str, Any]) -> Reference:
    profiles = {column["name"]: decode_profile(column) for column in record["profiles"]}
    kept = record["kept_rows"]
    if kept is not None:
        kept = {name: _column(values) for name, values in kept}
        require(kept.keys() == profiles.keys() and len({*map(len, kept.values())}) <= 1, "the rows")
    return Reference(
        int(record["rows"]),
        list(record["columns"]),
        profiles,
        dict(record["skipped"]),
        kept,
        list(record["notes"]),
        dict(record["strays"]),
    )


def encode_profile(profile: Profile) -> dict[str, Any]:
    partition, geometry = profile.partition, {}
    if isinstance(partition, Intervals):
        geometry = {key: getattr(partition, key) for key in ("cuts", "points", "marks", "single")}
    elif isinstance(partition, Categories):
        geometry = {"names": partition.names}
    return {
        "kind": profile.kind,
        "partition": geometry,
        "bands": profile.bands,
        "cells": profile.counts.cells,
        "blocks": profile.counts.blocks,
        "largest_tie": profile.largest_tie,
    }


def decode_profile(record: dict[str, Any]) -> Profile:
    shape = {"numeric": Intervals, "categorical": Categories, None: Presence}[record["kind"]]
    partition: Partition = shape(**record["partition"])
    bands, cells, blocks = (record[key].astype(np.int64) for key in ("bands", "cells", "blocks"))
    require(bands.shape == cells.shape == (len(partition),), "a column's cells")
    require(
        blocks.shape[1:] == (BANDS + 1,) and 0 <= bands.min() <= bands.max() <= BANDS, "its bands"
    )
    require(min(cells.min(), blocks.min()) >= 0 and cells.sum() == blocks.sum() > 0, "its counts")
    return Profile(
        partition, bands.astype(np.uint8), Counts(cells, blocks), float(record["largest_tie"])
    )


def _plain(column: Column) -> Any:
    return column if isinstance(column, np.ndarray) else column.to_list()


def _column(values: Any) -> Column:
    if isinstance(values, np.ndarray):
        require(values.ndim == 1 and values.dtype.kind in "iuf", "the rows")
        return values

    import polars as pl

    return pl.Series(values, dtype=pl.String)
