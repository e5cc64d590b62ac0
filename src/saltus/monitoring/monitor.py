"""`Monitor`: alarms on a stream of values or rows."""

import hashlib
import os
import warnings
from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from numbers import Integral, Real
from typing import Any

import numpy as np

from saltus.basics import wording
from saltus.basics.arrays import Floats
from saltus.drift.reference import Reference
from saltus.errors import InputError, require_choice
from saltus.inference.dependence import DEPENDENCE
from saltus.monitoring import clock
from saltus.monitoring.events import Alarm, Return
from saltus.monitoring.feeds import as_table, partners_in
from saltus.monitoring.learning import MIN_REFERENCE_ROWS, Lesson, learn
from saltus.monitoring.panel import Panel
from saltus.monitoring.priming import Settings
from saltus.monitoring.seasons import FEWEST_DAYS, Calendar
from saltus.monitoring.timing import Timing
from saltus.monitoring.watcher import Watcher
from saltus.sources.arguments import Data
from saltus.sources.columns import for_counting
from saltus.sources.kinds.reading import Expectation
from saltus.sources.names import Names
from saltus.sources.table import Table, rows_in
from saltus.storage import archive

_RUN_LENGTHS = (50, 1e15)
_MAX_ADOPT_AFTER = 1_000_000
_KEPT_RETURNS = 10_000


class Monitor:
    """Watch a stream, and raise one alarm for each change.

    Args:
        reference: Values, a table, a file or a `Reference`, with its rows in their natural order.
        run_length: The mean number of rows between false alarms, for all columns together. With a
            time, it may be a `timedelta` or a duration such as "30d" or "12h".
        time: The column of times, from which daily and weekly cycles are learned. The default is
            the table's one timestamp; False is none.
        joint: Also watch how the columns relate, in pairs.
        adopt_after: If a change lasts this many rows past its alarm, they become the reference.
        columns, exclude, dependence: As for `compare`.

    Attributes:
        columns: The reference's columns in order, watched or not.
        count: How many rows have been seen.
        returns: The latest returns to the reference, oldest first.
        notes: Which cycles were learned, or why none could be.

    Raises:
        InputError: If the reference cannot be read, or an option does not fit it.

    Examples:
        >>> import numpy as np, saltus
        >>> rng = np.random.default_rng(0)
        >>> monitor = saltus.Monitor(rng.normal(size=5000))
        >>> (alarm,) = monitor.update(rng.normal(3, 1, 500))
        >>> alarm.index < 20, alarm.severity
        (True, 'major')

    References:
        Page (1954). Continuous inspection schemes. Biometrika 41, 100-115.
    """

    def __init__(
        self,
        reference: Data | Reference,
        run_length: float | str | timedelta = 10_000,
        *,
        time: str | bool | None = None,
        joint: bool = False,
        adopt_after: int | None = None,
        columns: Names = None,
        exclude: Names = None,
        dependence: str = "auto",
    ) -> None:
        require_choice("dependence", dependence, DEPENDENCE)
        _require_adoptable(adopt_after)
        lesson = learn(reference, columns, exclude, time, joint)
        self.run_length = _in_rows(run_length, lesson)
        self.adopt_after = adopt_after
        self.dependence = dependence
        self.columns = lesson.columns
        self.count = 0
        #: Of the options and the reference. Checkpoints hold it, so it is part of the format.
        self.digest = _digest(lesson, self.run_length, adopt_after, time, joint)

        settings = Settings(self.run_length, adopt_after or 0, dependence)
        calendar = None if lesson.seconds is None else Calendar.of(lesson.seconds)
        panel = Panel.of(lesson, settings, joint, calendar)
        self._timing = Timing.of(lesson, is_required=time is not None)
        # A time that was not asked for may be absent from the stream, which its first rows show.
        is_unsure = panel.cycles and time is None
        self._without_time = Panel.of(lesson, settings, joint, None) if is_unsure else None
        self._start(panel)

        shortfall = _shortfall(lesson, calendar)
        if shortfall and time is not None:
            warnings.warn(shortfall, stacklevel=2)
        self.notes = [*filter(None, [shortfall]), *_on_cycles(panel)]
        self.notes += [f"{name!r} tells the time, so it is not watched" for name in lesson.clocks]

    def update(self, values: float | Data | None) -> list[Alarm]:
        """Take in more of the stream. If this fails, nothing has changed.

        Args:
            values: One value, one row as a mapping, or many of either. A `Path` is read as a file,
                but a string is a label.

        Returns:
            The alarms that these rows raised.

        Raises:
            InputError: If a watched column is absent, or of another kind than the reference's.
        """
        only = self._only
        if only is None or type(values) is not only.plain_type:
            return self._update_otherwise(values)
        self.count += 1
        event = only.take_one(values)
        return self._sort_out([only.report(event, self.count - 1)]) if event else []

    @property
    def changed(self) -> list[str | None]:
        """The columns, and the relations, that have raised an alarm and not yet returned."""
        said = [one.watcher for one in self._panel.relations if not one.is_muted]
        return [watcher.name or None for watcher in [*self.watchers, *said] if watcher.changed_for]

    @property
    def watchers(self) -> list[Watcher]:
        return self._panel.watchers

    @property
    def time(self) -> str | None:
        """The name of the column of times."""
        return self._timing.name if self._timing else None

    @property
    def expectations(self) -> dict[str, Expectation]:
        """How each watched column, and the time, is to be read."""
        expected = {watcher.name: watcher.expectation for watcher in self.watchers}
        return expected | ({self._timing.name: self._timing.expectation} if self._timing else {})

    def adopt(self) -> None:
        """For each changed column or relation, take the rows since its alarm as the reference.

        Raises:
            InputError: If one of them has had under 30 rows since its alarm.
        """
        relations = [relation.watcher for relation in self._panel.relations]
        changed = [watcher for watcher in self.watchers + relations if watcher.changed_for]
        short = [watcher for watcher in changed if watcher.changed_for < MIN_REFERENCE_ROWS]
        if short:
            raise InputError(
                f"a new reference needs {MIN_REFERENCE_ROWS} rows since the alarm, and "
                f"{short[0].name or 'the stream'} has {short[0].changed_for}; update it further"
            )
        for watcher in changed:
            watcher.adopt()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `saltus.load` opens.

        Args:
            path: The file, which is replaced whole or not at all.
        """
        archive.write(path, {"type": "Monitor"} | self.state())

    def state(self) -> dict[str, Any]:
        """What is saved, as plain data."""
        names = ("run_length", "adopt_after", "dependence", "columns", "count", "digest", "notes")
        return {name: getattr(self, name) for name in names} | {
            "timing": self._timing and self._timing.state(),
            "panel": self._panel.state(),
            "without_time": self._without_time and self._without_time.state(),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Monitor:
        monitor = cls.__new__(cls)
        monitor.run_length, monitor.adopt_after = state["run_length"], state["adopt_after"]
        monitor.dependence, monitor.digest = state["dependence"], state["digest"]
        monitor.columns, monitor.notes = list(state["columns"]), list(state["notes"])
        monitor.count = int(state["count"])
        monitor._timing = state["timing"] and Timing.from_state(state["timing"])
        monitor._without_time = state["without_time"] and Panel.from_state(state["without_time"])
        monitor._start(Panel.from_state(state["panel"]))
        return monitor

    def __repr__(self) -> str:
        columns = wording.plural(len(self.watchers), "column")
        rows = wording.plural(self.count, "row")
        return f"<Monitor of {columns} after {rows}, {len(self.changed)} changed>"

    def _start(self, panel: Panel) -> None:
        self._panel = panel
        self.returns: list[Return] = []
        self._is_plain = not (panel.cycles or panel.relations)
        needs_time = self._timing and self._timing.is_required
        is_alone = self._is_plain and len(panel.watchers) == 1 and not needs_time
        self._only = panel.watchers[0] if is_alone else None

    def _update_otherwise(self, values: Any) -> list[Alarm]:
        if isinstance(values, np.generic):
            return self.update(np.array([values]) if values.dtype == np.float32 else values.item())
        if type(values) is int and self._only and self._only.plain_type is float:
            return self.update(float(values))
        if isinstance(values, Mapping) and self._is_plain_row(values):
            return self._update_row(values)
        return self._update_table(as_table(values, self.expectations, self.time))

    def _is_plain_row(self, row: Mapping[str, Any]) -> bool:
        is_timely = self._timing is None or self._timing.is_plain(row)
        are_typed = all(type(row.get(one.name)) is one.plain_type for one in self.watchers)
        return self._is_plain and is_timely and are_typed

    def _update_row(self, row: Mapping[str, Any]) -> list[Alarm]:
        events = []
        for watcher in self.watchers:
            if event := watcher.take_one(row[watcher.name]):
                events.append(watcher.report(event, self.count))
        self.count += 1
        if self._timing and (time := self._timing.take_one(row)):
            events = [replace(event, time=time) for event in events]
        return self._sort_out(events)

    def _update_table(self, table: Table) -> list[Alarm]:
        if not table.rows:
            return []
        axes = {watcher.name: watcher.marginal.axis for watcher in self.watchers}
        partners = partners_in(table, axes, self.columns)
        time = self._time_in(table)
        times = None
        if self._timing and time:
            times = self._timing.take(table.whole(time), are_needed=bool(self._panel.cycles))
        self._without_time = None  # its first rows have settled whether the stream has a time
        events: list[Alarm | Return] = []
        first = self.count
        for batch in table.batches(list(partners.values())):
            columns = {name: for_counting(batch[own]) for name, own in partners.items()}
            start = self.count - first
            seconds = None if times is None else times[start : start + rows_in(batch)]
            found = self._panel.take(columns, seconds, self.count)
            events += _timed(found, seconds, self.count)
            self.count += rows_in(batch)
        return self._sort_out(events)

    def _time_in(self, table: Table) -> str | None:
        """The table's name for the time, if the stream has one."""
        if self._timing is None:
            return None
        own = self._timing.column_in(table)
        if own is None and self._without_time:
            self.notes = [f"the stream has no {self._timing.name!r}, so no cycle is allowed for"]
            self._start(self._without_time)
        elif own is None and (self._panel.cycles or self._timing.is_required):
            raise InputError(f"values lacks the column {self._timing.name!r}, which is the time")
        return own

    def _sort_out(self, events: list[Alarm | Return]) -> list[Alarm]:
        self.returns += [event for event in events if isinstance(event, Return)]
        del self.returns[:-_KEPT_RETURNS]
        return [event for event in events if isinstance(event, Alarm)]


def _timed(
    events: list[Alarm | Return], seconds: Floats | None, first: int
) -> list[Alarm | Return]:
    if seconds is None:
        return events
    return [replace(one, time=clock.as_datetime(seconds[one.index - first])) for one in events]


def _require_adoptable(rows: object) -> None:
    is_valid = isinstance(rows, Integral) and MIN_REFERENCE_ROWS <= int(rows) <= _MAX_ADOPT_AFTER
    if rows is not None and not is_valid:
        raise InputError(
            f"adopt_after must be an integer from {MIN_REFERENCE_ROWS} to "
            f"{_MAX_ADOPT_AFTER:,}; got {rows!r}"
        )


def _in_rows(run_length: Any, lesson: Lesson) -> float:
    shown = repr(run_length)
    if isinstance(run_length, np.timedelta64):
        run_length = f"{run_length / np.timedelta64(1, 's')}s"
    if isinstance(run_length, str | timedelta):
        seconds = clock.duration_in_seconds(run_length)
        if lesson.rows_a_second is None:
            raise InputError(
                f"a run_length of {shown} needs the reference's times, to tell how many rows that "
                "is; give the table itself, and name its column of times with time="
            )
        run_length = seconds * lesson.rows_a_second
        shown += f", which is {run_length:,.0f} rows"
    shortest, longest = _RUN_LENGTHS
    if not (isinstance(run_length, Real) and shortest <= float(run_length) <= longest):
        raise InputError(f"run_length must lie between 50 and 1e15 rows; got {shown}")
    return float(run_length)


def _shortfall(lesson: Lesson, calendar: Calendar | None) -> str | None:
    """Why some cycle could not be learned."""
    if lesson.time is None:
        return None
    if calendar is None:
        return "no cycle is learned, since that needs the reference's own rows and times"
    lacking = [cycle for cycle in FEWEST_DAYS if cycle not in calendar.cycles]
    if not lacking:
        return None
    days = " and ".join(str(FEWEST_DAYS[cycle]) for cycle in lacking)
    return (
        f"the reference is too short to learn a {' or '.join(lacking)} cycle: it takes {days} days"
    )


def _on_cycles(panel: Panel) -> list[str]:
    notes = []
    for cycle in FEWEST_DAYS:
        has_it = {
            name: any(cycle in one.cycles for one in own) for name, own in panel.cycles.items()
        }
        if names := [name for name in has_it if has_it[name]]:
            notes.append(f"a {cycle} cycle is allowed for in {wording.plain(', '.join(names))}")
    return notes


def _digest(
    lesson: Lesson, run_length: float, adopt_after: int | None, time: object, joint: bool
) -> str:
    digest = hashlib.sha256(repr((run_length, adopt_after)).encode())
    for name, marginal in lesson.marginals.items():
        cells = marginal.axis.cells
        digest.update(name.encode())
        digest.update(cells.lows[cells.is_point].tobytes())
        digest.update(np.minimum(marginal.whole.sums, 2.0**62).astype(np.int64).tobytes())
    if time is not None or joint:
        digest.update(repr((time, joint)).encode())
    return digest.hexdigest()
