"""Even spacing among numbers, as rounding leaves it."""

from dataclasses import dataclass

import numpy as np

from saltus.basics.arrays import Floats, Mask

_MOST_DECIMALS = 9
_MOST_DIGITS = 12  # doubles have four more, which show that the fit is no accident
_NOISE = 2.0**-48  # relative, of a parsed decimal after a product or two
_EQUAL_GAPS = 1e-4  # relative: converted units are often written to only six digits
_FEWEST_EVEN = 3  # values midway between their neighbours, to be no accident


@dataclass(frozen=True)
class Lattice:
    """The numbers (origin + k * step) / scale, for whole k from `first` to `last`."""

    origin: float
    step: float
    scale: float
    first: float
    last: float

    @classmethod
    def of(cls, knots: Floats, low: float, high: float) -> Lattice | None:
        """The coarsest one of decimals that holds these distinct numbers, from `low` to `high`."""
        for decimals in range(_MOST_DECIMALS + 1):
            scale = 10.0**decimals
            if np.abs(knots[[0, -1]]).max() > 10.0**_MOST_DIGITS / scale:
                return None
            whole = np.rint(knots * scale)
            if np.all(np.abs(knots * scale - whole) <= _NOISE * np.abs(whole)):
                step = float(np.gcd.reduce(np.diff(whole).astype(np.int64))) or 1.0
                first = min(np.ceil((low * scale - whole[0]) / step), 0)
                last = np.floor((high * scale - whole[0]) / step)
                return cls(whole[0], step, scale, first, max(last, (whole[-1] - whole[0]) / step))
        return None

    def nearest(self, points: Floats) -> Floats:
        places = np.clip(np.rint(self._places(points)), self.first, self.last)
        return self._at(places)

    def rounded_to_at_most(self, points: Floats) -> Floats:
        """The greatest number whose `nearest` is at most each point."""
        with np.errstate(over="ignore", invalid="ignore"):
            places = np.floor(self._places(points * (1 + _NOISE * np.sign(points))))
            limits = np.where(places < self.first, -np.inf, self._at(places + 0.5))
        return np.where(places >= self.last, np.inf, limits)

    def _places(self, points: Floats) -> Floats:
        return (points * self.scale - self.origin) / self.step

    def _at(self, places: Floats) -> Floats:
        return (self.origin + places * self.step) / self.scale + 0.0


def is_midway(knots: Floats, tolerance: float = _EQUAL_GAPS) -> Mask:
    """Mark the knots whose gaps to both neighbours are equal, to this share of them."""
    gaps = np.diff(knots)
    marks = np.zeros(len(knots), bool)
    marks[1:-1] = np.abs(np.diff(gaps)) < tolerance * gaps[1:]
    return marks


def is_crowded(knots: Floats) -> bool:
    """Do these distinct numbers fill a lattice so closely that independent draws would tie?

    Equal gaps side by side are about as common among such draws as ties are.
    """
    return bool(np.count_nonzero(is_midway(knots)) >= _FEWEST_EVEN)
