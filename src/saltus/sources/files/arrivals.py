"""Lines as they arrive."""

import os
import queue
import threading
import zlib
from collections.abc import Iterator
from lzma import LZMAError
from pathlib import Path

from saltus.errors import InputError
from saltus.sources.failures import reading
from saltus.sources.files.finding import is_pipe
from saltus.sources.files.opening import content_of, format_in
from saltus.sources.files.text import decoded
from saltus.sources.locations import File, is_remote
from saltus.sources.parts.part import Notes

MAX_LINE_CHARACTERS = 2**20
_WAIT = 0.2  # seconds, after which an empty batch gives the caller a turn
_BATCH_LINES = 10_000


def arriving_lines(file: File, notes: Notes) -> Iterator[list[str]]:
    """The whole lines that have come so far. One that is too long is cut to just over the limit."""
    rest = ""
    for block in decoded(_blocks(file), file, notes, errors="replace"):
        *lines, rest = (rest + block).split("\n")
        rest = rest[: MAX_LINE_CHARACTERS + 1]
        for start in range(0, max(len(lines), 1), _BATCH_LINES):
            yield lines[start : start + _BATCH_LINES]
    if rest:
        yield [rest]


def _blocks(file: File) -> Iterator[bytes]:
    path = os.fspath(file.path)
    path = path if is_remote(path) else str(Path(path).expanduser())
    if is_pipe(path):
        yield from _from_pipe(0 if path == "-" else os.open(path, os.O_RDONLY), file)
        return
    if format_in(path, file) not in (None, "delimited", "records"):
        raise InputError(f"watch reads CSV or JSON Lines, which {file} is not; compare reads it")
    with reading(str(file), EOFError, zlib.error, LZMAError):
        yield from content_of(path)


def _from_pipe(descriptor: int, file: File) -> Iterator[bytes]:
    arrived: queue.Queue[bytes | OSError] = queue.Queue(16)

    def read() -> None:
        try:
            while block := os.read(descriptor, 2**16):
                arrived.put(block)
            arrived.put(b"")
        except OSError as error:
            arrived.put(OSError(error.errno, error.strerror, str(file)))

    threading.Thread(target=read, daemon=True).start()
    while True:
        try:
            block = arrived.get(timeout=_WAIT)
        except queue.Empty:
            yield b""
            continue
        if isinstance(block, OSError):
            raise block
        if not block:
            return
        yield block
