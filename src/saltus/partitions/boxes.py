"""The paper's partitions in several dimensions: Gessaman's blocks and the median tree."""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from saltus.basics.arrays import Array, Floats, Ints
from saltus.basics.compute import frozen, kernel
from saltus.basics.guarantees import Condition, Guarantees
from saltus.partitions.clauses import Clause, describe
from saltus.partitions.sizing import Sized

# From a box's rows and depth: the dimension to cut and the sorted cuts, of which a leaf has none.
type Splitter = Callable[[Floats, int], tuple[int, Floats]]
_SHRINKING = Condition(True, "l_m / m tends to 0 and every axis is cut, so the cells shrink")


class Boxes:
    """Right-closed boxes, made by cutting the reference's rows again and again."""

    def __init__(self, reference: Array, split: Splitter) -> None:
        rows = reference.reshape(len(reference), -1).astype(np.float64)
        self._dimensions = rows.shape[1]
        everywhere = np.repeat([[-np.inf], [np.inf]], self._dimensions, axis=1)
        self._limits: list[Floats] = []  # each cell's lows and highs
        # Nodes are numbered breadth first. Each is (dimension, first child, number of children),
        # or for a leaf (0, cell, 0); and `tops` has its upper end in its parent's dimension.
        nodes: list[tuple[int, int, int]] = []
        tops = [np.inf]
        pending = deque([(rows, 0, everywhere)])
        while pending:
            rows, depth, limits = pending.popleft()
            dimension, cuts = split(rows, depth)
            if len(cuts):
                nodes.append((dimension, len(tops), len(cuts) + 1))
                tops += [*cuts, np.inf]
                for part, part_limits in _cut(rows, limits, dimension, cuts):
                    pending.append((part, depth + 1, part_limits))
            else:
                nodes.append((0, len(self._limits), 0))
                self._limits.append(limits)
        self._nodes = np.array(nodes)
        self._tops = np.array(tops)

    def __len__(self) -> int:
        return len(self._limits)

    def locate(self, values: Array) -> Ints:
        """The box of each row."""
        return _descend(frozen(values.reshape(-1, self._dimensions)), self._nodes, self._tops)

    def describe(self, cell: int) -> str:
        """The box in words, such as "x0 above 1 and x1 up to 5"."""
        return describe(self.clauses(cell))

    def clauses(self, cell: int, names: list[str] | None = None) -> tuple[Clause, ...]:
        """A range for each dimension in which the box is bounded."""
        names = names or [f"x{dimension}" for dimension in range(self._dimensions)]
        lows, highs = self._limits[cell].tolist()
        return tuple(
            Clause("range", name, low, high)
            for name, low, high in zip(names, lows, highs, strict=True)
            if low > -np.inf or high < np.inf
        )


def _cut(
    rows: Floats, limits: Floats, dimension: int, cuts: Floats
) -> Iterator[tuple[Floats, Floats]]:
    """The rows and the limits of each part of a box."""
    rows = rows[np.argsort(rows[:, dimension], kind="stable")]
    parts = np.split(rows, np.searchsorted(rows[:, dimension], cuts, "right"))
    ends = [limits[0, dimension], *cuts, limits[1, dimension]]
    for number, part in enumerate(parts):
        part_limits = limits.copy()
        part_limits[:, dimension] = ends[number : number + 2]
        yield part, part_limits


class Blocks(Sized):
    """Gessaman's blocks: T slabs of equal count along each axis in turn, T = (m / l_m)^(1/d).

    Give at most one of the three sizes. l_m is the number of the reference's m rows in a cell.

    Args:
        cell_size: l_m itself.
        cells: The number of cells.
        exponent: p, for l_m = m ** p. The default is 0.75.

    Raises:
        InputError: If several sizes are given, or one is out of range.

    Examples:
        >>> import numpy as np, saltus
        >>> rng = np.random.default_rng(0)
        >>> len(saltus.Blocks(cells=9).partition(rng.normal(size=(900, 2))))
        9

    References:
        Gessaman (1970). A consistent nonparametric multivariate density estimator based on
        statistically equivalent blocks. Annals of Mathematical Statistics.

        Silva and Narayanan (2007). Universal consistency of data-driven partitions for
        divergence estimation. IEEE International Symposium on Information Theory.
    """

    def partition(self, reference: Array) -> Boxes:
        """The blocks for these rows, of shape (m,) or (m, d)."""
        m = len(reference)
        d = reference.size // m
        cells = m // self._size(m, fewest_cells=2**d)
        slabs = round(cells ** (1 / d))
        if slabs**d > cells:  # the root was rounded up
            slabs -= 1

        def split(rows: Floats, depth: int) -> tuple[int, Floats]:
            if depth == d or len(rows) < slabs:
                return 0, np.zeros(0)
            ordered = np.sort(rows[:, depth])
            ranks = np.arange(1, slabs) * (len(rows) // slabs)
            cuts = np.unique(ordered[ranks - 1])
            inner = cuts[cuts < ordered[-1]]
            # A dimension that ties leave uncut still passes its rows on to the next.
            return (depth, inner) if len(inner) else (depth, np.array([np.inf]))

        return Boxes(reference, split)

    @property
    def guarantees(self) -> Guarantees:
        """Which of the paper's conditions hold as m grows, and why."""
        return self._theorem_1(_SHRINKING)


class Tree(Sized):
    """Cut at medians, cycling through the axes, until a child would hold fewer than l_m rows.

    Give at most one of the three sizes. l_m is the number of the reference's m rows in a cell.

    Args:
        cell_size: l_m itself.
        cells: The number of cells.
        exponent: p, for l_m = m ** p. The default is 0.75.

    Raises:
        InputError: If several sizes are given, or one is out of range.

    Examples:
        >>> import numpy as np, saltus
        >>> rng = np.random.default_rng(0)
        >>> len(saltus.Tree(cell_size=100).partition(rng.normal(size=(800, 2))))
        8

    References:
        Silva and Narayanan (2007). Universal consistency of data-driven partitions for
        divergence estimation. IEEE International Symposium on Information Theory.
    """

    def partition(self, reference: Array) -> Boxes:
        """The tree's leaves for these rows, of shape (m,) or (m, d)."""
        size = self._size(len(reference), fewest_cells=2)

        def split(rows: Floats, depth: int) -> tuple[int, Floats]:
            if len(rows) < 2 * size:
                return 0, np.zeros(0)
            middle = (len(rows) - 1) // 2
            d = rows.shape[1]
            # Where ties spoil the median of one dimension, the next is tried.
            for dimension in np.arange(depth, depth + d) % d:
                median = np.partition(rows[:, dimension], middle)[middle]
                if np.count_nonzero(rows[:, dimension] > median) >= size:
                    return int(dimension), np.array([median])
            return 0, np.zeros(0)

        return Boxes(reference, split)

    @property
    def guarantees(self) -> Guarantees:
        """Which of the paper's conditions hold as m grows, and why."""
        return self._theorem_1(_SHRINKING)


@kernel
def _descend(rows: Floats, nodes: Ints, tops: Floats) -> Ints:
    cells = np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        node = 0
        while nodes[node, 2]:
            value = rows[i, nodes[node, 0]]
            children = nodes[node, 2]
            node = nodes[node, 1]
            while children > 1:  # bisect among them, without a branch
                half = children // 2
                node += half * (value > tops[node + half - 1])
                children -= half
        cells[i] = nodes[node, 1]
    return cells
