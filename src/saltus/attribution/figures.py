"""A model's figures on weighted rows, and each row's influence on them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from saltus.basics.arrays import Floats

#: From targets, predictions and weights that add up to 1: the figure, and its influence function.
type Formula = Callable[[Floats, Floats, Floats], tuple[float, Floats]]
_EPSILON = float(np.finfo(np.float64).eps)  # as in scikit-learn's log loss


@dataclass(frozen=True)
class Figure:
    name: str
    formula: Formula
    low: float = 0.0
    high: float = 1.0


def _mean_of(loss: Callable[[Floats, Floats], Floats]) -> Formula:
    def formula(target: Floats, prediction: Floats, weights: Floats) -> tuple[float, Floats]:
        losses = np.asarray(loss(target, prediction), np.float64)
        mean = float(weights @ losses)
        return mean, losses - mean

    return formula


def _log_losses(target: Floats, score: Floats) -> Floats:
    return np.asarray(
        -np.log(np.clip(np.where(target == 1, score, 1 - score), _EPSILON, 1 - _EPSILON))
    )


def _rmse(target: Floats, prediction: Floats, weights: Floats) -> tuple[float, Floats]:
    squares = (target - prediction) ** 2
    root = math.sqrt(weights @ squares)
    return root, (squares - root**2) / (2 * root or 1)


def _auc(target: Floats, score: Floats, weights: Floats) -> tuple[float, Floats]:
    """With the placement values of DeLong, DeLong and Clarke-Pearson (1988)."""
    _, ranks = np.unique(score, return_inverse=True)
    positives, negatives = (np.bincount(ranks, weights * one) for one in (target, 1 - target))
    rate = positives.sum()
    if not (rate and negatives.any()):
        return math.nan, np.zeros(len(target))
    negatives_below = (negatives.cumsum() - negatives / 2) / negatives.sum()
    positives_above = 1 - (positives.cumsum() - positives / 2) / rate
    auc = float(positives @ negatives_below / rate)
    of_positive = (negatives_below[ranks] - auc) / rate
    of_negative = (positives_above[ranks] - auc) / negatives.sum()
    return auc, np.where(target == 1, of_positive, of_negative)


AUC = Figure("auc", _auc)
OF_A_SCORE = (
    Figure("accuracy", _mean_of(lambda target, score: (score >= 0.5) == target)),
    AUC,
    Figure("log_loss", _mean_of(_log_losses), high=math.inf),
    Figure("brier", _mean_of(lambda target, score: (score - target) ** 2)),
)
ACCURACY = Figure("accuracy", _mean_of(np.equal))
OF_A_REGRESSION = (
    Figure("mae", _mean_of(lambda target, prediction: np.abs(target - prediction)), high=math.inf),
    Figure("rmse", _rmse, high=math.inf),
)
RATE = Figure("mean", _mean_of(lambda target, _: target))
MEAN = Figure("mean", RATE.formula, -math.inf, math.inf)
