"""What a column's values are like, in a summary that adds over batches and parts."""

import math
from collections import Counter
from dataclasses import dataclass, field
from enum import Flag, auto

FLOAT_LIMIT = 2**53  # up to here, a float holds every whole number
EXAMPLES = 20


class Trait(Flag):
    """Something that is true of at least one value."""

    #: It is a number by its type, and such values were not looked at.
    UNCOUNTED = auto()
    #: It is a number by its type, and was counted.
    TYPED_NUMBER = auto()
    FRACTION = auto()
    LEADING_ZERO = auto()
    #: It is a whole number with more digits than a float holds.
    WIDE = auto()
    #: It is a number only with this decimal mark.
    POINT = auto()
    COMMA = auto()
    #: Its source usually has a decimal point; or may as well have either mark.
    USUAL_POINT = auto()
    EITHER_MARK = auto()
    #: As a label, it has padding or another spelling to mend.
    UNTIDY = auto()
    FLOAT32 = auto()
    DURATION = auto()
    #: It is a date or a time by its type.
    TIMESTAMP = auto()
    LIST = auto()
    NESTED = auto()


@dataclass(frozen=True)
class Census:
    """Each value is counted once: as empty, or as one of the five sorts after that."""

    empty: int = 0
    #: By their spelling, such as "NA".
    missing_words: Counter[str] = field(default_factory=Counter)
    numbers: int = 0
    truths: int = 0
    dates: int = 0
    words: int = 0
    traits: Trait = field(default=Trait(0))
    #: The extremes of the numbers.
    low: float = math.inf
    high: float = -math.inf
    #: The first few distinct words, in the order of text.
    examples: tuple[str, ...] = ()
    #: Likewise, the numbers to which their source gave the type of text.
    numerals: tuple[str, ...] = ()
    #: How many of the dates in text each format reads.
    day_formats: Counter[str] = field(default_factory=Counter)
    #: How many of the times have each zone.
    zones: Counter[str] = field(default_factory=Counter)
    #: A number that either decimal mark would read, and a date that could be day or month first.
    unclear_number: str | None = None
    unclear_date: str | None = None

    @property
    def present(self) -> int:
        return self.numbers + self.truths + self.dates + self.words

    @property
    def is_disputed(self) -> bool:
        """Is there text, or anything else, beside numbers that were not counted?"""
        has_others = self.present > self.numbers or bool(self.numerals)
        return Trait.UNCOUNTED in self.traits and has_others

    def __add__(self, other: Census) -> Census:
        return Census(
            self.empty + other.empty,
            self.missing_words + other.missing_words,
            self.numbers + other.numbers,
            self.truths + other.truths,
            self.dates + other.dates,
            self.words + other.words,
            self.traits | other.traits,
            min(self.low, other.low),
            max(self.high, other.high),
            tuple(sorted({*self.examples, *other.examples})[:EXAMPLES]),
            tuple(sorted({*self.numerals, *other.numerals})[:EXAMPLES]),
            self.day_formats + other.day_formats,
            self.zones + other.zones,
            _first(self.unclear_number, other.unclear_number),
            _first(self.unclear_date, other.unclear_date),
        )


def _first(one: str | None, other: str | None) -> str | None:
    return min(filter(None, (one, other)), default=None)
