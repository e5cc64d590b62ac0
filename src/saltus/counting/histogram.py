"""Histograms: contents only, with no geometry, and they add."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from saltus.basics.arrays import Floats, Ints
from saltus.basics.compute import frozen, kernel
from saltus.counting.blocks import Blocking, Layout, Stretches
from saltus.counting.design import Rows
from saltus.storage.archive import require

_BLOCKS_ONLY = np.zeros(0, np.int64)


class Located(NamedTuple):
    """A batch of one column on an axis."""

    cells: Ints
    #: The coarse cell that each of the axis's cells lies in, for each kind of block.
    coarse: Mapping[Blocking, Ints]
    #: The rows that lie beyond the reference's extremes, and their weighted distances from those.
    beyond: Ints
    distances: Floats


@dataclass(frozen=True, eq=False)
class BlockSums:
    """Sums of weights by block and coarse cell, whose variation shows the design effect."""

    sums: Floats
    #: The coarse cell that each cell lies in.
    coarse: Ints
    #: For stretches: the shares of the rows at which their order in time begins anew.
    restarts: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class Histogram:
    """One column's sums of weights and of their squares. Without weights, both are counts."""

    #: How many rows were counted.
    rows: int
    sums: Floats
    #: None if they are the sums themselves.
    squares: Floats | None
    blocks: Mapping[Blocking, BlockSums]
    #: The weighted sum of the distances by which numbers lie beyond the reference's extremes.
    overshoot: float = 0.0

    @classmethod
    def of(cls, located: Located, rows: Rows) -> Histogram:
        coarse, layout = located.coarse["stretches"], rows.layouts["stretches"]
        in_one_segment = np.zeros(layout.blocks, np.int64)
        sums, squares, by_block = count(located.cells, coarse, rows, layout, in_one_segment)
        blocks: dict[Blocking, BlockSums] = {"stretches": BlockSums(by_block, coarse)}
        if "clusters" in rows.layouts:
            coarse, layout = located.coarse["clusters"], rows.layouts["clusters"]
            _, _, by_block = count(located.cells, coarse, rows, layout, _BLOCKS_ONLY)
            blocks["clusters"] = BlockSums(by_block, coarse)
        squares = None if squares is None else squares[0]
        return cls(rows.size, sums[0], squares, blocks, float(located.distances.sum()))

    def __add__(self, other: Histogram) -> Histogram:
        squares = None
        if self.squares is not None and other.squares is not None:
            squares = self.squares + other.squares
        blocks = {
            blocking: BlockSums(own.sums + other.blocks[blocking].sums, own.coarse)
            for blocking, own in self.blocks.items()
        }
        overshoot = self.overshoot + other.overshoot
        return Histogram(self.rows + other.rows, self.sums + other.sums, squares, blocks, overshoot)

    @property
    def squared_weights(self) -> Floats:
        """Their sum in each cell, which is the count if there are no weights."""
        return self.sums if self.squares is None else self.squares

    @property
    def has_weight(self) -> bool:
        """False if there are no rows, or their weights are 0 or too small to square."""
        return bool(self.squared_weights.any())

    @property
    def draws(self) -> Floats:
        """How many rows of equal weight would tell as much of each cell."""
        return equal_draws(self.sums, self.squares)

    def without(self, blocking: Blocking) -> Histogram:
        """As if rows did not vary together in such blocks."""
        blocks = {name: sums for name, sums in self.blocks.items() if name != blocking}
        return replace(self, blocks=blocks)

    def restarting(self, restarts: tuple[float, ...]) -> Histogram:
        """With its rows as several series over the same time, one after another."""
        stretches = replace(self.blocks["stretches"], restarts=restarts)
        return replace(self, blocks={**self.blocks, "stretches": stretches})

    def state(self) -> dict[str, Any]:
        blocks = {name: [one.sums, one.coarse] for name, one in self.blocks.items()}
        return {"rows": self.rows, "sums": self.sums, "squares": self.squares, "blocks": blocks}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Histogram:
        squares = state["squares"]
        blocks = {
            blocking: BlockSums(sums.astype(np.float64), coarse.astype(np.uint8))
            for blocking, (sums, coarse) in state["blocks"].items()
        }
        histogram = cls(
            int(state["rows"]),
            state["sums"].astype(np.float64),
            None if squares is None else squares.astype(np.float64),
            blocks,
        )
        histogram.check()
        return histogram

    def check(self) -> None:
        """Raise a `ValueError` unless the arrays fit together, as in a damaged file."""
        squares = self.squared_weights
        require(self.sums.shape == squares.shape, "a column's cells")
        require(min(self.sums.min(), squares.min()) >= 0, "its counts")
        for blocks in self.blocks.values():
            require(blocks.coarse.shape == self.sums.shape, "its cells")
            require(blocks.sums.shape[1:] == (int(blocks.coarse.max()) + 1,), "its coarse cells")
            is_same_total = np.isclose(self.sums.sum(), blocks.sums.sum())
            require(is_same_total and blocks.sums.min() >= 0, "its blocks")


def equal_draws(sums: Floats, squares: Floats | None) -> Floats:
    """Kish's (1965) effective size of each sum. Without `squares`, the sums are counts."""
    return sums if squares is None else sums**2 / np.maximum(squares, 1e-300)


def count(
    located: Ints, coarse: Ints, rows: Rows, layout: Layout, segments: Ints
) -> tuple[Floats, Floats | None, Floats]:
    """Sums and squares by segment and cell, and sums by block and coarse cell.

    `segments` has the segment of each of the layout's blocks. Or it is `_BLOCKS_ONLY`.
    """
    cells, coarse = frozen(located, np.uint32), frozen(coarse, np.uint8)

    def sums_of(masses: Floats | None) -> tuple[Floats, Floats]:
        by_cell = np.zeros((segments.max(initial=0) + 1, len(coarse)))
        by_block = np.zeros((layout.blocks, int(coarse.max()) + 1))
        if masses is None and isinstance(layout, Stretches):
            _count_stretches(cells, frozen(layout.bounds, np.int64), coarse, by_cell[0], by_block)
            return by_cell, by_block
        blocks = frozen(layout.block_of_row, np.uint32), frozen(segments, np.uint32)
        weights = frozen([] if masses is None else masses)
        _add_masses(cells, weights, *blocks, coarse, by_cell, by_block)
        return by_cell, by_block

    sums, blocks = sums_of(rows.masses)
    squares = None if rows.squares is None else sums_of(rows.squares)[0]
    return sums, squares, blocks


@kernel
def _count_stretches(
    located: Ints, bounds: Ints, coarse: Ints, by_cell: Floats, by_block: Floats
) -> None:
    """The usual case, of one segment and no weights, which takes one increment a row."""
    in_block = np.zeros(len(coarse), np.int64)
    for block in range(len(by_block)):
        cells = located[bounds[block] : bounds[block + 1]]
        if len(cells) < len(coarse):  # too few to be worth a sweep of the axis
            for cell in cells:
                by_cell[cell] += 1
                by_block[block, coarse[cell]] += 1
            continue
        for cell in cells:
            in_block[cell] += 1
        for cell in range(len(coarse)):
            by_cell[cell] += in_block[cell]
            by_block[block, coarse[cell]] += in_block[cell]
            in_block[cell] = 0


@kernel
def _add_masses(
    located: Ints,
    masses: Floats,
    blocks: Ints,
    segments: Ints,
    coarse: Ints,
    by_cell: Floats,
    by_block: Floats,
) -> None:
    """Add each row's mass, or 1 if `masses` is empty, to its coarse cell, and to its cell.

    The cells are left alone if `segments` is empty.
    """
    for row in range(len(located)):
        cell, block = located[row], blocks[row]
        mass = masses[row] if len(masses) else 1.0
        if len(segments):
            by_cell[segments[block], cell] += mass
        by_block[block, coarse[cell]] += mass
