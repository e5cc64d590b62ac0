"""A broad, heavy-tailed curve, toward which the curve of a small sample is drawn.

A few values cannot show where a density ends or dips. So the fitted curve is mixed with Student
kernels on the sample's quantiles, which weigh as much as a fixed number of values. That number and
the kernels' width were chosen on half of the real columns of the benchmark. Results there change
little between a third and three times that number.
"""

from dataclasses import dataclass

import numpy as np

from saltus.basics.arrays import Floats
from saltus.densities.bandwidth import NORMAL_IQR
from saltus.densities.sketch import Sketch

_WORTH = 20  # values
_WIDTH = 0.4  # of the sample's standard deviation, or of its robust estimate if that is less
_QUARTERS = 10  # a normal law's deviation is 1.6 times its densest quarter, so this seldom binds
_KERNELS = 32
_STUDENT_PEAK = 2 / (np.pi * np.sqrt(3))  # with three degrees of freedom
_NODE_STEP = 0.25  # in widths, as are these; at the last the kernel is cut off
_REACH = np.append(np.arange(0, 3, _NODE_STEP), [3, 4, 5, 6, 8, 10, 14, 20, 28, 40])
_FINEST = 1e-12  # of its centre: doubles could not trace a narrower kernel, so it is left out
_NARROWEST = 1e-280  # the height of a narrower kernel could overflow


@dataclass(frozen=True, eq=False)
class Prior:
    centres: Floats
    width: float
    #: Its share in the mixture.
    share: float

    @classmethod
    def of(cls, sample: Sketch, size: float, least_spread: float = 0) -> Prior:
        """For a sample that is worth `size` independent values."""
        count = min(_KERNELS, len(sample.knots))
        centres = sample.quantiles((np.arange(count) + 0.5) / count)
        lower, upper = sample.quantiles(np.array([0.25, 0.75]))
        deviation = sample.deviation()
        # Modes that lie far apart swell both of those, but not the densest quarter.
        quarter = max(count // 4, 1)
        densest = (centres[quarter:] - centres[:-quarter]).min(initial=np.inf) or np.inf
        spread = min(deviation, (upper - lower) / NORMAL_IQR, _QUARTERS * densest) or deviation
        finest = _FINEST * np.abs(centres)
        width = max(_WIDTH * max(spread, least_spread), finest[count // 2], _NARROWEST)
        return cls(centres[finest <= width], width, _WORTH / (_WORTH + size))

    def nodes(self) -> Floats:
        """Points between which `heights` is nearly straight, and beyond which it is zero."""
        step, middle = _NODE_STEP * self.width, self.centres[len(self.centres) // 2]
        with np.errstate(over="ignore"):
            places = np.unique(np.rint((self.centres - middle) / step))
            # The outermost are a step further, for the rounding of the centres.
            offsets = np.append(_REACH, _REACH[-1] + _NODE_STEP) / _NODE_STEP
            nodes = middle + step * np.unique(places[:, None] + np.append(-offsets, offsets))
        return np.asarray(nodes[np.isfinite(nodes)])

    def heights(self, points: Floats) -> Floats:
        kernels = self._kernel(points[:, None], self.centres)
        return np.asarray(np.maximum(kernels - self._at_cut_off, 0).mean(axis=1))

    def floor(self, points: Floats) -> Floats:
        """What was cut off: too little to count in any probability, but never zero."""
        tails = self._kernel(points, self.centres[len(self.centres) // 2])
        heights = self.share * np.minimum(tails, self._at_cut_off)
        return np.where(np.isfinite(points), np.maximum(heights, np.finfo(float).tiny), 0)

    @property
    def _at_cut_off(self) -> float:
        return float(self._kernel(_REACH[-1:] * self.width, 0)[0])

    def _kernel(self, points: Floats, centres: Floats | float) -> Floats:
        with np.errstate(over="ignore"):
            squares = ((points - centres) / self.width) ** 2
            return np.asarray(_STUDENT_PEAK / (1 + squares / 3) ** 2 / self.width)
