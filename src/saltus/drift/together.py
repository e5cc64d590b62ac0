"""What a report learns from whole rows: the joint result, the leading columns and the impact."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from saltus.attribution.impact import Side, estimate_impact
from saltus.attribution.leading import Search
from saltus.attribution.relations import describe_relation
from saltus.attribution.task import Task
from saltus.basics.compute import serial_blas
from saltus.counting.row_sample import RowSample
from saltus.counting.segments import Key, Segmentation, label_of
from saltus.drift.report import Report
from saltus.drift.results import Compared
from saltus.drift.verdicts import judge_jointly
from saltus.errors import InputError
from saltus.partitions.subsample import spread_rows
from saltus.ratios.joint import MIN_ROWS
from saltus.ratios.samples import TwoSamples
from saltus.render.records import CHANGES
from saltus.sources import progress

_EXPLAINED_ROWS = 2**15


@dataclass(frozen=True, eq=False)
class Together:
    """A bounded sample of each side's rows, under the reference's names."""

    sample: RowSample
    reference: RowSample
    dependence: str
    #: Says how a label of a column may be shown.
    spell: Callable[[str, str], str]
    task: Task | None = None

    def jointly(self, report: Report) -> Compared:
        joint = judge_jointly(self._graded(report), self.reference, self.dependence)
        regions = []
        for region in joint.regions:
            clauses = (
                replace(one, category=self.spell(one.column, one.category))
                if one.column is not None and one.category is not None
                else one
                for one in region.clauses
            )
            regions.append(replace(region, clauses=tuple(clauses)))
        return replace(joint, regions=regions)

    def explained(self, report: Report) -> Report:
        """The report with its leading columns, and with what each other changed one follows."""
        sample, reference = (
            side.take(spread_rows(len(side), _EXPLAINED_ROWS))
            for side in (self._graded(report), self.reference)
        )
        columns = {one.name: one for one in report.compared}
        changed = {name: one.kl for name, one in columns.items() if one.verdict in CHANGES}
        if not sample.columns:  # text and vectors follow nothing
            return replace(report, leading=list(changed), is_explained=True)
        if min(len(sample), len(reference)) < MIN_ROWS:
            raise InputError(f"explain needs at least {MIN_ROWS} rows a side")
        samples = TwoSamples.of(sample, reference, self.dependence, np.random.default_rng(0))
        searched = samples.sides[0].columns
        with serial_blas():
            search = Search(
                samples,
                {name: kl for name, kl in changed.items() if name in searched},
                self.task.prediction if self.task else None,
            )
            found = search.run()
            for group in found.leaders:
                for name in group:
                    # Its twins moved with it, unless what changed is their relation.
                    twins = () if name in found.hidden else group
                    among = [n for n in searched if n not in (*found.downstream_of(name), *twins)]
                    relation = describe_relation(
                        search.regressions, name, among, partial(self.spell, name)
                    )
                    columns[name] = replace(
                        columns[name],
                        leads_with=[other for other in group if other != name],
                        relation=relation,
                        relation_psi=found.hidden.get(name),
                    )
        for name, account in found.followers.items():
            follows = [one for one in account.given if one in changed] or list(account.given)
            columns[name] = replace(columns[name], follows=follows, accounted=account.share)
        leading = [
            n for n in columns if n in found.hidden or (n in changed and n not in found.followers)
        ]
        return replace(report, results=report.results | columns, leading=leading, is_explained=True)

    def with_impact(self, report: Report, figures: Sequence[dict[str, float]] = ()) -> Report:
        """`figures` are those of the sample and of the reference, if more rows have given them."""
        if self.task is None:
            return report
        if not self.sample.columns.keys() - {self.task.target}:
            raise InputError("target needs a prediction or features, to tell the mix of rows by")
        ours, theirs = figures or map(self.task.measure, (self.sample, self.reference))
        sides = Side(self.sample, ours), Side(self.reference, theirs)
        return replace(report, impact=estimate_impact(self.task, *sides, self.dependence))

    def in_groups(
        self, report: Report, segmentation: Segmentation, baselines: Mapping[Key, list[Key]]
    ) -> Report:
        """With each group explained if the report is, and with its impact, where its rows allow.

        `baselines` has the reference's own keys for each counterpart.
        """
        groups = dict(report.groups)
        keys = [key for key in self.sample.sizes if label_of(key) in groups]
        for done, key in enumerate(keys, 1):
            label = label_of(key)
            own = self._segment(key, baselines.get(segmentation.counterpart(key)))
            if report.is_explained:
                with suppress(InputError):
                    groups[label] = own.explained(groups[label])
            with suppress(InputError):
                groups[label] = own.with_impact(groups[label])
            progress.report("Explaining groups", done / len(keys))
        return replace(report, groups=groups)

    def _segment(self, key: Key, baseline: Collection[Key] | None) -> Together:
        """One of the sample's, against these of the reference's, or else against all of it."""
        reference = self.reference if baseline is None else self.reference.within(baseline)
        return replace(self, sample=self.sample.within([key]), reference=reference)

    def _graded(self, report: Report) -> RowSample:
        names = [name for name in self.sample.columns if isinstance(report.get(name), Compared)]
        return self.sample.select({name: name for name in names})
