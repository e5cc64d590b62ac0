"""A set of one column's values, as data. Words are made from it last."""

import math
from dataclasses import dataclass
from typing import Literal

from saltus.basics import wording

type ClauseKind = Literal[
    "range", "atom", "label", "unseen", "rare", "missing", "present", "word", "cell"
]
_LABELS_IN_WORDS = 3


@dataclass(frozen=True)
class Clause:
    """A condition on one column. A region holds the rows that meet all of its clauses.

    Attributes:
        kind: "range" holds the numbers with `low < x <= high`, "atom" the one number
            `low == high`, and "label" the one `category`. "unseen" holds all labels that the
            reference lacks, and "rare" those that it has too many of to name. "missing" and
            "present" are what they say. "word" holds the texts in which `category` occurs.
            "cell" is a cell of a user's own partition.
        column: The column's name, where a result is of several.
        low, high, category: As its kind says, and otherwise None.
        new: Whether the reference lacks this atom or label.
        labels: The commonest of the unseen labels, up to twenty.
        description: What a user's own partition calls the cell, or what a range of a score means.
        unit: That of `low` and `high`: "s" for durations, "words" or "items" for lengths,
            and otherwise None.

    Examples:
        >>> import numpy as np, saltus
        >>> rng = np.random.default_rng(0)
        >>> reference = rng.normal(size=5000)
        >>> sample = np.where(rng.random(5000) < 0.1, -999, rng.normal(size=5000))
        >>> (clause,) = saltus.divergence(sample, reference).regions[0].clauses
        >>> clause.kind, clause.low, clause.new
        ('atom', -999.0, True)
    """

    kind: ClauseKind
    column: str | None = None
    low: float | None = None
    high: float | None = None
    category: str | None = None
    new: bool = False
    labels: tuple[str, ...] = ()
    description: str | None = None
    unit: str | None = None

    def __str__(self) -> str:
        if self.column is None:
            return self._values_in_words()
        return f"{wording.plain(self.column)} {self._values_in_words()}"

    def _values_in_words(self) -> str:
        match self:
            case Clause(description=str(description)):
                return description
            case Clause(kind="word", category=str(word)):
                return wording.plain(word)
            case Clause(kind="range", low=float(low), high=float(high)):
                return describe_range(low, high, self.unit)
            case Clause(kind="atom", low=float(value)):
                return f"exactly {wording.exact(value, self.unit)}" + (" (new)" if self.new else "")
            case Clause(kind="label", category=str(label)):
                return wording.quoted(label) + (" (unseen)" if self.new else "")
            case Clause(kind="unseen", labels=labels) if labels:
                named = ", ".join(map(wording.quoted, labels[:_LABELS_IN_WORDS]))
                return (
                    f"unseen categories ({named}{', …' if len(labels) > _LABELS_IN_WORDS else ''})"
                )
            case Clause(kind="unseen" | "rare"):
                return f"{self.kind} categories"
            case Clause(kind="present", column=None):
                return "any value"
        return self.kind


def describe(clauses: tuple[Clause, ...]) -> str:
    """The rows that meet all of the clauses, in words."""
    return " and ".join(map(str, clauses))


def describe_range(low: float, high: float, unit: str | None = None, open_top: bool = False) -> str:
    """The values above `low` and up to `high`, in words."""
    ends = []
    if low > -math.inf:
        ends.append(f"above {wording.exact(low, unit)}")
    if high < math.inf:
        ends.append(f"{'below' if open_top else 'up to'} {wording.exact(high, unit)}")
    return ", ".join(ends) or "any number"
