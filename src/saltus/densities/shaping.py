"""From the log density of each bin to a curve over the whole line."""

import numpy as np

from saltus.basics.arrays import Floats
from saltus.densities.curve import Curve
from saltus.densities.grids import interpolate, midpoints
from saltus.densities.prior import Prior
from saltus.densities.smoothing import Smoothed

_NODE_FRACTIONS = np.arange(4) / 4  # where the curve has nodes within each bin
_MAX_END_RISE = 0.3  # of the log density, over the outer half of an end bin
_TAIL_COUNT = 0.5  # the number of values' worth of mass past each extreme
_MAX_TAIL_SCALE = 1 / 8  # as a share of the range of the bins
_TAIL_NODES = np.array([0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 9])  # in units of the tail's scale
_TAIL_HEIGHTS = np.append(np.exp(-_TAIL_NODES[:-1]), 0)  # exponential, but ending at zero
_TINY = 1e-300  # stands in for a divisor of zero


def shaped_curve(
    smoothed: Smoothed | None, prior: Prior, bounds: tuple[float, float], mass: float
) -> Curve:
    """The smoothed density with tails, mixed with the prior, and cut off at the bounds."""
    nodes = np.unique(np.clip(np.append(prior.nodes(), prior.centres), *bounds))
    if smoothed is None:
        return Curve(nodes, prior.heights(nodes), mass)
    own_nodes, own_heights = _add_tails(*_interpolate_bins(smoothed.edges, smoothed.log_density))
    own = Curve(own_nodes, own_heights, 1 - prior.share)
    broad = prior.heights(nodes) * prior.share
    all_nodes = np.union1d(nodes, np.clip(own_nodes, *bounds))
    heights = interpolate(all_nodes, own_nodes, own.heights) + interpolate(all_nodes, nodes, broad)
    return Curve(all_nodes, heights, mass)


def _interpolate_bins(edges: Floats, log_density: Floats) -> tuple[Floats, Floats]:
    """Nodes across the bins, and heights that are log-linear between the bins' centres."""
    centres = midpoints(edges)
    first, last = _log_density_at_ends(edges, centres, log_density)
    known_points = np.concatenate([edges[:1], centres, edges[-1:]])
    known_logs = np.concatenate([[first], log_density, [last]])
    # The centre of a very narrow bin can round to its edge.
    known_points, distinct = np.unique(known_points, return_index=True)

    nodes_by_bin = edges[:-1, np.newaxis] + np.outer(np.diff(edges), _NODE_FRACTIONS)
    nodes = np.append(nodes_by_bin, edges[-1])
    log_heights = interpolate(nodes, known_points, known_logs[distinct])
    return nodes, np.exp(log_heights)


def _log_density_at_ends(edges: Floats, centres: Floats, log_density: Floats) -> Floats:
    """Extrapolate the log density to the first edge and to the last."""
    outer = [0, -1]
    if len(centres) < 2:
        return log_density[outer]
    inner = [1, -2]
    rises = log_density[outer] - log_density[inner]
    runs = centres[outer] - centres[inner]
    changes = rises * (edges[outer] - centres[outer]) / runs
    return np.asarray(log_density[outer] + np.minimum(changes, _MAX_END_RISE))


def _add_tails(nodes: Floats, heights: Floats) -> tuple[Floats, Floats]:
    """Continue a curve, whose heights are values per unit length, by two exponential tails."""
    longest_scale = _MAX_TAIL_SCALE * (nodes[-1] - nodes[0])
    end_heights = np.maximum(heights[[0, -1]], _TINY)
    left_scale, right_scale = np.minimum(_TAIL_COUNT / end_heights, longest_scale)

    left_nodes = nodes[0] - left_scale * _TAIL_NODES[::-1]
    left_heights = heights[0] * _TAIL_HEIGHTS[::-1]
    right_nodes = nodes[-1] + right_scale * _TAIL_NODES
    right_heights = heights[-1] * _TAIL_HEIGHTS

    # A tail may be too short for doubles to trace, and the curve must still end at zero.
    first, last = np.nextafter([left_nodes[0], right_nodes[-1]], [-np.inf, np.inf])
    nodes = np.concatenate([nodes, [first, last], left_nodes, right_nodes])
    heights = np.concatenate([heights, [0, 0], left_heights, right_heights])
    nodes, distinct = np.unique(nodes, return_index=True)
    return nodes, heights[distinct]
