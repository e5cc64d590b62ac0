"""Take the census of text: sort its values into missing ones, numbers, truths, dates and words."""

from collections import Counter
from dataclasses import replace
from typing import cast

import numpy as np
import polars as pl

from saltus.basics.arrays import Array, Ints
from saltus.sources.columns import RawColumn, Untyped
from saltus.sources.distinct import Coded
from saltus.sources.kinds import dates
from saltus.sources.kinds.census import EXAMPLES, FLOAT_LIMIT, Census, Trait
from saltus.sources.kinds.labels import IDLE_FRACTION, MISSING, TRUTHS, is_missing_word, tidied
from saltus.sources.kinds.numbers import EITHER_MARK, parse_styled

_LIKE_A_NUMBER = r"^[^A-Za-z:/]*([0-9]([eE][-+]?[0-9])?|(?i:inf(inity)?))[^A-Za-z:/]*$"
_SPECIAL_WORDS = "|".join(map(pl.escape_regex, sorted({*MISSING, *TRUTHS})))
#: All other text is a word that needs no tidying.
_NEEDS_A_LOOK = (
    rf"^ | $|[^ -~]|^(?i:{_SPECIAL_WORDS})$|{_LIKE_A_NUMBER}|{IDLE_FRACTION}|{dates.LIKE_A_DATE}"
)
_LEADING_ZERO = r"^'?0[0-9]+$"
_FIRST_CELLS = 1000  # which nearly always show what the rest would
_MARKS = {".": Trait.POINT, ",": Trait.COMMA}


def survey_cells(cells: Untyped, rows: Ints | None = None) -> tuple[Census, RawColumn]:
    """As `census_of_text`, but quick for plain numbers, which are returned as such.

    `rows` says how many rows each cell stands for, if not one.
    """
    text = cells.text
    rows = np.ones(len(text), np.int64) if rows is None else rows
    values = text.cast(pl.Float64, strict=False).fill_nan(None)
    by_point, rest, rows = _plain_numbers(text, rows, values, ".")
    census = Census(traits=Trait.USUAL_POINT if cells.decimal else Trait.EITHER_MARK)
    if rest.count() and rest.str.contains(",", literal=True).any():
        with_points = rest.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        by_comma, rest, rows = _plain_numbers(rest, rows, with_points.fill_nan(None), ",")
        census += by_comma
    if len(rest):
        distinct, codes, _ = Coded.of(rest)
        census += replace(census_of_text(distinct, np.bincount(codes, rows)), numerals=())
    is_code = by_point.traits & (Trait.LEADING_ZERO | Trait.WIDE)
    is_plain = by_point.numbers and not (census.present or is_code)
    return census + by_point, values if is_plain else cells


def census_of_text(distinct: pl.Series, rows: Array) -> Census:
    """That of strings, each of which is in so many rows."""
    counted = pl.DataFrame({"text": distinct, "rows": rows}).drop_nulls()
    census = Census(empty=int(rows.sum()) - _rows(counted))
    if not counted.height:
        return census
    needs_a_look = counted["text"].str.contains(_NEEDS_A_LOOK)
    census += _words(counted.filter(~needs_a_look))
    if not needs_a_look.any():
        return census

    rest = counted.filter(needs_a_look)
    tidy = tidied(rest["text"])
    census += Census(traits=Trait.UNTIDY if (tidy != rest["text"]).any() else Trait(0))
    rest = rest.with_columns(tidy)
    for count_some in (_missing_words, _truths, _numbers, _dates):
        if rest.height:
            found, is_found = count_some(rest)
            census += found
            rest = rest.filter(~is_found)
    return census + _words(rest)


def are_wide(integers: pl.Series) -> bool:
    """Would floats round these? Times in nanoseconds, which end in zeros, lose nothing by it."""
    exact = pl.first().cast(pl.Int128, strict=False)
    is_rounded = exact.cast(pl.Float64).cast(pl.Int128, strict=False) != exact
    return bool(integers.to_frame().select((is_rounded & (exact % 1000 != 0)).any()).item())


def _words(counted: pl.DataFrame) -> Census:
    return Census(words=_rows(counted), examples=_first_few(counted["text"]))


def _first_few(text: pl.Series) -> tuple[str, ...]:
    # The first few nearly always differ, even once tidied, which spares finding all distinct ones.
    first = text.bottom_k(EXAMPLES)
    if first.n_unique() < len(first):
        first = text.unique().bottom_k(EXAMPLES)
    return tuple(sorted(first))


def _missing_words(counted: pl.DataFrame) -> tuple[Census, pl.Series]:
    is_missing = is_missing_word(counted["text"])
    words: Counter[str] = Counter()
    for word, rows in counted.filter(is_missing).iter_rows():
        words[word] += rows
    traits = Trait.UNTIDY if words else Trait(0)
    return Census(empty=words.pop("", 0), missing_words=words, traits=traits), is_missing


def _truths(counted: pl.DataFrame) -> tuple[Census, pl.Series]:
    is_truth = counted["text"].is_in(TRUTHS)
    return Census(truths=_rows(counted.filter(is_truth))), is_truth


def _numbers(counted: pl.DataFrame) -> tuple[Census, pl.Series]:
    is_number = counted["text"].str.contains(_LIKE_A_NUMBER)
    if not is_number.any():
        return Census(), is_number
    likely = counted.filter(is_number)
    by_point, by_comma = (parse_styled(likely["text"], mark) for mark in ".,")
    values = by_point.fill_null(by_comma)
    numbers = likely.filter(values.is_not_null())
    census = _of_magnitudes(numbers["text"], values.drop_nulls())

    traits = census.traits
    if by_point.count() < values.count():
        traits |= Trait.COMMA
    if by_comma.count() < values.count():
        traits |= Trait.POINT
    unclear = cast(str | None, likely["text"].filter(by_point != by_comma).min())
    census = replace(census, numbers=_rows(numbers), numerals=_first_few(numbers["text"]))
    census = replace(census, traits=traits, unclear_number=unclear)
    return census, is_number.scatter(is_number.arg_true(), values.is_not_null())


def _plain_numbers(
    text: pl.Series, rows: Ints, values: pl.Series, mark: str
) -> tuple[Census, pl.Series, Ints]:
    """The census of the cells with these values, by this decimal mark; and the rest, with rows."""
    others = values.is_null().arg_true().to_numpy()
    census = _of_magnitudes(text, values)
    census = replace(census, numbers=int(rows.sum() - rows[others].sum()))
    numbers = text.filter(values.is_not_null()) if len(others) else text
    return census + _of_marks(numbers, mark), text.gather(others), rows[others]


def _of_marks(text: pl.Series, mark: str) -> Census:
    """Whether these numbers prove their decimal mark."""
    for cells in (text.head(_FIRST_CELLS), text):
        marked = cells.filter(cells.str.contains(mark, literal=True))
        if not marked.str.contains(EITHER_MARK).all():
            return Census(traits=_MARKS[mark])
    return Census(unclear_number=cast(str | None, marked.min()))


def _of_magnitudes(text: pl.Series, values: pl.Series) -> Census:
    """The census of these numbers, but for their count and decimal mark. Some may be null."""
    if not values.count():
        return Census()
    low, high = cast(tuple[float, float], (values.min(), values.max()))
    traits = Trait(0)
    if (values != values.floor()).any():
        traits |= Trait.FRACTION
    else:
        if text.filter(text.str.starts_with("0")).str.contains(_LEADING_ZERO).any():
            traits |= Trait.LEADING_ZERO
        if max(-low, high) >= FLOAT_LIMIT and are_wide(text):
            traits |= Trait.WIDE
    return Census(traits=traits, low=low, high=high)


def _dates(counted: pl.DataFrame) -> tuple[Census, pl.Series]:
    is_date = counted["text"].str.contains(dates.LIKE_A_DATE)
    if not is_date.any():
        return Census(), is_date
    likely = counted.filter(is_date).with_columns(
        day=dates.day_texts(counted["text"].filter(is_date))
    )
    days = likely.group_by("day").agg(pl.col("rows").sum())
    readings = pl.DataFrame(
        {form: dates.parse_days(days["day"], form) for form in dates.DAY_FORMATS}
    )
    formats = Counter({one.name: _rows(days.filter(one.is_not_null())) for one in readings})

    earliest, latest = readings.min_horizontal(), readings.max_horizontal()
    unclear = cast(str | None, days["day"].filter(earliest != latest).min())
    readable = days.filter(earliest.is_not_null())
    by_zone = likely.group_by(dates.offsets_of(likely["text"])).agg(pl.col("rows").sum())
    zones = Counter(dict(by_zone.drop_nulls().iter_rows()))
    census = Census(dates=_rows(readable), day_formats=+formats, zones=zones, unclear_date=unclear)
    is_readable = likely["day"].is_in(readable["day"].implode())
    return census, is_date.scatter(is_date.arg_true(), is_readable)


def _rows(counted: pl.DataFrame) -> int:
    return int(counted["rows"].sum())
