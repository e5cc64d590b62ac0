"""Blocks: sets of rows that vary together, and nearly independently of other blocks.

Each row has a position: its number in the table or, given clusters, the hash of its key. A block
is a range of positions. So it is a stretch of rows or a random group of whole clusters, and the
variation between blocks shows serial dependence and clustering alike.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from saltus.basics.arrays import Array, Ints
from saltus.partitions import hashing
from saltus.sources.columns import Column, for_counting, is_missing, kind_of

type Blocking = Literal["stretches", "clusters"]
BLOCKS = 256  # of a whole table, and a power of two; they give a variance to within a tenth
SEGMENT_BLOCKS = 64  # of each segment, at most
_FEWEST_ROWS = 4  # in a stretch
_POSITION_BITS = 48


class Stretches(NamedTuple):
    """A batch in consecutive blocks: block i holds the rows from `bounds[i]` to `bounds[i + 1]`."""

    bounds: Ints

    @classmethod
    def of(cls, start: int, length: int, rows: int) -> Stretches:
        """`length` rows from row `start`, in a table of `rows` rows cut into equal stretches."""
        blocks = min(BLOCKS, max(1, rows // _FEWEST_ROWS))
        bounds = np.arange(blocks + 1) * rows // blocks
        return cls(np.clip(bounds - start, 0, length))

    @property
    def blocks(self) -> int:
        return len(self.bounds) - 1

    @property
    def block_of_row(self) -> Ints:
        return np.repeat(np.arange(self.blocks, dtype=np.uint32), np.diff(self.bounds))


class Scattered(NamedTuple):
    """A batch whose rows are in no order of their blocks."""

    block_of_row: Ints
    blocks: int


type Layout = Stretches | Scattered


@dataclass(frozen=True, eq=False)
class SegmentBlocks:
    """Each segment's blocks, in order of segment and position.

    Where a segment's rows lie is not known until all are read. So its blocks are the occupied
    ranges of 2**level positions, at the least level that leaves no more than `SEGMENT_BLOCKS`.
    Raising a level only joins blocks, and so the outcome is the same however rows are batched.
    """

    segments: Ints  # each block's segment
    positions: Ints  # the least position in each block
    levels: Ints  # each segment's level

    @classmethod
    def of(cls, segments: Ints, positions: Ints, levels: Ints) -> tuple[SegmentBlocks, Scattered]:
        """Gather rows, or finer blocks, at these `levels` or higher ones."""
        if np.all(positions[1:] >= positions[:-1]):
            # Rows come in order. `MAX_SEGMENTS` fits in 16 bits, which NumPy sorts in linear time.
            order = np.argsort(segments.astype(np.uint16), kind="stable")
        else:
            order = np.argsort(segments.astype(np.int64) << _POSITION_BITS | positions)
        segments, positions = segments[order], positions[order]

        # Two neighbours are in different blocks at each level below their highest differing bit.
        _, joining_levels = np.frexp(positions[1:] ^ positions[:-1])
        in_one_segment = segments[1:] == segments[:-1]
        needed = _least_levels(segments[1:], joining_levels * in_one_segment, len(levels))
        levels = np.maximum(levels, needed)

        is_apart = ~in_one_segment | (joining_levels > levels[segments[1:]])
        firsts = np.append(0, np.flatnonzero(is_apart) + 1)
        block_of_row = np.empty(len(order), np.uint32)
        block_of_row[order] = np.append(0, np.cumsum(is_apart))
        merged = cls(segments[firsts], positions[firsts], levels)
        return merged, Scattered(block_of_row, len(firsts))


def _least_levels(segments: Ints, joining_levels: Ints, count: int) -> Ints:
    """For each of `count` segments, the first level at which few enough neighbours are apart."""
    width = _POSITION_BITS + 1
    joins = np.bincount(segments * width + joining_levels, minlength=count * width)
    joined = np.cumsum(joins.reshape(count, width), axis=1)
    apart = joined[:, -1:] - joined
    return np.asarray(np.argmax(apart < SEGMENT_BLOCKS, axis=1))


def hashes_of(column: Column) -> Ints:
    """64 bits for each value."""
    if kind_of(column) == "categorical" and not isinstance(column, np.ndarray):
        return hashing.of_labels(column)
    return hashing.of_numbers(_exact_numbers(column))


def cluster_hashes(keys: Column, start: int) -> Ints:
    """A hash of each row's key. A row with none, whose number is from `start`, stands alone."""
    hashes = hashes_of(keys)
    keyless = np.flatnonzero(is_missing(for_counting(keys)))
    hashes[keyless] = hashing.mixed((start + keyless).astype(np.uint64))
    return hashes


def _exact_numbers(keys: Column) -> Array:
    """Whole numbers and times as integers, since floats would merge large ones."""
    if isinstance(keys, np.ndarray) or not (keys.dtype.is_integer() or keys.dtype.is_temporal()):
        return np.asarray(for_counting(keys))
    return keys.to_physical().fill_null(0).to_numpy()


def groups_of(hashes: Ints) -> Ints:
    """One of `BLOCKS` random groups for each cluster."""
    return np.asarray(hashes & np.uint64(BLOCKS - 1), np.uint32)
