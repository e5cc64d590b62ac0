"""The distribution function: as the data's own at repeated values, and smooth between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from saltus.basics.arrays import Floats, Ints, Mask
from saltus.densities.curve import Curve
from saltus.densities.lattice import Lattice
from saltus.densities.sketch import Sketch
from saltus.partitions.atoms import is_repeated

_LEFT_OUT = 0.1  # of one value, at each end
_LEAST_AREA = 1e-10
_LEVEL_TOLERANCE = 1e-12  # a level within rounding of a jump belongs to that jump


@dataclass(frozen=True, eq=False)
class DistributionFunction:
    """Each atom and each repeated value keeps its own share.

    The rest is about the chance that the next value is a new one (Good, 1953). Between each two
    repeated values it is spread as the curve is, and then rounded as the data are.
    """

    #: Where it jumps, in order, and by how much.
    jumps: Floats
    masses: Floats
    curve: Curve | None
    #: The curve's area, and the mass that is spread, up to each repeated value and to each end.
    areas: Floats
    spread: Floats
    lattice: Lattice | None

    @classmethod
    def of(cls, sample: Sketch, is_atom: Mask, curve: Curve | None) -> DistributionFunction:
        shares = sample.knot_weights / sample.total
        is_rounded = is_repeated(sample.ties) & ~is_atom
        areas = _areas(sample, is_rounded, curve) if curve else np.zeros(2 + is_rounded.sum())
        # Where the curve has no area to spread a value over, that value stays where it is.
        is_squeezed = (np.diff(areas) < _LEAST_AREA)[np.cumsum(is_rounded)]
        is_jump = is_atom | is_rounded | is_squeezed
        unrepeated = np.cumsum(sample.interval_weights / sample.total + shares * ~is_jump)
        if curve is None or not unrepeated[-1]:
            return cls(sample.knots[is_jump], shares[is_jump], None, np.zeros(0), np.zeros(0), None)

        spread = np.concatenate([[0], unrepeated[is_rounded], unrepeated[-1:]])
        lattice = Lattice.of(sample.knots, curve.nodes[0], curve.nodes[-1])
        return cls(sample.knots[is_jump], shares[is_jump], curve, areas, spread, lattice)

    def cdf(self, points: Floats) -> Floats:
        """The probability of a value no greater than each point."""
        unrounded = self.lattice.rounded_to_at_most(points) if self.lattice else points
        probabilities = np.minimum(self._unrounded_cdf(unrounded), 1)
        return np.where(np.isnan(points), np.nan, probabilities)

    def quantile(self, levels: Floats) -> Floats:
        """The least value at which `cdf` reaches each level."""
        # The first jump that does not lie wholly below each level.
        next_jump = np.searchsorted(self._jump_tops, levels - _LEVEL_TOLERANCE)
        if self.curve is None:
            return self.jumps[np.minimum(next_jump, len(self.jumps) - 1)]

        areas = _inverse(levels - self._mass_of_first(next_jump), self.areas, self.spread)
        points = self.curve.quantile(areas)
        points = self.lattice.nearest(points) if self.lattice else points
        # The extra entries serve the levels beyond the outermost jumps.
        fenced = np.concatenate([[-np.inf], self.jumps, [np.inf]])
        points = np.clip(points, fenced[next_jump], fenced[next_jump + 1])
        jump_bottoms = np.append(self._jump_tops - self.masses, np.inf)
        in_jump = levels >= jump_bottoms[next_jump] - _LEVEL_TOLERANCE
        return np.where(in_jump, fenced[next_jump + 1], points)

    @cached_property
    def _jump_tops(self) -> Floats:
        return self._unrounded_cdf(self.jumps)

    def _unrounded_cdf(self, points: Floats) -> Floats:
        jumped = self._mass_of_first(np.searchsorted(self.jumps, points, side="right"))
        if self.curve is None:
            return jumped
        return np.asarray(jumped + np.interp(self.curve.cdf(points), self.areas, self.spread))

    def _mass_of_first(self, counts: Ints) -> Floats:
        return np.append(0, np.cumsum(self.masses))[counts]


def _areas(sample: Sketch, is_rounded: Mask, curve: Curve) -> Floats:
    """Without the curve's faintest tails, or the extreme quantiles would lie far away."""
    areas = np.concatenate([[0], curve.cdf(sample.knots[is_rounded]), [curve.mass]])
    first, last = _LEFT_OUT * np.minimum(np.diff(areas)[[0, -1]], 1 / sample.total)
    return np.asarray(np.clip(areas, first, curve.mass - last))


def _inverse(levels: Floats, points: Floats, heights: Floats) -> Floats:
    """Where the line through these points reaches each level. It may be flat in places."""
    right = np.clip(np.searchsorted(heights, levels), 1, len(heights) - 1)
    rises = np.maximum(heights[right] - heights[right - 1], np.finfo(float).tiny)
    fractions = np.clip(levels - heights[right - 1], 0, rises) / rises
    return np.asarray(points[right - 1] + fractions * (points[right] - points[right - 1]))
