"""saltus density"""

from pathlib import Path
from typing import Annotated

import typer

import saltus
from saltus.cli import options, output
from saltus.errors import InputError


@options.reads_files
def density(
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE", help="A file, glob, folder or database; - for standard input."
        ),
    ],
    column: Annotated[str, typer.Option(metavar="NAME", help="A numeric column.")],
    query: options.SqlQuery = None,
    as_json: options.AsJson = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw it too: a PNG, SVG or PDF file.")
    ] = None,
    scheduler: options.Scheduler = None,
    *,
    source: options.Source,
) -> None:
    """Show one column's distribution, with its atoms and quantiles."""
    from saltus.densities.views import density_overview
    from saltus.render.density_text import density_record, density_view
    from saltus.sources.inputs import open_table
    from saltus.sources.kinds.reading import Expectation
    from saltus.sources.names import find_name, name_filter

    output.require_apart([plot], [file])
    with options.scheduler(scheduler):
        data = options.data(file, query, source)
        table = open_table(data, "FILE", name_filter(column), {column: Expectation("numeric")})
        name = find_name(column, table.kinds, "--column")
        estimate = saltus.Density(table.only(name))
    if not estimate.count:
        raise InputError(f"column {name!r} has only missing values")
    for note in (*table.notes, *table.only(name).column_notes.values()):
        output.tell(note)

    if plot:
        from saltus.render.style import figure_file

        with figure_file(plot) as ax:
            estimate.plot(ax)
            ax.set_xlabel(name, parse_math=False)

    overview = density_overview(estimate.distribution, estimate.summary)
    if as_json:
        output.print_json(density_record(overview, name))
    else:
        output.show(density_view(overview, name))
