"""`Monitor`: alarms on a stream of values or rows."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Collection, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from saltus.basics import wording
from saltus.basics.compute import in_threads
from saltus.counting.marginals import Marginal
from saltus.drift.fitting import Screen
from saltus.drift.reference import Reference, open_reference
from saltus.errors import InputError, require_choice
from saltus.inference.dependence import DEPENDENCE
from saltus.monitoring.events import Alarm, Return
from saltus.monitoring.feeds import as_table, partners_in
from saltus.monitoring.watcher import Settings, Watcher
from saltus.sources.columns import for_counting
from saltus.sources.kinds.reading import Expectation
from saltus.sources.names import Names, choose_names, listed, name_filter
from saltus.sources.table import Table, rows_in
from saltus.storage import archive

MIN_REFERENCE_ROWS = 30
_MAX_ADOPT_AFTER = 1_000_000
_KEPT_RETURNS = 10_000


class Monitor:
    """Watch a stream, and raise one alarm for each lasting change.

    Args:
        reference: Values, a table, a file or a `Reference`.
        run_length: The mean number of rows between false alarms, for all columns together.
        adopt_after: If a change lasts this many rows past its alarm, they become the reference.
        columns, exclude, dependence: As for `compare`.

    Attributes:
        columns: The reference's columns in order, watched or not.
        count: How many rows have been seen.
        returns: The latest returns to the reference, oldest first.

    >>> rng = np.random.default_rng(0)
    >>> monitor = Monitor(rng.normal(size=5000))
    >>> [alarm.index < 20 for alarm in monitor.update(rng.normal(3, 1, 500))]
    [True]
    """

    def __init__(
        self,
        reference: Any,
        run_length: float = 10_000,
        *,
        adopt_after: int | None = None,
        columns: Names = None,
        exclude: Names = None,
        dependence: str = "auto",
    ) -> None:
        self._configure(run_length, adopt_after, dependence)
        self.columns, marginals = _fit(reference, columns, exclude)
        settings = self._settings_of_each(marginals.values())
        watchers = in_threads(lambda name: Watcher(name, marginals[name], settings), marginals)
        self._start(list(watchers), count=0)

    def update(self, values: Any) -> list[Alarm]:
        """Take a value, a row as a mapping, or many. If this fails, nothing has changed.

        Returns:
            The alarms that these rows raised.
        """
        only = self._only
        if only is None or type(values) is not only.plain_type:
            return self._update_otherwise(values)
        self.count += 1
        event = only.take_one(values)
        return self._sort_out([only.report(event, self.count - 1)]) if event else []

    @property
    def changed(self) -> list[str | None]:
        """The columns that have raised an alarm and not yet returned."""
        return [watcher.name or None for watcher in self.watchers if watcher.changed_for]

    @property
    def expectations(self) -> dict[str, Expectation]:
        """How each watched column is to be read."""
        return {watcher.name: watcher.expectation for watcher in self.watchers}

    def adopt(self) -> None:
        """For each changed column, take the rows since its alarm as the reference."""
        changed = [watcher for watcher in self.watchers if watcher.changed_for]
        if short := [watcher for watcher in changed if watcher.changed_for < MIN_REFERENCE_ROWS]:
            raise InputError(
                f"a new reference needs {MIN_REFERENCE_ROWS} rows since the alarm, and "
                f"{short[0].name or 'the stream'} has {short[0].changed_for}; update it further"
            )
        for watcher in changed:
            watcher.adopt()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `saltus.load` opens. It is replaced whole or not at all."""
        archive.write(path, {"type": "Monitor"} | self.state())

    def state(self) -> dict[str, Any]:
        """What is saved, as plain data."""
        return {
            "run_length": self.run_length,
            "adopt_after": self.adopt_after,
            "dependence": self.dependence,
            "columns": self.columns,
            "count": self.count,
            "watchers": [watcher.state() for watcher in self.watchers],
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Monitor:
        monitor = cls.__new__(cls)
        monitor._configure(state["run_length"], state["adopt_after"], state["dependence"])
        monitor.columns = list(state["columns"])
        marginals = [Marginal.from_state(saved["marginal"]) for saved in state["watchers"]]
        settings = monitor._settings_of_each(marginals)
        watchers = [
            Watcher.from_state(saved, marginal, settings)
            for saved, marginal in zip(state["watchers"], marginals, strict=True)
        ]
        monitor._start(watchers, int(state["count"]))
        return monitor

    def __repr__(self) -> str:
        columns = wording.plural(len(self.watchers), "column")
        rows = wording.plural(self.count, "row")
        return f"<Monitor of {columns} after {rows}, {len(self.changed)} changed>"

    def _configure(self, run_length: float, adopt_after: int | None, dependence: str) -> None:
        require_choice("dependence", dependence, DEPENDENCE)
        if not (isinstance(run_length, Real) and 50 <= float(run_length) <= 1e15):
            raise InputError(f"run_length must lie between 50 and 1e15; got {run_length!r}")
        if adopt_after is not None and not (
            isinstance(adopt_after, Integral)
            and MIN_REFERENCE_ROWS <= int(adopt_after) <= _MAX_ADOPT_AFTER
        ):
            raise InputError(
                f"adopt_after must be an integer from {MIN_REFERENCE_ROWS} to "
                f"{_MAX_ADOPT_AFTER:,}; got {adopt_after!r}"
            )
        self.run_length: float = run_length
        self.adopt_after: int | None = adopt_after
        self.dependence: str = dependence

    def _settings_of_each(self, marginals: Collection[Marginal]) -> Settings:
        """The columns share the false alarms, but a constant one has none to share."""
        varying = sum(np.count_nonzero(marginal.whole.sums) > 1 for marginal in marginals)
        return Settings(self.run_length * max(1, varying), self.adopt_after or 0, self.dependence)

    def _start(self, watchers: list[Watcher], count: int) -> None:
        self.watchers = watchers
        self.count = count
        self.returns = deque[Return](maxlen=_KEPT_RETURNS)
        self._only = watchers[0] if len(watchers) == 1 else None

    def _update_otherwise(self, values: Any) -> list[Alarm]:
        if isinstance(values, np.generic):
            return self.update(np.array([values]) if values.dtype == np.float32 else values.item())
        if type(values) is int and self._only and self._only.plain_type is float:
            return self.update(float(values))
        if isinstance(values, Mapping) and self._is_plain(values):
            return self._update_row(values)
        return self._update_table(as_table(values, self.expectations))

    def _is_plain(self, row: Mapping[str, Any]) -> bool:
        return all(type(row.get(one.name)) is one.plain_type for one in self.watchers)

    def _update_row(self, row: Mapping[str, Any]) -> list[Alarm]:
        events = []
        for watcher in self.watchers:
            if event := watcher.take_one(row[watcher.name]):
                events.append(watcher.report(event, self.count))
        self.count += 1
        return self._sort_out(events)

    def _update_table(self, table: Table) -> list[Alarm]:
        if not table.rows:
            return []
        axes = {watcher.name: watcher.marginal.axis for watcher in self.watchers}
        partners = partners_in(table, axes, self.columns)
        events: list[Alarm | Return] = []
        for batch in table.batches(list(partners.values())):
            for watcher in self.watchers:
                values = for_counting(batch[partners[watcher.name]])
                events += watcher.take_many(values, self.count)
            self.count += rows_in(batch)
        return self._sort_out(sorted(events, key=lambda event: event.index))

    def _sort_out(self, events: list[Alarm | Return]) -> list[Alarm]:
        self.returns.extend(event for event in events if isinstance(event, Return))
        return [event for event in events if isinstance(event, Alarm)]


def _of_rows(reference: Reference, name: str) -> Marginal:
    """A column's marginal, with only the dependence that a stream of such rows would have."""
    marginal = reference.marginals[name]
    whole = reference.arrangement.apply(marginal.whole, name)
    if reference.roles.cluster is None:
        whole = whole.without("clusters")
    return Marginal(marginal.axis, whole, None, marginal.largest_tie)


def _fit(data: Any, columns: Names, exclude: Names) -> tuple[list[str], dict[str, Marginal]]:
    """All of the reference's columns, and the marginals of those to watch."""
    reference = open_reference(data, name_filter(columns, exclude), listed(columns))
    offered = reference.columns if isinstance(reference, Reference) else list(reference.kinds)
    names = choose_names(offered, columns, exclude)
    if not isinstance(reference, Reference):
        screen = Screen(is_on=columns is None and len(names) > 1)
        reference = Reference.of(reference, names, screen=screen, seek_key=False)
    marginals = {name: _of_rows(reference, name) for name in names if name in reference.marginals}
    if not marginals:
        raise InputError(
            f"reference has no column to watch: {names[0]!r} is {reference.skipped[names[0]]}"
        )
    if reference.rows < MIN_REFERENCE_ROWS:
        raise InputError(
            f"reference needs at least {MIN_REFERENCE_ROWS} rows; got {reference.rows}"
        )
    return offered, marginals
