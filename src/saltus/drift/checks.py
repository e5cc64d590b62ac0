"""Findings that need no comparison of values: gaps, repeats and collapse."""

import math
from typing import NamedTuple

from scipy.special import ndtri

from saltus.basics import wording
from saltus.basics.binomial import clopper_pearson
from saltus.counting.design import Design
from saltus.counting.pilot import draw_subsamples
from saltus.counting.uniqueness import RowKey, Uniqueness, uniqueness_of_rows
from saltus.drift.limits import Limits
from saltus.drift.results import Checked
from saltus.partitions.subsample import Subsample
from saltus.sources.columns import Kind
from saltus.sources.table import Table

_NAME_OF_ROWS = "(rows)"
_LEVEL = 0.001  # of each bound, so that a table of dozens of such columns has 5% of false alarms
_FEWEST_VALUES = 20  # to tell that they have collapsed
#: That one value may take; and one time, since a short sample may span only a few.
_LARGEST_SHARE = (0.15, 0.4)
_LONGEST_GAP_DAYS = 36_500  # a later date is a placeholder, such as 9999-12-31
_ROWS_FOR_CHANCE = 8192


class _Finding(NamedTuple):
    #: The PSI between two shares, by which it is graded.
    size: float
    text: str


def check_column(
    name: str, kind: Kind, what: str, sample: Uniqueness, reference: Uniqueness
) -> Checked:
    """The verdict on a column that is `what`, such as "a timestamp"."""
    findings = [_gaps(sample, reference)]
    if sample.present and reference.present:
        findings.append(_collapse(sample, reference, _LARGEST_SHARE[kind == "timestamp"]))
        if not reference.days:  # how often a day comes depends on the length of the period alone
            findings.append(_repeats("values", sample, reference))
    worst = max(filter(None, findings), default=None)
    if worst is None:
        return Checked(name, kind, "stable", what)
    return Checked(name, kind, Limits().grade(worst.size), worst.text)


def check_rows(
    table: Table, names: RowKey, key: RowKey, sample: Uniqueness, reference: Uniqueness
) -> Checked | None:
    """A finding if rows repeat more than the reference's, and more than their values explain.

    Args:
        names: Rows that differ in any of these columns are no duplicates.
        key: The columns by which `sample` and `reference` were measured, which may be fewer.
    """
    if not _repeats("rows", sample, reference):
        return None
    if set(key) != set(names):
        sample = uniqueness_of_rows(table, names)
    subsamples = draw_subsamples(table, Design(table.rows), names, _ROWS_FOR_CHANCE)
    # If the columns were independent, Jensen's inequality would leave so many rows single.
    by_chance = math.exp(-table.rows * math.prod(map(_chance_of_a_tie, subsamples.values())))
    found = _repeats("rows", sample, reference, by_chance)
    return found and Checked(_NAME_OF_ROWS, None, Limits().grade(found.size), found.text)


def _gaps(sample: Uniqueness, reference: Uniqueness) -> _Finding | None:
    now, before = sample.missing / sample.rows, reference.missing / reference.rows
    (low, high), (lowest, highest) = _bounds(now, sample.rows), _bounds(before, reference.rows)
    if low <= highest and lowest <= high:
        return None
    size = _psi(now, before, sample.rows, reference.rows)
    return _Finding(size, wording.change("missing", before, now))


def _collapse(sample: Uniqueness, reference: Uniqueness, share: float) -> _Finding | None:
    """One value has this share, in more rows than a slice of the reference could give it."""
    if sample.days and reference.days:  # a day's batch has one date, if that is a later one
        gap = sample.days[0] - reference.days[1]
        if 0 <= gap < _LONGEST_GAP_DAYS:
            return None
    rows, rows_before = (one.top_share * one.present for one in (sample, reference))
    has_grown = rows > 2 * rows_before and sample.top_share > 2 * reference.top_share
    if rows < _FEWEST_VALUES or sample.top_share < share or not has_grown:
        return None
    if sample.top_share == 1:
        return _Finding(math.inf, "it has collapsed to a constant")
    return _Finding(math.inf, f"one value fills {wording.percent(sample.top_share)} of it")


def _repeats(
    noun: str, sample: Uniqueness, reference: Uniqueness, at_most: float = 1.0
) -> _Finding | None:
    """Fewer values occur only once than the reference allows, or than `at_most` of them."""
    # For independent draws, that share is log-convex in their number, and falls with it.
    times_longer = max(sample.present / reference.present, 1)
    least, _ = _single_bounds(reference)
    _, most = _single_bounds(sample)
    if most >= min(least**times_longer, at_most):
        return None
    now, before = min(sample.single_share, 1), min(reference.single_share, 1)
    size = _psi(now, min(before**times_longer, at_most), sample.present, reference.present)
    is_exact = not (sample.sampling_error or reference.sampling_error)
    shares = (1 - before, 1 - now) if is_exact else (round(1 - before, 2), round(1 - now, 2))
    return _Finding(size, wording.change(f"duplicate {noun}", *shares))


def _single_bounds(side: Uniqueness) -> tuple[float, float]:
    low, high = _bounds(min(side.single_share, 1), side.effective_size)
    margin = -float(ndtri(_LEVEL)) * side.sampling_error
    return low * max(1 - margin, 0), high * (1 + margin)


def _bounds(share: float, size: float) -> tuple[float, float]:
    low, high = clopper_pearson(share, size, _LEVEL)
    return float(low), float(high)


def _psi(now: float, before: float, rows: int, rows_before: int) -> float:
    """That of two bins, with half a row added to each."""
    p, q = (now * rows + 0.5) / (rows + 1), (before * rows_before + 0.5) / (rows_before + 1)
    return (p - q) * math.log(p * (1 - q) / (q * (1 - p)))


def _chance_of_a_tie(subsample: Subsample) -> float:
    """That two rows agree in this column, by being missing too."""
    present, counts = subsample.present_and_ties
    rows = len(subsample.values)
    sizes = [*counts.tolist(), rows - present]
    return float(sum(size * (size - 1) for size in sizes) / max(rows * (rows - 1), 1))
