"""Counts and shares that are passed where values belong, which would give a wrong answer."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from saltus.errors import InputError

_MOST_SHARES = 1000


def require_rows(sample: Any, reference: Any, roles: Mapping[str, object]) -> None:
    """Refuse pandas' `value_counts()`, and two vectors of probabilities."""
    if roles["counts"] is not None or roles["weights"] is not None:
        return
    for argument, side in {"sample": sample, "reference": reference}.items():
        if _is_value_counts(side):
            raise InputError(
                f"{argument} looks like value_counts(), but must be values; pass its index, and "
                "itself in counts=. If these are the values, pass to_numpy() of it"
            )
    are_shares = _are_shares(sample) and _are_shares(reference) and len(sample) == len(reference)
    if are_shares and not np.array_equal(sample, reference):  # equal ones give 0 either way
        raise InputError(
            "sample and reference each add up to 1, so they look like probabilities, but must be "
            "values; pass the categories, and how many rows each has in counts="
        )


def _is_value_counts(side: Any) -> bool:
    if getattr(side, "ndim", 0) != 1 or getattr(side, "name", None) not in ("count", "proportion"):
        return False
    is_numbered = type(getattr(side, "index", None)).__name__ in ("RangeIndex", "DatetimeIndex")
    return hasattr(side, "iloc") and not is_numbered and bool(side.is_monotonic_decreasing)


def _are_shares(side: Any) -> bool:
    is_flat = isinstance(side, list | tuple) or (isinstance(side, np.ndarray) and side.ndim == 1)
    if not (is_flat and len(side) <= _MOST_SHARES):
        return False
    are_fractions = all(isinstance(value, float) and 0 <= value < 1 for value in side)
    return are_fractions and bool(np.isclose(sum(side), 1, rtol=1e-9, atol=0))
