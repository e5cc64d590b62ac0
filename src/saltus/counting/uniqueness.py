"""How often the values of a column, or whole rows, are missing or repeated. No value is kept."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from saltus.basics.arrays import Ints, Mask
from saltus.counting.design import Design, Rows
from saltus.counting.executors import Plan, execute_together
from saltus.partitions import hashing
from saltus.partitions.subsample import spread_rows
from saltus.sources.columns import Column, is_missing, kind_of
from saltus.sources.table import Table

# Up to so many rows, repeats are counted exactly. Past that, those of a sample of the values are.
_COUNTED_ROWS = 2**18
_ROWS_FOR_COMMONEST = 4096
_DAY_MICROSECONDS = 86_400 * 10**6
#: The columns that tell rows apart.
type RowKey = tuple[str, ...]


@dataclass(frozen=True)
class Uniqueness:
    rows: int
    missing: int
    #: The share of the values that occur only once, and its relative standard error from sampling.
    single_share: float
    sampling_error: float
    #: How many independent values would tell as much, since equal ones come together (Kish, 1965).
    effective_size: float
    #: The share of the commonest value.
    top_share: float
    #: The first and the last, in days since 1970, if the values are whole days.
    days: tuple[int, int] | None = None

    @property
    def present(self) -> int:
        return self.rows - self.missing


class Repeats(NamedTuple):
    of_columns: dict[str, Uniqueness]
    #: By the columns in which rows must agree to be equal.
    of_rows: dict[RowKey, Uniqueness]


def execute_with_repeats(
    plans: Sequence[Plan[Any]], table: Table, columns: Collection[str], row_keys: Collection[RowKey]
) -> tuple[list[dict[str, Any]], Repeats]:
    """Run these plans, and in the same pass find how these columns and the rows repeat."""
    design = plans[0].design
    by_column = _ColumnsPlan(design, columns, table.rows)
    by_row = [_RowsPlan(design, key, table.rows) for key in row_keys]
    also = [name for key in row_keys for name in key]
    summaries = execute_together([*plans, by_column, *by_row], table, also)
    of_columns, *of_rows = summaries[len(plans) :]
    return summaries[: len(plans)], Repeats(
        {name: hashes.uniqueness(table.rows) for name, hashes in of_columns.items()},
        {key: _of_rows(one, table) for key, one in zip(row_keys, of_rows, strict=True)},
    )


def uniqueness_of_rows(table: Table, key: RowKey) -> Uniqueness:
    """Rows are equal if they agree in these columns. It takes a pass of its own."""
    (hashes,) = execute_together([_RowsPlan(Design(table.rows), key, table.rows)], table, also=key)
    return _of_rows(hashes, table)


def _of_rows(hashes: dict[str, _Hashes], table: Table) -> Uniqueness:
    (of_first_column,) = hashes.values()
    return of_first_column.uniqueness(table.rows)


@dataclass(frozen=True)
class _Hashes:
    """For each batch: its sampled hashes with their counts, and the hashes of some of its rows."""

    sampled: tuple[tuple[Ints, Ints], ...] = ()
    some: tuple[Ints, ...] = ()
    missing: int = 0
    #: The first and last day of each batch; or None, for one with other values.
    days: tuple[tuple[int, int] | None, ...] = ()

    @classmethod
    def of(cls, hashes: Ints, is_present: Mask, start: int, table_rows: int) -> _Hashes:
        chosen = spread_rows(table_rows, _ROWS_FOR_COMMONEST) - start
        chosen = chosen[(chosen >= 0) & (chosen < len(hashes))]
        is_sampled = is_present & hashing.is_lot_below(hashes, _rate(table_rows))
        sampled = np.unique(hashes[is_sampled], return_counts=True)
        some = hashes[chosen[is_present[chosen]]]
        return cls((sampled,), (some,), len(hashes) - int(np.count_nonzero(is_present)))

    def __add__(self, other: _Hashes) -> _Hashes:
        return _Hashes(
            self.sampled + other.sampled,
            self.some + other.some,
            self.missing + other.missing,
            self.days + other.days,
        )

    def uniqueness(self, rows: int) -> Uniqueness:
        hashes, in_batch = map(np.concatenate, zip(*self.sampled, strict=True))
        distinct, counts = np.unique(hashes, return_counts=True)
        repeated = np.flatnonzero(in_batch > 1)
        np.add.at(counts, distinct.searchsorted(hashes[repeated]), in_batch[repeated] - 1)
        _, commonest = np.unique(np.concatenate(self.some), return_counts=True)
        present, rate = max(rows - self.missing, 1), _rate(rows)
        sum_of_squares = float(np.square(counts, dtype=np.float64).sum()) / rate
        singles = int(np.count_nonzero(counts == 1))
        ends = [end for days in self.days if days for end in days]
        return Uniqueness(
            rows,
            self.missing,
            single_share=singles / rate / present,
            sampling_error=float(np.sqrt((1 - rate) / max(singles, 1))),
            effective_size=present**2 / max(sum_of_squares, present),
            top_share=float(commonest.max(initial=0) / max(commonest.sum(), 1)),
            days=(min(ends), max(ends)) if ends and None not in self.days else None,
        )


@dataclass(frozen=True)
class _ColumnsPlan:
    design: Design
    columns: Collection[str]
    table_rows: int

    def summarise(self, name: str, rows: Rows) -> _Hashes:
        values = rows.values(name)
        is_present = ~is_missing(values)
        hashes = _Hashes.of(hashing.of_rows([values]), is_present, rows.start, self.table_rows)
        return hashes + _Hashes(days=(_whole_days(values),)) if is_present.any() else hashes


@dataclass(frozen=True)
class _RowsPlan:
    """The summary of the key's first column is that of the rows."""

    design: Design
    key: RowKey
    table_rows: int

    @property
    def columns(self) -> Collection[str]:
        return self.key[:1]

    def summarise(self, name: str, rows: Rows) -> _Hashes:
        hashes = hashing.of_rows(rows.batch[name] for name in self.key)
        return _Hashes.of(hashes, np.ones(len(hashes), bool), rows.start, self.table_rows)


def _rate(rows: int) -> float:
    return min(1.0, _COUNTED_ROWS / rows)


def _whole_days(values: Column) -> tuple[int, int] | None:
    if isinstance(values, np.ndarray) or kind_of(values) != "timestamp":
        return None
    times = values.drop_nulls().to_physical().to_numpy()
    if times[0] % _DAY_MICROSECONDS:  # which settles most columns at once
        return None
    days = times // _DAY_MICROSECONDS
    are_whole = np.array_equal(days * _DAY_MICROSECONDS, times)
    return (int(days.min()), int(days.max())) if are_whole else None
