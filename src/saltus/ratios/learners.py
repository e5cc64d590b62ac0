"""What learns a log ratio: any function that takes labelled rows and returns a score."""

import copy
import inspect
from annotationlib import Format
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.special import logit

from saltus.basics.arrays import Array, Floats, Mask
from saltus.errors import InputTypeError

_SUREST = 1e-4  # the least probability that a classifier is believed for


class Score(Protocol):
    @property
    def used(self) -> Mask:
        """Which features it may depend on."""

    def __call__(self, features: Array, /) -> Floats:
        """The estimated log ratio of each row."""


class Learner(Protocol):
    def __call__(
        self, features: Array, is_score: Mask, is_sample: Mask, weights: Array, /
    ) -> Score:
        """`is_score` marks the features that are no indicators. Both sides weigh the same."""


class Classifier(Protocol):
    """One in scikit-learn's manner, which has `predict_proba` or `decision_function` too."""

    def fit(self, features: Any, labels: Any, /) -> object: ...


def balanced(is_sample: Mask, weights: Array) -> Array:
    """Rescale the weights so that each side sums to the harmonic mean of the effective sizes.

    Equal totals make the log odds the log ratio. With this total, a difference between the sides'
    means has the variance that it would have if the weights were counts of rows.
    """
    weights = np.asarray(weights, float)
    sides = is_sample.astype(int)
    totals = np.bincount(sides, weights, minlength=2)
    totals_of_squares = np.bincount(sides, weights**2, minlength=2)
    effective_sizes = totals**2 / totals_of_squares  # Kish's
    harmonic_mean = 2 / np.sum(1 / effective_sizes)
    scales = harmonic_mean / totals
    return np.asarray(weights * scales[sides], np.float32)


@dataclass(frozen=True)
class ClassifierLearner:
    """A classifier in scikit-learn's manner, of which each fit takes a copy."""

    classifier: Any

    def __post_init__(self) -> None:
        scores = any(
            hasattr(self.classifier, one) for one in ("predict_proba", "decision_function")
        )
        if isinstance(self.classifier, type) or not (hasattr(self.classifier, "fit") and scores):
            raise InputTypeError(
                "learner must be a classifier with fit, and predict_proba or decision_function, "
                f"such as LogisticRegression(); got {self.classifier!r}"
            )

    def __call__(self, features: Array, is_score: Mask, is_sample: Mask, weights: Array) -> Score:
        fitted = copy.deepcopy(self.classifier)
        # Its annotations may name types that are imported only for a type checker.
        signature = inspect.signature(fitted.fit, annotation_format=Format.FORWARDREF)
        if "sample_weight" in signature.parameters:
            fitted.fit(features, is_sample.astype(int), sample_weight=weights.astype(float))
        else:  # systematic sampling takes each row about as often as its weight says
            rows = np.searchsorted(np.cumsum(weights, dtype=float), np.arange(weights.sum() - 1))
            fitted.fit(features[rows], is_sample[rows].astype(int))
        return _Classified(fitted, np.ones(len(is_score), bool))


@dataclass(frozen=True, eq=False)
class _Classified:
    classifier: Any
    used: Mask

    def __call__(self, features: Array) -> Floats:
        if not hasattr(self.classifier, "predict_proba"):
            return np.asarray(self.classifier.decision_function(features), np.float64)
        chances = np.asarray(self.classifier.predict_proba(features), np.float64)[:, 1]
        return np.asarray(logit(np.clip(chances, _SUREST, 1 - _SUREST)))
