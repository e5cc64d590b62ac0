"""From a sketch's weights to the numbers of independent values that they are worth."""

import numpy as np

from saltus.basics.arrays import Floats, Mask
from saltus.densities.lattice import is_crowded
from saltus.densities.sketch import Sketch, ends_of

_NEGLIGIBLE_COUNT = 1e-3  # a knot with no more than this at it or on either side is dropped
_MAX_TIES_PER_COUNT = 2  # caps a knot's ties by its effective count, so light values count less
_SHORT_TABLE = 50  # rows; no survey is so small
_ATOM_RATIO = 8  # among mostly single rows; no respondent outweighs every other so
_MOST_ROWS = 1e14

_CHANCE_ZIGZAG = 1.5  # the sum of zigzags that is put down to chance, per value
_MAX_THINNED_SHARE = 0.05  # with more of the weight between knots, zigzags are not measured


def in_effective_counts(sketch: Sketch, unit_weight: float) -> Sketch:
    """The sketch with effective numbers of values as weights, less the knots that have none.

    `unit_weight` is Kish's. It holds for a survey, but not for the counts of a frequency table.
    """
    row_weight = _weight_of_a_row(sketch) if unit_weight != 1 else None
    knot_counts = sketch.knot_weights / (row_weight or unit_weight)
    interval_counts = sketch.interval_weights / (row_weight or unit_weight)
    ties = np.minimum(sketch.ties, np.ceil(_MAX_TIES_PER_COUNT * knot_counts))

    keep = (knot_counts > _NEGLIGIBLE_COUNT) | ends_of(interval_counts > _NEGLIGIBLE_COUNT)
    sample = Sketch(sketch.knots, knot_counts, knot_counts if row_weight else ties, interval_counts)
    sample = sample.select(keep)
    sample.interval_weights[0] = 0  # no interval comes before what is now the first knot
    return sample


def dispersion(sample: Sketch, among: Mask) -> tuple[float, float]:
    """How many rows each draw among these knots makes; and how much their counts vary in all.

    Both are 1 for independent draws, and the second is never the smaller.
    """
    if sample.interval_weights.sum() > _MAX_THINNED_SHARE * sample.total or not among.any():
        return 1.0, 1.0  # in a thinned sketch, the ties only show which knots were kept
    ties = sample.ties[among]
    # Where chance makes no ties, they are repeats of one draw.
    repeats = 1.0 if is_crowded(sample.knots) else max(float(np.median(ties)), 1.0)
    return repeats, max(repeats, _zigzag(ties))


def _weight_of_a_row(sketch: Sketch) -> float | None:
    """If the weights are a frequency table's, that of one of the rows that it counts.

    A table lists each value once, even where draws would have tied; and several tables each do.
    """
    weights = sketch.knot_weights
    if np.median(sketch.ties) < sketch.ties.max() or sketch.total > _MOST_ROWS * weights.min():
        return None
    are_whole = np.all(weights == np.rint(weights))
    *others, heaviest = np.sort(weights)
    has_an_atom = np.median(weights) == 1 and heaviest > _ATOM_RATIO * max(others, default=0)
    if are_whole and (len(weights) <= _SHORT_TABLE or is_crowded(sketch.knots) or has_an_atom):
        return 1.0
    is_of_shares = np.isclose(sketch.total, [1, 100], rtol=0.02).any() and is_crowded(sketch.knots)
    return float(weights.min()) if is_of_shares else None


def _zigzag(ties: Floats) -> float:
    """It comes from uneven rounding, as in converted units, and is no feature of the density."""
    changes = np.diff(ties)
    zigzags = np.maximum(-changes[:-1] * changes[1:], 0)  # positive where the direction turns
    return float(zigzags.sum() / (_CHANCE_ZIGZAG * ties.sum() + 1))
