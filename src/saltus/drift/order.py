"""Work out what a table's order means, from as few of its columns as will tell."""

from collections.abc import Collection, Iterable, Mapping

from saltus.counting.arrangement import Arrangement
from saltus.counting.design import Design
from saltus.counting.histogram import Histogram
from saltus.counting.pilot import draw_subsamples
from saltus.errors import InputError
from saltus.inference.dependence import of_series
from saltus.partitions.axis import Axis
from saltus.partitions.subsample import Subsample
from saltus.sources.columns import UNHASHABLE
from saltus.sources.table import Table

_ROWS = 4096
_MAX_OTHER_COLUMNS = 100


def arrangement_of(
    table: Table,
    design: Design,
    subsamples: Mapping[str, Subsample],
    histograms: Iterable[tuple[Axis, Histogram]],
    skipped: Collection[str],
) -> Arrangement:
    """The arrangement that the counted columns show, and if need be the others.

    Those take a pass of their own. So they are read only if the rows seem dependent, and then only
    if one of them could be what the table is sorted by, or could show that it is in order of time.
    """
    arrangement = Arrangement.of(subsamples)
    others = _other_columns(table, subsamples)
    could_be_sorted = [n for n in others if n not in skipped and table.kinds[n] != "timestamp"]
    could_tell = could_be_sorted or (others and arrangement.sorted_by)
    serial_effects = (of_series(histogram, axis.cells.missing) for axis, histogram in histograms)
    if not (could_tell and any(serial_effects)):
        return arrangement
    try:
        table = table.with_all_columns()
        others = _other_columns(table, subsamples)
        seen = draw_subsamples(table, design, others, _ROWS)
    except InputError:  # a column may have been left out because it cannot be read
        return arrangement
    times = [name for name in others if table.kinds[name] == "timestamp"]
    serial_numbers = [name for name in others if _is_untied_and_whole(seen[name])]
    not_sorts = {*skipped, *serial_numbers} - {design.roles.cluster}
    return arrangement | Arrangement.of(seen, times).without(not_sorts)


def _other_columns(table: Table, counted: Collection[str]) -> list[str]:
    names = [
        name for name, kind in table.kinds.items() if name not in counted and kind not in UNHASHABLE
    ]
    return names[:_MAX_OTHER_COLUMNS]


def _is_untied_and_whole(subsample: Subsample) -> bool:
    return subsample.is_numeric and subsample.is_whole and not len(subsample.ties.values)
