"""A monitor's column of times."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from saltus.basics.arrays import Floats
from saltus.errors import InputError
from saltus.monitoring import clock
from saltus.monitoring.learning import Lesson
from saltus.sources.columns import DESCRIPTIONS, Column
from saltus.sources.kinds.reading import Expectation
from saltus.sources.names import match_names
from saltus.sources.table import Table

_MOST_UNTIMED = 100


@dataclass
class Timing:
    name: str
    expectation: Expectation
    #: Whether the user named it, so that the stream must have it.
    is_required: bool
    #: The last time that was known, which stands in for a missing one.
    last: float | None
    #: The rows since then.
    untimed: int = 0

    @classmethod
    def of(cls, lesson: Lesson, is_required: bool) -> Timing | None:
        if lesson.time is None:
            return None
        last = None if lesson.seconds is None else float(lesson.seconds[-1])
        return cls(
            lesson.time, lesson.time_expectation or Expectation("timestamp"), is_required, last
        )

    def column_in(self, table: Table) -> str | None:
        own = match_names([self.name], table.kinds).get(self.name)
        if own is not None and table.kinds[own] not in ("timestamp", "numeric"):
            found = DESCRIPTIONS[table.kinds[own]]
            raise InputError(f"the time {self.name!r} must be dates and times; got {found}")
        return own

    def take(self, times: Column, are_needed: bool) -> Floats:
        """Each row's time. If they `are_needed`, a long run of rows without one is refused."""
        seconds = clock.seconds_of(times, self.expectation.zone)
        timed = np.flatnonzero(~np.isnan(seconds))
        untimed = np.diff(timed, prepend=-1 - self.untimed, append=len(seconds)) - 1
        if are_needed and untimed.max() > _MOST_UNTIMED:
            raise InputError(
                f"over {_MOST_UNTIMED} rows together have no time in {self.name!r}, so they cannot "
                "be compared with like hours; mend those times, or pass time=False"
            )
        seconds = clock.filled(seconds, math.nan if self.last is None else self.last)
        self.last = None if math.isnan(seconds[-1]) else float(seconds[-1])
        self.untimed = int(untimed[-1])
        return seconds

    def is_plain(self, row: Mapping[str, Any]) -> bool:
        """Does a row's time need no parsing or converting?"""
        time = row.get(self.name)
        if not isinstance(time, datetime):
            return not (self.is_required or self.name in row)
        zone = self.expectation.zone
        return zone is None or time.tzinfo is None or str(time.tzinfo) == zone

    def take_one(self, row: Mapping[str, Any]) -> datetime | None:
        if self.name not in row:
            return None
        time: datetime = row[self.name].replace(tzinfo=None)
        seconds = (time - datetime(1970, 1, 1)).total_seconds()
        self.last = self.last if math.isnan(seconds) else seconds
        return None if self.last is None else clock.as_datetime(self.last)

    def state(self) -> dict[str, Any]:
        expectation = {
            key: getattr(self.expectation, key) for key in ("kind", "day_format", "zone")
        }
        return vars(self) | {"expectation": expectation}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Timing:
        expectation = Expectation(**state["expectation"])
        return cls(
            state["name"], expectation, state["is_required"], state["last"], state["untimed"]
        )
