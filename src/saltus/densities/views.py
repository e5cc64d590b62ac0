"""The plain data from which `saltus.render` shows a density."""

import numpy as np

from saltus.basics.arrays import Floats
from saltus.densities.distribution import Distribution
from saltus.densities.kernels import Kernel
from saltus.densities.mixture import Mixture
from saltus.densities.summary import Summary
from saltus.render.density_data import TEXT_COLUMNS, Atom, BandChart, DensityChart, DensityOverview
from saltus.render.ranges import core_range

_QUANTILE_LEVELS = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)
_LEVEL = 0.95
_ATOM_DISTANCE = 1.5  # atoms within this many widths of the core's centre are brought into view
_CURVE_POINTS = 400
_MAX_PEAK_RATIO = 2  # the most that the axis exceeds the second highest point of an even grid
_MIXTURE_POINTS = 500
_MIXTURE_MARGIN = 3  # beyond the core of the centres, in standard deviations of a median component


def density_overview(distribution: Distribution, summary: Summary) -> DensityOverview:
    """What the terminal and JSON show of a `Density`."""
    low, high = _view_range(distribution)
    edges = np.linspace(low, high, TEXT_COLUMNS + 1)
    curve = distribution.curve
    bin_masses = None if curve is None else np.diff(curve.cdf(edges))
    quantiles = distribution.function.quantile(np.array(_QUANTILE_LEVELS))
    return DensityOverview(
        count=summary.count,
        missing=summary.missing,
        mean=summary.mean,
        std=summary.std,
        atoms=_heaviest_first(distribution),
        quantiles=dict(zip(_QUANTILE_LEVELS, quantiles.tolist(), strict=True)),
        edges=edges,
        bin_masses=bin_masses,
    )


def density_chart(distribution: Distribution) -> DensityChart:
    """What a plot shows of a `Density`."""
    low, high = _view_range(distribution)
    atoms = _heaviest_first(distribution)
    curve = distribution.curve
    if curve is None:
        return DensityChart(low, high, top=1.0, curve=None, atoms=atoms)

    grid = np.linspace(low, high, _CURVE_POINTS)
    in_view = (curve.nodes > low) & (curve.nodes < high)
    x = np.union1d(grid, curve.nodes[in_view])
    heights = curve.pdf(x)
    # A pole, such as that of a chi-squared density at zero, must not flatten the rest.
    second_highest = np.sort(curve.pdf(grid))[-2]
    top = min(heights.max(), _MAX_PEAK_RATIO * second_highest)
    band = BandChart(x, heights, *distribution.interval(x, _LEVEL))
    return DensityChart(low, high, top, band, atoms)


def mixture_grid(mixture: Mixture, kernel: Kernel) -> Floats:
    """Evenly spaced points over the core of a mixture, at which to draw it."""
    order = np.argsort(mixture.centres)
    centres = mixture.centres[order]
    cumulative = np.cumsum(mixture.weights[order]) / mixture.weights.sum()
    low, high = core_range(lambda levels: np.interp(levels, cumulative, centres))
    margin = _MIXTURE_MARGIN * kernel.std * np.median(mixture.widths)
    return np.linspace(low - margin, high + margin, _MIXTURE_POINTS)


def _view_range(distribution: Distribution) -> tuple[float, float]:
    """The core of the curve, widened to the atoms that lie near it."""
    atoms = distribution.atoms
    curve = distribution.curve
    if curve is None:
        low, high = atoms[0], atoms[-1]
    else:
        low, high = core_range(lambda levels: curve.quantile(levels * curve.mass))
        distances = np.abs(atoms - (low + high) / 2)
        near = atoms[distances < _ATOM_DISTANCE * (high - low)]
        low = near.min(initial=low)
        high = near.max(initial=high)
    if low < high:
        return low, high

    margin = abs(low) or 1  # a single value has no width of its own
    return low - margin, high + margin


def _heaviest_first(distribution: Distribution) -> tuple[Atom, ...]:
    columns = distribution.atoms, distribution.masses, *distribution.mass_intervals(_LEVEL)
    atoms = map(Atom, *(column.tolist() for column in columns), strict=True)
    return tuple(sorted(atoms, key=lambda atom: -atom.mass))
