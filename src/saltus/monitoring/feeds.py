"""Whatever is passed to `Monitor.update`, as a checked table."""

import os
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import numpy as np

from saltus.errors import InputError
from saltus.partitions.axis import Axis
from saltus.sources.columns import COUNTABLE, is_missing, kind_mismatch
from saltus.sources.inputs import open_values
from saltus.sources.kinds.reading import Expectation
from saltus.sources.locations import File
from saltus.sources.names import default_names, match_names, name_filter
from saltus.sources.pairing import pair_columns
from saltus.sources.parts.nested import flat_record
from saltus.sources.parts.values import values_of
from saltus.sources.table import Table


def as_table(values: Any, expected: Mapping[str, Expectation], time: str | None) -> Table:
    """A value, a row as a mapping or a sequence, or many of either."""
    watched = {name: one for name, one in expected.items() if name != time}
    has_several = len(watched) > 1
    if isinstance(values, os.PathLike):
        values = File(values)
    elif type(values).__name__ in ("NAType", "NaTType"):  # pandas' marks for a missing value
        values = None
    elif hasattr(values, "iloc") and values.ndim == 1 and (has_several or time in values.index):
        values = dict(values)  # a row of a pandas frame
    is_mapped_row = isinstance(values, Mapping) and not any(map(np.ndim, values.values()))
    if is_mapped_row or values is None or np.isscalar(values):
        values = [values]

    if isinstance(values, list) and values and isinstance(values[0], Mapping):
        if any("." in name for name in watched):
            values = [*map(flat_record, values)]
        keys = dict.fromkeys(key for row in values for key in row)
        if partners := pair_columns(expected, keys).partners:
            # A key that a row lacks is a missing value.
            names = dict.fromkeys([*watched, *partners])
            values = {name: values_of(values, partners.get(name)) for name in names}
    elif has_several and _is_one_row(values):
        values = [list(values)]
    if isinstance(values, Mapping) and time:
        own = match_names([time], values).values()
        values = {**values, **{name: _with_offsets(values[name]) for name in own}}
    if isinstance(values, list | tuple | np.ndarray):  # which pair by position, and have no time
        expected = watched
    is_by_name = has_several and list(watched) != default_names(len(watched))
    wanted = name_filter(list(expected) if is_by_name else None)
    return open_values(values, "values", wanted, expected, allow_empty=True)


def partners_in(table: Table, axes: Mapping[str, Axis], columns: list[str]) -> dict[str, str]:
    """The table's name for each watched column. `columns` are all of the reference's."""
    # A plain array may hold the watched columns alone, or all of them.
    offered = axes if len(table.kinds) == len(axes) else columns
    partners = pair_columns(offered, table.kinds).partners
    for name, axis in axes.items():
        if name not in partners:
            raise InputError(f"values lacks the column {name!r}; it has {list(table.kinds)[:5]}")
        kind = table.kinds[partners[name]]
        is_usable = kind in COUNTABLE and axis.takes(kind)
        if not is_usable and not is_missing(table.whole(partners[name])).all():
            raise kind_mismatch(name, kind, axis.kind or "numeric")
    return {name: partners[name] for name in axes}


def _with_offsets(times: Any) -> Any:
    """Python's zoned times as text, since a column of them can hold only one zone."""
    if not isinstance(times, list | tuple):
        return times
    return [one.isoformat() if isinstance(one, datetime) and one.tzinfo else one for one in times]


def _is_one_row(values: Any) -> bool:
    return isinstance(values, list | tuple | np.ndarray) and np.shape(values[:1]) == (1,)
