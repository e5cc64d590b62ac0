"""A monitor fed from lines of text, each of which it counts once, through restarts too."""

from collections.abc import Iterator
from dataclasses import dataclass

from saltus.errors import InputError
from saltus.monitoring.events import Alarm, Return
from saltus.monitoring.lines import Cells, LineReader
from saltus.monitoring.monitor import Monitor
from saltus.monitoring.place import Place
from saltus.sources.files.arrivals import MAX_LINE_CHARACTERS
from saltus.sources.locations import File
from saltus.sources.table import MemoryTable

_LINES_TO_FIND_FORMAT = 50
_MOST_BAD_LINES = 1000  # one after another
_FEWEST_BAD_LINES = 5  # fewer, added to a sound log, show no new format


@dataclass(frozen=True)
class BadLine:
    reason: str


type Event = Alarm | Return | BadLine


class Session:
    def __init__(self, monitor: Monitor, file: File, place: Place) -> None:
        self.monitor = monitor
        #: What a checkpoint should hold: while that is being sought, the place that it had.
        self.place = place
        self._file = file
        self._reader = LineReader(monitor.expectations, monitor.columns, file, monitor.time)
        if place.header is not None:
            self._reader.read(place.header)
        self._rows = self._faulty = 0  # without a bad cell, and with one
        self._is_resumed = monitor.count > 0
        self._skipped = 0  # lines since the last row
        self.restart()

    def restart(self) -> None:
        """Take what follows as an input from its start, which may repeat the last one's."""
        self._found: Place | None = Place(bad_lines=self.place.bad_lines, header=self.place.header)
        self._waiting: list[str] = []  # lines that cannot be judged until more have come

    def feed(self, lines: list[str], is_last: bool = False) -> list[tuple[int, Event]]:
        """Each event, with the number of its row's last line."""
        lines = self._unread(self._waiting + lines, is_last)
        if self._found is not None:
            self._waiting = lines
            return []

        rows, numbers, events = [], [], list[tuple[int, Event]]()
        start = 0
        while start < len(lines):
            length = self._reader.lines_of_row(lines, start) or int(is_last)
            if not length:
                break
            number = self.place.lines + start + length
            try:
                if (row := self._read("\n".join(lines[start : start + length]))) is not None:
                    rows.append(row)
                    numbers.append(number)
                    self._skipped = 0
            except InputError as error:
                events.append((number, BadLine(f"skipped, as {error}")))
                self._skipped += 1
            self._reader.require_columns()
            start += length
        self._waiting = lines[start:]
        self.place.add(lines[:start])
        self.place.header = self._reader.header_line

        events += self._watch(rows, numbers) if rows else []
        self.place.bad_lines += sum(isinstance(event, BadLine) for _, event in events)
        return sorted(events, key=lambda numbered: numbered[0])

    def require_rows(self, has_ended: bool) -> None:
        """Refuse an input of nothing but bad lines, which would otherwise pass for a calm one."""
        is_unknown = not self._reader.knows_format and self._found is None
        if is_unknown and (has_ended or self.place.lines >= _LINES_TO_FIND_FORMAT):
            raise InputError(
                f"{self._file} has no header or rows with the reference's columns; "
                "watch reads CSV, or JSON with one object a line"
            )
        bad = self._skipped + (0 if self._rows else self._faulty)
        is_all_bad = not self._rows and bad >= (_FEWEST_BAD_LINES if self._is_resumed else 1)
        if bad >= _MOST_BAD_LINES or (has_ended and is_all_bad):
            raise InputError(
                f"none of the last {bad:,} lines of {self._file} could be read; "
                "has its format changed?"
            )

    def _unread(self, lines: list[str], is_last: bool) -> list[str]:
        """Pass over the lines that the input has in common with the one that was read before."""
        found = self._found
        if found is None:
            return lines
        same, may_be_more = self.place.lines_in_common(found.lines, lines)
        found.add(lines[:same])
        if not may_be_more or (is_last and same < len(lines)):
            self.place, self._found = found, None
        return lines[same:]

    def _read(self, text: str) -> Cells | None:
        if len(text) > MAX_LINE_CHARACTERS:
            raise InputError(f"it is longer than {MAX_LINE_CHARACTERS >> 20} MB")
        return self._reader.read(text)

    def _watch(self, rows: list[Cells], numbers: list[int]) -> Iterator[tuple[int, Event]]:
        columns, faults = self._reader.values(rows)
        for row, reasons in faults.items():
            yield numbers[row], BadLine("; ".join(reasons))
        self._rows += len(rows) - len(faults)
        self._faulty += len(faults)
        first = self.monitor.count
        events: list[Alarm | Return] = [*self.monitor.update(MemoryTable(columns))]
        events += self.monitor.returns
        self.monitor.returns.clear()
        for event in sorted(events, key=lambda event: (event.index, event.column or "")):
            yield numbers[event.index - first], event
