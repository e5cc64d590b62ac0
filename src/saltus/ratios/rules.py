"""Short rules on the columns that say where a joint change lies."""

from collections.abc import Iterator, Sequence

import numpy as np

from saltus.basics.arrays import Floats, Mask
from saltus.counting.row_sample import RowSample
from saltus.inference.g_test import g_statistic, own_deviance
from saltus.inference.measures import Measure
from saltus.inference.region import Region
from saltus.partitions.categories import Categories
from saltus.partitions.clauses import Clause
from saltus.partitions.round_numbers import roundest_between
from saltus.partitions.subsample import Subsample
from saltus.sources.columns import Column, is_missing, join

_MAX_RULES = 3
_LEVELS = np.array([0.005, 0.03, 0.1, 0.22, 0.4, 0.6, 0.78, 0.9, 0.97, 0.995])
_CATEGORIES = 12
_G = 20.0  # for a rule beyond the first
_WORTH_NAMING = 0.1  # of the first rule's score
_LONGER = 1.15  # how much better a rule must be to earn one more clause
_OVERLAP = 0.05  # the share of a rule's rows that may lie in an earlier one


def find_rules(
    sides: tuple[RowSample, RowSample],
    names: Sequence[str],
    sizes: Floats,
    measure: Measure,
    design_effect: float,
) -> list[Region]:
    """Up to three rules of up to three clauses on these columns; `sizes` are effective ones."""
    meets: dict[Clause, Mask] = {}
    for name in sides[0].columns:
        if name in names:
            meets.update(_clauses(name, join([side.columns[name] for side in sides])))
    if not meets:
        return []
    clauses = list(meets)
    rows = _Rows(np.array(list(meets.values())), sides, sizes)

    # Every pair of clauses is a rule, and a clause paired with itself is a shorter one.
    pairs = rows.pair_counts()
    scores = own_deviance(pairs.reshape(2, -1), sizes).reshape(pairs.shape[1:])
    scores *= np.where(np.eye(len(clauses)), _LONGER, 1)
    least = _WORTH_NAMING * scores.max()

    regions: list[Region] = []
    while len(regions) < _MAX_RULES and scores.max() > least:
        rule = {int(i) for i in np.unravel_index(scores.argmax(), scores.shape)}
        inside = rows.meeting(rule)
        with_a_third = own_deviance(rows.counts(inside), sizes)
        if with_a_third.max() > _LONGER * scores.max():
            rule.add(int(with_a_third.argmax()))
        held = rows.totals(rows.meeting(rule))
        if regions and g_statistic(held, sizes) / design_effect < _G:
            break
        regions.append(Region.of(tuple(clauses[i] for i in sorted(rule)), held, sizes, measure))
        scores[rows.pooled_pair_counts(inside) > _OVERLAP * pairs.sum(axis=0)] = 0
    return sorted(regions, key=lambda region: -region.contribution)


class _Rows:
    """Which clauses each row meets, and the effective count that it adds to its side."""

    def __init__(self, meets: Mask, sides: tuple[RowSample, RowSample], sizes: Floats) -> None:
        self._meets = meets
        self._sides = slice(len(sides[0])), slice(len(sides[0]), None)
        weights = [side.weights_or_ones for side in sides]
        scaled = [own * (size / own.sum()) for own, size in zip(weights, sizes, strict=True)]
        self._weights = np.concatenate(scaled)
        # With the root of its weight in each row, a matrix times its transpose sums the weights.
        self._roots = np.sqrt(self._weights).astype(np.float32)
        self._rooted = meets * self._roots

    def meeting(self, rule: set[int]) -> Mask:
        return np.asarray(self._meets[list(rule)].all(axis=0))

    def totals(self, among: Mask) -> Floats:
        """By side."""
        return np.array([self._weights[side] @ among[side] for side in self._sides])

    def counts(self, among: Mask) -> Floats:
        """By side and clause."""
        roots = self._roots * among
        return np.array([self._rooted[:, side] @ roots[side] for side in self._sides], float)

    def pair_counts(self) -> Floats:
        """By side and by two clauses."""
        sides = (self._rooted[:, side] for side in self._sides)
        return np.array([side @ side.T for side in sides], float)

    def pooled_pair_counts(self, among: Mask) -> Floats:
        """By two clauses."""
        taken = self._rooted.compress(among, axis=1)
        return np.asarray(taken @ taken.T, float)


def _clauses(name: str, values: Column) -> Iterator[tuple[Clause, Mask]]:
    """Simple conditions on one column, each with the rows that meet it."""
    subsample, is_absent = Subsample.of(values), is_missing(values)
    if is_absent.any():
        yield Clause("missing", name), is_absent
        yield Clause("present", name), ~is_absent
    if not isinstance(values, np.ndarray):
        frequent, _ = subsample.label_counts
        axis = Categories(frequent[:_CATEGORIES].to_list())
        located = axis.locate(values)
        for cell, label in enumerate(axis.cells.labels):
            if label is not None:
                yield Clause("label", name, category=label), located == cell
    elif len(ordered := subsample.numbers):
        quantiles = np.unique(ordered[(_LEVELS * len(ordered)).astype(int)])
        for cut in roundest_between(quantiles).tolist():
            yield Clause("range", name, cut, np.inf), values > cut
            yield Clause("range", name, -np.inf, cut), values <= cut
