"""Rows of CSV or JSON, as they arrive, as the values of the watched columns."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
import polars as pl

from saltus.basics import wording
from saltus.errors import InputError
from saltus.sources.columns import Column, Untyped, for_counting, is_missing
from saltus.sources.files.delimited import SEPARATORS, split_rows
from saltus.sources.kinds.census import Census
from saltus.sources.kinds.deciding import Hints, decide
from saltus.sources.kinds.labels import as_labels
from saltus.sources.kinds.reading import Expectation
from saltus.sources.kinds.surveying import survey
from saltus.sources.locations import File
from saltus.sources.names import match_names
from saltus.sources.parts.nested import flat_record

#: The text of each watched column, in their order.
type Cells = list[str | None]
MAX_ROW_LINES = 100


class LineReader:
    """Reads text as `compare` does, but finds the header by the reference's names for it."""

    def __init__(
        self, expected: Mapping[str, Expectation], columns: list[str], file: File, time: str | None
    ) -> None:
        """`expected` has the watched columns and any `time`; `columns` are all the reference's."""
        self._expected = expected
        self._names = tuple(expected)
        self._watched = [name for name in expected if name != time]
        self._times = [name for name in expected if name == time]
        self._columns = columns
        self._file = file
        self._header: list[str] | None = None
        self._places: list[int | None] = []
        self._separator = file.separator or ","
        self._censuses: dict[str, Census] = defaultdict(Census)
        self._absent: list[str] = []
        self._sign_of_header = _cell_that_names(self._watched[:3], file.separator or SEPARATORS)
        self.header_line: str | None = None

    @property
    def knows_format(self) -> bool:
        return self._header is not None

    def require_columns(self) -> None:
        if self._absent:
            raise InputError(
                f"{self._file} lacks the column {self._absent[0]!r}; leave it out with --exclude"
            )

    def lines_of_row(self, lines: Sequence[str], start: int) -> int | None:
        """How many lines the row at `start` takes; None if its quote may yet be closed."""
        if not self._header or lines[start].count('"') % 2 == 0:
            return 1
        text = "\n".join(lines[start : start + MAX_ROW_LINES])
        with suppress(InputError):
            rows, _ = split_rows(text, self._separator, 1, self._file, most=1)
            if rows or len(lines) - start < MAX_ROW_LINES:
                return len(rows[0].lines) if rows else None
        return 1

    def read(self, text: str) -> Cells | None:
        """A row; or None for a header or a blank line. A bad one raises an `InputError`."""
        if text.lstrip().startswith("{"):
            row = self._from_json(text)
            self._header = self._header or []
            return row
        if not text.strip():  # in a table of one column, that is a missing value
            return [None] * len(self._names) if len(self._header or ()) == 1 else None
        if self._header is None:
            return self._first(text)
        if self._sign_of_header.search(text) and self._takes_as_header(text):
            return None
        if not self._header:
            raise InputError("it is not a JSON object")
        cells, width = self._split(text, self._separator), len(self._header)
        if len(cells) < width or any(cells[width:]):
            raise InputError(f"it has {wording.plural(len(cells), 'field')}, not {width}")
        return [None if place is None else cells[place] or None for place in self._places]

    def values(self, rows: Sequence[Cells]) -> tuple[dict[str, Column], dict[int, list[str]]]:
        """The rows as columns; and by row, what was wrong with its cells."""
        columns = zip(self._names, zip(*rows, strict=True), strict=True)
        texts = {name: pl.Series(values=cells, dtype=pl.String) for name, cells in columns}
        for name, text in texts.items():
            self._censuses[name] += survey(Untyped(text))[0]
        # A stream cannot wait for a number that shows its decimal mark.
        decimal = self._file.decimal or ("," if self._separator == ";" else ".")
        hints = Hints(decimal=decimal, date_format=self._file.date_format, keeps_kinds=True)
        # A time may be a number, whatever the reference's are.
        counted = {name: Expectation("numeric") for name in self._times if self._is_counted(name)}
        readings = decide(self._censuses, {**self._expected, **counted}, hints, str(self._file))

        values = {name: for_counting(readings[name].apply(texts[name])) for name in texts}
        for time in self._times:
            if not self._censuses[time].present:
                del values[time]
        faults: dict[int, list[str]] = defaultdict(list)
        for name, column in values.items():
            if name in self._times or (isinstance(column, np.ndarray) and readings[name].note):
                gaps = np.flatnonzero(is_missing(column))
                wanted = "a time" if name in self._times else "a number"
                for row, word in zip(gaps.tolist(), as_labels(texts[name][gaps], ()), strict=True):
                    if word is not None:
                        fault = f"{name} is {wording.quoted(word)}, not {wanted}"
                        faults[row].append(f"{fault}, and counts as missing")
        return values, faults

    def _is_counted(self, name: str) -> bool:
        return 2 * self._censuses[name].numbers > self._censuses[name].present

    def _first(self, line: str) -> Cells | None:
        if self._takes_as_header(line):
            return None
        # With no header, as from the middle of a log, the columns are in the reference's order.
        for separator, cells in self._splits(line).items():
            if len(cells) == len(self._columns):
                row: Cells = [cells[self._columns.index(name)] for name in self._names]
                if self._has_its_numbers(row):
                    self._take_header(self._columns, separator)
                    return row
        raise InputError(
            f"it is not a header with the reference's columns, such as {min(self._names)!r}"
        )

    def _takes_as_header(self, line: str) -> bool:
        """Take a line as the header, if it names watched columns."""
        splits = self._splits(line)
        named = {mark: match_names(self._watched, cells) for mark, cells in splits.items()}
        separator = max(named, key=lambda mark: len(named[mark]))
        cells = splits[separator]
        # A label may spell a column's name, so in mid-stream a line must name them all, or
        # lack the numbers that a row has.
        has_numbers = any(one.kind == "numeric" for one in self._expected.values())
        is_wordy = has_numbers and not any(re.match(r"[-+.,]?\d", cell) for cell in cells)
        has_all = len(named[separator]) == len(self._watched)
        is_whole = has_all and len(match_names(self._columns, cells)) > 1
        if not named[separator] or not (self._header is None or is_wordy or is_whole):
            return False
        self._take_header(cells, separator)
        self.header_line = line
        return True

    def _splits(self, line: str) -> dict[str, list[str]]:
        return {mark: self._split(line, mark) for mark in self._file.separator or SEPARATORS}

    def _take_header(self, header: list[str], separator: str) -> None:
        found = match_names(self._names, header)
        self._header = header
        self._places = [header.index(found[n]) if n in found else None for n in self._names]
        self._absent = [name for name in self._watched if name not in found]
        # In a table of one column, a comma is within a value.
        self._separator = separator if len(header) > 1 or self._file.separator else "\t"

    def _has_its_numbers(self, row: Cells) -> bool:
        """Has a row numbers where they are expected, and no words there, as a title would?"""
        pairs = zip(row, self._expected.values(), strict=True)
        cells = [cell for cell, expected in pairs if expected.kind == "numeric"]
        census, _ = survey(Untyped(pl.Series(values=cells, dtype=pl.String)))
        return 0 < census.numbers == census.present

    def _from_json(self, line: str) -> Cells:
        try:
            record = flat_record(json.loads(line))
        except (ValueError, RecursionError) as error:
            raise InputError(f"it is not valid JSON ({getattr(error, 'msg', error)})") from None
        partners = _partners(self._names, tuple(record))
        if not partners:
            raise InputError("it has none of the reference's columns")
        values = (record.get(partners.get(name, name)) for name in self._names)
        return [None if v is None else str(v).encode(errors="replace").decode() for v in values]

    def _split(self, text: str, separator: str) -> list[str]:
        cells = text.split(separator)
        if '"' in text or separator == " ":  # spaces in a row are one separator
            rows, _ = split_rows(text, separator, 1, self._file)
            if not rows:
                raise InputError("a quote is opened and never closed")
            cells = rows[0].cells
        return [cell.strip() for cell in cells]


def _cell_that_names(names: Sequence[str], separators: str) -> re.Pattern[str]:
    """A cell that ends in one of these names, however it is spelt. Only a header may have one."""
    spellings = (r"[\W_]*".join(re.findall(r"[^\W_]", name)) for name in names)
    return re.compile(rf"(?:{'|'.join(spellings)})[\W_]*(?:[{re.escape(separators)}]|$)", re.I)


@lru_cache(maxsize=64)
def _partners(wanted: tuple[str, ...], offered: tuple[str, ...]) -> dict[str, str]:
    return match_names(wanted, offered)
