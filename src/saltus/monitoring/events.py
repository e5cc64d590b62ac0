"""What a monitor reports. Rows count from 0, from the first that the monitor saw."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from saltus.basics import wording
from saltus.counting.marginals import Marginal
from saltus.counting.pairs import HistogramPair
from saltus.inference.effective import EffectiveCounts
from saltus.inference.measures import MEASURES
from saltus.inference.region import Region
from saltus.inference.regions import find_regions
from saltus.sources.columns import Column
from saltus.sources.parts.values import as_column


@dataclass(frozen=True, repr=False)
class Alarm:
    """A change, noticed at row `index` and estimated to have begun at row `start`.

    Attributes:
        index, start: Rows count from 0, from the first that the monitor saw.
        column: Its name; or for a relation both names, as in "x and y".
        severity: "minor", "moderate" or "major", by the PSI that the rows so far suggest.
        time: That of row `index`, on the reference's clock, if the stream has one.
        columns: For a relation, its two columns.

    Examples:
        >>> import numpy as np, saltus
        >>> rng = np.random.default_rng(0)
        >>> monitor = saltus.Monitor(rng.normal(size=5000))
        >>> (alarm,) = monitor.update(np.append(rng.normal(size=100), np.zeros(50)))
        >>> alarm.start, alarm.regions[0].where
        (100, 'exactly 0 (new)')
    """

    index: int
    start: int
    column: str | None
    severity: str
    _values: Column | list[Any] = field(compare=False)
    _reference: Marginal = field(compare=False)
    time: datetime | None = None
    columns: tuple[str, str] | None = None

    @cached_property
    def regions(self) -> list[Region]:
        """Where the rows since `start`, less any cycle, differ from the reference."""
        if self.columns:
            return []
        counts = counts_of(self._values, self._reference)
        regions = find_regions(counts, MEASURES["kl"])
        return [replace(region, column=self.column) for region in regions]

    def to_dict(self) -> dict[str, Any]:
        """The alarm as strict JSON values."""
        regions = [region.to_dict() for region in self.regions]
        own = {"start": self.start, "severity": self.severity, "regions": regions}
        return _record("alarm", self) | own

    def __repr__(self) -> str:
        where = "; ".join(region.change for region in self.regions)
        change = f"{_subject(self)} changed from about row {self.start:,}"
        return f"{_moment(self)}, {self.severity}: {change}" + (f" ({where})" if where else "")


@dataclass(frozen=True, repr=False)
class Return:
    """A changed column is back to its reference, or has `adopted` a new one.

    Attributes:
        index: The row at which that was noticed.
        adopted: Whether the rows since the alarm became the reference.
        column, columns, time: As for an `Alarm`.

    Examples:
        >>> import numpy as np, saltus
        >>> rng = np.random.default_rng(0)
        >>> monitor = saltus.Monitor(rng.normal(size=5000))
        >>> alarms = monitor.update(np.append(rng.normal(3, 1, 50), rng.normal(size=500)))
        >>> [event.index > 50 for event in monitor.returns], monitor.changed
        ([True], [])
    """

    index: int
    column: str | None
    adopted: bool = False
    time: datetime | None = None
    columns: tuple[str, str] | None = None

    def to_dict(self) -> dict[str, Any]:
        """The return as strict JSON values."""
        return _record("adopt" if self.adopted else "return", self)

    def __repr__(self) -> str:
        what = "has a new reference" if self.adopted else "is back to its reference"
        return f"{_moment(self)}: {_subject(self)} {what}"


def counts_of(values: Column | list[Any], reference: Marginal) -> EffectiveCounts:
    pair = HistogramPair.of_values(as_column(values, "values"), reference)
    return EffectiveCounts.of(pair.as_independent())


def _record(kind: str, event: Alarm | Return) -> dict[str, Any]:
    time = event.time.isoformat() if event.time else None
    record = {"event": kind, "index": event.index, "time": time, "column": event.column}
    return record | ({"columns": list(event.columns)} if event.columns else {})


def _moment(event: Alarm | Return) -> str:
    return f"row {event.index:,}" + (f" at {event.time:%Y-%m-%d %H:%M:%S}" if event.time else "")


def _subject(event: Alarm | Return) -> str:
    name = wording.plain(event.column) if event.column else "the stream"
    return f"the relation of {name}" if event.columns else name
