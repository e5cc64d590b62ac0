"""Checks and conversions of what the density estimators are given."""

import math
import os
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from saltus.basics.arrays import Array, Floats
from saltus.basics.compute import map_batches
from saltus.errors import InputError, InputTypeError
from saltus.sources.columns import DESCRIPTIONS, Kind, for_counting, kind_of
from saltus.sources.inputs import is_streamed, open_values
from saltus.sources.locations import File
from saltus.sources.parts.values import as_column
from saltus.storage import archive

LARGEST = 1e300  # the largest magnitude of a value, so that widths and tails cannot overflow


def as_numbers(values: Any, argument: str) -> Array:
    """One number or many, as a one-dimensional array with NaN for missing."""
    is_scalar = values is None or isinstance(values, Real | np.generic)
    if is_scalar or getattr(values, "ndim", 1) == 0:
        values = [np.asarray(values).item()]
    elif isinstance(values, np.ndarray) and values.shape[1:] == (1,):
        values = values[:, 0]
    elif is_table(values):
        table = open_values(
            File(values) if isinstance(values, os.PathLike) else values, argument, allow_empty=True
        )
        if len(table.kinds) != 1:
            raise InputError(f"{argument} must be one column; got {len(table.kinds)}")
        values = table.whole(*table.kinds) if table.rows else []
    column = as_column(values, argument)
    require_numeric(argument, kind_of(column))
    return np.asarray(for_counting(column))


def is_table(values: Any) -> bool:
    is_frame = hasattr(type(values), "columns") or isinstance(values, Mapping)
    return is_frame or isinstance(values, File | os.PathLike) or is_streamed(values)


def require_numeric(argument: str, kind: Kind) -> None:
    if kind != "numeric":
        raise InputTypeError(f"{argument} must be numbers; got {DESCRIPTIONS[kind]}")


def require_positive(argument: str, value: object) -> None:
    if not (isinstance(value, Real) and 0 < float(value) < np.inf):
        raise InputError(f"{argument} must be a positive number; got {value!r}")


def finite_bounds(bounds: tuple[float, float]) -> tuple[float, float]:
    """The range of values that are accepted within `bounds`."""
    low, high = bounds
    return max(low, -LARGEST), min(high, LARGEST)


def require_within(
    values: Array, bounds: tuple[float, float], first_row: int = 0, column: str | None = None
) -> None:
    """Refuse values outside the bounds, and infinite ones. NaN passes."""
    if not len(values):
        return
    low, high = finite_bounds(bounds)
    smallest = float(np.fmin.reduce(values))
    largest = float(np.fmax.reduce(values))
    if smallest < low or largest > high:
        values = values.astype(np.float64)
        row = int(np.argmax((values < low) | (values > high)))
        value = values[row]
        rule = f"within the bounds {bounds}" if abs(value) <= LARGEST else "finite, under 1e300"
        where = f" of {column!r}" if column else ""
        raise InputError(
            f"values must be {rule}, but value {first_row + row:,} (from 0){where} is {value:g}; "
            "drop it or replace it with NaN"
        )


def checked_present(values: Array) -> Array:
    """The values that are not NaN. Raises InputError for an infinite one."""

    def is_plain(batch: slice) -> bool:
        """NaN fails this too, so usual data is read once, while the batch is in the cache."""
        return float(values[batch].min()) >= -LARGEST and float(values[batch].max()) <= LARGEST

    if all(list(map_batches(is_plain, len(values)))):
        return values
    require_within(values, (-np.inf, np.inf))
    return values[~np.isnan(values)]


def checked_bounds(bounds: Any) -> tuple[float, float]:
    """(low, high) as floats, with an infinity for each None."""
    if bounds is None:
        return -math.inf, math.inf
    try:
        low, high = bounds
        low = -math.inf if low is None else float(low)
        high = math.inf if high is None else float(high)
        is_valid = low < high
    except TypeError, ValueError:
        is_valid = False
    if not is_valid:
        raise InputError(
            f"bounds must be (low, high) with low < high, or None for either; got {bounds!r}"
        )
    return low, high


def one_for_each(given: ArrayLike, rows: int, argument: str) -> Floats:
    """A number for each of `rows` values. A single one serves for all."""
    numbers = as_numbers(given, argument).astype(np.float64, copy=False)
    if np.ndim(given) == 0:
        numbers = np.repeat(numbers, rows)
    if len(numbers) != rows:
        raise InputError(
            f"{argument} must be one for each value; got {len(numbers):,} for {rows:,}"
        )
    return numbers


def require_level(level: float) -> None:
    if not 0 < level < 1:
        raise InputError(f"level must lie between 0 and 1; got {level!r}")


def checked_points(points: ArrayLike) -> Floats:
    """The distinct points, as sorted floats."""
    numbers = as_numbers(points, "points")
    distinct = np.unique(numbers * 1.0)  # integers become floats, and floats keep their precision
    if len(distinct) == 0 or not np.isfinite(distinct).all():
        raise InputError("points must be one finite number or more")
    return distinct


def checked_rows(arrays: list[Any]) -> Floats:
    """Saved arrays, which must be finite and equally long, as the rows of a new one."""
    stacked = np.array(arrays, np.float64)
    archive.require(stacked.ndim == 2 and np.isfinite(stacked).all(), "the arrays")
    return stacked


def pointwise(function: Callable[[Floats], Floats], x: ArrayLike) -> Any:
    """Apply `function` to points of any shape. A single number gives a single number."""
    try:
        points = np.asarray(x, np.float64)
    except (TypeError, ValueError) as error:
        raise InputTypeError(f"the points must be numbers: {error}") from None
    results = function(points.ravel()).reshape(points.shape)
    return results[()]  # unwraps an array of no dimensions, and leaves any other as it is


def vectorised(function: Callable[[Any], Any], argument: str) -> Callable[[Floats], Floats]:
    """A user's function as one of arrays, whether it was written for arrays or for numbers."""

    def apply(inputs: Floats) -> Floats:
        try:
            with np.errstate(all="ignore"):
                outputs = np.asarray(function(inputs), np.float64)
            return np.broadcast_to(outputs, inputs.shape)
        except TypeError, ValueError, IndexError:
            pass  # it may take only one number at a time
        try:
            results = [_call_on_number(function, number) for number in inputs.tolist()]
            return np.array(results, np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"{argument} must map a number to a number: {error}") from error

    return apply


def _call_on_number(function: Callable[[float], float], number: float) -> float:
    """`function(number)`, or NaN where the arithmetic fails."""
    if number.is_integer():
        number = int(number)  # a sequence may use n as an index
    try:
        return function(number)
    except ArithmeticError:
        return math.nan
