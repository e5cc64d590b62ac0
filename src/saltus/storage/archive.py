"""A record of JSON values and NumPy arrays, as one ZIP file."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from saltus.errors import InputError
from saltus.storage.atomic import write_atomically
from saltus.storage.migrations import upgrade

VERSION = 2
MAX_BYTES = 2**31  # when unpacked
_INDEX = "saltus.json"


def write(path: str | os.PathLike[str], record: dict[str, Any]) -> None:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:

        def add(name: str, data: bytes | str) -> None:  # undated, so equal records give equal files
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, 3)

        def stand_in(array: Any) -> Any:
            if not isinstance(array, np.ndarray):
                return array.item()
            name = f"{len(archive.filelist)}.npy"
            data = io.BytesIO()
            np.save(data, array, allow_pickle=False)
            add(name, data.getvalue())
            return {"$array": name}

        add(_INDEX, json.dumps({"version": VERSION} | record, default=stand_in, allow_nan=False))
    write_atomically(path, content.getvalue())


@contextmanager
def read(path: str | os.PathLike[str]) -> Iterator[dict[str, Any]]:
    """The record, in the present version. Any failure to make sense of it is the file's."""
    with Path(path).expanduser().open("rb") as file:
        try:
            if not zipfile.is_zipfile(file) or _INDEX not in zipfile.ZipFile(file).namelist():
                raise InputError(f"{path} is not a saltus file, or it was cut short")
            archive = zipfile.ZipFile(file)
            if sum(member.file_size for member in archive.filelist) > MAX_BYTES:
                raise InputError(f"{path} unpacks to over {MAX_BYTES >> 30} GB")
            index = archive.read(_INDEX)
            if (version := json.loads(index)["version"]) > VERSION:
                raise InputError(
                    f"{path} has format version {version}, but this saltus reads up to {VERSION}; "
                    "upgrade saltus"
                )

            def fill_in(item: dict[str, Any]) -> Any:
                if item.keys() != {"$array"}:
                    return item
                return np.load(io.BytesIO(archive.read(item["$array"])), allow_pickle=False)

            yield upgrade(json.loads(index, object_hook=fill_in))
        except InputError:
            raise
        except (
            ValueError, LookupError, TypeError, AttributeError, RuntimeError, EOFError, OSError,
            zipfile.BadZipFile, zlib.error,
        ) as error:  # fmt: skip
            raise InputError(f"{path} is damaged ({error}); make it again") from error


def is_archive(path: str | os.PathLike[str]) -> bool:
    """Is this meant as a saltus file, by its suffix or by its content?"""
    if os.fspath(path).endswith(".saltus"):
        return True
    path = os.path.expanduser(path)  # noqa: PTH111
    if not (os.path.isfile(path) and zipfile.is_zipfile(path)):  # noqa: PTH113
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return _INDEX in archive.namelist()
    except zipfile.BadZipFile:
        return False


def require(condition: object, what: str) -> None:
    """Compiled code trusts the shapes of arrays, so each is checked as it is loaded."""
    if not condition:
        raise ValueError(f"{what} do not fit together")
