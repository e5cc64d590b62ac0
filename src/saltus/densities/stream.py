"""How a `Density` takes in its values, and is added and saved."""

import math
import os
from array import array
from collections.abc import Collection
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from saltus.basics.arrays import Array
from saltus.basics.compute import Lock
from saltus.counting.design import Roles
from saltus.counting.designing import design_of
from saltus.counting.executors import execute
from saltus.counting.weights import checked_counts, checked_weights
from saltus.densities.summary import Summary, SummaryPlan, summarise_batch
from saltus.densities.values import (
    as_numbers,
    checked_bounds,
    finite_bounds,
    is_table,
    one_for_each,
    require_numeric,
    require_positive,
    require_within,
)
from saltus.errors import InputError
from saltus.sources.arguments import Values
from saltus.sources.inputs import open_table
from saltus.sources.names import find_name
from saltus.sources.table import Table
from saltus.storage import archive

#: A number for each value, one for all, or the name of a table's column.
type Amounts = ArrayLike | str | None
# Adding to a summary has a fixed cost, so small unweighted updates are gathered in a buffer.
_BUFFER_SIZE = 48_000
_SMALL_UPDATE = _BUFFER_SIZE // 4
_SCALARS = (float, int)


class Stream:
    """The summary of the values so far. Several threads may update it."""

    def __init__(
        self,
        values: float | Values | os.PathLike[str] = (),
        weights: Amounts = None,
        *,
        counts: Amounts = None,
        half_life: float | None = None,
        bounds: tuple[float | None, float | None] | None = None,
    ) -> None:
        if half_life is not None:
            require_positive("half_life", half_life)
        self.half_life = None if half_life is None else float(half_life)
        self.bounds = checked_bounds(bounds)
        self._low, self._high = finite_bounds(self.bounds)
        self._summary = Summary()
        self._buffer = array("d")  # values that are accepted but not yet in the summary
        self._lock = Lock()
        self.update(values, weights, counts=counts)

    @classmethod
    def of_columns(cls, table: Table, names: Collection[str], roles: Roles) -> dict[str, Self]:
        """One for each of these numeric columns, in one pass."""
        design = design_of(table, "table", roles)
        summaries = execute(SummaryPlan(design, names, checked_bounds(None), None), table)
        return {name: cls()._absorb(summaries[name]) for name in names}

    def update(
        self,
        values: float | Values | os.PathLike[str] | None,
        weights: Amounts = None,
        *,
        counts: Amounts = None,
    ) -> Self:
        """Take in more of the stream. If this fails, nothing has changed.

        Args:
            values: One number, many, or a table or file of one column. NaN and None are missing.
            weights: Their relative weights: one for each value, one for all, or the name of a
                further column of the table.
            counts: Likewise, how many rows each value stands for.

        Returns:
            This estimator.

        Raises:
            InputError: If a value is infinite, out of bounds or no number, a weight is negative or
                not finite, or a count is not a whole number.
        """
        is_plain = weights is None and counts is None
        if isinstance(values, _SCALARS) and is_plain and self._low <= values <= self._high:
            self._buffer.append(values)
        elif is_table(values) or isinstance(weights, str) or isinstance(counts, str):
            self._update_table(open_table(values, "values"), weights=weights, counts=counts)
        else:
            self._update_many(as_numbers(values, "values"), weights, counts)
        if len(self._buffer) >= _BUFFER_SIZE:
            self._absorb(Summary())
        return self

    def __add__(self, other: Self) -> Self:
        """The density of this stream followed by the other.

        Raises:
            InputError: If the two differ in `half_life` or `bounds`.
        """
        if not isinstance(other, Stream):
            return NotImplemented
        if self.half_life != other.half_life or self.bounds != other.bounds:
            raise InputError("densities add only if they have the same half_life and bounds")
        return self._empty()._absorb(self.summary)._absorb(other.summary)

    def __radd__(self, zero: int) -> Self:
        """A copy if added to zero, so that `sum` works."""
        if zero != 0:
            return NotImplemented
        return self + self._empty()

    @property
    def summary(self) -> Summary:
        """The sketch and the totals of all values so far."""
        with self._lock.held:
            if self._buffer:
                self._absorb(Summary())
            return self._summary

    @property
    def count(self) -> int:
        """How many values were seen, the missing ones apart."""
        return self.summary.count

    @property
    def missing(self) -> int:
        """How many values were NaN or None."""
        return self.summary.missing

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `saltus.load` opens.

        Args:
            path: The file, which is replaced whole or not at all.
        """
        archive.write(path, {"type": "Density"} | self.state())

    def state(self) -> dict[str, Any]:
        """All that `from_state` needs, as JSON values and arrays."""
        bounds = [bound if math.isfinite(bound) else None for bound in self.bounds]
        return {"half_life": self.half_life, "bounds": bounds, "summary": self.summary.state()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """Rebuild an estimator, ready for more values.

        Args:
            state: What `state` returned.

        Raises:
            ValueError: If its arrays do not fit together.
        """
        density = cls(half_life=state["half_life"], bounds=state["bounds"])
        density._summary = Summary.from_state(state["summary"])
        return density

    def _empty(self) -> Self:
        return type(self)(half_life=self.half_life, bounds=self.bounds)

    def _update_many(self, numbers: Array, weights: Amounts, counts: Amounts) -> None:
        require_within(numbers, self.bounds)
        if weights is None and counts is None and len(numbers) < _SMALL_UPDATE:
            self._buffer.frombytes(numbers.astype(np.float64).tobytes())
            return
        rows = len(numbers)
        if weights is not None:
            weights = checked_weights(one_for_each(weights, rows, "weights"), 0, "weights")
        if counts is not None:
            counts = checked_counts(one_for_each(counts, rows, "counts"), 0, "counts")
        self._absorb(summarise_batch(numbers, self.half_life, weights, counts))

    def _update_table(self, table: Table, **amounts: Amounts) -> None:
        named = {}
        for role, given in amounts.items():
            if isinstance(given, str):
                named[role] = find_name(given, table.kinds, role)
            elif given is not None:
                named[role] = Roles.name_of_added(role)
                table = table.with_column(named[role], one_for_each(given, table.rows, role), role)
        names = [name for name in table.kinds if name not in named.values()]
        if len(names) != 1:
            raise InputError(f"values must be one column; got {len(names)}")
        require_numeric(names[0] or "values", table.kinds[names[0]])

        design = design_of(table, "table", Roles(**named))
        plan = SummaryPlan(design, names, self.bounds, self.half_life)
        self._absorb(execute(plan, table)[names[0]])

    def _absorb(self, latest: Summary) -> Self:
        """Add the buffer to the summary, and then `latest`."""
        with self._lock.held:
            # Other threads add to the buffer without the lock, so only this much of it is taken.
            summary, taken = self._summary, self._buffer[:]
            if taken:
                buffered = summarise_batch(np.array(taken), self.half_life)
                summary = summary.followed_by(buffered, self.half_life)
            self._summary = summary.followed_by(latest, self.half_life)
            del self._buffer[: len(taken)]
        return self
