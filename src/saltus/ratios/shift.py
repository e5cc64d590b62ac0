"""A shift of the mean, in however many small parts: its test, and a linear score along it."""

import numpy as np

from saltus.basics.arrays import Array, Floats, Ints
from saltus.counting.row_sample import RowSample
from saltus.inference.means import chance_of_equal_means
from saltus.inference.measures import Measure
from saltus.inference.significance import simes
from saltus.inference.views import View
from saltus.ratios.folds import FOLDS
from saltus.ratios.scores import Scores

_BLOCKS = 256  # of each side; a multiple of the folds
# Plain distances suit a shift along the main directions, and whitened ones a shift across them.
_WEIGHTS = (0.75, 0.25)


def shift_view(
    sides: tuple[RowSample, RowSample],
    units: list[Ints],
    plain: Array,
    whitened: Array,
    measure: Measure,
) -> View:
    """`units` numbers each side's rows by those that vary together. The matrices have all rows."""
    shift = _Shift(sides, np.append(units[0] % _BLOCKS, units[1] % _BLOCKS + _BLOCKS))
    chances = [shift.chance(plain), shift.chance(whitened)]
    candidates = [shift.projected(plain), shift.projected(whitened)]
    scores = Scores(sides, *max(candidates, key=lambda one: shift.separation(one[0])))
    view = scores.named_view(measure)
    interval = view.result.interval[0], scores.ceiling(measure)
    return view.with_result(p_value=simes(chances, _WEIGHTS), interval=interval)


class _Shift:
    """The difference between the sides' means, as a sum over independent blocks of rows."""

    def __init__(self, sides: tuple[RowSample, RowSample], blocks: Ints) -> None:
        from scipy.sparse import csr_array

        self._folds = blocks % FOLDS
        sample, reference = (side.weights_or_ones / side.weights_or_ones.sum() for side in sides)
        self._shares = np.append(sample, -reference)
        _, numbers = np.unique(blocks, return_inverse=True)
        self._block_shares = np.bincount(numbers, self._shares).astype(float)
        within = (self._shares / self._block_shares[numbers]).astype(np.float32)
        self._averaging = csr_array((within, (numbers, np.arange(len(blocks)))))

    def chance(self, vectors: Array) -> float:
        return chance_of_equal_means(self._averaging @ vectors, self._block_shares)

    def separation(self, scores: Floats) -> float:
        """The difference between the sides' means, in standard deviations."""
        return float(self._shares @ scores / (scores.std() or 1))

    def projected(self, vectors: Array) -> tuple[Floats, Floats]:
        """Each row's place along the difference, as found without its fold and with it."""
        shares = self._shares * (self._folds != np.arange(FOLDS)[:, None])
        for side in (self._shares > 0, self._shares < 0):
            totals = np.abs(shares[:, side].sum(axis=1, keepdims=True))
            shares[:, side] /= np.where(totals > 0, totals, 1)
        along = np.asarray(vectors @ (shares.astype(np.float32) @ vectors).T, np.float64)
        along /= along.std() or 1
        rows = np.arange(len(vectors))
        return along[rows, self._folds], along[rows, (self._folds + 1) % FOLDS]
