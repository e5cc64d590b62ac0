"""Several views of the same rows, such as a text's length and its words, as one result.

Each view is a function of a row, so its divergence is at most that of the rows themselves. The
largest of them is therefore the best estimate.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from saltus.inference.analysis import Analysis
from saltus.inference.bins import Bins
from saltus.inference.measures import Measure
from saltus.inference.region import Region
from saltus.inference.regions import MAX_REGIONS
from saltus.inference.result import Divergence
from saltus.inference.significance import LEVEL, simes


@dataclass(frozen=True, eq=False)
class View:
    """A result, and the bins and the PSI on which a verdict rests."""

    result: Divergence
    bins: Bins
    psi: float

    @classmethod
    def of(cls, analysis: Analysis, measure: Measure) -> View:
        return cls(analysis.result(measure), analysis.bins, analysis.bins.psi)

    def with_result(self, **changes: object) -> View:
        return replace(self, result=replace(self.result, **changes))  # type: ignore[arg-type]


def combined(views: Sequence[View], weights: Sequence[float]) -> View:
    """The largest view that shows a change, or else the first; with the test and regions of all.

    Args:
        weights: Each view's share of the level.
    """
    p_value = simes([view.result.p_value for view in views], weights)
    if p_value >= LEVEL:
        _, high = views[0].result.interval
        unproven = {"regions": [], "unlike_rows": [], "lower_bound": False}
        return views[0].with_result(p_value=p_value, interval=(0.0, high), **unproven)
    changed = [view for view in views if view.result.p_value < LEVEL]
    changed.sort(key=lambda view: -view.psi)
    regions: dict[str, Region] = {}
    for view in changed:
        regions |= {one.where: one for one in view.result.regions if one.where not in regions}
    rows = next((view.result.unlike_rows for view in changed if view.result.unlike_rows), [])
    return changed[0].with_result(
        p_value=p_value, regions=[*regions.values()][:MAX_REGIONS], unlike_rows=rows
    )
