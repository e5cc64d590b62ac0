"""A model's figures as the reference would give them, if it had the sample's mix of rows.

The reference is weighted by the density ratio of the features and the prediction. A regression of
each row's influence then corrects for what those weights leave unmatched, which makes the estimate
doubly robust (Robins, Rotnitzky and Zhao, 1994).
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from saltus.attribution.basis import Basis
from saltus.attribution.figures import Figure
from saltus.attribution.task import Task
from saltus.basics.arrays import Array, Floats
from saltus.counting.row_sample import RowSample
from saltus.inference.significance import CRITICAL_Z
from saltus.ratios.folds import units_of
from saltus.ratios.learned import Learned
from saltus.ratios.samples import TwoSamples

_OUTERMOST_ROWS = 5  # of the reference, which mark the edge of its ground
# A tenth of the sample may lie beyond those rows and still be spoken for, but no more than so many
# times their own share.
_ALLOWANCE = 0.1
_MOST_STOOD_FOR = 20
MUCH_OUTSIDE = 0.1  # from here, the reference's worst row is no bound on an unbounded figure
_RIDGE = 10  # in rows: a term that fewer support is mostly noise


@dataclass(frozen=True)
class Expected:
    #: Each of these is a change from the reference's own figure.
    change: float
    low: float
    high: float
    #: The feature whose change does most of that, if there is one.
    mostly: str | None


class _Ridge:
    """A weighted ridge regression on fixed terms, which all of the figures share."""

    def __init__(self, terms: Array, weights: Floats) -> None:
        self._roots = np.sqrt(weights)
        self._scaled = terms * self._roots[:, None]
        penalty = _RIDGE * np.sum(weights**2) * np.eye(terms.shape[1])
        self._inverse = np.linalg.inv(self._scaled.T @ self._scaled + penalty)

    def coefficients(self, response: Floats) -> Floats:
        return np.asarray(self._inverse @ (self._scaled.T @ (self._roots * response)))

    @cached_property
    def leverages(self) -> Floats:
        return np.asarray(np.einsum("ij,ij->i", self._scaled @ self._inverse, self._scaled))


class Reweighting:
    """Rows of a reference that have their target, standing in for those of a sample."""

    def __init__(
        self, task: Task, sample: RowSample, reference: RowSample, dependence: str
    ) -> None:
        self._task = task
        self._outcomes = task.outcomes(reference)
        features = [name for name in sample.columns if name != task.target]
        rng = np.random.default_rng(0)
        samples = TwoSamples.of(sample.only(features), reference, dependence, rng)
        self._shares = [side.weights_or_ones / side.weights_or_ones.sum() for side in samples.sides]
        self._units = [
            np.unique(units_of(side, own, rng), return_inverse=True)[1]
            for side, own in zip(samples.sides, samples.side_features, strict=True)
        ]

        learned = Learned.fit(samples)
        ours, theirs = np.split(learned.calibrated(learned.held_out), [len(sample)])
        edge = np.sort(theirs)[-_OUTERMOST_ROWS]
        beyond = _OUTERMOST_ROWS / len(theirs)
        allowance = min(_ALLOWANCE, _MOST_STOOD_FOR * beyond)
        #: The share of the sample that the reference has next to nothing like.
        self.outside = max(float(self._shares[0] @ (ours > edge)) - allowance, 0.0)
        weights = self._shares[1] * np.exp(np.minimum(theirs - edge, 0))
        self._weights = weights / weights.sum()

        self._basis = Basis.of(samples)
        self._terms = np.split(self._basis.terms, [len(sample)])
        self._regression = _Ridge(self._terms[1], self._weights)

    def expected(self, figure: Figure) -> Expected:
        plain, plain_influence = figure.formula(*self._outcomes, self._shares[1])
        weighted, influence = figure.formula(*self._outcomes, self._weights)
        coefficients = self._regression.coefficients(influence)
        in_sample, in_reference = (one @ coefficients.astype(one.dtype) for one in self._terms)
        change = float(
            weighted + self._shares[0] @ in_sample - self._weights @ in_reference - plain
        )

        residuals = (influence - in_reference) / (1 - self._regression.leverages)
        variance = np.sum(np.bincount(self._units[1], self._weights * residuals) ** 2)
        # The sample's own labels will be as noisy, and as dependent, as the reference's.
        design_effect = variance / (np.sum((self._weights * residuals) ** 2) or 1)
        spread = self._weights @ residuals**2
        variance += max(design_effect, 1) * spread * np.sum(self._shares[0] ** 2)
        margin = CRITICAL_Z * math.sqrt(variance)

        # The rows outside may be as good as any that the reference has, or as bad (Manski, 1989).
        below, above = self.outside * float(influence.min()), self.outside * float(influence.max())
        if self.outside > MUCH_OUTSIDE:
            below = below if math.isfinite(figure.low) else -math.inf
            above = above if math.isfinite(figure.high) else math.inf
        has_changed = abs(change) > margin / CRITICAL_Z
        mostly = self._main_feature(plain_influence, change) if has_changed else None
        return Expected(change, change - margin + below, change + margin + above, mostly)

    def _main_feature(self, influence: Floats, change: float) -> str | None:
        """By Oaxaca's (1973) decomposition. The prediction only passes theirs on."""
        names = [name for name in self._basis.places if name != self._task.prediction]
        places = self._basis.places_of(names)
        coefficients = _Ridge(self._terms[1][:, places], self._shares[1]).coefficients(influence)
        ours, theirs = map(np.matmul, self._shares, self._terms, strict=True)
        parts = np.zeros(self._basis.terms.shape[1])
        parts[places] = coefficients * (ours - theirs)[places]
        by_name = {name: parts[self._basis.places[name]].sum() / (change or 1) for name in names}
        return max(
            (name for name in names if by_name[name] > 1 / 3), key=by_name.__getitem__, default=None
        )
