"""Where the table lies in a grid of cells: below any titles, and above any footer."""

import re
from collections import Counter
from collections.abc import Sequence

import polars as pl

from saltus.errors import InputError
from saltus.sources.file import File
from saltus.sources.files.cells import Interpreter

HEAD_ROWS = 200
_NUMBER = re.compile(r"[-+]?[\d.,]*\d(e[-+]?\d+)?", re.IGNORECASE)
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|average)\W*", re.IGNORECASE)
_REMARK = re.compile(r"#|```|\W*\w.*[\s:]|end\b", re.IGNORECASE)
_MAX_FOOTER_ROWS = 5


def find_header(
    head: Sequence[Sequence[str]], file: File, interpreter: Interpreter
) -> tuple[int, list[str]]:
    """The index of the header among the first rows, and the names in it."""
    filled = [{i for i, cell in enumerate(row) if cell.strip()} for row in head]
    if not any(filled):
        raise InputError(f"{file} is empty")
    index = _header_index(head, filled) if file.header_row is None else file.header_row - 1
    if index >= len(head) or not filled[index]:
        raise InputError(f"{file}: row {index + 1} is not a header; check --header-row")
    cells = [cell.strip() for cell in head[index]]
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    if file.header_row is None and ("." in "".join(numbers) or (index and numbers == cells)):
        raise InputError(
            f"{file}: row {index + 1} holds numbers, and no row above it names every column; "
            "mend the header, or set --header-row or --separator"
        )
    interpreter.passed_over["title row"] += sum(map(bool, filled[:index]))
    names = [cell or f"unnamed {place}" for place, cell in enumerate(cells, 1)]
    twice, times = Counter(names).most_common(1)[0]
    if times > 1:
        raise InputError(f"{file} has two columns named {twice!r}; rename one")
    return index, names


def _header_index(head: Sequence[Sequence[str]], filled: list[set[int]]) -> int:
    uses = Counter(column for row in filled for column in row)
    usual = {column for column, count in uses.items() if 2 * count > max(uses.values())}
    # A header names the columns that are in use, though an index column may go without.
    unnamed = {min(usual)} if len(usual) > 2 or not head[0][:1] or not head[0][0].strip() else set()
    full = [i for i, row in enumerate(filled) if row and row >= usual - unnamed]
    numeric = {i for i in full if any(_NUMBER.fullmatch(cell.strip()) for cell in head[i])}
    # In a narrow table a title fills the row too. Then the header is the row of words that
    # follows a gap or a comment, and that numbers follow.
    gaps = [i for i in range(10) if i < len(head) and (not filled[i] or head[i][0].startswith("#"))]
    late = [i + 1 for i in gaps if i + 1 in full and i + 1 not in numeric and i + 2 in numeric]
    return (late or full or [next(i for i, row in enumerate(filled) if row)])[0]


def without_empty_rows(frame: pl.DataFrame, interpreter: Interpreter) -> pl.DataFrame:
    """In a table of one column an empty row is a missing value, and stays."""
    if frame.width == 1 or any(c.dtype != pl.String and not c.has_nulls() for c in frame):
        return frame
    empty = pl.Series([True] * 1).new_from_index(0, frame.height)
    for column in frame:
        blank = column.is_null()
        empty &= blank | (column.str.strip_chars() == "") if column.dtype == pl.String else blank
        if not empty.any():
            return frame
    interpreter.passed_over["empty row"] += int(empty.sum())
    return frame.filter(~empty)


def without_footer(frame: pl.DataFrame, interpreter: Interpreter) -> pl.DataFrame:
    """Drop the last rows if they are totals, or lone remarks that appear nowhere above."""
    while frame.width == 1 and frame.height and frame.item(-1, 0) is None:
        frame = frame.head(-1)
    for _ in range(min(_MAX_FOOTER_ROWS, frame.height - 1)):
        row = zip(frame.columns, frame.row(-1), strict=True)
        cells = {name: cell for name, cell in row if cell is not None and str(cell).strip()}
        novel = {
            name: cell.strip()
            for name, cell in cells.items()
            if isinstance(cell, str) and cell not in frame[name].head(-1)
        }
        found = [text for text in novel.values() if _TOTAL.fullmatch(text)]
        if len(cells) == 1:
            found += [
                text for name, text in novel.items() if _is_remark(text, frame[name], frame.width)
            ]
        if not found:
            break
        interpreter.footers.append(found[0])
        frame = frame.head(-1)
    return frame


def _is_remark(text: str, column: pl.Series, width: int) -> bool:
    """Is a row's only cell a phrase that, in a narrow table, is unlike the cells above it?"""
    above = column.head(-1).tail(1000)
    if width == 1 and above.str.contains(r"\pL{4}").any():
        return False
    if width == 2 and above.str.contains(r"\pL.*\s|\s.*\pL").sum() > len(above) / 2:
        return False
    return bool(_REMARK.match(text) and re.search(r"[^\W\d]{2}|```", text))
