"""A text file of any size, as blocks of whole lines in UTF-8."""

import codecs
import gzip
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from saltus.errors import InputError
from saltus.sources import progress
from saltus.sources.file import File

BLOCK_BYTES = 2**23
MAX_LINE_BYTES = 2**25


def line_blocks(file: File, quoted: bool) -> Iterator[bytes]:
    """If `quoted`, a block avoids ending between double quotes."""
    rest = b""
    for number, block in enumerate(utf8_blocks(file)):
        block = rest + (block if number else block.removeprefix(codecs.BOM_UTF8))
        if b"\n" not in block:
            block = block.replace(b"\r", b"\n")
        end = cut = block.rfind(b"\n") + 1
        odd = quoted and b'"' in block and block.count(b'"', 0, cut) % 2
        while odd and cut > max(end - 2**20, 0):
            earlier = block.rfind(b"\n", 0, cut - 1) + 1
            odd, cut = odd != block.count(b'"', earlier, cut) % 2, earlier
        # A short block is the last, and a stray quote never finds its partner.
        cut = 0 if len(block) < BLOCK_BYTES // 4 else end if odd else cut
        rest = block[cut:]
        if len(rest) > MAX_LINE_BYTES:
            raise InputError(f"{file} has a line of over {MAX_LINE_BYTES >> 20} MB; is it a table?")
        if cut:
            yield block[:cut]
    if rest:
        yield rest


def utf8_blocks(file: File, errors: str = "strict") -> Iterator[bytes]:
    path, decoder = Path(file.path), None
    with path.open("rb") as raw:
        size = path.stat().st_size
        stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        try:
            while block := stream.read(
                _through_line(raw) if stream is raw and size else BLOCK_BYTES
            ):
                if size and raw.seekable():
                    progress.report(f"Reading {path.name}", raw.tell() / size)
                if decoder is None and block.isascii() and b"\0" not in block[:4096]:
                    yield block
                    continue
                decoder = decoder or codecs.getincrementaldecoder(
                    file.encoding or encoding_of(block, str(file))
                )(errors)
                yield decoder.decode(block).encode()
            if decoder:
                decoder.decode(b"", final=True)
        except UnicodeError as error:
            raise InputError(
                f"{file} is not all in one encoding ({error}); name it with --encoding"
            ) from None


def _through_line(raw: BinaryIO) -> int:
    """The length of a block that ends with its line, and so needs no copying to be cut."""
    start = raw.tell()
    raw.seek(start + BLOCK_BYTES)
    extra = len(raw.readline(BLOCK_BYTES))
    raw.seek(start)
    return BLOCK_BYTES + extra


def encoding_of(block: bytes, source: str) -> str:
    import charset_normalizer

    # Given a free choice, it takes a few accents for other alphabets, and differently in each file.
    wide = block.count(b"\0", 0, 4096) > min(len(block), 4096) / 20
    choices = ["utf_16", "utf_16_le", "utf_16_be"] if wide else ["utf_8", "cp1252"]
    end = len(block) if len(block) < BLOCK_BYTES else block.rfind(b"\n")
    lines = block[: end - end % 2 * wide]
    matches = charset_normalizer.from_bytes(
        lines, cp_isolation=choices, threshold=0.2 if wide else 9
    )
    # Valid UTF-8 is all but never an accident, however well another reading scores.
    match = next((one for one in matches if one.encoding == "utf_8"), matches.best())
    # Western words have no long runs of accents, but other alphabets would, misread.
    if match is None or (match.encoding == "cp1252" and re.search(rb"[\xc0-\xff]{4}", lines)):
        raise InputError(
            f"{source} is not text in UTF-8, UTF-16 or Windows-1252; name its encoding with "
            "--encoding, or give it the suffix of its format, such as .parquet"
        )
    return match.encoding
