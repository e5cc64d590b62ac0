"""The key and the order of samples of rows, as far as their own columns show them."""

import math
from dataclasses import replace

import numpy as np

from saltus.basics.arrays import Ints
from saltus.counting.arrangement import Arrangement
from saltus.counting.blocks import cluster_hashes
from saltus.counting.keys import (
    MANY_VALUES,
    RECURRING_AS_A_CATEGORY,
    KeyColumn,
    find_key,
    share_recurring,
)
from saltus.counting.row_sample import RowSample
from saltus.densities.lattice import is_midway
from saltus.partitions import hashing
from saltus.partitions.subsample import Subsample

_SPARSE = 0.25  # of the combinations of its numbers: a table on fewer seldom repeats by chance
_EVEN = 0.05  # of its distinct numbers lie midway between their neighbours, if a column is rounded
_SPARSE_IF_ROUNDED = 0.02  # related readings crowd into a thin band of those


def settled(sides: list[RowSample], dependence: str) -> list[RowSample]:
    """One or two samples of the same columns, with any key as their clusters."""
    if dependence == "none":
        return [replace(side, in_natural_order=False) for side in sides]
    subsamples = [{name: Subsample.of(one) for name, one in side.columns.items()} for side in sides]
    sides = [
        replace(side, in_natural_order=side.in_natural_order and Arrangement.of(own).is_serial)
        for side, own in zip(sides, subsamples, strict=True)
    ]
    if any(side.clusters is not None for side in sides):
        return sides
    key = next(filter(None, map(find_key, reversed(subsamples))), None)
    if key is None or not _is_a_key(key, sides, subsamples[-1][key.name]):
        return _with_copies_together(sides, subsamples[-1])
    names = [name for name in sides[0].columns if not (key.is_identifier and name == key.name)]
    return [
        replace(side.only(names), clusters=cluster_hashes(side.columns[key.name], 0) >> 32)
        for side in sides
    ]


def _is_a_key(key: KeyColumn, sides: list[RowSample], values: Subsample) -> bool:
    if len(sides) == 1:
        # Codes may fix another column, but unrounded fractions that repeat are repeats.
        return not (key.is_identifier or values.is_whole or _is_rounded(values))
    if key.is_certain:
        return True
    return not do_recur([cluster_hashes(side.columns[key.name], 0) for side in sides])


def _with_copies_together(sides: list[RowSample], columns: dict[str, Subsample]) -> list[RowSample]:
    """With equal rows as clusters, if most rows have copies that chance does not explain."""
    if any(one.distinct_count > len(one.values) / 2 for one in columns.values()):
        return sides
    hashes = [hashing.of_rows(side.columns.values()) for side in sides]
    _, copies = np.unique(hashes[-1], return_counts=True)
    if np.median(copies) < 2 or copies.sum() ** 2 < MANY_VALUES * (copies @ copies):
        return sides
    if len(sides) == 1:
        grid = math.prod(one.distinct_count for one in columns.values() if one.is_numeric)
        sparse = _SPARSE_IF_ROUNDED if all(map(_is_rounded, columns.values())) else _SPARSE
        is_chance = len(copies) > sparse * min(grid, 1e300)
    else:
        is_chance = do_recur(hashes)
    if is_chance:
        return sides
    return [replace(side, clusters=own >> 32) for side, own in zip(sides, hashes, strict=True)]


def _is_rounded(values: Subsample) -> bool:
    """Do its numbers fill a lattice, as readings do?"""
    if not values.is_numeric:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        marks = is_midway(values.distinct.astype(np.float64))
    return bool(marks.sum() > _EVEN * len(marks))


def do_recur(hashes: list[Ints]) -> bool:
    """Are the reference's values as common in the sample as those of a category would be?"""
    distinct, numbers = np.unique(np.concatenate(hashes), return_inverse=True)
    rows = len(hashes[0]), len(hashes[1])
    counts = [np.bincount(own, minlength=len(distinct)) for own in np.split(numbers, rows[:1])]
    sample, reference = np.array(counts, np.float64)
    return share_recurring(sample, reference, rows) >= RECURRING_AS_A_CATEGORY
