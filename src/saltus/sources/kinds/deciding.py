"""From a column's census, and what a reference leads one to expect, to how it is read."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import cast

from saltus.basics import wording
from saltus.errors import InputError
from saltus.sources.columns import DESCRIPTIONS, Kind
from saltus.sources.kinds.census import EXAMPLES, Census, Trait
from saltus.sources.kinds.reading import ALWAYS_LABELS, Expectation, Reading
from saltus.sources.names import match_names
from saltus.sources.pairing import pair_columns

_STRAY_SHARE = 0.1  # of the values, or two of them, may be words among numbers or dates
_FEWEST_STRAYS = 2
_PLACEHOLDERS = 3  # so few words, such as "ERROR", may fill up to half of a measure
_WIDEST_SCALE = 20  # whole numbers within this range may be answers, like the words beside them
_EXAMPLES_SHOWN = 3
_FEWEST_STEPS = 2**24  # that floats must tell apart within a range, as float32 would


@dataclass(frozen=True)
class Hints:
    """What is known of a table apart from its values."""

    #: By the reference's names for the columns.
    expected: Mapping[str, Expectation] = field(default_factory=dict)
    decimal: str | None = None
    date_format: str | None = None
    #: Says by a column's name whether its values are to be compared, be they dates or keys.
    is_asked_for: Callable[[str], bool] = lambda name: False
    #: The kinds that the user has declared, by their own spelling of the names.
    declared: Mapping[str, str] = field(default_factory=dict)
    #: Whether a column is of the expected kind whatever it holds, as in a stream.
    keeps_kinds: bool = False

    def expected_of(self, names: Collection[str]) -> dict[str, Expectation]:
        """By a table's own names."""
        if len(self.expected) == len(names) == 1:  # two series, whatever their names
            return dict(zip(names, self.expected.values(), strict=True))
        partners = pair_columns(self.expected, names).partners
        return {own: self.expected[name] for name, own in partners.items()}


def decide(
    censuses: Mapping[str, Census], expected: Mapping[str, Expectation], hints: Hints, origin: str
) -> dict[str, Reading]:
    """How to read each column of the table that errors call `origin`."""
    kinds = {name: _kind(name, one, expected.get(name), hints) for name, one in censuses.items()}
    numeric = {name: censuses[name] for name in censuses if kinds[name] == "numeric"}
    marks = _decimal_marks(numeric, hints.decimal, origin)
    readings = {}
    for name, census in censuses.items():
        if kinds[name] == "numeric":
            readings[name] = _as_numbers(census, marks[name])
        elif kinds[name] == "categorical":
            readings[name] = _as_labels(census, expected.get(name))
        elif kinds[name] == "timestamp":
            readings[name] = _as_times(census, hints.date_format, expected.get(name))
        else:
            readings[name] = Reading(kinds[name], Expectation(kinds[name]))
    return readings


def _kind(name: str, census: Census, expected: Expectation | None, hints: Hints) -> Kind:
    if Trait.NESTED in census.traits:
        return "nested"
    if Trait.LIST in census.traits:
        return "nested" if census.present else "list"
    for own in match_names([name], hints.declared).values():
        if hints.declared[own] in DESCRIPTIONS:
            return cast(Kind, hints.declared[own])
    if expected and (hints.keeps_kinds or _can_be(census, expected)):
        return expected.kind
    strays = census.present - census.dates
    if Trait.TIMESTAMP in census.traits and not strays:
        return "timestamp"
    if census.dates and strays <= _STRAY_SHARE * census.present and not hints.is_asked_for(name):
        return "timestamp"
    if not census.present:
        return "numeric"
    is_label = _is_boolean(census) or _is_code(census, hints.is_asked_for(name))
    return "numeric" if not is_label and _is_mostly_numbers(census) else "categorical"


def _can_be(census: Census, expected: Expectation) -> bool:
    """Can these values be read as the reference's were, however unlike them they are?"""
    has_numbers = census.numbers > 0 or Trait.UNCOUNTED in census.traits
    if not (census.present or has_numbers):
        return expected.kind != "nested"
    if expected.kind == "numeric":
        return has_numbers or census.truths == census.present
    if expected.kind == "categorical":
        is_typed_time = Trait.TIMESTAMP in census.traits
        return (expected.takes_numbers or not has_numbers) and not is_typed_time
    return expected.kind == "timestamp" and census.dates > 0


def _is_mostly_numbers(census: Census) -> bool:
    strays = census.present - census.numbers
    if strays >= census.numbers:
        return False
    if strays <= max(_STRAY_SHARE * census.present, _FEWEST_STRAYS):
        return True
    has_many_values = Trait.FRACTION in census.traits or census.high - census.low > _WIDEST_SCALE
    return has_many_values and len(census.examples) <= _PLACEHOLDERS


def _is_boolean(census: Census) -> bool:
    """Are there truths, and no numbers but 0 and 1?"""
    is_bit = census.low >= 0 and census.high <= 1 and Trait.FRACTION not in census.traits
    return census.truths > 0 and is_bit


def _is_code(census: Census, is_asked_for: bool) -> bool:
    """Are its numbers names, which must be kept whole?"""
    is_whole = Trait.FRACTION not in census.traits
    if census.numerals and Trait.TYPED_NUMBER not in census.traits:
        # Its source calls it text, which stands unless it is plainly a measure.
        return is_whole or len(census.numerals) < EXAMPLES
    if Trait.WIDE in census.traits and is_whole:
        # Keys tell nothing by their size. So those that one compares must be amounts, if they can.
        steps = (census.high - census.low) / math.ulp(max(-census.low, census.high))
        return not is_asked_for or steps < _FEWEST_STEPS
    return is_whole and Trait.LEADING_ZERO in census.traits


def _decimal_marks(
    censuses: Mapping[str, Census], given: str | None, origin: str
) -> dict[str, str]:
    """Each column's own evidence, or else the option, the other columns' or the source's."""
    proofs = {Trait.POINT: ".", Trait.COMMA: ","}
    own = {
        name: proofs.get(census.traits & (Trait.POINT | Trait.COMMA))
        for name, census in censuses.items()
    }
    shown = {mark for mark in own.values() if mark}
    marks = {}
    for name, census in censuses.items():
        mark = own[name] or given or (min(shown) if len(shown) == 1 else None)
        is_open = Trait.EITHER_MARK in census.traits and Trait.POINT not in census.traits
        if mark is None and is_open and census.unclear_number:
            raise InputError(
                f"{origin}: in column {name!r}, the mark in {census.unclear_number} could part "
                "thousands or decimals; name the decimal mark with --decimal"
            )
        marks[name] = mark or "."
    return marks


def _as_numbers(census: Census, decimal: str) -> Reading:
    is_bit = census.truths == census.present or (
        _is_boolean(census) and census.truths + census.numbers == census.present
    )
    strays = 0 if is_bit else census.present - census.numbers
    return Reading(
        "numeric",
        Expectation("numeric") if census.present or Trait.UNCOUNTED in census.traits else None,
        decimal=decimal,
        has_mixed_sources=Trait.USUAL_POINT in census.traits and Trait.EITHER_MARK in census.traits,
        is_boolean=is_bit and census.truths > 0,
        is_float32=Trait.FLOAT32 in census.traits,
        unit="s" if Trait.DURATION in census.traits else None,
        note=_on_strays(census, strays, "non-number"),
    )


def _as_labels(census: Census, expected: Expectation | None) -> Reading:
    has_numbers = census.numbers > 0 or Trait.UNCOUNTED in census.traits
    is_boolean = _is_boolean(census) and not census.words
    are_whole = not census.traits & (Trait.FRACTION | Trait.POINT)
    kept = _answers(census)
    if expected and expected.kind == "categorical":
        is_boolean = expected.is_boolean
        are_whole = expected.are_whole
        kept = expected.kept | (ALWAYS_LABELS if expected.has_missing else kept)
    dropped = sorted(census.missing_words.keys() - kept)
    shown = " and ".join(map(wording.quoted, dropped[:_EXAMPLES_SHOWN]))
    expectation = Expectation(
        "categorical",
        kept=kept & census.missing_words.keys(),
        has_missing=bool(census.empty or dropped),
        is_boolean=is_boolean,
        takes_numbers=is_boolean or has_numbers,
        are_whole=are_whole or is_boolean,
    )
    return Reading(
        "categorical",
        expectation,
        is_boolean=is_boolean and has_numbers,
        are_whole=expectation.are_whole and Trait.POINT in census.traits,
        is_untidy=Trait.UNTIDY in census.traits,
        kept=kept,
        note=f"the label {shown} is read as missing" if dropped else None,
    )


def _answers(census: Census) -> frozenset[str]:
    """The missing words that are labels here, since they are spelt as the other labels are."""
    labels = census.examples
    answers = set(ALWAYS_LABELS)
    are_codes = all(re.fullmatch("[A-Z]{2,5}", label) for label in labels)
    if are_codes and any(len(label) == len("NA") for label in labels):
        answers.add("NA")
    if 0 < len(labels) < EXAMPLES and all(label.istitle() for label in labels):
        answers.add("None")
    return frozenset(answers)


def _as_times(census: Census, date_format: str | None, expected: Expectation | None) -> Reading:
    from saltus.sources.kinds.dates import DAY_FORMATS, day_format_of

    given = day_format_of(date_format) if date_format else None
    fits = census.day_formats
    if expected and not given and fits[expected.day_format or ""] == max(fits.values(), default=0):
        given = expected.day_format
    formats = sorted(fits, key=lambda form: (form != given, -fits[form], DAY_FORMATS.index(form)))
    doubt = None
    is_tied = len(formats) > 1 and fits[formats[0]] == fits[formats[1]]
    if is_tied and given not in formats and census.unclear_date:
        doubt = (
            f"{census.unclear_date} could be day or month first; "
            f"say which with --date-format, such as {formats[0]}"
        )
    note = _on_strays(census, census.present - census.dates, "non-date")
    expectation = Expectation("timestamp", day_format=formats[0] if formats and not doubt else None)
    return Reading(
        "timestamp",
        expectation,
        day_formats=tuple(formats),
        own_zone=max(sorted(census.zones), key=census.zones.__getitem__, default=None),
        zone=expected.zone if expected else None,
        doubt=doubt,
        note=note,
    )


def _on_strays(census: Census, count: int, noun: str) -> str | None:
    if not count:
        return None
    # Many words, or a phrase or an address, may be people's own, as from a column that has slipped.
    are_few = len(census.examples) < EXAMPLES
    words = [word for word in census.examples if are_few and not re.search("[ @]", word)]
    shown = ", ".join(map(wording.quoted, words[:_EXAMPLES_SHOWN]))
    return f"{wording.plural(count, noun)} counted as missing" + (f": {shown}" if shown else "")
