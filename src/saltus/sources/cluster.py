"""Tables whose parts stay on Dask workers. Only their summaries travel."""

import copy
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from saltus.errors import InputError
from saltus.sources import progress
from saltus.sources.columns import kind_of
from saltus.sources.dispatch import open_parts
from saltus.sources.failures import import_extra
from saltus.sources.files.finding import DataFile, is_pipe
from saltus.sources.kinds.deciding import Hints
from saltus.sources.locations import is_remote
from saltus.sources.parts.part import Notes, Wanted, everything
from saltus.sources.parts.values import as_column
from saltus.sources.settled import SettledTable
from saltus.sources.settling import Schema, Survey, settle
from saltus.sources.table import Batch, RemotePart, Table

_PART_ROWS = 2**23
_CONNECT_SECONDS = 5
#: While this is set, files are read by the workers.
files_on_workers = ContextVar("files_on_workers", default=False)


class ClusterTable(Table):
    def __init__(
        self, sources: Sequence[Any], wanted: Wanted, hints: Hints, origin: str, notes: Notes
    ) -> None:
        """Each source is a delayed value that `open_parts` takes."""
        dask = import_dask()

        def survey_all(thorough: Collection[str]) -> Sequence[Survey]:
            survey = dask.delayed(partial(_survey, origin, wanted, hints, thorough))
            return list(dask.compute(*map(survey, sources)))

        self._schema = settle(survey_all, hints, origin, notes)
        self._sources, self._hints, self._origin = sources, hints, origin
        #: Columns that were given apart, in a delayed piece for each part.
        self._added: dict[str, list[Any]] = {}
        self.rows = sum(self._schema.lengths)
        self.kinds = self._schema.kinds
        self.readings = self._schema.readings
        self.notes = self._schema.notes.sentences()

    def parts(self, names: Sequence[str]) -> list[RemotePart]:
        delayed = import_dask().delayed
        schema = self._schema
        readings = {name: schema.readings[name] for name in names if name not in self._added}
        parts = []
        for number, start in enumerate(accumulate(schema.lengths[:-1], initial=0)):
            own = Schema({}, readings, [schema.lengths[number]], [schema.own_names[number]])
            added = {name: pieces[number] for name, pieces in self._added.items()}
            opening = delayed(partial(_open_on_worker, self._origin, own))
            if schema.lengths[number]:
                parts.append(RemotePart(start, opening(self._sources[number], added)))
        return parts

    def with_column(self, name: str, values: Any, argument: str) -> Table:
        pieces = self._cut_like_the_parts(values, argument)
        longest = pieces[int(np.argmax(self._schema.lengths))]
        widened = copy.copy(self)
        widened.kinds = self.kinds | {name: kind_of(as_column(longest.compute(), argument))}
        widened._added = self._added | {name: pieces}
        return widened

    def with_all_columns(self) -> Table:
        if "unread" not in self.kinds.values():
            return self
        whole = ClusterTable(self._sources, everything, self._hints, self._origin, Notes())
        whole._added = self._added
        return whole

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        raise InputError(
            "schemes and monitors need the rows themselves, and those stay on the Dask "
            "workers; pass local data or files instead"
        )

    def _cut_like_the_parts(self, values: Any, argument: str) -> list[Any]:
        import dask.array

        if hasattr(values, "to_dask_array"):
            values = values.to_dask_array(lengths=True)
        elif not is_collection(values):
            values = np.asarray(as_column(values, argument))
        if values.ndim != 1:
            raise InputError(f"{argument} must be one-dimensional; got shape {values.shape}")
        self._require_length(len(values), argument)
        chunks = (tuple(self._schema.lengths),)
        if is_collection(values):
            return list(values.rechunk(chunks).to_delayed())
        return list(dask.array.from_array(values, chunks).to_delayed())  # type: ignore[no-untyped-call]


def is_collection(data: object) -> bool:
    return hasattr(type(data), "__dask_graph__")


def sources_on_workers(sources: Sequence[Any], origin: str) -> list[Any]:
    """These sources as delayed values for the workers to open; none if this process should."""
    if is_collection(sources[0]):
        return _of_collection(sources[0], origin)
    if not files_on_workers.get():
        return []
    if not all(isinstance(one, DataFile) and not is_pipe(one.file.path) for one in sources):
        return []
    delayed = import_dask().delayed
    return [delayed(piece, traverse=False) for source in sources for piece in _pieces(source)]


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Within this, files are read by the workers of the scheduler at `address`."""
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"no Dask scheduler answers at {address}; check the address and that it runs"
        ) from error
    token = files_on_workers.set(True)
    try:
        with client:
            try:
                client.wait_for_workers(1, timeout=2 * _CONNECT_SECONDS)
            except TimeoutError:
                raise InputError(f"the Dask scheduler at {address} has no workers") from None
            yield
    finally:
        files_on_workers.reset(token)


def computed(result: Any, steps: Sequence[Any]) -> Any:
    """A delayed value. On a scheduler that `connected` has reached, its `steps` show progress."""
    if not files_on_workers.get():
        return result.compute()
    distributed = import_extra("distributed", "dask")
    future, *of_steps = distributed.get_client().compute([result, *steps])
    finished = distributed.as_completed(of_steps)
    del of_steps  # so that the workers may drop each step's result once it is used
    for done, _ in enumerate(finished, 1):
        progress.report("Counting", done / len(steps))
    return future.result()


def import_dask() -> Any:
    return import_extra("dask", "dask")


def _of_collection(data: Any, argument: str) -> list[Any]:
    """The parts of a Dask array, series or frame."""
    if not hasattr(data, "to_delayed"):
        raise InputError(f"{argument} must be a Dask array or frame; got {type(data).__name__}")
    if not hasattr(data, "chunks"):
        return list(data.to_delayed())
    if data.ndim not in (1, 2):
        raise InputError(f"{argument} must have one or two dimensions; got {data.ndim}")
    return list((data.rechunk({1: -1}) if data.ndim == 2 else data).to_delayed().ravel())


def _pieces(data: DataFile) -> list[DataFile]:
    """A long columnar file is several parts, and any other is one."""
    from saltus.sources.files.opening import scan
    from saltus.sources.parts.scans import Scan
    from saltus.sources.parts.spool import Store

    path = os.fspath(data.file.path)
    if not is_remote(path):
        data = replace(data, file=replace(data.file, path=Path(path).resolve()))
    query = scan(path, data.file)
    rows = 0 if query is None else Scan(str(data.file), query, Store()).rows
    return [replace(data, rows=(at, _PART_ROWS)) for at in range(0, rows, _PART_ROWS)] or [data]


def _survey(
    origin: str, wanted: Wanted, hints: Hints, thorough: Collection[str], source: Any
) -> Survey:
    (part,) = open_parts([source], origin, wanted)
    return Survey.of(part, wanted, hints, thorough)


def _open_on_worker(origin: str, schema: Schema, source: Any, added: dict[str, Any]) -> Table:
    (own_names,) = schema.own_names
    wanted = {own_names.get(name) for name in schema.readings}
    parts = open_parts([source], origin, wanted.__contains__)
    table: Table = SettledTable(parts, schema, Hints(), origin)
    for name, values in added.items():
        table = table.with_column(name, values, name)
    return table
