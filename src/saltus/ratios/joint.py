"""Several columns at once: the rows that such estimates work on, and their limits."""

from collections.abc import Collection

from saltus.counting.design import Design
from saltus.counting.row_sample import RowSample
from saltus.errors import InputError
from saltus.ratios.vectors import MAX_DIMENSIONS
from saltus.sources.table import Table

MAX_COLUMNS = 200
MAX_ROWS = 2**17
MIN_ROWS = 20
_MAX_VALUES = 2**22


def joint_rows(table: Table, design: Design, names: Collection[str], width: int = 0) -> RowSample:
    """The bounded sample of rows that joint estimates work on, if they have `width` columns."""
    width = width or len(names)
    if width > MAX_COLUMNS:
        raise InputError(
            f"a joint estimate takes up to {MAX_COLUMNS} columns, and a comparison of plain arrays "
            f"up to {MAX_DIMENSIONS:,}; choose among these {width:,}"
        )
    rows = RowSample.draw(table, design, names, min(MAX_ROWS, _MAX_VALUES // max(width, 1)))
    if names and len(rows) < MIN_ROWS:
        raise InputError(
            f"learning from whole rows needs at least {MIN_ROWS} rows a side; got {len(rows)}"
        )
    return rows
