"""The default bandwidth of the sequential estimator, whose scale follows the stream so far."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from saltus.basics.arrays import Array, Floats
from saltus.densities.kernels import Kernel
from saltus.densities.sequences import Power
from saltus.storage.archive import require

DEFAULT_RATE = 0.2  # h_n is proportional to n^(-1/5)
#: A period's first values, which wait to take part in setting its scale.
LOOKAHEAD = 1000
NORMAL_IQR = 1.349  # the interquartile range of a standard normal

_MOST_KEPT = 2 * LOOKAHEAD
_ATOM_SHARE = 0.1
_SEQUENTIAL_FACTOR = 0.786  # the best bandwidth for steps of 1 / n, over the best for a batch
_MIN_BANDWIDTH = 1e-280  # the height of a narrower component could overflow


@dataclass(frozen=True, eq=False)
class Scaling:
    """The stream is cut into periods. Each has a bandwidth from all values up to its beginning."""

    #: Every `stride`-th value so far.
    kept: Floats = field(default_factory=lambda: np.zeros(0))
    stride: int = 1
    #: The n at which the present period ends.
    until: int = 0

    def after(self, values: Array, n: int) -> Scaling:
        """With these values, which follow the first n."""
        kept, stride = self.kept, self.stride
        while n + len(values) > _MOST_KEPT * stride:
            kept, stride = kept[::2], 2 * stride
        return Scaling(np.append(kept, values[-n % stride :: stride]), stride, self.until)

    def next_period(self, coming: Array, kernel: Kernel) -> tuple[Scaling, Power]:
        """By the normal reference rule, adjusted for steps of 1 / n."""
        scale = _robust_scale(self.after(coming[:LOOKAHEAD], self.until).kept)
        first_term = _SEQUENTIAL_FACTOR * kernel.normal_reference_factor * scale
        until = self.until + max(LOOKAHEAD, self.until // 2)
        bandwidth = Power(max(first_term, _MIN_BANDWIDTH), DEFAULT_RATE)
        return Scaling(self.kept, self.stride, until), bandwidth

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Scaling:
        require(state["stride"] >= 1 and state["kept"].ndim == 1, "the bandwidth's values")
        return cls(state["kept"].copy(), int(state["stride"]), int(state["until"]))


def _robust_scale(values: Floats) -> float:
    """A positive estimate of the standard deviation, which outliers do not inflate."""
    distinct, counts = np.unique(values, return_counts=True)
    is_spread = counts <= max(_ATOM_SHARE * len(values), 1)
    if np.count_nonzero(is_spread) > 1 / _ATOM_SHARE:  # an atom is no part of the density
        values = np.repeat(distinct[is_spread], counts[is_spread])

    magnitude = float(np.abs(values).max(initial=0))
    if magnitude == 0:
        return 1.0

    std = float(np.std(values / magnitude)) * magnitude  # rescaled, or squares could overflow
    if std == 0:
        return magnitude

    lower, upper = np.quantile(values, [0.25, 0.75])
    quartile_scale = float(upper - lower) / NORMAL_IQR
    if quartile_scale == 0:
        return std
    return min(std, quartile_scale)
