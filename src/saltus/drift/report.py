"""What `compare` returns."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

from saltus.attribution.impact import Impact
from saltus.basics import wording
from saltus.drift.audit import Run
from saltus.drift.gate import failures, impact_failures
from saltus.drift.results import Checked, Compared, Result, Skipped
from saltus.drift.rules import LEVELS, Rules, RulesArgument
from saltus.drift.verdicts import ranked, with_limits
from saltus.errors import DriftError, InputError, require_choice
from saltus.render.records import CHANGES, VERDICTS
from saltus.sources.columns import COUNTABLE
from saltus.storage.atomic import write_atomically

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

IGNORED = "ignored by the rules"
_FEWEST_ROWS = 20  # for the checks to pass a sample that has no graded column


@dataclass(frozen=True, repr=False, eq=False)
class Report(Mapping[str, Result]):
    """Each column's result by name: broken data first, then the gravest verdict.

    Attributes:
        sample_rows, reference_rows: The numbers of rows, or the sums of their counts.
        duplicates: A finding, if the sample has more duplicate rows than the reference explains.
        joint: All compared columns at once, if that was asked for.
        leading: With `explain`, the columns that changed of themselves.
        impact: With `target`, each of the model's figures by name, such as "accuracy".
        by: The columns or the period that group the sample's rows.
        groups: A report for each of those groups, by its label.
        against: For a group, "segment" if it was compared with the same segment of the
            reference, and otherwise "whole".
        cluster: The key whose rows were taken for one draw, whether it was given or found.
        notes: How the rows were counted, and what the file readers left out.
        run: The names of both sources, the options, the time and the version; None for a group.

    Examples:
        >>> import numpy as np, saltus
        >>> rng = np.random.default_rng(0)
        >>> before = {"age": rng.normal(40, 10, 2000), "income": rng.lognormal(10, 1, 2000)}
        >>> after = {"age": rng.normal(50, 10, 2000), "income": rng.lognormal(10, 1, 2000)}
        >>> report = saltus.compare(after, before)
        >>> report.verdict, report.changed, report["income"].verdict
        ('major', ['age'], 'stable')
    """

    results: dict[str, Result]
    sample_rows: int
    reference_rows: int
    duplicates: Checked | None = None
    joint: Compared | None = None
    leading: list[str] = field(default_factory=list)
    is_explained: bool = False
    impact: dict[str, Impact] = field(default_factory=dict)
    by: str | None = None
    groups: dict[str, Report] = field(default_factory=dict)
    against: Literal["whole", "segment"] = "whole"
    cluster: str | None = None
    notes: list[str] = field(default_factory=list)
    #: The names of all columns of both tables, and the rules that the report was made under.
    header: list[str] = field(default_factory=list)
    rules: Rules = field(default_factory=Rules)
    run: Run | None = None

    def __getitem__(self, name: str) -> Result:
        return self.results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    @property
    def compared(self) -> list[Compared]:
        """The results that have figures, which leaves out checked and skipped columns."""
        return [result for result in self.values() if isinstance(result, Compared)]

    @property
    def changed(self) -> list[str]:
        """The names of the columns that changed: the broken ones, then the largest change first."""
        return [name for name, result in self.items() if result.verdict in CHANGES]

    @property
    def problems(self) -> list[Checked]:
        """The findings of broken data, such as an absent column or duplicate rows."""
        checked = [
            result for result in (self.duplicates, *self.values()) if isinstance(result, Checked)
        ]
        return [result for result in checked if result.finding]

    @property
    def verdict(self) -> str:
        """The gravest verdict, those on the joint result and the groups included."""
        verdicts = [result.verdict for result in self.compared]
        verdicts += filter(None, (result.relation_verdict for result in self.compared))
        verdicts += [problem.verdict for problem in self.problems]
        verdicts += [group.verdict for group in self.groups.values()]
        if self.joint:
            verdicts.append(self.joint.verdict)
        return max(verdicts, key=VERDICTS.index, default="stable")

    def check(self, fail_on: str | None = None, rules: RulesArgument = None) -> None:
        """Pass in silence, or raise with the findings. So it serves as an assertion in a test.

        The gate fails on any verdict as grave as `fail_on`, and on a column that is unclear if
        its PSI may be that grave.

        Args:
            fail_on: "unclear", "minor", "moderate" or "major". The default is that of the rules,
                or else "moderate".
            rules: A TOML file, or its content as a mapping. The default is those of `compare`.

        Raises:
            DriftError: If the gate fails.
            InputError: If a rule is misspelt, or no column could be compared.

        Examples:
            >>> import saltus
            >>> saltus.compare({"a": [1, 2] * 90}, {"a": [1, 2] * 90, "b": [3, 4] * 90}).check()
            Traceback (most recent call last):
            saltus.errors.DriftError: the data has failed its gate:
              b is major: absent from the sample
        """
        team = self.rules if rules is None else Rules.of(rules)
        level = (team.fail_on or "moderate") if fail_on is None else fail_on
        require_choice("fail_on", level, LEVELS)
        report = self.under(team)

        findings = []
        if self.sample_rows < team.min_rows:
            rows = wording.plural(self.sample_rows, "row")
            findings.append(f"the sample has {rows}, and the rules ask for {team.min_rows:,}")
        if not report.compared and self.sample_rows < min(_FEWEST_ROWS, self.reference_rows):
            findings.append(f"the sample has too few rows to check: {self.sample_rows}")
        duplicates = {"the table": report.duplicates} if report.duplicates else {}
        joint = {"the joint result": report.joint} if report.joint else {}
        team.require_answered(report.is_explained, report.impact)
        findings += impact_failures(report.impact, team.impact)
        for results in (duplicates, report, joint):
            findings += failures(results, level, team.only_leading)
        for label, group in report.groups.items():
            lines = [
                *impact_failures(group.impact, team.impact, is_group=True),
                *failures(group, level, team.only_leading, is_group=True),
            ]
            findings += [f"in {wording.quoted(label)}, {line}" for line in lines]
        if findings:
            raise DriftError(findings)
        if all(isinstance(result, Skipped) for result in report.values()):
            raise InputError("no column could be compared, so the gate cannot pass")

    def under(self, rules: Rules) -> Report:
        """This report without the columns that the rules ignore, and graded by their limits."""
        if rules == self.rules:
            return self
        if self.header:
            rules.require_known(self.header)
        results = dict(self.results)
        for name, kind in rules.kinds_of(results).items():
            _require_kind(results[name], kind, rules.origin)
        for name, limits in rules.limits_of(results).items():
            if isinstance(result := results[name], Compared):
                results[name] = with_limits(result, limits)
        results |= {name: Skipped(name, IGNORED) for name in rules.ignored_of(results)}
        groups = {label: group.under(rules) for label, group in self.groups.items()}
        leading = [name for name in self.leading if isinstance(results[name], Compared)]
        results = ranked(results.values())
        return replace(self, results=results, groups=groups, leading=leading, rules=rules)

    def to_history(self, folder: str | os.PathLike[str], label: str | None = None) -> None:
        """Keep the results as one Parquet file in a folder, which `saltus history` shows.

        Args:
            folder: It is made if need be.
            label: A run with the same label is replaced. If it is a date, such as "2027-01-31",
                it dates the run too. The default is the present moment.
        """
        from saltus.drift.history import record_run

        record_run(folder, self.to_dict(), label)

    def to_dict(self) -> dict[str, Any]:
        """The report as strict JSON values."""
        return {
            "verdict": self.verdict,
            "problems": [
                {"name": one.name, "verdict": one.verdict, "reason": one.reason}
                for one in self.problems
            ],
            "sample_rows": self.sample_rows,
            "reference_rows": self.reference_rows,
            "against": self.against,
            "changed": self.changed,
            "columns": [result.to_dict() for result in self.values()],
            "duplicates": self.duplicates.to_dict() if self.duplicates else None,
            "joint": self.joint.to_dict() if self.joint else None,
            "leading": self.leading if self.is_explained else None,
            "impact": {name: one.to_dict() for name, one in self.impact.items()},
            "by": self.by,
            "groups": [{"group": label} | group.to_dict() for label, group in self.groups.items()],
            "cluster": self.cluster,
            "notes": self.notes,
            "run": self.run.to_dict(len(self.compared)) if self.run else None,
        }

    def to_frame(self) -> pl.DataFrame:
        """A Polars frame with a row for each column or, given `by`, each group and column."""
        import polars as pl

        if self.groups:
            return pl.concat(
                group.to_frame().select(
                    pl.lit(label).alias("group"), pl.all(), against=pl.lit(group.against)
                )
                for label, group in self.groups.items()
            )

        schema = {
            **dict.fromkeys(["name", "kind", "verdict"], pl.String),
            **dict.fromkeys(
                ["kl", "low", "high", "psi", "ks", "wasserstein", "p_value"], pl.Float64
            ),
            "lower_bound": pl.Boolean,
            **dict.fromkeys(["where", "reason"], pl.String),
        }
        rows = []
        for result in filter(None, [self.duplicates, *self.values()]):
            record = result.to_dict()
            record["low"], record["high"] = record["interval"] or (None, None)
            record["where"] = result.regions[0].change if result.regions else None
            rows.append([record.get(key) for key in schema])
        return pl.DataFrame(rows, schema, orient="row")

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """The report as one page that makes no requests.

        Args:
            path: A file to write it to as well, which is replaced whole or not at all.

        Returns:
            The page's HTML.
        """
        from saltus.drift.exhibits import exhibits_of
        from saltus.render.page import report_page

        groups = [group.compared for group in self.groups.values()]
        page = report_page(self.to_dict(), exhibits_of(self.compared, self.joint, groups))
        if path is not None:
            write_atomically(path, page.encode())
        return page

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each column's KL with its interval or, given `by`, a heat map of the groups.

        Args:
            ax: The Matplotlib axes to draw on. The default is a new figure.

        Returns:
            The axes.
        """
        from saltus.render.report_plot import plot_report

        return plot_report(self.to_dict(), ax)

    def _repr_html_(self) -> str:
        from saltus.render.page import report_fragment

        return report_fragment(self.to_dict())

    def __repr__(self) -> str:
        from saltus.render.terminal import report_text

        return report_text(self.to_dict())


def _require_kind(result: Result, declared: str, origin: str) -> None:
    """A kind says how a column is read, so it cannot be changed afterwards."""
    if isinstance(result, Skipped) or (isinstance(result, Checked) and result.finding):
        return
    is_graded = isinstance(result, Compared)
    if is_graded != (declared in COUNTABLE) or (is_graded and result.kind != declared):
        raise InputError(
            f"{origin} declares {result.name!r} to be {declared}, but it was not read so; give the "
            "rules to compare too, and to fit if the reference is saved"
        )
