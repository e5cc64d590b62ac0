"""Axes of labels."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from saltus.basics.arrays import Floats, Ints
from saltus.partitions import hashing
from saltus.partitions.axis import Axis, Refinement, ScalarLookup, Seen
from saltus.partitions.cells import Cells, Role
from saltus.partitions.clauses import Clause
from saltus.partitions.label_sample import LabelSample
from saltus.sources.columns import Column, is_missing
from saltus.sources.distinct import Coded

if TYPE_CHECKING:
    import polars as pl

# A label met this often in the sample's subsample would, at the same rate, have been named from
# the reference's too, but for a chance of under 1e-9.
_SURELY_NEW = 25


class Categories(Axis):
    """A cell for each name, one for all other labels, and one for missing values.

    The names include every label of the reference whose lot is below `sampling_rate`. A name may
    be a token, which stands for a label without showing it.
    """

    kind = "categorical"

    def __init__(self, names: Sequence[str], sampling_rate: float = 1.0) -> None:
        self.names = list(names)
        self._other = len(self.names)
        roles = np.append(np.full(len(self.names), Role.LABEL), [Role.OTHER_LABELS, Role.MISSING])
        cells = Cells.unordered(roles, np.array([*self.names, None, None], object))
        self.cells = replace(cells, sampling_rate=sampling_rate)

    def locate(self, labels: pl.Series) -> Ints:
        import polars as pl

        distinct, codes, _ = Coded.of(labels)
        known = distinct.cast(self._enum, strict=False).to_physical().cast(pl.UInt32)
        cells = known.fill_null(self._other).to_numpy()
        cells = cells + is_missing(distinct)  # the missing values' cell is the next one
        if self.has_tokens:
            unnamed = np.flatnonzero(cells == self._other)
            cells[unnamed] = self._locate_hashes(hashing.of_names(distinct[unnamed]))
        return np.asarray(cells.take(codes))

    @cached_property
    def labels(self) -> pl.Series:
        """The names, as a series."""
        import polars as pl

        return pl.Series(values=self.names, dtype=pl.String)

    @cached_property
    def has_tokens(self) -> bool:
        return bool(self.labels.str.contains(hashing.TOKEN).any())

    def renamed(self, names: Iterable[str]) -> Categories:
        return Categories(list(names), self.cells.sampling_rate)

    def unnamed(self, values: Column, located: Ints) -> LabelSample | None:
        rows = np.flatnonzero(located == self._other)
        if not len(rows) or isinstance(values, np.ndarray):
            return None
        return LabelSample.of(values[rows], self.cells.sampling_rate)

    def new_values(self, sample: Seen, reference: Floats, largest_tie: float) -> Refinement | None:
        if sample.unnamed is None:
            return None
        new = sample.unnamed.labels.sort().to_list()
        if sample.unnamed.rate < 1:
            labels, counts = sample.subsample.label_counts
            is_unnamed = self.locate(labels) == self._other
            new += labels.filter(is_unnamed & (counts >= _SURELY_NEW)).to_list()
        axis = Categories(list(dict.fromkeys(new)), sample.unnamed.rate)
        cells = np.arange(len(axis.names))
        return Refinement(axis, cells, np.full(len(cells), self._other))

    def scalar_lookup(self, codes: Ints) -> ScalarLookup | None:
        if self.has_tokens:
            return None
        code_of = dict(zip(self.names, codes.tolist(), strict=False))
        return ScalarLookup(str, partial(_code_of_label, code_of, int(codes[self._other])))

    def state(self) -> dict[str, Any]:
        return {"names": self.names, "sampling_rate": self.cells.sampling_rate}

    def _locate_hashes(self, hashes: Ints) -> Ints:
        known, cells = self._by_hash
        places = np.minimum(known.searchsorted(hashes), len(known) - 1)
        return np.where(known[places] == hashes, cells[places], self._other)

    @cached_property
    def _by_hash(self) -> tuple[Ints, Ints]:
        """The hashes of the names in order, and the cell of each."""
        hashes = hashing.of_names(self.labels)
        return np.sort(hashes), np.argsort(hashes)

    @cached_property
    def _enum(self) -> pl.Enum:
        import polars as pl

        return pl.Enum(self.names)


class Presence(Axis):
    """All that a reference with no values can tell apart: present and missing."""

    kind = None

    def __init__(self) -> None:
        self.cells = Cells.unordered([Role.OPAQUE, Role.MISSING], explain=_any_value)

    def locate(self, values: Column) -> Ints:
        return is_missing(values).astype(np.uint32)


def _code_of_label(code_of: dict[str, int], otherwise: int, label: str) -> int:
    return code_of.get(label, otherwise)


def _any_value(cell: int) -> tuple[Clause, ...]:
    return (Clause("present"),)
