"""A monitor fed from lines of text, with a place in them that survives a restart."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from saltus.errors import InputError
from saltus.monitoring.events import Alarm, Return
from saltus.monitoring.lines import Cells, LineReader
from saltus.monitoring.monitor import Monitor
from saltus.sources.files.arrivals import MAX_LINE_CHARACTERS
from saltus.sources.locations import File
from saltus.sources.table import MemoryTable

_OPENING_LINES = 1000
_LINES_TO_FIND_FORMAT = 50


@dataclass(frozen=True)
class BadLine:
    reason: str


Event: TypeAlias = Alarm | Return | BadLine


@dataclass
class Place:
    """How far the input has been read."""

    lines: int = 0
    bad_lines: int = 0
    #: A checksum for each of the first lines, by which the same input is known again.
    opening: list[int] = field(default_factory=list)
    #: The line that showed the format, for an input that carries on without repeating it.
    header: str | None = None


class Session:
    def __init__(self, monitor: Monitor, file: File, place: Place) -> None:
        self.monitor = monitor
        self.place = place
        self._file = file
        self._reader = LineReader(monitor.expectations, monitor.columns, file)
        self._open_row: list[str] = []  # the lines of a row whose quote is not closed yet
        # While the input repeats the last one's opening, it may be that input again.
        self._held: list[str] | None = [] if place.lines else None
        self._to_skip = 0

    @property
    def resuming(self) -> bool:
        return self._held is not None or self._to_skip > 0

    def feed(self, lines: list[str], is_last: bool = False) -> list[tuple[int, Event]]:
        """Each event, with the number of its row's last line."""
        lines = self._open_row + self._unread(lines)
        rows, numbers, events = [], [], list[tuple[int, Event]]()
        start = 0
        while start < len(lines):
            length = self._reader.lines_of_row(lines, start) or int(is_last)
            if not length:
                break
            self._pass(lines[start : start + length])
            try:
                if (row := self._read("\n".join(lines[start : start + length]))) is not None:
                    rows.append(row)
                    numbers.append(self.place.lines)
            except InputError as error:
                events.append((self.place.lines, BadLine(f"skipped, as {error}")))
            self._require_format()
            start += length
        self._open_row = lines[start:]

        events += self._watch(rows, numbers) if rows else []
        self.place.bad_lines += sum(isinstance(event, BadLine) for _, event in events)
        return sorted(events, key=lambda numbered: numbered[0])

    def finish(self) -> None:
        if not self._reader.knows_format and not self.resuming:
            raise InputError(
                f"{self._file} has no header or rows with the reference's columns; "
                "watch reads CSV, or JSON with one object a line"
            )

    def _pass(self, lines: list[str]) -> None:
        self.place.lines += len(lines)
        if room := _OPENING_LINES - len(self.place.opening):
            self.place.opening += [zlib.crc32(line.encode()) for line in lines[:room]]

    def _read(self, text: str) -> Cells | None:
        if len(text) > MAX_LINE_CHARACTERS:
            raise InputError(f"it is longer than {MAX_LINE_CHARACTERS >> 20} MB")
        known = self._reader.knows_format
        row = self._reader.read(text)
        if not known and self._reader.knows_format:
            self.place.header = text if row is None else None
        return row

    def _watch(self, rows: list[Cells], numbers: list[int]) -> Iterator[tuple[int, Event]]:
        columns, faults = self._reader.values(rows)
        for row, reasons in faults.items():
            yield numbers[row], BadLine("; ".join(reasons))
        first = self.monitor.count
        events: list[Alarm | Return] = [*self.monitor.update(MemoryTable(columns))]
        events += self.monitor.returns
        self.monitor.returns.clear()
        order = {name or None: place for place, name in enumerate(columns)}
        for event in sorted(events, key=lambda event: (event.index, order[event.column])):
            yield numbers[event.index - first], event

    def _require_format(self) -> None:
        if self._reader.absent:
            raise InputError(
                f"{self._file} lacks the column {self._reader.absent[0]!r}; "
                "leave it out with --exclude"
            )
        if not self._reader.knows_format and self.place.lines >= _LINES_TO_FIND_FORMAT:
            self.finish()

    def _unread(self, lines: list[str]) -> list[str]:
        """Pass over what the checkpoint covers, if this is the same input; else carry on."""
        if self._held is not None:
            lines = self._held + lines
            opening = self.place.opening
            same = all(map(_has_checksum, lines, opening))
            if same and len(lines) < len(opening):
                self._held = lines
                return []
            header = self.place.header
            self._held = None
            if same:
                self._to_skip = self.place.lines
            else:
                self.place = Place(bad_lines=self.place.bad_lines, header=header)
            if header is not None:
                self._reader.read(header)
        skipped = min(self._to_skip, len(lines))
        self._to_skip -= skipped
        return lines[skipped:]


def _has_checksum(line: str, checksum: int) -> bool:
    """In files of version 1, checksums take in any byte-order mark and carriage return."""
    spellings = (f"{mark}{line}{end}" for mark in ("", "\ufeff") for end in ("", "\r"))
    return any(zlib.crc32(spelling.encode()) == checksum for spelling in spellings)
