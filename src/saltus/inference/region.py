"""A region: a set of rows, as data, and each side's share in it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from saltus.basics import wording
from saltus.basics.arrays import Floats
from saltus.basics.strict_json import finite_or_none
from saltus.inference.measures import Measure
from saltus.partitions.clauses import Clause, describe
from saltus.render.records import ClauseRecord, RegionRecord


@dataclass(frozen=True)
class Region:
    """A place where the shares differ.

    Attributes:
        clauses: What its rows have in common: one clause for one column, or a rule on several.
        sample_share, reference_share: Of the values that are present; but for "missing", and for
            a rule, of all rows.
        sample_count, reference_count: The rows behind those shares, or the sums of their weights.
            Where a result is of a sample of the rows, so are these. A known law has None.
        contribution: Its own term in the divergence.
        column: The column's name, if the result is of one column that has a name.

    Examples:
        >>> import numpy as np, saltus
        >>> rng = np.random.default_rng(0)
        >>> reference = rng.normal(size=5000)
        >>> sample = np.where(rng.random(5000) < 0.1, -999, rng.normal(size=5000))
        >>> region = saltus.divergence(sample, reference).regions[0]
        >>> region.where, region.reference_share, round(region.sample_share, 1)
        ('exactly -999 (new)', 0.0, 0.1)
    """

    clauses: tuple[Clause, ...]
    sample_share: float
    reference_share: float
    contribution: float
    column: str | None = None
    sample_count: float | None = None
    reference_count: float | None = None

    @classmethod
    def of(
        cls,
        clauses: tuple[Clause, ...],
        held: Floats,
        totals: Floats,
        measure: Measure,
        weight: float = 1.0,
    ) -> Region:
        """The region that holds `held` of each side's `totals`, which are `weight` of all rows."""
        p, q = np.minimum(held / totals, 1)
        contribution = measure.terms(p, q)
        if np.isinf(contribution):  # size it as the estimate does, by Firth's half count
            contribution = measure.terms(*(held + 0.5) / (totals + 0.5))
        return cls(clauses, float(p), float(q), float(weight * contribution))

    def out_of(self, rows: Iterable[float]) -> Region:
        """With its counts, given the rows of each side that its shares are of."""
        shares = self.sample_share, self.reference_share
        sample, reference = (
            round(float(n) * share, 6) for n, share in zip(rows, shares, strict=True)
        )
        return replace(self, sample_count=sample, reference_count=reference)

    @property
    def has_risen(self) -> bool:
        """Whether the sample has the larger share."""
        return self.sample_share > self.reference_share

    @property
    def kind(self) -> str:
        """The kind of its clause or, if its clauses name their columns, "rule"."""
        return self._only.kind if self._only else "rule"

    @property
    def low(self) -> float | None:
        """For one column of numbers: it holds those with low < x <= high, or x == low == high."""
        return self._only.low if self._only else None

    @property
    def high(self) -> float | None:
        """The upper end that goes with `low`."""
        return self._only.high if self._only else None

    @property
    def category(self) -> str | None:
        """For one column of labels: the label."""
        return self._only.category if self._only else None

    @property
    def where(self) -> str:
        """The clauses in words."""
        return describe(self.clauses)

    @property
    def change(self) -> str:
        """The region in words, without the column's name."""
        if self.kind == "word":
            before, after = map(wording.percent, (self.reference_share, self.sample_share))
            return f"{self.where}: in {before} → {after} of rows"
        return wording.change(self.where, self.reference_share, self.sample_share)

    def to_dict(self) -> RegionRecord:
        """The region as strict JSON values; an infinite end becomes None."""
        return {
            "text": str(self),
            "where": self.where,
            "kind": self.kind,
            "sample_share": self.sample_share,
            "reference_share": self.reference_share,
            "sample_count": self.sample_count,
            "reference_count": self.reference_count,
            "contribution": self.contribution,
            "low": finite_or_none(self.low),
            "high": finite_or_none(self.high),
            "category": self.category,
            "column": self.column,
            "clauses": [*map(_record, self.clauses)],
        }

    def __str__(self) -> str:
        return f"{wording.plain(self.column)} {self.change}" if self.column else self.change

    @property
    def _only(self) -> Clause | None:
        is_rule = len(self.clauses) != 1 or self.clauses[0].column is not None
        return None if is_rule else self.clauses[0]


def _record(clause: Clause) -> ClauseRecord:
    return {
        "kind": clause.kind,
        "column": clause.column,
        "low": finite_or_none(clause.low),
        "high": finite_or_none(clause.high),
        "category": clause.category,
        "labels": list(clause.labels),
        "new": clause.new,
    }
