"""Take a column's daily and weekly cycles out of its values, which leaves a steady stream."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from saltus.basics.arrays import Floats, Ints, Mask
from saltus.monitoring.seasons import SLOTS, Calendar, fit_seasons
from saltus.partitions import hashing
from saltus.sources.columns import Column, is_missing
from saltus.storage.archive import require

_FEW_VALUES = 32
_HEAVY = 0.1  # the share of one value, such as the zeros of the night, that no level describes
_FEWEST_ROWS = 30
_TRIMMED = 0.001  # at each end, so that a sentinel bends no curve
_DITHER = 0.5  # of the mean residual: about two symbols, and 1% more variance
_LEAST_SCALE = 0.1  # of the mean scale, lest a quiet hour's noise be blown up
_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)  # the step of SplitMix64
_CERTAIN = 0.9  # a value with this share at an hour tells next to nothing then
_USUAL_GAPS = 0.25  # their share at an hour, from which they are no news then


@dataclass(frozen=True, eq=False)
class LevelCycle:
    """Each value becomes the one that is as usual at an average hour as it is at its own."""

    #: By slot of the week. The scales are relative to their mean.
    levels: Floats
    scales: Floats
    mean: float
    #: The width of the noise that is added, as ties would fall differently in each fit.
    dither: float
    cycles: tuple[str, ...]

    @classmethod
    def fit(cls, values: Floats, calendar: Calendar) -> tuple[LevelCycle, Column]:
        rows = np.flatnonzero(np.isfinite(values))
        known, folds, slots = calendar.at(rows), calendar.folds, calendar.slots
        trimmed = np.clip(values[rows], *np.quantile(values[rows], [_TRIMMED, 1 - _TRIMMED]))
        mean = float(trimmed.mean())
        level = fit_seasons(known, trimmed[:, None] - mean)
        distances = np.abs(trimmed - mean - level.held_out[known.folds, known.slots, 0])
        scale = fit_seasons(known, distances[:, None] / (distances.mean() or 1))

        scales = np.maximum(scale.means[:, 0], _LEAST_SCALE)
        cycles = tuple(dict.fromkeys(level.cycles + scale.cycles))
        residuals = values - mean - level.held_out[folds, slots, 0]
        residuals /= np.maximum(scale.held_out[folds, slots, 0], _LEAST_SCALE)
        cycle = cls(mean + level.means[:, 0], scales, mean, _DITHER * distances.mean(), cycles)
        return cycle, cycle._dithered(residuals, -len(values))

    @property
    def waves(self) -> Floats:
        """By slot, what adding to the raw values, or scaling them, leaves in the adjusted ones."""
        return np.column_stack([1 / self.scales, self.levels / self.scales])

    def adjust(self, values: Column, slots: Ints, first_row: int) -> Column:
        residuals = (np.asarray(values) - self.levels[slots]) / self.scales[slots]
        return self._dithered(residuals, first_row)

    def is_idle(self, values: Column, slots: Ints) -> Mask:
        return np.zeros(len(slots), bool)

    def _dithered(self, residuals: Floats, first_row: int) -> Floats:
        lots = _lots(first_row + np.arange(len(residuals)))
        return np.asarray(self.mean + residuals + self.dither * (lots - 0.5))


@dataclass(frozen=True, eq=False)
class ShareCycle:
    """For labels or tied numbers: each is drawn anew at its own hour's rank, in the overall law.

    That is the randomised probability integral transform (Brockwell, 2007). Other labels stay as
    they are, and so do numbers beyond the reference's.
    """

    #: The commonest labels; or numbers in order, each of which also stands for those just below.
    values: list[Any]
    #: The share of the values up to each: by slot of the week, and overall.
    reached: Floats
    overall: Floats
    cycles: tuple[str, ...]

    @classmethod
    def fit(cls, values: Column, few: list[Any], calendar: Calendar) -> tuple[ShareCycle, Column]:
        places = _places(values, few)
        rows = np.flatnonzero(places >= 0)
        known = calendar.at(rows)
        is_below = places[rows, None] < np.arange(len(few) + 1)
        seasons = fit_seasons(known, is_below.astype(np.float32))
        reached, held_out = (np.sort(np.clip(one, 0, 1)) for one in seasons[:2])
        cycle = cls(few, reached, is_below.mean(axis=0), seasons.cycles)
        low, high = (held_out[known.folds, known.slots, places[rows] + end] for end in (0, 1))
        return cycle, cycle._redrawn(values, rows, low, high, -len(values))

    @property
    def waves(self) -> Floats:
        """By slot, the usual place of a value, and the share of the first."""
        return np.column_stack([self.reached.mean(axis=1), self.reached[:, 1]])

    def adjust(self, values: Column, slots: Ints, first_row: int) -> Column:
        places = _places(values, self.values)
        rows = np.flatnonzero(places >= 0)
        low, high = (self.reached[slots[rows], places[rows] + end] for end in (0, 1))
        return self._redrawn(values, rows, low, high, first_row)

    def is_idle(self, values: Column, slots: Ints) -> Mask:
        places = _places(values, self.values)
        is_idle_slot, is_usual_then = self._idleness
        return np.asarray((places >= 0) & is_idle_slot[slots] & is_usual_then[places])

    @cached_property
    def _idleness(self) -> tuple[Mask, Mask]:
        """The slots in which a resting value prevails, such as a closed shop's 0; and their values.

        The lesser values count too, since without the resting one only high ranks would be left.
        """
        shares, overall = np.diff(self.reached), np.diff(self.overall)
        peaks = np.where(overall <= _CERTAIN, shares.max(axis=0), 0)
        resting = peaks.argmax()
        is_prevalent = shares[:, resting] > max(overall[resting], 0.5)
        is_idle_slot = is_prevalent & (peaks[resting] > _CERTAIN)
        return is_idle_slot, shares[is_idle_slot].any(axis=0)

    def _redrawn(
        self, values: Column, rows: Ints, low: Floats, high: Floats, first_row: int
    ) -> Column:
        ranks = low + _lots(first_row + rows) * (high - low)
        if isinstance(values, np.ndarray):
            adjusted = values.astype(np.float64)
            if len(rows):
                # Each number is spread down to the last, so that a zero at noon, with its low
                # rank, is not lost among those of the night.
                lowest = self.values[0] - np.diff(self.values).min()
                adjusted[rows] = np.interp(ranks, self.overall, [lowest, *self.values])
            return adjusted

        import polars as pl

        drawn = pl.Series(self.values).gather(self.overall[1:-1].searchsorted(ranks, "right"))
        return values.cast(pl.String).clone().scatter(rows, drawn)


@dataclass(frozen=True, eq=False)
class GapCycle:
    """At hours when numbers are often missing, an ordinary one is drawn for each gap."""

    is_usual: Mask
    quantiles: Floats
    cycles: tuple[str, ...]

    @classmethod
    def fit(cls, values: Floats, calendar: Calendar) -> tuple[GapCycle, Column]:
        shares = fit_seasons(calendar, np.isnan(values)[:, None].astype(np.float32))
        is_usual = shares.means[:, 0] >= _USUAL_GAPS
        quantiles = np.quantile(values[np.isfinite(values)], np.linspace(0, 1, SLOTS))
        cycles = shares.cycles if 0 < is_usual.mean() < 1 else ()
        cycle = cls(is_usual, quantiles, cycles)
        return cycle, cycle.adjust(values, calendar.slots, -len(values))

    @property
    def waves(self) -> Floats:
        return self.is_usual[:, None].astype(np.float64)

    def adjust(self, values: Column, slots: Ints, first_row: int) -> Column:
        filled = np.array(values, np.float64)
        rows = np.flatnonzero(np.isnan(filled) & self.is_usual[slots])
        levels = np.linspace(0, 1, len(self.quantiles))
        filled[rows] = np.interp(_lots(first_row + rows), levels, self.quantiles)
        return filled

    def is_idle(self, values: Column, slots: Ints) -> Mask:
        return np.asarray(is_missing(values) & self.is_usual[slots])


type Cycle = LevelCycle | ShareCycle | GapCycle


def fit_cycles(values: Column, calendar: Calendar) -> tuple[list[Cycle], Column]:
    """Those that a column has; and its values, each adjusted by the other days' cycles."""
    cycles: list[Cycle] = []
    if (fitted := _of_values(values, calendar)) is None:
        return cycles, values
    if fitted[0].cycles:
        cycles, values = [fitted[0]], fitted[1]
    if isinstance(values, np.ndarray) and np.isnan(values).any():
        gaps, filled = GapCycle.fit(values, calendar)
        if gaps.cycles:
            return [*cycles, gaps], filled
    return cycles, values


def cycle_from_state(state: dict[str, Any]) -> Cycle:
    fields: dict[str, Any] = state | {"cycles": tuple(state["cycles"])}
    if "levels" in state:
        require(state["levels"].shape == state["scales"].shape == (SLOTS,), "a cycle's slots")
        return LevelCycle(**fields)
    if "is_usual" in state:
        require(state["is_usual"].shape == (SLOTS,), "a cycle's slots")
        return GapCycle(**fields)
    require(state["reached"].shape == (SLOTS, len(state["values"]) + 1), "a cycle's shares")
    return ShareCycle(**fields)


def _of_values(values: Column, calendar: Calendar) -> tuple[Cycle, Column] | None:
    """None if too few are present, or they are all the same."""
    if isinstance(values, np.ndarray):
        present = values[np.isfinite(values)].astype(np.float64)
        distinct, counts = np.unique(present, return_counts=True)
        if len(distinct) > _FEW_VALUES:
            if counts.max() < _HEAVY * len(present):
                return LevelCycle.fit(values.astype(np.float64), calendar)
            levels = np.linspace(0, 1, _FEW_VALUES)
            distinct = np.unique(np.quantile(present, levels, method="nearest"))
        few = distinct.tolist()
    else:
        counted = values.cast(str).drop_nulls().alias("label").value_counts()
        counted = counted.sort("count", "label", descending=[True, False])
        few, counts = counted["label"].head(_FEW_VALUES).to_list(), counted["count"].to_numpy()
    if len(few) < 2 or counts.sum() < _FEWEST_ROWS:
        return None
    return ShareCycle.fit(values, few, calendar)


def _lots(rows: Ints) -> Floats:
    """Numbers from 0 to 1 that depend on the row alone, and so not on the batches."""
    return hashing.lots_of(hashing.mixed(rows.astype(np.uint64) * _GOLDEN_GAMMA))


def _places(values: Column, few: list[Any]) -> Ints:
    """Each value's place among the few; or -1 if it is missing, or beyond them."""
    if isinstance(values, np.ndarray):
        if isinstance(few[0], str):  # a batch that is all missing
            return np.full(len(values), -1)
        return np.where((values >= few[0]) & (values <= few[-1]), np.searchsorted(few, values), -1)
    return values.cast(str).replace_strict(few, range(len(few)), default=-1).to_numpy()
