"""A reference that is known exactly: a SciPy distribution, or the shares of some values."""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, Protocol, TypeGuard, cast

import numpy as np
from scipy.special import ndtr

from saltus.basics.arrays import Floats
from saltus.counting.arrangement import Arrangement
from saltus.counting.design import Design, Roles
from saltus.counting.designing import design_of
from saltus.counting.histogram import Histogram
from saltus.counting.marginals import Marginal
from saltus.counting.pairs import HistogramPair, count_against
from saltus.counting.pilot import draw_subsamples
from saltus.densities.lattice import is_midway
from saltus.drift.roles import RoleArgument, RoleOptions
from saltus.errors import InputError
from saltus.inference.result import Divergence
from saltus.partitions.axis import Axis
from saltus.partitions.categories import Categories
from saltus.partitions.grid import round_cuts
from saltus.partitions.intervals import Intervals
from saltus.partitions.precision import rounding_step
from saltus.sources.columns import for_counting, kind_mismatch
from saltus.sources.inputs import open_values, require_countable
from saltus.sources.kinds.reading import Expectation
from saltus.sources.parts.values import as_column
from saltus.sources.table import Table

_ROWS_FOR_EACH = 10**5  # of the sample's
_LEVELS = ndtr(np.arange(-100, 101) * 0.05)  # even in normal scores, to one in 3 million
_MOST_VALUES = 2000  # of a discrete law, that get a cell each
_FEWEST_CELLS = 24  # across the sample, however narrow it is
# Nine in ten values must lie within a twentieth of a step, which is taken from the smaller gaps.
_ON_STEP, _OFF_STEP, _SMALL_GAP = 0.9, 0.05, 0.25
_ROUNDING = 0.02  # by which published shares may miss their total


class Law(Protocol):
    def cdf(self, x: Any, /) -> Any: ...
    def ppf(self, q: Any, /) -> Any: ...


class RandomVariable(Protocol):
    """SciPy's newer kind of law, such as `scipy.stats.Normal()`."""

    def cdf(self, x: Any, /) -> Any: ...
    def icdf(self, p: Any, /) -> Any: ...


type Known = Law | RandomVariable | Mapping[Any, float]


def is_known(reference: object) -> TypeGuard[Known]:
    if isinstance(reference, Mapping):
        return bool(reference) and all(isinstance(share, Real) for share in reference.values())
    is_classic = hasattr(type(reference), "ppf") and hasattr(type(reference), "rvs")
    return is_classic or hasattr(type(reference), "icdf")


def against_known(
    sample: Any, reference: Known, roles: Mapping[str, RoleArgument], dependence: str
) -> HistogramPair:
    """The sample's histogram, and that of a reference whose noise is as nothing beside it."""
    options = RoleOptions.of(**{role: _of_the_sample(given) for role, given in roles.items()})
    if hasattr(reference, "icdf"):
        reference = _AsClassic(cast(RandomVariable, reference))
    published = _of_shares(reference) if isinstance(reference, Mapping) else None
    table, design, name = _opened(sample, options, published[0] if published else None)
    subsample = draw_subsamples(table, design, [name])[name]
    numbers = subsample.numbers if subsample.is_numeric else np.zeros(0)
    is_continuous = published is None and not _is_discrete(reference)
    rounding = _rounding(numbers.astype(np.float64)) if is_continuous else None
    axis, shares = published or _of_law(cast(Law, reference), numbers, rounding)

    rows = _ROWS_FOR_EACH * design.size
    # Once the law is rounded, one value may have all that its cell has.
    marginal = Marginal(axis, Histogram(rows, shares * rows, None, {}), None, float(bool(rounding)))
    counted = count_against(table, design, {name: marginal})
    if name not in counted:
        raise kind_mismatch("", table.kinds[name], axis.kind or "numeric")
    pair = counted[name].whole
    if dependence == "none":
        return pair.as_independent()
    is_sorted = Arrangement.of({"x": subsample}) != Arrangement()
    return replace(pair, sample=pair.sample.without("stretches")) if is_sorted else pair


def as_exact(result: Divergence) -> Divergence:
    """Such a reference lacks no data, so only what it rules out makes a lower bound."""
    observed, expected = result.counts.counts.values
    return replace(
        result,
        lower_bound=result.lower_bound and bool(observed[expected == 0].any()),
        regions=[replace(region, reference_count=None) for region in result.regions],
        reference_size=math.inf,
        effective_size=(result.effective_size[0], math.inf),
    )


def _of_the_sample(given: RoleArgument) -> RoleArgument:
    """Only the sample can have weights, so they need not come as a pair."""
    is_pair = isinstance(given, tuple | list) and len(given) == 2 and given[1] is None
    return given if is_pair or given is None or isinstance(given, str) else (given, None)


def _opened(sample: Any, options: RoleOptions, axis: Axis | None) -> tuple[Table, Design, str]:
    """The sample as a table with its design, and the name of its column."""
    expected = Expectation("numeric")
    if isinstance(axis, Categories):
        expected = Expectation.of_labels(axis.names, True)
    table, roles = options.apply(open_values(sample, "sample", expected={"": expected}), "sample")
    options.require_found(roles, Roles(), table.kinds)
    names = [name for name in table.kinds if name not in roles.named.values()]
    if len(names) != 1:
        raise InputError(f"against a known law, sample must be one column; got {len(names)}")
    require_countable({names[0]: table.kinds[names[0]]}, "sample")
    return table, design_of(table, "sample", roles), names[0]


def _of_shares(published: Mapping[Any, float]) -> tuple[Axis, Floats]:
    shares = np.array(list(published.values()), np.float64)
    if not (shares.min() >= 0 and np.isclose(shares.sum(), [1, 100], rtol=_ROUNDING).any()):
        raise InputError(
            "the reference's shares must add up to 1 or to 100, and none be negative; they add up "
            f"to {shares.sum():g}. If they are counts of rows, pass the values, with counts="
        )
    values = for_counting(as_column(list(published), "the reference's values"))
    axis: Axis
    if isinstance(values, np.ndarray):
        axis = Intervals(points=values)
    else:
        axis = Categories(values.cast(str).drop_nulls().unique(maintain_order=True).to_list())
    by_cell = np.bincount(axis.locate_column(values), shares, len(axis))
    return axis, by_cell / shares.sum()


def _rounding(numbers: Floats) -> tuple[float, float] | None:
    """The step that sorted numbers are rounded to, and a value on it; None if they are not."""
    distinct = np.unique(numbers)
    if is_midway(distinct).any() and len(distinct) < len(numbers):  # any step, as after °C to °F
        origin = distinct[is_midway(distinct)][0]
        gap = np.quantile(np.diff(distinct), _SMALL_GAP, method="lower")
        places = (distinct - origin) / gap
        if np.mean(np.abs(places - np.rint(places)) < _OFF_STEP) >= _ON_STEP:
            return float(gap), float(origin)
    step = rounding_step(distinct)
    return (step, 0.0) if step else None


class _AsClassic:
    """A random variable with the methods of a classic law."""

    def __init__(self, variable: RandomVariable) -> None:
        self.ppf = variable.icdf
        self._cdf = variable.cdf
        # All of them have a `pmf`, which for some continuous ones never returns.
        kinds = {kind.__name__ for kind in type(variable).__mro__}
        self.is_discrete = "DiscreteDistribution" in kinds

    def cdf(self, x: Floats) -> Any:
        """That of a discrete one would rise between whole numbers too."""
        return self._cdf(np.floor(x) if self.is_discrete else x)


def _is_discrete(law: object) -> bool:
    return law.is_discrete if isinstance(law, _AsClassic) else hasattr(law, "pmf")


def _of_law(law: Law, numbers: Floats, rounding: tuple[float, float] | None) -> tuple[Axis, Floats]:
    """`numbers` are some of the sample's, in order."""
    try:
        quantiles = np.asarray(law.ppf(_LEVELS), np.float64)
    except TypeError, ValueError:
        quantiles = np.zeros(0)
    if quantiles.shape != _LEVELS.shape or not np.isfinite(quantiles).all():
        raise InputError(
            "the reference must be one distribution with valid parameters, such as "
            "scipy.stats.norm(0, 1)"
        )
    even = np.interp(np.linspace(0, 1, 10_000), _LEVELS, quantiles)
    cuts = np.append(quantiles, law.ppf([0, 1]))
    if len(numbers) and np.ptp(quantiles.searchsorted(numbers[[0, -1]])) < _FEWEST_CELLS:
        cuts = np.append(cuts, np.linspace(numbers[0], numbers[-1], _FEWEST_CELLS))
    if _is_discrete(law):
        between = np.arange(quantiles[0], min(quantiles[-1], quantiles[0] + _MOST_VALUES))
        axis = Intervals(points=np.union1d(quantiles, between), round_cuts=round_cuts(even))
    elif rounding:  # each cell takes in all that would be rounded to its values
        step, origin = rounding
        places = np.floor((cuts - origin) / step)
        axis = Intervals(origin + np.append(places - 0.5, places + 0.5) * step)
    else:
        axis = Intervals(cuts, round_cuts=round_cuts(even))
    return axis, axis.probabilities(law.cdf)
