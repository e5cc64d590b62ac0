"""Numbers and users' own text, as they read in a sentence."""

import math
from collections.abc import Sequence
from itertools import takewhile
from operator import eq

import numpy as np


def exact(value: float, unit: str | None = None) -> str:
    """The shortest text that stands for exactly this value."""
    if unit:
        return f"{exact(value)} {unit}"
    if math.isfinite(value) and value == int(value) and abs(value) < 1e16:
        return str(int(value))
    # A float32 column holds 0.1 as 0.10000000149011612.
    if abs(value) < 1e16 and float(np.float32(value)) == value and len(f"{value:.15g}") > 12:
        return str(np.float32(value))
    return f"{value:.15g}"


def rounded(value: float, span: float, unit: str | None = None) -> str:
    """A value to about a thousandth of the span that it is seen on."""
    return exact(round(float(value), 3 - math.ceil(math.log10(span))) + 0.0, unit)


def digits(value: float, scale: float) -> str:
    """A value to the place of the third digit of `scale`."""
    places = 2 - math.floor(math.log10(abs(scale) or abs(value) or 1))
    return f"{value:.{max(places, 0)}f}"


def count(rows: float) -> str:
    """A number of rows, or a sum of their weights."""
    return f"{rows:,.0f}" if rows >= 100 or rows == round(rows) else f"{rows:.3g}"


def percent(share: float) -> str:
    """A share, never rounded to 0% or 100% unless it is."""
    nearest_end = 100 * min(share, 1 - share)
    if nearest_end <= 0:
        return f"{share:.0%}"
    return f"{share:.{max(1, -math.floor(math.log10(nearest_end)))}%}"


def change(where: str, before: float, after: float) -> str:
    """How a share has moved."""
    return f"{where}: {percent(before)} → {percent(after)}"


def size(value: float) -> str:
    """A divergence, to the digits that matter."""
    if value < 0.001:
        return np.format_float_positional(float(f"{round(value, 7):.1g}"), trim="-")
    return f"{value:.3f}" if value < 1 else f"{value:#.3g}".rstrip(".")


def chance(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"


def plain(text: str) -> str:
    """Users' text with control characters spelled out, so that it cannot steer a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def quoted(label: str) -> str:
    return f'"{plain(shortened(label, 60))}"'


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def told_apart(texts: Sequence[str], length: int) -> list[str]:
    """Each shortened, but with the part kept in which it differs from those most like it."""
    short = []
    for text in texts:
        others = (other for other in texts if other != text) if len(text) > length else ()
        shared = max((_shared_start(text, other) for other in others), default=0)
        if shared >= length - 2:
            text = f"{text[: length // 3]}…{text[min(shared - 3, len(text) - length // 2) :]}"
        short.append(shortened(text, length))
    return short


def _shared_start(text: str, other: str) -> int:
    return sum(takewhile(bool, map(eq, text, other, strict=False)))


def listing(names: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    *others, last = map(plain, names)
    return f"{', '.join(others)} and {last}" if others else last


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
