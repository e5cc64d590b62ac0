"""Effective counts: weights in units of one independent row, with their variances."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from saltus.basics.arrays import Floats, Ints, Mask
from saltus.counting.histogram import equal_draws
from saltus.inference.g_test import g_statistic


@dataclass(frozen=True, eq=False)
class Counts:
    """A row for the sample and one for the reference, and a column for each set of values.

    A count of independent rows is its own variance. With weights or clusters that holds on the
    whole, but a set of heavy rows varies more. The ratio is its dispersion, by which statistics
    are divided (Rao and Scott, 1981).
    """

    values: Floats
    #: None if they are the values themselves.
    variances: Floats | None = None

    @classmethod
    def side_by_side(cls, parts: Sequence[Counts]) -> Counts:
        values = np.concatenate([part.values for part in parts], axis=1)
        variances = [part.variances for part in parts if part.variances is not None]
        return cls(values, np.concatenate(variances, axis=1) if variances else None)

    def map(self, linear: Callable[[Floats], Floats]) -> Counts:
        """Pick, join or rearrange the sets."""
        variances = None if self.variances is None else linear(self.variances)
        return Counts(linear(self.values), variances)

    def __getitem__(self, sets: slice | Ints | Mask | list[int]) -> Counts:
        chosen = np.arange(len(self))[sets]
        return self.map(lambda table: table.take(chosen, axis=1))

    def __len__(self) -> int:
        return int(self.values.shape[1])

    @cached_property
    def totals(self) -> Floats:
        """Each side's count in all of the sets."""
        return np.asarray(self.values.sum(axis=1))

    @cached_property
    def pooled(self) -> Floats:
        """Each set's count on both sides."""
        return np.asarray(self.values[0] + self.values[1])

    @property
    def draws(self) -> Floats:
        """How many independent rows make up each count, however heavy they are."""
        return equal_draws(self.values, self.variances)

    def excesses(self) -> Floats:
        """How many rows the heavier side has in each set, beyond what the other's share implies."""
        sample, reference = self.values
        n, m = self.totals
        return np.asarray(np.maximum(sample - reference * n / m, reference - sample * m / n))

    def joined(self) -> Counts:
        """All of the sets as one."""
        return self.map(lambda table: table.sum(axis=1, keepdims=True))

    def occupied(self) -> Counts:
        return self[self.pooled > 0]

    def side_dispersions(self) -> Floats:
        """Each side's dispersion in each set.

        A set that happens to lack its heavy rows understates its own, so none is below 1. A side
        with nothing in a set takes the other's.
        """
        if self.variances is None:
            return np.ones(self.values.shape)
        own = np.maximum(self.variances / np.maximum(self.values, 1e-300), 1)
        return np.where(self.values > 0, own, own[::-1])

    def dispersions(self, totals: Floats) -> Floats:
        """The dispersion of the difference between the sides' shares of `totals`, in each set."""
        if self.variances is None:
            return np.ones(len(self))
        return np.asarray(totals[::-1] @ self.side_dispersions() / totals.sum())

    def dispersion_of(self, score: Floats) -> float:
        """The dispersion of the difference between the sides' means of a centred score."""
        weighted = self.map(lambda table: table @ score[:, None] ** 2)
        return float(weighted.dispersions(self.totals)[0])

    def g_statistics(self, totals: Floats) -> Floats:
        """For each set, the test that it holds the same share of each side's `totals`."""
        if self.variances is None:
            return g_statistic(self.values, totals)
        dispersions = self.side_dispersions()
        return g_statistic(self.values / dispersions, totals[:, None] / dispersions)
