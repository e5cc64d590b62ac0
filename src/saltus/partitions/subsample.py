"""A bounded sample of a column's values, spread over its whole length."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, cast

import numpy as np

from saltus.basics.arrays import Array, Ints
from saltus.partitions.precision import Ties, join_near_ties
from saltus.sources.columns import Column, for_counting, join, kind_of, own_text

if TYPE_CHECKING:
    import polars as pl

SUBSAMPLE_ROWS = 2**15


@lru_cache(maxsize=16)
def spread_rows(rows: int, count: int) -> Ints:
    """One row at random from each of `count` equal stretches, or every row if they are fewer.

    The choice depends on the number of rows alone, so it is the same however they are batched,
    and it serves a sorted column as well as a shuffled one.
    """
    if rows <= count:
        return np.arange(rows)
    bounds = np.arange(count + 1) * rows // count
    return np.random.default_rng(0).integers(bounds[:-1], bounds[1:])


@dataclass(frozen=True)
class Subsample:
    """Values in the order of their rows. Subsamples of consecutive batches add."""

    pieces: tuple[Column, ...]

    @classmethod
    def at(cls, values: Column, rows: Ints) -> Subsample:
        is_all = kind_of(values) == "list" and np.array_equal(rows, np.arange(len(values)))
        picked = values if is_all else for_counting(values[rows])  # vectors are costly to copy
        if isinstance(picked, np.ndarray) or kind_of(picked) == "list":
            return cls((picked,))
        return cls((own_text(picked),))

    @classmethod
    def of(cls, values: Column) -> Subsample:
        """The subsample of a whole column that is in memory."""
        return cls.at(values, spread_rows(len(values), SUBSAMPLE_ROWS))

    def __add__(self, other: Subsample) -> Subsample:
        return Subsample(self.pieces + other.pieces)

    @property
    def is_numeric(self) -> bool:
        return isinstance(self.pieces[0], np.ndarray)

    @cached_property
    def values(self) -> Column:
        is_one_array = len(self.pieces) == 1 and self.is_numeric
        return self.pieces[0] if is_one_array else join(self.pieces)

    @property
    def numbers(self) -> Array:
        """The finite values in increasing order, with those that differ only by noise as one."""
        return self._sorted[0]

    @property
    def ties(self) -> Ties:
        return self._sorted[1]

    @cached_property
    def distinct(self) -> Array:
        """The distinct ones of `numbers`."""
        if not len(self.ties.values):
            return self.numbers
        return self.numbers.compress(np.append(True, self.numbers[1:] != self.numbers[:-1]))

    @property
    def distinct_count(self) -> int:
        return len(self.distinct) if self.is_numeric else len(self.label_counts[0])

    @property
    def present_and_ties(self) -> tuple[int, Ints]:
        """How many values are present, and the count of each that repeats. Some others may be 1."""
        if self.is_numeric:
            return len(self.numbers), self.ties.counts
        return len(self.labels), self.label_counts[1]

    @cached_property
    def is_whole(self) -> bool:
        """Whether all of `numbers` are whole ones."""
        return np.array_equal(np.rint(self.numbers), self.numbers)

    @cached_property
    def _sorted(self) -> tuple[Array, Ties]:
        values = np.concatenate(self.pieces)
        if values.dtype != np.float32:
            values = values.astype(np.float64, copy=False)
        values.sort()
        first = values.searchsorted(-np.inf, "right")
        stop = values.searchsorted(np.inf)
        return join_near_ties(values[first:stop])

    @cached_property
    def labels(self) -> pl.Series:
        """The labels that are present."""
        return cast("pl.Series", self.values).drop_nulls()

    @cached_property
    def label_counts(self) -> tuple[pl.Series, Ints]:
        """The distinct labels and their counts, most frequent first."""
        table = self.labels.value_counts().sort("count", "label", descending=[True, False])
        return table["label"], table["count"].to_numpy()
