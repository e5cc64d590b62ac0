"""All that `Density` remembers of a stream."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import exprel

from saltus.basics.arrays import Array, Floats
from saltus.basics.compute import frozen, kernel, map_batches
from saltus.counting.design import Design, Rows
from saltus.densities.sketch import Sketch
from saltus.densities.values import checked_rows, require_within
from saltus.storage import archive

# Decay stops at this total weight, so that a long run of missing values cannot erase the past.
_MIN_DECAYED_WEIGHT = 1e-100


@dataclass(frozen=True, eq=False)
class Summary:
    """A sketch of some values, with their exact totals. Summaries add.

    Attributes:
        sketch: The distribution of the values that have a positive weight.
        count: How many values there are, the missing ones apart.
        missing: How many were missing.
        weight: The sum of the weights.
        unit_weight: The sum of the squared weights over `weight`. Dividing a weight by it gives
            an effective number of values. It is zero while there are no data.
        mean: The weighted mean.
        std: The weighted standard deviation, whose square could overflow.
    """

    sketch: Sketch = field(default_factory=Sketch.empty)
    count: int = 0
    missing: int = 0
    weight: float = 0.0
    unit_weight: float = 0.0
    mean: float = 0.0
    std: float = 0.0

    @classmethod
    def of(cls, values: Array, weights: Floats | None, counts: Floats | None = None) -> Summary:
        """Summarise values that are finite or NaN. Each stands for its count of rows."""
        rows = len(values) if counts is None else int(counts.sum())
        if weights is None and counts is None and rows:
            with np.errstate(over="ignore", invalid="ignore"):
                total = float(values.sum(dtype=np.float64))
            if np.isfinite(total):  # so nothing is missing, and the values need no copy
                sketch, mean = Sketch.of(values), total / rows
                return cls(sketch, rows, 0, rows, 1.0, mean, _deviation(values, mean, sketch))

        keep = ~np.isnan(values)
        count = int(keep.sum() if counts is None else counts @ keep)
        masses = weights if counts is None else counts * (1 if weights is None else weights)
        if masses is not None:
            keep &= masses > 0
        if not keep.any():
            return cls(count=count, missing=rows - count)
        values = values[keep].astype(np.float64, copy=False)
        masses, weights, counts = (
            None if one is None else one[keep] for one in (masses, weights, counts)
        )

        # Dividing before summing keeps the sums from overflowing.
        weight = float(len(values) if masses is None else masses.sum())
        shares = np.full(len(values), 1 / weight) if masses is None else masses / weight
        unit_weight = 1.0 if weights is None else float(shares @ weights)
        sketch, mean = Sketch.of(values, masses, counts), float(shares @ values)
        std = _deviation(values, mean, sketch, shares)
        return cls(sketch, count, rows - count, weight, unit_weight, mean, std)

    def __add__(self, other: Summary) -> Summary:
        weight = self.weight + other.weight
        divisor = weight or 1.0
        own_share = self.weight / divisor
        other_share = other.weight / divisor
        within = math.sqrt(own_share) * self.std, math.sqrt(other_share) * other.std
        between = math.sqrt(own_share * other_share) * (self.mean - other.mean)
        return Summary(
            sketch=self.sketch + other.sketch,
            count=self.count + other.count,
            missing=self.missing + other.missing,
            weight=weight,
            unit_weight=own_share * self.unit_weight + other_share * other.unit_weight,
            mean=own_share * self.mean + other_share * other.mean,
            std=math.hypot(*within, between),
        )

    @property
    def has_data(self) -> bool:
        """Whether any value has a positive weight."""
        return bool(self.unit_weight)

    def followed_by(self, later: Summary, half_life: float | None) -> Summary:
        """The summary of both streams, where this one has aged by the rows of the later one."""
        if half_life is None:
            return self + later
        later_rows = later.count + later.missing
        decay = 0.5 ** (later_rows / half_life)
        least_decay = min(1, _MIN_DECAYED_WEIGHT / (self.weight or 1))
        return self._scaled(max(decay, least_decay)) + later

    def state(self) -> dict[str, Any]:
        """The summary as JSON values and arrays, under the names that saved files use."""
        return {
            "sketch": {
                "knots": self.sketch.knots.copy(),
                "at": self.sketch.knot_weights.copy(),
                "ties": self.sketch.ties.copy(),
                "before": self.sketch.interval_weights.copy(),
            },
            "count": self.count,
            "missing": self.missing,
            "weight": self.weight,
            "unit": self.unit_weight,
            "mean": self.mean,
            "std": self.std,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Summary:
        """The inverse of `state`. Raises ValueError if the arrays do not fit together."""
        arrays = [state["sketch"][key] for key in ("knots", "at", "ties", "before")]
        summary = cls(
            sketch=Sketch(*checked_rows(arrays)),
            count=state["count"],
            missing=state["missing"],
            weight=state["weight"],
            unit_weight=state["unit"],
            mean=state["mean"],
            std=state["std"] or 0.0,
        )
        knots = summary.sketch.knots
        archive.require(np.all(np.diff(knots) > 0), "the knots")
        archive.require(len(knots) > 0 or not summary.has_data, "the knots")
        if state["std"] is None and summary.has_data:  # format 1 kept only the sketch
            return replace(summary, std=summary.sketch.deviation())
        return summary

    def _scaled(self, factor: float) -> Summary:
        return replace(
            self,
            sketch=self.sketch.scaled(factor),
            weight=self.weight * factor,
            unit_weight=self.unit_weight * factor,
        )


@dataclass(frozen=True)
class SummaryPlan:
    """Summarise a table's column as one update of a `Density` with these settings."""

    design: Design
    columns: Collection[str]
    bounds: tuple[float, float]
    half_life: float | None

    def summarise(self, name: str, rows: Rows) -> Summary:
        numbers = np.asarray(rows.values(name))
        require_within(numbers, self.bounds, rows.start, name if len(self.columns) > 1 else None)
        later_rows = self.design.size - rows.counted_before - rows.size
        return summarise_batch(numbers, self.half_life, rows.weights, rows.counts, later_rows)


def summarise_batch(
    values: Array,
    half_life: float | None,
    weights: Floats | None = None,
    counts: Floats | None = None,
    later_rows: int = 0,
) -> Summary:
    """Summarise some consecutive rows of one update.

    The weights decay up to the update's last row, so the summaries of its batches simply add.

    Args:
        values: The batch, with NaN for missing.
        half_life: The number of rows over which a weight halves, or None for no decay.
        weights: The weights of the values before any decay.
        counts: How many rows each stands for.
        later_rows: How many rows of the update follow the batch.
    """
    if half_life is not None:
        rows = np.ones(len(values)) if counts is None else counts
        ages = later_rows + rows.sum() - np.cumsum(rows)
        # The rows that one count stands for are of several ages, so they get their mean weight.
        rate = math.log(2) / half_life
        decays = np.exp(-rate * ages) * exprel(-rate * rows) / exprel(-rate)
        weights = decays if weights is None else decays * weights
    return Summary.of(values, weights, counts)


def _deviation(values: Array, mean: float, sketch: Sketch, shares: Floats | None = None) -> float:
    if len(sketch.knots) == 1:
        return 0.0
    scale = sketch.magnitude  # or squares could overflow
    if shares is not None:
        return scale * math.sqrt(shares @ ((values - mean) / scale) ** 2)

    def of_batch(rows: slice) -> float:
        return _sum_of_squares(frozen(values[rows]), mean, 1 / scale)

    return scale * math.sqrt(sum(map_batches(of_batch, len(values))) / len(values))


@kernel
def _sum_of_squares(values: Floats, mean: float, factor: float) -> float:
    total = 0.0
    for value in values:
        total += ((value - mean) * factor) ** 2
    return total
