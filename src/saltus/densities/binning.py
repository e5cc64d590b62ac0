"""The fine histogram of a sketch, from which its density is smoothed."""

import numpy as np

from saltus.basics.arrays import Floats
from saltus.densities.grids import interpolate, midpoints, quantile_levels
from saltus.densities.sketch import Sketch

MIN_WIDTH = 1e-280  # the height of a narrower bin could overflow

# For n values, edges are sought at _EDGES_FACTOR * n ** _EDGES_EXPONENT quantiles.
_EDGES_FACTOR = 8
_EDGES_EXPONENT = 0.45
_MAX_EDGES = 700
_END_BIN_COUNT = 1.7  # the number of values beyond each outermost quantile
_MIN_TOTAL = 4  # keeps the lowest of those quantiles below the median

_MAX_WIDTH_RATIO = 3  # a bin that is more times wider than a neighbour is split...
_WIDTH_GROWTH = 1.6  # ...into pieces that each grow by this factor


def bin_sketch(sketch: Sketch, bounds: tuple[float, float]) -> tuple[Floats, Floats]:
    """Make bins of about equal weight, but finer in the tails and beside gaps.

    Args:
        sketch: At least three knots, with effective numbers of values as their weights.
        bounds: The limits that no edge may pass.

    Returns:
        The edges, and the weight in each bin.
    """
    knots = sketch.knots
    cumulative_between = np.cumsum(sketch.interval_weights)
    cumulative_at = np.append(0, np.cumsum(sketch.knot_weights))  # by the number of knots passed

    low, high = _outer_edges(knots, bounds)
    inner = _inner_edges(knots, cumulative_between, cumulative_at)
    is_wide_enough = (np.diff(inner, prepend=low) > MIN_WIDTH) & (high - inner > MIN_WIDTH)
    edges = _split_wide_bins([low, *inner[is_wide_enough].tolist(), high])

    knots_passed = np.searchsorted(knots, edges, side="right")
    cumulative = interpolate(edges, knots, cumulative_between) + cumulative_at[knots_passed]
    cumulative[0] = 0  # a knot on the first edge belongs to the first bin
    return edges, np.maximum(np.diff(cumulative), 0)


def _outer_edges(knots: Floats, bounds: tuple[float, float]) -> tuple[float, float]:
    """Half a spacing past each extreme, as far as the bounds allow."""
    first_spacing = (knots[2] - knots[0]) / 2
    last_spacing = (knots[-1] - knots[-3]) / 2
    low = max(knots[0] - first_spacing / 2, bounds[0])
    high = min(knots[-1] + last_spacing / 2, bounds[1])
    return low, high


def _inner_edges(knots: Floats, cumulative_between: Floats, cumulative_at: Floats) -> Floats:
    """Edges near quantiles, but midway between knots so that a rounded value fills its interval."""
    total = max(cumulative_between[-1] + cumulative_at[-1], _MIN_TOTAL)
    edge_count = min(_EDGES_FACTOR * total**_EDGES_EXPONENT, _MAX_EDGES)
    wanted_levels = quantile_levels(int(edge_count), _END_BIN_COUNT / total)

    candidates = midpoints(knots)
    candidate_levels = (cumulative_at[1:-1] + midpoints(cumulative_between)) / total
    chosen = np.searchsorted(candidate_levels, wanted_levels)
    chosen = np.minimum(chosen, len(candidates) - 1)
    return candidates[np.unique(chosen)]


def _split_wide_bins(edges: list[float]) -> Floats:
    """Split each bin much wider than a neighbour, so that the curve can fall away into a gap."""
    widths = np.diff(edges).tolist()
    left_widths = [np.inf, *widths[:-1]]
    right_widths = [*widths[1:], np.inf]
    bins = zip(edges[:-1], edges[1:], left_widths, right_widths, strict=True)

    added = []
    for low, high, left_width, right_width in bins:
        while high - low > _MAX_WIDTH_RATIO * min(left_width, right_width):
            # Cut a piece off the side that has the narrower neighbour.
            if left_width <= right_width:
                low += left_width
                left_width *= _WIDTH_GROWTH
                added.append(low)
            else:
                high -= right_width
                right_width *= _WIDTH_GROWTH
                added.append(high)
    return np.union1d(edges, added)
