"""What each cell of an axis is. Other code asks here, and assumes nothing of their order."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntFlag, auto
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from saltus.basics.arrays import Array, Floats, Ints, Mask
from saltus.partitions import hashing
from saltus.partitions.atoms import find_atoms
from saltus.partitions.clauses import Clause

_NAMED_LABELS = 20


class Role(IntFlag):
    RANGE = auto()  # the numbers between two cuts
    POINT = auto()  # one number between two ranges
    INFINITY = auto()
    NEW_ATOM = auto()  # a number that the sample repeats, taken out of the range before it
    LABEL = auto()
    OTHER_LABELS = auto()  # all labels that have no cell of their own
    OPAQUE = auto()  # anything else: a box, or a cell of a user's own partition
    MISSING = auto()


@dataclass(frozen=True, eq=False)
class Cells:
    """An entry for each cell. Cells of numbers come in increasing order."""

    roles: Ints
    #: The ends of a range; a single number twice; and otherwise NaN.
    lows: Floats
    highs: Floats
    labels: Array
    #: Whether the cell is cut from the one before it only for the sake of a round number.
    #: Estimates join such cells, so that they depend on ranks alone.
    is_continuation: Mask
    #: Whether a region may begin at this cell.
    is_border: Mask
    #: The clauses of an opaque cell, which only its axis knows.
    explain: Callable[[int], tuple[Clause, ...]] | None = None
    #: Every label whose lot is below this has a cell of its own.
    sampling_rate: float = 1.0
    #: That of the numbers, if it is known.
    unit: str | None = None

    @classmethod
    def unordered(
        cls,
        roles: ArrayLike,
        labels: Array | None = None,
        explain: Callable[[int], tuple[Clause, ...]] | None = None,
    ) -> Cells:
        """Cells with no place on the real line."""
        roles = np.asarray(roles, np.uint8)
        nowhere = np.full(len(roles), np.nan)
        never = np.zeros(len(roles), bool)
        if labels is None:
            labels = np.full(len(roles), None)
        return cls(roles, nowhere, nowhere, labels, never, never, explain)

    def __len__(self) -> int:
        return len(self.roles)

    @cached_property
    def missing(self) -> int:
        """The one cell that holds the missing values."""
        return int(self.is_present.argmin())

    @cached_property
    def is_present(self) -> Mask:
        return ~self._has(Role.MISSING)

    @cached_property
    def is_number(self) -> Mask:
        return ~np.isnan(self.lows)

    @cached_property
    def is_single_number(self) -> Mask:
        return self._has(Role.POINT, Role.INFINITY, Role.NEW_ATOM)

    @cached_property
    def is_on_line(self) -> Mask:
        """The cells that tile the real line, and so have neighbours."""
        return self._has(Role.RANGE, Role.POINT)

    @cached_property
    def is_point(self) -> Mask:
        return self._has(Role.POINT)

    @cached_property
    def is_new_atom(self) -> Mask:
        return self._has(Role.NEW_ATOM)

    @cached_property
    def is_label(self) -> Mask:
        """The cells of one label each, and the cell for all others."""
        return self._has(Role.LABEL, Role.OTHER_LABELS)

    @cached_property
    def is_other_labels(self) -> Mask:
        return self._has(Role.OTHER_LABELS)

    @cached_property
    def is_one_value(self) -> Mask:
        return self._has(Role.POINT, Role.INFINITY, Role.NEW_ATOM, Role.LABEL)

    @cached_property
    def is_sampled_label(self) -> Mask:
        """Labels that have a cell by lot, and so are a fair sample of all labels."""
        is_sampled = self._has(Role.LABEL)
        if self.sampling_rate < 1:
            import polars as pl

            labels = pl.Series(self.labels[is_sampled].tolist(), dtype=pl.String)
            is_sampled[is_sampled.copy()] = (
                hashing.lots_of(hashing.of_names(labels)) < self.sampling_rate
            )
        return is_sampled

    @property
    def may_hide_values(self) -> Mask:
        """The cells in which a sample could repeat a value unnoticed."""
        return self._has(Role.RANGE, Role.OTHER_LABELS)

    def atoms(self, counts: Floats) -> Mask:
        """Which points are atoms, given the number of independent rows in each cell."""
        points = np.flatnonzero(self.is_point & (counts > 0))
        total = float(counts @ self.is_on_line)
        is_atom = np.zeros(len(self), bool)
        is_atom[points] = find_atoms(self.lows[points], counts[points], total)
        return is_atom

    def unseen_labels(self, reference: Floats) -> Mask:
        """The cells of labels that the reference, with these counts, is known to lack."""
        if reference[self.is_other_labels].any():  # any label could be among its unnamed ones
            return np.zeros(len(self), bool)
        return np.asarray(self.is_label & (reference == 0))

    def coarsened(self, counts: Floats, size: int) -> Ints:
        """Number each cell by its coarse cell.

        These are up to `size` runs of about equal count, and one for the missing values.
        """
        runs = equal_groups(counts * self.is_present, size)
        runs[self.missing] = size
        is_used = np.bincount(runs) > 0
        numbers = is_used.cumsum(dtype=np.uint8) - np.uint8(1)
        return np.asarray(numbers[runs])

    def with_values(self, homes: Ints, source: Cells, chosen: Ints) -> Cells:
        """These cells and the `chosen` ones of another axis, each placed after its home."""
        places = homes.astype(np.int64) + 1
        roles = np.where(source.is_label[chosen], Role.LABEL, Role.NEW_ATOM)
        return replace(
            self,
            roles=np.insert(self.roles, places, roles),
            lows=np.insert(self.lows, places, source.lows[chosen]),
            highs=np.insert(self.highs, places, source.highs[chosen]),
            labels=np.insert(self.labels, places, source.labels[chosen]),
            is_continuation=np.insert(self.is_continuation, places, False),
            is_border=np.insert(self.is_border, places, False),
            sampling_rate=min(self.sampling_rate, source.sampling_rate),
        )

    def clauses(self, members: Ints, counts: Floats) -> tuple[Clause, ...]:
        """What one cell, a run of numbers or the unseen labels stand for.

        `counts` has the sample's and the reference's in each cell, which tell what is new.
        """
        first = int(members[0])
        role = int(self.roles[first])
        sample, reference = counts
        if role == Role.MISSING:
            return (Clause("missing"),)
        if self.explain is not None:
            return self.explain(first)
        if self.is_number[first]:
            low = float(self.lows[first])
            high = float(self.highs[members].max())
            if low < high:
                low, high = (self._next_to_data(end, sample + reference) for end in (low, high))
                return (Clause("range", low=low, high=high, unit=self.unit),)
            is_new = bool(role == Role.NEW_ATOM and reference[first] == 0)
            return (Clause("atom", low=low, high=high, new=is_new, unit=self.unit),)
        is_unseen = bool(self.unseen_labels(reference)[first])
        if role == Role.LABEL and len(members) == 1:
            return (Clause("label", category=self.labels[first], new=is_unseen),)
        named = members[self.is_one_value[members] & (sample[members] > 0)]
        commonest = named[np.argsort(-sample[named], kind="stable")[:_NAMED_LABELS]]
        return (Clause("unseen" if is_unseen else "rare", labels=tuple(self.labels[commonest])),)

    def _next_to_data(self, cut: float, pooled: Floats) -> float:
        """A cut far into an empty gap, as before a sentinel, says no more than the last value."""
        below = np.flatnonzero((self.highs <= cut) & (pooled > 0))
        has_data_above = np.any((self.highs > cut) & (pooled > 0))
        if len(below) < 2 or not has_data_above or pooled[below[-1]] <= 2:
            return cut
        before_last, last = self.highs[below[-2:]].tolist()
        is_far = cut - last > last - before_last
        return float(last) if is_far and self.is_point[below[-1]] else cut

    def _has(self, *roles: Role) -> Mask:
        return np.asarray(self.roles & sum(roles), bool)


def mid_ranks(counts: Array) -> Floats:
    """The share of all counts that lies below the middle of each cell."""
    reached = counts.cumsum()
    return np.asarray((reached - counts / 2) / (reached[-1] or 1))


def equal_groups(counts: Array, groups: int) -> Ints:
    """Number the cells by so many runs of about equal count."""
    return np.minimum(mid_ranks(counts) * groups, groups - 1).astype(np.int64)


def running_sums(table: Floats) -> Floats:
    """The sums along each row before its first cell, and after each."""
    sums = np.zeros((len(table), table.shape[1] + 1))
    np.cumsum(table, axis=1, out=sums[:, 1:])
    return sums
