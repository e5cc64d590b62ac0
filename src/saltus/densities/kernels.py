"""Kernels, and the paper's conditions K1 to K4 on them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from saltus.basics.arrays import Floats
from saltus.densities.values import vectorised
from saltus.errors import InputError, require_choice

# A user's kernel is examined on a geometric grid on each side of zero.
_GRID_START = 1e-12
_GRID_END = 1e8
_GRID_NODES = 100_001
_OVERFLOW_DISTANCE = 100  # NaN beyond this is read as zero, as when cosh overflows

_AREA_TOLERANCE = 2e-3  # K2
_POLE_DISTANCE = 1e-6  # K3: the peak may exceed the heights beyond this distance...
_POLE_RATIO = 100  # ...by at most this factor
_TAIL_DISTANCE = 1e7  # K4: beyond this distance...
_TAIL_TOLERANCE = 1e-3  # ...|u| K(u) may be at most this

_NEGLIGIBLE_HEIGHT = 1e-17  # as a share of the peak: below the precision of a float
_RADIUS_MARGIN = 1.001  # carries the radius past the next node of the grid
_CORE_HEIGHT = 1e-4  # the variance leaves out lower heights, since a heavy tail has none


@dataclass(frozen=True)
class Kernel:
    """A kernel K, with the constants that the estimator needs.

    Attributes:
        name: Its key in KERNELS, or None for a user's function.
        function: K, as a function of arrays.
        radius: The distance beyond which K is zero to double precision.
        squared_integral: R(K), the integral of K².
        std: Its standard deviation. For a user's function, that of its core.
    """

    name: str | None
    function: Callable[[Floats], Floats]
    radius: float
    squared_integral: float
    std: float

    @classmethod
    def of(cls, kernel: str | Callable[[Any], Any]) -> Kernel:
        """Look a kernel up by name, or check and measure a user's function.

        Raises:
            InputError: If the name is unknown, or the function fails one of K1 to K4.
        """
        if callable(kernel):
            return _from_function(vectorised(kernel, "kernel"))
        require_choice("kernel", kernel, KERNELS)
        return KERNELS[kernel]

    @property
    def normal_reference_factor(self) -> float:
        """The best batch bandwidth for a normal density, over sigma * n^(-1/5)."""
        fifth_power = 8 * math.sqrt(math.pi) * self.squared_integral / (3 * self.std**4)
        return float(fifth_power**0.2)


def _gaussian(u: Floats) -> Any:
    return np.exp(-u * u / 2) / math.sqrt(2 * math.pi)


def _epanechnikov(u: Floats) -> Any:
    return 0.75 * np.maximum(1 - u * u, 0)


def _box(u: Floats) -> Any:
    return 0.5 * (np.abs(u) <= 1)


def _triangular(u: Floats) -> Any:
    return np.maximum(1 - np.abs(u), 0)


def _biweight(u: Floats) -> Any:
    return 15 / 16 * np.maximum(1 - u * u, 0) ** 2


def _laplace(u: Floats) -> Any:
    return 0.5 * np.exp(-np.abs(u))


_NAMED_KERNELS = (
    Kernel("gaussian", _gaussian, radius=9, squared_integral=0.5 / math.sqrt(math.pi), std=1),
    Kernel("epanechnikov", _epanechnikov, radius=1, squared_integral=3 / 5, std=math.sqrt(1 / 5)),
    Kernel("box", _box, radius=1, squared_integral=1 / 2, std=math.sqrt(1 / 3)),
    Kernel("triangular", _triangular, radius=1, squared_integral=2 / 3, std=math.sqrt(1 / 6)),
    Kernel("biweight", _biweight, radius=1, squared_integral=5 / 7, std=math.sqrt(1 / 7)),
    Kernel("laplace", _laplace, radius=40, squared_integral=1 / 4, std=math.sqrt(2)),
)
KERNELS = {str(kernel.name): kernel for kernel in _NAMED_KERNELS}


def _from_function(function: Callable[[Floats], Floats]) -> Kernel:
    """Check a user's function numerically, and find its constants by the midpoint rule."""
    u, widths = _quadrature_grid()
    heights = function(u)
    overflowed = np.isnan(heights) & (np.abs(u) > _OVERFLOW_DISTANCE)
    heights = np.where(overflowed, 0, heights)

    failure = _failed_condition(u, widths, heights)
    if failure:
        raise InputError(f"kernel fails the paper's condition {failure}")

    peak = heights.max()
    support = u[heights > _NEGLIGIBLE_HEIGHT * peak]
    radius = np.abs(support).max() * _RADIUS_MARGIN
    if radius >= _GRID_END:
        radius = math.inf

    in_core = heights > _CORE_HEIGHT * peak
    variance = (heights * u * u)[in_core] @ widths[in_core]
    squared_integral = float(heights**2 @ widths)
    return Kernel(None, function, radius, squared_integral, math.sqrt(variance))


def _quadrature_grid() -> tuple[Floats, Floats]:
    """The midpoints and widths of intervals that are symmetric about zero."""
    positive = np.geomspace(_GRID_START, _GRID_END, _GRID_NODES)
    edges = np.concatenate([-positive[::-1], [0], positive])
    midpoints = (edges[1:] + edges[:-1]) / 2
    return midpoints, np.diff(edges)


def _failed_condition(u: Floats, widths: Floats, heights: Floats) -> str | None:
    """Describe one of K1 to K4 that these heights of a kernel fail, if there is one."""
    is_valid = heights >= 0  # false for NaN too
    if not is_valid.all():
        bad = np.argmin(is_valid)
        return f"K1, K ≥ 0: it is {heights[bad]:g} at {u[bad]:g}"

    distances = np.abs(u)
    highest_allowed = _POLE_RATIO * heights[distances > _POLE_DISTANCE].max()
    if np.isinf(highest_allowed) or heights.max() > highest_allowed:
        return "K3: it is not bounded"

    in_tail = distances > _TAIL_DISTANCE
    if np.max(distances[in_tail] * heights[in_tail]) > _TAIL_TOLERANCE:
        return "K4: |u| K(u) does not tend to 0"

    area = heights @ widths
    if abs(area - 1) > _AREA_TOLERANCE:
        return f"K2: it integrates to {area:.4g}, not 1"
    return None
