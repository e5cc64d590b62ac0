"""Object stores, which Polars reaches with the user's usual credentials."""

from collections.abc import Iterator

import polars as pl

from saltus.sources.failures import reading
from saltus.sources.files.text import BLOCK_BYTES
from saltus.sources.locations import without_secrets

#: Left alone, Polars tries a store that does not answer for half a minute.
STORAGE_OPTIONS = {"max_retries": 2}


def list_objects(pattern: str, origin: str) -> list[str]:
    from polars.io._expand_paths import _expand_paths  # it has no public way to list

    with reading(without_secrets(origin), Exception):
        listing = _expand_paths(pattern, storage_options=STORAGE_OPTIONS)
        return listing.collect().to_series().to_list()


def object_blocks(address: str) -> Iterator[bytes]:
    """The content of an object of UTF-8 text, unpacked if it is gzipped."""
    lines = pl.scan_lines(address, glob=False, storage_options=STORAGE_OPTIONS)
    block = bytearray()
    for frame in lines.collect_batches():
        block += (frame.to_series() + "\n").str.join("").cast(pl.Binary).item()
        if len(block) >= BLOCK_BYTES:
            yield bytes(block)
            block.clear()
    yield bytes(block)
