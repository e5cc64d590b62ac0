"""One test of no change, made of a few that each see a different kind of change."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, chdtrc, chdtri, fdtrc, ndtri

from saltus.basics.arrays import Floats
from saltus.inference.agreement import Agreement
from saltus.inference.counts import Counts
from saltus.inference.effective import EffectiveCounts
from saltus.inference.pooling import Pooled
from saltus.inference.ratio import Ratios, normal_scores

LEVEL = 0.05
#: The standard errors on each side of an interval at that level.
CRITICAL_Z = float(-ndtri(LEVEL / 2))
#: No p-value is reported as less, so that none is zero.
LEAST_CHANCE = 1e-300
# Each test's share of the level, relative to the others'.
_WEIGHTS = {
    "location": 2, "scale": 2, "shape": 1.5, "labels": 2, "one set": 1.5, "new atom": 4,
    "missing": 1,
}  # fmt: skip
_BARTLETT = 5  # over the smaller side's rows, by which deviances run larger than chi-squared
_TAILS = 0.5 ** np.arange(2, 24, 2)
TOO_FEW = 4  # rows that all fall on one of two equal sides have a chance of 1 in 8
_COARSE_CELLS = 15  # over which a mean design effect is taken, at least


class _Test(NamedTuple):
    weight: float
    #: Chi-squared, with `freedom` degrees, if nothing changed.
    statistic: float
    freedom: float = 1
    #: How many such statistics this is the largest of.
    trials: int = 1
    #: How many separate estimates its variance is the mean of.
    variances: float = 1

    def chance(self, variance_freedom: float, uses: int) -> float:
        """By chi-squared or, where the variance is itself an estimate, by F."""
        statistic = max(self.statistic, 0.0) / uses
        if math.isinf(variance_freedom):
            tail = chdtrc(self.freedom, statistic)
        else:
            tail = fdtrc(self.freedom, variance_freedom * self.variances, statistic / self.freedom)
        return min(1.0, float(tail) * self.trials)


def p_value(ratios: Ratios, effective: EffectiveCounts, uses: int) -> float:
    """Šidák's correction of the smallest p-value, where each test has a share of the level."""
    cells = ratios.pooled
    tests = list(_of_values(ratios, effective))
    if len(cells.missing) and len(cells.present):
        tests.append(_Test(_WEIGHTS["missing"], cells.missing.g_statistics(cells.counts.totals)[0]))
    if not tests:
        return 1.0
    weights = np.array([test.weight for test in tests])
    chances = np.array([test.chance(effective.freedom, uses) for test in tests])
    with np.errstate(divide="ignore"):
        adjusted = -np.expm1(np.log1p(-chances) * weights.sum() / weights)

    # No test can beat the chance of the two most extreme ways to deal the values out.
    n, m = cells.counts.totals
    log_deals = math.lgamma(n + m + 1) - math.lgamma(n + 1) - math.lgamma(m + 1)
    return min(1.0, max(float(adjusted.min()), 2 * math.exp(-log_deals), LEAST_CHANCE))


def simes(p_values: ArrayLike, weights: ArrayLike) -> float:
    """The chance that none of several things changed, each with a share of the level.

    Unlike Bonferroni's, it loses little when the tests are alike (Benjamini and Hochberg, 1997).
    """
    chances, shares = np.asarray(p_values, np.float64), np.asarray(weights, np.float64)
    order = np.argsort(chances)
    return float(np.min(chances[order] * shares.sum() / np.cumsum(shares[order]), initial=1.0))


def _of_values(ratios: Ratios, effective: EffectiveCounts) -> Iterator[_Test]:
    cells, smooth_effect = ratios.pooled, effective.smooth_effect
    totals = cells.present.totals
    if totals.min() == 0:
        return
    yield from _of_the_line(ratios, smooth_effect)
    yield from _of_agreement(cells, smooth_effect)

    sets = _single_sets(cells, effective.largest_repeat)
    distinct = len(cells.line) + len(cells.observed_loose)
    if len(sets) and distinct > 1:
        # Labels have design effects of their own. Numbers take that of the column's level.
        largest = sets.g_statistics(totals).max() / (smooth_effect if len(cells.line) else 1)
        yield _Test(_WEIGHTS["one set"], largest, trials=min(len(sets), distinct - 1))
    if effective.cells.is_new_atom.any():
        atoms = effective.counts[effective.cells.is_new_atom]
        # A burst of one must not explain itself away, so only the reference's dependence counts.
        largest = _exact_statistics(atoms, totals).max() / effective.smooth_effects[1]
        yield _Test(_WEIGHTS["new atom"], largest, trials=len(atoms))


def _of_the_line(ratios: Ratios, smooth_effect: float) -> Iterator[_Test]:
    """Location, scale and shapes, by the gains in deviance of ever larger splines."""
    flat, *splines = ratios.splines
    if not splines:
        return
    line = ratios.pooled.line
    bartlett = 1 + _BARTLETT / ratios.pooled.present.totals.min()
    gains = [(flat.deviance - one.deviance) / (bartlett * smooth_effect) for one in splines]

    location = normal_scores(line.pooled)
    yield _Test(_WEIGHTS["location"], gains[0] / line.dispersion_of(location))
    if len(splines) > 1:
        scale = location**2 - location**2 @ line.pooled / line.pooled.sum()
        yield _Test(_WEIGHTS["scale"], (gains[1] - max(gains[0], 0)) / line.dispersion_of(scale))

    for spline, gain in zip(splines[2:], gains[2:], strict=True):
        # Satterthwaite's match to a sum of chi-squareds with these dispersions as its weights.
        leverage, dispersion = spline.leverage[: len(line)], spline.dispersion[: len(line)]
        mean = leverage @ dispersion / leverage.sum()
        stretch = leverage @ dispersion**2 / (leverage @ dispersion)
        weight = _WEIGHTS["shape"] / len(splines[2:])
        yield _Test(weight, float(gain / stretch), float((spline.size - 1) * mean / stretch))


def _of_agreement(cells: Pooled, smooth_effect: float) -> Iterator[_Test]:
    """For many labels or boxes that each move a little: the common ones, and the rare ones."""
    common = cells.observed_loose
    of_common = None
    if len(common) > 2 and not len(cells.line):
        of_common = Agreement.of(common, smooth_effect)
    for agreement in filter(None, [of_common, cells.rare_agreement]):
        statistic, freedom = agreement.as_chi_squared()
        yield _Test(
            _WEIGHTS["labels"], statistic, freedom, variances=np.clip(freedom, 1, _COARSE_CELLS)
        )


def _single_sets(cells: Pooled, largest_repeat: float) -> Counts:
    """Each loose cell, each tied value, and ever smaller tails of the line."""
    is_tied = cells.is_point & (cells.line.pooled > TOO_FEW)
    if largest_repeat:
        is_tied &= cells.line.excesses() > largest_repeat
    sets = [cells.observed_loose, cells.line[is_tied]]
    if len(cells.line):
        sets += [_lower_tails(cells.line), _lower_tails(cells.line[::-1])]
    return Counts.side_by_side(sets)


def _lower_tails(line: Counts) -> Counts:
    tails = line.map(lambda table: np.cumsum(table, axis=1))
    sizes = _TAILS * tails.pooled[-1]
    return tails[np.unique(np.searchsorted(tails.pooled, sizes[sizes > 2]))]


def _exact_statistics(sets: Counts, totals: Floats) -> Floats:
    """The two-sided binomial chance of so many in the sample, as a chi-squared(1) statistic."""
    dispersions = sets.side_dispersions()
    sample, reference = sets.values / dispersions
    sizes = totals[:, None] / dispersions
    chances = 2 * betainc(sample, reference + 1, sizes[0] / sizes.sum(axis=0))
    return np.asarray(chdtri(1, np.clip(chances, 1e-300, 1)))
