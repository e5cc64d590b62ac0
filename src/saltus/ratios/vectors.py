"""Rows of up to thousands of numbers, such as embeddings, which are too wide to learn on whole.

They have four views: along the shift of the mean; near the likeliest new cluster; by their distance
from the centre; and by the learned ratio of a few principal components.
"""

from dataclasses import replace

import numpy as np
from scipy.special import gammaln

from saltus.basics.arrays import Array, Floats, Ints, Mask
from saltus.counting.row_sample import RowSample
from saltus.inference.measures import Measure
from saltus.inference.significance import LEVEL
from saltus.inference.views import View, combined
from saltus.partitions.subsample import spread_rows
from saltus.ratios.components import Components
from saltus.ratios.folds import units_of
from saltus.ratios.learned import Learned
from saltus.ratios.samples import TwoSamples
from saltus.ratios.scores import Scores
from saltus.ratios.shift import shift_view

MAX_DIMENSIONS = 4096
_LEARNED_COMPONENTS = 8
# The views' shares of the level. The last two gain power so steeply that a little is enough.
_WEIGHTS = (0.8, 0.15, 0.025, 0.025)
_SCANNED_ROWS = 4096  # of each side, for the scan and for the learned ratio
_CENTRES = 512
_CLUSTER_SIZES = (20, 40, 80)


def compare_vectors(sample: RowSample, reference: RowSample, measure: Measure) -> View:
    """Each side has one column, with no name: a matrix of finite numbers."""
    sides = sample, reference
    rng = np.random.default_rng(0)
    components = Components.of([np.asarray(side.columns[""]) for side in sides], rng)
    whitened = components.whitened()
    leading = np.split(components.coordinates[:, :_LEARNED_COMPONENTS], [len(sample)])
    units = [units_of(side, own, rng) for side, own in zip(sides, leading, strict=True)]

    by_shift = shift_view(sides, units, components.vectors, whitened, measure)
    by_cluster = _cluster_view(sides, units, components, measure)
    distances = np.einsum("ij,ij->i", whitened, whitened).astype(np.float64)
    by_distance = Scores(sides, distances).named_view(measure)
    by_components = _learned_scores(sides, leading, rng).named_view(measure)
    views = [by_shift, by_cluster or by_shift.with_result(p_value=1.0), by_distance, by_components]
    return combined(views, _WEIGHTS)


def _cluster_view(
    sides: tuple[RowSample, RowSample], units: list[Ints], components: Components, measure: Measure
) -> View | None:
    """Each row's closeness to the neighbourhood with most of the sample's rows, if it stands out.

    The scan needs rows that are independent and weigh the same, so it takes one from each unit.
    """
    if any(side.weights is not None for side in sides):
        return None
    firsts = [np.sort(np.unique(own, return_index=True)[1]) for own in units]
    if sum(map(len, firsts)) < 2 * _CLUSTER_SIZES[0]:
        return None
    ours, theirs = (own[spread_rows(len(own), _SCANNED_ROWS)] for own in firsts)
    rows = np.random.default_rng(0).permutation(np.append(ours, theirs + len(sides[0])))
    # Full whitening would flatten the very direction that a new cluster adds.
    directions = _directions(components.whitened(power=0.5, rows=rows))
    chance, members = _scan(directions, rows < len(sides[0]))
    if chance >= LEVEL:
        return None
    closeness = _directions(components.whitened(power=0.5)) @ directions[members].mean(axis=0)
    view = Scores(sides, closeness.astype(np.float64)).named_view(measure)
    return view.with_result(p_value=chance)


def _scan(directions: Array, is_sample: Mask) -> tuple[float, Ints]:
    """Among some rows' nearest neighbours, the least chance of so many of the sample's; and those.

    It is Kulldorff's (1997) scan, with Bonferroni's bound in place of his simulations.
    """
    sizes = [size for size in _CLUSTER_SIZES if 2 * size <= len(directions)]
    cosines = directions[:_CENTRES] @ directions.T
    nearest = np.argpartition(-cosines, sizes[-1], axis=1)[:, : sizes[-1]]
    order = np.argsort(-np.take_along_axis(cosines, nearest, axis=1), axis=1)
    nearest = np.take_along_axis(nearest, order, axis=1)
    best: tuple[float, Ints] = 1.0, nearest[0, :0]
    for size in sizes:
        held = is_sample[nearest[:, :size]].sum(axis=1)
        chance = _chance_of_so_many(int(held.max()), size, is_sample) * len(held) * len(sizes)
        if chance < best[0]:
            best = chance, nearest[held.argmax(), :size]
    return best


def _chance_of_so_many(held: int, size: int, is_sample: Mask) -> float:
    """The hypergeometric tail."""

    def log_choose(total: int, chosen: Ints | int) -> Floats:
        return np.asarray(gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1))

    ours = int(is_sample.sum())
    counts = np.arange(held, min(size, ours) + 1)
    ways = log_choose(ours, counts) + log_choose(len(is_sample) - ours, size - counts)
    return float(np.exp(ways - log_choose(len(is_sample), size)).sum())


def _directions(vectors: Array) -> Array:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1)[:, None])


def _learned_scores(
    sides: tuple[RowSample, RowSample], matrices: list[Array], rng: np.random.Generator
) -> Scores:
    sample, reference = (
        replace(
            side, columns={f"{place}": one for place, one in enumerate(own.T.astype(float))}
        ).take(spread_rows(len(side), _SCANNED_ROWS))
        for side, own in zip(sides, matrices, strict=True)
    )
    learned = Learned.fit(TwoSamples.as_drawn(sample, reference, rng))
    return Scores((sample, reference), learned.held_out, learned.seen)
