"""From any scheme, a user's own included, to an axis."""

import numpy as np

from saltus.basics.arrays import Array, Ints
from saltus.basics.compute import frozen
from saltus.errors import InputError, InputTypeError
from saltus.partitions.axis import Axis
from saltus.partitions.boxes import Boxes
from saltus.partitions.cells import Cells, Role
from saltus.partitions.clauses import Clause
from saltus.partitions.protocols import Partition, Scheme
from saltus.sources.columns import is_missing


def draw_axis(scheme: Scheme, reference: Array, names: list[str]) -> Axis:
    """The axis that `scheme` draws on the rows of `reference`, whose columns have these names."""
    if not isinstance(scheme, Scheme) or isinstance(scheme, type | str):
        raise InputTypeError(
            "scheme must have a partition(reference) method, as Spacing(cells=10) has; "
            f"got {scheme!r}"
        )
    has_missing = np.isnan(reference.min(initial=0))  # far quicker than a mask
    present = reference[~is_missing(reference)] if has_missing else reference.view()
    if not len(present):
        raise InputError("reference has only missing values, so a scheme has nothing to cut")
    present.flags.writeable = False
    partition = scheme.partition(present)
    if isinstance(partition, Axis):
        return partition
    if not isinstance(partition, Partition):
        raise InputTypeError(
            "scheme.partition must return an object with __len__, locate and describe, "
            f"such as saltus.Intervals; got {type(partition).__name__}"
        )
    return PartitionAxis(partition, names)


class PartitionAxis(Axis):
    """Any partition, with a cell added for missing values and its answers checked."""

    kind = "numeric"

    def __init__(self, partition: Partition, names: list[str]) -> None:
        self._partition = partition
        self._names = names
        roles = np.append(np.full(len(partition), Role.OPAQUE), Role.MISSING)
        self.cells = Cells.unordered(roles, explain=self._explain)

    def locate(self, values: Array) -> Ints:
        is_present = ~is_missing(values)
        found = np.asarray(self._partition.locate(frozen(values[is_present])))
        size = len(self._partition)
        in_range = found.dtype.kind in "iub" and ((found >= 0) & (found < size)).all()
        if found.shape != (is_present.sum(),) or not in_range:
            raise InputError(
                f"{type(self._partition).__name__}.locate must give one integer from 0 to "
                f"{size - 1} for each value"
            )
        cells = np.full(len(values), self.cells.missing, np.uint32)
        cells[is_present] = found
        return cells

    def _explain(self, cell: int) -> tuple[Clause, ...]:
        if isinstance(self._partition, Boxes):
            return self._partition.clauses(cell, self._names if all(self._names) else None)
        return (Clause("cell", description=self._partition.describe(cell)),)
