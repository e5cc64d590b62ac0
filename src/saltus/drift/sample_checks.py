"""A sample's gaps and repeats, beside the profiles of a reference."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from saltus.basics import wording
from saltus.counting.design import Design
from saltus.counting.uniqueness import Repeats, RowKey
from saltus.drift.checks import check_column, check_rows
from saltus.drift.reference import Reference
from saltus.drift.results import Checked, Result, Skipped
from saltus.drift.screening import REPEATED_KEY
from saltus.sources.columns import DESCRIPTIONS, UNHASHABLE
from saltus.sources.names import match_names
from saltus.sources.table import Table


@dataclass(frozen=True)
class SampleChecks:
    """It says what to measure, and makes results of the `Repeats` that are found."""

    table: Table
    design: Design
    reference: Reference
    #: The table's name for each of the reference's columns.
    partners: Mapping[str, str]

    @property
    def columns(self) -> list[str]:
        """The sample's columns that the reference has a profile of."""
        partners = self._hashable_partners()
        name, own = self.reference.roles.cluster, self.design.roles.cluster
        if name and own:
            partners.setdefault(name, own)
        profiled = (partners[name] for name in self.reference.profiles if name in partners)
        return list(dict.fromkeys(profiled))

    @property
    def row_keys(self) -> list[RowKey]:
        """The sample's names for the columns that tell the reference's rows apart, if any do."""
        partners, telling = self._for_rows(), self._telling_columns()
        if not (telling and partners.keys() >= set(telling)):
            return []
        return [tuple(partners[name] for name in telling)]

    def of_column(self, name: str, what: str, repeats: Repeats) -> Result:
        """The result of a column that is not graded, since it is `what`."""
        profile, own = self.reference.profiles.get(name), self.partners[name]
        if profile and profile.kind != self.table.kinds[own]:
            return self.retyped(name)
        if profile is None or profile.uniqueness is None:
            return Skipped(name, what)
        return check_column(name, profile.kind, what, repeats.of_columns[own], profile.uniqueness)

    def of_given_cluster(self, repeats: Repeats) -> list[Checked]:
        """A key that the user has named is no column of the report, unless it is broken."""
        name, own = self.reference.roles.cluster, self.design.roles.cluster
        if name is None or own is None or name in self.partners:
            return []
        profile = self.reference.profiles.get(name)
        if profile is None or profile.uniqueness is None:
            return []
        sample = repeats.of_columns[own]
        result = check_column(name, profile.kind, REPEATED_KEY, sample, profile.uniqueness)
        return [result] if result.finding else []

    def of_rows(self, repeats: Repeats) -> Checked | None:
        """A finding of duplicate rows."""
        profile = self.reference.row_profile
        if profile is None or not self.row_keys:
            return None
        names = tuple(dict.fromkeys([*self._for_rows().values(), *self._of_segments()]))
        (key,) = self.row_keys
        return check_rows(self.table, names, key, repeats.of_rows[key], profile.uniqueness)

    def notes(self) -> list[str]:
        """Whether the user has left out a column that the check on duplicate rows needs."""
        offered = match_names(self._telling_columns(), self.table.kinds)
        left_out = [name for name in offered if name not in {**self.partners, **self._for_rows()}]
        if not left_out:
            return []
        return [
            f"duplicate rows are not checked, since the reference tells its rows apart by "
            f"{wording.plain(left_out[0])}; to check them without it, fit one that lacks it too"
        ]

    def retyped(self, name: str) -> Checked:
        found, expected = self.table.kinds[self.partners[name]], self.reference.kinds[name]
        reason = f"the sample holds {DESCRIPTIONS[found]}, the reference {DESCRIPTIONS[expected]}"
        return Checked(name, expected, "major", reason)

    def _hashable_partners(self) -> dict[str, str]:
        kinds = self.table.kinds
        return {name: own for name, own in self.partners.items() if kinds[own] not in UNHASHABLE}

    def _telling_columns(self) -> list[str]:
        """Those that tell the reference's rows apart, if rows are to be checked."""
        profile = self.reference.row_profile
        is_checked = profile and profile.can_show_more and self.design.roles.counts is None
        return profile.columns if profile and is_checked else []

    def _for_rows(self) -> dict[str, str]:
        """The columns in which rows may differ. A time that makes the periods has no partner."""
        of_segments = match_names(self._telling_columns(), self._of_segments())
        return self._hashable_partners() | of_segments

    def _of_segments(self) -> Sequence[str]:
        return self.design.segmentation.columns if self.design.segmentation else ()
