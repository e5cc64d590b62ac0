"""The `compare` function."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from saltus.divergences.analysis import DEPENDENCE
from saltus.drift.reference import Reference
from saltus.drift.report import Compared, Report, Skipped
from saltus.drift.verdicts import correct_for_many, judge_column, judge_jointly
from saltus.errors import InputError, require_choice
from saltus.joint.estimator import joint_rows
from saltus.partitions.tally import Tally, tally_columns
from saltus.sources.columns import DESCRIPTIONS
from saltus.sources.inputs import open_table
from saltus.sources.names import Names, choose_names, match_names
from saltus.sources.table import Table


def compare(
    sample: Any,
    reference: Any,
    *,
    columns: Names = None,
    exclude: Names = None,
    joint: bool = False,
    dependence: str = "auto",
) -> Report:
    """Compare each column of a table with the same column of a reference.

    Args:
        sample: A frame, a mapping of columns, or the path of a file.
        reference: The same, or a `Reference`.
        columns: Compare only these, even if they look like identifiers.
        exclude: Leave these out.
        joint: Also compare all the columns at once.
        dependence: "auto" allows for serial dependence; "none" treats rows as independent.
    """
    require_choice("dependence", dependence, DEPENDENCE)
    table = open_table(sample, "sample")
    base = reference if isinstance(reference, Reference) else open_table(reference, "reference")
    partners, lonely = _pair_columns(table, base, columns, exclude)
    if not isinstance(base, Reference):
        base = Reference.of(base, partners, columns is None, joint)
    elif joint and base.kept_rows is None:
        raise InputError("this reference holds no rows to compare jointly; fit it with joint=True (--joint)")

    comparison = _Comparison(base, partners, lonely, dependence)
    report = comparison.report(table)
    if joint and report.compared:
        report = replace(report, joint=comparison.jointly(table, report))
    return report


def _pair_columns(
    table: Table, base: Reference | Table, columns: Names, exclude: Names
) -> tuple[dict[str, str], list[Skipped]]:
    """The sample's name for each chosen column of the reference, and those on one side only."""
    known = dict.fromkeys(base.columns if isinstance(base, Reference) else base.kinds)
    partners = match_names(known, table.kinds)
    if not partners:
        raise InputError(
            "sample and reference have no column in common: the first has "
            f"{list(table.kinds)[:5]}, the second {list(known)[:5]}"
        )
    matched = set(partners.values())
    extra = dict.fromkeys(name for name in table.kinds if name not in matched)
    names = choose_names(known | extra, columns, exclude)
    lonely = [
        Skipped(name, f"only in the {'sample' if name in extra else 'reference'}")
        for name in names
        if name not in partners
    ]
    return {name: partners[name] for name in names if name in partners}, lonely


@dataclass(frozen=True)
class _Comparison:
    reference: Reference
    partners: dict[str, str]
    lonely: list[Skipped]
    dependence: str

    def report(self, table: Table, parts: int = 1) -> Report:
        """The report on a table, which may be one of several `parts` that are tested together."""
        profiles = self.reference.profiles
        tallies = tally_columns(
            table, {own: profiles[name] for name, own in self.partners.items() if name in profiles}
        )
        results = [self._examine(name, table, tallies.get(own)) for name, own in self.partners.items()]
        compared = [result for result in results if isinstance(result, Compared)]
        skipped = [result for result in results if isinstance(result, Skipped)] + self.lonely
        ranked: list[Compared | Skipped] = [
            *correct_for_many(compared, parts * len(compared)),
            *sorted(skipped, key=lambda result: result.name),
        ]
        return Report({result.name: result for result in ranked}, table.rows, self.reference.rows)

    def jointly(self, table: Table, report: Report) -> Compared:
        assert self.reference.kept_rows is not None
        names = [name for name in self.partners if isinstance(report[name], Compared)]
        rows = joint_rows(table, [self.partners[name] for name in names])
        sample = {name: rows[self.partners[name]] for name in names}
        return judge_jointly(sample, self.reference.kept_rows, self.dependence)

    def _examine(self, name: str, table: Table, tally: Tally | None) -> Compared | Skipped:
        if name in self.reference.skipped:
            return Skipped(name, self.reference.skipped[name])
        expected, found = self.reference.profiles[name].kind, table.kinds[self.partners[name]]
        if tally is None:
            held = DESCRIPTIONS[expected or found]
            return Skipped(name, f"the sample holds {DESCRIPTIONS[found]}, the reference {held}")
        if expected is None and not tally.sample.cells[0]:
            return Skipped(name, "no values on either side")
        kind = "numeric" if (expected or found) == "numeric" else "categorical"
        return judge_column(name, kind, tally, self.dependence)
