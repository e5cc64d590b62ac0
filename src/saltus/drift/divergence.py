"""The `divergence` function."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from saltus.basics.arrays import Array
from saltus.counting.arrangement import Arrangement
from saltus.counting.design import Design
from saltus.counting.designing import design_of
from saltus.counting.histogram import Histogram
from saltus.counting.marginals import count_marginal
from saltus.counting.pairs import HistogramPair, count_against
from saltus.drift.comparison import Comparison
from saltus.drift.fitting import Screen
from saltus.drift.known import Known, against_known, as_exact, is_known
from saltus.drift.opening import Opened
from saltus.drift.reference import Reference
from saltus.drift.roles import RoleArgument
from saltus.drift.sides import Sides
from saltus.drift.structure import Structure
from saltus.drift.tallies import require_rows
from saltus.errors import InputError, InputTypeError, require_choice
from saltus.inference.analysis import Analysis
from saltus.inference.dependence import DEPENDENCE
from saltus.inference.measures import Measure, measure_named
from saltus.inference.result import Divergence
from saltus.partitions.boxes import Tree
from saltus.partitions.protocols import Scheme
from saltus.partitions.schemes import draw_axis
from saltus.partitions.spacing import Spacing
from saltus.partitions.subsample import SUBSAMPLE_ROWS, Subsample, spread_rows
from saltus.ratios.crossfit import CrossFit, joint_view
from saltus.ratios.learned import Learned, matched_on
from saltus.sources.arguments import Values
from saltus.sources.columns import Column, kind_mismatch
from saltus.sources.names import Names, find_names
from saltus.sources.table import MemoryTable, Table

_MOST_PLUGGED_IN = 20  # cells of a known law, such as a table of shares has
_MAX_SCHEME_VALUES = 2**28  # to which counts may expand, in memory


def divergence(
    sample: Values,
    reference: Values | Reference | Known,
    *,
    given: Names = None,
    measure: str = "kl",
    scheme: Scheme | None = None,
    estimator: str = "corrected",
    weights: RoleArgument = None,
    counts: RoleArgument = None,
    cluster: RoleArgument = None,
    dependence: str = "auto",
    rng: int | np.random.Generator | None = 0,
) -> Divergence:
    """Estimate D(sample || reference) in nats, with an interval, a test and the regions.

    Args:
        sample: Numbers, strings or booleans, as a list, an array or a series; or several columns,
            as an (n, d) array or a frame, which are then compared jointly. Free text is compared by
            its words, and an array of up to 4,096 columns, or a series of lists, as vectors.
        reference: The same, or a `Reference`. For one column it may also be a known law: a frozen
            SciPy distribution, or a mapping from values to their shares.
        given: Columns to hold fixed. The result is then the change in the others that these do not
            account for, which for a target is concept drift.
        measure: One of kl, psi, js, hellinger, tv and chi2.
        scheme: How to cut the reference into cells. The default is a fine grid of ranks.
        estimator: "corrected", or "plugin" for the paper's estimate, which is biased and may be
            infinite. Its default scheme is `Spacing()`, or `Tree()` for several columns.
        weights: Each row's relative weight, as (the sample's, the reference's). Either may be
            None. For frames, a column's name will do.
        counts: Likewise, how many rows each row stands for.
        cluster: Likewise, each row's key. Rows that share one are one draw.
        dependence: "auto" allows for serial dependence and repeated rows;
            "none" treats rows as independent.
        rng: For several columns, seeds the folds, and the shuffles that rank the columns.
            Vectors have a fixed seed.

    Returns:
        The estimate, its 95% interval, the p-value of no change, and the regions that carry it.

    Raises:
        InputError: If the sides cannot be compared, or an option does not fit them.

    Examples:
        >>> import numpy as np, saltus
        >>> rng = np.random.default_rng(0)
        >>> result = saltus.divergence(rng.normal(1, 1, 50_000), rng.normal(0, 1, 50_000))
        >>> round(result.value, 1)  # the truth is 1/2
        0.5
        >>> counts = ([900, 100], [500, 500])
        >>> round(saltus.divergence(["a", "b"], ["a", "b"], counts=counts).value, 2)
        0.37

    References:
        Silva and Narayanan (2007). Universal consistency of data-driven partitions for
        divergence estimation. IEEE International Symposium on Information Theory.
    """
    chosen = measure_named(measure)
    require_choice("estimator", estimator, ("corrected", "plugin"))
    require_choice("dependence", dependence, DEPENDENCE)
    roles = {"weights": weights, "counts": counts, "cluster": cluster}
    require_rows(sample, reference, roles)
    if is_known(reference):
        if scheme is not None or given is not None:
            raise InputError("a known law is of one column, and takes neither scheme nor given")
        pair = against_known(sample, reference, roles, dependence)
        return as_exact(_against_a_law(pair, chosen, estimator))
    opened = Opened.of(sample, reference, roles)
    sides, design, partners = opened.sides, opened.design, opened.partners
    if given is not None and (scheme is not None or estimator == "plugin"):
        raise InputError("given= needs the default estimator; leave scheme and estimator out")
    conditions = _conditions(given, list(partners))

    if scheme is None and estimator == "plugin":
        scheme = _papers_scheme(sides, partners)
    if scheme is not None:
        pair = _on_a_schemes_axis(sides, design, partners, scheme)
        pair = pair if dependence == "auto" else pair.as_independent()
    elif len(partners) == 1:
        ((name, own),) = partners.items()
        fitted = sides.fitted(
            partners, screen=Screen(reads_contents=estimator != "plugin"), joint=False
        )
        comparison = Comparison(sides.sample, design, fitted, partners, dependence)
        if view := comparison.view(name, chosen):
            return view.result
        if (counted := comparison.pair(name)) is None:
            kinds = sides.sample.kinds[own], sides.reference.kinds.get(name, "list")
            raise kind_mismatch("", *kinds)
        pair = counted
    elif not conditions and (vectors := opened.as_vectors()):
        structure = Structure(dependence == "auto", True, None, Arrangement(), Arrangement())
        return vectors.view(structure, chosen).result
    else:
        generator = np.random.default_rng(rng)
        samples = opened.rows(dependence, generator, conditions)
        if not conditions:
            return joint_view(samples, chosen, generator).result
        return CrossFit(Learned.fit(matched_on(samples, conditions))).view(chosen, generator).result

    analysis = Analysis(pair)
    conclude = analysis.plug_in if estimator == "plugin" else analysis.result
    names = list(partners.values())
    column = names[0] if len(names) == 1 and names[0] else None
    return conclude(chosen, column)


def _against_a_law(pair: HistogramPair, measure: Measure, estimator: str) -> Divergence:
    if estimator != "plugin":
        return Analysis(pair).result(measure)
    if pair.axis.kind == "numeric" and np.count_nonzero(pair.reference.sums) > _MOST_PLUGGED_IN:
        raise InputError(
            "the plug-in estimate needs a partition, and a law with so many values has none; "
            "leave estimator out, or pass a sample of the law"
        )
    return Analysis(pair).plug_in(measure)


def _conditions(given: Names, names: list[str]) -> list[str]:
    conditions = find_names(given, names, "given")
    if len(set(conditions)) == len(names):
        raise InputError("given names every column, which leaves none to compare")
    return conditions


def _papers_scheme(sides: Sides, partners: dict[str, str]) -> Scheme | None:
    """None for one column of labels, each of which is a cell already."""
    if len(partners) > 1:
        return Tree()
    (name,) = partners
    return Spacing() if sides.reference.kinds.get(name) == "numeric" else None


def _on_a_schemes_axis(
    sides: Sides, design: Design, partners: dict[str, str], scheme: Scheme
) -> HistogramPair:
    if isinstance(sides.reference, Reference):
        raise InputError(
            "a scheme, and so estimator='plugin', cuts the reference's own values; "
            "pass those, not a fitted Reference"
        )
    reference_design = design_of(sides.reference, "reference", sides.reference_roles)
    reference = _as_one_column(sides.reference, reference_design, partners)
    values = _as_drawn(reference, reference_design)
    axis = draw_axis(scheme, values, list(partners))
    some = values[spread_rows(len(values), SUBSAMPLE_ROWS)]
    marginal = count_marginal(reference, reference_design, "", axis, some)
    if len(partners) == 1:
        sample, (own,) = sides.sample, partners.values()
    else:
        sample, own = _as_one_column(sides.sample, design, partners.values()), ""
    counted = count_against(sample, design, {own: marginal})
    if own not in counted or sample.kinds[own] != "numeric":
        raise kind_mismatch("", sample.kinds[own], "numeric")
    pair = counted[own].whole
    return replace(
        pair,
        sample=_unless_sorted(pair.sample, counted[own].subsample.values),
        reference=_unless_sorted(pair.reference, some),
    )


def _unless_sorted(histogram: Histogram, some: Column) -> Histogram:
    """Without its stretches if `some` of its rows, in their order, are sorted by any column."""
    columns = np.asarray(some, np.float64).reshape(len(some), -1).T
    subsamples = {f"x{place}": Subsample((column,)) for place, column in enumerate(columns)}
    is_in_order = Arrangement.of(subsamples) != Arrangement()
    return histogram.without("stretches") if is_in_order else histogram


def _as_one_column(table: Table, design: Design, names: Collection[str]) -> MemoryTable:
    """A scheme locates whole rows, so they travel as one column, beside those of the design."""
    if any(table.kinds[name] != "numeric" for name in names):
        raise InputTypeError(
            f"a scheme cuts numbers, but {design.side} holds text; leave scheme out"
        )
    columns = [np.asarray(table.whole(name)) for name in names]
    values = columns[0] if len(columns) == 1 else np.column_stack(columns)
    return MemoryTable({"": values} | {name: table.whole(name) for name in design.columns})


def _as_drawn(table: MemoryTable, design: Design) -> Array:
    """The values that a scheme cuts: each as often as its count says, and none without weight."""
    values = np.asarray(table.whole(""))
    if design.roles.counts is None and design.roles.weights is None:
        return values
    if design.size * values[:1].size > max(_MAX_SCHEME_VALUES, values.size):
        raise InputError(
            f"with a scheme, counts may stand for up to {_MAX_SCHEME_VALUES:,} values; "
            "leave scheme out"
        )
    repeats = np.concatenate([rows.repeats for rows in design.read(table, [""])])
    return np.repeat(values, repeats, axis=0)
