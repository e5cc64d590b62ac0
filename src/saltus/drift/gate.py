"""What fails a gate."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from saltus.basics import wording
from saltus.drift.results import Checked, Compared, Result
from saltus.drift.verdicts import could_reach
from saltus.render.records import VERDICTS


def failures(results: Mapping[str, Result], level: str, is_group: bool = False) -> Iterator[str]:
    """A line for each result that is as grave as `level`, or that may be.

    A small group is always unclear, so there only what is shown counts.
    """
    for name, result in results.items():
        if not isinstance(result, Checked | Compared):
            continue
        subject = wording.plain(name)
        size = f" (PSI {wording.size(result.psi)})" if isinstance(result, Compared) else ""
        if VERDICTS.index(result.verdict) >= VERDICTS.index(level):
            yield f"{subject} is {result.verdict}{size}: {result.finding}"
        elif not is_group and _may_be(result, level):
            yield f"{subject} is unclear{size}, and may be {level}: {result.finding}"


def _may_be(result: Result, level: str) -> bool:
    if not (isinstance(result, Compared) and result.verdict == "unclear"):
        return False
    return could_reach(result, result.limits.start_of(level))
