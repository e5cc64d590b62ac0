"""Run a plan over a table: in threads, or on Dask's workers, each of which uses threads."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Protocol, Self

from saltus.basics.compute import BATCH_ROWS, FEW_ROWS, in_threads
from saltus.counting.design import Design, Rows
from saltus.sources import progress
from saltus.sources.cluster import computed, import_dask
from saltus.sources.table import RemotePart, Table

_FAN_IN = 8
type _Totals = dict[tuple[int, str], Any]  # by a plan's number and a column's name


class Summary(Protocol):
    def __add__(self, other: Self, /) -> Self: ...


class Plan[S: Summary](Protocol):
    """Plain data that says what to make of each batch of some columns."""

    @property
    def design(self) -> Design: ...

    @property
    def columns(self) -> Collection[str]: ...

    def summarise(self, name: str, rows: Rows, /) -> S:
        """A summary of one column in these rows."""


def execute[S: Summary](plan: Plan[S], table: Table) -> dict[str, S]:
    """Each column's summaries, added up in the order of the rows. It takes one pass."""
    return execute_together([plan], table)[0]


def execute_together(
    plans: Sequence[Plan[Any]], table: Table, also: Collection[str] = ()
) -> list[dict[str, Any]]:
    """Several plans of one design, in one pass. The batches `also` hold these columns."""
    summarised = [name for plan in plans for name in plan.columns]
    if not summarised:
        return [{} for _ in plans]
    names = list(dict.fromkeys([*summarised, *also, *plans[0].design.columns]))
    if parts := table.parts(names):
        totals = _on_workers(plans, names, parts)
    else:
        totals = _in_this_process(plans, names, table)
    return [
        {name: totals[number, name] for name in plan.columns if (number, name) in totals}
        for number, plan in enumerate(plans)
    ]


def _in_this_process(
    plans: Sequence[Plan[Any]], names: list[str], table: Table, start: int = 0
) -> _Totals:
    """`start` is the first row's number, if this table is part of a longer one."""

    def tasks() -> Iterator[tuple[int, str, Rows]]:
        for rows in plans[0].design.read(table, names, start):
            for number, plan in enumerate(plans):
                for name in plan.columns:
                    yield number, name, rows
            if table.rows > BATCH_ROWS:
                progress.report("Counting", (rows.start - start + len(rows)) / table.rows)

    def run(task: tuple[int, str, Rows]) -> _Totals:
        number, name, rows = task
        return {(number, name): plans[number].summarise(name, rows)}

    summaries = in_threads(run, tasks()) if table.rows > FEW_ROWS else map(run, tasks())
    return add_up(summaries)


def _on_workers(plans: Sequence[Plan[Any]], names: list[str], parts: list[RemotePart]) -> _Totals:
    delayed = import_dask().delayed
    run = delayed(partial(_in_this_process, plans, names))
    add = delayed(add_up)
    level = of_parts = [run(part.table, part.start) for part in parts]
    while len(level) > 1:
        level = [add(level[i : i + _FAN_IN]) for i in range(0, len(level), _FAN_IN)]
    return dict(computed(level[0], of_parts))


def add_up[K, S: Summary](parts: Iterable[Mapping[K, S]]) -> dict[K, S]:
    """Add summaries key by key."""
    totals: dict[K, S] = {}
    for part in parts:
        for name, summary in part.items():
            totals[name] = totals[name] + summary if name in totals else summary
    return totals
