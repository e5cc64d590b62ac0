"""A measure's bias-corrected value and its 95% interval."""

import numpy as np
from scipy.special import stdtrit

from saltus.basics.arrays import Floats
from saltus.inference.effective import EffectiveCounts
from saltus.inference.measures import Measure
from saltus.inference.ratio import Ratios

_SMOOTH_COEFFICIENTS = 2  # level and spread, which dependence inflates
_STEP = 1e-4  # relative, for a numerical derivative


class Estimate:
    """A measure of the fitted ratios, averaged over the models."""

    def __init__(self, ratios: Ratios, measure: Measure) -> None:
        self._ratios = ratios
        self._measure = measure
        self._sizes = ratios.pooled.counts.totals
        self._pooled = ratios.pooled.counts.pooled
        # With n and m given, the variance of the log odds that all cells share is no noise.
        self._shared_variance = (1 / self._sizes).sum()
        noise_variance = (ratios.variance - self._shared_variance) * ratios.dispersion
        noise = np.sqrt(np.clip(noise_variance, 0, 1))

        # Noise raises a convex measure, and adding as much again shows by how much.
        lowered, fitted, raised = (self._of(ratios.odds + sign * noise) for sign in (-1, 0, 1))
        self._biases = (lowered + raised) / 2 - fitted
        self._values = fitted - self._biases
        self._mean = ratios.weights @ self._values
        is_one_cell = len(self._pooled) == 1
        self.value = 0.0 if is_one_cell else float(np.clip(self._mean, 0, measure.maximum))

    def interval(self, effective: EffectiveCounts) -> tuple[float, float]:
        """The 95% interval: the truths that are within 1.96 of their own standard errors.

        Like Wilson's (1927) for a proportion, it takes the variance at each truth D. That is
        growth * D from the measure's slope, plus a floor from its curvature, which is all that is
        left at zero.
        """
        ratios, measure = self._ratios, self._measure
        p, q = self._shares(ratios.weights @ ratios.odds)
        variance = self._first_order_variance(p, q, effective.smooth_effects)
        # Each coefficient adds a chi-squared(1) to the measure, and the bias is their mean.
        effect = effective.smooth_effect
        one_coefficient = float(measure.f(1 + np.sqrt(self._shared_variance)))
        floors = 2 * one_coefficient * np.maximum(self._biases, one_coefficient)
        floors += 2 * (effect**2 - 1) * _SMOOTH_COEFFICIENTS * one_coefficient**2

        size = max((q * measure.f(p / q)).sum(), self.value)
        if not measure.smooth:  # a corner at zero keeps the slope's variance there
            growth, floors = 0.0, floors + variance
        else:
            growth = variance / size if size > 1e-12 else 4 * effect * one_coefficient
        errors = float(stdtrit(effective.freedom, 0.975))

        # Disagreement among the models adds to their variance (Buckland, Burnham and Augustin,
        # 1997). Their mean is still smoothed, so the top is that of a flexible fit if higher.
        floor = float(ratios.weights @ (floors + (self._values - self._mean) ** 2))
        bias_left = (effect - 1) * _SMOOTH_COEFFICIENTS * one_coefficient
        low, _ = _truths_within(errors, max(self.value - bias_left, 0), growth, floor)
        _, high = _truths_within(errors, self.value, growth, floor)
        flexible = max(self._values[ratios.flexible], 0)
        _, flexible_high = _truths_within(errors, flexible, growth, floors[ratios.flexible])
        high = max(high, flexible_high) + self._hidden_in_cells(p, q)
        return float(np.clip(low, 0, self.value)), float(min(high, measure.maximum))

    def _of(self, odds: Floats) -> Floats:
        p, q = self._shares(odds)
        return np.asarray((q * self._measure.f(p / q)).sum(axis=-1))

    def _shares(self, odds: Floats) -> tuple[Floats, Floats]:
        ratio = np.exp(odds)
        reference = self._pooled / (1 + ratio)
        return reference * ratio / self._sizes[0], reference / self._sizes[1]

    def _first_order_variance(self, p: Floats, q: Floats, effects: Floats) -> float:
        """The variance of the measure's influence function, over each side's size."""
        f, cells = self._measure.f, self._ratios.pooled
        ratio = p / q
        slope = (f(ratio * (1 + _STEP)) - f(ratio * (1 - _STEP))) / (2 * _STEP * ratio)
        influences = np.array([slope, f(ratio) - ratio * slope])
        shares = np.array([p / p.sum(), q / q.sum()])
        squares = (influences - (shares * influences).sum(axis=1, keepdims=True)) ** 2
        squares[:, : len(cells.present)] *= effects[:, None]  # missing values have their own

        dispersions = cells.counts.map(lambda table: table * squares).joined().side_dispersions()
        by_side = (shares * squares * dispersions).sum(axis=1)
        return float(by_side @ (1 / self._sizes))

    def _hidden_in_cells(self, p: Floats, q: Floats) -> float:
        """What the cells hide, such as a jump inside one, by Richardson's extrapolation.

        The loss at a jump is in proportion to the width, so cells twice as wide lose it again.
        """
        f = self._measure.f
        is_range = ~self._ratios.pooled.is_point
        left = np.flatnonzero(is_range[:-1] & is_range[1:])
        terms = q * f(p / q)
        joined_p, joined_q = p[left] + p[left + 1], q[left] + q[left + 1]
        lost = terms[left] + terms[left + 1] - joined_q * f(joined_p / joined_q)
        return float(max(lost.sum() / 2, 0))  # each cell was joined twice


def _truths_within(errors: float, value: float, growth: float, floor: float) -> tuple[float, float]:
    """The truths D within so many errors of `value`, when the variance is growth * D + floor."""
    lean = errors**2 * growth / 2
    reach = np.sqrt(lean**2 + errors**2 * (growth * value + floor))
    return value + lean - reach, value + lean + reach
