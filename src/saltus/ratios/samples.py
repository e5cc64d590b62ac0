"""Two samples of rows, ready to learn from: pooled, encoded and cut into folds."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from saltus.basics.arrays import Array, Floats, Ints, Mask
from saltus.counting.row_sample import RowSample
from saltus.ratios.features import Encoding
from saltus.ratios.folds import folds_of, nearly_independent
from saltus.ratios.settling import settled
from saltus.ratios.trends import detrended, trends
from saltus.sources.columns import Column, is_missing, join, kind_mismatch, kind_of

_TREND_ROWS = 6000  # a rough trend will do, since any shift leaves the divergence as it is


@dataclass(frozen=True, eq=False)
class TwoSamples:
    """The features and the folds are of the sample's rows, and then of the reference's."""

    sides: tuple[RowSample, RowSample]
    encoding: Encoding
    features: Array
    folds: Ints

    @classmethod
    def of(
        cls,
        sample: RowSample,
        reference: RowSample,
        dependence: str,
        rng: np.random.Generator,
        given: Collection[str] = (),
    ) -> TwoSamples:
        """The sample's columns, and those of the same names in the reference.

        Their key and their order are sought in the rows, unless `dependence` is "none".
        """
        reference = reference.only(sample.columns)
        sample, reference = settled([sample, reference], dependence)
        return cls.as_drawn(sample, reference, rng, given)

    @classmethod
    def as_drawn(
        cls,
        sample: RowSample,
        reference: RowSample,
        rng: np.random.Generator,
        given: Collection[str] = (),
    ) -> TwoSamples:
        """The features of the other columns leave out their trend in any `given` ones."""
        pooled = {
            name: _pooled(name, values, reference.columns[name])
            for name, values in sample.columns.items()
        }
        found = trends(pooled, [name for name in given if name in pooled], _TREND_ROWS)
        encoded = detrended(pooled, found)
        encoding = Encoding.of(encoded)
        features = encoding.features(encoded, len(sample) + len(reference))
        sides, folds = [], []
        for side, rows in ((sample, slice(len(sample))), (reference, slice(len(sample), None))):
            sides.append(replace(side, columns={name: pooled[name][rows] for name in pooled}))
            folds.append(folds_of(side, features[rows], rng))
        return cls((sides[0], sides[1]), encoding, features, np.concatenate(folds))

    @cached_property
    def is_sample(self) -> Mask:
        return np.arange(len(self.folds)) < len(self.sides[0])

    @property
    def side_features(self) -> list[Array]:
        return np.split(self.features, [len(self.sides[0])])

    @cached_property
    def learning_weights(self) -> Floats:
        return np.concatenate(
            [*map(nearly_independent, self.sides, self.side_features, strict=True)]
        )

    def only(self, names: Collection[str]) -> TwoSamples:
        """With the features of these columns alone."""
        is_kept = np.isin(self.encoding.owners, list(names))
        return replace(self, encoding=self.encoding.only(names), features=self.features[:, is_kept])

    def reweighted(self, factors: Floats) -> TwoSamples:
        sample, reference = (
            replace(side, weights=side.weights_or_ones * own)
            for side, own in zip(self.sides, np.split(factors, [len(self.sides[0])]), strict=True)
        )
        return replace(self, sides=(sample, reference))


def _pooled(name: str, sample: Column, reference: Column) -> Column:
    """Both sides' values as one column of one type."""
    sides = [sample, reference]
    if kind_of(sample) != kind_of(reference):
        if is_missing(sample).all():
            sides[0] = _gaps_like(reference, len(sample))
        elif is_missing(reference).all():
            sides[1] = _gaps_like(sample, len(reference))
        else:
            raise kind_mismatch(name, kind_of(sample), kind_of(reference))
    pooled = join(sides)
    if isinstance(pooled, np.ndarray) and any(side.dtype == np.float32 for side in sides):
        with np.errstate(over="ignore"):
            return pooled.astype(np.float32)
    return pooled


def _gaps_like(column: Column, rows: int) -> Column:
    return np.full(rows, np.nan) if isinstance(column, np.ndarray) else column.clear(rows)
