"""Do rows with the same label tend to lie on the same side? They do if labels' shares differ.

Counting such pairs finds a change that is spread over labels too rare to show it one by one. The
statistic is that of Chan, Diakonikolas, Valiant and Valiant (2014), for sides of any sizes; where
labels are common it is Pearson's.
"""

from dataclasses import dataclass

import numpy as np

from saltus.basics.arrays import Floats
from saltus.inference.counts import Counts


@dataclass(frozen=True)
class Agreement:
    #: The excess of agreeing pairs, each over its label's size. Its mean is 0 if nothing changed.
    excess: float
    #: What it would be if no label were on both sides.
    most: float
    #: Its exact second and third cumulants if nothing changed.
    variance: float
    third_cumulant: float

    @classmethod
    def of(cls, labels: Counts, smooth_effect: float = 1.0) -> Agreement | None:
        """None if too few labels repeat."""
        totals = labels.totals
        if not totals.all():
            return None
        share = totals[0] / totals.sum()
        signs = np.array([1 - share, -share])
        binomial = share * (1 - share)
        dispersions = labels.dispersions(totals)
        sizes = np.maximum(labels.pooled / dispersions, 1)  # in independent rows

        own_squares = signs**2 @ labels.values * dispersions
        pair_products = (signs @ labels.values) ** 2 - own_squares
        # The sides' totals are fixed, which takes away one degree of freedom.
        excess = np.sum(pair_products / (sizes * dispersions**2)) / binomial + 1
        variance = np.sum(2 * (sizes - 1) / sizes) - 2
        skewness_squared = (1 - 2 * share) ** 2 / binomial
        third = (sizes - 1) * (8 * np.maximum(sizes - 2, 0) + 4 * skewness_squared) / sizes**2
        if variance < 1:
            return None
        third_cumulant = max(np.sum(third) - 8, variance) * smooth_effect**2
        return cls(excess, np.sum(sizes - 1), variance * smooth_effect, third_cumulant)

    def as_chi_squared(self) -> tuple[float, float]:
        """A statistic and its degrees of freedom, matched by three cumulants (Pearson, 1959)."""
        scale = self.third_cumulant / (4 * self.variance)
        freedom = self.variance / (2 * scale**2)
        return self.excess / scale + freedom, freedom

    def least_correlation(self, errors: float) -> float:
        """The correlation of the sides of two rows with one label, less so many standard errors."""
        correlation = (self.excess - errors * np.sqrt(self.variance)) / self.most
        return float(np.clip(correlation, 0, 1))


def split_in_two(pool: Counts, correlation: float) -> Counts:
    """Two cells, one richer in each side, whose rows agree with this correlation."""
    share = pool.totals[0] / pool.totals.sum()
    tilt = np.sqrt(correlation)
    to_first: Floats = np.array([[share + tilt * (1 - share)], [share * (1 - tilt)]])
    return pool.map(lambda table: np.hstack([table * to_first, table * (1 - to_first)]))
