"""Rounding: the step that numbers keep to, and the noise that casts and arithmetic add to them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from saltus.basics import wording
from saltus.basics.arrays import Array, Floats, Ints

_CAST_NOISE = 2.0**-22  # relative: a cast to float32, and a sum or two in it
_DOUBLE_NOISE = 2.0**-42  # relative: a thousand roundings
_ARITHMETIC_NOISE = 1e-9  # of the range: what is left after subtracting far larger numbers
_APART = 1e-3  # noise is at most this part of the gap to the next value
_FEWEST_NEAR = 4  # continuous values fall so near each other by chance once in 1 / _APART**3
_FEWEST_DISTINCT = 10  # so many all keep to twice their true step once in a thousand times
_EXAMINED = 40
_STEPS = np.outer(0.1 ** np.arange(5), [10, 5, 2.5, 2]).ravel()  # from the gaps' size down
_FINEST_STEP = 1e-12  # relative; doubles themselves keep to finer ones


@dataclass(frozen=True, eq=False)
class Ties:
    """The numbers that occur more than once, in increasing order."""

    values: Floats
    counts: Ints
    #: How far another number may lie from each, and still count as it.
    tolerances: Floats

    @cached_property
    def by_count(self) -> Ints:
        """Their places, the most frequent first."""
        return np.argsort(-self.counts, kind="stable")

    def tolerances_of(self, points: Floats) -> Floats:
        """Zero for the points that are not tied."""
        if not len(self.values):
            return np.zeros(len(points))
        nearest = self._nearest(points)
        return np.where(self.values[nearest] == points, self.tolerances[nearest], 0)

    def snapped(self, points: Floats) -> Floats:
        """With each that is a tied value but for noise moved onto it."""
        if not len(self.values):
            return points
        nearest = self._nearest(points)
        with np.errstate(over="ignore"):
            is_noise = np.abs(self.values[nearest] - points) <= self.tolerances[nearest]
        return np.where(is_noise, self.values[nearest], points)

    def _nearest(self, points: Floats) -> Ints:
        return np.searchsorted(self.values[:-1] / 2 + self.values[1:] / 2, points)


def join_near_ties(ordered: Array) -> tuple[Array, Ties]:
    """Sorted numbers, with each run that differs only by noise set to its median; and the ties."""
    values = ordered.astype(np.float64, copy=False)
    with np.errstate(over="ignore"):
        gaps = values[1:] - values[:-1]
        if gaps.all() and not _has_a_tight_run(values):
            return ordered, Ties(np.zeros(0), np.zeros(0, int), np.zeros(0))
        span = _span(values[np.append(True, gaps > 0)])
        is_near = gaps <= _noise(values[1:], span)
        if np.any(is_near & (gaps > 0)):
            ordered = _joined(ordered, gaps, is_near)
            values = ordered.astype(np.float64, copy=False)
            gaps = values[1:] - values[:-1]
    first, last, room = _runs(gaps == 0, gaps)
    tolerances = np.minimum(_noise(values[first], span), _APART * room)
    return ordered, Ties(values[first], last - first + 1, tolerances)


def _has_a_tight_run(ordered: Floats) -> bool:
    widths = ordered[_FEWEST_NEAR - 1 :] - ordered[: 1 - _FEWEST_NEAR]
    return bool(len(widths) and widths.min() < _ARITHMETIC_NOISE * (ordered[-1] - ordered[0]))


def _span(distinct: Floats) -> float:
    """Their range, without the outermost, since a far sentinel says nothing of the noise."""
    outer = -(-len(distinct) // 10) if len(distinct) > 3 else 0
    return float(distinct[-1 - outer] - distinct[outer])


def _noise(values: Floats, span: float) -> Floats:
    noise = np.maximum(_CAST_NOISE * np.abs(values), _ARITHMETIC_NOISE * span)
    return np.minimum(noise, 0.25)  # whole numbers differ, however large they are


def _joined(ordered: Array, gaps: Floats, is_near: Array) -> Array:
    first, last, room = _runs(is_near, gaps)
    widths = ordered[last] - ordered[first]
    is_noise = (last - first + 1 >= _FEWEST_NEAR) & (widths > 0) & (widths < _APART * room)
    # With no other value to compare with, only the noise of doubles is surely noise.
    is_noise &= np.isfinite(room) | (widths < _DOUBLE_NOISE * np.abs(ordered[first]))
    joined = ordered.copy()
    for start, end in zip(first[is_noise].tolist(), last[is_noise].tolist(), strict=True):
        joined[start : end + 1] = ordered[(start + end) // 2]
    return joined


def _runs(is_linked: Array, gaps: Floats) -> tuple[Ints, Ints, Floats]:
    """The first and last value of each run of linked ones, and its distance to any other."""
    changes = np.flatnonzero(np.diff(is_linked, prepend=False, append=False))
    first, last = changes[::2], changes[1::2]
    padded = np.concatenate([[np.inf], gaps, [np.inf]])
    return first, last, np.minimum(padded[first], padded[last + 1])


class Precision(NamedTuple):
    """The steps that a sample's numbers and a reference's are rounded to; 0 for none."""

    sample: float
    reference: float

    @classmethod
    def of(cls, sample: Array, reference: Floats, rows: int) -> Precision | None:
        """From some sorted distinct numbers of each. None unless `rows` rows show a difference."""
        steps = rounding_step(sample), rounding_step(reference)
        if steps[0] is None or steps[1] is None or steps[0] == steps[1]:
            return None
        middle_half = reference[3 * len(reference) // 4] - reference[len(reference) // 4]
        makes_ties = max(steps[0], steps[1]) * rows > middle_half
        return cls(steps[0], steps[1]) if makes_ties else None

    def __str__(self) -> str:
        before, after = (
            f"rounded to {wording.exact(step)}" if step else "unrounded"
            for step in (self.reference, self.sample)
        )
        return f"the precision changed: {before} → {after}"


def rounding_step(distinct: Array) -> float | None:
    """The largest round step that sorted distinct numbers keep to; 0 if none, None if too few.

    A tenth of them may stray, as a few imputed or converted values do.
    """
    if len(distinct) < _FEWEST_DISTINCT:
        return None
    firsts = np.arange(0, len(distinct) - 1, len(distinct) // _EXAMINED + 1)
    some = distinct[firsts].astype(np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        typical_gap = float(np.sort(distinct[firsts + 1] - some)[len(some) // 2])
        if not 1e-290 < typical_gap < 1e290:
            return None
        steps = 10.0 ** math.floor(math.log10(typical_gap)) * _STEPS
        multiples = some / steps[:, None]
        is_on_step = np.abs(multiples - np.rint(multiples)) < 0.01
    fits = is_on_step.sum(axis=1) >= 0.9 * len(some)
    fits &= (steps < 1.01 * typical_gap) & (steps > _FINEST_STEP * np.abs(some).max())
    return float(f"{steps[fits.argmax()]:.2g}") if fits.any() else 0.0
