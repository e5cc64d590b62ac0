"""Options and output that several commands share."""

import json
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from rich.console import RenderableType

Against = Annotated[
    str, typer.Option(metavar="REFERENCE", help="The reference: a file or a saved reference.")
]
Columns = Annotated[list[str] | None, typer.Option(metavar="A,B", help="Use only these columns.")]
Exclude = Annotated[list[str] | None, typer.Option(metavar="A,B", help="Leave these columns out.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def names(options: list[str] | None) -> list[str] | None:
    """Comma-separated names, where a name that holds a comma is quoted as in CSV."""
    import csv

    return [name for row in csv.reader(options) for name in row if name] if options else None


def print_json(record: dict[str, Any]) -> None:
    typer.echo(json.dumps(record, indent=2, allow_nan=False))


def show(view: "RenderableType") -> None:
    """Print for a terminal or, in a pipe, without wrapping, so that a row stays on one line."""
    from rich.console import Console

    console = Console(width=None if sys.stdout.isatty() else 1000, highlight=False)
    with console.capture() as capture:
        console.print(view)
    typer.echo("\n".join(line.rstrip() for line in capture.get().splitlines()))
