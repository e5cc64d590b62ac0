"""What a monitor takes from its reference: marginals, its rows in order, and their times."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from saltus.basics.arrays import Floats, Ints
from saltus.counting.marginals import Marginal
from saltus.drift.baseline import open_reference
from saltus.drift.fitting import Screen
from saltus.drift.reference import Reference
from saltus.errors import InputError
from saltus.monitoring.clock import DAY, filled, seconds_of
from saltus.partitions.subsample import spread_rows
from saltus.sources.columns import DESCRIPTIONS, Column, join
from saltus.sources.kinds.reading import Expectation
from saltus.sources.names import Names, choose_names, find_name, find_names, listed, name_filter
from saltus.sources.table import Table, rows_in

MIN_REFERENCE_ROWS = 30
_MOST_VALUES = 2**24
_MOST_ROWS = 2**20
# A pause that is longer than a long weekend, and than so many steps, was cut from the reference.
_LONGEST_PAUSE, _STEPS_IN_A_BREAK = 4 * DAY, 10


@dataclass(frozen=True)
class Lesson:
    #: All of the reference's columns, and the marginals of those to watch.
    columns: list[str]
    marginals: dict[str, Marginal]
    rows: int
    time: str | None
    time_expectation: Expectation | None
    #: Its rows, or an even part of them; none if only its counts were kept.
    series: dict[str, Column] = field(default_factory=dict)
    seconds: Floats | None = None
    #: The columns whose order shows nothing, as in a sorted table.
    unordered: Collection[str] = ()
    #: Those that only count the days or the months, and so must move.
    clocks: Collection[str] = ()

    @property
    def rows_a_second(self) -> float | None:
        if self.seconds is None or not np.ptp(self.seconds):
            return None
        steps = np.diff(np.unique(self.seconds))
        is_break = steps > max(_LONGEST_PAUSE, _STEPS_IN_A_BREAK * np.median(steps))
        return float(self.rows / steps[~is_break].sum())


def learn(
    data: Any, columns: Names, exclude: Names, time: str | bool | None, joint: bool
) -> Lesson:
    named_time = [time] if isinstance(time, str) else []
    opened = open_reference(data, name_filter(columns, exclude, named_time), listed(columns))
    if isinstance(opened, Table) and time is None and columns is not None:
        with suppress(InputError):  # a column may have been left out because it cannot be read
            opened = opened.with_all_columns()
    offered = opened.columns if isinstance(opened, Reference) else list(opened.kinds)
    time_name = _time_column(opened, time, find_names(exclude, offered, "exclude"))
    names = [name for name in choose_names(offered, columns, exclude) if name != time_name]

    if isinstance(opened, Reference):
        reference = opened
    else:
        screen = Screen(is_on=columns is None and len(names) > 1, reads_contents=False)
        reference = Reference.of(opened, names, screen=screen, seek_key=False)
    marginals = {name: _of_rows(reference, name) for name in names if name in reference.marginals}
    if not marginals:
        why = f"{names[0]!r} is {reference.ungraded[names[0]]}" if names else "it has only a time"
        raise InputError(f"reference has no column to watch: {why}")
    if reference.rows < MIN_REFERENCE_ROWS:
        raise InputError(
            f"reference needs at least {MIN_REFERENCE_ROWS} rows; got {reference.rows}"
        )

    series: dict[str, Column] = {}
    if isinstance(opened, Table) and not opened.parts(names[:1]):
        series = _rows_of(opened, [*marginals, *filter(None, [time_name])])
    elif joint:
        series = {name: reference.rows_for_joint().columns[name] for name in marginals}
    seconds = _times_in(series.pop(time_name)) if time_name in series else None
    expectation = opened.expectations.get(time_name or "")
    if expectation and time_name and isinstance(opened, Table):
        expectation = replace(expectation, zone=opened.readings[time_name].own_zone)
    unordered = [name for name, one in marginals.items() if "stretches" not in one.whole.blocks]
    clocks = [name for name in reference.arrangement.times if name in marginals]
    if columns is not None or len(clocks) == len(marginals):
        clocks = []
    return Lesson(
        offered,
        marginals,
        reference.rows,
        time_name,
        expectation,
        series,
        seconds,
        unordered,
        clocks,
    )


def _time_column(
    opened: Table | Reference, time: str | bool | None, excluded: list[str]
) -> str | None:
    if time is None:
        times = [n for n, kind in opened.kinds.items() if kind == "timestamp" and n not in excluded]
        return times[0] if len(times) == 1 else None
    if time is False:
        return None
    if not isinstance(time, str):
        raise InputError(f"time must be the name of a column, or False; got {type(time).__name__}")
    name = find_name(time, opened.kinds, "time")
    if opened.kinds[name] not in ("timestamp", "numeric"):
        raise InputError(
            f"time: column {name!r} holds {DESCRIPTIONS[opened.kinds[name]]}; "
            "it must hold dates and times, or seconds since 1970"
        )
    return name


def _times_in(column: Column) -> Floats | None:
    seconds = seconds_of(column)
    known = seconds[~np.isnan(seconds)]
    return filled(seconds, known[0]) if len(known) else None


def _rows_of(table: Table, names: list[str]) -> dict[str, Column]:
    """All rows or, of a long table, stretches of them that are spread over it."""
    most = min(_MOST_ROWS, _MOST_VALUES // len(names))
    pieces: dict[str, list[Column]] = {name: [] for name in names}
    chosen, start = _stretches(table.rows, most), 0
    for batch in table.batches(names):
        stop = start + rows_in(batch)
        rows = chosen[chosen.searchsorted(start) : chosen.searchsorted(stop)] - start
        for name in names:
            pieces[name].append(batch[name][rows])
        start = stop
    return {name: join(own) for name, own in pieces.items()}


def _stretches(rows: int, most: int) -> Ints:
    """As many stretches as each has rows, so that both the cycles and the memory show."""
    if rows <= most:
        return np.arange(rows)
    length = int(np.sqrt(most))
    return np.asarray(
        (spread_rows(rows // length, length)[:, None] * length + np.arange(length)).ravel()
    )


def _of_rows(reference: Reference, name: str) -> Marginal:
    """A column's marginal, with only the dependence that a stream of such rows would have."""
    marginal = reference.marginals[name]
    whole = reference.arrangement.apply(marginal.whole, name)
    if reference.roles.cluster is None:
        whole = whole.without("clusters")
    return Marginal(marginal.axis, whole, None, marginal.largest_tie)
