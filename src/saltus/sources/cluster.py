"""Tables whose parts stay on Dask workers. Only their summaries travel."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

from saltus.errors import InputError
from saltus.sources.columns import DESCRIPTIONS, Kind
from saltus.sources.file import File
from saltus.sources.inputs import open_table
from saltus.sources.names import require_same_columns
from saltus.sources.table import Batch, Job, S, Table, add_up

_FAN_IN = 8
_PART_ROWS = 2**23
_CONNECT_SECONDS = 5
#: While this is set, files are read by the workers.
files_on_workers = ContextVar("files_on_workers", default=False)


class ClusterTable(Table):
    """Each part is a delayed value that `open_table` can open."""

    def __init__(self, parts: Sequence[Any], sources: Sequence[str]) -> None:
        dask = _dask()
        looks = dask.compute(
            *(dask.delayed(_look)(p, s) for p, s in zip(parts, sources, strict=True))
        )
        self.rows, self.kinds, self.notes, self.strays = 0, {}, [], {}
        self._parts: list[tuple[Any, dict[str, str]]] = []
        self._starts = [0, *accumulate(rows for rows, *_ in looks if rows)]
        known: dict[str, Kind] = {}
        for part, source, (rows, kinds, notes, strays) in zip(parts, sources, looks, strict=True):
            names = require_same_columns(kinds, self.kinds or kinds, source)
            for own, kind in kinds.items():
                if kind and known.setdefault(names[own], kind) != kind:
                    raise InputError(
                        f"{source}: column {own!r} holds {DESCRIPTIONS[kind]}, but earlier "
                        f"{DESCRIPTIONS[known[names[own]]]}"
                    )
            self.kinds = {name: known.get(name, "numeric") for name in self.kinds or kinds}
            self._parts += [(part, {name: own for own, name in names.items()})] * bool(rows)
            self.rows += rows
            self.notes, self.strays = [*self.notes, *notes][:10], {**strays, **self.strays}

    def summarise(self, jobs: Mapping[str, Job[S]], start: int = 0) -> dict[str, S]:
        if not jobs:
            return {}
        dask = _dask()
        work = dask.delayed(partial(_summarise, dict(jobs), dict(self.kinds)))
        level = [work(*part, first) for part, first in zip(self._parts, self._starts, strict=False)]
        while len(level) > 1:
            level = [
                dask.delayed(add_up)(level[i : i + _FAN_IN]) for i in range(0, len(level), _FAN_IN)
            ]
        return dict(level[0].compute())

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        raise InputError(
            "by, schemes and monitors need the rows themselves, and those stay on the Dask "
            "workers; pass local data or files instead"
        )


def from_collection(data: Any, argument: str) -> ClusterTable:
    """A Dask array, series or frame."""
    if not hasattr(data, "to_delayed"):
        raise InputError(f"{argument} must be a Dask array or frame; got {type(data).__name__}")
    if hasattr(data, "chunks"):
        if data.ndim not in (1, 2):
            raise InputError(f"{argument} must have one or two dimensions; got {data.ndim}")
        parts = list((data.rechunk({1: -1}) if data.ndim == 2 else data).to_delayed().ravel())
    else:
        parts = data.to_delayed()
    return ClusterTable(parts, [argument] * len(parts))


def from_files(file: File) -> ClusterTable:
    """A text file is one part, and a long columnar file is several."""
    from saltus.sources.files.opening import find_files, is_columnar, open_files

    parts, sources = [], []
    for path in find_files(str(file)):
        one = replace(file, path=path.resolve())
        rows = open_files(one).rows if is_columnar(path) else 0
        for start in range(0, max(rows, 1), _PART_ROWS):
            parts.append(
                _dask().delayed(partial(_open_part, one, (start, _PART_ROWS) if rows else None))()
            )
            sources.append(str(path))
    return ClusterTable(parts, sources)


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Within this, files are read by the workers of the scheduler at `address`."""
    _dask()
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_SECONDS)  # type: ignore[no-untyped-call]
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


def _dask() -> Any:
    try:
        import dask
        import distributed  # noqa: F401
    except ImportError:
        raise InputError(
            'this needs Dask; install saltus with its extra: pip install "saltus[dask]"'
        ) from None
    return dask


def _open_part(file: File, rows: tuple[int, int] | None) -> Any:
    """What to open: a `File`, or for a slice of a columnar file its query. Neither holds rows."""
    from saltus.sources.files.opening import scan
    from saltus.sources.lazy import LazyTable

    return file if rows is None else LazyTable({str(file): scan(Path(file.path)).slice(*rows)})


def _look(part: Any, source: str) -> tuple[int, dict[str, Kind | None], list[str], dict[str, str]]:
    """A part's length, its columns' kinds (None for one with no values), and its notes."""
    table = open_table(part, source, allow_empty=True)
    kinds = {name: None if table.is_blank(name) else kind for name, kind in table.kinds.items()}
    return table.rows, kinds, [*table.notes], dict(table.strays)


def _summarise(
    jobs: dict[str, Job[S]], kinds: dict[str, Kind], part: Any, own: dict[str, str], start: int
) -> dict[str, S]:
    wanted = {own[name] for name in jobs}
    table = open_table(part, "a part", wanted.__contains__)
    retyped = {own[name] for name in jobs if table.kinds[own[name]] != kinds[name]}
    sums = table.summarise(
        {
            own[name]: partial(_on_blanks, job) if own[name] in retyped else job
            for name, job in jobs.items()
        },
        start,
    )
    return {name: sums[own[name]] for name in jobs}


def _on_blanks(job: Job[S], values: Any, start: int) -> S:
    """Run a job for labels on a part that has none, and so took the column for numbers."""
    import polars as pl

    return job(pl.repeat(None, len(values), dtype=pl.String, eager=True), start)
