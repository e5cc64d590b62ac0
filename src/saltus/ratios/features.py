"""Columns of any kind as numbers for a model, in a way that no increasing transform changes."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import ndtri

from saltus.basics.arrays import Array, Ints, Mask
from saltus.partitions.axis import Axis
from saltus.partitions.categories import Categories
from saltus.partitions.cells import mid_ranks
from saltus.partitions.intervals import Intervals
from saltus.partitions.subsample import Subsample
from saltus.sources.columns import Column

if TYPE_CHECKING:
    import polars as pl

_LEVELS, _FEWEST_LEVELS = 128, 32  # categories for all columns to share, and for each at least
_MUCH_POOLED = 0.1
_QUANTILES = 2048
_EXTREMES = 64  # values at each end that keep their exact rank
_LARGEST_SCORE = 4
_MAX_ATOMS = 16


@dataclass(frozen=True, eq=False)
class Encoding:
    """Each column's axis, and the features of each of its cells: a normal score, and indicators."""

    encoded: dict[str, _Encoded]
    #: Whether much of some column lies in rare categories, which count as one.
    pools_labels: bool

    @classmethod
    def of(cls, columns: Mapping[str, Column], shared_levels: int = _LEVELS) -> Encoding:
        labelled = [one for one in columns.values() if not isinstance(one, np.ndarray)]
        many_levelled = sum(one.n_unique() > _FEWEST_LEVELS for one in labelled)
        levels = int(np.clip(shared_levels // max(many_levelled, 1), _FEWEST_LEVELS, _LEVELS))
        pools_labels = any(_pooled_rows(one, levels) > _MUCH_POOLED * len(one) for one in labelled)
        encoded = {
            name: _of_numbers(one) if isinstance(one, np.ndarray) else _of_labels(one, levels)
            for name, one in columns.items()
        }
        return cls(encoded, pools_labels)

    @property
    def axes(self) -> dict[str, Axis]:
        return {name: one.axis for name, one in self.encoded.items()}

    @cached_property
    def owners(self) -> Array:
        """The name of the column that each feature comes from."""
        widths = [one.by_cell.shape[1] for one in self.encoded.values()]
        return np.repeat(np.array(list(self.encoded), object), widths)

    @cached_property
    def is_score(self) -> Mask:
        marks = (np.arange(one.by_cell.shape[1]) < one.scores for one in self.encoded.values())
        return np.concatenate([np.zeros(0, bool), *marks])

    def only(self, names: Collection[str]) -> Encoding:
        return replace(self, encoded={n: one for n, one in self.encoded.items() if n in names})

    def features(self, columns: Mapping[str, Column], rows: int) -> Array:
        """A row of them for each of the columns' `rows`."""
        parts = [
            one.by_cell.take(one.axis.locate_column(columns[name]), axis=0)
            for name, one in self.encoded.items()
        ]
        return np.hstack([np.zeros((rows, 0), np.float32), *parts])


class _Encoded(NamedTuple):
    axis: Axis
    #: A row for each cell. So many of the columns are scores, and the rest are indicators.
    by_cell: Array
    scores: int

    @classmethod
    def of(cls, axis: Axis, scores: list[Array], counts: Ints, flagged: list[int]) -> _Encoded:
        cells = np.arange(len(axis))
        indicators = [cells == cell for cell in flagged if 1 < counts[cell] < counts.sum()]
        by_cell = np.array([*scores, *indicators], np.float32).reshape(-1, len(axis)).T
        return cls(axis, np.ascontiguousarray(by_cell), len(scores))


def _of_numbers(values: Array) -> _Encoded:
    """The normal score, and an indicator of each atom and of a missing value."""
    ordered = Subsample.of(values).numbers
    quantiles = ordered[:: len(ordered) // _QUANTILES + 1]
    points = np.concatenate([quantiles, ordered[:_EXTREMES], ordered[-_EXTREMES:]])
    axis = Intervals(points=points, float32=values.dtype == np.float32)
    located = axis.locate(values)
    counts = np.bincount(located, minlength=len(axis))

    present = counts * axis.cells.is_present
    # A new value beyond all of these gets the score of the last, not that of a rank of 0 or 1.
    least = 0.5 / max(int(present.sum()), 1)
    scores = ndtri(np.clip(mid_ranks(present), least, 1 - least))
    scores = np.clip(scores, -_LARGEST_SCORE, _LARGEST_SCORE)
    scores[axis.cells.missing] = 0

    distinct = np.count_nonzero(present)
    atoms = np.flatnonzero(axis.cells.atoms(counts.astype(np.float64)))
    heaviest = atoms[np.argsort(-counts[atoms], kind="stable")]
    needed = min(max(distinct - 2, 0), _MAX_ATOMS)  # the score tells two values apart
    flagged = [*heaviest[:needed], axis.cells.missing]
    return _Encoded.of(axis, [scores] if distinct > 1 else [], counts, flagged)


def _of_labels(labels: Column, levels: int) -> _Encoded:
    frequent, _ = Subsample.of(labels).label_counts
    axis = Categories(frequent[:levels].to_list())
    located = axis.locate_column(labels)
    counts = np.bincount(located, minlength=len(axis))
    return _Encoded.of(axis, [], counts, list(range(len(axis))))


def _pooled_rows(labels: pl.Series, levels: int) -> float:
    return float(labels.drop_nulls().unique_counts().sort(descending=True)[levels:].sum())
