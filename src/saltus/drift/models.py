"""The target and the prediction of a model, in a reference and in a sample."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any

from saltus.attribution.task import Task, is_known
from saltus.basics import wording
from saltus.counting.design import Design
from saltus.counting.row_sample import RowSample
from saltus.errors import InputError
from saltus.sources.columns import COUNTABLE, DESCRIPTIONS
from saltus.sources.names import find_name, match_names
from saltus.sources.table import Table

_MEASURED_ROWS = 2**22


@dataclass(frozen=True)
class Model:
    """A task, and how the model does at it in one table."""

    task: Task
    figures: dict[str, float]
    #: The share of the rows that have a target.
    labelled: float

    @classmethod
    def of_reference(
        cls, table: Table, design: Design, target: str, prediction: str | None
    ) -> Model:
        names = {name: name for name in filter(None, (target, prediction))}
        rows = _outcomes(table, design, names)
        return cls.of_rows(Task.of(rows, target, prediction), rows)

    @classmethod
    def of_rows(cls, task: Task, rows: RowSample) -> Model:
        target, _ = task.outcomes(rows)
        return cls(task, task.measure(rows), float(is_known(target).mean()))

    def partners_in(self, sample: Table) -> dict[str, str]:
        """The sample's name for the prediction, and for the target if it has that."""
        if self.task.prediction is not None:
            find_name(self.task.prediction, sample.kinds, "the sample's prediction")
        return match_names(self.task.columns, sample.kinds)

    def in_sample(self, table: Table, design: Design) -> Model:
        partners = self.partners_in(table)
        if not partners:
            return Model(self.task, {}, 0.0)
        return Model.of_rows(self.task, _outcomes(table, design, partners))

    def notes(self) -> list[str]:
        """How the target was read, where that is not plain."""
        target, classes = wording.plain(self.task.target), self.task.classes
        if classes == [1, 0]:
            return [f"a higher prediction means that {target} is 0, so that counts as 1"]
        return [f"in {target}, {classes[1]!r} counts as 1"] if classes and classes != [0, 1] else []

    def state(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Model:
        return cls(Task(**state["task"]), state["figures"], state["labelled"])


def model_columns(
    target: str | None, prediction: str | None, offered: Collection[str]
) -> tuple[str, str | None] | None:
    """The reference's names for them, if there is a target."""
    if target is None:
        if prediction is not None:
            raise InputError("prediction needs target, the column that it predicts (--target)")
        return None
    found = find_name(str(target), offered, "target")
    predicted = None if prediction is None else find_name(str(prediction), offered, "prediction")
    if found == predicted:
        raise InputError(f"{found!r} cannot be both the target and the prediction")
    return found, predicted


def _outcomes(table: Table, design: Design, names: dict[str, str]) -> RowSample:
    for own in names.values():
        if table.kinds[own] not in COUNTABLE:
            raise InputError(
                f"a target and a prediction must be numbers or labels, but the {design.side}'s "
                f"{own!r} holds {DESCRIPTIONS[table.kinds[own]]}"
            )
    return RowSample.draw(table, design.without_blocks(), names.values(), _MEASURED_ROWS).select(
        names
    )
