"""Round numbers, for naming ranges. A final 5 counts as half a digit."""

import math

import numpy as np

from saltus.basics.arrays import Floats
from saltus.basics.compute import frozen, kernel

_MOST_DIGITS = 16  # about as many as a double holds


def roundest_between(stops: Floats) -> Floats:
    """The number with the fewest digits in each [stops[i], stops[i + 1])."""
    return _roundest(stops[:-1], stops[1:])[0]


def count_digits(values: Floats) -> Floats:
    return _roundest(values, np.nextafter(values, np.inf))[1]


def _roundest(lows: Floats, highs: Floats) -> tuple[Floats, Floats]:
    """The roundest number in each range, and its digits."""
    values, digits = lows.astype(np.float64), np.full(len(lows), float(_MOST_DIGITS))
    _fill_roundest(frozen(lows), frozen(highs), values, digits)
    return values, digits


@kernel
def _fill_roundest(lows: Floats, highs: Floats, values: Floats, digits: Floats) -> None:
    for i in range(len(lows)):
        low, high = lows[i], highs[i]
        if low <= 0 < high:
            values[i] = digits[i] = 0.0
            continue
        top = math.floor(math.log10(max(abs(low), abs(high)))) + 1
        for halves in range(2 * _MOST_DIGITS):
            power = top - (halves + 1) // 2
            step = 5.0 if halves % 2 else 1.0
            # Dividing by an exact power of ten gives the float that the decimal stands for.
            up = 10.0 ** float(max(power, 0))
            down = 10.0 ** float(max(-power, 0))
            steps = np.ceil(low * down / up / step - 1e-6)
            value = steps * step * up / down
            if low <= value < high:
                values[i], digits[i] = value, halves / 2
                break
