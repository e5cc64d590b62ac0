"""Isogai's algorithm (A), unrolled so that a whole batch is one step.

The recursion f_n = (1 - a_n) f_(n-1) + a_n K((x - X_n) / h_n) / h_n is linear. So a batch of
values multiplies the earlier estimate by prod(1 - a_i), the decay, and adds a component for each
value, with the weight w_i = a_i prod(1 - a_j, j > i). Neither depends on the earlier estimate, so
batches can be prepared in parallel.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from saltus.basics.arrays import Array, Floats
from saltus.basics.compute import frozen, kernel, map_batches
from saltus.densities.kernels import Kernel
from saltus.densities.mixture import MAX_COMPONENTS, Mixture
from saltus.densities.sequences import Sequence, bandwidth_terms, step_terms
from saltus.densities.values import checked_rows

_MERGE_ABOVE = 2 * MAX_COMPONENTS  # a full merge has to sort, so components may pile up first
_NEGLIGIBLE_DECAY = 1e-140  # less counts as zero, since arithmetic on subnormal numbers is slow


@dataclass(frozen=True, eq=False)
class Estimate:
    """f_n, or the terms that one batch adds to it.

    Attributes:
        n: The number of values.
        mixture: The estimate as a sum of kernels. With fixed points it holds only f_0.
        heights: The estimate at the fixed points. Without them it is empty.
        variance_factor: sum(w_i² / h_i), to which the estimate's variance is proportional.
    """

    n: int
    mixture: Mixture
    heights: Floats
    variance_factor: float

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Estimate:
        """The inverse of `dataclasses.asdict`. Raises ValueError if the mixture is malformed."""
        arrays = [state["mixture"][key] for key in ("centres", "widths", "weights")]
        mixture = Mixture(*checked_rows(arrays))
        return cls(state["n"], mixture, state["heights"].copy(), state["variance_factor"])

    def followed_by(self, batch: Estimate, decay: float) -> Estimate:
        """This estimate multiplied by `decay`, plus the terms of the next batch."""
        return Estimate(
            n=self.n + batch.n,
            mixture=self.mixture.scaled(decay) + batch.mixture,
            heights=decay * self.heights + batch.heights,
            variance_factor=decay**2 * self.variance_factor + batch.variance_factor,
        )

    def merged(self, kernel: Kernel) -> Estimate:
        """The same estimate, with near components merged."""
        mixture = self.mixture.merged(kernel.std)
        return Estimate(self.n, mixture, self.heights, self.variance_factor)


def initial_estimate(kernel: Kernel, points: Floats | None) -> Estimate:
    """f_0 = K."""
    mixture = Mixture(centres=np.zeros(1), widths=np.ones(1), weights=np.ones(1))
    heights = np.zeros(0) if points is None else np.array(kernel.function(points))
    return Estimate(n=0, mixture=mixture, heights=heights, variance_factor=0.0)


@dataclass(frozen=True, eq=False)
class Recursion:
    """The parameters of algorithm (A), and the fixed points at which it runs, if any."""

    kernel: Kernel
    step: Sequence
    bandwidth: Sequence
    points: Floats | None

    def advance(self, estimate: Estimate, values: Array) -> Estimate:
        """The estimate after `values`, none of which may be missing."""
        next_n = estimate.n + 1

        def unroll(rows: slice) -> tuple[Estimate, float]:
            return self._unroll(values[rows], next_n + rows.start)

        for batch, decay in map_batches(unroll, len(values)):
            estimate = estimate.followed_by(batch, decay)
            if len(estimate.mixture) > _MERGE_ABOVE:
                estimate = estimate.merged(self.kernel)
        return estimate

    def _unroll(self, values: Array, first_n: int) -> tuple[Estimate, float]:
        """The terms of a batch that starts at n = `first_n`, and its decay."""
        steps = step_terms(self.step, first_n, len(values))
        widths = bandwidth_terms(self.bandwidth, first_n, len(values))
        weights, decay, variance_factor = _unrolled_weights(frozen(steps), frozen(widths))
        components = Mixture(frozen(values), widths, weights)

        if self.points is None:
            mixture = components.roughly_merged(self.kernel.std)
            heights = np.zeros(0)
        else:
            mixture = Mixture.empty()
            heights = components.evaluate(self.points, self.kernel)
        return Estimate(len(values), mixture, heights, variance_factor), decay


@kernel
def _unrolled_weights(steps: Floats, widths: Floats) -> tuple[Floats, float, float]:
    """A batch's weights w_i, its decay, and sum(w_i² / h_i)."""
    weights = np.empty(len(steps))
    decay = 1.0
    variance_factor = 0.0
    for i in range(len(steps) - 1, -1, -1):
        weights[i] = steps[i] * decay
        variance_factor += weights[i] ** 2 / widths[i]
        if decay > _NEGLIGIBLE_DECAY:
            decay *= 1 - steps[i]
        else:
            decay = 0.0
    return weights, decay, variance_factor
