"""Dates and times, whether a column holds them as such or as text."""

import re
from collections.abc import Sequence
from datetime import timedelta

import polars as pl

#: In these, a slash stands for any separator.
DAY_FORMATS = (
    "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y",
    "%d/%B/%Y", "%d/%B/%y", "%B/%d/%Y", "%Y/%m",
)  # fmt: skip
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
_CLOCK = r",?[ T](\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*(?:([AaPp])\.?[Mm]\b)?.*$"
_OFFSET = r":\d\d(?:[.,]\d+)? ?(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)(?:\s|\[|$)"
_VERSION = r"^[0-9]\.[0-9]+\.[0-9]{2}$|^[0-9]{2}\.[0-9]\.[0-9]{2}$"  # such as 1.2.10
#: A quick test that every date in one of the `DAY_FORMATS` passes.
LIKE_A_DATE = (
    rf"^{_WEEKDAY}(?:[0-9]{{1,4}}[-/. ][[:alnum:]]|[A-Za-z]{{3,9}}[-/. ]+[0-9]{{1,2}}[-/., ])"
)


def day_texts(text: pl.Series) -> pl.Series:
    """The part of each value that spells its date."""
    return text.str.strip_chars().str.replace(_CLOCK, "").str.replace(f"^{_WEEKDAY}", "")


def day_format_of(date_format: str) -> str:
    """A user's format, in the terms of `DAY_FORMATS`."""
    day = re.sub(r"[ T]%-?[HI].*", "", date_format).replace("%-", "%").replace("%b", "%B")
    return re.sub(r"[-./, ]+", "/", day)


def parse_days(days: pl.Series, day_format: str) -> pl.Series:
    """Each of the `day_texts` as a date, or null where the format does not fit."""
    slashed = days.str.replace_all(r"[-./, ]+", "/")
    if "%d" not in day_format and "%j" not in day_format:  # a month stands for its first day
        slashed, day_format = slashed + "/01", day_format + "/%d"
    dates = slashed.str.to_date(day_format, strict=False)
    is_short_year = dates.dt.year().fill_null(0) < 1000  # which %Y takes too
    return dates.set(is_short_year | days.str.contains(_VERSION).fill_null(False), None)


def offsets_of(text: pl.Series) -> pl.Series:
    """The offset from UTC that each time names, such as "+05:30"; or null."""
    offsets = text.str.extract(_OFFSET).str.replace("Z|UTC|GMT", "+00")
    return offsets.str.replace(r"^([-+]\d\d):?(\d\d)?$", "$1:$2").str.replace(":$", ":00")


def parse_times(text: pl.Series, day_formats: Sequence[str], zone: str | None = None) -> pl.Series:
    """Text as the time that its clock shows, by the first of the formats that fits.

    Given a `zone`, a time that names its own is converted as by `on_clock`.
    """
    days = day_texts(text)
    distinct = days.unique()
    readings = [parse_days(distinct, day_format) for day_format in day_formats]
    dates = pl.select(pl.coalesce(readings).cast(pl.Datetime("us"))).to_series()
    midnights = days.replace_strict(distinct, dates, return_dtype=dates.dtype)

    hour, minute, second = (pl.col(group).cast(pl.Float64).fill_null(0) for group in "123")
    half_day = pl.col("4").str.to_lowercase()
    hour = pl.when(half_day.is_null()).then(hour).otherwise(hour % 12 + 12 * (half_day == "p"))
    microseconds = ((hour * 3600 + minute * 60 + second) * 1e6).round().cast(pl.Int64)
    clocks = text.str.extract_groups(_CLOCK).struct.unnest()
    times = midnights + clocks.select(microseconds.cast(pl.Duration("us"))).to_series()
    if zone is None:
        return times
    offsets = offsets_of(text)
    for offset in offsets.drop_nulls().unique():
        converted = _converted(times, times - _offset_of(offset), zone)
        times = converted.zip_with(offsets.eq_missing(offset), times)
    return times


def on_clock(times: pl.Series, zone: str | None) -> pl.Series:
    """Dates or times as their own clock shows them; or that of `zone`, if they have a zone too."""
    if not isinstance(times.dtype, pl.Datetime):
        return times.cast(pl.Datetime("us")) if times.dtype == pl.Date else times
    in_utc = times.to_physical().cast(pl.Datetime(times.dtype.time_unit)).dt.cast_time_unit("us")
    if times.dtype.time_zone is None:
        return in_utc
    shown = in_zone(in_utc, times.dtype.time_zone)
    return shown if zone is None else _converted(shown, in_utc, zone)


def in_zone(in_utc: pl.Series, zone: str) -> pl.Series:
    """What a zone's clock shows at these times."""
    if (offset := _offset_of(zone)) is not None:  # which Polars does not know as a zone
        return in_utc + offset
    zoned = in_utc.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
    return zoned.dt.replace_time_zone(None)


def _converted(shown: pl.Series, in_utc: pl.Series, zone: str) -> pl.Series:
    """Where `zone` is only an offset, a clock within an hour of it may be its summer or winter."""
    converted = in_zone(in_utc, zone)
    if _offset_of(zone) is None:
        return converted
    is_far = (converted - shown).abs() > timedelta(hours=1)
    return converted.zip_with(is_far.fill_null(False), shown)


def _offset_of(zone: str) -> timedelta | None:
    found = re.fullmatch(r"([-+])(\d\d):?(\d\d)", zone)
    if found is None:
        return None
    sign, hours, minutes = found.groups()
    return timedelta(hours=int(sign + hours), minutes=int(sign + minutes))
