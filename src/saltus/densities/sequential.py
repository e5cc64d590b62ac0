"""`SequentialKDE`: Isogai's sequential density estimator."""

from __future__ import annotations

import os
from array import array
from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from saltus.basics import wording
from saltus.basics.arrays import Array, Floats
from saltus.basics.compute import Lock
from saltus.basics.guarantees import Guarantees
from saltus.densities import theorems, views
from saltus.densities.bandwidth import DEFAULT_RATE, LOOKAHEAD, Scaling
from saltus.densities.kernels import Kernel
from saltus.densities.recursion import Estimate, Recursion, initial_estimate
from saltus.densities.sequences import Power, Sequence, as_sequence, bandwidth_terms, step_terms
from saltus.densities.values import (
    LARGEST,
    as_numbers,
    checked_points,
    checked_present,
    pointwise,
    require_level,
)
from saltus.errors import InputError
from saltus.render.density_data import BandChart
from saltus.sources.arguments import Values
from saltus.storage import archive

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BUFFER_SIZE = LOOKAHEAD  # values wait until there are this many
# Stands in for the default bandwidth until the data give its scale.
_UNSCALED_BANDWIDTH = Power(1, DEFAULT_RATE)


class SequentialKDE:
    """Isogai's recursive kernel estimate of the density of a stream.

    From f_0 = K, each value X_n updates the estimate by
    f_n(x) = f_(n-1)(x) + a_n (K((x - X_n) / h_n) / h_n - f_(n-1)(x)).

    Args:
        kernel: K: gaussian, epanechnikov, box, triangular, biweight, laplace, or a function.
        step: a_n, as a `Power`, a function of n or a constant.
        bandwidth: h_n, likewise. The default is c * n ** -0.2, with c from the values so far.
        points: Run the recursion at just these points, exactly. Without them the estimate can be
            evaluated anywhere, and near kernels are merged to bound its memory.

    Attributes:
        missing: How many values were NaN or None.

    Raises:
        InputError: If the kernel fails one of the paper's conditions K1 to K4, a constant step
            or bandwidth is not positive, or a point is not finite.

    Examples:
        >>> import saltus
        >>> kde = saltus.SequentialKDE(kernel="box", bandwidth=saltus.Power(1, 0.2))
        >>> float(kde.update(0.0).pdf(0.5))
        0.5

    References:
        Isogai (1978). On strong consistency of a sequential estimator of probability density.
        Science Reports of Niigata University, Series A.
    """

    def __init__(
        self,
        kernel: str | Callable[[Any], Any] = "gaussian",
        step: Sequence | float = Power(1, 1),  # noqa: B008
        bandwidth: Sequence | float | None = None,
        points: ArrayLike | None = None,
    ) -> None:
        self.kernel = Kernel.of(kernel)
        self.step = as_sequence(step, "step")
        self.bandwidth = None if bandwidth is None else as_sequence(bandwidth, "bandwidth")
        self.points = None if points is None else checked_points(points)
        self.missing = 0
        self._scaling = Scaling() if bandwidth is None else None
        self._lock = Lock()
        self._estimate = initial_estimate(self.kernel, self.points)
        self._buffer = array("d")  # values that are accepted but not yet in the estimate
        self._checked_until = 0  # the n up to which both sequences are known to be valid
        self._cached: Estimate | None = None  # the estimate with the buffer included

    def update(self, values: float | Values | None) -> Self:
        """Take in more of the stream. If this fails, nothing has changed.

        Args:
            values: One number or many, or a table of one column. NaN and None count as missing.

        Returns:
            This estimator.

        Raises:
            InputError: If a value is infinite or no number, or a sequence leaves its range.
        """
        with self._lock.held:
            is_checked = self.count < self._checked_until
            if is_checked and isinstance(values, float) and abs(values) <= LARGEST:
                self._buffer.append(values)
            else:
                self._update_many(as_numbers(values, "values"))
            self._cached = None
        return self

    @property
    def count(self) -> int:
        """n, the number of values seen, the missing ones apart."""
        return self._estimate.n + len(self._buffer)

    @property
    def guarantees(self) -> Guarantees:
        """Which of the paper's conditions and theorems hold for these sequences."""
        return theorems.guarantees(self.step, self.bandwidth or _UNSCALED_BANDWIDTH)

    def pdf(self, x: ArrayLike | None = None) -> Any:
        """Evaluate f_n.

        Args:
            x: A number or an array. The default is the sorted `points`.

        Returns:
            The estimated density, in the shape of `x`.

        Raises:
            InputError: If there are `points` and `x` is not among them, or neither is given.
        """
        if self.points is not None:
            x = self.points if x is None else x
            return pointwise(self._pdf_at_points, x)
        if x is None:
            raise InputError("x is needed, since this estimator was made without points")
        return pointwise(self._pdf_anywhere, x)

    def interval(self, x: ArrayLike | None = None, level: float = 0.95) -> tuple[Any, Any]:
        """A pointwise confidence interval for the mean of f_n(x): it covers noise, not bias.

        Args:
            x: As for `pdf`.
            level: The confidence level.

        Returns:
            The lower and the upper limits, each in the shape of `x`.

        Raises:
            InputError: If `level` is not between 0 and 1, or `pdf` refuses `x`.
        """
        require_level(level)
        # The variance is about f(x) R(K) sum(w_i² / h_i), so that of the square root of the
        # estimate is the same for all x.
        root = np.sqrt(self.pdf(x))
        root_std = np.sqrt(self.kernel.squared_integral * self._current().variance_factor) / 2
        margin = ndtri((1 + level) / 2) * root_std
        lower = np.maximum(root - margin, 0) ** 2
        upper = (root + margin) ** 2
        return lower, upper

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw f_n with its 95% interval.

        Args:
            ax: The Matplotlib axes to draw on. The default is a new figure.

        Returns:
            The axes.
        """
        from saltus.render.density_plot import plot_band

        x = self.points
        if x is None:
            x = views.mixture_grid(self._current().mixture, self.kernel)
        lower, upper = self.interval(x)
        return plot_band(BandChart(x, self.pdf(x), lower, upper), ax)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `saltus.load` opens.

        Args:
            path: The file, which is replaced whole or not at all.

        Raises:
            InputError: If the kernel or a sequence is a user's function.
        """
        archive.write(path, {"type": "SequentialKDE"} | self.state())

    def state(self) -> dict[str, Any]:
        """All that `from_state` needs, as JSON values and arrays.

        Raises:
            InputError: If the kernel or a sequence is a user's function.
        """
        step = self.step
        bandwidth = self.bandwidth
        if not (
            self.kernel.name and isinstance(step, Power) and isinstance(bandwidth, Power | None)
        ):
            raise InputError(
                "a file holds no code, so only a named kernel and Power sequences can be saved"
            )
        return {
            "kernel": self.kernel.name,
            "step": asdict(step),
            "bandwidth": None if bandwidth is None else asdict(bandwidth),
            "points": None if self.points is None else self.points.copy(),
            "missing": self.missing,
            "waiting": np.array(self._buffer),
            "state": asdict(self._estimate),
            "scaling": self._scaling and asdict(self._scaling),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """Rebuild an estimator, ready for more values.

        Args:
            state: What `state` returned.

        Raises:
            ValueError: If its arrays do not fit together.
        """
        step = Power(**state["step"])
        bandwidth = None if state["bandwidth"] is None else Power(**state["bandwidth"])
        kde = cls(state["kernel"], step, bandwidth, state["points"])

        estimate = Estimate.from_state(state["state"])
        archive.require(estimate.heights.shape == kde._estimate.heights.shape, "the points")
        kde._estimate = estimate
        kde._scaling = state["scaling"] and Scaling.from_state(state["scaling"])
        kde._buffer = array("d", state["waiting"])
        kde.missing = int(state["missing"])
        return kde

    def __repr__(self) -> str:
        return f"<SequentialKDE of {wording.plural(self.count, 'value')}>"

    def _update_many(self, numbers: Array) -> None:
        present = checked_present(numbers)
        if len(self._buffer) + len(present) < _BUFFER_SIZE:
            self._check_sequences(len(present))
            self._buffer.frombytes(present.astype(np.float64).tobytes())
        else:
            pending = np.append(self._buffer, present) if self._buffer else present
            before = self._estimate.n
            self._estimate, self._scaling, self.bandwidth = self._advanced(pending, LOOKAHEAD)
            self._buffer = array("d", pending[self._estimate.n - before :].astype(np.float64))
            self._checked_until = min(self._checked_until, self._estimate.n + _BUFFER_SIZE - 1)
        self.missing += len(numbers) - len(present)

    def _check_sequences(self, count: int) -> None:
        """Check the terms for `count` more values now, while the update can still be refused."""
        bandwidth = self.bandwidth or _UNSCALED_BANDWIDTH
        if isinstance(self.step, Power) and isinstance(bandwidth, Power):
            # Powers are cheap to check, and single values can then fill the buffer unchecked.
            count = _BUFFER_SIZE - 1 - len(self._buffer)
        if count and self.count + count > self._checked_until:
            step_terms(self.step, self.count + 1, count)
            bandwidth_terms(bandwidth, self.count + 1, count)
            self._checked_until = self.count + count

    def _advanced(
        self, values: Array, fewest: int
    ) -> tuple[Estimate, Scaling | None, Sequence | None]:
        """The state after these values. A new period waits until it has the `fewest` of them."""
        estimate, scaling, bandwidth = self._estimate, self._scaling, self.bandwidth
        while len(values):
            if scaling and estimate.n >= scaling.until:
                if len(values) < fewest:
                    break
                scaling, bandwidth = scaling.next_period(values, self.kernel)
            assert bandwidth is not None
            taken = values[: scaling.until - estimate.n] if scaling else values
            scaling = scaling and scaling.after(taken, estimate.n)
            recursion = Recursion(self.kernel, self.step, bandwidth, self.points)
            estimate, values = recursion.advance(estimate, taken), values[len(taken) :]
        return estimate, scaling, bandwidth

    def _current(self) -> Estimate:
        """f_n with the buffer included. The buffer stays, so reading changes no later result."""
        with self._lock.held:
            if self._cached is None:
                estimate, *_ = self._advanced(np.array(self._buffer), fewest=1)
                self._cached = estimate.merged(self.kernel)
            return self._cached

    def _pdf_at_points(self, x: Floats) -> Floats:
        assert self.points is not None
        indices = np.searchsorted(self.points, x)
        indices = np.minimum(indices, len(self.points) - 1)
        unknown = x[self.points[indices] != x]
        if len(unknown):
            raise InputError(
                f"x = {unknown[0]:g} is not one of this estimator's points; "
                "leave points out to evaluate anywhere"
            )
        return self._current().heights[indices]

    def _pdf_anywhere(self, x: Floats) -> Floats:
        mixture = self._current().mixture
        heights = np.where(np.isnan(x), np.nan, 0.0)
        is_finite = np.abs(x) <= LARGEST
        if is_finite.any():
            heights[is_finite] = mixture.interpolate(x[is_finite], self.kernel)
        return heights
