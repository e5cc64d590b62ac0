"""The monitor of one column."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from saltus.basics.arrays import Array
from saltus.counting.marginals import Marginal
from saltus.inference.charts import chart_of
from saltus.inference.dependence import of_series
from saltus.monitoring import cusum
from saltus.monitoring.calibration import calibrate
from saltus.monitoring.events import Alarm, Return, counts_of
from saltus.monitoring.symbols import Symbols
from saltus.render.records import WatchedColumn
from saltus.sources.columns import Column, for_counting, is_missing
from saltus.sources.kinds.reading import Expectation, read_label
from saltus.sources.parts.values import as_column
from saltus.storage.archive import require

RECENT_ROWS = 2000
_ROWS_IN_VIEW = 500
_NOTHING = np.zeros(0)


class Settings(NamedTuple):
    #: Of this column alone.
    run_length: float
    #: 0 for never.
    adopt_after: int
    dependence: str


class Watcher:
    def __init__(
        self, name: str, marginal: Marginal, settings: Settings, bank: Array | None = None
    ) -> None:
        """`bank` is that of a watcher to carry on from."""
        self.name = name
        self._settings = settings
        self._memory = max(RECENT_ROWS, settings.adopt_after)
        self._recent = deque[Any](maxlen=self._memory)
        self._aim_at(marginal, bank)

    @property
    def changed_for(self) -> int:
        """The rows since the alarm, or 0 while the column is as its reference."""
        return int(self.bank[cusum.STATUS, cusum.CHANGED_FOR])

    def take_one(self, value: Any) -> int:
        """The event that a value of exactly the type `plain_type` causes, or 0."""
        if self._labels is not None and value not in self._labels:
            value = read_label(value, self.expectation.kept)
        self._recent.append(value)
        if value is None:
            return cusum.step(
                int(self._symbols.of_cell[self.marginal.axis.cells.missing]), self.bank
            )
        return cusum.step(self._symbol_of(value), self.bank)

    def take_many(self, values: Column, index: int) -> list[Alarm | Return]:
        """The events that these values cause. `index` is the row of the first."""
        reports = []
        while len(values):
            symbols = self._symbols.of_cell.take(self.marginal.axis.locate_column(values))
            adopted_at = None
            for position, event in cusum.events(symbols, self.bank):
                if event == cusum.ADOPT:  # the values after it need the new axis
                    adopted_at = position
                    break
                reports.append(self.report(event, index + position, values[: position + 1]))
            taken = len(values) if adopted_at is None else adopted_at + 1
            self._recent.extend(_listed(values[:taken][-self._memory :]))
            values = values[taken:]
            index += taken
            if adopted_at is not None:
                reports.append(self.report(cusum.ADOPT, index - 1))
        return reports

    def report(self, event: int, index: int, latest: Column = _NOTHING) -> Alarm | Return:
        """`latest` are the values up to row `index` that are not yet among the recent ones."""
        if event == cusum.ADOPT:
            self.adopt()
        if event != cusum.ALARM:
            return Return(index, self.name or None, adopted=event == cusum.ADOPT)
        span = int(self.bank[cusum.STATUS, cusum.SPAN])
        window = self._last(min(span, self._memory), latest)
        return Alarm(index, index - span + 1, self.name or None, window, self.marginal)

    def adopt(self) -> None:
        """Take the rows since the alarm as the reference."""
        values = as_column(self._last(self.changed_for), "values")
        self._aim_at(Marginal.of_values(for_counting(values)))

    def view(self) -> WatchedColumn:
        """The latest rows beside the reference, to be drawn."""
        chart = None
        if self._recent:
            chart = chart_of(counts_of(self._last(_ROWS_IN_VIEW), self.marginal), regions=[])
        return WatchedColumn(self.name, self.changed_for > 0, chart)

    def state(self) -> dict[str, Any]:
        has_labels = any(isinstance(value, str) for value in self._recent)
        recent = list(self._recent) if has_labels else np.array(self._recent, np.float64)
        marginal = self.marginal.state()
        return {"name": self.name, "marginal": marginal, "bank": self.bank, "recent": recent}

    @classmethod
    def from_state(cls, state: dict[str, Any], marginal: Marginal, settings: Settings) -> Watcher:
        """`marginal` is the one in the state."""
        watcher = cls(state["name"], marginal, settings, np.array(state["bank"], np.float32))
        require(cusum.fits(watcher.bank, len(watcher._symbols.counts)), "the sums")
        recent = state["recent"]
        watcher._recent.extend(recent if isinstance(recent, list) else recent.tolist())
        return watcher

    def _aim_at(self, marginal: Marginal, bank: Array | None = None) -> None:
        self.marginal = marginal
        self._symbols = Symbols.of(marginal)
        self.bank = self._new_bank() if bank is None else np.ascontiguousarray(bank)
        # A missing word is a label only if the reference has it, however the stream is batched.
        any_value = Expectation("categorical", takes_numbers=True)
        self.expectation = replace(marginal.expectation or any_value, has_missing=True)
        cells = marginal.axis.cells
        self._labels = set(cells.labels) if cells.is_label.any() else None
        self.plain_type: type | None = None
        # One value at a time, Python's own lookups are quicker than the axis's.
        if lookup := marginal.axis.scalar_lookup(self._symbols.of_cell):
            self.plain_type, self._symbol_of = lookup

    def _new_bank(self) -> Array:
        marginal, symbols = self.marginal, self._symbols
        run_length, adopt_after, dependence = self._settings
        design_effect = _serial_effect(marginal) if dependence == "auto" else 1.0
        tables = _calibrated(tuple(symbols.counts), symbols.ordered, design_effect, run_length)
        return cusum.new_bank(*tables, adopt_after)

    def _last(self, count: int, latest: Column = _NOTHING) -> Column | list[Any]:
        """The last `count` of the recent values followed by the `latest` ones."""
        if isinstance(latest, np.ndarray) and count <= len(latest):
            return latest[-count:].copy()
        earlier = list(islice(reversed(self._recent), max(count - len(latest), 0)))
        return earlier[::-1] + _listed(latest[-count:])


def _serial_effect(marginal: Marginal) -> float:
    """The largest design effect of the reference's order, in its values or in their absence."""
    missing = marginal.axis.cells.missing
    effects = of_series(marginal.whole, missing)
    if not effects:
        return 1.0
    # Too low a figure costs far more alarms than too high a one saves, so add its standard error.
    caution = 1 + math.sqrt(2 / effects.freedom)
    return caution * max(1.0, effects.smooth, float(effects.by_cell[missing]))


@lru_cache(maxsize=64)
def _calibrated(
    counts: tuple[float, ...], ordered: bool, design_effect: float, run_length: float
) -> tuple[Array, Array]:
    """Continuous columns of one length have the same counts, so they share a calibration."""
    return calibrate(np.array(counts), ordered, design_effect, run_length)


def _listed(values: Column) -> list[Any]:
    if not isinstance(values, np.ndarray):
        return values.cast(str).to_list()
    return [None] * len(values) if is_missing(values).all() else values.astype(float).tolist()
