"""An axis is geometry: it locates values, and says what each of its cells is."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from saltus.basics.arrays import Floats, Ints, Mask
from saltus.partitions.cells import Cells
from saltus.partitions.clauses import describe
from saltus.partitions.label_sample import LabelSample
from saltus.partitions.subsample import Subsample
from saltus.sources.columns import Column, Kind, kind_of


class ScalarLookup(NamedTuple):
    """A function of one Python value, which must be of exactly this type."""

    value_type: type
    find: Callable[[Any], int]


@dataclass(frozen=True)
class Seen:
    """Some of a sample's rows, and its labels that an axis does not name."""

    subsample: Subsample
    unnamed: LabelSample | None

    def __add__(self, other: Seen) -> Seen:
        unnamed = self.unnamed or other.unnamed
        if self.unnamed and other.unnamed:
            unnamed = self.unnamed + other.unnamed
        return Seen(self.subsample + other.subsample, unnamed)


class Axis(ABC):
    """Numbered cells that cover every value of a column, the missing ones included."""

    #: What it can locate; None if it takes anything.
    kind: ClassVar[Kind | None]
    cells: Cells

    def __len__(self) -> int:
        return len(self.cells)

    @abstractmethod
    def locate(self, values: Any, /) -> Ints:
        """The cell of each value."""

    def takes(self, kind: Kind) -> bool:
        return self.kind in (None, kind)

    def locate_column(self, values: Column) -> Ints:
        """As `locate`, but a column that is wholly missing may be of any kind."""
        if self.takes(kind_of(values)):
            return self.locate(values)
        return np.full(len(values), self.cells.missing, np.uint32)

    def describe(self, cell: int, /) -> str:
        """A few words for the cell."""
        return describe(self.cells.clauses(np.array([cell]), np.ones((2, len(self)))))

    def beyond(self, values: Column, located: Ints) -> tuple[Ints, Floats]:
        """The rows whose numbers lie beyond the reference's extremes, and by how much."""
        return np.zeros(0, np.int64), np.zeros(0)

    def unnamed(self, values: Column, located: Ints) -> LabelSample | None:
        """The labels among these located values that have no cell of their own."""
        return None

    def new_values(self, sample: Seen, reference: Floats, largest_tie: float) -> Refinement | None:
        """The values of a sample that are worth counting, but have no cell of their own.

        Args:
            sample: What a first pass saw of it.
            reference: The reference's count in each cell.
            largest_tie: The reference's largest share at one number without a cell.
        """
        return None

    def detail(self, sample: Seen, crowded: Mask) -> Axis | None:
        """An axis that shows how a sample's values lie within these cells, if they are wide."""
        return None

    def scalar_lookup(self, codes: Ints) -> ScalarLookup | None:
        """A quick way from one value to the code of its cell, if this axis has one."""
        return None

    def state(self) -> dict[str, Any]:
        """The arguments that make this axis again, as plain data."""
        return {}


class Refinement(NamedTuple):
    """An axis with a cell for each new value, and where those lie on the axis that lacks them."""

    axis: Axis
    cells: Ints
    homes: Ints
