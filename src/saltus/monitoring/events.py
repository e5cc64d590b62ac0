"""What a monitor reports. Rows count from 0, from the first that the monitor saw."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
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
    """A change, noticed at row `index` and estimated to have begun at row `start`."""

    index: int
    start: int
    column: str | None
    _values: Column | list[Any] = field(compare=False)
    _reference: Marginal = field(compare=False)

    @cached_property
    def regions(self) -> list[Region]:
        """Where the rows since `start` differ from the reference."""
        counts = counts_of(self._values, self._reference)
        regions = find_regions(counts, MEASURES["kl"])
        return [replace(region, column=self.column) for region in regions]

    def to_dict(self) -> dict[str, Any]:
        head = {"event": "alarm", "index": self.index, "start": self.start, "column": self.column}
        return head | {"regions": [region.to_dict() for region in self.regions]}

    def __repr__(self) -> str:
        where = "; ".join(region.change for region in self.regions)
        subject = _subject(self.column)
        return f"row {self.index:,}: {subject} changed from about row {self.start:,} ({where})"


@dataclass(frozen=True, repr=False)
class Return:
    """A changed column is watched again: it is back to its reference, or `adopted` a new one."""

    index: int
    column: str | None
    adopted: bool = False

    def to_dict(self) -> dict[str, Any]:
        return {
            "event": "adopt" if self.adopted else "return",
            "index": self.index,
            "column": self.column,
        }

    def __repr__(self) -> str:
        what = "is back to the reference"
        if self.adopted:
            what = "takes its new level as the reference"
        return f"row {self.index:,}: {_subject(self.column)} {what}"


def counts_of(values: Column | list[Any], reference: Marginal) -> EffectiveCounts:
    pair = HistogramPair.of_values(as_column(values, "values"), reference)
    return EffectiveCounts.of(pair.as_independent())


def _subject(column: str | None) -> str:
    return wording.plain(column) if column else "the stream"
