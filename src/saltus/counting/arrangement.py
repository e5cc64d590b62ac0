"""What the order of a table's rows means: the passing of time, or only how it was sorted.

Neighbouring rows are alike in both cases. In time that is serial dependence, which makes the
table tell less. After a sort it is nothing of the kind: the same rows shuffled are as good.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from saltus.basics.arrays import Mask
from saltus.counting.histogram import Histogram
from saltus.partitions.subsample import Subsample
from saltus.sources.columns import is_missing

_TIME_NAME = re.compile(
    r"(?i)timestamp|epoch|(^|[\W_])(date|datetime|ts|at)$"
    r"|^(t|time|step|period|second|minute|hour|day|week|month|quarter|year)$"
)
_MAX_RUNS = 8  # sorted runs, as of a few files one after another; more make a cycle
_FEWEST_MOVED = 8  # rows off the commonest value: fewer could stand at one end by chance
_APPENDED = 0.02  # of the rows: so many at the end may have come after the sort
_STEPS_A_RUN = 8  # so many in one direction are no accident, nor a smooth series


@dataclass(frozen=True)
class Arrangement:
    """The columns that a table's rows are in order of."""

    #: Those other than times, by which it is sorted or grouped.
    sorted_by: tuple[str, ...] = ()
    #: For each time that is in order, the shares of the rows at which it begins anew.
    times: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    #: Those in order that say nothing of the other columns, as a running total does.
    incidental: tuple[str, ...] = ()

    @classmethod
    def of(cls, subsamples: Mapping[str, Subsample], times: Collection[str] = ()) -> Arrangement:
        """`times` are the columns that are known to be such by their type."""
        sorted_by, in_time, incidental = [], {}, []
        for name, subsample in subsamples.items():
            restarts = _restarts(subsample)
            if restarts is None:
                continue
            if name in times or _TIME_NAME.search(name):
                in_time[name] = restarts
            elif _has_even_steps(subsample):  # a row number may be given before a sort or after
                incidental.append(name)
            else:
                sorted_by.append(name)
        return cls(tuple(sorted_by), in_time, tuple(incidental))

    def __or__(self, other: Arrangement) -> Arrangement:
        times = {**self.times, **other.times}
        return Arrangement(self.sorted_by + other.sorted_by, times, self.incidental)

    def renamed(self, names: Mapping[str, str]) -> Arrangement:
        return Arrangement(
            tuple(names.get(name, name) for name in self.sorted_by),
            {names.get(name, name): restarts for name, restarts in self.times.items()},
            tuple(names.get(name, name) for name in self.incidental),
        )

    def without(self, names: Collection[str]) -> Arrangement:
        """With the order of these columns taken for incidental."""
        sorted_by = tuple(name for name in self.sorted_by if name not in names)
        incidental = tuple(name for name in self.sorted_by if name in names)
        return Arrangement(sorted_by, self.times, self.incidental + incidental)

    def within_segments(self, by: Collection[str]) -> Arrangement:
        """That of each segment by these columns."""
        rest = self.without(by)
        return replace(rest, times={name: () for name, at in self.times.items() if not at})

    @property
    def is_serial(self) -> bool:
        """Might the rows be in order of time?"""
        return bool(self.times) or not self.sorted_by

    def apply(self, histogram: Histogram, column: str) -> Histogram:
        """A column's histogram, with only such order as may show dependence."""
        is_in_order = column in (*self.sorted_by, *self.times, *self.incidental)
        if is_in_order or not self.is_serial or "stretches" not in histogram.blocks:
            return histogram.without("stretches")
        restarts = min(self.times.values(), key=len, default=())
        return histogram.restarting(restarts) if restarts and self.sorted_by else histogram

    def state(self) -> dict[str, Any]:
        return vars(self) | {"times": list(self.times.items())}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Arrangement:
        times = {name: tuple(restarts) for name, restarts in state["times"]}
        return cls(tuple(state["sorted_by"]), times, tuple(state["incidental"]))


def _has_even_steps(subsample: Subsample) -> bool:
    if not subsample.is_numeric or len(subsample.ties.values):
        return False
    numbers = subsample.numbers.astype(np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        even = np.linspace(numbers[0], numbers[-1], len(numbers))
        return bool(np.abs(numbers - even).max() < 2 * (even[1] - even[0]))


def _restarts(subsample: Subsample) -> tuple[float, ...] | None:
    """The shares of the rows at which a sorted column begins anew; None if it is in no order.

    A column is in order too if it is grouped, with each value in one run.
    """
    length = len(subsample.values)
    subsample = Subsample((subsample.values[: length - int(_APPENDED * length)],))
    rises, falls = _steps(subsample)
    along, against = sorted((rises, falls), key=np.count_nonzero, reverse=True)
    restarts = np.count_nonzero(against)
    runs = 1 + np.count_nonzero(along) + restarts  # of equal values
    rows = len(rises) + 1
    is_sorted = restarts < _MAX_RUNS and runs > _STEPS_A_RUN * restarts
    if not (is_sorted or (2 * runs <= rows and runs == subsample.distinct_count)):
        return None
    longest_run = np.diff(np.flatnonzero(rises | falls), prepend=-1, append=rows - 1).max()
    if rows - longest_run < _FEWEST_MOVED:
        return None
    if not is_sorted:
        return ()
    present = np.flatnonzero(~is_missing(subsample.values))
    return tuple((present[1:][against] / length).tolist())


def _steps(subsample: Subsample) -> tuple[Mask, Mask]:
    """Where the values that are present rise from one to the next, and where they fall."""
    values = subsample.values
    if isinstance(values, np.ndarray):
        is_nan = np.isnan(values)
        present = values[~is_nan] if is_nan.any() else values
        return present[1:] > present[:-1], present[1:] < present[:-1]
    later, earlier = subsample.labels[1:], subsample.labels[:-1]
    return (later > earlier).to_numpy(), (later < earlier).to_numpy()
