"""The search for the few ranges, atoms or categories that carry a change."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from saltus.basics.arrays import Array, Floats, Ints, Mask
from saltus.inference.counts import Counts
from saltus.inference.effective import EffectiveCounts
from saltus.inference.g_test import own_deviance
from saltus.inference.measures import Measure
from saltus.inference.region import Region
from saltus.partitions.atoms import is_repeated, is_single
from saltus.partitions.cells import Cells, running_sums
from saltus.partitions.clauses import Clause
from saltus.partitions.round_numbers import count_digits

MAX_REGIONS = 5
_G = 13.0  # chance passes it once in 3,000 sets, which is about how many are tried
_WORTH_NAMING = 0.1  # of the first region's score
_MAX_BORDERS = 128

# A score is a deviance, times a factor that prefers what is quick to read.
_SINGLE_VALUE = 1.15
_ALL_UNSEEN = 0.5
_BORDER_COST = 0.02
_DIGIT_COST = 0.04
_SECOND_BORDER_DEVIANCE = 3  # about what chance gains from a second end to choose


class _Found(NamedTuple):
    g_statistic: float
    region: Region


def find_regions(effective: EffectiveCounts, measure: Measure) -> list[Region]:
    """The regions of counts that are known to differ, largest contribution first."""
    found: list[_Found] = []
    if effective.present.totals.all():
        found += _among_values(effective, measure)
    missing, rows = effective.missing, effective.counts.totals
    if missing.values.any():
        region = Region.of((Clause("missing"),), missing.totals, rows, measure)
        found.append(_Found(missing.g_statistics(rows)[0], region))

    # The test has vouched for a change, so the clearest set stands even if it is below the bar.
    bar = min(_G, max((one.g_statistic for one in found), default=0))
    regions = [one.region for one in found if one.g_statistic >= bar and one.g_statistic > 0]
    return sorted(regions, key=lambda region: -region.contribution)[:MAX_REGIONS]


@dataclass(frozen=True, eq=False)
class _Candidates:
    """Sets that could be named: candidate i holds the cells `order[starts[i]:stops[i]]`."""

    order: Ints
    starts: Ints
    stops: Ints
    preference: Floats

    @classmethod
    def of(cls, cells: Cells, counts: Counts) -> _Candidates:
        is_unseen = cells.unseen_labels(counts.values[1])
        is_seen = cells.is_present & ~is_unseen
        order = np.append(np.flatnonzero(is_seen), np.flatnonzero(is_unseen))

        is_tied = cells.is_single_number & is_repeated(counts.draws.sum(axis=0))
        singles = np.flatnonzero((is_tied | ~cells.is_number)[order])
        preference = np.where(is_tied[order[singles]], _SINGLE_VALUE, 1.0)
        sets: list[tuple[Array, ...]] = [(singles, singles + 1, preference), _ranges(cells, order)]
        if np.count_nonzero(is_unseen) > 1 and _are_too_many(is_unseen, cells, counts):
            all_unseen = np.count_nonzero(is_seen), len(order), _ALL_UNSEEN
            sets.append(np.atleast_1d(*all_unseen))
        return cls(order, *map(np.concatenate, zip(*sets, strict=True)))

    def held(self, table: Floats) -> Floats:
        """The sums of a table of cells over each candidate."""
        reached = running_sums(table.take(self.order, axis=1))
        return reached.take(self.stops, axis=1) - reached.take(self.starts, axis=1)

    def members(self, candidate: int) -> Ints:
        return self.order[self.starts[candidate] : self.stops[candidate]]

    def overlapping(self, candidate: int) -> Ints:
        overlaps = (self.starts < self.stops[candidate]) & (self.starts[candidate] < self.stops)
        return np.flatnonzero(overlaps)


def _are_too_many(is_unseen: Mask, cells: Cells, counts: Counts) -> bool:
    """By chance, unseen labels are as common as the reference's single ones (Good, 1953)."""
    is_lone = np.array([is_unseen, cells.is_label & is_single(counts.draws[1])])
    lone = counts.map(lambda table: table * is_lone).joined()
    unseen, singles = lone.totals / counts.totals
    # Both counts vary, and against each other, which about doubles the variance.
    return bool(unseen > singles and lone.g_statistics(counts.totals)[0] > 2 * _G)


def _ranges(cells: Cells, order: Ints) -> tuple[Ints, Ints, Floats]:
    """Every run of numbers between two borders, or between one and an end of the line."""
    borders = np.flatnonzero(cells.is_border[order])
    if not len(borders):
        return borders, borders, np.zeros(0)
    borders = borders[:: len(borders) // _MAX_BORDERS + 1]
    digits = count_digits(cells.lows[order[borders]])
    costs = _BORDER_COST + _DIGIT_COST * np.minimum(digits - digits.min(), 4)
    borders = np.concatenate([[0], borders, [len(order)]])
    costs = np.concatenate([[0], costs, [0]])
    first, last = np.nonzero(borders[:, None] < borders)
    return borders[first], borders[last], 1 - costs[first] - costs[last]


def _among_values(effective: EffectiveCounts, measure: Measure) -> Iterator[_Found]:
    """Take the new atoms, then the best set that touches none taken so far, and so on."""
    cells, counts = effective.cells, effective.counts
    totals = effective.present.totals
    share_present = totals[0] / counts.totals[0]
    candidates = _Candidates.of(cells, counts)
    held = counts.map(candidates.held)

    starts, stops = candidates.starts, candidates.stops
    is_one_cell = stops - starts == 1
    has_two_borders = (starts > 0) & (stops < len(candidates.order)) & ~is_one_cell
    deviances = own_deviance(held.values, totals) / held.dispersions(totals)
    scores = deviances * candidates.preference - _SECOND_BORDER_DEVIANCE * has_two_borders
    is_new_atom = is_one_cell & cells.is_new_atom[candidates.order[starts]]
    new_atoms = np.flatnonzero(is_new_atom)[np.argsort(-scores[is_new_atom])]

    def found(candidate: int, g_statistic: float) -> _Found:
        clauses = cells.clauses(candidates.members(candidate), counts.values)
        region = Region.of(clauses, held.values[:, candidate], totals, measure, share_present)
        return _Found(g_statistic, region)

    def g_among(candidate: int, among: Floats) -> float:
        return float(held[[candidate]].g_statistics(among)[0])

    rest, first_score = totals, 0.0
    for atom in new_atoms[:MAX_REGIONS]:
        g_statistic = max(g_among(atom, totals), _G)  # it has passed a test of its own
        yield found(atom, g_statistic)
        rest = rest - held.values[:, atom]
        first_score = max(first_score, g_statistic)
        scores[candidates.overlapping(atom)] = -np.inf

    for _ in range(MAX_REGIONS):
        if scores.max(initial=0) <= _WORTH_NAMING * first_score or rest.sum() <= 0:
            return
        best = int(np.argmax(scores))
        # It must differ among the values left too, or it only mirrors the regions before it.
        g_statistic = min(g_among(best, totals), g_among(best, rest))
        if g_statistic >= _G or not first_score:
            yield found(best, g_statistic)
            rest = rest - held.values[:, best]
            first_score = first_score or scores[best]
        scores[candidates.overlapping(best)] = -np.inf
