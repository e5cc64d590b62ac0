"""saltus watch"""

from __future__ import annotations

import json
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import saltus
from saltus.cli import options, output
from saltus.sources import progress
from saltus.sources.locations import File

if TYPE_CHECKING:
    from saltus.monitoring.session import Event, Session

    Show = Callable[[list[tuple[int, Event]]], None]

_CHECKPOINT_SECONDS = 1.0
_SHARE_FOR_CHECKPOINTS = 0.1  # of the time, at most
_REDRAW_SECONDS = 0.2


@options.reads_files
def watch(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="CSV or JSON Lines; - for standard input.")
    ],
    against: options.Against,
    against_query: options.AgainstQuery = None,
    run_length: Annotated[
        str, typer.Option(metavar="ROWS", help="Rows between false alarms; or a time, such as 30d.")
    ] = "10000",
    time_column: Annotated[
        str | None,
        typer.Option("--time", metavar="COLUMN", help="The times, if not the one timestamp."),
    ] = None,
    joint: Annotated[bool, typer.Option("--joint", help="Also watch how columns relate.")] = False,
    follow: Annotated[
        bool, typer.Option("--follow", help="Wait for the file to grow, through rotations too.")
    ] = False,
    state: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Keep a checkpoint here, and resume from it."),
    ] = None,
    adopt_after: Annotated[
        int | None,
        typer.Option(metavar="ROWS", help="Take a change that lasts so long as the new reference."),
    ] = None,
    columns: options.Columns = None,
    exclude: options.Exclude = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON lines in a terminal too.")
    ] = False,
    *,
    source: options.Source,
) -> None:
    """Read rows as they arrive, and raise an alarm when a column changes."""
    from saltus.basics import wording
    from saltus.monitoring.checkpoints import load_checkpoint, locked
    from saltus.monitoring.place import Place
    from saltus.monitoring.session import Session

    output.require_apart([state], [file, against])
    with locked(state) if state else nullcontext():
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the notes have it
            monitor = saltus.Monitor(
                options.data(against, against_query, source),
                _rows_or_duration(run_length),
                time=time_column,
                joint=joint,
                adopt_after=adopt_after,
                columns=options.names(columns),
                exclude=options.names(exclude),
            )
        monitor, place = load_checkpoint(state, monitor) if state else (monitor, Place())
        for note in monitor.notes:
            output.tell(note)
        session = Session(monitor, source(file), place)
        progress.listener.set(None)
        display = _live if sys.stdout.isatty() and not as_json else _json_lines
        with display(session) as show:
            _run(session, source(file), state, follow, show)
    rows = wording.plural(monitor.count, "row")
    output.tell(f"Watched {rows}, with {wording.plural(session.place.bad_lines, 'bad line')}.")


def _rows_or_duration(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _run(session: Session, file: File, state: Path | None, follow: bool, show: Show) -> None:
    """Events go out before the checkpoint that covers them, so a kill can lose none."""
    from saltus.monitoring.checkpoints import save_checkpoint
    from saltus.sources.files.arrivals import arriving_lines
    from saltus.sources.parts.part import Notes

    monitor, notes, said = session.monitor, Notes(), set(session.monitor.notes)
    saved, due = (monitor.count, session.place.lines), 0.0
    while True:
        for lines in arriving_lines(file, notes, follow, only_whole=follow or state is not None):
            show(session.feed(lines))
            session.require_rows(has_ended=False)
            reached, started = (monitor.count, session.place.lines), time.monotonic()
            if state and reached != saved and started >= due:
                save_checkpoint(state, monitor, session.place)
                saved, taken = reached, time.monotonic() - started
                due = started + max(_CHECKPOINT_SECONDS, taken / _SHARE_FOR_CHECKPOINTS)
        if not follow:
            break
        session.restart()
    show(session.feed([], is_last=True))
    session.require_rows(has_ended=True)
    if state:
        save_checkpoint(state, monitor, session.place)
    for note in [*notes.sentences(), *(note for note in monitor.notes if note not in said)]:
        output.tell(note)


@contextmanager
def _json_lines(session: Session) -> Iterator[Show]:
    from saltus.monitoring.session import BadLine

    def show(events: list[tuple[int, Event]]) -> None:
        for line, event in events:
            if isinstance(event, BadLine):
                output.tell(f"line {line}: {event.reason}")
            else:
                typer.echo(json.dumps(event.to_dict() | {"line": line}, allow_nan=False))

    yield show


@contextmanager
def _live(session: Session) -> Iterator[Show]:
    from rich.live import Live
    from rich.text import Text

    from saltus.basics.wording import plain
    from saltus.monitoring.events import Alarm
    from saltus.monitoring.session import BadLine
    from saltus.render.live import columns_that_fit, live_view

    alarms, drawn = 0, 0.0

    def draw() -> None:
        monitor = session.monitor
        changed_first = sorted(monitor.watchers, key=lambda watcher: not watcher.changed_for)
        shown = changed_first[: columns_that_fit(live.console.height)]
        totals = {"row": monitor.count, "alarm": alarms, "bad line": session.place.bad_lines}
        if hidden := len(changed_first) - len(shown):
            totals["more column"] = hidden
        live.update(
            live_view([watcher.view(monitor.count) for watcher in shown], totals), refresh=True
        )

    def show(events: list[tuple[int, Event]]) -> None:
        nonlocal alarms, drawn
        for line, event in events:
            alarms += isinstance(event, Alarm)
            text = f"line {line}: {event.reason}" if isinstance(event, BadLine) else repr(event)
            live.console.print(Text(plain(text), "red" if isinstance(event, Alarm) else "dim"))
        if events or time.monotonic() > drawn + _REDRAW_SECONDS:
            draw()
            drawn = time.monotonic()

    with Live(auto_refresh=False) as live:
        yield show
        draw()
