"""A hook through which long work says how far it has come."""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[str, float], None] | None] = ContextVar("listener", default=None)


def report(activity: str, share_done: float) -> None:
    if hear := listener.get():
        hear(activity, share_done)
