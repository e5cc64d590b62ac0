"""Whether a learned ratio has missed something: then rows that lie close err the same way."""

import math

import numpy as np
from scipy.special import expit, ndtri

from saltus.basics.arrays import Ints
from saltus.partitions.subsample import spread_rows
from saltus.ratios.learned import Learned

_ROWS = 3000  # of the smaller side
_IMBALANCE = 3  # times its rows: more of the larger would tell little
_NEIGHBOURS = 24
_LEVEL = 0.01


def has_missed_structure(learned: Learned, features: Ints) -> bool:
    """Moran's (1950) test of the held-out residuals, among neighbours in these features."""
    from scipy.spatial import KDTree

    samples = learned.samples
    sides = [np.flatnonzero(samples.is_sample == one) for one in (True, False)]
    sides = [side[samples.learning_weights[side] > 0] for side in sides]
    fewest = min(map(len, sides))
    if 2 * fewest <= _NEIGHBOURS or not len(features):
        return False
    share = min(_ROWS / fewest, 1)
    counts = [round(share * min(len(side), _IMBALANCE * fewest)) for side in sides]
    sides = [side[spread_rows(len(side), count)] for side, count in zip(sides, counts, strict=True)]
    rows = np.concatenate(sides)
    weights = [samples.learning_weights[side] for side in sides]
    residuals = samples.is_sample[rows] - expit(learned.calibrated(learned.held_out[rows]))
    residuals *= np.concatenate([one / one.sum() for one in weights])

    # A little noise breaks the ties among rows of labels, which would else go by their order.
    points = samples.features[np.ix_(rows, features)]
    points = points + np.random.default_rng(0).normal(0, 1e-3, points.shape)
    neighbours = np.asarray(KDTree(points).query(points, _NEIGHBOURS + 1, eps=2, workers=2)[1])
    products = residuals[:, None] * residuals[neighbours[:, 1:]]
    # Most pairs are counted from both ends, which doubles the variance.
    return bool(products.sum() > -ndtri(_LEVEL) * math.sqrt(2 * np.sum(products**2)))
