"""The mean of some quantities in each five minutes of the week.

It is a daily curve, plus a curve for each weekday or for weekends. How fine each curve is, and
whether there is one at all, is chosen by how well it predicts days that were left out.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from saltus.basics.arrays import Floats, Ints
from saltus.basics.compute import serial_blas
from saltus.monitoring.clock import DAY

SLOTS_A_DAY = 288
SLOTS = 7 * SLOTS_A_DAY
#: The days that it takes to learn each cycle, so that some can be left out.
FEWEST_DAYS = {"daily": 3, "weekly": 14}
_FOLDS = 5
_HARMONICS = (0, 1, 2, 4, 8, 16)
_STEPS = (24, 48, 96, 288)  # a day, for cycles with sharp edges
_MONDAY = 4 * DAY  # the first of 1970
_WEEKDAYS = {"each": np.arange(7), "weekend": np.array([0, 0, 0, 0, 0, 1, 1])}
_CHANCE_GAIN = 16  # rows' worth of variance, which is four standard errors of one term


class Calendar(NamedTuple):
    """Where each of a reference's rows lies."""

    slots: Ints
    folds: Ints
    cycles: tuple[str, ...]

    @classmethod
    def of(cls, seconds: Floats) -> Calendar:
        days = ((seconds - _MONDAY) // DAY).astype(np.int64)
        distinct, numbers = np.unique(days, return_inverse=True)
        covered = min(len(distinct), np.ptp(seconds) / DAY + 1)
        cycles = tuple(name for name, fewest in FEWEST_DAYS.items() if covered >= fewest)
        if "weekly" in cycles:  # a fold then leaves each weekday some other weeks
            same_weekday = distinct % 7 == np.arange(7)[:, None]
            nth_of_its_weekday = (same_weekday.cumsum(axis=1) * same_weekday).sum(axis=0) - 1
            numbers = nth_of_its_weekday[numbers]
        return cls(slots_of(seconds), numbers % _FOLDS, cycles)

    def at(self, rows: Ints) -> Calendar:
        return self._replace(slots=self.slots[rows], folds=self.folds[rows])


class Seasons(NamedTuple):
    #: By slot and quantity; and the same for each fold, from the other folds alone.
    means: Floats
    held_out: Floats
    cycles: tuple[str, ...]


def slots_of(seconds: Floats) -> Ints:
    return np.asarray((seconds - _MONDAY) // (DAY / SLOTS_A_DAY) % SLOTS, np.int64)


def fit_seasons(calendar: Calendar, quantities: Floats) -> Seasons:
    """`quantities` has a row for each of the calendar's."""
    cells = calendar.folds * SLOTS + calendar.slots
    counts = np.bincount(cells, minlength=_FOLDS * SLOTS).reshape(_FOLDS, SLOTS, 1)
    by_cell = [np.bincount(cells, one, _FOLDS * SLOTS) for one in quantities.T]
    sums = np.transpose(by_cell).reshape(_FOLDS, SLOTS, -1)
    # The first fit is on all folds, and each of the others leaves one out.
    used_counts, used_sums = (
        np.vstack([[one.sum(axis=0)], one.sum(axis=0) - one]) for one in (counts, sums)
    )
    rows = np.maximum(used_counts.sum(axis=1, keepdims=True), 1)
    means = np.repeat(used_sums.sum(axis=1, keepdims=True) / rows, SLOTS, axis=1)

    def error(fits: Floats) -> float:
        return float(np.sum(quantities**2) + np.sum(fits[1:] * (counts * fits[1:] - 2 * sums)))

    cycles = []
    least_gain = _CHANCE_GAIN / len(quantities)
    for cycle in calendar.cycles:
        with serial_blas():
            curves = _curves(cycle, used_counts, used_sums - used_counts * means)
            best = min((means + curve for curve in curves), key=error)
        if error(best) < (1 - least_gain) * error(means):
            means = best
            cycles.append(cycle)
    # At hours that the reference lacks, a curve must not run wild.
    known = means[0][used_counts[0, :, 0] > 0]
    means = np.clip(means, known.min(axis=0), known.max(axis=0))
    return Seasons(means[0], means[1:], tuple(cycles))


def _curves(cycle: str, counts: Floats, sums: Floats) -> Iterator[Floats]:
    """Each candidate's least-squares fit to these sums by slot."""
    for kinds in [np.zeros(7, int)] if cycle == "daily" else _WEEKDAYS.values():
        members = np.eye(kinds.max() + 1)[kinds].T
        by_kind = [members @ one.reshape(len(one), 7, -1) for one in (counts, sums)]
        weights, totals = (one.reshape(len(one), len(members), SLOTS_A_DAY, -1) for one in by_kind)
        for curve in _smoothings(weights, totals):
            yield curve[:, kinds].reshape(sums.shape)


def _smoothings(weights: Floats, totals: Floats) -> Iterator[Floats]:
    """One row's worth of ridge pulls each toward no cycle."""
    for harmonics in _HARMONICS:
        basis = _waves(harmonics)
        gram = basis.T @ (weights * basis) + np.eye(basis.shape[1])
        yield basis @ np.linalg.solve(gram, basis.T @ totals)
    for steps in _STEPS:
        counts, sums = (
            one.reshape(*one.shape[:2], steps, -1, one.shape[3]).sum(axis=3)
            for one in (weights, totals)
        )
        yield np.repeat(sums / np.maximum(counts, 1), SLOTS_A_DAY // steps, axis=2)


@cache
def _waves(harmonics: int) -> Floats:
    phases = 2 * np.pi * np.outer(np.arange(SLOTS_A_DAY) / SLOTS_A_DAY, np.arange(1, harmonics + 1))
    return np.column_stack([np.ones(SLOTS_A_DAY), np.cos(phases), np.sin(phases)])
