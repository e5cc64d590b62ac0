"""Take the census of text: sort its values into missing ones, numbers, truths, dates and words."""

from collections import Counter
from dataclasses import replace
from typing import cast

import polars as pl

from saltus.sources.columns import RawColumn, Untyped
from saltus.sources.kinds import dates
from saltus.sources.kinds.census import EXAMPLES, FLOAT_LIMIT, Census, Trait
from saltus.sources.kinds.labels import TRUTHS, is_missing_word, tidied
from saltus.sources.kinds.numbers import EITHER_MARK, parse_styled

_LIKE_A_NUMBER = r"^[^\pL:/]*(\d([eE][-+]?\d)?|(?i:inf(inity)?))[^\pL:/]*$"
_LEADING_ZERO = r"^'?0\d+$"
_FIRST_CELLS = 100  # which nearly always show what the rest would


def survey_cells(cells: Untyped) -> tuple[Census, RawColumn]:
    """As `census_of_text`, but quick for plain numbers, which are returned as such."""
    text = cells.text
    values = text.cast(pl.Float64, strict=False).fill_nan(None)
    census = Census(traits=Trait(0) if cells.decimal else Trait.EITHER_MARK)
    if values.null_count() == text.null_count():
        census += Census(empty=text.null_count())
    else:
        census += census_of_text(text.filter(values.is_null()))
        text = (
            text.clear() if values.null_count() == len(text) else text.filter(values.is_not_null())
        )
    is_plain = not census.present
    census += _of_plain_numbers(text.drop_nulls(), values.drop_nulls())
    is_plain &= not census.traits & (Trait.LEADING_ZERO | Trait.WIDE)
    return census, values if is_plain and census.numbers else cells


def census_of_text(text: pl.Series) -> Census:
    """Each distinct value is looked at once."""
    distinct = text.alias("text").drop_nulls().value_counts(name="rows").cast({"text": pl.String})
    tidy = tidied(distinct["text"])
    is_untidy = (tidy != distinct["text"]).any()
    census = Census(empty=text.null_count(), traits=Trait.UNTIDY if is_untidy else Trait(0))

    rest = distinct.with_columns(tidy)
    for count_some in (_missing_words, _truths, _numbers, _dates):
        if rest.height:
            found, is_found = count_some(rest)
            census += found
            rest = rest.filter(~is_found)
    examples = rest["text"].bottom_k(EXAMPLES).to_list()
    return census + Census(words=_rows(rest), examples=tuple(examples))


def are_wide(integers: pl.Series) -> bool:
    """Would floats round these? Times in nanoseconds, which end in zeros, lose nothing by it."""
    exact = pl.first().cast(pl.Int128, strict=False)
    is_rounded = exact.cast(pl.Float64).cast(pl.Int128, strict=False) != exact
    return bool(integers.to_frame().select((is_rounded & (exact % 1000 != 0)).any()).item())


def _missing_words(distinct: pl.DataFrame) -> tuple[Census, pl.Series]:
    is_missing = is_missing_word(distinct["text"])
    words: Counter[str] = Counter()
    for word, rows in distinct.filter(is_missing).iter_rows():
        words[word] += rows
    traits = Trait.UNTIDY if words else Trait(0)
    return Census(empty=words.pop("", 0), missing_words=words, traits=traits), is_missing


def _truths(distinct: pl.DataFrame) -> tuple[Census, pl.Series]:
    is_truth = distinct["text"].is_in(TRUTHS)
    return Census(truths=_rows(distinct.filter(is_truth))), is_truth


def _numbers(distinct: pl.DataFrame) -> tuple[Census, pl.Series]:
    is_number = distinct["text"].str.contains(_LIKE_A_NUMBER)
    if not is_number.any():
        return Census(), is_number
    likely = distinct.filter(is_number)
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
    census = replace(census, numbers=_rows(numbers), traits=traits, unclear_number=unclear)
    return census, is_number.scatter(is_number.arg_true(), values.is_not_null())


def _of_plain_numbers(text: pl.Series, values: pl.Series) -> Census:
    census = _of_magnitudes(text, values)
    for cells in (text.head(_FIRST_CELLS), text):
        pointed = cells.filter(cells.str.contains(".", literal=True))
        if not pointed.str.contains(EITHER_MARK).all():
            return replace(census, traits=census.traits | Trait.POINT)
    return replace(census, unclear_number=cast(str | None, pointed.min()))


def _of_magnitudes(text: pl.Series, values: pl.Series) -> Census:
    """The census of these numbers, but for their decimal mark."""
    if not len(values):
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
    return Census(numbers=len(values), traits=traits, low=low, high=high)


def _dates(distinct: pl.DataFrame) -> tuple[Census, pl.Series]:
    is_date = distinct["text"].str.contains(dates.LIKE_A_DATE)
    if not is_date.any():
        return Census(), is_date
    likely = distinct.filter(is_date).with_columns(
        day=dates.day_texts(distinct["text"].filter(is_date))
    )
    days = likely.group_by("day").agg(pl.col("rows").sum())
    readings = pl.DataFrame(
        {form: dates.parse_days(days["day"], form) for form in dates.DAY_FORMATS}
    )
    formats = Counter({one.name: _rows(days.filter(one.is_not_null())) for one in readings})

    earliest, latest = readings.min_horizontal(), readings.max_horizontal()
    unclear = cast(str | None, days["day"].filter(earliest != latest).min())
    readable = days.filter(earliest.is_not_null())
    census = Census(dates=_rows(readable), day_formats=+formats, unclear_date=unclear)
    is_readable = likely["day"].is_in(readable["day"].implode())
    return census, is_date.scatter(is_date.arg_true(), is_readable)


def _rows(distinct: pl.DataFrame) -> int:
    return int(distinct["rows"].sum())
