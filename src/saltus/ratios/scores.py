"""The divergence of a learned score: a partition by its level sets."""

import math
from dataclasses import replace

import numpy as np

from saltus.basics.arrays import Floats
from saltus.counting.pairs import pairs_of_rows
from saltus.counting.row_sample import RowSample
from saltus.inference.analysis import Analysis
from saltus.inference.bins import Bins
from saltus.inference.measures import MEASURES, Measure
from saltus.inference.region import Region
from saltus.inference.views import View

_UNLIKE_ROWS = 20
_SAID = {True: "rows unlike the reference's", False: "rows typical of the reference"}


class Scores:
    """Each row's score from a scorer that never saw it, and from one that did."""

    def __init__(
        self, sides: tuple[RowSample, RowSample], held_out: Floats, seen: Floats | None = None
    ) -> None:
        """The sample's scores come first. One that was not learned has no `seen`."""
        size = len(sides[0])
        columns = {"held out": held_out} | ({} if seen is None else {"seen": seen})
        sample, reference = (
            replace(side, columns={name: one[rows] for name, one in columns.items()})
            for side, rows in zip(sides, (slice(size), slice(size, None)), strict=True)
        )
        pairs = pairs_of_rows(sample, reference)
        # A row is tested once and trains the other folds' scorers, so its noise enters twice.
        self.held_out = Analysis(pairs["held out"], uses=len(columns))
        self._seen = self.held_out if seen is None else Analysis(pairs["seen"])
        # Only a learned score is sure to be high where the sample is.
        is_lower = seen is None and held_out[:size].mean() < held_out[size:].mean()
        order = np.argsort(held_out[:size] * (1 if is_lower else -1), kind="stable")[:_UNLIKE_ROWS]
        numbers = order if sample.numbers is None else sample.numbers[order]
        self.unlike_rows: list[int] = list(dict.fromkeys(numbers.tolist()))

    def value(self, measure: Measure) -> float:
        """Noise in the scorer shrinks the held-out value by the factor that swells the other.

        For a normal shift d, fitted as d + e, they are |d|⁴ / 2|d + e|² and |d + e|² / 2 where e is
        orthogonal to d, as it nearly is among many terms. Their geometric mean is then |d|² / 2.
        """
        held_out = self.held_out.value(measure)
        return math.sqrt(held_out * max(held_out, self._seen.value(measure)))

    def ceiling(self, measure: Measure) -> float:
        """The same mean of the intervals' upper ends. It holds if the score's form is right."""
        held_out, seen = (one.result(measure).interval[1] for one in (self.held_out, self._seen))
        return math.sqrt(held_out * max(held_out, seen))

    def view(self, measure: Measure) -> View:
        """Its regions are ranges of the score."""
        held_out, seen = self.held_out.result(measure), self._seen.result(measure)
        # The more the scorer is limited by its data, the more it is likely to have missed.
        missed = max(seen.value - held_out.value, 0)
        high = min(max(held_out.interval[1], seen.interval[1] + missed), measure.maximum)
        result = replace(held_out, value=self.value(measure), interval=(held_out.interval[0], high))
        bins = Bins.of(self.held_out.effective, self.held_out.pooled, None)
        return View(result, bins, self.value(MEASURES["psi"]))

    def named_view(self, measure: Measure) -> View:
        """With the main rise and the main fall as its regions, in place of the score's values."""
        view = self.view(measure)
        regions: dict[bool, Region] = {}
        for region in view.result.regions:
            clause = replace(region.clauses[0], description=_SAID[region.has_risen])
            regions.setdefault(region.has_risen, replace(region, clauses=(clause,)))
        return view.with_result(regions=list(regions.values()), unlike_rows=self.unlike_rows)
