"""JSON records: one on each line, or all in an array."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from saltus.errors import InputError
from saltus.sources.files.text import MAX_ROW_BYTES
from saltus.sources.locations import File
from saltus.sources.names import require_few
from saltus.sources.parts.part import Notes, Wanted
from saltus.sources.parts.spool import Chunk
from saltus.sources.parts.values import from_objects

#: How such a file begins.
OPENING = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]])')
_BETWEEN = re.compile(r"[\s,\[\]]*")
_DECODER = json.JSONDecoder()


def read_records(
    blocks: Iterator[str], file: File, wanted: Wanted, notes: Notes
) -> Iterator[Chunk]:
    text, line, open_arrays = "", 1, 0
    for block in chain(blocks, [None]):
        text += block or ""
        is_final = block is None or len(text) > 2 * MAX_ROW_BYTES
        records, end, opened = _split(text, is_final, file, line)
        line += text.count("\n", 0, end)
        text = text[end:]
        open_arrays += opened

        header = dict.fromkeys(chain.from_iterable(records))
        require_few(len(header), str(file))
        names = filter(wanted, header)
        columns = {name: from_objects([record.get(name) for record in records]) for name in names}
        yield Chunk(len(records), header, columns)
    if open_arrays:
        raise InputError(f"{file} ends before its array does; was it cut short?")


def _split(text: str, is_final: bool, file: File, line: int) -> tuple[list[Any], int, int]:
    """The whole records in text that begins at this line, their end, and the arrays left open."""
    records: list[Any] = []
    end = opened = 0
    while True:
        between = _BETWEEN.match(text, end)
        assert between is not None  # it may be empty
        if between[0] not in ("\n", ",", ", "):
            opened += between[0].count("[") - between[0].count("]")
        end = between.end()
        if end == len(text):
            return records, end, opened
        try:
            if text[end] != "{":
                raise json.JSONDecodeError("it is not an object", text, end)
            record, end = _DECODER.raw_decode(text, end)
        except (ValueError, RecursionError) as error:
            if not is_final:  # the rest of it may be in the next block
                return records, end, opened
            line += text.count("\n", 0, end)
            raise InputError(
                f"{file}, line {line:,} is not a JSON record ({getattr(error, 'msg', error)}); "
                "write an object for each row, in an array or one a line"
            ) from None
        records.append(record)
