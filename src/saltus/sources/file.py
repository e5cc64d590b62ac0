"""A path, and what to assume where its content is ambiguous."""

import os
from dataclasses import KW_ONLY, dataclass

from saltus.errors import InputError


@dataclass(frozen=True)
class File:
    """A file, glob or folder. A plain path will do unless an error asks for one of these.

    Args:
        separator: The character between fields.
        decimal: "." or ",", for numbers such as 1,234 that could be read either way.
        encoding: Any that Python knows. UTF-8, UTF-16 and Windows-1252 are recognised.
        header_row: The row of the column names, from 1.
        sheet: The name of an Excel sheet. The default is the first that is not a short cover.
        date_format: Such as "%d/%m/%Y", for dates that could be read either way.
    """

    path: str | os.PathLike[str]
    _: KW_ONLY
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    date_format: str | None = None

    def __post_init__(self) -> None:
        if self.separator is not None and len(self.separator.encode()) != 1:
            raise InputError(f"separator must be one ASCII character; got {self.separator!r}")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ','; got {self.decimal!r}")
        if self.header_row is not None and self.header_row < 1:
            raise InputError(f"header_row counts from 1; got {self.header_row}")
        try:
            "a".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"encoding {self.encoding!r} is unknown; try cp1252 or utf-16"
            ) from None

    def __str__(self) -> str:
        return os.fspath(self.path)
