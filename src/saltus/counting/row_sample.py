"""A bounded sample of whole rows, on which joint estimates work."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from saltus.basics.arrays import Array, Floats, Ints
from saltus.counting.design import Design, Roles, Rows
from saltus.counting.executors import add_up, execute
from saltus.counting.segments import Key, in_order
from saltus.partitions.subsample import Subsample
from saltus.sources.columns import Column
from saltus.sources.table import MemoryTable, Table, rows_in
from saltus.storage.archive import require

_BY_ROW = ("weights", "clusters", "segments", "numbers")


@dataclass(frozen=True, eq=False)
class RowSample:
    """Rows spread over a table, in its order. A row with a count is repeated."""

    columns: dict[str, Column]
    weights: Floats | None = None
    #: A hash of each row's cluster. The keys themselves are not kept.
    clusters: Ints | None = None
    #: False if their order means nothing, as in a frequency table or a sorted one.
    in_natural_order: bool = True
    #: How many of the table's rows lie in each segment; and each row's segment, in that order.
    sizes: dict[Key, int] = field(default_factory=dict)
    segments: Ints | None = None
    #: Each row's number in its table. They are not saved.
    numbers: Ints | None = None

    @classmethod
    def draw(cls, table: Table, design: Design, names: Collection[str], limit: int) -> RowSample:
        drawn = execute(_RowsPlan(design, names, limit), table)
        columns = {name: drawn[name].values.values for name in names}
        if not names:
            return cls(columns)
        places = drawn[next(iter(names))].places
        sizes = add_up(place.sizes for place in places)
        sizes = {key: sizes[key] for key in in_order(sizes)}
        numbering = {key: number for number, key in enumerate(sizes)}
        return cls(
            columns,
            _joined(place.weights for place in places),
            _joined(place.clusters for place in places),
            in_natural_order=design.roles.counts is None,
            sizes=sizes,
            segments=_joined(place.renumbered(numbering) for place in places),
            numbers=_joined(place.numbers for place in places),
        )

    def __len__(self) -> int:
        return rows_in(self.columns)

    def select(self, names: Mapping[str, str]) -> RowSample:
        """The columns that are the values of `names`, under its keys."""
        return replace(self, columns={name: self.columns[own] for name, own in names.items()})

    def only(self, names: Iterable[str]) -> RowSample:
        return self.select({name: name for name in names})

    def take(self, rows: Ints) -> RowSample:
        """These of its rows."""
        arrays = {name: getattr(self, name) for name in _BY_ROW}
        taken = {name: array[rows] for name, array in arrays.items() if array is not None}
        columns = {name: values[rows] for name, values in self.columns.items()}
        return replace(self, columns=columns, **taken)

    def within(self, keys: Collection[Key]) -> RowSample:
        """Its rows in these segments."""
        assert self.segments is not None
        is_chosen = np.array([key in keys for key in self.sizes])
        return self.take(np.flatnonzero(is_chosen[self.segments]))

    def arranged(self, is_clustered: bool, is_serial: bool) -> RowSample:
        """Without its clusters or its order, unless they bear on the variance."""
        clusters = self.clusters if is_clustered else None
        return replace(
            self, clusters=clusters, in_natural_order=self.in_natural_order and is_serial
        )

    @property
    def weights_or_ones(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    def as_table(self) -> tuple[Table, Design]:
        """These rows as a table to count, with their design."""
        counts = None if self.in_natural_order else np.ones(len(self))
        by_role = {"weights": self.weights, "counts": counts, "cluster": self.clusters}
        columns, roles = dict(self.columns), {}
        for role, values in by_role.items():
            if values is not None:
                roles[role] = Roles.name_of_added(role)
                columns[roles[role]] = values
        return MemoryTable(columns), Design(len(self), Roles(**roles))

    def state(self) -> dict[str, Any]:
        columns = [
            [name, values if isinstance(values, np.ndarray) else values.to_list()]
            for name, values in self.columns.items()
        ]
        return vars(self) | {"columns": columns, "sizes": [*self.sizes.items()], "numbers": None}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> RowSample:
        columns = {name: _column_from_state(values) for name, values in state["columns"]}
        sizes = {tuple(key): size for key, size in state["sizes"]}
        sample = replace(cls(**state), columns=columns, sizes=sizes)
        arrays = [*columns.values(), *(getattr(sample, name) for name in _BY_ROW)]
        require(len({len(array) for array in arrays if array is not None}) <= 1, "the rows")
        return sample


class _Places(NamedTuple):
    """What the design says of the rows that were drawn from one batch."""

    numbers: Ints
    weights: Floats | None
    clusters: Ints | None
    sizes: dict[Key, int]
    segments: Ints | None

    @classmethod
    def of(cls, rows: Rows, chosen: Ints) -> _Places:
        design = rows.design
        keys, segments = rows.segments if design.segmentation else ([], None)
        return cls(
            rows.start + chosen,
            None if rows.weights is None else rows.weights[chosen],
            None if design.roles.cluster is None else rows.clusters[chosen].astype(np.uint32),
            {key: int(rows.segment_sizes[number]) for number, key in enumerate(keys)},
            None if segments is None else segments[chosen],
        )

    def renumbered(self, numbering: Mapping[Key, int]) -> Ints | None:
        if self.segments is None:
            return None
        return np.asarray(np.array([numbering[key] for key in self.sizes], np.int16)[self.segments])


@dataclass(frozen=True)
class _Drawn:
    values: Subsample
    #: Only with the first column.
    places: list[_Places]

    def __add__(self, other: _Drawn) -> _Drawn:
        return _Drawn(self.values + other.values, self.places + other.places)


@dataclass(frozen=True)
class _RowsPlan:
    design: Design
    columns: Collection[str]
    size: int

    def summarise(self, name: str, rows: Rows) -> _Drawn:
        chosen = rows.subsampled(self.size)
        is_first = name == next(iter(self.columns))
        subsample = Subsample.at(rows.batch[name], chosen)
        return _Drawn(subsample, [_Places.of(rows, chosen)] if is_first else [])


def _joined(pieces: Iterable[Array | None]) -> Array | None:
    arrays = [piece for piece in pieces if piece is not None]
    return np.concatenate(arrays) if arrays else None


def _column_from_state(values: Any) -> Column:
    if isinstance(values, np.ndarray):
        require(values.ndim in (1, 2) and values.dtype.kind in "iuf", "the rows")
        return values

    import polars as pl

    return pl.Series(values, dtype=pl.String)
