"""The command line. Commands import the library when they run, so `--help` is quick."""

import sys
from typing import Annotated

import typer

import saltus
from saltus.cli.compare import compare
from saltus.cli.density import density
from saltus.cli.fit import fit
from saltus.cli.options import tell
from saltus.cli.watch import watch
from saltus.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (compare, fit, density, watch):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"saltus {saltus.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """How far data has moved from a reference, how sure that is, where and when."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):  # an ASCII terminal gets "?" for an arrow
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(windows_expand_args=False)  # which would expand a glob even in quotes
    except (InputError, OSError) as error:
        named = isinstance(error, OSError) and error.filename
        tell(f"saltus: {error.filename}: {error.strerror}" if named else f"saltus: {error}")  # type: ignore[union-attr]
        sys.exit(2)
