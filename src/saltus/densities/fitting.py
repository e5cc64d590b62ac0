"""From a sketch to a distribution: find the atoms, then bin and smooth the rest."""

from dataclasses import replace

import numpy as np

from saltus.basics.arrays import Mask
from saltus.densities.band import Band
from saltus.densities.binning import MIN_WIDTH, bin_sketch
from saltus.densities.cumulative import DistributionFunction
from saltus.densities.distribution import Continuous, Distribution
from saltus.densities.effective import dispersion, in_effective_counts
from saltus.densities.lattice import is_midway
from saltus.densities.prior import Prior
from saltus.densities.shaping import shaped_curve
from saltus.densities.sketch import Sketch, ends_of
from saltus.densities.smoothing import Smoothed
from saltus.partitions.atoms import find_atoms

_MIN_SMOOTHED_KNOTS = 5  # with fewer, the curve is the prior alone
_RARE_TIES = 3  # if some value is so rare, others are likely still to come
_ATOM_NEIGHBOURS = 5  # an atom is compared with this many intervals on each side...
_ATOM_RATIO = 2  # ...and must weigh more than this many times their mean
_SPACING_TOLERANCE = 0.1  # spacings that differ by less than this share are taken as equal
#: So many values with none negative leave under 0.6% below zero (the rule of three).
_CLEAR_EDGE = 500


def fit_distribution(
    sketch: Sketch, unit_weight: float, bounds: tuple[float, float]
) -> Distribution:
    """Estimate the distribution from which a sketch's values were drawn.

    Args:
        sketch: The values.
        unit_weight: The weight that counts as one independent value.
        bounds: The limits beyond which the curve gets no mass.
    """
    sample = in_effective_counts(sketch, unit_weight)
    is_atom = _find_atoms(sample)
    masses = sample.knot_weights[is_atom] / sample.total
    continuous = unseen = None
    if not is_atom.all() or sample.interval_weights.any():
        continuous = _fit_continuous(sample, is_atom, bounds)
    elif sample.ties.min() <= _RARE_TIES and np.ptp(sample.knots) >= MIN_WIDTH:
        unseen = Prior.of(sample, sample.total), bounds
    function = DistributionFunction.of(sample, is_atom, continuous.curve if continuous else None)
    return Distribution(sample.knots[is_atom], masses, sample.total, continuous, unseen, function)


def _find_atoms(sample: Sketch) -> Mask:
    """Mark the knots that are atoms."""
    if np.ptp(sample.knots) < MIN_WIDTH:
        return np.ones(len(sample.knots), bool)
    is_atom = find_atoms(sample.knots, sample.ties, sample.total)
    if not sample.interval_weights.any():
        return is_atom
    # The ties among the values between knots are unknown, so an atom must outweigh those nearby.
    window = 2 * _ATOM_NEIGHBOURS
    ordinary = sample.interval_weights + np.where(is_atom, 0, sample.knot_weights)
    moving_sums = np.convolve(ordinary, np.ones(window))
    nearby = moving_sums[_ATOM_NEIGHBOURS : _ATOM_NEIGHBOURS + len(sample.knots)]
    return is_atom & (sample.knot_weights > _ATOM_RATIO * nearby / window)


def _fit_continuous(sample: Sketch, is_atom: Mask, bounds: tuple[float, float]) -> Continuous:
    mass = (sample.knot_weights[~is_atom].sum() + sample.interval_weights.sum()) / sample.total
    edges = _edges(sample, is_atom, bounds)
    rest = _without_atoms(sample, is_atom)
    # As in a quasi-Poisson fit, overdispersed counts are smoothed as if they were fewer.
    repeats, variation = dispersion(sample, ~is_atom)
    size = rest.total / repeats

    if len(rest.knots) >= _MIN_SMOOTHED_KNOTS and np.ptp(rest.knots) >= MIN_WIDTH:
        # A rounded value on an edge keeps its whole bin, or the curve would be twice as high there.
        limits = np.where(rest.knots[[0, -1]] == edges, [-np.inf, np.inf], edges)
        bin_edges, counts = bin_sketch(rest, (limits[0], limits[1]))
        smoothed, prior = Smoothed.of(bin_edges, counts / variation), Prior.of(rest, size)
    else:
        smoothed, prior = None, Prior.of(rest, size, least_spread=np.ptp(sample.knots))
    curve = shaped_curve(smoothed, prior, edges, mass)
    is_zero_an_edge = sample.knots[0] >= 0 and sample.total >= _CLEAR_EDGE
    support = max(bounds[0], 0.0 if is_zero_an_edge else -np.inf), bounds[1]
    band = Band(smoothed, rest, mass * variation / rest.total)
    return Continuous(curve, prior, band, support)


def _edges(sample: Sketch, is_atom: Mask, bounds: tuple[float, float]) -> tuple[float, float]:
    """The bounds, narrowed to zero if no value is negative, and to any atom at an extreme."""
    low, high = bounds
    if sample.knots[0] >= 0:
        low = max(low, 0.0)
    return sample.knots[0] if is_atom[0] else low, sample.knots[-1] if is_atom[-1] else high


def _without_atoms(sample: Sketch, is_atom: Mask) -> Sketch:
    """The part of the sample that the curve describes."""
    counts = np.where(is_atom, 0, sample.knot_weights)
    # An atom amid rounded values would leave a hole, so it takes its neighbours' mean count.
    is_alone = ~np.roll(is_atom, 1) & ~np.roll(is_atom, -1)
    is_hole = is_atom & is_alone & is_midway(sample.knots, _SPACING_TOLERANCE)
    holes = np.flatnonzero(is_hole)
    counts[holes] = (counts[holes - 1] + counts[holes + 1]) / 2
    on_curve = ~is_atom | is_hole | ends_of(sample.interval_weights > 0)
    return replace(sample, knot_weights=counts).select(on_curve)
