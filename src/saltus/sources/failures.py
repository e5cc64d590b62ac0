"""Other libraries' failures, as one clear line each."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from saltus.errors import InputError
from saltus.sources.locations import without_secrets

_LONGEST_CAUSE = 300


@contextmanager
def reading(origin: str, *also: type[Exception]) -> Iterator[None]:
    """Turn a reader's failure into an error that names its source."""
    from polars.exceptions import PanicException, PolarsError

    failures: tuple[type[BaseException], ...] = (PolarsError, PanicException, OSError, *also)
    try:
        yield
    except InputError:
        raise
    except failures as error:
        raise InputError(f"cannot read {origin}: {_cause(error)}") from error


def _cause(error: BaseException) -> str:
    text = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    if isinstance(error, ConnectionError):
        return "it does not answer; check the address and the network"
    if isinstance(error, FileNotFoundError):
        return "it does not exist"
    # A store says what is wrong at the end of a long account of the request.
    answer = re.search(r"<Message>(.*?)</Message>|status code: ([^:\n]*)$", text)
    line = (answer[1] or answer[2]) if answer else text.partition("\n")[0]
    return re.sub(r"\S+://\S+", lambda url: without_secrets(url[0]), line)[:_LONGEST_CAUSE]


def import_extra(module: str, extra: str) -> Any:
    """A module that one of the package's extras installs."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f'this needs saltus with its extra {extra}: pip install "saltus[{extra}]"'
        ) from None
