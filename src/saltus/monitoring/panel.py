"""All that watches a table: its columns, less their cycles, and their relations."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from saltus.basics.arrays import Floats
from saltus.basics.compute import in_threads
from saltus.counting.marginals import Marginal
from saltus.monitoring.cycles import Cycle, cycle_from_state, fit_cycles
from saltus.monitoring.events import Alarm, Return
from saltus.monitoring.learning import Lesson
from saltus.monitoring.priming import Settings, serial_effect
from saltus.monitoring.relations import Grouping, Relation, cells_of, fit_relations
from saltus.monitoring.seasons import Calendar, slots_of
from saltus.monitoring.watcher import OnCycle, Watcher
from saltus.monitoring.waves import waves_of
from saltus.sources.columns import Column


class _Steady(NamedTuple):
    """A column of the reference, less any cycle."""

    name: str
    marginal: Marginal
    rows: Column | None
    cycles: list[Cycle]

    @classmethod
    def of(cls, name: str, lesson: Lesson, calendar: Calendar | None) -> _Steady:
        rows = lesson.series.get(name)
        if calendar is None or rows is None:
            return cls(name, lesson.marginals[name], rows, [])
        cycles, rows = fit_cycles(rows, calendar)
        marginal = Marginal.of_values(rows) if cycles else lesson.marginals[name]
        return cls(name, marginal, rows, cycles)


@dataclass(eq=False)
class Panel:
    watchers: list[Watcher]
    cycles: dict[str, list[Cycle]] = field(default_factory=dict)
    relations: list[Relation] = field(default_factory=list)
    groupings: dict[str, Grouping] = field(default_factory=dict)

    @classmethod
    def of(
        cls, lesson: Lesson, settings: Settings, joint: bool, calendar: Calendar | None
    ) -> Panel:
        """`settings` has the run length of the whole. With a calendar, cycles are learned."""
        # The columns share the false alarms, and half go to any relations. A constant has none.
        names = [name for name in lesson.marginals if name not in lesson.clocks]
        varying = sum(
            int(np.count_nonzero(lesson.marginals[name].whole.sums) > 1) for name in names
        )
        joint = joint and varying > 1
        each = settings._replace(run_length=settings.run_length * max(1, varying) * (1 + joint))

        columns = list(in_threads(lambda name: _Steady.of(name, lesson, calendar), names))
        serial = sum(serial_effect(one.marginal) > 1 for one in columns)
        if settings.dependence == "auto" and 2 * serial > varying:
            each = each._replace(dependence="serial")

        def watch(one: _Steady) -> Watcher:
            in_order = one.cycles or one.name not in lesson.unordered
            raw = lesson.series[one.name] if one.cycles else None
            return Watcher(one.name, one.marginal, each, one.rows if in_order else None, raw)

        cycles = {one.name: one.cycles for one in columns if one.cycles}
        panel = cls(list(in_threads(watch, columns)), cycles)
        if joint:
            panel.groupings = {one.name: Grouping(one.marginal) for one in panel.watchers}
            series = {one.name: one.rows for one in columns if one.rows is not None}
            groups = {name: panel.groupings[name].groups(rows) for name, rows in series.items()}
            panel.relations = fit_relations(
                groups, settings._replace(run_length=2 * settings.run_length)
            )
        return panel

    def take(
        self, batch: Mapping[str, Column], seconds: Floats | None, index: int
    ) -> list[Alarm | Return]:
        """The events of these rows in order. `index` is the row of the first."""
        slots = slots_of(seconds) if self.cycles and seconds is not None else None
        changed = {watcher.name or None for watcher in self.watchers if watcher.changed_for}
        events: list[Alarm | Return] = []
        groups = {}
        for watcher in self.watchers:
            values, on_cycle = batch[watcher.name], None
            if slots is not None and watcher.name in self.cycles:
                idle = [cycle.is_idle(values, slots) for cycle in self.cycles[watcher.name]]
                on_cycle = OnCycle(values, slots, self._waves[watcher.name], np.any(idle, axis=0))
                for cycle in self.cycles[watcher.name]:
                    values = cycle.adjust(values, slots, index)
            if self.relations:
                groups[watcher.name] = self.groupings[watcher.name].groups(values)
            events += watcher.take_many(values, index, on_cycle)
        for relation in self.relations:
            own = relation.watcher.take_many(cells_of(groups, relation.columns), index)
            events += [replace(event, columns=relation.columns) for event in own]
        events.sort(key=lambda event: event.index)
        return self._without_echoes(events, changed) if self.relations else events

    def state(self) -> dict[str, Any]:
        return {
            "watchers": [watcher.state() for watcher in self.watchers],
            "cycles": [[name, [*map(asdict, own)]] for name, own in self.cycles.items()],
            "relations": [relation.state() for relation in self.relations],
            "groupings": [[name, one.marginal.state()] for name, one in self.groupings.items()],
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Panel:
        return cls(
            [*map(Watcher.from_state, state["watchers"])],
            {name: [*map(cycle_from_state, own)] for name, own in state["cycles"]},
            [*map(Relation.from_state, state["relations"])],
            {name: Grouping(Marginal.from_state(one)) for name, one in state["groupings"]},
        )

    @cached_property
    def _waves(self) -> dict[str, Floats]:
        return {name: waves_of(own) for name, own in self.cycles.items()}

    def _without_echoes(
        self, events: list[Alarm | Return], changed: set[str | None]
    ) -> list[Alarm | Return]:
        """A changed column changes its joint tables too, which is no news."""
        relations = {relation.columns: relation for relation in self.relations}
        said = []
        for event in events:
            if event.columns is None:
                (changed.add if isinstance(event, Alarm) else changed.discard)(event.column)
            elif isinstance(event, Alarm):
                relations[event.columns].is_muted = not changed.isdisjoint(event.columns)
            if event.columns is None or not relations[event.columns].is_muted:
                said.append(event)
        return said
