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
_ZONE = r":\d\d(?:\.\d+)? ?(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)$"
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


def zones_of(text: pl.Series) -> pl.Series:
    """The zone that each time names: "UTC", an offset such as "+05:30", or null."""
    zones = text.str.extract(_ZONE).str.replace(r"^([-+]\d\d):?(\d\d)?$", "$1:$2")
    return zones.str.replace(":$", ":00").replace(["Z", "GMT"], "UTC")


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
    zones = zones_of(text)
    for own in zones.drop_nulls().unique():
        if _is_converted(own, zone):
            instants = (times - (_offset_of(own) or timedelta())).dt.replace_time_zone("UTC")
            times = on_clock(instants, zone).zip_with(zones.eq_missing(own), times)
    return times


def on_clock(times: pl.Series, zone: str | None = None) -> pl.Series:
    """Dates or times as their own clock shows them; or that of `zone`, if they have a zone too."""
    if not isinstance(times.dtype, pl.Datetime):
        return times.cast(pl.Datetime("us")) if times.dtype == pl.Date else times
    if own := times.dtype.time_zone:
        shown = zone if zone and _is_converted(own, zone) else own
        in_utc = times.to_physical().cast(pl.Datetime(times.dtype.time_unit))
        # Polars knows no zone that is only an offset, such as +05:30.
        if (offset := _offset_of(shown)) is not None:
            times = in_utc + offset
        else:
            times = in_utc.dt.replace_time_zone("UTC").dt.convert_time_zone(shown)
    return times.dt.replace_time_zone(None).dt.cast_time_unit("us")


def _is_converted(own: str, zone: str) -> bool:
    """Not if they are offsets that may be one place's winter and summer."""
    one, other = _offset_of(own), _offset_of(zone)
    return one is None or other is None or abs(one - other) > timedelta(hours=1)


def _offset_of(zone: str) -> timedelta | None:
    found = re.fullmatch(r"([-+])(\d\d):?(\d\d)", zone)
    if found is None:
        return None
    sign, hours, minutes = found.groups()
    return timedelta(hours=int(sign + hours), minutes=int(sign + minutes))
