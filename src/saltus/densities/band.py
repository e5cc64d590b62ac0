"""A pointwise confidence band for the curve."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from saltus.basics.arrays import Floats
from saltus.densities.grids import interpolate, midpoints
from saltus.densities.sketch import Sketch
from saltus.densities.smoothing import Smoothed


@dataclass(frozen=True, eq=False)
class Band:
    """From a rougher fit than the curve's, whose bias is small beside its noise (Hall, 1992)."""

    #: None if there were too few values to smooth.
    smoothed: Smoothed | None
    #: The values of the curve, and the probability that each independent one stands for.
    sample: Sketch
    unit_mass: float

    def limits(self, points: Floats, level: float) -> tuple[Floats, Floats]:
        lower, upper = np.zeros(len(points)), self._where_empty(points, level)
        if self.smoothed is not None:
            edges = self.smoothed.edges
            mean, deviation = (interpolate(points, midpoints(edges), one) for one in self._rougher)
            margin = ndtri((1 + level) / 2) * deviation
            was_fitted = np.isfinite(margin) & (points >= edges[0]) & (points <= edges[-1])
            with np.errstate(over="ignore", invalid="ignore"):
                lower = np.where(was_fitted, np.exp(mean - margin), 0)
                highest = np.exp(mean + margin)  # which beyond the bins is that at their end
                upper = np.fmin(upper, highest)
        return lower * self.unit_mass, upper * self.unit_mass

    @cached_property
    def _rougher(self) -> tuple[Floats, Floats]:
        assert self.smoothed is not None
        return self.smoothed.rougher()

    def _where_empty(self, points: Floats, level: float) -> Floats:
        """The most values per length that fit with none between each point and its nearest."""
        knots = self.sample.knots
        right = np.searchsorted(knots, points).clip(max=len(knots) - 1)
        distances = np.abs(points - knots[[(right - 1).clip(min=0), right]]).min(axis=0)
        is_empty = (self.sample.interval_weights[right] == 0) | (points > knots[-1])
        with np.errstate(divide="ignore", over="ignore"):
            return np.asarray(-np.log(1 - level) / (distances * is_empty))
