"""A column's chart as plain data, which the page, `plot` and the live view all draw."""

from dataclasses import dataclass, field
from typing import NamedTuple

from saltus.basics.arrays import Floats

_BESIDE_BARS = 0.2


class Mark(NamedTuple):
    """One of a result's regions."""

    #: Its place among them, from 1.
    number: int
    has_risen: bool

    def __str__(self) -> str:
        return f"{'▲' if self.has_risen else '▼'}{self.number}"


class Band(NamedTuple):
    """Where a region lies, counted in bars from the left."""

    mark: Mark
    start: float
    end: float


class Tick(NamedTuple):
    place: float
    label: str


@dataclass(frozen=True, eq=False)
class Bars:
    """Bars of one width, in order. Bar i holds the numbers with `edges[i] < x <= edges[i + 1]`."""

    edges: Floats
    #: A row for the sample and one for the reference, of the values that are present.
    shares: Floats
    ticks: list[Tick]
    #: What a reader must know of the horizontal scale.
    scale: str
    #: Whether each is of one value.
    are_values: bool
    bands: list[Band]
    #: Where the scale breaks, in bars from the left: at an empty stretch, or before an outer bar.
    breaks: list[float]


class Row(NamedTuple):
    """A label, an atom, the missing values or any other set that has no place among the bars."""

    label: str
    sample: float
    #: None if the share is no side's, but a column's part in a change.
    reference: float | None
    mark: Mark | None = None
    #: Whether it is of all the labels that have no row, which may far outrun the scale.
    is_rest: bool = False


@dataclass(frozen=True, eq=False)
class Chart:
    bars: Bars | None = None
    rows: list[Row] = field(default_factory=list)

    @property
    def longest_row(self) -> float:
        """The share that fills a row. Beside bars it is large, so that a little looks little."""
        shares = [max(row.sample, row.reference or 0) for row in self.rows if not row.is_rest]
        return max(*shares, _BESIDE_BARS if self.bars else 0, 1e-9)
