"""Parts in this process, read as one table of settled columns."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from saltus.basics.compute import BATCH_ROWS
from saltus.basics.on_demand import OnDemand
from saltus.sources.columns import Column, join, length_of
from saltus.sources.kinds.deciding import Hints
from saltus.sources.parts.part import Notes, Part, RawBatch, Wanted, everything
from saltus.sources.settling import Schema, Survey, settle
from saltus.sources.table import Batch, Table, rows_in

_USUAL_WIDTH = 32  # wider batches need fewer rows to be worth their cost


class SettledTable(Table):
    def __init__(self, parts: Sequence[Part], schema: Schema, hints: Hints, origin: str) -> None:
        self.rows = sum(schema.lengths)
        self.kinds = schema.kinds
        self.readings = schema.readings
        self.notes = schema.notes.sentences()
        self._hints = hints
        self._origin = origin
        self._parts = []
        for part, own_names in zip(parts, schema.own_names, strict=True):
            shared = own_names.keys() & self.readings.keys()
            readings = {own_names[name]: self.readings[name] for name in shared}
            self._parts.append((part.fit_for(readings), own_names))

    @classmethod
    def of(
        cls, parts: Sequence[Part], wanted: Wanted, hints: Hints, origin: str, notes: Notes
    ) -> SettledTable:
        def survey_all(thorough: Collection[str]) -> list[Survey]:
            return [Survey.of(part, wanted, hints, thorough) for part in parts]

        return cls(parts, settle(survey_all, hints, origin, notes), hints, origin)

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        pieces = (batch for part, own in self._parts for batch in self._of_part(part, own, names))
        return _gathered(pieces)

    def with_all_columns(self) -> Table:
        if "unread" not in self.kinds.values():
            return self
        parts = [part.with_all_columns() for part, _ in self._parts]
        return SettledTable.of(parts, everything, self._hints, self._origin, Notes())

    def _of_part(
        self, part: Part, own_names: Mapping[str, str], names: Sequence[str]
    ) -> Iterator[Batch]:
        present = {name: own_names[name] for name in names if name in own_names}
        if not present:
            for start in range(0, part.rows, BATCH_ROWS):
                rows = min(BATCH_ROWS, part.rows - start)
                yield OnDemand(names, partial(self._read, {}, present, rows))
            return
        own = list(present.values())
        for raw in part.batches(own):
            yield OnDemand(names, partial(self._read, raw, present, length_of(raw[own[0]])))

    def _read(self, raw: RawBatch, own_names: Mapping[str, str], rows: int, name: str) -> Column:
        """A column that its part lacks is all missing."""
        column = raw[own_names[name]] if name in own_names else np.full(rows, np.nan)
        return self.readings[name].apply(column)


def _gathered(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Small batches joined, since each has a fixed cost."""
    pending: list[Batch] = []
    rows = 0
    for batch in batches:
        pending.append(batch)
        rows += rows_in(batch)
        if rows * max(len(batch), _USUAL_WIDTH) >= _USUAL_WIDTH * BATCH_ROWS // 4:
            yield _joined(pending)
            pending, rows = [], 0
    if rows:
        yield _joined(pending)


def _joined(batches: list[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    return {name: join([batch[name] for batch in batches]) for name in batches[0]}
