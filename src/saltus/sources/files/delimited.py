"""CSV and its relatives."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import polars as pl

from saltus.errors import InputError
from saltus.sources.files.layout import HEAD_ROWS, Grid, Header, find_header
from saltus.sources.files.text import MAX_ROW_BYTES, whole_lines
from saltus.sources.locations import File
from saltus.sources.parts.part import Notes, Wanted
from saltus.sources.parts.spool import Chunk

SEPARATORS = ",;\t|"
_SNIFFED_CHARACTERS = 2**14
_ONE_NUMBER = re.compile(r"\W*[\d.,]+\W*")

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))


class Row(NamedTuple):
    #: The lines that it takes, from 1.
    lines: range
    cells: list[str]


def read_delimited(
    blocks: Iterator[str], file: File, wanted: Wanted, notes: Notes
) -> Iterator[Chunk]:
    pieces = whole_lines(blocks, file)
    opening, is_all = next(pieces)
    head = opening.split("\n", HEAD_ROWS)[:HEAD_ROWS]
    separator = file.separator or find_separator(head)
    rows, unfinished = split_rows("\n".join(head), separator, 1, file)
    if unfinished and not any(any(row.cells) for row in rows):
        raise _never_closed(file, len(rows) + 1)
    header = find_header([row.cells for row in rows], file, notes)

    line = rows[header.end - 1].lines.stop
    body = opening[sum(len(text) + 1 for text in head[: line - 1]) :]
    unfinished = ""
    for piece, is_last in chain([(body, is_all)], pieces):
        text = unfinished + piece
        grid, unfinished = _parse(text, header, separator, line, file)
        line = grid.lines[-1] + 1 if len(grid.lines) else line
        if unfinished and (is_last or len(unfinished) > MAX_ROW_BYTES):
            raise _never_closed(file, line)
        if is_last:
            grid = grid.without_footer(file, notes)
            if not text.endswith("\n") and line - 1 in grid.lines.tail(1):
                _require_complete(text, separator, len(header.names), file)
        yield grid.chunk(header, wanted, notes, decimal="." if separator == "," else None)


def find_separator(lines: Sequence[str]) -> str:
    """The separator of the header among these first lines, and not one from within the fields."""
    lines = [line for line in lines if line.strip()]
    common = {mark for mark in SEPARATORS if 2 * sum(mark in line for line in lines) >= len(lines)}
    # From the first line that has them all, one step up is the header, or else a title.
    first = next((i for i, line in enumerate(lines) if common <= set(line)), 0)
    above = common & set(lines[first - 1]) if first else set()
    candidates = sorted(above or common)
    if first and candidates == [","] and all(map(_ONE_NUMBER.fullmatch, lines[first:])):
        return ";"  # one column, whose commas are inside its numbers
    if len(candidates) < 2:
        return candidates[0] if candidates else ","

    import clevercsv

    sample = "\n".join(lines[first:])[:_SNIFFED_CHARACTERS].replace("\0", "")
    dialect = clevercsv.Detector().detect(sample + "\n", delimiters=candidates)
    return str(dialect.delimiter or ",") if dialect else ","


def split_rows(
    text: str, separator: str, line: int, file: File, most: int | None = None
) -> tuple[list[Row], str]:
    """The rows of text that begins at this line; and any last one whose quote is still open."""
    lines = io.StringIO(text).readlines()
    reader = csv.reader([*lines, "\n"], delimiter=separator, skipinitialspace=True)
    rows, start = [], 0
    for cells in islice(reader, most):
        stop = reader.line_num
        if stop > len(lines):  # it has taken the line that was added
            break
        if stop - start > 1 and _has_swallowed_rows(lines[start:stop], separator, len(cells)):
            raise InputError(
                f"{file}, line {line + start:,}: a quote opens here and runs to line "
                f"{line + stop - 1:,}, over what look like rows; close it, or remove it"
            )
        rows.append(Row(range(line + start, line + stop), cells))
        start = stop
    return rows, "".join(lines[start:])


def _has_swallowed_rows(lines: list[str], separator: str, width: int) -> bool:
    """Are these lines held together by two stray quotes, and not by a cell with line breaks?"""
    try:
        next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    is_prose = separator == "," and any(re.search(r",\s", line) for line in lines)
    are_full = all(line.count(separator) == width - 1 for line in lines)
    return are_full and width > 1 and not is_prose and (len(lines) > 2 or separator == "\t")


def _parse(text: str, header: Header, separator: str, line: int, file: File) -> tuple[Grid, str]:
    """Polars reads text in which each line is plainly a row. The rest is read row by row."""
    schema = header.schema
    if (frame := _plain_lines(text, schema, separator)) is not None:
        lines = pl.int_range(line, line + frame.height, eager=True)
        return Grid(frame, lines, lambda: _blank_lines(text)), ""

    rows, unfinished = split_rows(text, separator, line, file)
    width = len(schema)
    for row in rows:
        if len(row.cells) > width and any(cell.strip() for cell in row.cells[width:]):
            raise InputError(
                f"{file}, line {row.lines[0]:,}: {len(row.cells)} fields, but the header has "
                f"{width}. Quote any value that holds {separator!r}, or set --separator or "
                "--header-row"
            )
    cells = [(row.cells + [""] * width)[:width] for row in rows]
    frame = pl.DataFrame(cells, schema, orient="row").select(pl.all().replace("", None))
    lines = pl.Series([row.lines[-1] for row in rows], dtype=pl.Int64)
    return Grid(frame, lines, lambda: pl.Series([len(row.cells) < 2 for row in rows])), unfinished


def _plain_lines(
    text: str, schema: dict[str, type[pl.String]], separator: str
) -> pl.DataFrame | None:
    if not text or ('"' in text and (text.count('"') % 2 or f'{separator} "' in text)):
        return None
    try:
        frame = pl.read_csv(text.encode(), has_header=False, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    has_line_breaks = '"' in text and frame.height != text.removesuffix("\n").count("\n") + 1
    return None if has_line_breaks else frame


def _blank_lines(text: str) -> pl.Series:
    return pl.Series([not line.strip(" ") for line in text.split("\n")])


def _require_complete(text: str, separator: str, width: int, file: File) -> None:
    """Refuse a last line that has no end and too few fields."""
    last = text.rpartition("\n")[2]
    if '"' not in last and last.count(separator) < width - 1:
        raise InputError(f"{file} ends in the middle of a row; was it cut short?")


def _never_closed(file: File, line: int) -> InputError:
    return InputError(f"{file}, line {line:,}: a quote is opened and never closed")
