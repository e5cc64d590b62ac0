"""saltus density"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import saltus
from saltus.cli import options, output
from saltus.errors import InputError

if TYPE_CHECKING:
    from saltus.sources.table import Table

_MOST_PANELS = 100


@options.reads_files
def density(
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE", help="A file, glob, folder or database; - for standard input."
        ),
    ],
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="A numeric column; the default is all.")
    ] = None,
    weights: options.Weights = None,
    counts: options.Counts = None,
    query: options.SqlQuery = None,
    as_json: options.AsJson = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw it too: a PNG, SVG or PDF file.")
    ] = None,
    scheduler: options.Scheduler = None,
    *,
    source: options.Source,
) -> None:
    """Show each numeric column's distribution, with its atoms and quantiles."""
    from saltus.counting.design import Roles
    from saltus.densities.views import density_overview
    from saltus.render.density_text import density_record, density_view
    from saltus.sources.inputs import open_table
    from saltus.sources.kinds.reading import Expectation
    from saltus.sources.names import find_name, name_filter

    output.require_apart([plot], [file])
    given = {role: name for role, name in (("weights", weights), ("counts", counts)) if name}
    expected = dict.fromkeys(filter(None, [column, *given.values()]), Expectation("numeric"))
    with options.scheduler(scheduler):
        wanted = name_filter(list(expected) if column else None)
        table = open_table(options.data(file, query, source), "FILE", wanted, expected)
        roles = {role: find_name(name, table.kinds, f"--{role}") for role, name in given.items()}
        names = _chosen(table, column, list(roles.values()))
        estimates = saltus.Density.of_columns(table, names, Roles(**roles))

    for note in (*table.notes, *filter(None, map(table.column_notes.get, names))):
        output.tell(note)
    estimates = _with_data(estimates)
    if plot:
        _draw(estimates, plot)
    overviews = {n: density_overview(one.distribution, one.summary) for n, one in estimates.items()}
    if as_json:
        records = [density_record(overview, name) for name, overview in overviews.items()]
        output.print_json(records[0] if column else {"columns": records})
    else:
        output.show(density_view(overviews))


def _chosen(table: Table, column: str | None, with_roles: list[str]) -> list[str]:
    from saltus.basics import wording
    from saltus.densities.values import require_numeric
    from saltus.sources.names import find_name

    if column:
        name = find_name(column, table.kinds, "--column")
        require_numeric(name, table.kinds[name])
        return [name]
    names = [name for name in table.kinds if name not in with_roles]
    others = [name for name in names if table.kinds[name] != "numeric"]
    if len(others) == len(names):
        raise InputError("FILE has no column of numbers")
    if others:
        output.tell(f"Left out, as they are not numbers: {wording.plain(', '.join(others))}")
    return [name for name in names if name not in others]


def _with_data(estimates: dict[str, saltus.Density]) -> dict[str, saltus.Density]:
    empty = [name for name, one in estimates.items() if not one.summary.has_data]
    for name in empty:
        lack = "no weight" if estimates[name].count else "only missing values"
        if len(empty) == len(estimates):
            raise InputError(f"column {name!r} has {lack}")
        output.tell(f"column {name!r} has {lack}")
    return {name: one for name, one in estimates.items() if name not in empty}


def _draw(estimates: dict[str, saltus.Density], path: Path) -> None:
    from saltus.render.style import figure_file

    if len(estimates) > _MOST_PANELS:
        raise InputError(f"--plot draws up to {_MOST_PANELS} columns; choose one with --column")
    with figure_file(path, len(estimates)) as panels:
        for ax, (name, estimate) in zip(panels, estimates.items(), strict=True):
            estimate.plot(ax)
            ax.set_xlabel(name, parse_math=False)
