"""An axis's cells, pooled into those that estimates and tests work on."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from saltus.basics.arrays import Floats, Ints, Mask
from saltus.inference.agreement import Agreement, split_in_two
from saltus.inference.counts import Counts
from saltus.inference.effective import EffectiveCounts
from saltus.partitions.atoms import is_single
from saltus.partitions.cells import Cells
from saltus.partitions.subsample import SUBSAMPLE_ROWS

_FEWEST_EXPECTED = 3.0  # on the smaller side, for a label to have a ratio of its own
_SURELY_NAMED = SUBSAMPLE_ROWS / 32  # a label is then common if a subsample has it 96 times
_SPREAD_LEVEL = 0.001  # at which rare labels are taken to differ among themselves
_SPREAD_ERRORS = 1.645  # by how much is a one-sided 95% lower bound


@dataclass(frozen=True, eq=False)
class Pooled:
    """No cell is empty on both sides."""

    #: Neighbouring cells of the real line, whose ratios are alike.
    line: Counts
    #: Which of those hold a single value, and which of these are atoms.
    is_point: Mask
    is_atom: Mask
    #: Cells with no neighbours: labels, boxes, infinities, new atoms and the pool of rare labels.
    observed_loose: Counts
    #: The same for estimates. If the rare labels differ among themselves, their pool is in two.
    loose: Counts
    #: One cell or none.
    missing: Counts
    #: The axis's cell that each of `loose` and `missing` is; -1 for a pool.
    origins: Ints
    #: How many labels are in the pool, and how far those that were sampled agree.
    rare_labels: int
    rare_agreement: Agreement | None

    @classmethod
    def of(cls, effective: EffectiveCounts) -> Pooled:
        cells, counts = effective.cells, effective.counts
        is_rare = _rare_labels(cells, counts)
        alone = np.flatnonzero(
            cells.is_present & ~cells.is_on_line & ~is_rare & (counts.pooled > 0)
        )
        observed = loose = counts[alone]
        agreement = None
        if is_rare.any():
            pool = counts[is_rare].joined()
            agreement = Agreement.of(
                counts[is_rare & cells.is_sampled_label], effective.smooth_effect
            )
            observed = Counts.side_by_side([loose, pool])
            loose = Counts.side_by_side([loose, _spread_out(pool, agreement)])
        missing = effective.missing.occupied()
        pools = np.full(len(loose) - len(alone), -1)
        origins = np.concatenate([alone, pools, np.full(len(missing), cells.missing)])
        line = _pool_line(cells, counts, effective.is_atom)
        return cls(*line, observed, loose, missing, origins, int(is_rare.sum()), agreement)

    @property
    def is_spread(self) -> bool:
        """Whether some of the change lies among labels too rare to size it."""
        return len(self.loose) > len(self.observed_loose)

    @cached_property
    def present(self) -> Counts:
        return Counts.side_by_side([self.line, self.loose])

    @cached_property
    def counts(self) -> Counts:
        """All cells: the line, the loose ones and the missing values."""
        return Counts.side_by_side([self.present, self.missing])


class _Line(NamedTuple):
    counts: Counts
    is_point: Mask
    is_atom: Mask


def _pool_line(cells: Cells, counts: Counts, is_atom: Mask) -> _Line:
    on_line = np.flatnonzero(cells.is_on_line)
    if not len(on_line):
        return _Line(counts[on_line], np.zeros(0, bool), np.zeros(0, bool))
    starts = np.flatnonzero(~cells.is_continuation[on_line])
    line = counts[on_line].map(lambda table: np.add.reduceat(table, starts, axis=1))
    is_point = cells.is_point[on_line[starts]]
    is_atom = is_atom[on_line[starts]]

    # An order statistic with no ties is only a cut, so half of it belongs to each neighbour.
    # The extremes stay, to tell what lies beyond the reference's range from what lies within.
    is_untied = is_point & (line.values[0] == 0) & is_single(line.draws[1])
    cuts = np.flatnonzero(is_untied)[1:-1]

    def shared_out(table: Floats) -> Floats:
        halves = table[:, cuts] / 2
        table[:, cuts] = 0
        table[:, cuts - 1] += halves
        table[:, cuts + 1] += halves
        return table

    line = line.map(shared_out)
    is_kept = line.pooled > 0
    return _Line(line[is_kept], is_point[is_kept], is_atom[is_kept])


def _rare_labels(cells: Cells, counts: Counts) -> Mask:
    """The labels too rare to have a ratio of their own, and the unnamed ones.

    The rule looks at both sides' total, so it favours neither.
    """
    is_occupied = cells.is_label & (counts.pooled > 0)
    if not is_occupied.any():
        return np.asarray(is_occupied)
    labels = counts[is_occupied]
    totals = labels.totals
    smallest = float(totals.min())
    if cells.sampling_rate < 1:  # a label must be so common that a subsample was sure to name it
        smallest = min(smallest, _SURELY_NAMED)
    is_common = labels.pooled * smallest >= _FEWEST_EXPECTED * totals.sum()
    is_changed = labels.g_statistics(totals) > chdtri(1, _SPREAD_LEVEL / len(labels))
    is_rare = is_occupied.copy()
    is_rare[is_occupied] = ~(is_common | is_changed) | cells.is_other_labels[is_occupied]
    return np.asarray(is_rare)


def _spread_out(pool: Counts, agreement: Agreement | None) -> Counts:
    """The pool of rare labels, with as much divergence within it as their agreement proves."""
    if agreement is None:
        return pool
    statistic, freedom = agreement.as_chi_squared()
    if statistic < chdtri(freedom, _SPREAD_LEVEL):
        return pool
    return split_in_two(pool, agreement.least_correlation(_SPREAD_ERRORS))
