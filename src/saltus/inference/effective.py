"""From histograms to effective counts. Past this point weights and clusters are out of sight."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from saltus.basics.arrays import Floats, Ints, Mask
from saltus.counting.histogram import Histogram, equal_draws
from saltus.counting.pairs import Detail, HistogramPair, NewValues
from saltus.inference import dependence
from saltus.inference.counts import Counts
from saltus.inference.repeats import find_repeats
from saltus.partitions.atoms import is_single
from saltus.partitions.cells import Cells

_NEW_ATOM_G = 6.6  # p = 0.01, for a new atom to have a ratio of its own
# Among repeats, an atom is this many times the third largest. If their tail is a power of -2.5,
# as for lognormal sizes with a shape of 1.5, the largest is so once in 30 times.
_ATOM_AMONG_REPEATS = 5


@dataclass(frozen=True, eq=False)
class EffectiveSide:
    """One histogram, with the variance of each cell's sum."""

    sums: Floats
    #: None for independent rows without weights.
    variances: Floats | None
    #: The weight that tells as much of one cell as one independent row does.
    unit: float = 1.0
    #: The further design effect of what spans many cells, such as the column's level.
    smooth_effect: float = 1.0
    #: The degrees of freedom of these variances.
    freedom: float = math.inf

    @classmethod
    def of(cls, histogram: Histogram, cells: Cells, other: Floats | None = None) -> EffectiveSide:
        """`other` has the other side's sums."""
        sums = histogram.sums
        squares = histogram.squared_weights
        side = cls(sums, histogram.squares, float(squares.sum() / sums.sum()))  # Kish (1965)
        found = []
        if blocks := histogram.blocks.get("clusters"):
            found.append(dependence.of_clusters(blocks, squares, cells.missing))
        if serial := dependence.of_series(histogram, cells.missing):
            # These effects are of coarse cells, so they hold for labels but not for numbers. A
            # label that the other side lacks is left out, or its burst would excuse itself.
            is_on_other_side = True if other is None else other > 0
            is_told = ~cells.is_number & is_on_other_side
            mean = 1.0 if cells.is_number.any() else serial.mean
            found.append(serial._replace(by_cell=serial.by_cell * is_told, mean=mean))
        if not found:
            return side

        by_cell = np.max([effects.by_cell for effects in found], axis=0)
        mean = max(1.0, *(effects.mean for effects in found))
        largest = max(found, key=lambda effects: effects.smooth)
        is_uniform = side.variances is None and mean == 1 and by_cell.max() <= 1
        variances = None if is_uniform else squares * np.maximum(by_cell, 1)
        smooth_effect = max(largest.smooth / mean, 1.0)
        return cls(sums, variances, side.unit * mean, smooth_effect, largest.freedom)

    def repeated(self, design_effect: float, freedom: float) -> EffectiveSide:
        """With each row repeated so many times."""
        variances = self.sums if self.variances is None else self.variances
        return EffectiveSide(
            self.sums,
            variances * design_effect,
            self.unit * design_effect,
            max(self.smooth_effect / design_effect, 1.0),
            min(self.freedom, freedom),
        )

    @property
    def counts(self) -> Floats:
        return self.sums / self.unit

    @property
    def count_variances(self) -> Floats:
        return self.counts if self.variances is None else self.variances / self.unit**2

    @property
    def draws(self) -> Floats:
        return equal_draws(self.sums, self.variances)


@dataclass(frozen=True, eq=False)
class EffectiveCounts:
    """Both sides' effective counts on an axis's cells, to which the new values are added."""

    cells: Cells
    counts: Counts
    #: For each side: the weight of one effective count, and its `smooth_effect`.
    units: Floats
    smooth_effects: Floats
    #: The degrees of freedom of the variances; infinite for independent rows.
    freedom: float
    #: Among repeated rows, by how much the sides may differ at a value that is no atom.
    largest_repeat: float = 0.0
    detail: Detail | None = None

    @classmethod
    def of(cls, pair: HistogramPair) -> EffectiveCounts:
        cells = replace(pair.axis.cells, unit=pair.unit) if pair.unit else pair.axis.cells
        sample = EffectiveSide.of(pair.sample, cells, pair.reference.sums)
        reference = EffectiveSide.of(pair.reference, cells)
        repeats = None
        if pair.may_repeat and pair.precision is None:
            repeats = find_repeats(cells, np.array([sample.counts, reference.counts]))
        if repeats:
            sample, reference = sample.repeated(*repeats), reference.repeated(*repeats)
        counts = _counts_of(sample, reference, cells)
        smooth_effects = np.array([sample.smooth_effect, reference.smooth_effect])

        # Satterthwaite's (1946) rule, for the variance of a difference.
        parts = smooth_effects / counts.totals
        parts /= parts.sum()
        uncertainty = parts[0] ** 2 / sample.freedom + parts[1] ** 2 / reference.freedom
        freedom = 1 / uncertainty if uncertainty else math.inf
        units = np.array([sample.unit, reference.unit])
        effective = cls(cells, counts, units, smooth_effects, freedom, detail=pair.detail)
        if repeats:
            effective = effective._among_repeats(pair.new)
        return effective._with_new_values(pair.new) if pair.new else effective

    @cached_property
    def present(self) -> Counts:
        return self.counts[self.cells.is_present]

    @property
    def missing(self) -> Counts:
        return self.counts[[self.cells.missing]]

    @cached_property
    def is_atom(self) -> Mask:
        return self.cells.atoms(self.counts.draws.sum(axis=0))

    @property
    def sizes(self) -> Floats:
        """Each side's effective size: the independent rows that tell as much of its level."""
        return self.counts.totals / self.smooth_effects

    @property
    def smooth_effect(self) -> float:
        """That of the difference between the sides."""
        return float((1 / self.sizes).sum() / (1 / self.counts.totals).sum())

    def _among_repeats(self, new: NewValues | None) -> EffectiveCounts:
        """With `largest_repeat` set, and each value that only the reference repeats as one draw."""
        values, variances = self.counts.values, self.counts.variances
        assert variances is not None
        excesses = self.counts.excesses()[self.cells.is_point]
        if new is not None:
            excesses = np.append(excesses, new.sample.sums[new.refinement.cells] / self.units[0])
        third_largest = np.sort(np.append(excesses, np.zeros(3)))[-3]
        largest_repeat = float(_ATOM_AMONG_REPEATS * third_largest)
        is_draw = self.cells.is_point & (values[0] == 0) & (values[1] <= largest_repeat)
        counts = Counts(values, np.where(is_draw, values**2, variances))
        return replace(self, counts=counts, largest_repeat=largest_repeat)

    def _with_new_values(self, new: NewValues) -> EffectiveCounts:
        """Take each new label, and each new atom that chance cannot explain, out of its cell."""
        axis, chosen, _ = new.refinement
        homes = new.refinement.homes.astype(np.int64)
        totals = self.present.totals
        if not totals.all():
            return self
        sample = EffectiveSide.of(new.sample.without("stretches"), axis.cells)
        counts = sample.sums[chosen] / self.units[0]
        # How much the reference has at such a value is not known, so it gets the most it could.
        in_home = self.counts.values[1, homes] / np.bincount(homes)[homes]
        most = np.minimum(new.reference_ceiling / self.units[1], in_home)
        taken = Counts(np.array([counts, most]))
        if self.counts.variances is not None:
            own = 0 if sample.variances is None else sample.variances[chosen] / self.units[0] ** 2
            taken = Counts(taken.values, np.array([np.maximum(own, counts), most]))

        is_atom = (taken.g_statistics(totals) > _NEW_ATOM_G) & (counts > self.largest_repeat)
        is_kept = is_atom | (axis.cells.is_label[chosen] & (counts > 0))
        chosen, homes, taken = chosen[is_kept], homes[is_kept], taken[is_kept]

        def moved(table: Floats, amounts: Floats) -> Floats:
            removed = np.array([np.bincount(homes, side, len(self.cells)) for side in amounts])
            is_left = table - removed > 1e-9 * table  # not only by rounding
            left: Floats = (table - removed) * is_left
            return np.insert(left, homes + 1, amounts, axis=1)

        values = moved(self.counts.values, taken.values)
        variances = None
        if self.counts.variances is not None and taken.variances is not None:
            # What is left in a cell keeps that cell's dispersion.
            left = np.delete(values, homes + 1 + np.arange(len(homes)), axis=1)
            kept = self.counts.variances * left / np.maximum(self.counts.values, 1e-300)
            variances = np.insert(kept, homes + 1, taken.variances, axis=1)
        cells = self.cells.with_values(homes, axis.cells, chosen)
        return replace(self, cells=cells, counts=Counts(values, variances))


def _counts_of(sample: EffectiveSide, reference: EffectiveSide, cells: Cells) -> Counts:
    values = np.array([sample.counts, reference.counts])
    if sample.variances is None and reference.variances is None:
        return Counts(values)
    counts = Counts(values, np.array([sample.count_variances, reference.count_variances]))
    return _allowing_for_gaps(counts, np.flatnonzero(cells.is_on_line))


def _allowing_for_gaps(counts: Counts, line: Ints) -> Counts:
    """Where one side has no rows, those that it lacks may be as heavy as its nearest ones.

    The other side's count there is then no more surprising than so many of those rows, so it
    takes their dispersion. Lone values within the range are left be: such gaps are everywhere.
    """
    assert counts.variances is not None
    variances = counts.variances.copy()
    dispersions = counts.side_dispersions()
    for side, other in ((0, 1), (1, 0)):
        occupied = line[counts.values[side, line] > 0]
        if not len(occupied):
            continue
        empty = line[counts.values[side, line] == 0]
        is_beyond = (empty < occupied[0]) | (empty > occupied[-1])
        gaps = empty[is_beyond | ~is_single(counts.draws[other, empty])]
        nearby = np.interp(gaps, occupied, dispersions[side, occupied])
        least = nearby * counts.values[other, gaps]
        variances[other, gaps] = np.maximum(variances[other, gaps], least)
    return Counts(counts.values, variances)
