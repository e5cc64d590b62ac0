"""From a pair of histograms to a full result."""

import math
from dataclasses import replace
from functools import cached_property

from saltus.counting.pairs import HistogramPair
from saltus.inference.bins import Bins
from saltus.inference.distributions import Distributions
from saltus.inference.effective import EffectiveCounts
from saltus.inference.estimate import Estimate
from saltus.inference.measures import Measure
from saltus.inference.pooling import Pooled
from saltus.inference.ratio import Ratios
from saltus.inference.region import Region
from saltus.inference.regions import find_regions
from saltus.inference.result import Divergence
from saltus.inference.significance import LEVEL, p_value
from saltus.inference.support import leaves_support

_WORTH_NAMING = 0.01  # of the estimate


class Analysis:
    """What all measures of a pair share: the effective counts, the fitted ratios and the test."""

    def __init__(self, pair: HistogramPair, uses: int = 1) -> None:
        """`uses` is how many times each row's noise may enter the test."""
        self.pair = pair
        self.effective = EffectiveCounts.of(pair)
        self.pooled = Pooled.of(self.effective)
        self._ratios = Ratios.fit(self.pooled)
        self.p_value = p_value(self._ratios, self.effective, uses)

    @cached_property
    def bins(self) -> Bins:
        return Bins.of(self.effective, self.pooled, self.pair.precision)

    @cached_property
    def distributions(self) -> Distributions | None:
        return Distributions.of(self.effective, self.pair.sample.overshoot)

    def value(self, measure: Measure) -> float:
        return Estimate(self._ratios, measure).value

    def result(self, measure: Measure, column: str | None = None) -> Divergence:
        estimate = Estimate(self._ratios, measure)
        low, high = estimate.interval(self.effective)
        sample_size, reference_size = (max(round(size), 1) for size in self.effective.sizes)
        result = Divergence(
            value=estimate.value,
            interval=(0.0, high),
            p_value=self.p_value,
            lower_bound=False,
            regions=[],
            measure=measure.name,
            sample_size=self.pair.sample.rows,
            reference_size=self.pair.reference.rows,
            effective_size=(sample_size, reference_size),
            counts=self.effective,
        )
        if self.p_value >= LEVEL:
            return result
        regions = find_regions(self.effective, measure)
        if self.pooled.is_spread:  # then the labels that can be named may carry next to nothing
            regions = [one for one in regions if one.contribution > _WORTH_NAMING * estimate.value]
        return replace(
            result,
            interval=(low, high),
            lower_bound=self._is_lower_bound(measure),
            regions=[replace(self._with_counts(region), column=column) for region in regions],
        )

    def plug_in(self, measure: Measure, column: str | None = None) -> Divergence:
        """The paper's estimate. The interval is the corrected one, stretched to hold it."""
        p = self.pair.sample.sums / self.pair.sample.sums.sum()
        q = self.pair.reference.sums / self.pair.reference.sums.sum()
        value = float(measure.terms(p, q).sum())
        corrected = self.result(measure, column)
        low, high = corrected.interval
        return replace(corrected, value=value, interval=(min(low, value), max(high, value)))

    def _with_counts(self, region: Region) -> Region:
        base = self.effective.counts if region.kind == "missing" else self.effective.present
        return region.out_of(base.totals * self.effective.units)

    def _is_lower_bound(self, measure: Measure) -> bool:
        # PSI also grows without limit where only the reference goes.
        sides = (0, 1) if math.isinf(measure.at_zero) else (0,)
        return any(
            leaves_support(self.pooled, self.effective.smooth_effect, side) for side in sides
        )
