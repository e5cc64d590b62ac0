"""A histogram for each segment, held together so that a batch costs little however many occur."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from saltus.basics.arrays import Floats, Ints
from saltus.basics.compute import frozen, kernel
from saltus.counting.blocks import Blocking, SegmentBlocks
from saltus.counting.design import Rows
from saltus.counting.histogram import BlockSums, Histogram, Located, count
from saltus.counting.segments import Key
from saltus.storage.archive import require


class _Blocks(NamedTuple):
    """The blocks of all segments, which `layout` tells apart."""

    sums: Floats
    coarse: Ints
    layout: SegmentBlocks

    def of_segment(self, number: int) -> BlockSums:
        first, stop = self.layout.segments.searchsorted([number, number + 1])
        return BlockSums(self.sums[first:stop], self.coarse)


@dataclass(frozen=True, eq=False)
class SegmentedHistogram(Mapping[Key, Histogram]):
    """The fields of a `Histogram`, with a row for each segment."""

    segment_keys: list[Key]
    rows: Floats
    sums: Floats
    squares: Floats | None
    blocks: dict[Blocking, _Blocks]
    overshoots: Floats

    @classmethod
    def of(cls, located: Located, rows: Rows) -> SegmentedHistogram:
        keys, numbers = rows.segments
        blocks = {}
        for blocking, (layout, scattered) in rows.segment_layouts.items():
            coarse = located.coarse[blocking]
            sums, squares, by_block = count(located.cells, coarse, rows, scattered, layout.segments)
            blocks[blocking] = _Blocks(by_block, coarse, layout)
        overshoots = np.bincount(numbers[located.beyond], located.distances, len(keys))
        return cls(keys, rows.segment_sizes, sums, squares, blocks, overshoots.astype(np.float64))

    def __getitem__(self, key: Key) -> Histogram:
        number = self._numbers[key]
        return Histogram(
            int(self.rows[number]),
            self.sums[number],
            None if self.squares is None else self.squares[number],
            {blocking: blocks.of_segment(number) for blocking, blocks in self.blocks.items()},
            float(self.overshoots[number]),
        )

    def __iter__(self) -> Iterator[Key]:
        return iter(self.segment_keys)

    def __len__(self) -> int:
        return len(self.segment_keys)

    def __add__(self, other: SegmentedHistogram) -> SegmentedHistogram:
        return _merge([self, other], [*self, *other])

    def by_columns(self, places: Sequence[int]) -> SegmentedHistogram:
        """The histograms for segments by only these columns of the keys, in this order."""
        return _merge([self], [tuple(key[place] for place in places) for key in self])

    def state(self) -> dict[str, Any]:
        blocks = {name: [one.sums, vars(one.layout)] for name, one in self.blocks.items()}
        arrays = {"rows": self.rows, "sums": self.sums, "squares": self.squares}
        return arrays | {"keys": self.segment_keys, "blocks": blocks}

    @classmethod
    def from_state(cls, state: dict[str, Any], whole: Histogram) -> SegmentedHistogram:
        """`whole` is the histogram of all segments together."""
        keys = [tuple(key) for key in state["keys"]]
        require(len(keys) == len(state["rows"]) == len(state["sums"]), "the segments")
        blocks = {}
        for blocking, (sums, saved) in state["blocks"].items():
            layout = SegmentBlocks(**saved)
            require(len(layout.segments) == len(layout.positions) == len(sums), "the blocks")
            require(len(layout.levels) == len(keys), "their levels")
            blocks[blocking] = _Blocks(sums, whole.blocks[blocking].coarse, layout)
        overshoots = np.zeros(len(keys))  # a reference lies within its own extremes
        segmented = cls(keys, state["rows"], state["sums"], state["squares"], blocks, overshoots)
        for histogram in segmented.values():
            histogram.check()
        return segmented

    @cached_property
    def _numbers(self) -> dict[Key, int]:
        return {key: number for number, key in enumerate(self.segment_keys)}


def _merge(parts: list[SegmentedHistogram], keys: list[Key]) -> SegmentedHistogram:
    """Add up the segments that share a key. `keys` has one for each segment of each part."""
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    homes = np.array([numbers[key] for key in keys])
    totals = _sum_rows([np.column_stack([part.rows, part.overshoots]) for part in parts], homes)
    squares = [part.squares for part in parts if part.squares is not None]
    return SegmentedHistogram(
        list(numbers),
        rows=totals[:, 0],
        sums=_sum_rows([part.sums for part in parts], homes),
        squares=_sum_rows(squares, homes) if squares else None,
        blocks={
            blocking: _merge_blocks([part.blocks[blocking] for part in parts], homes)
            for blocking in parts[0].blocks
        },
        overshoots=totals[:, 1],
    )


def _merge_blocks(parts: list[_Blocks], homes: Ints) -> _Blocks:
    """`homes` has the merged segment of each segment of each part."""
    layouts = [part.layout for part in parts]
    levels = np.zeros(homes.max() + 1, np.int64)
    np.maximum.at(levels, homes, np.concatenate([layout.levels for layout in layouts]))
    offsets = np.cumsum([0, *(len(layout.levels) for layout in layouts)])
    segments = np.concatenate([homes[offsets[i] + one.segments] for i, one in enumerate(layouts)])
    positions = np.concatenate([layout.positions for layout in layouts])
    layout, merged = SegmentBlocks.of(segments, positions, levels)
    sums = _sum_rows([part.sums for part in parts], merged.block_of_row)
    return _Blocks(sums, parts[0].coarse, layout)


def _sum_rows(tables: list[Floats], homes: Ints) -> Floats:
    """Add each row of the tables, taken one after another, to the row that `homes` names."""
    total = np.zeros((homes.max() + 1, tables[0].shape[1]))
    for table in tables:
        _add_rows(frozen(table), frozen(homes[: len(table)], np.int64), total)
        homes = homes[len(table) :]
    return total


@kernel
def _add_rows(table: Floats, homes: Ints, total: Floats) -> None:
    for row in range(len(table)):
        for column in range(table.shape[1]):
            total[homes[row], column] += table[row, column]
