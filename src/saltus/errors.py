"""The errors that bad input raises."""

from collections.abc import Collection


class InputError(ValueError):
    """The input has a value, shape or content that cannot be used."""


class InputTypeError(InputError, TypeError):
    """The input is of a kind that cannot be used."""


def require_choice(argument: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{argument} must be one of {', '.join(choices)}; got {value!r}")
