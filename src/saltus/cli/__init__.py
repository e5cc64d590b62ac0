"""The command line. Commands import the library when they run, so `--help` is quick."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

import saltus
from saltus.cli.compare import compare
from saltus.cli.density import density
from saltus.cli.fit import fit
from saltus.cli.history import history
from saltus.cli.output import tell
from saltus.cli.watch import watch
from saltus.errors import DriftError, InputError

_OBJECTS_BETWEEN_SWEEPS = 100_000
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (compare, fit, density, watch, history):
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
    """The status is 1 for a failed gate alone, and 2 for any failure of the job itself."""
    for stream in (sys.stdout, sys.stderr):  # an ASCII terminal gets "?" for an arrow
        if stream is not None:
            stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    # A notebook passes on its own backend, which may not be installed here.
    os.environ["MPLBACKEND"] = "agg"
    # Imports make many objects and no garbage. Sweeping them, now and at exit, takes a quarter of
    # a short command's time.
    gc.set_threshold(_OBJECTS_BETWEEN_SWEEPS)
    atexit.register(gc.freeze)
    try:
        app(windows_expand_args=False)  # which would expand a glob even in quotes
    except DriftError as failure:
        for line in str(failure).splitlines():
            tell(line if line.startswith(" ") else f"saltus: {line}")
        sys.exit(1)
    except SystemExit as ending:  # Click and Rich use 1 for failures of their own
        sys.exit(2 if ending.code == 1 else ending.code)
    except KeyboardInterrupt:
        sys.exit(130)
    except BaseException as error:  # a panic in Polars is no Exception
        tell(f"saltus: {_in_one_line(error)}")
        sys.exit(2)


def _in_one_line(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, InputError | OSError):
        return str(error)
    cause = str(error).partition("\n")[0]
    return f"an unforeseen failure, which is worth reporting: {type(error).__name__}: {cause}"
