"""How one column is read: plain data, which converts any batch of it alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np

from saltus.sources.columns import Column, Kind, RawColumn, Untyped, for_counting, kind_of, opaque
from saltus.sources.distinct import for_each_distinct

if TYPE_CHECKING:
    import polars as pl

#: Among labels, this word for a missing number is an answer like any other.
ALWAYS_LABELS = frozenset({"none"})


@dataclass(frozen=True)
class Expectation:
    """What a reference's column tells of how to read a sample's."""

    kind: Kind
    #: Labels that stay as they are written, such as "NA" among countries.
    kept: frozenset[str] = frozenset()
    has_missing: bool = False
    #: Whether its labels are true and false, for which 1 and 0 may stand.
    is_boolean: bool = False
    #: Whether a number may be one of its labels.
    takes_numbers: bool = False
    #: Whether such labels have no decimals, so that 7.0 is 7.
    are_whole: bool = False
    #: How its dates were written, if that was certain.
    day_format: str | None = None
    #: The zone on whose clock to read times that have one. By default, each is on its own.
    zone: str | None = None

    @classmethod
    def of_labels(cls, labels: Sequence[str], has_missing: bool) -> Expectation:
        """That of a fitted column with these labels."""
        import polars as pl

        from saltus.sources.kinds.labels import TRUTHS, as_labels

        names = pl.Series(values=labels, dtype=pl.String)
        kept = frozenset(names.filter(as_labels(names, ()).ne_missing(names)))
        is_boolean = set(labels) <= set(TRUTHS)
        numerals = names.filter(names.cast(pl.Float64, strict=False).is_finite())
        may_hide_numbers = bool(names.str.starts_with("#").any())  # a label may be kept as a hash
        takes_numbers = is_boolean or len(numerals) > 0 or may_hide_numbers
        are_whole = not numerals.str.contains(".", literal=True).any()
        return cls("categorical", kept, has_missing, is_boolean, takes_numbers, are_whole)


@dataclass(frozen=True)
class Reading:
    kind: Kind
    #: What this column, as a reference's, tells of a sample's; nothing if it has no values.
    expectation: Expectation | None
    decimal: str = "."
    #: Whether `decimal` is only for those of its sources that have no usual mark.
    has_mixed_sources: bool = False
    #: Whether false and true are the same values as 0 and 1.
    is_boolean: bool = False
    #: Whether some of the numbers have only that precision, so that all are compared in it.
    is_float32: bool = False
    is_untidy: bool = False
    #: Whether the label 7.0 is 7.
    are_whole: bool = False
    kept: frozenset[str] = frozenset()
    day_formats: tuple[str, ...] = ()
    #: The zone, or the offset from UTC, that most of its times have.
    own_zone: str | None = None
    #: As in `Expectation`.
    zone: str | None = None
    unit: str | None = None
    #: Why its dates cannot be told for sure.
    doubt: str | None = None
    #: What was counted as missing, in words.
    note: str | None = None

    def apply(self, raw: RawColumn) -> Column:
        """A batch as a column of this kind. A value that is not of it is missing."""
        column = raw.text if isinstance(raw, Untyped) else raw
        if self.kind == "numeric":
            usual = raw.decimal if isinstance(raw, Untyped) and self.has_mixed_sources else None
            return self._numbers(column, usual or self.decimal)
        if self.kind == "nested":
            return opaque(len(column))

        import polars as pl

        series = pl.Series(column) if isinstance(column, np.ndarray) else column
        if self.kind == "list":
            gaps = pl.Series(dtype=pl.List(pl.Float32))
            return series if kind_of(series) == "list" else gaps.clear(len(series))
        return self._labels(series) if self.kind == "categorical" else self._times(series)

    def _numbers(self, column: Column, decimal: str) -> Column:
        if not isinstance(column, np.ndarray) and kind_of(column) != "numeric":
            column = self._parsed(column.cast(str), decimal)
        if self.is_float32:
            with np.errstate(over="ignore"):
                return np.asarray(for_counting(column), np.float32)
        return column

    def _parsed(self, text: pl.Series, decimal: str) -> pl.Series:
        from saltus.sources.kinds.labels import TRUTHS, tidied
        from saltus.sources.kinds.numbers import parse_numbers

        if self.is_boolean:
            text = tidied(text).replace(TRUTHS, ("0", "1"))
        return parse_numbers(text, decimal)

    def _labels(self, column: pl.Series) -> pl.Series:
        from saltus.sources.kinds.labels import TRUTHS, as_labels, spelled

        if kind_of(column) == "numeric":
            is_exact = column.dtype.is_integer()
            column = spelled(column if is_exact else type(column)(for_counting(column)))
        elif self.is_untidy or kind_of(column) != "categorical":
            column = for_each_distinct(column, partial(as_labels, kept=self.kept))
        if self.are_whole:
            column = column.cast(str).str.replace(r"^(-?[0-9]+)\.0$", "$1")
        return column.cast(str).replace(("0", "1"), TRUTHS) if self.is_boolean else column

    def _times(self, column: pl.Series) -> pl.Series:
        import polars as pl

        from saltus.sources.kinds.dates import on_clock, parse_times

        if kind_of(column) == "timestamp":
            return on_clock(column, self.zone)
        if not self.day_formats:
            return pl.repeat(None, len(column), dtype=pl.Datetime("us"), eager=True)
        parse = partial(parse_times, day_formats=self.day_formats, zone=self.zone)
        return for_each_distinct(column, parse)


@lru_cache(maxsize=2**14)
def read_label(text: str, kept: frozenset[str]) -> str | None:
    """One label, as a column of them would be read."""
    import polars as pl

    from saltus.sources.kinds.labels import as_labels

    label: str | None = as_labels(pl.Series([text]), kept | ALWAYS_LABELS).item()
    return label
