"""Mutual information: the divergence of a joint law from the product of its margins."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from saltus.basics.arrays import Array, Floats, Ints
from saltus.basics.compute import in_threads
from saltus.counting.design import Design
from saltus.counting.row_sample import RowSample
from saltus.errors import InputError, require_choice
from saltus.inference import pairwise
from saltus.inference.dependence import DEPENDENCE
from saltus.inference.measures import MEASURES
from saltus.inference.result import Divergence
from saltus.inference.significance import CRITICAL_Z, LEAST_CHANCE, LEVEL
from saltus.partitions.subsample import spread_rows
from saltus.ratios.crossfit import CrossFit
from saltus.ratios.features import Encoding
from saltus.ratios.folds import are_independent, folds_of
from saltus.ratios.joint import MIN_ROWS, joint_rows
from saltus.ratios.learned import Learned, matched_on
from saltus.ratios.radii import WithRadii
from saltus.ratios.samples import TwoSamples
from saltus.ratios.scorer import Scorer
from saltus.ratios.settling import settled
from saltus.ratios.trends import detrended, trends
from saltus.sources.arguments import Values
from saltus.sources.columns import Column
from saltus.sources.inputs import open_values, require_countable
from saltus.sources.table import Table

# The reference is as many shuffles as make this many rows, up to the most.
_SHUFFLED_ROWS = 100_000
_MOST_SHUFFLES = 20
_TREND_ROWS = 2**14  # what a trend misses in both x and y passes for dependence
_UNRESOLVED = 0.1  # nats, by which the finest estimate may still be climbing


def mutual_information(
    x: Values,
    y: Values,
    *,
    given: Values | None = None,
    dependence: str = "auto",
    rng: int | np.random.Generator | None = 0,
) -> Divergence:
    """Estimate the mutual information of paired values in nats, and test their independence.

    Args:
        x, y: Each one column or several, of numbers or labels, with the same number of rows.
        given: Likewise. The result is then what x tells of y beyond what these tell.
        dependence: "auto" allows for serial dependence; "none" treats rows as independent.
        rng: Seeds the folds, and the shuffles that stand for independence.

    Returns:
        A result in whose regions the reference's share is the one that independence would give.

    Raises:
        InputError: If the arguments differ in length, or hold neither numbers nor labels.

    Examples:
        >>> import numpy as np, saltus
        >>> rng = np.random.default_rng(0)
        >>> x, noise = rng.normal(size=(2, 5000))
        >>> round(saltus.mutual_information(x, x + noise / 2).value, 1)  # the truth is log(5) / 2
        0.8

    References:
        Kraskov, Stögbauer and Grassberger (2004). Estimating mutual information.
        Physical Review E 69, 066138.
    """
    require_choice("dependence", dependence, DEPENDENCE)
    arguments = {"x": x, "y": y} | ({} if given is None else {"given": given})
    rows, names = _side_by_side({name: open_values(one, name) for name, one in arguments.items()})
    (paired,) = settled([rows], dependence)
    generator = np.random.default_rng(rng)
    samples = _against_shuffles(paired, names["y"], names.get("given", []), generator)
    if given is not None:  # once y's tie to those is restored, only its tie to x still differs
        samples = matched_on(samples, names["y"] + names["given"])
    groups = [np.isin(samples.encoding.owners, names[side]) for side in "xy"]
    fit = CrossFit(Learned.fit(samples, WithRadii(Scorer.fit, groups)), may_leave_support=False)
    result = fit.view(MEASURES["kl"], generator).result
    size, _ = result.effective_size
    result = replace(result, measure="mi", reference_size=len(paired), effective_size=(size, size))
    if given is not None:
        return result
    leading = [[name for name in result.columns if name in names[side]][:1] for side in "xy"]
    rows_apart = _far_apart(paired, samples.features[: len(paired)], size)
    if not all(leading) or len(rows_apart) < MIN_ROWS:
        return result
    columns = (paired.columns[name][rows_apart] for (name,) in leading)
    x_ranks, y_ranks = (pairwise.Ranked.of(column, generator) for column in columns)
    return _with_finer_detail(result, x_ranks, y_ranks, is_whole=len(paired.columns) == 2)


def information_scores(
    X: Values, y: Values, *, rng: int | np.random.Generator | None = 0
) -> Floats:
    """The mutual information of each column with a target, as a scikit-learn `score_func`.

    It takes the rows for independent, and uses up to 32,768 of them. `SelectKBest` itself refuses
    text and gaps, so there give labels as whole numbers, and gaps a value of their own.

    Args:
        X: A table or an (n, d) array. Its columns may be numbers or labels, with gaps.
        y: The target: numbers or labels.
        rng: Seeds the breaking of ties.

    Returns:
        The nats of each column, in their order.

    Raises:
        InputError: If the two differ in length, or hold neither numbers nor labels.

    Examples:
        >>> import numpy as np, saltus
        >>> rng = np.random.default_rng(0)
        >>> X = rng.normal(size=(2000, 2))
        >>> saltus.information_scores(X, X[:, 1] > 0).round(1)
        array([0. , 0.7])

    References:
        Kraskov, Stögbauer and Grassberger (2004). Estimating mutual information.
        Physical Review E 69, 066138.

        Ross (2014). Mutual information between discrete and continuous data sets.
        PLoS ONE 9, e87357.
    """
    dense = X.toarray() if hasattr(X, "toarray") else X
    tables = {"X": open_values(dense, "X"), "y": open_values(y, "y")}
    _require_alike(tables)
    if len(tables["y"].kinds) != 1:
        raise InputError(f"y must be one column; got {len(tables['y'].kinds)}")
    features, targets = (
        RowSample.draw(one, Design(one.rows), one.kinds, pairwise.MAX_ROWS).columns.values()
        for one in tables.values()
    )
    *generators, last = np.random.default_rng(rng).spawn(len(features) + 1)
    target = pairwise.Ranked.of(next(iter(targets)), last)

    def score(task: tuple[Column, np.random.Generator]) -> float:
        return pairwise.chosen(pairwise.ladder(pairwise.Ranked.of(*task), target)).value

    return np.maximum(list(in_threads(score, zip(features, generators, strict=True))), 0)


def _against_shuffles(
    paired: RowSample, of_y: list[str], given: list[str], generator: np.random.Generator
) -> TwoSamples:
    """The rows as the sample; and as the reference, copies in which these columns are shuffled."""
    found = trends(paired.columns, [name for name in given if name in paired.columns], _TREND_ROWS)
    columns = detrended(paired.columns, found)
    encoding = Encoding.of(columns)
    features = encoding.features(columns, len(paired))
    folds = folds_of(paired, features, generator)
    x_rows, y_rows = _shuffled_within(folds, generator)
    shuffled = {name: one[y_rows if name in of_y else x_rows] for name, one in columns.items()}
    shuffled |= {name: np.asarray(shuffled[name]) + trend[x_rows] for name, trend in found.items()}
    is_of_y = np.isin(encoding.owners, of_y)
    mixed = np.where(is_of_y, features.take(y_rows, axis=0), features.take(x_rows, axis=0))
    independent = RowSample(shuffled, in_natural_order=paired.in_natural_order)
    all_features, all_folds = np.concatenate([features, mixed]), np.append(folds, folds[x_rows])
    return TwoSamples((paired, independent), encoding, all_features, all_folds)


def _far_apart(paired: RowSample, features: Array, effective_size: int) -> Ints:
    """Rows that are nearly independent, as the counting of neighbours needs."""
    rows: Ints = np.arange(len(paired))
    if paired.clusters is not None:
        rows = np.unique(paired.clusters, return_index=True)[1]
    elif not are_independent(paired, features):
        rows = spread_rows(len(paired), effective_size)
    return np.asarray(rows[spread_rows(len(rows), pairwise.MAX_ROWS)])


def _with_finer_detail(
    result: Divergence, x: pairwise.Ranked, y: pairwise.Ranked, is_whole: bool
) -> Divergence:
    """The estimate of neighbours or of counts instead, if it shows what the learner has missed.

    `is_whole` says that there are no other columns. If there are, this pair's is only a floor.
    """
    learned = pairwise.Rung(result.value, 0, 0)
    rungs = [learned, *pairwise.ladder(x, y)]
    rung = pairwise.chosen(rungs)
    if not is_whole and rung.value - CRITICAL_Z * rung.error <= result.interval[1]:
        return result
    if rung is not learned:
        # A rung's noise is known only roughly, so it counts at half its z score. That also
        # leaves it next to none of the level, so the learner's test needs no correction.
        chance = max(float(ndtr(-rung.value / (2 * rung.noise))) * len(rungs), LEAST_CHANCE)
        p_value = min(result.p_value, chance)
        margin = CRITICAL_Z * math.hypot(rung.error, rung.noise)
        interval = max(rung.value - margin, 0), rung.value + margin
        if p_value < LEVEL:
            result = replace(result, value=rung.value, interval=interval, p_value=p_value)
    if result.p_value >= LEVEL:
        return result
    (low, high), finest = result.interval, rungs[-1]
    high = max(high, *(one.value + one.climb + CRITICAL_Z * one.error for one in rungs))
    is_climbing = rung is finest and finest.climb > _UNRESOLVED + finest.noise
    is_thin = result.value > math.log(len(x.ranks)) / 2  # then ranks are too coarse for the cloud
    # A few rows far apart cannot vouch for all that the learner saw.
    is_vouched = is_whole and len(x.ranks) >= min(result.sample_size, pairwise.MAX_ROWS)
    is_bound = is_climbing or is_thin or not is_whole or (result.lower_bound and not is_vouched)
    return replace(result, interval=(low, high), lower_bound=is_bound)


def _require_alike(tables: dict[str, Table]) -> None:
    for argument, table in tables.items():
        require_countable(table.kinds, argument)
    if len({table.rows for table in tables.values()}) > 1:
        lengths = " and ".join(f"{table.rows:,}" for table in tables.values())
        raise InputError(f"{' and '.join(tables)} must be equally long; got {lengths} rows")


def _side_by_side(tables: dict[str, Table]) -> tuple[RowSample, dict[str, list[str]]]:
    """The same rows of each, under names that tell their columns apart; and each one's names."""
    _require_alike(tables)
    plain = [name or argument for argument, table in tables.items() for name in table.kinds]
    names_clash = len(set(plain)) < len(plain)
    columns: dict[str, Column] = {}
    names: dict[str, list[str]] = {}
    for argument, table in tables.items():
        rows = joint_rows(table, Design(table.rows), table.kinds, len(plain))
        prefix = f"{argument}." if names_clash else ""
        names[argument] = [prefix + name if name else argument for name in rows.columns]
        columns |= zip(names[argument], rows.columns.values(), strict=True)
    return RowSample(columns), names


def _shuffled_within(folds: Ints, generator: np.random.Generator) -> tuple[Ints, Ints]:
    """Rows of x, and rows of y to go with them: from the same fold, so that none leaks."""
    shuffles = int(np.clip(round(_SHUFFLED_ROWS / len(folds)), 1, _MOST_SHUFFLES))
    x_rows = np.tile(np.arange(len(folds)), (shuffles, 1))
    y_rows = x_rows.copy()
    for fold in np.unique(folds):
        y_rows[:, folds == fold] = generator.permuted(y_rows[:, folds == fold], axis=1)
    return x_rows.ravel(), y_rows.ravel()
