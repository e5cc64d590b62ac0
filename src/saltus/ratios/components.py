"""Wide rows and their leading principal components."""

from dataclasses import dataclass

import numpy as np

from saltus.basics.arrays import Array
from saltus.partitions.subsample import spread_rows

_MOST = 128
_FITTED_ROWS = 8192
_ITERATIONS = 3  # with one, a shift across the leading axes comes out a fifth smaller
_ROWS_A_COMPONENT = 8  # with fewer, components fit the rows' noise
_LEAST_VARIANCE = 1e-6  # of the largest; less is float32's rounding


@dataclass(frozen=True, eq=False)
class Components:
    """They come from both sides' rows alike, so they favour neither."""

    #: The centred rows, and their coordinates on the axes, which are columns of loadings.
    vectors: Array
    coordinates: Array
    axes: Array
    #: Each component's variance, over that of the last.
    variances: Array

    @classmethod
    def of(cls, matrices: list[Array], rng: np.random.Generator) -> Components:
        """From a random start, as in Halko, Martinsson and Tropp (2011)."""
        vectors = np.concatenate(matrices, dtype=np.float32)
        vectors /= max(vectors.max(), -vectors.min()) or 1  # so that no product overflows
        vectors -= vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
        vectors /= max(vectors.max(), -vectors.min()) or 1
        rows, width = vectors.shape
        count = min(width, _MOST, rows // _ROWS_A_COMPONENT)
        some = vectors[spread_rows(rows, _FITTED_ROWS)]
        basis = rng.standard_normal((width, count), np.float32)
        for _ in range(_ITERATIONS):
            basis, _ = np.linalg.qr(some.T @ (some @ basis))
        projected = vectors @ basis
        ascending, rotation = np.linalg.eigh(projected.T @ projected)
        rotation = rotation[:, ::-1].copy()
        variances = np.maximum(ascending[::-1], _LEAST_VARIANCE * (ascending[-1] or 1))
        return cls(vectors, projected @ rotation, basis @ rotation, variances / variances[-1])

    def whitened(self, power: float = 1, rows: Array | slice = slice(None)) -> Array:
        """The rows with each component's variance divided by this power of its `variances`."""
        shrinkage = 1 - self.variances ** (-power / 2)
        return np.asarray(self.vectors[rows] - (self.coordinates[rows] * shrinkage) @ self.axes.T)
