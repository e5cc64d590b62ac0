"""Text that repeats, as its distinct values and a code for each row, so that each is read once.

Values are told apart by Polars' 64-bit hashes, which is several times quicker than by their text.
Two of a batch's values share one about once in a billion batches.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from saltus.basics.arrays import Ints
from saltus.basics.compute import frozen, kernel

if TYPE_CHECKING:
    import polars as pl

_USUAL_DISTINCT = 2**14


class Coded(NamedTuple):
    #: As strings, in the order in which they first come. One of them may be null.
    distinct: pl.Series
    #: Each row's place among those.
    codes: Ints
    #: The number of rows that each has.
    counts: Ints

    @classmethod
    def of(cls, labels: pl.Series) -> Coded:
        firsts, codes, counts = factorised(keys_of(labels))
        return cls(labels[firsts].cast(str), codes, counts)


def for_each_distinct(labels: pl.Series, convert: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`convert(labels)`, for a function that takes each string by itself."""
    coded = Coded.of(labels)
    return convert(coded.distinct).rechunk()[coded.codes]


def keys_of(labels: pl.Series) -> Ints:
    """Numbers that are equal where the labels are. Polars may change them, so none is saved."""
    return labels.to_physical().hash().to_numpy()


def factorised(keys: Ints) -> tuple[Ints, Ints, Ints]:
    """Each distinct key's first row, in order; each row's place among those; and their counts."""
    codes = np.empty(len(keys), np.uint32)
    for room in (min(_USUAL_DISTINCT, len(keys)), len(keys)):  # a small table stays in the cache
        slots = np.zeros(2 << room.bit_length(), np.uint32)
        found = np.empty((room, 3), np.uint64)
        if (distinct := _number_keys(frozen(keys, np.uint64), slots, found, codes)) >= 0:
            break
    firsts, counts = found[:distinct, 1:].T.astype(np.int64)
    return firsts, codes, counts


@kernel
def _number_keys(keys: Ints, slots: Ints, found: Ints, codes: Ints) -> int:
    """A hash table with linear probing, whose slots hold a key's number plus one, or else zero.

    `found` gets a row for each distinct key: itself, its first row and its count. The result is
    their number, or -1 if they do not fit.
    """
    mask, one = np.uint64(len(slots) - 1), np.uint64(1)
    distinct = 0
    for row in range(len(keys)):
        key = keys[row]
        slot = key & mask
        while slots[slot] and found[slots[slot] - one, 0] != key:
            slot = (slot + one) & mask
        if not slots[slot]:
            if distinct == len(found):
                return -1
            found[distinct, 0], found[distinct, 1], found[distinct, 2] = key, row, 0
            distinct += 1
            slots[slot] = distinct
        code = slots[slot] - one
        codes[row] = code
        found[code, 2] += one
    return distinct
