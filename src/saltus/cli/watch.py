"""saltus watch"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import saltus
from saltus.cli import options, output
from saltus.sources import progress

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
        int, typer.Option(help="The mean number of rows between false alarms.")
    ] = 10_000,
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
    from saltus.monitoring.checkpoints import Checkpoint
    from saltus.monitoring.session import Place, Session
    from saltus.sources.files.arrivals import arriving_lines
    from saltus.sources.parts.part import Notes

    output.require_apart([state], [file, against])
    monitor = saltus.Monitor(
        options.data(against, against_query, source),
        run_length,
        adopt_after=adopt_after,
        columns=options.names(columns),
        exclude=options.names(exclude),
    )
    checkpoint = Checkpoint(state, monitor) if state else None
    monitor, place = checkpoint.load() if checkpoint else (monitor, Place())
    session = Session(monitor, source(file), place)
    saved = monitor.count, place.lines
    due = 0.0
    notes = Notes()
    progress.listener.set(None)

    display = _live if sys.stdout.isatty() and not as_json else _json_lines
    with display(session) as show:
        for lines in arriving_lines(source(file), notes):
            # Events go out before the checkpoint that covers them, so a kill can lose none.
            show(session.feed(lines))
            reached = monitor.count, session.place.lines
            started = time.monotonic()
            if checkpoint and reached != saved and started >= due:
                checkpoint.save(monitor, session.place)
                saved = reached
                taken = time.monotonic() - started
                due = started + max(_CHECKPOINT_SECONDS, taken / _SHARE_FOR_CHECKPOINTS)
        show(session.feed([], is_last=True))
        session.finish()
        if checkpoint:
            checkpoint.save(monitor, session.place)
    for note in notes.sentences():
        output.tell(note)
    rows = wording.plural(monitor.count, "row")
    bad = wording.plural(session.place.bad_lines, "bad line")
    output.tell(f"Watched {rows}, with {bad}.")


@contextmanager
def _json_lines(session: "Session") -> Iterator["Show"]:
    from saltus.monitoring.session import BadLine

    def show(events: list[tuple[int, "Event"]]) -> None:
        for line, event in events:
            if isinstance(event, BadLine):
                output.tell(f"line {line}: {event.reason}")
            else:
                typer.echo(json.dumps(event.to_dict() | {"line": line}, allow_nan=False))

    yield show


@contextmanager
def _live(session: "Session") -> Iterator["Show"]:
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
        live.update(live_view([watcher.view() for watcher in shown], totals), refresh=True)

    def show(events: list[tuple[int, "Event"]]) -> None:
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
