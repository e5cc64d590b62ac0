"""A stream's times, as seconds on the reference's clock since 1970."""

import re
from datetime import datetime, timedelta

import numpy as np

from saltus.basics.arrays import Floats
from saltus.errors import InputError
from saltus.sources.columns import Column, for_counting

DAY = 86_400
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": DAY, "w": 7 * DAY, "y": 365 * DAY}
_LATEST = 1e11  # seconds, in the year 5138; a larger number counts thousandths, or less


def seconds_of(times: Column, zone: str | None = None) -> Floats:
    """Of timestamps; or of numbers since 1970, on the clock of `zone`. Gaps are NaN."""
    column = for_counting(times)
    if not isinstance(column, np.ndarray):
        return np.asarray(column.to_physical().cast(float).to_numpy() / 1e6)
    seconds = np.where(np.isfinite(column), column, np.nan).astype(np.float64)
    for _ in range(3):
        seconds = np.where(np.abs(seconds) < _LATEST, seconds, seconds / 1000)
    if zone is None:
        return seconds

    import polars as pl

    from saltus.sources.kinds.dates import in_zone

    microseconds = pl.Series(seconds * 1e6).cast(pl.Int64, strict=False)
    return seconds_of(in_zone(microseconds.cast(pl.Datetime("us")), zone))


def filled(seconds: Floats, before: float) -> Floats:
    """With each missing time as the last that was known, which at first is `before`."""
    known = np.append(before, seconds)
    places = np.maximum.accumulate(np.where(np.isnan(known), 0, np.arange(len(known))))
    return np.asarray(known[places[1:]])


def as_datetime(seconds: float) -> datetime | None:
    try:
        return datetime(1970, 1, 1) + timedelta(seconds=seconds)
    except ValueError, OverflowError:
        return None


def duration_in_seconds(duration: str | timedelta) -> float:
    if isinstance(duration, timedelta):
        return duration.total_seconds()
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdwyHDWY])", duration.strip())
    if found is None:
        raise InputError(
            'run_length must be a number of rows, or a duration such as "30d" or "12h"; '
            f"got {duration!r}"
        )
    return float(found[1]) * _UNITS[found[2].lower()]
