"""JSON Lines and Excel."""

import json
from collections.abc import Iterator

import polars as pl

from saltus.errors import InputError
from saltus.sources.file import File
from saltus.sources.files.blocks import line_blocks
from saltus.sources.files.cells import Interpreter
from saltus.sources.files.layout import HEAD_ROWS, find_header, without_empty_rows, without_footer
from saltus.sources.lazy import reading

_COVER_ROWS = 10  # a sheet with no more may be only a cover, so the search goes on


def read_json_lines(file: File, interpreter: Interpreter) -> Iterator[pl.DataFrame]:
    lines, interpreter.separator = 0, ","
    for block in line_blocks(file, quoted=False):
        try:
            frame = pl.read_ndjson(block, infer_schema_length=None)
        except pl.exceptions.PolarsError:  # it takes no NaN, and does not say which line is wrong
            numbered = enumerate(block.split(b"\n"), lines + 1)
            records = [_record(line, f"{file}, line {n:,}") for n, line in numbered if line.strip()]
            frame = pl.DataFrame(records, infer_schema_length=None, strict=False)
        lines += block.count(b"\n")
        yield frame


def _record(line: bytes, where: str) -> dict[str, object]:
    try:
        record = json.loads(
            line, parse_constant=lambda word: None if word == "NaN" else float(word)
        )
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{where} is not JSON ({getattr(error, 'msg', error)}); write one object a line"
        ) from None
    if not isinstance(record, dict):
        raise InputError(f"{where} is not an object; write JSON Lines, with one object a line")
    return record


def read_excel(file: File, interpreter: Interpreter) -> Iterator[pl.DataFrame]:
    import fastexcel

    with reading(str(file), fastexcel.FastExcelError):
        book = fastexcel.read_excel(str(file))
        if file.sheet is not None and file.sheet not in book.sheet_names:
            raise InputError(f"{file} has no sheet {file.sheet!r}; it has {book.sheet_names}")
        sheet, text = "", pl.DataFrame()
        for name in [file.sheet] if file.sheet else book.sheet_names:
            grid = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            if not sheet or grid.height > text.height:
                sheet, text = name, grid
            if text.height > _COVER_ROWS:
                break
        numbers = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float").to_polars()
    if file.sheet is None and len(book.sheet_names) > 1:
        interpreter.remarks.append(f"only sheet {sheet!r} was read; choose another with --sheet")
    head = text.head(HEAD_ROWS).fill_null("").rows()
    index, names = find_header(head, file, interpreter)

    # As text, a number is rounded to nine decimals, so it is taken from the other reading.
    columns = []
    for name, words, values in zip(names, text, numbers, strict=True):
        rounded = (words.cast(pl.Float64, strict=False) != values).fill_null(False)
        columns.append(values.cast(pl.String).zip_with(rounded, words).alias(name))
    interpreter.separator = ","
    yield without_footer(
        without_empty_rows(pl.DataFrame(columns).slice(index + 1), interpreter), interpreter
    )
