"""Both sides' shares of the real line, from which a chart's bars are cut."""

from dataclasses import dataclass, replace

import numpy as np

from saltus.basics.arrays import Floats, Mask
from saltus.inference.effective import EffectiveCounts
from saltus.partitions.cells import running_sums

_DRAWABLE = 1e150  # larger values go in the outer bars
_LEVELS = (np.arange(500) + 0.5) / 500


@dataclass(frozen=True, eq=False)
class Line:
    """Single values with their shares, and the rest as a distribution function for each side."""

    values: Floats
    shares: Floats
    #: For each side: some knots, and how much of the rest lies up to each.
    knots: tuple[Floats, Floats]
    reached: tuple[Floats, Floats]
    #: Each side's share of all the rest.
    rest: Floats

    @classmethod
    def of(cls, effective: EffectiveCounts, shares: Floats) -> Line:
        """`shares` has each side's in each cell. The infinities are left out."""
        cells = effective.cells
        single = np.flatnonzero(cells.is_single_number & np.isfinite(cells.lows))
        single = single[np.argsort(cells.lows[single], kind="stable")]
        is_range = cells.is_on_line & ~cells.is_point
        knots = np.clip(cells.highs[is_range][:-1], -_DRAWABLE, _DRAWABLE)
        sample, reference = np.cumsum(shares[:, is_range], axis=1)
        rest = np.array([sample[-1], reference[-1]])
        line = cls(
            cells.lows[single],
            shares[:, single],
            (knots, knots),
            (sample[:-1], reference[:-1]),
            rest,
        )
        if effective.detail is None:
            return line

        axis, histogram = effective.detail
        sums = histogram.sums[axis.cells.is_on_line]
        cuts = np.clip(axis.cells.highs[axis.cells.is_on_line][:-1], -_DRAWABLE, _DRAWABLE)
        present = histogram.sums[axis.cells.is_present].sum() or 1
        more = np.cumsum(sums)[:-1] / present - line._single_up_to(cuts)[0]
        order = np.argsort(np.append(knots, cuts), kind="stable")
        reached = np.maximum.accumulate(np.append(sample[:-1], more)[order].clip(0, rest[0]))
        return replace(
            line, knots=(np.append(knots, cuts)[order], knots), reached=(reached, line.reached[1])
        )

    @property
    def totals(self) -> Floats:
        return np.asarray(self.rest + self.shares.sum(axis=1))

    def without(self, is_taken: Mask) -> Line:
        """Less some of its single values."""
        return replace(self, values=self.values[~is_taken], shares=self.shares[:, ~is_taken])

    def up_to(self, ends: Floats) -> Floats:
        """Each side's share of the numbers up to each of these."""
        rest = [
            np.interp(ends, knots, reached) if len(knots) else np.zeros(len(ends))
            for knots, reached in zip(self.knots, self.reached, strict=True)
        ]
        finite = np.array(rest) + self._single_up_to(ends)
        return np.where(ends == np.inf, self.totals[:, None], finite * (ends > -np.inf))

    def quantiles(self) -> Floats:
        """Evenly spaced ones, of both sides with equal weight."""
        values = np.clip(self.values, -_DRAWABLE, _DRAWABLE)
        points = np.unique(np.concatenate([*self.knots, values, np.nextafter(values, -np.inf)]))
        weights = np.divide(
            1, self.totals, out=np.zeros(2), where=self.totals > 1e-3 * self.totals.max()
        )
        reached = weights @ self.up_to(points) / np.count_nonzero(weights)
        upper = np.minimum(reached.searchsorted(_LEVELS), len(points) - 1)
        lower = np.maximum(upper - 1, 0)
        way = (_LEVELS - reached[lower]) / np.maximum(reached[upper] - reached[lower], 1e-300)
        between: Floats = points[upper] - (1 - way.clip(0, 1)) * (points[upper] - points[lower])
        return np.sort(between)

    def _single_up_to(self, ends: Floats) -> Floats:
        reached = running_sums(self.shares)
        return np.asarray(reached[:, self.values.searchsorted(ends, "right")])
