"""The plain records that results are shown from. A report's record is also its JSON."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from typing import Any, NamedTuple, TypedDict

from saltus.render.chart import Chart

#: From least to most grave.
CHANGES = ("minor", "moderate", "major")
VERDICTS = ("stable", "unclear", *CHANGES)
#: Among a model's figures. The others are losses, but for the target's mean.
HIGHER_IS_BETTER = ("accuracy", "auc")

#: What `to_dict` gives for a report, or for one of its columns. docs/reference.md has the keys.
type Record = Mapping[str, Any]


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
    sample_count: float | None
    reference_count: float | None
    contribution: float
    low: float | None
    high: float | None
    category: str | None
    column: str | None
    clauses: list[ClauseRecord]


class Bin(NamedTuple):
    where: str
    sample_count: float
    reference_count: float
    contribution: float


@dataclass(frozen=True)
class Exhibits:
    """What a page shows beside a report's record."""

    #: By the name of each compared column.
    charts: dict[str, Chart]
    bins: dict[str, list[Bin]]
    joint: list[Chart]
    #: By a column's name and a group's place.
    in_groups: dict[tuple[str, int], Chart]


@dataclass(frozen=True)
class WatchedColumn:
    """A monitored column, with a chart of its recent rows if it has had any."""

    name: str
    changed: bool
    chart: Chart | None


@dataclass(frozen=True)
class Trend:
    """One column's results in the runs or groups that have it, which go by their places."""

    name: str
    runs: list[int]
    verdicts: list[str]
    psi: list[float | None]
    #: That of the last of them.
    finding: str

    @property
    def worst(self) -> int | None:
        """Among its results, the place of the gravest; None if all are stable."""
        ranks = [
            (VERDICTS.index(one), psi or 0)
            for one, psi in zip(self.verdicts, self.psi, strict=True)
        ]
        return ranks.index(max(ranks)) if ranks and max(ranks)[0] else None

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
