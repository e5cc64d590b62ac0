"""Terms for additive regressions on columns of any kind."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from saltus.basics.arrays import Array, Floats, Ints
from saltus.partitions.subsample import Subsample
from saltus.ratios.features import Encoding
from saltus.ratios.samples import TwoSamples
from saltus.sources.columns import join

# The quantiles at which a spline may bend: even in the bulk, and closer in the tails.
_KNOTS = np.array([0, 0.005, 0.03, 0.1, 0.22, 0.36, 0.5, 0.64, 0.78, 0.9, 0.97, 0.995, 1])
_LEVELS = 512  # labels, for all columns to share; a regression affords more than a learner
_CLIPPED = 0.0005  # of each tail, so that one wild value bends nothing


@dataclass(frozen=True, eq=False)
class Basis:
    """A constant; and for each column, its indicators and a linear spline of its numbers."""

    #: A row for each of the sample's rows, and then of the reference's.
    terms: Array
    places: dict[str, Ints]

    @classmethod
    def of(cls, samples: TwoSamples) -> Basis:
        rows = len(samples.features)
        pooled = {
            name: join([side.columns[name] for side in samples.sides])
            for name in samples.encoding.axes
        }
        encoding = Encoding.of(pooled, _LEVELS)
        blocks = [np.ones((rows, 1), np.float32)]
        places, start = {}, 1
        for name in encoding.axes:
            alone = encoding.only([name])
            own = alone.features(pooled, rows)[:, np.count_nonzero(alone.is_score) :]
            if (numbers := numbers_of(samples, name)) is not None:
                own = np.hstack([_hats(numbers), own])
            blocks.append(own)
            places[name] = np.arange(start, start + own.shape[1])
            start += own.shape[1]
        return cls(np.hstack(blocks), places)

    def places_of(self, names: Iterable[str]) -> Ints:
        """Where these columns' terms are, after the constant."""
        return np.concatenate([[0], *(self.places[name] for name in names)])


def numbers_of(samples: TwoSamples, name: str) -> Floats | None:
    """Both sides' values, clipped to nearly their range; None for labels, or if all are missing."""
    sides = [side.columns[name] for side in samples.sides]
    if not isinstance(sides[0], np.ndarray):
        return None
    values = np.concatenate(sides).astype(np.float64)
    ordered = Subsample.of(values).numbers
    if not len(ordered):
        return None
    cut = int(_CLIPPED * len(ordered))
    low, high = ordered[cut], ordered[-1 - cut]
    return np.asarray(np.clip(values, *((low, high) if low < high else ordered[[0, -1]])))


def _hats(values: Floats) -> Array:
    """Each is 1 at a knot and 0 at the others. The first is left to the constant."""
    ordered = Subsample.of(values).numbers
    knots = np.unique(ordered[np.rint(_KNOTS * (len(ordered) - 1)).astype(int)])
    place = np.interp(values / 2, knots / 2, np.arange(len(knots))).astype(np.float32)
    distances = np.abs(np.nan_to_num(place)[:, None] - np.arange(1, len(knots), dtype=np.float32))
    return np.asarray(np.maximum(1 - distances, 0))
