"""The bytes of a file of any size, as blocks of text whose lines end in a line feed."""

import bz2
import codecs
import gzip
import io
import lzma
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from saltus.errors import InputError
from saltus.sources import progress
from saltus.sources.locations import File
from saltus.sources.parts.part import Notes

BLOCK_BYTES = 2**24
MAX_ROW_BYTES = 2**25
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh9": bz2, b"\xfd7zXZ": lzma}
# Given a free choice, a detector takes a few accents for other alphabets.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def is_compressed(path: Path) -> bool:
    with path.open("rb") as raw:
        return raw.peek().startswith(tuple(_DECOMPRESSORS))


def byte_blocks(path: Path) -> Iterator[bytes]:
    """A file's content, unpacked if it is compressed."""
    size = path.stat().st_size
    with path.open("rb") as raw:
        head = raw.peek()
        openers = [module.open for mark, module in _DECOMPRESSORS.items() if head.startswith(mark)]
        stream = openers[0](raw) if openers else raw
        while block := stream.read(BLOCK_BYTES):
            progress.report(f"Reading {path.name}", raw.tell() / max(size, 1))
            yield block


def decoded(
    blocks: Iterable[bytes], file: File, notes: Notes, errors: str = "strict"
) -> Iterator[str]:
    """The encoding is told from the first block that is not ASCII, on which they all agree."""
    encoding = file.encoding
    decoder = codecs.getincrementaldecoder(encoding or "ascii")(errors)
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    lines = 1
    try:
        for block in blocks:
            if encoding is None and (not block.isascii() or (lines == 1 and b"\0" in block)):
                encoding = _encoding_of(block, notes)
                decoder = codecs.getincrementaldecoder(encoding)(errors)
            text = newlines.decode(decoder.decode(block)).removeprefix("\ufeff")
            lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            yield text
        yield newlines.decode(decoder.decode(b"", final=True), final=True)
    except UnicodeError as error:
        before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        lines += before.count(b"\n")
        raise InputError(
            f"{file}, line {lines:,}: this is not text in {encoding}; name the encoding with "
            "--encoding, or give the file the suffix of its format, such as .xlsx"
        ) from None


def whole_lines(blocks: Iterable[str], file: File) -> Iterator[tuple[str, bool]]:
    """The same text cut at the ends of lines, and whether each piece is the last."""
    held = ""
    for block in blocks:
        # A short block goes with the one before it, so that the last has the whole of any footer.
        if len(block) > BLOCK_BYTES // 8 and (end := held.rfind("\n") + 1):
            yield held[:end], False
            held = held[end:]
        require_short(held if "\n" not in held else "", f"{file} has a line")
        held += block
    yield held, True


def require_short(text: str, subject: str) -> None:
    if len(text) > MAX_ROW_BYTES:
        raise InputError(f"{subject} of over {MAX_ROW_BYTES >> 20} MB; is it a table?")


def _encoding_of(block: bytes, notes: Notes) -> str:
    import chardet

    guess = chardet.detect(block, max_bytes=len(block), include_encodings=_ENCODINGS)
    found = guess["encoding"] or "utf-8"
    if not found.lower().startswith("utf"):
        notes.remarks.append(f"the text is read as {found}; if that is wrong, use --encoding")
    return found
