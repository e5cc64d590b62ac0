"""A history of runs, in words and for the terminal."""

from itertools import groupby
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from saltus.basics import wording
from saltus.render.records import CHANGES, VERDICTS, History, Trend
from saltus.render.terminal import STYLES, folded

_BARS = "▁▂▃▄▅▆▇█"
_SLOTS = 30
_OTHER_COLUMNS = 75  # their width, with the longest sparkline
_LOWEST_TOP = 0.25  # so that a stable column's noise stays flat


def headline(history: History) -> str:
    last = len(history.labels) - 1
    changed = [
        one for one in history.trends if one.runs[-1] == last and one.verdicts[-1] in CHANGES
    ]
    columns = wording.plural(len(history.trends), "column")
    return f"{len(changed)} of {columns} changed in the last run."


def span(history: History) -> str:
    first, last = (wording.plain(history.labels[end]) for end in (0, -1))
    runs = wording.plural(len(history.labels), "run")
    return f"{runs}, from {first} to {last}." if len(history.labels) > 1 else f"{runs}: {last}."


def now(trend: Trend, history: History) -> str:
    """Its verdict in the last run; nothing if that did not have it."""
    return trend.verdicts[-1] if trend.runs[-1] == len(history.labels) - 1 else ""


def label_of(run: int | None, history: History) -> str | None:
    return None if run is None else history.labels[run]


def history_record(history: History) -> dict[str, Any]:
    """As strict JSON values."""
    runs = zip(history.labels, history.dates, strict=True)
    return {
        "runs": [{"label": label, "date": date.isoformat()} for label, date in runs],
        "columns": [
            {
                "name": trend.name,
                "verdict": now(trend, history) or None,
                "first_changed": label_of(trend.first_change, history),
                "changed_since": label_of(trend.changed_since, history),
                "runs": trend.runs,
                "verdicts": trend.verdicts,
                "psi": trend.psi,
            }
            for trend in history.trends
        ],
    }


def history_view(history: History, width: int) -> RenderableType:
    table = Table(
        Column("column", no_wrap=True),
        Column("now", no_wrap=True),
        Column("PSI", justify="right", no_wrap=True),
        Column("trend", no_wrap=True),
        Column("first changed", overflow="fold"),
        Column("changed since", overflow="fold"),
        box=None,
        pad_edge=False,
        padding=(0, 1, 0, 0),
    )
    for trend in history.trends:
        verdict, psi = now(trend, history), trend.psi[-1]
        starts = trend.first_change, trend.changed_since if verdict else None
        table.add_row(
            folded(wording.plain(trend.name), max(width - _OTHER_COLUMNS, width // 4)),
            Text(verdict, STYLES.get(verdict, "")),
            wording.size(psi) if verdict and psi is not None else "",
            _sparkline(trend, len(history.labels)),
            *(Text(wording.plain(label_of(run, history) or "")) for run in starts),
        )
    key = "Each bar is the highest PSI of its runs, and ! marks broken data."
    heading = Text.assemble((headline(history), "bold"), " ", span(history))
    return Group(heading, "", table, "", Text(key, "dim"))


def _sparkline(trend: Trend, runs: int) -> Text:
    slots = min(runs, _SLOTS)
    bars = [Text(" ")] * slots
    top = top_of(trend)
    results = zip(trend.runs, trend.verdicts, trend.psi, strict=True)
    for slot, members in groupby(results, lambda result: result[0] * slots // runs):
        _, verdicts, figures = zip(*members, strict=True)
        verdict = max(verdicts, key=VERDICTS.index)
        highest = max(psi or 0 for psi in figures)
        is_broken = any(p is None and v in CHANGES for v, p in zip(verdicts, figures, strict=True))
        bar = "!" if is_broken else _BARS[round(highest / top * (len(_BARS) - 1))]
        bars[slot] = Text(bar, STYLES[verdict])
    return Text.assemble(*bars)


def top_of(trend: Trend) -> float:
    return max([_LOWEST_TOP, *filter(None, trend.psi)])
