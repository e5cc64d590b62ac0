"""What fails a gate."""

from collections.abc import Iterator, Mapping

from saltus.attribution.expectation import MUCH_OUTSIDE
from saltus.attribution.impact import Impact
from saltus.basics import wording
from saltus.drift.results import Checked, Compared, Result
from saltus.drift.verdicts import could_reach
from saltus.render.records import HIGHER_IS_BETTER, VERDICTS


def failures(
    results: Mapping[str, Result], level: str, only_leading: bool, is_group: bool = False
) -> Iterator[str]:
    """A line for each result that is as grave as `level`, or that may be.

    A small group is always unclear, so there only what is shown counts.
    """
    for name, result in results.items():
        if not isinstance(result, Checked | Compared) or (only_leading and result.follows):
            continue
        subject = wording.plain(name)
        size = f" (PSI {wording.size(result.psi)})" if isinstance(result, Compared) else ""
        if _reaches(result.verdict, level):
            yield f"{subject} is {result.verdict}{size}: {result.finding}"
        elif isinstance(result, Compared) and _reaches(result.relation_verdict, level):
            yield f"{subject} is {result.relation_verdict} beside other columns: {result.relation}"
        elif not is_group and _may_be(result, level):
            yield f"{subject} is unclear{size}, and may be {level}: {result.finding}"


def impact_failures(
    impact: Mapping[str, Impact], limits: Mapping[str, float], is_group: bool = False
) -> Iterator[str]:
    """A line for each figure that has worsened by more than its limit, or is expected to.

    If it is not observed and much of the sample lies outside, its whole interval must be within.
    """
    for name in filter(impact.__contains__, limits):
        figure = impact[name]
        values = [figure.expected if figure.observed is None else figure.observed]
        if figure.observed is None and figure.outside > MUCH_OUTSIDE:
            values = list(figure.interval)
        changes = [value - figure.reference for value in values]
        losses = [-one if name in HIGHER_IS_BETTER else one for one in changes]
        worst = max(map(abs, changes)) if name == "mean" else max(losses)
        # A small group's figure passes any limit by chance.
        is_noise = is_group and worst < (figure.interval[1] - figure.interval[0]) / 2
        if worst > limits[name] and not is_noise:
            yield f"{name} is past its limit of {limits[name]:g}: {figure}"


def _reaches(verdict: str | None, level: str) -> bool:
    return verdict is not None and VERDICTS.index(verdict) >= VERDICTS.index(level)


def _may_be(result: Result, level: str) -> bool:
    if not (isinstance(result, Compared) and result.verdict == "unclear"):
        return False
    return could_reach(result, result.limits.start_of(level))
