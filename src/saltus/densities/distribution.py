"""A distribution made of atoms and a continuous part."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from saltus.basics.arrays import Floats, Mask
from saltus.basics.binomial import clopper_pearson
from saltus.densities.band import Band
from saltus.densities.cumulative import DistributionFunction
from saltus.densities.curve import Curve
from saltus.densities.prior import Prior


@dataclass(frozen=True, eq=False)
class Continuous:
    """The part that is not in atoms.

    Attributes:
        support: Where its density is positive, if only faintly beyond the curve.
    """

    curve: Curve
    prior: Prior
    band: Band
    support: tuple[float, float]

    def pdf(self, points: Floats) -> Floats:
        heights = self.curve.pdf(points)
        if not heights.all():
            beyond = np.flatnonzero((heights == 0) & self._is_supported(points))
            heights[beyond] = self.curve.mass * self.prior.floor(points[beyond])
        return heights

    def interval(self, points: Floats, level: float) -> tuple[Floats, Floats]:
        heights = self.pdf(points)
        lower, upper = self.band.limits(points, level)
        upper = np.where(self._is_supported(points), upper, 0)
        return np.minimum(lower, heights), np.maximum(upper, heights)

    def _is_supported(self, points: Floats) -> Mask:
        low, high = self.support
        return np.asarray((points >= low) & (points <= high))


@dataclass(frozen=True, eq=False)
class Distribution:
    """Point masses, and a curve for the rest of the mass.

    Attributes:
        atoms: The values that have a mass of their own, in increasing order.
        masses: The probability of each.
        size: How many independent values the estimate is worth.
        continuous: The rest, or None if the atoms hold all the mass.
        unseen: If they do but may not be all, what gives other values a faint density, and where.
        function: The distribution function, which also knows how that rest is rounded.
    """

    atoms: Floats
    masses: Floats
    size: float
    continuous: Continuous | None
    unseen: tuple[Prior, tuple[float, float]] | None
    function: DistributionFunction

    @property
    def curve(self) -> Curve | None:
        return self.continuous.curve if self.continuous else None

    def pdf(self, points: Floats) -> Floats:
        """The density of the continuous part at each point."""
        if self.continuous is not None:
            return self.continuous.pdf(points)
        heights = np.where(np.isnan(points), np.nan, 0.0)
        if self.unseen is not None:
            prior, (low, high) = self.unseen
            is_new = (points >= low) & (points <= high) & ~np.isin(points, self.atoms)
            heights[is_new] = prior.floor(points[is_new])
        return heights

    def interval(self, points: Floats, level: float) -> tuple[Floats, Floats]:
        """The limits of the band at each point."""
        if self.continuous is None:
            return self.pdf(points), self.pdf(points)
        return self.continuous.interval(points, level)

    def mass_intervals(self, level: float) -> tuple[Floats, Floats]:
        """One for each atom."""
        return clopper_pearson(self.masses, self.size, (1 - level) / 2)

    def entropy(self) -> float:
        """The entropy of the atoms plus the differential entropy of the curve, in nats."""
        entropy = float(entr(self.masses).sum())
        if self.curve is not None:
            entropy += self.curve.entropy()
        return entropy
