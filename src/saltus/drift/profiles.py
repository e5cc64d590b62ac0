"""What a reference keeps for the checks on gaps and repeats, and how that is measured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from saltus.counting.design import Design
from saltus.counting.pilot import Pilot
from saltus.counting.uniqueness import Repeats, RowKey, Uniqueness, uniqueness_of_rows
from saltus.sources.columns import UNHASHABLE, Kind
from saltus.sources.table import Table

_FINE = 0.95  # the share of distinct values from which one column may tell rows apart
_NEARLY_UNIQUE = 0.98
_FEWEST_SINGLE = 0.02  # of a reference's rows, for a sample's to be worth hashing
_LEADING_COLUMNS = 6  # which tell the rows of most tables apart, and cost less to hash than all


@dataclass(frozen=True)
class Profile:
    """What a reference keeps of a column that is not graded on its values."""

    kind: Kind
    #: None for lists and other objects.
    uniqueness: Uniqueness | None
    #: Whether a number may be one of its labels.
    takes_numbers: bool

    def state(self) -> dict[str, Any]:
        return vars(self) | {"uniqueness": self.uniqueness and vars(self.uniqueness)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Profile:
        uniqueness = state["uniqueness"] and Uniqueness(**state["uniqueness"])
        return cls(state["kind"], uniqueness, state["takes_numbers"])


@dataclass(frozen=True)
class RowProfile:
    """How often a reference's rows agree in these columns, and so at most in all."""

    columns: list[str]
    uniqueness: Uniqueness

    @property
    def can_show_more(self) -> bool:
        """False if nearly all rows repeat already."""
        return self.uniqueness.single_share > _FEWEST_SINGLE

    def state(self) -> dict[str, Any]:
        return {"columns": self.columns, "uniqueness": vars(self.uniqueness)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> RowProfile:
        return cls(list(state["columns"]), Uniqueness(**state["uniqueness"]))


@dataclass(frozen=True)
class Inspection:
    """What to measure of a reference, beside its histograms."""

    checked: Sequence[str] = ()
    #: Those of the checked columns that can be hashed.
    hashed: Sequence[str] = ()
    #: All columns that may tell rows apart, and the likeliest choices of them, the shortest first.
    whole_row: RowKey = ()
    row_keys: Sequence[RowKey] = ()

    @classmethod
    def of(
        cls,
        table: Table,
        design: Design,
        names: Sequence[str],
        checked: Sequence[str],
        graded: Mapping[str, Pilot],
    ) -> Inspection:
        """`names` are the columns of the report, each of which is checked or graded."""
        hashed = [name for name in checked if table.kinds[name] not in UNHASHABLE]
        shares = {name: _distinct_share(pilot) for name, pilot in graded.items()}
        ranked = sorted(shares, key=shares.__getitem__, reverse=True)
        whole_row = tuple(dict.fromkeys(name for name in (*hashed, *ranked) if name in names))
        if not whole_row or design.roles.counts is not None:
            return cls(checked, hashed)
        if ranked and shares[ranked[0]] > _FINE:
            return cls(checked, hashed, whole_row, [(ranked[0],)])
        row_keys = dict.fromkeys([whole_row[:_LEADING_COLUMNS], whole_row])
        return cls(checked, hashed, whole_row, list(row_keys))

    def profiles(self, table: Table, repeats: Repeats) -> dict[str, Profile]:
        numerals = {name for name, one in table.expectations.items() if one.takes_numbers}
        return {
            name: Profile(table.kinds[name], repeats.of_columns.get(name), name in numerals)
            for name in self.checked
        }

    def row_profile(self, table: Table, repeats: Repeats) -> RowProfile | None:
        """That by the fewest columns that tell the rows apart, since a sample must hash those."""
        if not self.whole_row:
            return None
        alone = {
            (name,): one
            for name, one in repeats.of_columns.items()
            if name in self.whole_row and one.present >= _NEARLY_UNIQUE * one.rows
        }
        # A graded column comes before a key or a time, which a sample is likelier to lack.
        measured = sorted((repeats.of_rows | alone).items(), key=lambda item: len(item[0]))
        for key, uniqueness in measured:
            if uniqueness.single_share >= _NEARLY_UNIQUE or key == self.whole_row:
                return RowProfile(list(key), uniqueness)
        best_key, best = max(measured, key=lambda item: item[1].single_share)
        if best.sampling_error > 0:  # the table is so long that another pass would cost too much
            return RowProfile(list(best_key), best)
        return RowProfile(list(self.whole_row), uniqueness_of_rows(table, self.whole_row))


def _distinct_share(pilot: Pilot) -> float:
    return pilot.subsample.distinct_count / max(len(pilot.subsample.values), 1)
