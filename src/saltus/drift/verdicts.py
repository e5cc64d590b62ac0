"""From the histograms of many columns to a verdict on each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from saltus.basics import wording
from saltus.basics.arrays import Floats
from saltus.counting.pairs import HistogramPair
from saltus.counting.row_sample import RowSample
from saltus.drift.limits import Limits
from saltus.drift.results import Checked, Compared, Result
from saltus.inference.analysis import Analysis
from saltus.inference.bins import Bins
from saltus.inference.measures import MEASURES
from saltus.inference.result import Divergence
from saltus.inference.significance import CRITICAL_Z, LEVEL
from saltus.inference.views import View
from saltus.ratios.crossfit import joint_view
from saltus.ratios.samples import TwoSamples
from saltus.render.records import VERDICTS

# Where a PSI is less than this times its variance's scale, 1 / n + 1 / m, even a test that knew
# where to look would miss the change once in five times.
_LEAST_NONCENTRALITY = (CRITICAL_Z + float(ndtri(0.8))) ** 2
_NEW_VALUES_NAMED = 12
ALL_COLUMNS = "all columns"


def judge_column(name: str, kind: str, pair: HistogramPair, notes: list[str]) -> Compared:
    """One column's result. Its verdict waits for `correct_for_many`."""
    analysis = Analysis(pair)
    result = analysis.result(MEASURES["kl"], name or None)
    column = _ungraded(result, name, kind, analysis.bins, analysis.bins.psi)
    column = replace(column, notes=(*notes, *_notes_on(analysis)))
    if (distributions := analysis.distributions) is None:
        return column
    return replace(
        column,
        ks=distributions.kolmogorov_smirnov(),
        wasserstein=distributions.wasserstein(),
        movement=distributions.movement(pair.unit) if _is_among_values(result) else None,
    )


def _is_among_values(result: Divergence) -> bool:
    """Does the change lie mainly in ordinary values, and not in new, infinite or missing ones?"""
    if not result.regions:
        return False
    (first,) = result.regions[0].clauses
    is_infinite = first.kind == "atom" and first.low in (-np.inf, np.inf)
    return first.kind in ("range", "atom") and not (first.new or is_infinite)


def judge_jointly(sample: RowSample, reference: RowSample, dependence: str) -> Compared:
    samples = TwoSamples.of(sample, reference, dependence, np.random.default_rng(0))
    view = joint_view(samples, MEASURES["kl"], np.random.default_rng(0))
    return alone(judge_view(ALL_COLUMNS, "joint", view))


def judge_view(name: str, kind: str, view: View) -> Compared:
    """As `judge_column`, for a column that is not compared on its own values."""
    regions = [replace(region, column=name or None) for region in view.result.regions]
    result = view.result if name == ALL_COLUMNS else replace(view.result, regions=regions)
    return _ungraded(result, name, kind, view.bins, view.psi)


def alone(result: Compared) -> Compared:
    """With the verdict of a test that belongs to no family."""
    return _graded(result, result.p_value)


def _ungraded(result: Divergence, name: str, kind: str, bins: Bins, psi: float) -> Compared:
    return Compared(
        **vars(result),
        name=name,
        kind=kind,
        psi=psi,
        adjusted_p_value=result.p_value,
        verdict="stable",
        binned=bins,
    )


def _graded(column: Compared, p_value: float) -> Compared:
    """The column with its verdict, given its p-value among all the tests."""
    if p_value >= LEVEL:
        doubt = _doubt(column)
        verdict = "unclear" if doubt else "stable"
        unproven = replace(column, regions=[], movement=None)
        return replace(unproven, adjusted_p_value=p_value, verdict=verdict, reason=doubt)
    verdict = column.limits.grade(column.psi)
    return replace(column, adjusted_p_value=p_value, verdict=verdict, reason=None)


def with_limits(column: Compared, limits: Limits) -> Compared:
    """The column graded again, by limits of its own."""
    return _graded(replace(column, limits=limits), column.adjusted_p_value)


def could_reach(column: Compared, psi: float) -> bool:
    """Is a true PSI of this size within the 95% confidence bound of the column's?"""
    effective = column.counts
    # A table's copy has its ups and downs too, so those leave no doubt.
    smooth_effect = 1.0 if column.binned.are_of_the_same_rows else effective.smooth_effect
    noise = (smooth_effect / effective.counts.totals).sum()
    is_too_few = psi / noise < _LEAST_NONCENTRALITY
    if is_too_few or column.psi >= psi:
        return True
    if column.kind == "vector":  # its bins are of a noisy score. A shift's PSI is twice its KL
        return 2 * column.interval[1] >= psi
    return column.binned.chance_of_so_little(psi, smooth_effect) > LEVEL


def _doubt(column: Compared) -> str | None:
    """Why a column that has not been shown to change is not stable either."""
    fewest = int(min(column.effective_size))
    is_exact = column.effective_size == (column.sample_size, column.reference_size)
    rows = wording.plural(fewest, "row" if is_exact else "independent row")
    rows = f"only {rows}" if is_exact else f"about {rows}"
    if column.psi >= column.limits.moderate:
        return f"{rows}, so chance could explain it"
    if could_reach(column, column.limits.major):
        return f"{rows}, too few to rule out a major change"
    return None


def _notes_on(analysis: Analysis) -> Iterator[str]:
    cells, counts = analysis.effective.cells, analysis.effective.counts.values
    if cells.sampling_rate < 1:
        yield "too many categories to name, so the rare ones are pooled and sampled"
    elif analysis.pooled.rare_labels > 1:
        yield f"{analysis.pooled.rare_labels:,} rare categories are pooled"

    new = cells.lows[cells.is_new_atom & (counts[1] == 0)]
    if analysis.pair.precision and not _is_recoded(analysis):
        yield str(analysis.pair.precision)
    elif len(new) > 1:
        named = ", ".join(map(wording.exact, new[:_NEW_VALUES_NAMED].tolist()))
        more = len(new) - _NEW_VALUES_NAMED
        yield f"new values: {named}" + (f" and {more} more" if more > 0 else "")


def _is_recoded(analysis: Analysis) -> bool:
    """Is the sample finer only because a list of values was replaced by another?"""
    precision, effective = analysis.pair.precision, analysis.effective
    assert precision is not None
    sample = effective.counts.values[0]
    is_listed = sample @ effective.cells.is_single_number > 0.9 * effective.present.totals[0]
    new_values = np.count_nonzero(effective.cells.is_new_atom)
    is_no_longer = new_values <= np.count_nonzero(effective.cells.is_point)
    return bool(precision.sample < precision.reference and is_listed and is_no_longer)


def correct_for_many(results: Sequence[Result], family: int) -> dict[str, Result]:
    """The results of one of a `family` of reports, corrected for all of their tests, and ranked."""
    compared = [result for result in results if isinstance(result, Compared)]
    others = [result for result in results if not isinstance(result, Compared)]
    adjusted = holm(np.array([result.p_value for result in compared]), family * len(compared))
    return ranked([*map(_graded, compared, adjusted.tolist(), strict=True), *others])


def ranked(results: Iterable[Result]) -> dict[str, Result]:
    """Broken data first; then by verdict and size; and last what has no figures."""

    def rank(result: Result) -> tuple[int, int, float, str]:
        if isinstance(result, Compared):
            return 1, -VERDICTS.index(result.verdict), -result.psi, ""
        if isinstance(result, Checked):
            return 0 if result.finding else 2, -VERDICTS.index(result.verdict), 0, result.name
        return 3, 0, 0, result.name

    return {result.name: result for result in sorted(results, key=rank)}


def holm(p_values: Floats, tests: int) -> Floats:
    """Holm's (1979) adjustment, as if these were the smallest of `tests` p-values."""
    order = np.argsort(p_values)
    tests_left = tests - np.arange(len(order))
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * tests_left)
    return np.minimum(adjusted, 1.0)
