"""Numbers and missing values as people write them."""

from contextlib import suppress
from functools import lru_cache

import polars as pl

# Matched whatever their case, but in a column of labels "none" may be an answer like any other.
MISSING = frozenset({
    "", "na", "n/a", "n.a.", "nan", "null", "none", "nil", "missing", "<na>", "nat", "\\n",
    "#n/a", "#na", "(null)", "(blank)", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", ".",
})  # fmt: skip
_EXPONENT = r"(?:[eE][-+]?\d+)?"


def _pattern(mark: str, groups: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{groups}' ]\d{{2,3}})*[{groups}' ]\d{{3}})"
    return rf"^[-+]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+){_EXPONENT}$|^[-+]?(?i:inf|infinity)$"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_LABEL = pl.first().str.strip_chars().str.normalize("NFC")
_LOWER = _LABEL.str.to_lowercase()
_TIDY = (
    pl.when(_LOWER.is_in(["true", "false"]))
    .then(_LOWER)
    .when(~_LOWER.is_in(MISSING) | (_LABEL == "none"))
    .then(_LABEL)
)


def is_blank(cells: pl.Series) -> pl.Series:
    """Which stripped cells stand for a missing value."""
    return cells.str.to_lowercase().is_in(MISSING).fill_null(True)


def parse_numbers(cells: pl.Series, decimal: str) -> pl.Series:
    """Stripped cells as numbers with this decimal mark, or null where they are not."""
    cells = cells.str.replace_many(
        {"\N{MINUS SIGN}": "-", "\N{NO-BREAK SPACE}": " ", "\N{NARROW NO-BREAK SPACE}": " "}
        | {"\N{THIN SPACE}": " ", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
    )
    divisors = cells.str.ends_with("%").cast(pl.Float64) * 99 + 1
    cells = cells.str.replace(r"^'| ?%$| ?\p{Sc} ?", "").str.replace(
        r"^\((.*)\)$|^(.*\d)-$", "-$1$2"
    )
    digits = cells.str.replace_all(r"[,' ]" if decimal == "." else r"[.' ]", "").str.replace(
        ",", "."
    )
    values = digits.cast(pl.Float64, strict=False) / divisors
    return values.set(~cells.str.contains(_PATTERNS[decimal]).fill_null(False), None)


def parse_number(cell: str, decimal: str) -> float | None:
    """One cell as a number, or None if it is missing. Anything else raises a `ValueError`."""
    if cell.strip().lower() in MISSING:
        return None
    if decimal == "." or "." not in cell:
        with suppress(ValueError):
            return float(cell.replace(decimal, "."))
    value = parse_numbers(pl.Series([cell.strip()]), decimal)[0]
    if value is None:
        raise ValueError(cell)
    return float(value)


def tidy_labels(cells: pl.Series) -> pl.Series:
    """Labels without the spaces, Unicode forms and spellings that do not tell them apart."""
    return cells.to_frame().select(_TIDY).to_series()


@lru_cache(maxsize=2**14)
def tidy_label(cell: str) -> str | None:
    label: str | None = tidy_labels(pl.Series([cell.encode(errors="replace").decode()]))[0]
    return label
