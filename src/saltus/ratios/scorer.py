"""A score that tells the sample's rows from the reference's: an estimate of the log ratio."""

from dataclasses import dataclass

import numpy as np

from saltus.basics.arrays import Array, Floats, Mask
from saltus.ratios.axes import differing_axes
from saltus.ratios.boosting import BoostedSmoothers, bin_coordinates
from saltus.ratios.polynomial import Polynomial

_SMALLEST_SPREAD = 1e-3  # avoids dividing by zero along a direction in which the rows are constant


@dataclass(frozen=True, eq=False)
class Scorer:
    """A polynomial in the features and in axes found among them, plus boosted smoothers."""

    axes: Array  # a column of loadings for each, which is added to the features
    polynomial: Polynomial
    directions: Array  # a column of loadings for each, scaled to give unit variance
    smoothers: BoostedSmoothers

    @classmethod
    def fit(cls, features: Array, is_score: Mask, labels: Mask, weights: Array) -> Scorer:
        """Learn the log ratio of the rows that `labels` marks to the others, as a `Learner`."""
        found = differing_axes(features[:, is_score], labels, weights)
        axes = np.zeros((len(is_score), found.shape[1]), np.float32)
        axes[is_score] = found
        features = np.hstack([features, features @ axes])
        is_score = np.append(is_score, np.ones(axes.shape[1], bool))
        polynomial = Polynomial.fit(features, is_score, labels, weights, axes.shape[1])

        directions = polynomial.directions()
        spreads = (features @ directions).std(axis=0)
        directions /= np.maximum(spreads, _SMALLEST_SPREAD)
        bins = bin_coordinates(features @ directions)
        smoothers = BoostedSmoothers.fit(bins, polynomial(features), labels, weights)
        return cls(axes, polynomial, directions, smoothers)

    @property
    def used(self) -> Mask:
        """Which features the score depends on."""
        loadings = self.directions[:, self.smoothers.used_directions]
        used, axes_used = np.split(self.polynomial.used | loadings.any(axis=1), [len(self.axes)])
        return np.asarray(used | self.axes[:, axes_used].any(axis=1))

    def __call__(self, features: Array) -> Floats:
        """The estimated log ratio of each row."""
        features = np.hstack([features, features @ self.axes])
        used = self.smoothers.used_directions
        bins = np.zeros((self.directions.shape[1], len(features)), np.uint8)
        bins[used] = bin_coordinates(features @ self.directions[:, used])
        return self.polynomial(features) + self.smoothers(bins)
