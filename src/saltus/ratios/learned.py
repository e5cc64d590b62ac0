"""The one learned object: a log ratio, fitted once for each fold without that fold's rows."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from saltus.basics.arrays import Array, Floats
from saltus.basics.compute import in_threads, serial_blas
from saltus.inference.logistic import DenseDesign, fit_logistic
from saltus.partitions.subsample import spread_rows
from saltus.ratios.folds import FOLDS
from saltus.ratios.learners import Learner, Score, balanced
from saltus.ratios.samples import TwoSamples
from saltus.ratios.scorer import Scorer
from saltus.sources.columns import Column

_TRAINING_ROWS = (5000, 40_000)  # of each side: the limit for wide rows, and for narrow ones
_TRAINING_VALUES = 1_000_000
_VALUES_IN_CACHE = 2**20
_IMBALANCE = 4  # times the smaller side's rows; more of the larger would teach little
_LARGEST_WEIGHT = 20.0  # of a reference row; where more would be needed, the sample's are lessened


@dataclass(frozen=True, eq=False)
class Learned:
    samples: TwoSamples
    scorers: list[Score]
    #: Each row's score from the scorer that never saw it; and from one that did.
    held_out: Floats
    seen: Floats

    @classmethod
    def fit(cls, samples: TwoSamples, learner: Learner = Scorer.fit) -> Learned:
        held_out, seen = np.empty((2, len(samples.folds)))
        weights = samples.learning_weights
        limit = int(np.clip(_TRAINING_VALUES // (samples.features.shape[1] + 1), *_TRAINING_ROWS))
        limit = min(limit, _IMBALANCE * min(map(len, samples.sides)))

        def fit_and_score(fold: int) -> Score:
            is_training = (samples.folds != fold) & (weights > 0)
            sides = (np.flatnonzero(is_training & (samples.is_sample == one)) for one in (1, 0))
            rows = np.concatenate([side[spread_rows(len(side), limit)] for side in sides])
            labels = samples.is_sample[rows]
            is_score = samples.encoding.is_score
            scorer = learner(
                samples.features[rows], is_score, labels, balanced(labels, weights[rows])
            )
            for scores, scored_fold in ((held_out, fold), (seen, (fold + 1) % FOLDS)):
                if len(scored := np.flatnonzero(samples.folds == scored_fold)):
                    scores[scored] = scorer(samples.features[scored])
            return scorer

        with serial_blas():
            return cls(samples, list(in_threads(fit_and_score, range(FOLDS))), held_out, seen)

    def log_ratio(self, features: Array) -> Floats:
        """The mean of the folds' scores, calibrated."""
        return self._in_blocks(features.__getitem__, len(features))

    def log_ratio_of_columns(self, columns: Mapping[str, Column], rows: int) -> Floats:
        """The same for rows that have yet to be encoded."""

        def features_of(block: slice) -> Array:
            own = {name: values[block] for name, values in columns.items()}
            return self.samples.encoding.features(own, block.stop - block.start)

        return self._in_blocks(features_of, rows)

    def _in_blocks(self, features_of: Callable[[slice], Array], rows: int) -> Floats:
        def mean_score(block: slice) -> Floats:
            features = features_of(block)
            return np.asarray(np.mean([scorer(features) for scorer in self.scorers], axis=0))

        size = _VALUES_IN_CACHE // (self.samples.features.shape[1] + 1)
        blocks = [slice(start, min(start + size, rows)) for start in range(0, rows, size)]
        with serial_blas():
            return self.calibrated(np.concatenate(list(in_threads(mean_score, blocks))))

    def calibrated(self, scores: Floats) -> Floats:
        intercept, slope = self._calibration
        return np.asarray(intercept + slope * scores)

    @cached_property
    def _calibration(self) -> tuple[float, float]:
        """Platt's (1999), on held-out scores. It shrinks those that are mostly noise."""
        is_sample = self.samples.is_sample
        weights = balanced(is_sample, self.samples.learning_weights).astype(float)
        design = DenseDesign(np.column_stack([np.ones(len(weights)), self.held_out]), ridge=1e-3)
        intercept, slope = fit_logistic(design, weights * is_sample, weights, np.zeros(2))
        return (float(intercept), float(slope)) if slope > 0 else (0.0, 0.0)


def matched_on(samples: TwoSamples, given: Collection[str]) -> TwoSamples:
    """Weighted so that the sides agree in these columns, as the sample has them.

    By the chain rule, what still differs is the divergence of the other columns, given those.
    """
    narrow = samples.only(given)
    log_ratios = Learned.fit(narrow).log_ratio(narrow.features)
    capped = np.minimum(log_ratios, np.log(_LARGEST_WEIGHT))
    return samples.reweighted(np.exp(np.where(samples.is_sample, capped - log_ratios, capped)))
