"""From a table and the roles of its columns to a checked design."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate

from saltus.counting.design import Design, Roles, Rows
from saltus.counting.executors import execute
from saltus.counting.periods import find_period
from saltus.counting.segments import Segmentation
from saltus.counting.weights import MAX_COUNTED_ROWS
from saltus.errors import InputError, InputTypeError
from saltus.sources.columns import COUNTABLE, DESCRIPTIONS, UNHASHABLE
from saltus.sources.table import Table


def design_of(
    table: Table, side: str, roles: Roles, segmentation: Segmentation | None = None
) -> Design:
    """The design of a table, which errors call `side`. Counts are read once, for their sum."""
    for role, name in roles.named.items():
        kind = table.kinds[name]
        if kind in UNHASHABLE or (role != "cluster" and kind != "numeric"):
            wanted = "keys, such as numbers or text" if role == "cluster" else "numbers"
            raise InputTypeError(f"the {side}'s {role} must be {wanted}; got {DESCRIPTIONS[kind]}")
    if roles.counts is None:
        return Design(table.rows, roles, segmentation, side=side)

    plan = _SizesPlan(Design(table.rows, Roles(counts=roles.counts), side=side), [roles.counts])
    starts, sizes = zip(*execute(plan, table)[roles.counts], strict=True)
    *before, total = accumulate(sizes, initial=0)
    if not 0 < total <= MAX_COUNTED_ROWS:
        raise InputError(f"the {side}'s counts must add up to between 1 and 1e14; got {total:,}")
    return Design(total, roles, segmentation, dict(zip(starts, before, strict=True)), side)


def segmentation_of(
    table: Table, by: Sequence[str], every: str | None = None, date_format: str | None = None
) -> Segmentation | None:
    """Segments by these columns, with the one that holds dates cut into periods of `every`."""
    if not by:
        return None
    period = find_period(table, by, every, date_format)
    for name in by:
        kind = table.kinds[name]
        if kind not in COUNTABLE and not (period and name == period.column):
            raise InputError(
                f"by: column {name!r} holds {DESCRIPTIONS[kind]}, so convert it to numbers or to "
                "strings"
            )
    return Segmentation(tuple(by), period)


@dataclass(frozen=True)
class _SizesPlan:
    """List each batch's first row, and how many rows the batch stands for."""

    design: Design
    columns: Collection[str]

    def summarise(self, name: str, rows: Rows) -> list[tuple[int, int]]:
        return [(rows.start, rows.size)]
