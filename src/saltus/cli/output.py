"""What commands print, and where they may write."""

from __future__ import annotations

import json
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from saltus.errors import InputError

if TYPE_CHECKING:
    from rich.console import RenderableType


def tell(message: str) -> None:
    """Print one line on standard error."""
    from saltus.basics.wording import plain

    with suppress(OSError):  # there is nowhere else to say it
        typer.echo(plain(message), err=True)


def print_json(record: dict[str, Any]) -> None:
    _print(json.dumps(record, indent=2, allow_nan=False))


def show(view: RenderableType) -> None:
    """Print for a terminal or, in a pipe, without wrapping, so that a row stays on one line."""
    from rich.console import Console

    console = Console(width=width(), highlight=False)
    with console.capture() as capture:
        console.print(view)
    _print("\n".join(line.rstrip() for line in capture.get().splitlines()))


def width() -> int:
    """The terminal's; or in a pipe, enough for any row."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else 1000


def drop_output() -> None:
    """The reader has seen enough, as `head` has. The command goes on to its own status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def require_apart(outputs: Sequence[Path | None], inputs: Sequence[str | Path | None]) -> None:
    """Refuse an output that is one of the files that these paths, globs or URIs lead to."""
    existing = [path for path in filter(None, outputs) if path.expanduser().is_file()]
    for output in existing:
        status = output.expanduser().stat()
        for address in map(str, filter(None, inputs)):
            if any(os.path.samestat(status, other) for other in _files_of(address)):
                raise InputError(
                    f"{output} is an input, and would be overwritten; choose another name"
                )


def require_outside(folder: Path | None, inputs: Sequence[str]) -> None:
    """Refuse a history within a folder of data, where its runs would be read as rows."""
    if folder is None:
        return
    history = folder.expanduser().resolve()
    for address in inputs:
        data = Path(address).expanduser().resolve()
        if history.is_relative_to(data) and data.is_dir():
            raise InputError(f"{folder} is within the data in {address}; choose another folder")


def _print(text: str) -> None:
    try:
        typer.echo(text)
    except BrokenPipeError:
        drop_output()


def _files_of(address: str) -> Iterator[os.stat_result]:
    from saltus.sources.dispatch import local_files

    if address == "-":
        yield os.fstat(0)
    else:
        yield from (path.stat() for path in local_files(address) if path.exists())
