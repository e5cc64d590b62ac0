"""How far a row lies from the centre of some columns, as one more feature for a learner.

Columns that share a scale, as returns share their volatility, depend on each other through it.
That is spread so thinly over their squares that a learner on a few at a time finds little of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from saltus.basics.arrays import Array, Floats, Mask
from saltus.ratios.learners import Learner, Score


@dataclass(frozen=True, eq=False)
class WithRadii:
    """A learner that is also given the radius of the normal scores in each group of features."""

    learner: Learner
    groups: Sequence[Mask]

    def __call__(self, features: Array, is_score: Mask, is_sample: Mask, weights: Array) -> Score:
        members = np.array(self.groups) & is_score
        members = members[members.sum(axis=1) > 1]
        if not len(members):
            return self.learner(features, is_score, is_sample, weights)
        radii = _radii(features, members)
        widening = _Widening(members, radii.mean(axis=0), np.maximum(radii.std(axis=0), 1e-3))
        is_score = np.append(is_score, np.ones(len(members), bool))
        return _OnWidened(self.learner(widening(features), is_score, is_sample, weights), widening)


@dataclass(frozen=True, eq=False)
class _Widening:
    #: A row for each radius, which marks its features.
    members: Mask
    means: Array
    spreads: Array

    def __call__(self, features: Array) -> Array:
        standard = (_radii(features, self.members) - self.means) / self.spreads
        return np.hstack([features, standard])


@dataclass(frozen=True, eq=False)
class _OnWidened:
    score: Score
    widening: _Widening

    @property
    def used(self) -> Mask:
        members = self.widening.members
        own, through_radii = np.split(self.score.used, [members.shape[1]])
        return np.asarray(own | members[through_radii].any(axis=0))

    def __call__(self, features: Array) -> Floats:
        return self.score(self.widening(features))


def _radii(features: Array, members: Mask) -> Array:
    """The cube root of a sum of squares, which is nearly normal (Wilson and Hilferty, 1931)."""
    return np.asarray(np.cbrt(features**2 @ members.T.astype(features.dtype)))
