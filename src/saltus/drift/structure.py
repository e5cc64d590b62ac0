"""How the rows of two tables hang together: their key and their order, settled from both."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from saltus.basics import wording
from saltus.counting.arrangement import Arrangement
from saltus.counting.keys import RECURRING_AS_A_CATEGORY, KeyColumn, share_recurring
from saltus.counting.pairs import HistogramPair
from saltus.partitions.atoms import is_repeated

_RECURRING_AS_STRATA = 0.5  # runs of values that mostly do not recur are clusters, not strata


@dataclass(frozen=True)
class Structure:
    """Columns go by the reference's names."""

    #: False if the user says that rows are independent, but for any cluster that they name.
    is_sought: bool
    #: Whether to use the histograms' groups of clusters.
    is_clustered: bool
    #: The key, if it was found and not given.
    key: KeyColumn | None
    sample: Arrangement
    reference: Arrangement

    @classmethod
    def of(
        cls,
        pairs: Mapping[str, HistogramPair],
        arrangements: tuple[Arrangement, Arrangement],
        candidate: KeyColumn | None,
        has_given_cluster: bool,
        dependence: str,
    ) -> Structure:
        """`candidate` is the reference's likeliest key, if the sample was counted by it."""
        key = candidate
        if candidate and not candidate.is_certain and candidate.name in pairs:
            # A measure that has moved recurs less too, so it must mostly fail to.
            usual = RECURRING_AS_A_CATEGORY if candidate.is_identifier else _RECURRING_AS_STRATA
            key = None if _recurring(pairs[candidate.name]) >= usual else candidate
        in_order = {name for arrangement in arrangements for name in arrangement.sorted_by}
        unshared = {name for name in in_order & pairs.keys() if not _is_shared(pairs[name])}
        unshared -= {key.name} if key else set()
        sample, reference = (arrangement.without(unshared) for arrangement in arrangements)
        return cls(
            dependence == "auto", has_given_cluster or key is not None, key, sample, reference
        )

    def within_segments(self, by: Collection[str]) -> Structure:
        sample, reference = self.sample.within_segments(by), self.reference.within_segments(by)
        return replace(self, sample=sample, reference=reference)

    def prepare(self, name: str, pair: HistogramPair) -> HistogramPair:
        """A column's pair, with only the blocks that bear on its variance."""
        # A column's own values would make an atom one cluster, and so hide any change in it.
        is_own_key = self.key is not None and self.key.name == name
        if is_own_key or not self.is_clustered:
            pair = pair.without_clusters()
        if not self.is_sought:
            return pair.as_independent()
        sample = self.sample.apply(pair.sample, name)
        reference = self.reference.apply(pair.reference, name)
        is_keyed = "clusters" in sample.blocks and "clusters" in reference.blocks
        may_repeat = pair.may_repeat and not is_keyed
        return replace(pair, sample=sample, reference=reference, may_repeat=may_repeat)

    def notes(self) -> list[str]:
        notes = []
        if self.key:
            notes.append(
                f"rows that share {wording.plain(self.key.name)} are taken for one draw; "
                "to change that, use --cluster or --dependence none"
            )
        for side, arrangement in (("sample", self.sample), ("reference", self.reference)):
            if self.is_sought and not arrangement.is_serial:
                column = wording.plain(arrangement.sorted_by[0])
                notes.append(f"the {side} is sorted by {column}, so its order is set aside")
        return notes


def _recurring(pair: HistogramPair) -> float:
    sample, reference = pair.sample.draws, pair.reference.draws
    cells = pair.axis.cells
    rows = sample @ cells.is_present, reference @ cells.is_present
    if not all(rows):
        return 1.0
    return share_recurring(sample[cells.is_one_value], reference[cells.is_one_value], rows)


def _is_shared(pair: HistogramPair) -> bool:
    """Do the sides have mostly the same values or, if few are repeated, the same range?"""
    cells = pair.axis.cells
    sample, reference = pair.sample.draws, pair.reference.draws
    is_tied = cells.is_one_value & is_repeated(reference)
    if 2 * (reference @ is_tied) > reference @ cells.is_present or not cells.is_point.any():
        return _recurring(pair) >= _RECURRING_AS_STRATA
    points = cells.lows[cells.is_point]
    is_within = (cells.lows >= points[0]) & (cells.highs <= points[-1])
    return bool(sample @ is_within >= _RECURRING_AS_STRATA * (sample @ cells.is_present))
