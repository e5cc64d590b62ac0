"""The charts and the tables of bins that a page shows beside a report's record."""

from saltus.drift.results import Compared
from saltus.inference.charts import chart_of_regions
from saltus.render.chart import Chart
from saltus.render.records import VERDICTS, Exhibits

_MOST_IN_GROUPS = 4000  # charts, each of which takes about 2 kB and 2 ms


def exhibits_of(
    columns: list[Compared], joint: Compared | None, groups: list[list[Compared]]
) -> Exhibits:
    """Of very many groups and columns, the gravest results get charts."""
    in_groups = [(place, result) for place, group in enumerate(groups) for result in group]
    in_groups.sort(key=lambda one: (-VERDICTS.index(one[1].verdict), -one[1].psi))
    return Exhibits(
        charts={result.name: result.chart() for result in columns},
        bins={result.name: result.bin_rows() for result in columns},
        joint=_joint_charts(joint) if joint else [],
        in_groups={
            (result.name, place): result.chart() for place, result in in_groups[:_MOST_IN_GROUPS]
        },
    )


def _joint_charts(joint: Compared) -> list[Chart]:
    """Where the result's own chart is of the columns' parts, its regions need another."""
    return [joint.chart(), chart_of_regions(joint.regions)] if joint.columns else [joint.chart()]
