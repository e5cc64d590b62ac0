"""From a path, a glob or a folder, here or in an object store, to the files of one table."""

import glob
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from saltus.basics import wording
from saltus.errors import InputError
from saltus.sources.locations import File, is_remote
from saltus.sources.parts.part import Notes

FORMATS = {
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".arrow", ".arrows", ".feather", ".ipc"], "arrow"),
    **dict.fromkeys([".csv", ".tsv", ".tab"], "delimited"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "records"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
}
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_NAMES_SHOWN = 5


@dataclass(frozen=True)
class DataFile:
    """One file, or some of its rows."""

    file: File
    #: The values that the names of its folders give, such as year=2027.
    keys: Mapping[str, str | None] = field(default_factory=dict)
    #: The first row and the number of rows, if not all are meant.
    rows: tuple[int, int] | None = None


@dataclass(frozen=True)
class DeltaLog:
    """The folder of a Delta table, whose log says which of its files count."""

    file: File


def find_files(file: File, notes: Notes) -> list[DataFile] | DeltaLog:
    """The files in order of name. Any others beside them are named in the notes."""
    address = os.fspath(file.path)
    root, names, is_folder = _in_store(address) if is_remote(address) else _on_disk(address)
    if root is None:
        return [DataFile(replace(file, path=names[0]))]
    if logs := sorted(name for name in names if "_delta_log" in name.split("/")):
        if not (is_folder and logs[0].startswith("_delta_log")):
            table = root + logs[0].partition("_delta_log")[0]
            raise InputError(f"{file} takes in the Delta table {table}; name that folder alone")
        return DeltaLog(replace(file, path=root))

    data = _data_among(names, is_folder)
    data = [name for name in data if not _is_empty(root + name)] or data
    if not data:
        raise InputError(
            f"{file}: {'no data files in this folder' if is_folder else 'no such file'}"
        )
    if others := sorted(set(names) - set(data)):
        shown = ", ".join(map(wording.quoted, others[:_NAMES_SHOWN]))
        more = ", …" if len(others) > _NAMES_SHOWN else ""
        notes.remarks.append(f"left out {wording.plural(len(others), 'file')}: {shown}{more}")
    in_order = sorted(data, key=with_numbers_by_value)
    return [DataFile(replace(file, path=root + name), _keys(name)) for name in in_order]


def format_of(path: str | os.PathLike[str]) -> str | None:
    """The format that a file's suffix names."""
    return FORMATS.get(_suffix(os.fspath(path)))


def is_pipe(path: str | os.PathLike[str]) -> bool:
    address = os.fspath(path)
    return address == "-" or not (is_remote(address) or Path(address).is_file())


def with_numbers_by_value(name: str) -> list[str | int]:
    """A key for sorting that puts part-2 before part-10."""
    return [int(piece) if i % 2 else piece for i, piece in enumerate(re.split(r"(\d+)", name))]


def _suffix(name: str) -> str:
    return PurePosixPath(re.sub(r"\.(gz|bz2|xz)$", "", name.lower())).suffix


def _on_disk(address: str) -> tuple[str | None, list[str], bool]:
    """A folder, the files below it and whether that is all of them; or no folder and one file."""
    path = Path(address).expanduser()
    if path.is_dir():
        return f"{path.as_posix()}/", _below(path, path.rglob("*")), True
    if path.exists() or address == "-":
        return None, [str(path)], False
    root = _fixed_folder(path.as_posix())
    matches = map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
    found = (inner for one in matches for inner in (one.rglob("*") if one.is_dir() else [one]))
    return root, _below(Path(root), found), False


def _in_store(address: str) -> tuple[str | None, list[str], bool]:
    """As `_on_disk`."""
    from saltus.sources.files.stores import list_objects

    if address.startswith("http"):
        return None, [address], False
    is_folder = not glob.has_magic(address)
    root = f"{address.rstrip('/')}/" if is_folder else _fixed_folder(address)
    try:
        objects = list_objects(f"{root}**/*" if is_folder else address, address)
    except InputError:
        if not (is_folder and format_of(address)):
            raise
        objects = []  # one may be allowed to read a file, but not to list
    if is_folder and not objects and not address.endswith("/"):
        return None, [address], False
    return root, [name.removeprefix(root) for name in objects], is_folder


def _fixed_folder(pattern: str) -> str:
    """The deepest folder of a glob that has no wildcard, with its last slash."""
    fixed = re.split(r"[*?\[]", pattern)[0]
    return fixed[: fixed.rfind("/") + 1]


def _below(folder: Path, paths: Iterable[Path]) -> list[str]:
    """Links are listed, and not followed into other folders."""
    leaves = (path for path in paths if path.is_symlink() or not path.is_dir())
    return list({path.relative_to(folder).as_posix() for path in leaves})


def _data_among(names: list[str], needs_suffix: bool) -> list[str]:
    """Without hidden files, markers such as _SUCCESS, and JSON that describes the others."""
    names = [name for name in names if not re.search(r"(^|/)(\.|~\$|_(?![^/]*=))", name)]
    known = [name for name in names if format_of(name)]
    if known and not all(_suffix(name) == ".json" for name in known):
        names = [name for name in names if _suffix(name) != ".json"]
    elif len(known) > 1:
        names = [name for name in names if PurePosixPath(name).stem != "manifest"]
    return [name for name in names if format_of(name) or not needs_suffix]


def _is_empty(address: str) -> bool:
    """A job that had no rows to write may leave a file with nothing in it."""
    return not is_remote(address) and Path(address).stat().st_size == 0


def _keys(name: str) -> dict[str, str | None]:
    pairs = (folder.split("=", 1) for folder in name.split("/")[:-1] if "=" in folder)
    return {unquote(key): None if value == _HIVE_NULL else unquote(value) for key, value in pairs}
