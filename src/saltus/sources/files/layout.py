"""Where the table lies in a grid of cells: below any titles, and above any footer."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import NamedTuple

import polars as pl

from saltus.errors import InputError
from saltus.sources.columns import Untyped
from saltus.sources.kinds.labels import MISSING
from saltus.sources.locations import File
from saltus.sources.names import is_unnamed, require_few, unnamed
from saltus.sources.parts.part import Notes, Wanted
from saltus.sources.parts.spool import Chunk

HEAD_ROWS = 200
_NUMBER = re.compile(r"[-+]?[\d.,]*\d(e[-+]?\d+)?", re.IGNORECASE)
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|average)\W*", re.IGNORECASE)
_REMARK = re.compile(r"#|```|\W*\w.*[\s:]|end\b", re.IGNORECASE)
_CAPTION = re.compile(r"[^\W\d][\w ]*: \S|(?i:(contact|author|\w+ed by):?$)")  # whatever follows
_MAX_TITLE_ROWS = 10  # in a table so narrow that they look like rows
_MAX_FOOTER_ROWS = 5
_ROWS_ABOVE = 1000  # that a footer is told from


class Header(NamedTuple):
    names: list[str]
    #: How many of the first rows it takes, with what is above it and any row of units.
    end: int

    @property
    def schema(self) -> dict[str, type[pl.String]]:
        """That of a `Grid`, which goes by place, since Polars takes some names for patterns."""
        return {str(place): pl.String for place in range(len(self.names))}


def find_header(head: Sequence[Sequence[str]], file: File, notes: Notes) -> Header:
    """The header among a grid's first rows."""
    head = [[cell.strip() for cell in row] for row in head]
    filled = [{i for i, cell in enumerate(row) if cell} for row in head]
    if not any(filled):
        raise InputError(f"{file} is empty")
    index = _header_index(head, filled) if file.header_row is None else file.header_row - 1
    if index >= len(head) or not filled[index]:
        raise InputError(f"{file}: row {index + 1} is not a header; check --header-row")
    cells = head[index]
    require_few(len(cells), str(file))
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    if file.header_row is None and ("." in "".join(numbers) or (index and numbers == cells)):
        raise InputError(
            f"{file}: row {index + 1} holds numbers, and no row above it names every column; "
            "mend the header, or set --header-row or --separator"
        )
    has_second = _has_second_header(head[index + 1 :], len(cells))
    if has_second and file.header_row is None:
        raise InputError(
            f"{file}: rows {index + 1} and {index + 2} both look like headers, as of names and "
            "units; say which has the names with --header-row"
        )
    notes.left_out["title row"] += sum(map(bool, filled[:index]))
    notes.left_out["row of units"] += has_second

    names = [cell or unnamed(place) for place, cell in enumerate(cells, 1)]
    twice, times = Counter(names).most_common(1)[0]
    if times > 1:
        raise InputError(f"{file} has two columns named {twice!r}; rename one")
    return Header(names, index + 1 + has_second)


def _header_index(head: Sequence[Sequence[str]], filled: list[set[int]]) -> int:
    uses = Counter(column for row in filled for column in row)
    usual = {column for column, count in uses.items() if 2 * count > max(uses.values())}
    # A header names the columns that are in use, though an index column may go without.
    has_index = len(usual) > 2 or 0 not in filled[0]
    named = usual - {min(usual)} if has_index else usual
    full = [i for i, row in enumerate(filled) if row and row >= named]
    numeric = {i for i in full if any(map(_NUMBER.fullmatch, head[i]))}
    # In a narrow table a title fills the row too. Then the header is the row of words that
    # follows a gap or a comment, and that numbers follow.
    top = range(min(_MAX_TITLE_ROWS, len(head)))
    gaps = [i for i in top if not filled[i] or head[i][0].startswith("#")]
    late = [i + 1 for i in gaps if i + 1 in full and i + 1 not in numeric and i + 2 in numeric]
    return (late or full or [next(i for i, row in enumerate(filled) if row)])[0]


def _has_second_header(rows: Sequence[Sequence[str]], width: int) -> bool:
    """Is the first of these rows all words that never come again, with numbers under some?"""
    rows = [row for row in rows if len(row) == width]
    if len(rows) < 3 or any(map(_NUMBER.fullmatch, rows[0])):
        return False
    over_numbers = over_labels = 0
    for cell, *below in zip(*rows, strict=True):
        values = [value for value in below if value.lower() not in MISSING]
        is_word = cell.lower() not in MISSING
        if is_word and cell in values:
            return False
        if 2 * sum(bool(_NUMBER.fullmatch(value)) for value in values) > len(values):
            over_numbers += is_word
        else:
            over_labels += cell not in below and 2 * len(set(values)) <= len(values)
    return over_numbers > 0 and over_numbers + over_labels > 1


class Grid(NamedTuple):
    """Rows of text below a header."""

    frame: pl.DataFrame
    #: The number of the line on which each ends.
    lines: pl.Series
    #: Says which are blank lines, without even a separator.
    is_blank: Callable[[], pl.Series] | None = None

    def without_footer(self, file: File, notes: Notes) -> Grid:
        """Without the last rows if they are empty, or totals, or remarks that are nowhere above."""
        filled = (~self._is_empty()).arg_true()
        kept = len(filled)
        while kept > max(len(filled) - _MAX_FOOTER_ROWS, 1):
            if not _is_footer(self.frame.head(filled[kept - 1] + 1)):
                break
            kept -= 1
        for line in self.lines.gather(filled[kept:]):
            notes.remarks.append(f"left out a footer: line {line:,} of {PurePath(str(file)).name}")
        rows = filled[kept - 1] + 1 if kept else 0
        notes.left_out["empty row"] += self.frame.height - rows - (len(filled) - kept)
        return self._replace(frame=self.frame.head(rows), lines=self.lines.head(rows))

    def chunk(self, header: Header, wanted: Wanted, notes: Notes, decimal: str | None) -> Chunk:
        """Without the empty rows that only set others apart, and any header that comes again."""
        frame = self.frame
        if frame.width > 1 and (is_spacer := self._is_empty()).any():
            # Where each column has gaps of its own, a row of gaps is a row like any other.
            if all(column.has_nulls() for column in frame.filter(~is_spacer)):
                is_spacer &= self.is_blank()[: frame.height] if self.is_blank else False
            notes.left_out["empty row"] += int(is_spacer.sum())
            frame = frame.filter(~is_spacer)
        if (is_header := _is_header(frame, header.names)).any():
            notes.left_out["repeated header"] += int(is_header.sum())
            frame = frame.filter(~is_header)
        named = zip(header.names, frame, strict=True)
        columns = {name: Untyped(column, decimal) for name, column in named if wanted(name)}
        return Chunk(frame.height, header.names, columns)

    def _is_empty(self) -> pl.Series:
        is_empty = pl.repeat(True, self.frame.height, eager=True)
        for column in self.frame:
            # Cells that sort between these begin with no space, which is far quicker to see.
            if not column.has_nulls() and column.is_between(pl.lit("!"), pl.lit("~")).all():
                return pl.repeat(False, len(column), eager=True)
            is_empty &= (column.str.strip_chars() == "").fill_null(True)
            if not is_empty.any():
                break
        return is_empty


def _is_header(frame: pl.DataFrame, names: list[str]) -> pl.Series:
    """The rows that spell all of the names, one of which is in no other row."""
    is_header = pl.repeat(True, frame.height, eager=True)
    counts = []
    for name, column in zip(names, frame, strict=True):
        if not is_unnamed(name) and is_header.any():
            is_name = (column == name).fill_null(False)
            is_header &= is_name
            counts.append(is_name.sum())
    return is_header & (len(counts) > 1 and is_header.sum() in counts and not is_header.all())


def _is_footer(frame: pl.DataFrame) -> bool:
    """Is the last row one of totals, or a lone remark?"""
    row = zip(frame.columns, frame.row(-1), strict=True)
    cells = {name: cell for name, cell in row if cell and cell.strip()}
    for name, cell in cells.items():
        above = frame[name].head(-1)
        is_remark = len(cells) == 1 and _is_remark(cell.strip(), above, frame.width)
        is_caption = _CAPTION.match(cell) and not above.str.contains(": ", literal=True).any()
        is_remark |= bool(is_caption) and name == frame.columns[0]
        if (is_remark or _TOTAL.fullmatch(cell.strip())) and cell not in above:
            return True
    return False


def _is_remark(text: str, above: pl.Series, width: int) -> bool:
    """Is a row's only cell a phrase that, in a narrow table, is unlike the cells above it?"""
    above = above.tail(_ROWS_ABOVE)
    if width == 1 and above.str.contains(r"\pL{4}").any():
        return False
    if width == 2 and above.str.contains(r"\pL.*\s|\s.*\pL").sum() > len(above) / 2:
        return False
    return bool(_REMARK.match(text) and re.search(r"[^\W\d]{2}|```", text))
