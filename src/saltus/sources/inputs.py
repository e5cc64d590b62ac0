"""Whatever a user passes, as a table."""

import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from saltus.errors import InputError, InputTypeError
from saltus.sources import cluster
from saltus.sources.columns import COUNTABLE, DESCRIPTIONS, Kind
from saltus.sources.dispatch import as_files, is_stream, open_parts, sources_of
from saltus.sources.kinds.deciding import Hints
from saltus.sources.kinds.reading import Expectation
from saltus.sources.locations import File, Query
from saltus.sources.names import match_names
from saltus.sources.parts.part import Notes, Wanted, everything
from saltus.sources.settled import SettledTable
from saltus.sources.table import Table

type Expected = Mapping[str, Expectation]


def open_table(
    data: Any,
    argument: str,
    wanted: Wanted = everything,
    expected: Expected | None = None,
    named: Collection[str] = (),
    declared: Mapping[str, str] | None = None,
) -> Table:
    """Any source of docs/files.md.

    Args:
        argument: What to call it in an error, if it has no path.
        wanted: Which columns to read. The kind of the others is "unread".
        expected: What the reference's columns hold, which settles the doubtful ones here.
        named: Columns that the user has asked to compare, so that text there is not read as dates.
        declared: The kinds that the user has declared.
    """

    def is_asked_for(name: str) -> bool:
        return not name or bool(match_names([name], named))

    hints = Hints(expected or {}, is_asked_for=is_asked_for, declared=declared or {})
    notes = Notes()
    sources = [data]
    if files := as_files(data):
        argument = str(files[0]) if len(files) == 1 else argument
        hints = replace(hints, decimal=files[0].decimal, date_format=files[0].date_format)
        sources = sources_of(files, notes)
    return _with_rows(_open(sources, argument, wanted, hints, notes), argument)


def open_values(
    data: Any,
    argument: str,
    wanted: Wanted = everything,
    expected: Expected | None = None,
    allow_empty: bool = False,
) -> Table:
    """As `open_table`, for values that are all meant to be counted: no text is a date or a path."""
    if isinstance(data, str | bytes | os.PathLike):
        raise InputTypeError(f"{argument} must hold values, not be text or a path; got {data!r}")
    if isinstance(data, File):
        return open_table(data, argument, wanted, expected)
    table = _open([data], argument, wanted, Hints(expected or {}, is_asked_for=everything), Notes())
    for name, note in table.column_notes.items():  # which no result of values could pass on
        if table.kinds[name] == "numeric":
            which = f"column {name!r} of {argument}" if len(table.kinds) > 1 else argument
            raise InputTypeError(
                f"{which} holds a mixture of numbers and other values, and would have {note}; "
                "replace those with None"
            )
    return table if allow_empty else _with_rows(table, argument)


def is_streamed(data: object) -> bool:
    """Is this a table that may not fit in memory?"""
    return isinstance(data, Table | Query) or cluster.is_collection(data) or is_stream(data)


def require_countable(kinds: Mapping[str, Kind], argument: str) -> None:
    """Refuse any column that holds neither numbers nor labels."""
    for name, kind in kinds.items():
        if kind not in COUNTABLE:
            which = f"column {name!r} of {argument}" if len(kinds) > 1 else argument
            raise InputTypeError(
                f"{which} holds {DESCRIPTIONS[kind]}; convert it to numbers or to strings"
            )


def _open(sources: list[Any], origin: str, wanted: Wanted, hints: Hints, notes: Notes) -> Table:
    if isinstance(sources[0], Table):
        return sources[0]
    if remote := cluster.sources_on_workers(sources, origin):
        return cluster.ClusterTable(remote, wanted, hints, origin, notes)
    return SettledTable.of(open_parts(sources, origin, wanted), wanted, hints, origin, notes)


def _with_rows(table: Table, argument: str) -> Table:
    if not table.rows:
        raise InputError(f"{argument} is empty; it needs at least one value")
    return table
