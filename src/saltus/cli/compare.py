"""saltus compare"""

from enum import StrEnum
from typing import Annotated

import typer

import saltus
from saltus.cli import options

Level = StrEnum("Level", ["minor", "moderate", "major"])
Dependence = StrEnum("Dependence", ["auto", "none"])


def compare(
    sample: Annotated[str, typer.Argument(metavar="SAMPLE", help="The file to examine.")],
    against: options.Against,
    columns: options.Columns = None,
    exclude: options.Exclude = None,
    as_json: options.AsJson = False,
    joint: Annotated[bool, typer.Option("--joint", help="Also compare all columns at once.")] = False,
    fail_on: Annotated[
        Level | None, typer.Option(help="Exit with status 1 at this verdict or a graver one.")
    ] = None,
    dependence: Annotated[
        Dependence, typer.Option(help="'none' treats rows as independent.")
    ] = Dependence.auto,
) -> None:
    """Rank a table's columns by how far they have moved from a reference."""
    from saltus.drift.report import VERDICTS
    from saltus.render.terminal import report_view

    report = saltus.compare(
        sample,
        against,
        columns=options.names(columns),
        exclude=options.names(exclude),
        joint=joint,
        dependence=dependence,
    )
    if as_json:
        options.print_json(report.to_dict())
    else:
        options.show(report_view(report))
    if fail_on and VERDICTS.index(report.verdict) >= VERDICTS.index(fail_on):
        raise typer.Exit(1)
