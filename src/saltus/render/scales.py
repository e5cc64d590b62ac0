"""Round numbers for a chart: the edges of its bars, its ticks, and the top of its scale."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from saltus.basics import wording
from saltus.basics.arrays import Floats
from saltus.render.chart import Tick

_STEPS = (1, 2, 5, 10)
_TOPS = (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10)
_FENCE = 4  # in interquartile ranges beyond a quartile, past which values share the outer bar
_BULK = [0.05, 0.25, 0.75, 0.95]
_GAP = 0.4  # of a chart's width; an emptier stretch shrinks to one bar
_MOST_GAPS = 2
_FINEST_STEP = 1e-300  # a narrower one could round to zero
_DECADES = 1.5  # between the 5th and the 95th percentile, from which a scale is logarithmic
_CHARACTERS = 38  # of ticks' labels and the spaces between them, which fit the narrowest chart


class Scale(NamedTuple):
    edges: Floats
    ticks: list[Tick]
    note: str
    are_values: bool = False
    #: Where each stretch that is cut short begins.
    gaps: tuple[float, ...] = ()


def round_up(value: float, steps: tuple[float, ...] = _STEPS) -> float:
    """The least of these steps, times a power of ten, that is as large."""
    power = math.floor(math.log10(value))
    candidates = (float(f"{step}e{power}") for step in steps)
    return next(one for one in candidates if one >= value * (1 - 1e-9))


def top_for(highest: float) -> float:
    """The top of a vertical scale, whose half is a round number too."""
    return round_up(highest, _TOPS) if highest > 0 else 1.0


def share_label(share: float) -> str:
    return f"{100 * share:g}%"


def of_values(values: Floats) -> Scale:
    """A bar for each of a few numbers, and for any whole one that is lacking among whole ones."""
    if np.array_equal(values, np.rint(values)) and np.ptp(values) < 2 * len(values) + 4:
        values = np.arange(values[0], values[-1] + 1)
    between = values[:-1] / 2 + values[1:] / 2
    just_below = math.nextafter(values[0], -math.inf)
    edges = np.concatenate([[just_below], between, values[-1:]])
    ticks = [Tick(place + 0.5, label_of(value)) for place, value in enumerate(values.tolist())]
    return Scale(edges, thinned(ticks, len(values)), "a pair of bars for each value", True)


def of_edges(edges: Floats, note: str) -> Scale:
    ticks = [Tick(place, label_of(edge)) for place, edge in enumerate(edges.tolist())]
    return Scale(edges, thinned(ticks, len(edges) - 1), note)


def of_quantiles(quantiles: Floats, bars: int, lattice: float) -> Scale:
    """About so many bars over the bulk of some evenly spaced quantiles.

    If the values are multiples of a `lattice`, each bar takes in equally many of those.
    """
    low, high = np.quantile(quantiles, _BULK)[[0, -1]].tolist()
    if low > 0 and high > 10**_DECADES * low and np.median(quantiles) < high / 6:
        return _logarithmic(quantiles, bars, lattice)
    stretches = _stretches(quantiles[1:-1], _MOST_GAPS)
    width = sum(end - start for start, end in stretches) or abs(high) or 1.0
    step = round_up(max(width / bars, 1e-12 * abs(high), 1e-12 * abs(low), _FINEST_STEP))
    offset = 0.0
    if lattice and abs(step / lattice - round(step / lattice)) > 1e-6:
        step = lattice * math.ceil(width / bars / lattice)
        offset = (quantiles[len(quantiles) // 2] + lattice / 2) % lattice

    def multiples(start: float, end: float, of: float) -> Floats:
        numbers = np.arange(math.ceil(start / of - 1e-9) - 1, math.ceil(end / of - 1e-9) + 1)
        return np.array([float(f"{number * of:.14g}") for number in numbers.tolist()])

    grids = [multiples(start - offset, end - offset, step) + offset for start, end in stretches]
    edges = np.unique(np.concatenate(grids))
    note = f"each bar is {label_of(float(f'{step:.3g}'))} wide"
    for spacing in (round_up(step * factor) for factor in (2, 4, 8, 16, 32)):
        marks = np.concatenate([multiples(grid[0], grid[-1], spacing) for grid in grids])
        is_drawn = np.any([(marks >= grid[0]) & (marks <= grid[-1]) for grid in grids], axis=0)
        ticks = _ticks_at(np.unique(marks[is_drawn]), edges)
        if len(grids) > 1 and len(ticks) <= 2 * len(grids):
            ticks = _ticks_at(np.array([grid[len(grid) // 2] for grid in grids]), edges)
        if thinned(ticks, len(edges) - 1) == ticks:
            break
    gaps = tuple(edges[:-1][np.diff(edges) > 1.5 * step].tolist())
    note += ", but a dashed line stands for a long, empty stretch" if gaps else ""
    return Scale(edges, thinned(ticks, len(edges) - 1), note, gaps=gaps)


def thinned(ticks: list[Tick], bars: int, characters: int = _CHARACTERS) -> list[Tick]:
    """Every tick, or every second one and so on, so that no labels meet."""
    longest = max((len(tick.label) for tick in ticks), default=0)
    room = bars * (longest + 1.5) / characters
    for stride in range(1, len(ticks)):
        if all(right.place - left.place >= room for left, right in pairwise(ticks[::stride])):
            return ticks[::stride]
    return ticks[:1]


def _stretches(quantiles: Floats, gaps: int) -> list[tuple[float, float]]:
    """Tukey's fences, wide enough for nine tenths of the rows, and cut at any large gap."""
    lowest, lower, upper, highest = np.quantile(quantiles, _BULK)
    reach = _FENCE * (upper - lower)
    is_within = (quantiles >= min(lower - reach, lowest)) & (
        quantiles <= max(upper + reach, highest)
    )
    within = quantiles[is_within]
    steps = np.diff(within)
    if not (gaps and len(steps) and steps.max() > _GAP * (within[-1] - within[0])):
        return [(float(within[0]), float(within[-1]))]
    is_below = quantiles <= within[steps.argmax()]
    return _stretches(quantiles[is_below], gaps - 1) + _stretches(quantiles[~is_below], gaps - 1)


def _logarithmic(quantiles: Floats, bars: int, lattice: float) -> Scale:
    low, high = np.log10(quantiles[quantiles > 0][[0, -1]])
    per_decade = bars / (high - low) if not lattice else min(bars / (high - low), 2)
    step = 1 / math.floor(per_decade) if per_decade >= 1 else math.ceil(1 / per_decade)
    edges = 10.0 ** (step * np.arange(math.floor(low / step - 1e-9), math.ceil(high / step) + 1))
    powers = np.arange(math.ceil(math.log10(edges[0])), math.floor(math.log10(edges[-1])) + 1)
    ticks = _ticks_at(np.array([float(f"1e{power}") for power in powers]), edges)
    return Scale(edges, thinned(ticks, len(edges) - 1), "the scale is logarithmic")


def _ticks_at(values: Floats, edges: Floats) -> list[Tick]:
    places = np.interp(values, edges, np.arange(len(edges)))
    labels = map(label_of, values.tolist())
    return [*map(Tick, places.tolist(), labels, strict=True)]


def label_of(value: float) -> str:
    """In full, with no offset or exponent to miss, and with its thousands parted."""
    text = wording.exact(float(f"{value:.13g}"))
    return f"{float(text):,.13g}" if 1e4 <= abs(value) < 1e13 else text
