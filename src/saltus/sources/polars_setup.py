"""Make sure that Polars can work: its threads do not survive a fork, and a child would hang."""

import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from saltus.errors import InputError

_had_threads = False
_lost_threads = False


def require_polars() -> None:
    """Refuse to go on in a process in which Polars cannot work."""
    if _lost_threads:
        raise InputError(
            "text, frames and files need Polars, which cannot run in a process that was forked "
            'after using it; start processes with spawn: multiprocessing.get_context("spawn")'
        )
    _take_all_types()


@cache
def _take_all_types() -> None:
    """Without these, Polars panics at a zone such as +05:30 and at a database's intervals."""
    import polars as pl

    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
    os.environ.setdefault("POLARS_IMPORT_INTERVAL_AS_STRUCT", "1")
    pl.Config.reload_env_vars()


def _before_fork() -> None:
    global _had_threads
    if "polars" in sys.modules:
        with suppress(OSError):  # only Linux lists threads
            names = (path.read_text() for path in Path("/proc/self/task").glob("*/comm"))
            _had_threads |= "polars-0\n" in names


def _in_child() -> None:
    global _lost_threads
    _lost_threads = _had_threads


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)
