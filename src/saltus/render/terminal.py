"""A report as a table for the terminal. Users' text goes in as `Text`, never as markup."""

import io

from rich.console import Console, Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from saltus import wording
from saltus.drift.report import Compared, Report
from saltus.render import sentences

STYLES = {"major": "bold red", "moderate": "yellow", "minor": "cyan", "stable": "dim"}


def report_view(report: Report) -> RenderableType:
    parts: list[RenderableType] = [
        Text.assemble((sentences.headline(report), "bold"), " ", sentences.sizes(report))
    ]
    if report.compared:
        parts += ["", _ranking(report.compared)]
    if joint := report.joint:
        parts += ["", Text(sentences.joint_finding(joint), "bold")]
        parts += [Text(f"  {region}") for region in joint.regions]
    notes = []
    if any(result.lower_bound for result in report.compared):
        notes.append("≥ marks a lower bound: the sample goes where the reference has no data.")
    notes += [f"{result.name}: {note}" for result in report.compared for note in result.notes]
    notes += [f"{result.name} is skipped: {result.reason}" for result in report.skipped]
    if notes:
        parts += ["", *(Text(wording.plain(note), "dim") for note in notes)]
    return Group(*parts)


def report_text(report: Report) -> str:
    text = io.StringIO()
    Console(file=text, width=100, force_jupyter=False, color_system=None).print(report_view(report))
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def _ranking(results: list[Compared]) -> Table:
    table = Table(
        Column("column", overflow="fold", max_width=28),
        Column("verdict", no_wrap=True),
        Column("PSI", justify="right", no_wrap=True),
        Column("KL", justify="right", no_wrap=True),
        Column("95% range", no_wrap=True),
        Column("where (reference → sample)", overflow="fold"),
        box=None,
        pad_edge=False,
        padding=(0, 1, 0, 0),
    )
    for result in results:
        table.add_row(
            Text(wording.plain(result.name)),
            Text(result.verdict, STYLES[result.verdict]),
            wording.size(result.psi),
            sentences.amount(result),
            "\N{EN DASH}".join(map(wording.size, result.interval)),
            Text(result.regions[0].change if result.regions else ""),
        )
    return table
