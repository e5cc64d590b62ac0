"""Lines as they arrive."""

import codecs
import os
import queue
import threading
from collections.abc import Iterator

from saltus.errors import InputError
from saltus.sources.file import File

MAX_LINE_BYTES = 2**20
_WAIT = 0.2  # seconds, after which an empty batch gives the caller a turn
_BATCH_LINES = 2000


def arriving_lines(file: File) -> Iterator[list[bytes]]:
    """The whole lines that have come so far. One that is too long is cut to just over the limit."""
    rest = b""
    for block in _blocks(file):
        *lines, rest = (rest + block).split(b"\n")
        rest = rest[: MAX_LINE_BYTES + 1]
        for start in range(0, max(len(lines), 1), _BATCH_LINES):
            yield lines[start : start + _BATCH_LINES]
    if rest:
        yield [rest]


def _blocks(file: File) -> Iterator[bytes]:
    if str(file) != "-" and os.path.isfile(file.path):  # noqa: PTH113
        from saltus.sources.files.blocks import utf8_blocks
        from saltus.sources.files.opening import is_text

        if not is_text(file):
            raise InputError(
                f"watch reads CSV or JSON Lines, which {file} is not; compare reads it"
            )
        for text in utf8_blocks(file, errors="replace"):
            yield text if b"\n" in text else text.replace(b"\r", b"\n")
        return

    descriptor = 0 if str(file) == "-" else os.open(file.path, os.O_RDONLY)
    arrived: queue.Queue[bytes | OSError] = queue.Queue(16)

    def read() -> None:
        try:
            while block := os.read(descriptor, 2**16):
                arrived.put(block)
            arrived.put(b"")
        except OSError as error:
            arrived.put(OSError(error.errno, error.strerror, str(file)))

    threading.Thread(target=read, daemon=True).start()
    decoder = codecs.getincrementaldecoder(file.encoding or "utf-8")("replace")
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
        yield decoder.decode(block).encode()
