"""A reference's cells, grouped into the few dozen symbols that a monitor tells apart."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from saltus.basics.arrays import Floats, Ints
from saltus.counting.marginals import Marginal
from saltus.inference.effective import EffectiveSide
from saltus.partitions.atoms import is_single
from saltus.partitions.cells import Cells, mid_ranks

SCORE_STEP = 0.18  # the width of a symbol, in normal scores
LARGEST_SCORE = 3
_FEWEST = 4  # reference values for a tail, a category or a tie to count on
_HEAVY_SHARE = 0.03  # a cell as heavy as a symbol is one by itself
_MAX_CATEGORIES = 30
_UNSEEN = -1


@dataclass(frozen=True, eq=False)
class Symbols:
    """The last two symbols are for values that the reference lacks, and for missing ones."""

    of_cell: Ints
    #: Effective counts in the reference; for the unseen, what one more such sample should hold.
    counts: Floats
    ordered: bool

    @property
    def unseen(self) -> int:
        return len(self.counts) - 2

    @property
    def missing(self) -> int:
        return len(self.counts) - 1

    @classmethod
    def of(cls, marginal: Marginal) -> Symbols:
        cells = marginal.axis.cells
        reference = EffectiveSide.of(marginal.whole.without("stretches"), cells)
        seen = np.full(len(cells), _UNSEEN)
        singles = 0.0
        if cells.is_number.any():
            seen[cells.is_number], singles = _of_numbers(cells, reference)
        if cells.is_label.any():
            seen[cells.is_label], singles = _of_labels(cells, reference)

        unseen = seen.max() + 1
        of_cell = np.where(seen == _UNSEEN, unseen, seen).astype(np.uint8)
        of_cell[cells.missing] = unseen + 1
        counts = np.bincount(of_cell, reference.counts).astype(np.float64)
        counts[unseen] += singles  # Good and Turing: new values come as often as single ones did
        return cls(of_cell, counts, ordered=bool(cells.is_number.any()))


def _of_labels(cells: Cells, reference: EffectiveSide) -> tuple[Ints, float]:
    """A symbol for each common label and one for the rest; and the count of the single ones."""
    counts = reference.counts[cells.is_label]
    is_named = ~cells.is_other_labels[cells.is_label]
    common = min(_MAX_CATEGORIES, int(np.count_nonzero(counts[is_named] >= _FEWEST)))
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    symbols = np.where(counts > 0, np.minimum(ranks, common), _UNSEEN)
    is_lone = is_named & is_single(reference.draws[cells.is_label])
    return symbols, float(counts[is_lone].sum())


def _of_numbers(cells: Cells, reference: EffectiveSide) -> tuple[Ints, float]:
    """Symbols of even width in normal scores; and the count of single values among tied ones."""
    # Round cuts depend on the units, so the cells that they part are joined again.
    joined = np.cumsum(~cells.is_continuation[cells.is_number]) - 1
    counts = np.bincount(joined, reference.counts[cells.is_number])
    draws = np.bincount(joined, reference.draws[cells.is_number]).astype(np.float64)
    is_point = np.bincount(joined, cells.is_single_number[cells.is_number]) > 0
    total = counts.sum()

    reach = np.clip(-ndtri(min(_FEWEST / total, 0.4)), SCORE_STEP, LARGEST_SCORE)
    steps = np.floor(np.clip(ndtri(np.minimum(mid_ranks(counts), 1)), -reach, reach) / SCORE_STEP)
    occupied = np.flatnonzero(counts)
    is_heavy = counts[occupied] >= max(_HEAVY_SHARE * total, _FEWEST)
    starts_a_symbol = (np.diff(steps[occupied]) > 0) | is_heavy[1:] | is_heavy[:-1]
    of_occupied = np.append(0, np.cumsum(starts_a_symbol))
    next_occupied = np.minimum(np.searchsorted(occupied, np.arange(len(counts))), len(occupied) - 1)

    # Beside tied values an empty cell is new ground. Beside single ones it is the ordinary tail.
    is_tied = np.pad(is_point & (draws >= _FEWEST), 1)
    is_unseen = (counts == 0) & (is_tied[:-2] | is_tied[2:] | is_point)
    symbols = np.where(is_unseen, _UNSEEN, of_occupied[next_occupied])
    beside_unseen = np.convolve(is_unseen, [1, 0, 1], "same").astype(bool)
    return symbols[joined], float(counts[is_single(draws) & beside_unseen].sum())
