"""Exact bounds on a share."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from saltus.basics.arrays import Floats


def clopper_pearson(share: ArrayLike, size: float, tail: float) -> tuple[Floats, Floats]:
    """Their (1934) bounds for a share of so many independent rows. Each errs with chance `tail`."""
    some = np.multiply(share, size)
    others = np.maximum(size - some, 0)
    lower = np.where(some > 0, betaincinv(some, others + 1, tail), 0)
    upper = np.where(others > 0, betaincinv(some + 1, others, 1 - tail), 1)
    return lower, upper
