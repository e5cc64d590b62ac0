"""Hashes of keys and labels. Saved files depend on those of single values, which never change."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from saltus.basics.arrays import Array, Floats, Ints, Mask
from saltus.basics.compute import frozen, kernel
from saltus.sources.columns import Column, for_counting, kind_of
from saltus.sources.distinct import Coded, keys_of

if TYPE_CHECKING:
    import polars as pl

TOKEN = r"^#[0-9a-f]{12}$"
#: A token has the first 48 bits of a hash, which tell 50,000 labels from ten million others.
UNUSED_BITS = 16
_MINUS_ZERO = np.float64(-0.0).view(np.uint64)


def of_labels(labels: pl.Series) -> Ints:
    """64 bits for each label. A missing one hashes as the empty text does."""
    import polars as pl

    if not len(labels):
        return np.zeros(0, np.uint64)
    distinct, codes, _ = Coded.of(labels)
    distinct = distinct.fill_null("")
    text = np.frombuffer(distinct.str.join("").cast(pl.Binary)[0], np.uint8)
    lengths = frozen(distinct.str.len_bytes().to_numpy(), np.int64)
    return mixed(_fowler_noll_vo(frozen(text, np.uint8), lengths))[codes]


def of_numbers(values: Array) -> Ints:
    """64 bits for each number, whatever its type."""
    if values.dtype.kind in "iu":
        return mixed(values.astype(np.uint64))
    floats = values.astype(np.float64)
    is_whole = (floats == np.rint(floats)) & (np.abs(floats) < 2.0**63)
    whole = np.where(is_whole, floats, 0).astype(np.int64)
    return mixed(np.where(is_whole, whole, floats.view(np.int64)).view(np.uint64))


def of_rows(columns: Iterable[Column]) -> Ints:
    """64 bits for each row, to find repeats. Unlike the others, they must not be saved."""
    by_column = map(_bits_of, columns)
    first = next(by_column)
    hashes = np.zeros(len(first), np.uint64)
    for bits in chain([first], by_column):
        _mix_into(hashes, frozen(bits, np.uint64), _MINUS_ZERO)
    return hashes


def as_tokens(labels: pl.Series) -> list[str]:
    """Text that stands for each label without showing it. A token stands for itself."""
    return [f"#{bits:012x}" for bits in (of_names(labels) >> UNUSED_BITS).tolist()]


def of_names(names: pl.Series) -> Ints:
    """As `of_labels`, in the bits that a token keeps, and alike for a label and its token."""
    import polars as pl

    hashes = of_labels(names) >> UNUSED_BITS
    tokens = np.flatnonzero(names.str.contains(TOKEN).to_numpy())
    digits = names[tokens].str.slice(1)
    hashes[tokens] = digits.str.to_integer(base=16, dtype=pl.UInt64).to_numpy()
    return hashes << UNUSED_BITS


def lots_of(hashes: Ints) -> Floats:
    """A number in [0, 1) for each. Those below some rate are a random sample of the values."""
    return np.asarray((hashes >> 11) * 2.0**-53)


def is_lot_below(hashes: Ints, rate: float) -> Mask:
    """`lots_of(hashes) < rate`, without making the lots."""
    return hashes <= np.uint64(math.ceil(rate * 2**53) * 2**11 - 1)


def mixed(bits: Ints) -> Ints:
    """Hashes in which each bit depends on all of these."""
    hashes = np.zeros(len(bits), np.uint64)
    _mix_into(hashes, frozen(bits, np.uint64), np.uint64(0))
    return hashes


def _bits_of(column: Column) -> Ints:
    """Equal for equal values, whatever type holds them."""
    values = for_counting(column)
    if isinstance(values, np.ndarray):
        return frozen(values).view(np.uint64)
    if kind_of(values) == "timestamp" or str(values.dtype) == "String":
        return keys_of(values)
    distinct, codes, _ = Coded.of(values)
    return keys_of(distinct)[codes]


@kernel
def _mix_into(hashes: Ints, bits: Ints, zero: np.uint64) -> None:
    """By the finaliser of SplitMix64 (Steele, Lea and Flood, 2014).

    Bits equal to `zero` count as 0, which lets a float's -0.0 hash as 0.0 does.
    """
    for row in range(len(hashes)):
        state = hashes[row] if bits[row] == zero else hashes[row] ^ bits[row]
        state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        hashes[row] = state ^ state >> np.uint64(31)


@kernel
def _fowler_noll_vo(text: Ints, lengths: Ints) -> Ints:
    """FNV-1a of consecutive pieces of `text`."""
    hashes = np.empty(len(lengths), np.uint64)
    start = 0
    for row, length in enumerate(lengths):
        state = np.uint64(0xCBF29CE484222325)
        for byte in text[start : start + length]:
            state = (state ^ np.uint64(byte)) * np.uint64(0x100000001B3)
        hashes[row] = state
        start += length
    return hashes
