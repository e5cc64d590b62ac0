"""From one file to a part of a table."""

import lzma
import os
import shutil
import sys
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import polars as pl

from saltus.basics.compute import read_ahead
from saltus.errors import InputError
from saltus.sources.failures import reading
from saltus.sources.files import records, stores
from saltus.sources.files.delimited import read_delimited
from saltus.sources.files.finding import DataFile, format_of, is_pipe
from saltus.sources.files.text import byte_blocks, decoded
from saltus.sources.locations import File, is_remote, without_secrets
from saltus.sources.parts.keyed import Keyed
from saltus.sources.parts.part import Notes, Part, Wanted
from saltus.sources.parts.scans import Scan
from saltus.sources.parts.spool import Chunk, Spool, Store

_FIRST_BYTES = {
    b"PAR1": "parquet",
    b"ARROW1": "arrow",
    b"\xff\xff\xff\xff": "arrow stream",
    b"PK\x03\x04": "excel",
    b"SQLite format": "sqlite",
    b"\x28\xb5\x2f\xfd": "zstd",
}
_REMEDIES = {
    "sqlite": "is a database; name it as sqlite:///PATH, with --query or saltus.Query",
    "zstd": "is compressed by zstd; unpack it, or pipe it through zstdcat",
}


def open_file(data: DataFile, wanted: Wanted, store: Store) -> Part:
    """Columnar files are scanned as needed. Others are parsed once, and the wanted columns kept."""
    file, path = data.file, os.fspath(data.file.path)
    if is_pipe(path):  # which could be read only once, and only from its start
        path = _copied(file, store.folder)
    part: Part
    if (query := scan(path, file)) is not None:
        part = Scan(str(file), query.slice(*data.rows) if data.rows else query, store)
    else:
        part = Spool(str(file), partial(_read, path, file), wanted, store)
    return Keyed(part, data.keys) if data.keys else part


def format_in(path: str, file: File) -> str | None:
    """The format that a file's first bytes show, or else its suffix."""
    if is_remote(path):
        return format_of(without_secrets(path))
    with reading(str(file)), Path(path).open("rb") as stream:
        head = stream.peek()
    shown = (kind for mark, kind in _FIRST_BYTES.items() if head.startswith(mark))
    return next(shown, format_of(path))


def content_of(path: str) -> Iterator[bytes]:
    return stores.object_blocks(path) if is_remote(path) else byte_blocks(Path(path))


def scan(path: str, file: File) -> pl.LazyFrame | None:
    """A query for the rows of a columnar file; None for any other."""
    kind = format_in(path, file)
    if kind not in ("parquet", "arrow"):
        return None
    scanner = pl.scan_parquet if kind == "parquet" else pl.scan_ipc
    address = path if is_remote(path) else Path(path).resolve()
    with reading(str(file), Exception):
        options = stores.STORAGE_OPTIONS
        return scanner(address, glob=False, hive_partitioning=False, storage_options=options)


def _read(path: str, file: File, wanted: Wanted, notes: Notes) -> Iterator[Chunk]:
    kind = format_in(path, file)
    if kind in _REMEDIES:
        raise InputError(f"{file} {_REMEDIES[kind]}")
    if kind == "excel":
        if is_remote(path):
            raise InputError(f"{file} is a spreadsheet, which is not read from a store; copy it")
        from saltus.sources.files.excel import read_excel

        yield from read_excel(path, file, wanted, notes)
        return

    with reading(str(file), EOFError, zlib.error, lzma.LZMAError):
        if kind == "arrow stream":
            yield from _read_arrow_stream(path, wanted)
            return
        blocks = decoded(content_of(path), file, notes)
        first = next(blocks)
        is_json = kind == "records" or (kind is None and records.OPENING.match(first))
        read = records.read_records if is_json else read_delimited
        yield from read_ahead(read(chain([first], blocks), file, wanted, notes))


def _read_arrow_stream(path: str, wanted: Wanted) -> Iterator[Chunk]:
    from saltus.sources.parts.streams import arrow_chunks

    try:
        import pyarrow
    except ImportError:  # Polars reads such a file only whole
        return arrow_chunks(pl.read_ipc_stream(path))
    return arrow_chunks(pyarrow.ipc.open_stream(path))


def _copied(pipe: File, folder: Path) -> str:
    copy = folder / Path(pipe.path).name
    is_stdin = pipe.path == "-"
    source = sys.stdin.fileno() if is_stdin else pipe.path
    with open(source, "rb", closefd=not is_stdin) as stream, copy.open("wb") as target:
        shutil.copyfileobj(stream, target)
    return str(copy)
