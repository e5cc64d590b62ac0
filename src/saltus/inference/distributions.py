"""Both sides' distribution functions, and what is read from them: distances and movements."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from saltus.basics import wording
from saltus.basics.arrays import Floats
from saltus.inference.effective import EffectiveCounts
from saltus.partitions.cells import running_sums

type Direction = Literal["higher", "lower", "wider", "narrower"]
_LEVELS = np.arange(1, 100) / 100
_QUARTILES = [24, 49, 74]
_OUTWARD = np.sign(_LEVELS - 0.5)
# Of the percentiles' mean move: nine tenths must be one way, and the figures that are quoted must
# show a third, which they do not for a change in one tail.
_NET_MOVE = 0.8  # 90% one way, less 10% the other
_SHOWN = 1 / 3


@dataclass(frozen=True)
class Movement:
    """A column that has simply moved or spread.

    Attributes:
        direction: "higher", "lower", "wider" or "narrower".
        sample, reference: The lower quartile, the median and the upper quartile of each.
        unit: "s" for durations, and otherwise None.

    Examples:
        >>> import numpy as np, saltus
        >>> rng = np.random.default_rng(0)
        >>> before, after = {"x": rng.normal(0, 1, 5000)}, {"x": rng.normal(0, 2, 5000)}
        >>> saltus.compare(after, before)["x"].movement.direction
        'wider'
    """

    direction: Direction
    sample: tuple[float, ...]
    reference: tuple[float, ...]
    unit: str | None = None

    def __str__(self) -> str:
        moved = np.abs(np.subtract(self.sample, self.reference)).max()
        before, after = (
            [wording.rounded(value, 10 * moved, self.unit) for value in side]
            for side in (self.reference, self.sample)
        )
        if self.direction in ("higher", "lower"):
            return f"{self.direction}: median {before[1]} → {after[1]}"
        middle_halves = (f"{side[0]} to {side[2]}" for side in (before, after))
        return f"{self.direction}: middle half {' → '.join(middle_halves)}"


@dataclass(frozen=True, eq=False)
class Distributions:
    """Those of the finite numbers: straight between the knots, and with a jump where two agree."""

    knots: Floats
    #: A row for the sample and one for the reference.
    reached: Floats
    #: The reference's extremes, and the sample's mean distance beyond them.
    extremes: tuple[float, float]
    overshoot: float

    @classmethod
    def of(cls, effective: EffectiveCounts, overshoot: float) -> Distributions | None:
        """None unless both sides have finite numbers. `overshoot` is a sum over the sample."""
        cells, counts = effective.cells, effective.counts.values
        totals = counts @ (cells.is_on_line | cells.is_new_atom)
        if not (totals.all() and cells.is_point.any()):
            return None
        knots = cells.highs[cells.is_on_line]
        knots[-1] = knots[-2]  # the unbounded ranges shrink to their finite ends
        knots = np.append(knots[0], knots)
        reached = running_sums(counts[:, cells.is_on_line])
        for atom in np.flatnonzero(cells.is_new_atom):
            value = cells.lows[atom]
            place = int(knots.searchsorted(value))
            below = np.array([[np.interp(value, knots, side)] for side in reached])
            knots = np.insert(knots, place, [value, value])
            reached = np.insert(reached, [place, place], below, axis=1)
            reached[:, place + 1 :] += counts[:, [atom]]
        points = cells.lows[cells.is_point]
        mean_overshoot = overshoot / (totals[0] * effective.units[0])
        return cls(knots, reached / totals[:, None], (points[0], points[-1]), mean_overshoot)

    def kolmogorov_smirnov(self) -> float:
        """The largest difference between the two."""
        return float(min(np.abs(self.reached[0] - self.reached[1]).max(), 1))

    def wasserstein(self) -> float:
        """The area between the two."""
        differences = self.reached[0] - self.reached[1]
        left, right = np.abs(differences[:-1]), np.abs(differences[1:])
        crosses = differences[:-1] * differences[1:] < 0  # so that there are two triangles
        heights = np.where(crosses, (left**2 + right**2) / (left + right + 1e-300), left + right)
        half_widths = np.diff(np.clip(self.knots, *self.extremes) / 2)
        with np.errstate(over="ignore"):
            return float(heights @ half_widths + self.overshoot)

    def movement(self, unit: str | None = None) -> Movement | None:
        """What happened, if the percentiles moved together or apart and the quartiles show it."""
        with np.errstate(over="ignore", invalid="ignore"):
            sample, widths = self._quantiles(0)
            reference, _ = self._quantiles(1)
            moves = sample - reference
            distance = np.abs(moves).mean()
            lower, median, upper = moves[_QUARTILES]
            readings: list[tuple[Direction, float, float]] = [
                ("higher", median, moves.mean()),
                ("lower", -median, -moves.mean()),
                ("wider", (upper - lower) / 2, (moves * _OUTWARD).mean()),
                ("narrower", (lower - upper) / 2, -(moves * _OUTWARD).mean()),
            ]
        for direction, shown, overall in readings:
            is_simple = overall > _NET_MOVE * distance and shown > _SHOWN * distance
            if is_simple and widths[_QUARTILES].max() < shown:
                ours, theirs = (tuple(side[_QUARTILES].tolist()) for side in (sample, reference))
                return Movement(direction, ours, theirs, unit)
        return None

    def _quantiles(self, side: int) -> tuple[Floats, Floats]:
        """The percentiles, and the width of the cell that each lies in."""
        reached = self.reached[side]
        upper = reached.searchsorted(_LEVELS - 1e-12)
        widths = self.knots[upper] - self.knots[upper - 1]
        way = (_LEVELS - reached[upper - 1]) / (reached[upper] - reached[upper - 1])
        is_unbounded = (upper == 1) | (upper == len(reached) - 1)
        return self.knots[upper - 1] + way * widths, np.where(is_unbounded, np.inf, widths)
