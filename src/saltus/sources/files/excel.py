"""Spreadsheets."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from saltus.errors import InputError
from saltus.sources.failures import reading
from saltus.sources.files.layout import HEAD_ROWS, Grid, find_header
from saltus.sources.locations import File
from saltus.sources.parts.part import Notes, Wanted
from saltus.sources.parts.spool import Chunk

_COVER_ROWS = 10  # a sheet with no more may be only a cover, so the search goes on


def read_excel(path: str, file: File, wanted: Wanted, notes: Notes) -> Iterator[Chunk]:
    with reading(str(file), CalamineError), Path(path).open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
        rows = [[*map(_as_text, row)] for row in _rows_of_sheet(book, file, notes)]
    head = [[cell or "" for cell in row] for row in rows[:HEAD_ROWS]]
    header = find_header(head, file, notes)

    frame = pl.DataFrame(rows[header.end :], header.schema, orient="row")
    lines = pl.int_range(header.end + 1, len(rows) + 1, eager=True)
    yield Grid(frame, lines).without_footer(file, notes).chunk(header, wanted, notes, decimal=".")


def _rows_of_sheet(book: CalamineWorkbook, file: File, notes: Notes) -> list[list[Any]]:
    visible = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]
    if file.sheet is not None and file.sheet not in book.sheet_names:
        raise InputError(f"{file} has no sheet {file.sheet!r}; it has {book.sheet_names}")
    chosen, longest = "", list[list[Any]]()
    for name in visible if file.sheet is None else [file.sheet]:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        rows = sheet.to_python(skip_empty_area=False)
        if len(rows) > len(longest):
            chosen, longest = name, rows
        if len(longest) > _COVER_ROWS:
            break
    if file.sheet is None and len(visible) > 1:
        notes.remarks.append(f"only sheet {chosen!r} was read; choose another with --sheet")
    return longest


def _as_text(cell: Any) -> str | None:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        # With a digit more, 1.234 cannot be taken for a number with thousands.
        text = repr(cell).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    return str(cell) or None
