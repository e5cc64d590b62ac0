"""The `compare` function."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from saltus.basics import wording
from saltus.counting.designing import design_of, segmentation_of
from saltus.counting.segments import PERIODS, Segmentation
from saltus.drift.audit import Run
from saltus.drift.baseline import header_of, open_reference
from saltus.drift.comparison import Comparison
from saltus.drift.fitting import Screen
from saltus.drift.models import Model, model_columns
from saltus.drift.reference import Reference, wanted_columns
from saltus.drift.report import IGNORED, Report
from saltus.drift.results import Checked, Result, Skipped
from saltus.drift.roles import RoleArgument, RoleOptions, role_notes
from saltus.drift.rules import Rules, RulesArgument
from saltus.drift.sides import Sides
from saltus.errors import InputError, require_choice
from saltus.inference.dependence import DEPENDENCE
from saltus.ratios.joint import MIN_ROWS
from saltus.sources.arguments import Data
from saltus.sources.columns import COUNTABLE
from saltus.sources.inputs import open_table
from saltus.sources.locations import File
from saltus.sources.names import Names, choose_names, default_names, find_names, listed, match_names
from saltus.sources.pairing import pair_columns
from saltus.sources.parts.part import everything
from saltus.sources.table import Table

_NEARLY_ALL = 0.95


def compare(
    sample: Data,
    reference: Data | Reference,
    *,
    columns: Names = None,
    exclude: Names = None,
    weights: RoleArgument = None,
    counts: RoleArgument = None,
    cluster: RoleArgument = None,
    joint: bool = False,
    explain: bool = False,
    target: str | None = None,
    prediction: str | None = None,
    by: Names = None,
    every: str | None = None,
    dependence: str = "auto",
    rules: RulesArgument = None,
) -> Report:
    """Compare each column of a table with the same column of a reference.

    Args:
        sample: A frame, a query, a mapping of columns, a list of records, or paths.
        reference: The same, or a `Reference` or its file.
        columns: Compare only these, even if they look like identifiers.
        exclude: Leave these out.
        weights: A column of relative weights, such as exposures. Like the next two, it applies
            to each side that has it; or give a pair, (the sample's, the reference's).
        counts: A column that says how many rows each row stands for.
        cluster: A column of keys, such as a customer's. Rows that share one are one draw. By
            default it is found, if the table has one.
        joint: Also compare all the columns at once.
        explain: Also find the columns that lead the change, and what each other one follows.
        target: The column that a model predicts, for the report's `impact`. The sample may lack
            it, in all rows or in some.
        prediction: The model's score, label or number for the target.
        by: One column or several. Each segment of the sample is also compared with the same
            segment of the reference or, if that lacks it, with the whole reference.
        every: Group the dates among `by` by "hour", "day", "week" or "month".
        dependence: "auto" allows for serial dependence, repeated rows and a key that it finds;
            "none" treats rows as independent.
        rules: A TOML file, or its content as a mapping, with columns to ignore, declared kinds,
            each column's own limits, and the gate that `Report.check` then applies.

    Returns:
        Each column's result by name, with the verdict on the whole table.

    Raises:
        InputError: If a table cannot be read, or an option does not fit it.

    Examples:
        >>> import saltus
        >>> before = {"size": ["S", "M", "L"], "sold": [120, 300, 80]}
        >>> after = {"size": ["S", "M", "L"], "sold": [280, 150, 70]}
        >>> saltus.compare(after, before, counts="sold")["size"].verdict
        'major'
    """
    require_choice("dependence", dependence, DEPENDENCE)
    if every is not None:
        require_choice("every", every, PERIODS)
        if not listed(by):
            raise InputError("every needs by, the column of dates (--by)")
    options = RoleOptions.of(weights=weights, counts=counts, cluster=cluster)
    parsed_rules = Rules.of(rules)
    explain = explain or parsed_rules.only_leading
    names = {
        "columns": columns,
        "exclude": exclude,
        "by": by,
        "target": target,
        "prediction": prediction,
    }
    recorded: dict[str, Any] = {key: listed(one) or None for key, one in names.items()}
    recorded |= {"weights": weights, "counts": counts, "cluster": cluster, "every": every}
    recorded |= {"joint": bool(joint), "explain": bool(explain), "dependence": str(dependence)}
    needed = [*listed(by), *listed(target), *listed(prediction)]
    sides = _open(sample, reference, columns, exclude, by, needed, options, parsed_rules)
    header = list(dict.fromkeys([*header_of(sides.reference), *sides.sample.kinds]))
    parsed_rules.require_known(header)
    table = sides.sample
    by = find_names(by, table.kinds, "by")
    date_format = sample.date_format if isinstance(sample, File) else None
    segmentation = segmentation_of(table, by, every, date_format)
    shared = _shared_segments(sides.reference, segmentation)
    partners, unpaired = _choose_columns(sides, columns, exclude, by, shared, parsed_rules)

    segmentation = segmentation and replace(segmentation, shared=tuple(shared))
    design = design_of(table, "sample", sides.sample_roles, segmentation)
    screen = Screen(
        is_for_report=True, is_on=columns is None, declared=parsed_rules.kinds_of(partners)
    )
    of_model = model_columns(target, prediction, header_of(sides.reference))
    # A time that makes the periods is not compared, but it may be what tells rows apart.
    to_fit = dict.fromkeys([*partners, *sides.times_among(by)])
    fitted = sides.fitted(
        to_fit, screen=screen, joint=joint or explain, by=list(shared.values()), model=of_model
    )
    are_vectors = fitted.as_vectors is not None and list(partners) == fitted.columns
    if explain or (joint and not are_vectors):
        fitted.rows_for_joint()  # fail before the sample is read
    reference_model = fitted.model_for(of_model)
    sample_model = reference_model and reference_model.in_sample(table, design)
    usually_labelled = reference_model.labelled if reference_model else 0
    if sample_model and sample_model.labelled < _NEARLY_ALL * usually_labelled:
        partners, unpaired = _without_target(sample_model, partners, unpaired)

    comparison = Comparison(table, design, fitted, partners, dependence)
    report = comparison.whole(unpaired, screen)
    notes = role_notes(sides.sample_roles, sides.reference_roles) + report.notes
    notes += [f"sample: {note}" for note in table.notes]
    notes += [f"reference: {note}" for note in fitted.notes]
    notes += reference_model.notes() if reference_model else []
    was_saved = reference_model and not of_model  # and so was not asked for this time
    if was_saved and design.size < MIN_ROWS:
        reference_model = None
        notes.append(f"the impact on the model needs {MIN_ROWS} rows")
    run = Run.of(sample, reference, recorded, parsed_rules)
    report = replace(report, notes=notes, header=header, run=run)
    if segmentation and report.compared:
        report = comparison.with_groups(report, shared)
    if are_vectors and report.compared:
        report, joint = replace(report, joint=comparison.as_vectors()), False
    if not (explain or reference_model or (joint and report.compared)):
        return report.under(parsed_rules)

    of_task = reference_model.partners_in(table) if reference_model else {}
    together = comparison.together(report, of_task)
    if joint:
        report = replace(report, joint=together.jointly(report))
    if reference_model and sample_model:
        together = replace(together, task=reference_model.task)
        report = together.with_impact(report, (sample_model.figures, reference_model.figures))
    if explain:
        report = together.explained(report)
    if segmentation and report.groups and (explain or reference_model):
        baselines = fitted.finer_keys(together.reference.sizes, list(shared.values()))
        report = together.in_groups(report, segmentation, baselines)
    return report.under(parsed_rules)


def _without_target(
    model: Model, partners: dict[str, str], unpaired: list[Result]
) -> tuple[dict[str, str], list[Result]]:
    """A target that has yet to arrive is no broken column."""
    target = model.task.target
    others = [result for result in unpaired if result.name != target]
    if target in partners or len(others) < len(unpaired):
        known = f"only {wording.percent(model.labelled)}" if model.labelled else "none"
        others.append(Skipped(target, f"it is the target, and {known} of the rows have it"))
    return {name: own for name, own in partners.items() if name != target}, others


def _open(
    sample: Data,
    reference: Data | Reference,
    columns: Names,
    exclude: Names,
    by: Names,
    also: list[str],
    options: RoleOptions,
    rules: Rules,
) -> Sides:
    """The reference comes first, since it says how to read the sample."""
    needed = [*options.names, *also]
    named = set(listed(columns)) - set(listed(by))
    base = open_reference(reference, wanted_columns(columns, exclude, needed), named, rules.kinds)
    if isinstance(base, Reference):
        needed += [*base.roles.named.values(), *([base.key.name] if base.key else [])]
        needed += base.model.task.columns if base.model else []
    header = header_of(base)
    is_by_position = header == default_names(len(header))
    wanted = everything if is_by_position else wanted_columns(columns, exclude, needed)
    # Only the reference's kinds are declared outright, so that a change of kind can show.
    labels = [
        name for name, kind in rules.kinds_of(base.expectations).items() if kind == "categorical"
    ]
    expected = base.expectations | {
        n: replace(base.expectations[n], takes_numbers=True) for n in labels
    }
    return Sides.of(open_table(sample, "sample", wanted, expected), base, options)


def _choose_columns(
    sides: Sides,
    columns: Names,
    exclude: Names,
    by: list[str],
    shared: Collection[str],
    rules: Rules,
) -> tuple[dict[str, str], list[Result]]:
    """The sample's name for each chosen column of the reference, and the results of the rest.

    Of the columns in `by`, only those are compared whose segments are `shared` with the reference.
    """
    ours, theirs = sides.sample_columns(listed(columns)), sides.reference_columns(listed(columns))
    pairing = pair_columns(theirs, ours)
    if not pairing.partners:
        notes = "".join(f"; {note}" for note in (*sides.sample.notes, *sides.reference.notes))
        raise InputError(
            "sample and reference have no column in common: the first has "
            f"{ours[:5]}, the second {theirs[:5]}{notes}"
        )
    offered = [*theirs, *pairing.only_in_sample]
    with_roles = [*sides.sample_roles.named.values(), *sides.reference_roles.named.values()]
    chosen = set(choose_names(dict.fromkeys([*offered, *with_roles]), columns, exclude))
    ignored = rules.ignored_of(offered) & chosen
    chosen -= ignored
    unshared = set(by) - set(shared)
    partners = {
        n: own for n, own in pairing.partners.items() if n in chosen and own not in unshared
    }

    results: list[Result] = [Skipped(name, IGNORED) for name in ignored]
    for name in chosen.intersection(pairing.only_in_sample) - set(by):
        if columns is None:
            was_left_out = match_names([name], header_of(sides.reference))
            reason = "left out of the reference" if was_left_out else "new, and only in the sample"
            results.append(Skipped(name, reason))
        else:
            results.append(Checked(name, None, "major", "absent from the reference"))
    for name in chosen.intersection(pairing.only_in_reference):
        results.append(_on_absent(name, sides))
    return partners, results


def _on_absent(name: str, sides: Sides) -> Result:
    """The result of a reference's column that has no partner."""
    reference = sides.reference
    if match_names([name], sides.sample_roles.named.values()):
        return Skipped(name, "it says how the sample's rows count")
    if isinstance(reference, Reference) and name not in reference.marginals | reference.profiles:
        return Skipped(name, reference.ungraded[name])  # a file of version 1 kept nothing of it
    struct = name.rpartition(".")[0]
    why = (
        f", whose {wording.plain(struct)} has no fields"
        if struct and struct in sides.sample.kinds
        else ""
    )
    return Checked(name, reference.kinds.get(name), "major", f"absent from the sample{why}")


def _shared_segments(
    reference: Reference | Table, segmentation: Segmentation | None
) -> dict[str, str]:
    """The reference's name for each column of the segments, periods apart, that it has too."""
    if segmentation is None:
        return {}
    if isinstance(reference, Table):
        shared = match_names(segmentation.fixed_columns, reference.kinds)
        return {own: name for own, name in shared.items() if reference.kinds[name] in COUNTABLE}
    shared = match_names(segmentation.fixed_columns, reference.header)
    needed = list(shared.values())
    if not reference.serves(needed):
        raise InputError(
            f"this reference holds no segments by {' and '.join(map(repr, needed))}; fit it again "
            f"with by={needed!r} (saltus fit --by {','.join(needed)})"
        )
    return dict(sorted(shared.items(), key=lambda names: reference.by.index(names[1])))
