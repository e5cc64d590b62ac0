"""A file beside the columns that the names of its folders give, such as year=2027."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import polars as pl

from saltus.basics.compute import BATCH_ROWS
from saltus.sources.columns import Kind, RawColumn, Untyped, length_of
from saltus.sources.kinds.census import Census
from saltus.sources.kinds.reading import Reading
from saltus.sources.parts.part import Part, RawBatch


class Keyed(Part):
    def __init__(self, part: Part, keys: Mapping[str, str | None]) -> None:
        """A column that the file has itself is taken from there."""
        self._part = part
        self._keys = {name: value for name, value in keys.items() if name not in part.header}
        self.origin, self.rows, self.notes = part.origin, part.rows, part.notes
        self.header = [*part.header, *self._keys]

    def batches(self, names: Sequence[str]) -> Iterator[RawBatch]:
        keys = [name for name in names if name in self._keys]
        if others := [name for name in names if name not in self._keys]:
            for batch in self._part.batches(others):
                rows = length_of(batch[others[0]])
                yield {**batch, **{name: self._repeated(name, rows) for name in keys}}
            return
        for start in range(0, self.rows, BATCH_ROWS):
            yield {name: self._repeated(name, min(BATCH_ROWS, self.rows - start)) for name in keys}

    def specimen(self, name: str) -> RawColumn:
        return self._repeated(name, 0) if name in self._keys else self._part.specimen(name)

    def census(
        self, names: Sequence[str], expected: Mapping[str, Kind], thorough: Collection[str]
    ) -> dict[str, Census]:
        keys = [name for name in names if name in self._keys]
        others = [name for name in names if name not in self._keys]
        return self._part.census(others, expected, thorough) | super().census(keys, {}, ())

    def with_all_columns(self) -> Part:
        return Keyed(self._part.with_all_columns(), self._keys)

    def fit_for(self, readings: Mapping[str, Reading]) -> Part:
        return Keyed(self._part.fit_for(readings), self._keys)

    def _repeated(self, name: str, rows: int) -> Untyped:
        return Untyped(pl.repeat(self._keys[name], rows, dtype=pl.String, eager=True))
