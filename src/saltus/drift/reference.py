"""A reference table, reduced to a small summary of each column."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from saltus import wording
from saltus.drift.screening import TIMESTAMP, reason_to_skip
from saltus.joint.estimator import joint_rows
from saltus.partitions.profile import Profile, profile_columns, survey_columns
from saltus.sources.columns import DESCRIPTIONS, Column
from saltus.sources.inputs import open_table
from saltus.sources.names import Names, choose_names
from saltus.sources.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class Reference:
    """Everything that `compare` needs of a reference table. Make one with `Reference.fit`."""

    rows: int
    profiles: dict[str, Profile]
    #: The reason for each column that is not worth comparing.
    skipped: dict[str, str]
    #: A bounded sample of raw rows, kept only if the reference was fitted with `joint`.
    kept_rows: dict[str, Column] | None = None

    @classmethod
    def fit(cls, table: Any, *, columns: Names = None, exclude: Names = None, joint: bool = False) -> Reference:
        """Summarise a frame or a file.

        Args:
            columns: Use only these, even if they look like identifiers.
            exclude: Leave these out.
            joint: Keep a sample of raw rows too, for `compare(joint=True)`.
        """
        opened = open_table(table, "table")
        return cls.of(opened, choose_names(opened.kinds, columns, exclude), columns is None, joint)

    @classmethod
    def of(cls, table: Table, names: Collection[str], screen: bool, joint: bool) -> Reference:
        skipped = {
            name: TIMESTAMP if kind == "timestamp" else f"it holds {DESCRIPTIONS[kind]}"
            for name in names
            if (kind := table.kinds[name]) not in ("numeric", "categorical")
        }
        surveys = survey_columns(table, [name for name in names if name not in skipped])
        for name in list(surveys) if screen else ():
            if reason := reason_to_skip(name, surveys[name]):
                skipped[name] = reason
                del surveys[name]
        kept_rows = joint_rows(table, surveys) if joint else None
        return cls(table.rows, profile_columns(table, surveys), skipped, kept_rows)

    @property
    def columns(self) -> list[str]:
        return [*self.profiles, *self.skipped]

    def __repr__(self) -> str:
        rows, columns = wording.plural(self.rows, "row"), len(self.profiles)
        return f"<Reference of {rows} and {wording.plural(columns, 'column')}>"
