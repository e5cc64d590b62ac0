"""A part is some consecutive rows of a table, such as one file, which can be read again."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from saltus.basics import wording
from saltus.basics.compute import FEW_ROWS, in_threads
from saltus.sources import progress
from saltus.sources.columns import Kind, RawColumn, length_of
from saltus.sources.kinds.census import Census, Trait
from saltus.sources.kinds.reading import Reading
from saltus.sources.kinds.surveying import census_of_type, may_be_wide, survey

type RawBatch = Mapping[str, RawColumn]
#: Says by its name whether a column is needed.
type Wanted = Callable[[str], bool]
_REMARKS_SHOWN = 10


def everything(name: str) -> bool:
    return True


@dataclass
class Notes:
    """What a reader left out or assumed."""

    #: Rows, by what they were.
    left_out: Counter[str] = field(default_factory=Counter)
    remarks: list[str] = field(default_factory=list)

    def __add__(self, other: Notes) -> Notes:
        return Notes(self.left_out + other.left_out, self.remarks + other.remarks)

    def sentences(self) -> list[str]:
        counted = [f"left out {wording.plural(n, what)}" for what, n in self.left_out.items() if n]
        remarks = list(dict.fromkeys(self.remarks))
        if len(remarks) > _REMARKS_SHOWN:
            remarks[_REMARKS_SHOWN:] = [f"and {len(remarks) - _REMARKS_SHOWN:,} more such notes"]
        return counted + remarks


class Part(ABC):
    """
    Attributes:
        origin: What to call it in an error.
        header: The names of all of its columns, wanted or not.
    """

    origin: str
    rows: int
    header: list[str]
    notes: Notes

    @abstractmethod
    def batches(self, names: Sequence[str]) -> Iterator[RawBatch]:
        """The named columns, in row order."""

    @abstractmethod
    def specimen(self, name: str) -> RawColumn:
        """A column of this one's type, got without reading it."""

    def census(
        self, names: Sequence[str], expected: Mapping[str, Kind], thorough: Collection[str]
    ) -> dict[str, Census]:
        """The census of each column. Values are read only where their type leaves a doubt.

        Args:
            expected: The kinds of the reference's columns.
            thorough: Those to be read in any case.
        """
        censuses, doubtful = {}, []
        wide = self.possibly_wide([name for name in names if name not in expected])
        for name in names:
            specimen = self.specimen(name)
            by_type = census_of_type(specimen)
            # Numbers may be keys if they are wide, and where others are expected they may be gaps.
            are_numbers = by_type is not None and Trait.UNCOUNTED in by_type.traits
            is_odd = expected[name] != "numeric" if name in expected else name in wide
            if by_type is None or (are_numbers and is_odd) or name in thorough:
                doubtful.append(name)
            else:
                censuses[name] = by_type
        censuses |= dict.fromkeys(doubtful, Census())

        def count(item: tuple[str, RawColumn]) -> tuple[str, Census]:
            return item[0], survey(item[1])[0]

        def items() -> Iterator[tuple[str, RawColumn]]:
            rows = 0
            for batch in self.batches(doubtful):
                yield from batch.items()
                rows += length_of(batch[doubtful[0]])
                progress.report("Surveying", rows / self.rows)

        mapping = in_threads if self.rows > FEW_ROWS else map
        for name, census in mapping(count, items()) if doubtful else ():
            censuses[name] += census
        return censuses

    def possibly_wide(self, names: Sequence[str]) -> list[str]:
        """Those of these columns that may hold whole numbers too long for a float."""
        return [name for name in names if may_be_wide(self.specimen(name))]

    def with_all_columns(self) -> Part:
        """This part with any columns that it passed over, which may mean reading again."""
        return self

    def fit_for(self, readings: Mapping[str, Reading]) -> Part:
        """This part in a form from which its columns can be read in these ways."""
        return self
