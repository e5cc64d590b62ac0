"""saltus density"""

from pathlib import Path
from typing import Annotated

import typer

import saltus
from saltus.cli import options
from saltus.errors import InputError


def density(
    file: Annotated[str, typer.Argument(metavar="FILE", help="The file to read.")],
    column: Annotated[str, typer.Option(metavar="NAME", help="A numeric column.")],
    as_json: options.AsJson = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw it too: a PNG, SVG or PDF file.")
    ] = None,
) -> None:
    """Show one column's distribution, with its atoms and quantiles."""
    from saltus.render.density_text import density_record, density_view
    from saltus.sources.inputs import open_table
    from saltus.sources.names import find_name

    table = open_table(file, "FILE")
    name = find_name(column, table.kinds, "--column")
    estimate = saltus.Density(table.only(name))
    if not estimate.count:
        raise InputError(f"column {name!r} has only missing values")
    if plot:
        from saltus.render.density_plot import plot_density
        from saltus.render.style import figure_file

        with figure_file(plot) as ax:
            plot_density(estimate, ax).set_xlabel(name, parse_math=False)
    if as_json:
        options.print_json(density_record(estimate, name))
    else:
        options.show(density_view(estimate, name))
