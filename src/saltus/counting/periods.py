"""Find the column of dates among those that make the segments."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from saltus.basics import wording
from saltus.counting.design import Design, Rows
from saltus.counting.executors import execute
from saltus.counting.segments import PERIODS, Period
from saltus.errors import InputError
from saltus.sources.columns import COUNTABLE
from saltus.sources.table import Table


def find_period(
    table: Table, by: Sequence[str], every: str | None, date_format: str | None
) -> Period | None:
    """Without `every`, dates that are whole months, days or hours go by those."""
    name = next((name for name in by if table.kinds[name] == "timestamp"), None)
    if name is None:
        return None if every is None else _of_other_dates(table, by, every, date_format)
    if doubt := table.readings[name].doubt:
        raise InputError(f"by: in column {name!r}, {doubt}")
    cut_by = execute(_CutPeriodsPlan(Design(table.rows), [name]), table)[name] if not every else []
    for period in [every] if every else ["month", "day", "hour"]:
        if period not in cut_by:
            return Period(name, period, was_asked=every is not None)
    raise InputError(
        f"by: column {name!r} holds dates or times, so say every day, week or month, "
        "or every hour (--every)"
    )


def _of_other_dates(table: Table, by: Sequence[str], every: str, date_format: str | None) -> Period:
    """A column in the user's own format, or else of numbers such as 20240131. It takes a pass."""
    from saltus.sources.kinds.dates import DAY_FORMATS, day_format_of

    formats = (day_format_of(date_format),) if date_format else ("%Y%m%d", *DAY_FORMATS)
    names = [name for name in by if table.kinds[name] in COUNTABLE]
    misfits = execute(_MisfitsPlan(Design(table.rows), names, formats), table)
    for name in names:
        if not misfits[name]:
            return Period(name, every, formats)
    examples = [f"column {name!r} has {wording.quoted(misfits[name][0])}" for name in names]
    raise InputError(
        f"by: every needs dates, but {' and '.join(examples) or 'there are none'}; "
        "mend that, or give the format with --date-format"
    )


@dataclass(frozen=True)
class _CutPeriodsPlan:
    """List the periods in the midst of which some time falls."""

    design: Design
    columns: Collection[str]

    def summarise(self, name: str, rows: Rows) -> list[str]:
        import polars as pl

        times = pl.Series(rows.values(name)).unique()
        return [n for n, (unit, _) in PERIODS.items() if (times.dt.truncate(unit) != times).any()]


@dataclass(frozen=True)
class _MisfitsPlan:
    """List each batch's first value that is not a date in any of these formats."""

    design: Design
    columns: Collection[str]
    day_formats: tuple[str, ...]

    def summarise(self, name: str, rows: Rows) -> list[str]:
        import polars as pl

        from saltus.sources.kinds.dates import parse_times
        from saltus.sources.kinds.labels import spelled

        distinct = pl.Series(rows.values(name)).unique(maintain_order=True)
        text = (spelled(distinct) if distinct.dtype.is_numeric() else distinct).drop_nulls()
        text = text.cast(pl.String)
        return text.filter(parse_times(text, self.day_formats).is_null()).head(1).to_list()
