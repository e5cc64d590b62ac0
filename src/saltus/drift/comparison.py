"""A sample counted against a fitted reference, and the reports that follow from those counts."""

from collections.abc import Mapping
from dataclasses import replace

from saltus.basics import wording
from saltus.contents.content import Content
from saltus.counting.arrangement import Arrangement
from saltus.counting.design import Design, Roles
from saltus.counting.histogram import Histogram
from saltus.counting.keys import KeyColumn, is_usable
from saltus.counting.pairs import ColumnCounts, HistogramPair, paired_with, plan_against
from saltus.counting.pilot import SubsamplePlan
from saltus.counting.segments import Key, in_order, label_of
from saltus.counting.uniqueness import Repeats, execute_with_repeats
from saltus.drift.contents import ContentPair, draw_contents
from saltus.drift.fitting import Screen
from saltus.drift.order import arrangement_of
from saltus.drift.privacy import as_shown, label_as_shown
from saltus.drift.reference import Reference
from saltus.drift.report import Report
from saltus.drift.results import Checked, Compared, Result, Skipped
from saltus.drift.sample_checks import SampleChecks
from saltus.drift.screening import REPEATED_KEY
from saltus.drift.structure import Structure
from saltus.drift.together import Together
from saltus.drift.verdicts import (
    ALL_COLUMNS,
    alone,
    correct_for_many,
    judge_column,
    judge_view,
    ranked,
)
from saltus.inference.measures import MEASURES, Measure
from saltus.inference.views import View
from saltus.ratios.joint import joint_rows
from saltus.render.records import CHANGES, VERDICTS
from saltus.render.sentences import some_of
from saltus.sources import progress
from saltus.sources.columns import COUNTABLE, UNHASHABLE
from saltus.sources.names import match_names
from saltus.sources.table import Table

_ROWS_OF_KEY = 4096


class Comparison:
    def __init__(
        self,
        table: Table,
        design: Design,
        reference: Reference,
        partners: dict[str, str],
        dependence: str,
    ) -> None:
        """`partners` has the table's name for each of the reference's columns to compare."""
        self._table = table
        self._reference = reference
        self._partners = partners
        by = design.segmentation.columns if design.segmentation else ()
        self._of_segments = {name for name, own in partners.items() if own in by}

        # The key is taken on trust and checked while counting, so that one pass is enough.
        has_given_cluster = bool(design.roles.cluster or reference.roles.cluster)
        is_key_sought = dependence == "auto" and not has_given_cluster
        key, own_key = _key_in(table, reference.key if is_key_sought else None)
        keyed = replace(design, roles=replace(design.roles, cluster=own_key)) if own_key else design
        self._checks = SampleChecks(table, keyed, reference, partners)
        self._counted, self._repeats, is_key_usable = self._count(keyed, own_key)
        self._design = keyed if is_key_usable else design

        pairs = {name: column.whole for name, column in self._counted.items()}
        arrangement = self._arrangement() if dependence == "auto" else Arrangement()
        self._structure = Structure.of(
            pairs,
            (arrangement, reference.arrangement),
            key if is_key_usable else None,
            has_given_cluster,
            dependence,
        )
        is_serial = self._structure.sample.is_serial
        self._contents = draw_contents(table, self._design, reference.contents, partners, is_serial)

    def view(self, name: str, measure: Measure) -> View | None:
        """The result for a column of text or lists; None for any other."""
        return (
            self._contents[name].view(self._structure, measure) if name in self._contents else None
        )

    def pair(self, name: str) -> HistogramPair | None:
        """One column's histograms, ready for inference; None if it could not be counted."""
        if name not in self._counted:
            return None
        return self._structure.prepare(name, self._counted[name].whole)

    def whole(self, others: list[Result], screen: Screen) -> Report:
        """The report on the sample as a whole, with the results of columns that have no partner."""
        reference, key = self._reference, self._structure.key
        for name, counted in self._counted.items():
            is_personal = name in reference.personal
            self._counted[name] = as_shown(counted, reference.as_saved(name), is_personal)

        ungraded = reference.ungraded
        if key and key.is_identifier and screen.allows_skipping(key.name):
            ungraded.setdefault(key.name, REPEATED_KEY)
        results = [*others, *self._checks.of_given_cluster(self._repeats)]
        for done, name in enumerate(self._partners, 1):
            if name in ungraded:
                results.append(self._ungraded(name, ungraded[name]))
            elif pair := self.pair(name):
                results.append(self._judge(name, pair, self._notes_on_reading(name)))
            else:
                results.append(self._checks.retyped(name))
            progress.report("Comparing columns", done / len(self._partners))

        return Report(
            self._corrected(results),
            self._design.size,
            reference.rows,
            duplicates=self._checks.of_rows(self._repeats),
            cluster=self._name_of_cluster(),
            notes=self._structure.notes() + self._checks.notes(),
        )

    def with_groups(self, whole: Report, shared: Mapping[str, str]) -> Report:
        """The report with one for each segment. Those are one family of tests, apart from its own.

        `shared` has the reference's name for each column of the segments that it holds too.
        """
        segmentation = self._design.segmentation
        assert segmentation is not None
        names = [result.name for result in whole.compared if result.name in self._counted]
        contents = {
            n: one for n, one in self._contents.items() if isinstance(whole.get(n), Compared)
        }
        by = list(shared.values())
        sizes, reference_sizes = self._segment_sizes(names, by)
        names = [name for name in names if name not in self._of_segments]
        keys = in_order(sizes)
        counterparts = {key: segmentation.counterpart(key) for key in keys}
        baselines = {n: self._reference.segments_of(n, by) for n in names}
        in_reference = set(reference_sizes)
        within = self._structure.within_segments([*segmentation.columns, *shared.values()])

        groups = {}
        for key, counterpart in counterparts.items():
            is_matched = counterpart in in_reference
            structure = (
                within if is_matched else replace(within, reference=self._structure.reference)
            )
            results: list[Result] = []
            for name in names:
                counted = self._counted[name]
                baseline = baselines[name][counterpart] if is_matched else counted.whole.reference
                pair = structure.prepare(name, counted.segment(key, baseline))
                results.append(self._judge(name, pair, notes=[]))
            for name, content in contents.items():
                finer = self._reference.finer_keys(content.reference.rows.sizes, by)
                results.append(content.segment(key, finer.get(counterpart)).judge(name, structure))
            rows = sizes[key], reference_sizes.get(counterpart, self._reference.rows)
            report = Report(correct_for_many(results, family=len(keys)), *rows)
            groups[label_of(key)] = replace(report, against="segment" if is_matched else "whole")
            progress.report("Comparing groups", len(groups) / len(keys))

        notes = list(whole.notes)
        unshared = [name for name in segmentation.fixed_columns if name not in shared]
        if shared and unshared:
            notes.append(
                f"the reference has no {wording.plain(' or '.join(unshared))}, so segments are "
                f"matched by {wording.plain(' and '.join(shared))} alone"
            )
        absent = in_reference - set(counterparts.values())
        if absent and absent != in_reference:
            labels = [label_of(key) for key in in_order(absent)]
            notes.append(f"the sample has nothing in the reference's {some_of(labels)}")
        results = list(whole.values())
        unmatched = sum(one.sample_rows for one in groups.values() if one.against == "whole")
        if shared and 2 * unmatched > whole.sample_rows:
            results = [result for result in results if result.name not in self._of_segments]
            share = wording.percent(unmatched / whole.sample_rows)
            reason = f"{share} of the sample is in segments that the reference lacks"
            results.append(Checked(" and ".join(shared.values()), None, "major", reason))
        whole = replace(whole, results=ranked(results))
        return replace(whole, by=segmentation.name, groups=groups, notes=notes)

    def as_vectors(self) -> Compared:
        """The result for the rows of a wide array."""
        structure, vectors = self._structure, self._reference.as_vectors
        assert vectors is not None
        names, is_serial = self._partners.values(), structure.sample.is_serial
        drawn = Content.of_columns(self._table, self._design, names, is_serial)
        view = ContentPair(drawn, vectors).view(structure, MEASURES["kl"])
        return alone(judge_view(ALL_COLUMNS, "vector", view))

    def together(self, whole: Report, also: Mapping[str, str]) -> Together:
        """Rows of the compared columns, and `also` of these, given with the sample's names."""
        structure = self._structure
        counted = [name for name in self._counted if name not in self._of_segments]
        counted = [name for name in counted if isinstance(whole[name], Compared)]
        partners = {name: self._partners[name] for name in counted} | dict(also)
        sample = joint_rows(self._table, self._design, partners.values()).select(partners)
        reference = self._reference.rows_for_joint()
        return Together(
            sample.arranged(structure.is_clustered, structure.sample.is_serial),
            reference.arranged(structure.is_clustered, structure.reference.is_serial),
            "auto" if structure.is_sought else "none",
            lambda name, label: label_as_shown(label, self._counted[name].whole),
        )

    def _count(
        self, design: Design, key: str | None
    ) -> tuple[dict[str, ColumnCounts], Repeats, bool]:
        """Each column's counts, the sample's repeats, and False if its `key` proves unusable."""
        table, checks, fitted = self._table, self._checks, self._reference.marginals
        marginals = {own: fitted[name] for name, own in self._partners.items() if name in fitted}
        of_columns = plan_against(table, design, marginals)
        of_key = SubsamplePlan(design, [key] if key else [], _ROWS_OF_KEY)
        (counts, keys), repeats = execute_with_repeats(
            (of_columns, of_key), table, checks.columns, checks.row_keys
        )
        counted = paired_with(marginals, counts, table, design)
        renamed = {name: counted[own] for name, own in self._partners.items() if own in counted}
        return renamed, repeats, not key or is_usable(keys[key])

    def _corrected(self, results: list[Result]) -> dict[str, Result]:
        """A column that makes the segments is among them only if their mix has changed."""
        graded = correct_for_many(results, family=1)
        unchanged = {name for name, result in graded.items() if result.verdict not in CHANGES}
        if hidden := self._of_segments & unchanged:
            return correct_for_many([one for one in results if one.name not in hidden], family=1)
        return graded

    def _name_of_cluster(self) -> str | None:
        key = self._structure.key
        given = self._design.roles.cluster or self._reference.roles.cluster
        name = key.name if key else given
        is_named = self._structure.is_clustered and name != Roles.name_of_added("cluster")
        return name if is_named else None

    def _arrangement(self) -> Arrangement:
        """The sample's, with the columns that were counted under the reference's names."""
        subsamples = {self._partners[n]: counted.subsample for n, counted in self._counted.items()}
        subsamples = {
            n: one for n, one in subsamples.items() if self._table.kinds[n] not in UNHASHABLE
        }
        histograms = ((one.whole.axis, one.whole.sample) for one in self._counted.values())
        skipped = [self._partners.get(name, name) for name in self._reference.ungraded]
        arrangement = arrangement_of(self._table, self._design, subsamples, histograms, skipped)
        return arrangement.renamed({own: name for name, own in self._partners.items()})

    def _segment_sizes(
        self, names: list[str], by: list[str]
    ) -> tuple[dict[Key, int], dict[Key, int]]:
        """The rows in each of the sample's segments, and of the reference's `by` some columns."""
        if names:
            in_reference = self._reference.segments_of(names[0], by)
            return _with_weight(self._counted[names[0]].segments), _with_weight(in_reference)
        pair = next(iter(self._contents.values()))
        sizes = pair.reference.rows.sizes
        finer = self._reference.finer_keys(sizes, by)
        return pair.sample.rows.sizes, {key: sum(sizes[one] for one in finer[key]) for key in finer}

    def _judge(self, name: str, pair: HistogramPair, notes: list[str]) -> Compared | Skipped:
        is_present = pair.axis.cells.is_present
        if not (pair.sample.sums[is_present].any() or pair.reference.sums[is_present].any()):
            return Skipped(name, "no values on either side")
        kind = self._reference.kinds.get(name, self._table.kinds[self._partners[name]])
        return judge_column(name, "numeric" if kind == "numeric" else "categorical", pair, notes)

    def _notes_on_reading(self, name: str) -> list[str]:
        found = {
            "sample": self._table.column_notes.get(self._partners[name]),
            "reference": self._reference.column_notes.get(name),
        }
        return [f"in the {side}, {note}" for side, note in found.items() if note]

    def _ungraded(self, name: str, what: str) -> Result:
        """The result of a column's checks; or of its contents, unless the checks show more."""
        if name not in self._contents:
            return self._checks.of_column(name, what, self._repeats)
        result = self._contents[name].judge(name, self._structure)
        profile = self._reference.profiles.get(name)
        if profile and profile.kind != self._table.kinds[self._partners[name]]:
            return result  # vectors are read alike from lists and from text
        checked = self._checks.of_column(name, what, self._repeats)
        if checked.verdict not in CHANGES or not isinstance(result, Compared):
            return checked if checked.verdict in CHANGES else result
        is_graver = VERDICTS.index(alone(result).verdict) > VERDICTS.index(checked.verdict)
        return result if is_graver else checked


def _key_in(table: Table, key: KeyColumn | None) -> tuple[KeyColumn | None, str | None]:
    """The reference's key and the sample's name for it. If that lacks it, it must be certain."""
    own = match_names([key.name], table.kinds).get(key.name) if key else None
    if own is not None and table.kinds[own] in COUNTABLE:
        return key, own
    return key if key and key.is_certain else None, None


def _with_weight(segments: Mapping[Key, Histogram]) -> dict[Key, int]:
    return {key: histogram.rows for key, histogram in segments.items() if histogram.has_weight}
