"""Numbers as people write them."""

import polars as pl

_EXPONENT = r"(?:[eE][-+]?\d+)?"
_SIGNS_AND_SPACES = {
    "\N{MINUS SIGN}": "-",
    "\N{NO-BREAK SPACE}": " ",
    "\N{NARROW NO-BREAK SPACE}": " ",
    "\N{THIN SPACE}": " ",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
}
#: Such a number means one thing with a decimal point, and another with a decimal comma.
EITHER_MARK = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


def _pattern(mark: str, groups: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{groups}' ]\d{{2,3}})*[{groups}' ]\d{{3}})"
    return rf"^[-+]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+){_EXPONENT}$"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def parse_numbers(text: pl.Series, decimal: str) -> pl.Series:
    """Cells as numbers, or null where they are none. `decimal` settles only the unclear ones."""
    plain = text if decimal == "." else text.str.replace_many({",": ".", ".": ","})
    values = plain.cast(pl.Float64, strict=False)
    if values.null_count() == text.null_count():
        return values
    rows = (values.is_null() & text.is_not_null()).arg_true()
    cells = text.gather(rows).str.strip_chars()
    other = "," if decimal == "." else "."
    for reading in (parse_styled(cells, decimal), parse_styled(cells, other)):
        values = values.scatter(rows, values.gather(rows).fill_null(reading))
    return values


def parse_styled(cells: pl.Series, decimal: str) -> pl.Series:
    """Stripped cells as numbers with this decimal mark, and any thousands, currency or per cent."""
    cells = cells.str.replace_many(_SIGNS_AND_SPACES)
    divisors = cells.str.ends_with("%").cast(pl.Float64) * 99 + 1
    cells = cells.str.replace(r"^'| ?%$| ?\p{Sc} ?", "")
    cells = cells.str.replace(r"^\((.*)\)$|^(.*\d)-$", "-$1$2")  # an accountant's negatives
    digits = cells.str.replace_all(r"[,' ]" if decimal == "." else r"[.' ]", "")
    values = digits.str.replace(",", ".").cast(pl.Float64, strict=False) / divisors
    is_number = cells.str.contains(_PATTERNS[decimal]) | values.is_infinite()
    return values.set(~is_number.fill_null(False), None)
