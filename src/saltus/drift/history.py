"""A folder of runs, each one Parquet file. So writers share nothing, and need no lock."""

import hashlib
import io
import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from saltus.errors import InputError
from saltus.render.records import CHANGES, History, Record, Trend
from saltus.sources.failures import reading
from saltus.storage.atomic import write_atomically

_SCHEMA: dict[str, Any] = {
    "label": pl.String,
    "date": pl.Datetime("us", "UTC"),
    **dict.fromkeys(["group", "name", "kind", "verdict"], pl.String),
    **dict.fromkeys(["kl", "low", "high", "psi", "ks", "wasserstein", "p_value"], pl.Float64),
    "finding": pl.String,
    **dict.fromkeys(["sample_rows", "reference_rows"], pl.Int64),
}
_READABLE_CHARACTERS = 60


def record_run(folder: str | os.PathLike[str], report: Record, label: str | None) -> Path:
    """Keep a report's results, in place of any run with the same label."""
    now = datetime.now(UTC)
    if label is None:
        label = now.strftime("%Y-%m-%d %H:%M:%S.%f")
    if not (isinstance(label, str) and label.strip()):
        raise InputError(f"label must be some text, such as a date; got {label!r}")
    path = Path(folder).expanduser() / _file_name(label)
    date = _date_in(label) or _date_of_run(path) or now

    rows = [{"label": label, "date": date} | row for row in _rows_of(report)]
    frame = pl.DataFrame([[row.get(key) for key in _SCHEMA] for row in rows], _SCHEMA, orient="row")
    content = io.BytesIO()
    frame.write_parquet(content)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content.getvalue())
    return path


def read_history(folder: str | os.PathLike[str]) -> History:
    """Each column's results for the whole table, in order of date; the gravest today first."""
    paths = sorted(Path(folder).expanduser().glob("run-*.parquet"))
    if not paths:
        raise InputError(f"{folder} holds no runs; add some with saltus compare --history")
    try:
        rows = _read(paths, str(folder))
    except InputError:
        for path in paths:  # to name the one at fault
            _read([path], str(path))
        raise

    runs = rows.select("date", "label").unique().sort("date", "label").with_row_index("run")
    rows = rows.join(runs, ["date", "label"]).filter(pl.col("verdict") != "skipped").sort("run")
    columns = rows.group_by("name").agg("run", "verdict", "psi", pl.col("finding").last())
    trends = [Trend(*column) for column in columns.iter_rows()]

    def rank(trend: Trend) -> tuple[int, float, str]:
        is_current = trend.runs[-1] == runs.height - 1 and trend.verdicts[-1] in CHANGES
        gravity = CHANGES.index(trend.verdicts[-1]) if is_current else -1
        first = trend.first_change
        return -gravity, runs.height if first is None else first, trend.name

    return History(runs["label"].to_list(), runs["date"].to_list(), sorted(trends, key=rank))


def _read(paths: list[Path], origin: str) -> pl.DataFrame:
    with reading(origin):
        runs = pl.scan_parquet(paths, glob=False, hive_partitioning=False)
        whole = runs.filter(pl.col("group").is_null())
        return whole.select("date", "label", "name", "verdict", "psi", "finding").collect()


def _rows_of(report: Record, group: str | None = None) -> list[dict[str, object]]:
    shared = {key: report[key] for key in ("sample_rows", "reference_rows")} | {"group": group}
    rows = []
    for result in filter(None, [report["duplicates"], *report["columns"], report["joint"]]):
        low, high = result["interval"] or (None, None)
        finding = result.get("finding", result["reason"])
        rows.append(result | shared | {"low": low, "high": high, "finding": finding})
    return rows + [row for one in report["groups"] for row in _rows_of(one, one["group"])]


def _file_name(label: str) -> str:
    """Readable, and safe on any file system; the digest tells apart what that would not."""
    readable = re.sub(r"[^a-z0-9.-]+", "_", label.lower())[:_READABLE_CHARACTERS]
    digest = hashlib.sha256(label.encode(errors="replace")).hexdigest()[:10]
    return f"run-{readable}-{digest}.parquet"


def _date_in(label: str) -> datetime | None:
    """A label such as 2027-01-31, or 2027-01, dates its run, so that one can fill in the past."""
    with suppress(ValueError):
        date = datetime.fromisoformat(
            label + "-01" if re.fullmatch(r"\d{4}-\d\d", label) else label
        )
        return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
    return None


def _date_of_run(path: Path) -> datetime | None:
    """A rerun keeps its place."""
    with suppress(InputError), reading(str(path)):
        date: datetime = pl.read_parquet(path, columns=["date"], glob=False).item(0, 0)
        return date
    return None
