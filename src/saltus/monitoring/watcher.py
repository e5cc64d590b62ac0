"""The monitor of one column."""

import math
from collections import deque
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from saltus.basics.arrays import Array, Floats, Ints, Mask
from saltus.basics.compute import frozen
from saltus.counting.marginals import Marginal
from saltus.drift.limits import Limits
from saltus.inference.charts import chart_of
from saltus.monitoring import detector
from saltus.monitoring.detector import POOL
from saltus.monitoring.events import Alarm, Return, counts_of
from saltus.monitoring.memory import saved_memory
from saltus.monitoring.priming import Series, Settings, fits, primed, resumed
from saltus.monitoring.symbols import Symbols
from saltus.monitoring.waves import is_a_wave
from saltus.partitions import hashing
from saltus.render.records import WatchedColumn
from saltus.sources.columns import Column, for_counting
from saltus.sources.kinds.reading import Expectation, read_label
from saltus.sources.parts.values import as_column
from saltus.storage.archive import require

_ROWS_IN_VIEW = 500


class OnCycle(NamedTuple):
    """What a watcher needs to know of rows whose cycle was taken out."""

    raw: Column
    slots: Ints
    waves: Floats
    is_idle: Mask

    def after(self, rows: int) -> OnCycle:
        return OnCycle(self.raw[rows:], self.slots[rows:], self.waves, self.is_idle[rows:])


class Watcher:
    def __init__(
        self,
        name: str,
        marginal: Marginal,
        settings: Settings,
        series: Column | None = None,
        raw: Column | None = None,
    ) -> None:
        """`series` are the reference's values in order; and `raw` the same with their cycle."""
        self.name = name
        self._settings = settings
        self._labels_seen = deque[Any](maxlen=max(POOL, settings.adopt_after))
        # Under a cycle, the slots and the numbers of the last rows that were not skipped as idle.
        self._slots_seen, self._rows_seen = np.zeros(0, np.int16), np.zeros(0, np.int64)
        self._prime(marginal, series, raw)

    @property
    def changed_for(self) -> int:
        """The rows since the last alarm, or 0 while the column is as its reference."""
        return int(self.memory["changed_for"][0])

    def take_one(self, value: Any) -> int:
        """The event that a value of exactly the type `plain_type` causes, or 0."""
        if self._labels is None:
            return detector.step(self._symbol_of(value), value, self.banks, self.memory)
        if value in self._labels:
            symbol = self._symbol_of(value)
            code = float(symbol)
        else:
            value = read_label(value, self.expectation.kept)
            (symbol,), (code,) = (one.tolist() for one in self._coded(as_column([value], "value")))
        self._labels_seen.append(value)
        return detector.step(symbol, code, self.banks, self.memory)

    def take_many(
        self, column: Column, index: int, cycle: OnCycle | None = None
    ) -> list[Alarm | Return]:
        """The events that these values cause. `index` is the row of the first."""

        def keep(start: int, stop: int, skips_idle: bool) -> None:
            if cycle is None:
                self._keep_labels(column[start:stop])
                return
            rows = start + np.flatnonzero(~(is_idle[start:stop] & skips_idle))
            self._keep_labels(column[rows])
            slots = cycle.slots[rows[-POOL:]].astype(np.int16)
            self._slots_seen = np.append(self._slots_seen, slots)[-POOL:]
            self._rows_seen = np.append(self._rows_seen, index + rows[-POOL:])[-POOL:]

        reports: list[Alarm | Return] = []
        series, kept = self._series(column, cycle.raw if cycle else None), 0
        is_idle = frozen(cycle.is_idle if cycle else np.zeros(len(column), bool), bool)
        skips_idle = self._skips_idle  # which only an event changes
        for position, event in detector.events(*series, is_idle, self.banks, self.memory):
            keep(kept, position + 1, skips_idle)
            kept, skips_idle = position + 1, self._skips_idle
            if event == detector.ALARM and cycle and self._carries_on(cycle.waves):
                continue
            reports.append(self.report(event, index + position))
            if event == detector.ADOPT:  # the values after it need the new axis
                rest = cycle.after(kept) if cycle else None
                return reports + self.take_many(column[kept:], index + kept, rest)
        keep(kept, len(column), skips_idle)
        return reports

    def report(self, event: int, index: int) -> Alarm | Return:
        if event == detector.ADOPT:
            self.adopt()
        if event != detector.ALARM:
            return Return(index, self.name or None, adopted=event == detector.ADOPT)
        span = min(int(self.memory["span"][0]), index + 1)
        start = int(self._rows_seen[-span]) if span <= len(self._rows_seen) else index - span + 1
        severity = Limits().grade(self.memory["psi"][0])
        return Alarm(index, start, self.name or None, severity, self._last(span), self.marginal)

    def adopt(self) -> None:
        """Take the rows since the alarm as the reference."""
        rows = min(self.changed_for, max(POOL, self._settings.adopt_after))
        values = for_counting(as_column(self._last(rows), "values"))
        before = self.memory
        self._prime(Marginal.of_values(values), values)
        self.memory["has_adopted"] = True
        for run in ("longest_repeat", "longest_gap"):  # rows less their cycle no longer show these
            self.memory[run] = np.maximum(self.memory[run], before[run])

    def view(self, rows: int) -> WatchedColumn:
        """The latest of the stream's `rows` beside the reference, to be drawn."""
        chart = None
        if rows:
            chart = chart_of(counts_of(self._last(min(rows, _ROWS_IN_VIEW)), self.marginal), [])
        return WatchedColumn(self.name, self.changed_for > 0, chart)

    def state(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "marginal": self.marginal.state(),
            "settings": self._settings,
            "banks": self.banks,
            "memory": self.memory,
            "recent": list(self._labels_seen),
            "slots": self._slots_seen,
            "rows": self._rows_seen,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Watcher:
        marginal, settings = Marginal.from_state(state["marginal"]), Settings(*state["settings"])
        if state["banks"] is None:  # format 1 kept other sums, which the recent rows give anew
            watcher = cls(state["name"], marginal, settings)
            recent = for_counting(as_column(state["recent"], "recent"))
            resumed(*watcher._coded(recent), state["changed_for"], watcher.banks, watcher.memory[0])
            watcher._keep_labels(recent)
            return watcher
        watcher = cls.__new__(cls)
        watcher.name, watcher._settings = state["name"], settings
        watcher._labels_seen = deque(state["recent"], max(POOL, settings.adopt_after))
        watcher._slots_seen, watcher._rows_seen = state["slots"], state["rows"]
        watcher._aim_at(marginal)
        watcher.banks = np.array(state["banks"], np.float32, order="C")
        watcher.memory = saved_memory(state["memory"])
        require(fits(watcher.banks, watcher.memory[0], watcher._symbols), "the sums")
        return watcher

    @property
    def _skips_idle(self) -> bool:
        return bool(self.changed_for or self.memory["has_adopted"][0])

    def _prime(self, marginal: Marginal, series: Column | None, raw: Column | None = None) -> None:
        self._aim_at(marginal)
        coded = None if series is None else self._series(series, raw)
        self.banks, self.memory = primed(marginal, self._symbols, self._settings, coded)

    def _aim_at(self, marginal: Marginal) -> None:
        self.marginal = marginal
        self._symbols = Symbols.of(marginal)
        # A missing word is a label only if the reference has it, however the stream is batched.
        any_value = Expectation("categorical", takes_numbers=True)
        self.expectation = replace(marginal.expectation or any_value, has_missing=True)
        self._labels = None if marginal.axis.kind == "numeric" else set(marginal.axis.cells.labels)
        self.plain_type: type | None = None
        # One value at a time, Python's own lookups are quicker than the axis's.
        if lookup := marginal.axis.scalar_lookup(self._symbols.of_cell):
            self.plain_type, self._symbol_of = lookup

    def _series(self, column: Column, raw: Column | None) -> Series:
        symbols, values = self._coded(column)
        return Series(symbols, values, values if raw is None else self._coded(raw)[1])

    def _coded(self, column: Column) -> tuple[Ints, Floats]:
        """Each value's symbol; and a number for it, by which unseen labels too are told apart."""
        symbols = frozen(
            self._symbols.of_cell.take(self.marginal.axis.locate_column(column)), np.uint8
        )
        if isinstance(column, np.ndarray):
            return symbols, frozen(column)
        codes = np.where(symbols == self._symbols.missing, np.nan, symbols)
        unseen = np.flatnonzero(symbols == self._symbols.unseen)
        codes[unseen] += hashing.lots_of(hashing.of_labels(column[unseen]))
        return symbols, frozen(codes)

    def _carries_on(self, waves: Floats) -> bool:
        """Take back an alarm that only carries on the wave of the last one."""
        past = self.memory[0]
        rows = min(past["changed_before"] + 1, len(self._slots_seen))
        is_stuck = past["run"] >= past["span"] > 1
        if rows <= 1 or is_stuck:
            return False
        if not is_a_wave(self._last_values(rows), self._slots_seen[-rows:], waves, past["span"]):
            return False
        past["changed_for"] = past["changed_before"] + 1
        return True

    def _keep_labels(self, column: Column) -> None:
        if self._labels is not None:
            last = column[max(len(column) - (self._labels_seen.maxlen or 0), 0) :]
            if isinstance(last, np.ndarray):
                self._labels_seen.extend(None if math.isnan(one) else one for one in last.tolist())
            else:
                self._labels_seen.extend(last.cast(str).to_list())

    def _last(self, count: int) -> Array | list[Any]:
        if self._labels is not None:
            return list(islice(reversed(self._labels_seen), count))[::-1]
        return self._last_values(count)

    def _last_values(self, count: int) -> Floats:
        seen, ring = self.memory["seen"][0], self.memory["values"][0]
        return np.asarray(ring[np.arange(seen - count, seen) % len(ring)])
