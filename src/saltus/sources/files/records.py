"""JSON records: one on each line, or all in an array."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import polars as pl

from saltus.errors import InputError
from saltus.sources.columns import RawColumn, Untyped
from saltus.sources.files.text import MAX_ROW_BYTES
from saltus.sources.kinds.census import FLOAT_LIMIT
from saltus.sources.locations import File
from saltus.sources.names import require_few
from saltus.sources.parts.nested import flattened
from saltus.sources.parts.part import Notes, Wanted
from saltus.sources.parts.spool import Chunk
from saltus.sources.parts.values import from_objects, from_polars, values_of

#: How such a file begins.
OPENING = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]])')
_BETWEEN = re.compile(r"[\s,\[\]]*")
_NESTED_OBJECT = re.compile(r"\{(?<=[^\n]\{)")  # an opening brace within a line
_TEXT_VALUE = r'"(?:[^"\\]|\\.)*"\s*[,}]'
_DECODER = json.JSONDecoder()


def read_records(
    blocks: Iterator[str], file: File, wanted: Wanted, notes: Notes
) -> Iterator[Chunk]:
    """Polars reads lines of flat records. The rest is read record by record."""
    text, line, open_arrays = "", 1, 0
    maps: set[str] = set()
    for block in chain(blocks, [None]):
        text += block or ""
        end = text.rfind("\n") + 1
        if (frame := _flat_lines(text[:end])) is not None:
            chunk = Chunk(frame.height, frame.columns, {c.name: from_polars(c) for c in frame})
        else:
            is_final = block is None or len(text) > 2 * MAX_ROW_BYTES
            records, end, opened = _split(text, is_final, file, line)
            chunk = _of_records(records, wanted, file, maps)
            open_arrays += opened
        line += text.count("\n", 0, end)
        text = text[end:]
        columns = {name: _as_cells(one) for name, one in chunk.columns.items() if wanted(name)}
        yield chunk._replace(columns=columns)
    if open_arrays:
        raise InputError(f"{file} ends before its array does; was it cut short?")


def _flat_lines(text: str) -> pl.DataFrame | None:
    """None if values are nested, whose keys could be countless, or if Polars would change any."""
    if not text or "[" in text or _NESTED_OBJECT.search(text):
        return None
    try:
        frame = _typed_by_first_lines(text)
        if frame is None:
            frame = pl.read_ndjson(text.encode(), infer_schema_length=None)
    except pl.exceptions.PolarsError:
        return None
    truths = sum(column.count() for column in frame if column.dtype == pl.Boolean)
    floats = (column.alias("").abs() for column in frame if column.dtype.is_float())
    has_rounded = any((column >= FLOAT_LIMIT).any() for column in floats)
    return frame if truths == text.count("true") + text.count("false") and not has_rounded else None


def _typed_by_first_lines(text: str) -> pl.DataFrame | None:
    """Several times quicker than to find types from all lines. None if later ones differ.

    Polars refuses a value of another type, but passes over a new key in silence.
    """
    try:
        frame = pl.read_ndjson(text.encode())
        known_keys = (rf'"{pl.escape_regex(key)}"\s*:' for key in frame.columns)
        pieces = "|".join(['[^"]', _TEXT_VALUE, *known_keys])
        has_no_others = rf"\A(?:{pieces})*\z"
        return frame if pl.Series([text]).str.contains(has_no_others).item() else None
    except pl.exceptions.PolarsError:
        return None


def _of_records(records: list[Any], wanted: Wanted, file: File, maps: set[str]) -> Chunk:
    keys = dict.fromkeys(chain.from_iterable(records))
    require_few(len(keys), str(file))
    header, columns = [], {}
    for key in keys:
        for name, values in flattened(key, values_of(records, key), maps):
            header.append(name)
            if wanted(name):
                columns[name] = from_objects(values)
        require_few(len(header), str(file))
    return Chunk(len(records), header, columns, keys.keys() - header)


def _as_cells(column: RawColumn) -> RawColumn:
    """JSON often has numbers in quotes, so its text declares nothing."""
    return (
        Untyped(column) if isinstance(column, pl.Series) and column.dtype == pl.String else column
    )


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
