"""saltus compare"""

import shutil
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import saltus
from saltus.cli import options
from saltus.errors import InputError

Level = StrEnum("Level", ["unclear", "minor", "moderate", "major"])
Period = StrEnum("Period", ["hour", "day", "week", "month"])
Dependence = StrEnum("Dependence", ["auto", "none"])


@options.reads_files
def compare(
    sample: Annotated[
        str,
        typer.Argument(
            metavar="SAMPLE", help="A file, glob, folder or database; - for standard input."
        ),
    ],
    against: options.Against,
    query: options.SqlQuery = None,
    against_query: options.AgainstQuery = None,
    columns: options.Columns = None,
    exclude: options.Exclude = None,
    as_json: options.AsJson = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a page with charts.")
    ] = None,
    weights: options.Weights = None,
    counts: options.Counts = None,
    cluster: options.Cluster = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Also compare each segment with the reference's own."),
    ] = None,
    every: Annotated[Period | None, typer.Option(help="The period, if --by names dates.")] = None,
    joint: Annotated[
        bool, typer.Option("--joint", help="Also compare all columns at once.")
    ] = False,
    fail_on: Annotated[
        Level | None, typer.Option(help="Exit with status 1 at this verdict or a graver one.")
    ] = None,
    dependence: Annotated[
        Dependence, typer.Option(help="'none' treats rows as independent.")
    ] = Dependence.auto,
    scheduler: options.Scheduler = None,
    *,
    source: options.Source,
) -> None:
    """Rank a table's columns by how far they have moved from a reference."""
    from saltus.render.records import VERDICTS
    from saltus.render.terminal import report_view

    if sample == against == "-":
        raise InputError("only one of the sample and the reference can be standard input")
    options.require_distinct(html, sample, against)
    with options.scheduler(scheduler):
        report = saltus.compare(
            options.data(sample, query, source),
            options.data(against, against_query, source),
            columns=options.names(columns),
            exclude=options.names(exclude),
            weights=weights,
            counts=counts,
            cluster=cluster,
            joint=joint,
            by=options.names(by),
            every=every,
            dependence=dependence,
        )
    if html:
        report.to_html(html)
    if as_json:
        options.print_json(report.to_dict())
    else:
        options.show(report_view(report.to_dict(), shutil.get_terminal_size((120, 24)).columns))
    if fail_on and not report.compared:
        raise InputError("no column could be compared, so --fail-on cannot pass")
    if fail_on and VERDICTS.index(report.verdict) >= VERDICTS.index(fail_on):
        raise typer.Exit(1)
