"""A report's result for one column."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

from saltus.basics.strict_json import finite_or_none
from saltus.drift.limits import Limits
from saltus.inference.bins import Bins
from saltus.inference.distributions import Movement
from saltus.inference.result import Divergence
from saltus.render.records import Bin

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, repr=False, kw_only=True)
class Compared(Divergence):
    """One column's KL divergence and PSI, and the verdict on them.

    Attributes:
        name: The column's.
        kind: "numeric", "categorical", "text", "vector", "list", or for all columns "joint".
        psi: The population stability index of `bins()`, on which the verdict rests.
        ks, wasserstein: The Kolmogorov-Smirnov and Wasserstein distances between the finite
            numbers; None for labels.
        adjusted_p_value: `p_value`, corrected by Holm's method for the number of tests.
        verdict: "stable", "unclear", "minor", "moderate" or "major".
        reason: Why it is unclear, if it is.
        movement: How it changed, if it has simply moved or spread.
        notes: Remarks on how it was read or counted.
        follows: With `explain`, the columns whose change accounts for this one's; none if it leads.
        accounted: The share of its KL that those account for.
        leads_with: The other leading columns that the data cannot tell from this one.
        relation: For a leading column, how its relation to the others changed, in words.
        relation_psi: The PSI of that, if the column's own distribution has not changed.
        limits: The PSI from which it is `moderate`, and `major`.

    Examples:
        >>> import numpy as np, saltus
        >>> rng = np.random.default_rng(0)
        >>> before, after = {"x": rng.normal(0, 1, 5000)}, {"x": rng.normal(1, 1, 5000)}
        >>> column = saltus.compare(after, before)["x"]
        >>> column.verdict, round(column.kl, 1), len(column.bins())
        ('major', 0.5, 10)
    """

    name: str
    kind: str
    psi: float
    ks: float | None = None
    wasserstein: float | None = None
    adjusted_p_value: float
    verdict: str
    reason: str | None = None
    movement: Movement | None = None
    notes: tuple[str, ...] = ()
    follows: list[str] = field(default_factory=list)
    accounted: float | None = None
    leads_with: list[str] = field(default_factory=list)
    relation: str | None = None
    relation_psi: float | None = None
    limits: Limits = field(default_factory=Limits)
    binned: Bins = field(compare=False)

    @property
    def kl(self) -> float:
        """The KL divergence, which is also its `value`."""
        return self.value

    @property
    def relation_verdict(self) -> str | None:
        """The grade of `relation_psi`."""
        return None if self.relation_psi is None else self.limits.grade(self.relation_psi)

    @property
    def finding(self) -> str:
        """In a few words: how it changed, or why that is unclear. Empty if it is stable."""
        if self.reason or self.movement:
            return str(self.reason or self.movement)
        if self.regions:
            return self.regions[0].change
        if self.verdict == "stable":
            return ""
        parts = {"categorical": "categories", "text": "words"}.get(self.kind)
        return f"spread over many {parts}" if parts else "spread thinly"

    def bins(self) -> pl.DataFrame:
        """The table behind `psi`, as a Polars frame.

        Returns:
            A row for each bin: `where`; `sample_count` and `reference_count`, which are sums of
            weights if there are any; and `contribution`. That is (p - q) log(p / q), less its part
            of what chance alone would add, so the contributions add up to `psi`.
        """
        import polars as pl

        numbers = dict.fromkeys(Bin._fields[1:], pl.Float64)
        return pl.DataFrame(self.bin_rows(), {"where": pl.String} | numbers, orient="row")

    def bin_rows(self) -> list[Bin]:
        """The rows of `bins`."""
        counts = self.binned.counts.values * self.counts.units[:, None]
        terms = self.binned.terms * (self.psi / (self.binned.terms.sum() or 1))
        bins = []
        for row in self.binned.rows():
            sample, reference = counts[:, row].sum(axis=1).round(9).tolist()
            bins.append(Bin(self.binned.name(row), sample, reference, float(terms[row].sum())))
        return bins

    def __repr__(self) -> str:
        head, *rest = super().__repr__().splitlines()
        told = [f"  {self.finding}"] if self.reason or self.movement else []
        return "\n".join([f"{self.verdict}: {head}", *told, *rest])

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON values."""
        head = {"name": self.name, "kind": self.kind, "verdict": self.verdict, "psi": self.psi}
        tail = {
            "ks": self.ks,
            "wasserstein": finite_or_none(self.wasserstein),
            "adjusted_p_value": self.adjusted_p_value,
            "finding": self.finding,
            "movement": self.movement.direction if self.movement else None,
            "reason": self.reason,
            "limits": self.limits._asdict(),
            "notes": list(self.notes),
            "follows": self.follows,
            "accounted": self.accounted,
            "leads_with": self.leads_with,
            "relation": self.relation,
            "relation_verdict": self.relation_verdict,
        }
        return head | super().to_dict() | tail


@dataclass(frozen=True)
class Checked:
    """A verdict that rests on no comparison of values, so that each figure is NaN.

    It is that of a column that is absent or has changed kind; of a key, a timestamp or a link,
    which are checked for gaps, duplicates and collapse; or of duplicate rows.

    Attributes:
        name: The column's, or "(rows)".
        verdict: "stable", "minor", "moderate" or "major".
        kind: What the reference's column holds; None for rows.
        reason: What is wrong or, if it is stable, what the column is.

    Examples:
        >>> import saltus
        >>> column = saltus.compare({"a": [1, 2] * 90}, {"a": [1, 2] * 90, "b": [3, 4] * 90})["b"]
        >>> column.verdict, column.reason
        ('major', 'absent from the sample')
    """

    name: str
    kind: str | None
    verdict: str
    reason: str

    kl: ClassVar[float] = math.nan
    psi: ClassVar[float] = math.nan
    p_value: ClassVar[float] = math.nan
    interval: ClassVar[tuple[float, float]] = (math.nan, math.nan)
    regions: ClassVar[tuple[()]] = ()
    follows: ClassVar[tuple[()]] = ()

    @property
    def finding(self) -> str:
        """What is wrong; empty if it is stable."""
        return "" if self.verdict == "stable" else self.reason

    if TYPE_CHECKING:  # so that `report["x"].ks` has the type that it has for `Compared`

        def __getattr__(self, attribute: str) -> NoReturn: ...

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON values, with None for each figure."""
        record = _without_figures(self.name, self.verdict, self.reason)
        return record | {"kind": self.kind, "finding": self.finding}


@dataclass(frozen=True)
class Skipped:
    """A column with nothing to compare. Asking for a figure raises an error with the reason.

    Attributes:
        name: The column's.
        reason: Why it was not compared.
        verdict: Always "skipped".

    Examples:
        >>> import saltus
        >>> saltus.compare({"a": [1, 2] * 90, "b": [3, 4] * 90}, {"a": [1, 2] * 90})["b"]
        Skipped(name='b', reason='new, and only in the sample')
    """

    name: str
    reason: str
    verdict: ClassVar[str] = "skipped"
    regions: ClassVar[tuple[()]] = ()
    follows: ClassVar[tuple[()]] = ()

    def __getattr__(self, attribute: str) -> NoReturn:
        """Since this never returns, `report["x"].psi` is a plain float to a type checker."""
        name, reason = vars(self).get("name"), vars(self).get("reason")  # unset while unpickling
        raise AttributeError(f"column {name!r} has no {attribute}, as it was skipped: {reason}")

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON values, with None for each figure."""
        return _without_figures(self.name, self.verdict, self.reason)


type Result = Compared | Checked | Skipped


def _without_figures(name: str, verdict: str, reason: str) -> dict[str, Any]:
    figures = dict.fromkeys(["kind", "kl", "interval", "psi", "ks", "wasserstein", "p_value"])
    return {"name": name} | figures | {"verdict": verdict, "reason": reason, "regions": []}
