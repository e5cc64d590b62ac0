"""Folds for cross-fitting, such that rows which are alike stay together and none leaks."""

import math

import numpy as np

from saltus.basics.arrays import Array, Floats, Ints
from saltus.counting.row_sample import RowSample
from saltus.errors import InputError

FOLDS = 4
_ALIKE = 0.25  # the correlation of neighbouring rows
_PARTS, _ROWS_A_PART = 5, 200


def folds_of(rows: RowSample, features: Array, rng: np.random.Generator) -> Ints:
    """Whole clusters; or else runs of rows, where neighbours are alike; or else rows at random."""
    folds = units_of(rows, features, rng) % FOLDS
    if np.ptp(folds) == 0:
        raise InputError("a joint estimate needs more clusters: some to learn on, some to test")
    return folds


def units_of(rows: RowSample, features: Array, rng: np.random.Generator) -> Ints:
    """A number for each row, shared by those that vary together: a cluster, or a run of rows."""
    if rows.clusters is not None:
        return rows.clusters.astype(np.int64)
    if not are_independent(rows, features):
        runs = FOLDS * max(10, round(math.sqrt(len(rows)) / 3 / FOLDS))
        return np.arange(len(rows)) * min(runs, len(rows)) // len(rows)
    return rng.permutation(len(rows))


def are_independent(rows: RowSample, features: Array) -> bool:
    """Are the rows neither in clusters, nor like their neighbours?"""
    return rows.clusters is None and not (rows.in_natural_order and _are_neighbours_alike(features))


def nearly_independent(rows: RowSample, features: Array) -> Floats:
    """Weights that leave each cluster only as many rows as tell something new, for a learner.

    If a cluster's rows have a correlation r, then 1 / r of them have a design effect under 2.
    """
    if rows.clusters is None or not features.size:
        return rows.weights_or_ones
    _, clusters, sizes = np.unique(rows.clusters, return_inverse=True, return_counts=True)
    order = np.random.default_rng(0).permutation(len(rows))
    order = order[np.argsort(clusters[order], kind="stable")]
    places = np.arange(len(rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    later = np.flatnonzero(places)
    if not len(later):
        return rows.weights_or_ones
    steps = features[order[later]] - features[order[later - 1]]
    variances = features.var(axis=0)
    correlations = 1 - (steps**2).mean(axis=0)[variances > 0] / (2 * variances[variances > 0])
    correlation = correlations.max(initial=1 / len(rows))
    kept = np.minimum(sizes, round(1 / correlation))
    weights = np.zeros(len(rows))
    weights[order] = (places < np.repeat(kept, sizes)) * np.repeat(sizes / kept, sizes)
    return weights * rows.weights_or_ones


def _are_neighbours_alike(features: Array) -> bool:
    """In most parts of the table, and not only in one where something went wrong."""
    if len(features) < 2:
        return False
    parts = np.array_split(features, np.clip(len(features) // _ROWS_A_PART, 1, _PARTS))
    is_alike = [
        (np.diff(part, axis=0) ** 2).mean(axis=0) < 2 * part.var(axis=0) * (1 - _ALIKE)
        for part in parts
    ]
    return bool(np.any(np.mean(is_alike, axis=0) > 0.5))
