"""Each row's segment: its values in some columns, of which one may be a period of dates."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from saltus.basics import wording
from saltus.basics.arrays import Ints
from saltus.errors import InputError
from saltus.sources.columns import Column, for_counting, kind_of
from saltus.sources.distinct import factorised
from saltus.sources.polars_setup import require_polars
from saltus.sources.table import Batch

if TYPE_CHECKING:
    import polars as pl

MAX_SEGMENTS = 1000
#: For each period: the unit to which Polars truncates times, and the form of its label.
PERIODS = {
    "hour": ("1h", "%Y-%m-%d %H:00"),
    "day": ("1d", "%Y-%m-%d"),
    "week": ("1w", "%G-W%V"),
    "month": ("1mo", "%Y-%m"),
}
#: A segment's value in each column. It is text, so that 7 and 7.0 agree, or None if missing.
type Key = tuple[str | None, ...]


@dataclass(frozen=True)
class Period:
    column: str
    every: str
    #: How to read the column, if it was not taken for one of dates.
    day_formats: tuple[str, ...] = ()
    #: False if its dates are whole periods already, so that the groups go by the column's name.
    was_asked: bool = True


@dataclass(frozen=True)
class Segmentation:
    columns: tuple[str, ...]
    period: Period | None = None
    #: The columns by which a reference has segments too, in its order; None for all of them.
    shared: tuple[str, ...] | None = None

    @property
    def fixed_columns(self) -> list[str]:
        """The columns whose values may come again in another table, as periods do not."""
        return [name for name in self.columns if not self._is_period(name)]

    @property
    def name(self) -> str:
        """Such as "origin and week"."""
        period = self.period
        renamed = {period.column: period.every} if period and period.was_asked else {}
        return " and ".join(renamed.get(name, name) for name in self.columns)

    def counterpart(self, key: Key) -> Key:
        """The key of the reference's segment that this one goes against."""
        if self.shared is None:
            return key
        return tuple(key[self.columns.index(name)] for name in self.shared)

    def locate(self, batch: Batch) -> tuple[list[Key], Ints]:
        """The keys that occur in a batch, and for each row the number of its key."""
        require_polars()
        import polars as pl

        frame = pl.DataFrame(
            {f"{i}": self._values(name, batch[name]) for i, name in enumerate(self.columns)}
        )
        firsts, codes, _ = factorised(frame.hash_rows().to_numpy())
        self.require_few(len(firsts))
        distinct = frame[firsts]

        # Numbers that differ by float noise have one spelling, and so are one segment.
        by_column = map(self._spelled, self.columns, distinct, strict=True)
        spelled = list(zip(*by_column, strict=True))
        numbers = {key: number for number, key in enumerate(dict.fromkeys(spelled))}
        renumbered = np.array([numbers[key] for key in spelled])
        return list(numbers), renumbered.take(codes)

    def require_few(self, segments: int) -> None:
        if segments > MAX_SEGMENTS:
            raise InputError(
                f"by: {' and '.join(map(repr, self.columns))} would make over {MAX_SEGMENTS:,} "
                "groups; choose something coarser. Dates go by period, with compare's --every"
            )

    def _is_period(self, name: str) -> bool:
        return self.period is not None and name == self.period.column

    def _values(self, name: str, column: Column) -> pl.Series:
        import polars as pl

        from saltus.sources.kinds.dates import parse_times
        from saltus.sources.kinds.labels import spelled

        values = pl.Series(column)
        if values.dtype.is_float():
            values = values.fill_nan(None)
        if self.period and name == self.period.column:
            unit, _ = PERIODS[self.period.every]
            if self.period.day_formats:
                text = spelled(values) if values.dtype.is_numeric() else values.cast(pl.String)
                values = parse_times(text, self.period.day_formats)
            return values.dt.truncate(unit)
        if kind_of(values) == "numeric" and not values.dtype.is_integer():  # decimals, durations
            return pl.Series(for_counting(values), nan_to_null=True)
        return values

    def _spelled(self, name: str, values: pl.Series) -> list[str | None]:
        if self.period and name == self.period.column:
            _, form = PERIODS[self.period.every]
            return values.dt.strftime(form).to_list()
        if values.dtype.is_float():
            return [None if value is None else wording.exact(value) for value in values]
        return values.cast(str).to_list()


def in_order(keys: Iterable[Key]) -> list[Key]:
    """Sorted with numbers by their value, before other text, and missing values last."""
    return sorted(keys, key=lambda key: [*map(_rank, key)])


def _rank(value: str | None) -> tuple[int, float, str]:
    if value is None:
        return 2, 0, ""
    try:
        number = float(value)
    except ValueError:
        number = np.nan
    return (1, 0, value) if np.isnan(number) else (0, number, value)


def label_of(key: Key) -> str:
    """A segment's name. Values that could be mistaken are quoted, so no two keys share a name."""

    def spelled(value: str | None) -> str:
        if value is None:
            return "(missing)"
        if value == "(missing)" or value.startswith('"') or (len(key) > 1 and ", " in value):
            return '"' + value.replace('"', '""') + '"'
        return value

    return ", ".join(map(spelled, key))
