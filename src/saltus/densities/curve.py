"""A piecewise linear density."""

from functools import cached_property

import numpy as np
from scipy.special import xlogy

from saltus.basics.arrays import Floats, Ints
from saltus.basics.compute import frozen, kernel
from saltus.densities.grids import midpoints
from saltus.partitions.lookup import Lookup

_TINY = 1e-300  # stands in for a divisor of zero


class Curve:
    """Straight segments between nodes, and zero outside them.

    Args:
        nodes: Where the segments meet, in increasing order.
        heights: The density at the nodes, up to a constant factor.
        mass: The area to which the curve is scaled.
    """

    def __init__(self, nodes: Floats, heights: Floats, mass: float) -> None:
        areas = np.diff(nodes) * midpoints(heights)
        cumulative = np.append(0, np.cumsum(areas))
        total_area = cumulative[-1]

        self.nodes = nodes
        self.mass = mass
        self.heights = heights * (mass / total_area)
        self._cumulative = cumulative / total_area * mass

    def pdf(self, points: Floats) -> Floats:
        """The height at each point."""
        return _interpolate(frozen(points), self._lookup(points), self.nodes, self.heights)

    def cdf(self, points: Floats) -> Floats:
        """The area to the left of each point."""
        points = np.clip(points, self.nodes[0], self.nodes[-1])
        left = self._left_nodes(self._lookup(points).astype(int))
        mean_heights = self.heights[left] / 2 + self.pdf(points) / 2
        partial_areas = (points - self.nodes[left]) * mean_heights
        return np.asarray(self._cumulative[left] + partial_areas)

    def quantile(self, masses: Floats) -> Floats:
        """The points at which `cdf` reaches each of `masses`."""
        left = self._left_nodes(np.searchsorted(self._cumulative, masses))
        widths = self.nodes[left + 1] - self.nodes[left]
        remaining = np.maximum(masses - self._cumulative[left], 0)

        # On a segment rescaled to unit width, the area up to a fraction t is
        # start * t + (end - start) * t² / 2. This form of the root holds on flat segments too.
        start = self.heights[left] * widths
        end = self.heights[left + 1] * widths
        discriminant = np.maximum(start * start + 2 * (end - start) * remaining, 0)
        denominator = np.maximum(start + np.sqrt(discriminant), _TINY)
        fractions = np.minimum(2 * remaining / denominator, 1)
        return np.asarray(self.nodes[left] + widths * fractions)

    def entropy(self) -> float:
        """The integral of -pdf log pdf, with each segment taken at its mean height."""
        segment_masses = np.diff(self._cumulative)
        return -float(xlogy(segment_masses, midpoints(self.heights)).sum())

    def _left_nodes(self, right_nodes: Ints) -> Ints:
        """The node that starts each segment. Indices past an end get the segment at that end."""
        return np.clip(right_nodes - 1, 0, len(self.nodes) - 2)

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.nodes)


@kernel
def _interpolate(points: Floats, right_nodes: Ints, nodes: Floats, heights: Floats) -> Floats:
    """The curve at `points`, given their indices among the nodes as `Lookup` finds them."""
    results = np.empty(len(points))
    for index, right in enumerate(right_nodes):
        if 0 < right < len(nodes):
            left = right - 1
            fraction = (points[index] - nodes[left]) / (nodes[right] - nodes[left])
            results[index] = heights[left] * (1 - fraction) + heights[right] * fraction
        elif right > len(nodes):  # the index that stands for NaN
            results[index] = np.nan
        elif points[index] == nodes[0]:
            results[index] = heights[0]
        else:
            results[index] = 0.0
    return results
