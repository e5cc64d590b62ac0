"""The `compare` function."""

from collections.abc import Mapping
from typing import Any

from saltus.divergences.analysis import DEPENDENCE
from saltus.drift.reference import Reference
from saltus.drift.report import Compared, Report, Skipped
from saltus.drift.verdicts import correct_for_many, judge_column
from saltus.errors import InputError, require_choice
from saltus.partitions.tally import tally_columns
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
    dependence: str = "auto",
) -> Report:
    """Compare each column of a table with the same column of a reference.

    Args:
        sample: A frame, a mapping of columns, or the path of a file.
        reference: The same, or a `Reference`.
        columns: Compare only these, even if they look like identifiers.
        exclude: Leave these out.
        dependence: "auto" allows for serial dependence; "none" treats rows as independent.
    """
    require_choice("dependence", dependence, DEPENDENCE)
    table = open_table(sample, "sample")
    base = reference if isinstance(reference, Reference) else open_table(reference, "reference")
    known = base.columns if isinstance(base, Reference) else list(base.kinds)
    partners = match_names(dict.fromkeys(known), table.kinds)
    if not partners:
        raise InputError(
            "sample and reference have no column in common: the first has "
            f"{list(table.kinds)[:5]}, the second {known[:5]}"
        )
    matched = set(partners.values())
    extra = [name for name in table.kinds if name not in matched]
    names = choose_names(dict.fromkeys(known + extra), columns, exclude)
    partners = {name: partners[name] for name in names if name in partners}
    if not isinstance(base, Reference):
        base = Reference.of(base, partners, screen=columns is None)

    reasons = {
        name: f"only in the {'sample' if name in extra else 'reference'}"
        for name in names
        if name not in partners
    }
    return _report(table, base, partners, reasons, dependence)


def _report(
    table: Table,
    reference: Reference,
    partners: Mapping[str, str],
    reasons: Mapping[str, str],
    dependence: str,
) -> Report:
    """`partners` gives the sample's name for each column; `reasons` are those known already."""
    profiles = {
        own: reference.profiles[name]
        for name, own in partners.items()
        if name in reference.profiles
    }
    tallies = tally_columns(table, profiles)

    def examine(name: str) -> Compared | Skipped:
        own = partners[name]
        if name in reference.skipped:
            return Skipped(name, reference.skipped[name])
        kind = profiles[own].kind or table.kinds[own]
        if own not in tallies:
            held = DESCRIPTIONS[table.kinds[own]]
            return Skipped(name, f"the sample holds {held}, the reference {DESCRIPTIONS[kind]}")
        if profiles[own].kind is None and not tallies[own].sample.cells[0]:
            return Skipped(name, "no values on either side")
        return judge_column(
            name, "numeric" if kind == "numeric" else "categorical", tallies[own], dependence
        )

    results = list(map(examine, partners))
    compared = {result.name: result for result in results if isinstance(result, Compared)}
    skipped = [result for result in results if isinstance(result, Skipped)]
    skipped += [Skipped(name, reason) for name, reason in reasons.items()]
    ranked: list[Compared | Skipped] = [
        *correct_for_many(compared, len(compared)),
        *sorted(skipped, key=lambda result: result.name),
    ]
    return Report({result.name: result for result in ranked}, table.rows, reference.rows)
