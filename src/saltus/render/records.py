"""The plain records that results are shown from. A report's record is also its JSON."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from typing import Any, TypeAlias, TypedDict

from saltus.basics.arrays import Floats

#: From least to most grave.
CHANGES = ("minor", "moderate", "major")
VERDICTS = ("stable", "unclear", *CHANGES)
DRAWABLE = 1e150  # larger values go in the margins, with the infinities

#: What `to_dict` gives for a report, or for one of its columns. docs/reference.md has the keys.
Record: TypeAlias = Mapping[str, Any]


class ClauseRecord(TypedDict):
    kind: str
    column: str | None
    low: float | None
    high: float | None
    category: str | None
    labels: list[str]
    new: bool


class RegionRecord(TypedDict):
    text: str
    where: str
    kind: str
    sample_share: float
    reference_share: float
    contribution: float
    low: float | None
    high: float | None
    category: str | None
    column: str | None
    clauses: list[ClauseRecord]


# In each chart, an array of shares has a row for the sample and one for the reference.


@dataclass(frozen=True, eq=False)
class NumbersChart:
    """Even bins, with pins for the atoms and the missing values."""

    edges: Floats
    shares: Floats
    atoms: dict[float, Floats]
    missing: Floats
    marked_ranges: list[tuple[float, float]]


@dataclass(frozen=True, eq=False)
class BarsChart:
    """A pair of bars for each of a few labels or cells, and for the missing values."""

    labels: list[str]
    shares: Floats
    marked: list[bool]
    missing: Floats
    missing_is_marked: bool


@dataclass(frozen=True)
class SharesChart:
    """Each column's share in a joint change, largest first."""

    columns: dict[str, float]


Chart: TypeAlias = NumbersChart | BarsChart | SharesChart


@dataclass(frozen=True)
class WatchedColumn:
    """A monitored column, with a chart of its recent rows if it has had any."""

    name: str
    changed: bool
    chart: NumbersChart | BarsChart | None


@dataclass(frozen=True)
class Trend:
    """One column's results in the runs that have it, which go by their place in the history."""

    name: str
    runs: list[int]
    verdicts: list[str]
    psi: list[float | None]
    #: That of the last of them.
    finding: str

    @property
    def first_change(self) -> int | None:
        changes = (run for run, one in zip(self.runs, self.verdicts, strict=True) if one in CHANGES)
        return next(changes, None)

    @property
    def changed_since(self) -> int | None:
        """The run from which it has been changed in every one."""
        changes = sum(1 for _ in takewhile(CHANGES.__contains__, reversed(self.verdicts)))
        return self.runs[-changes] if changes else None


@dataclass(frozen=True)
class History:
    labels: list[str]
    dates: list[datetime]
    trends: list[Trend]
