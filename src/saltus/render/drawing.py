"""Charts as the pieces of a page: SVG paths for the shapes, and percentages to place text by.

Text is never drawn in SVG, so it keeps its size on any screen.
"""

import re
from datetime import date
from typing import NamedTuple

import numpy as np

from saltus.basics import wording
from saltus.basics.arrays import Floats
from saltus.render import scales
from saltus.render.chart import Bars, Chart, Mark, Tick
from saltus.render.records import VERDICTS, Trend
from saltus.render.trends import top_of

HEIGHT = 1000  # of a chart's box, in which each bar is 10 wide
_NARROWEST_BAND = 0.015  # of the box, so that a thin region still shows
_MARK_WIDTH = 8  # in percent
_LABEL_LENGTH = 12
_TREND_CHARACTERS = 28  # of ticks' labels, which fit a trend on paper


class Placed(NamedTuple):
    """Text, with its middle at so many percent from the left."""

    left: str
    text: str
    style: str = ""


class Shape(NamedTuple):
    style: str
    path: str


class Drawing(NamedTuple):
    width: int
    shapes: list[Shape]
    #: The vertical scale, from the top down.
    levels: list[str]
    ticks: list[Placed]
    marks: list[Placed]


def of_bars(bars: Bars) -> Drawing:
    count = bars.shares.shape[1]
    top = scales.top_for(bars.shares.max())
    sample, reference = (_tops(side, top) for side in bars.shares)
    shapes, marks, last = [], [], -np.inf
    for mark, start, end in sorted(bars.bands, key=lambda band: band.start + band.end):
        middle, half = (start + end) / 2, max(end - start, _NARROWEST_BAND * count) / 2
        path = f"M{10 * (middle - half):.1f} 0h{20 * half:.1f}V{HEIGHT}h{-20 * half:.1f}z"
        shapes.append(Shape(style_of(mark), path))
        last = max(100 * middle / count, last + _MARK_WIDTH)
        marks.append(Placed(f"{min(last, 100):.1f}", str(mark), style_of(mark)))
    shapes += [Shape("gap", f"M{10 * place:g} 0V{HEIGHT}") for place in bars.breaks]
    if bars.are_values:
        shapes += [
            Shape("reference", _columns(reference, 1, 4)),
            Shape("sample", _columns(sample, 5, 4)),
        ]
    else:
        shapes += [Shape("reference", _steps(reference)), Shape("outline", _steps(sample))]
    levels = [scales.share_label(level) for level in (top, top / 2, 0)]
    return Drawing(10 * count, shapes, levels, _placed(bars.ticks, count), marks)


def of_trend(trend: Trend, labels: list[str]) -> Drawing:
    """A bar of PSI for each of its results. Broken data has none, and fills the height."""
    top = scales.top_for(top_of(trend))
    heights = [
        top * (one != "stable") if psi is None else psi
        for one, psi in zip(trend.verdicts, trend.psi, strict=True)
    ]
    tops = _tops(np.maximum(heights, top / 50), top)
    shapes = []
    for verdict in filter(trend.verdicts.__contains__, VERDICTS):
        own = {
            run: y
            for run, y, one in zip(trend.runs, tops, trend.verdicts, strict=True)
            if one == verdict
        }
        shapes.append(
            Shape(verdict, "".join(f"M{10 * run + 1} {y}h8V{HEIGHT}h-8z" for run, y in own.items()))
        )
    short = [wording.plain(first_day(label) or label) for label in labels]
    short = wording.told_apart(short, _LABEL_LENGTH)
    ticks = [Tick(place + 0.5, text) for place, text in enumerate(short)]
    ticks = scales.thinned(ticks, len(labels), _TREND_CHARACTERS)
    levels = [f"{level:g}" for level in (top, top / 2, 0)]
    return Drawing(10 * len(labels), shapes, levels, _placed(ticks, len(labels)), [])


def widths(chart: Chart) -> list[list[str]]:
    """Each row's bars for the reference and the sample, in percent; none if they would not fit."""
    longest = chart.longest_row
    pairs = [(row.reference or 0, row.sample) for row in chart.rows]
    return [
        [f"{100 * one / longest:.3g}" for one in pair] * (max(pair) <= longest) for pair in pairs
    ]


def style_of(mark: Mark) -> str:
    return "rise" if mark.has_risen else "fall"


def first_day(label: str) -> str | None:
    """The date on which a week begins, if this is the label of one."""
    week = re.fullmatch(r"(\d{4})-W(0[1-9]|[1-4]\d|5[0-3])", label)
    try:
        return date.fromisocalendar(int(week[1]), int(week[2]), 1).isoformat() if week else None
    except ValueError:
        return None


def dated(label: str) -> str:
    day = first_day(label)
    return f"{label}, from {day}" if day else wording.plain(label)


def _tops(heights: Floats, top: float) -> list[int]:
    return list(np.rint(HEIGHT * (1 - heights / top)).astype(int).tolist())


def _steps(tops: list[int]) -> str:
    return f"M0 {HEIGHT}" + "".join(f"V{y}h10" for y in tops) + f"V{HEIGHT}"


def _columns(tops: list[int], offset: int, width: int) -> str:
    return "".join(
        f"M{10 * place + offset} {y}h{width}V{HEIGHT}h-{width}z" for place, y in enumerate(tops)
    )


def _placed(ticks: list[Tick], count: int) -> list[Placed]:
    """Long text near an end runs inward from its place, so that it stays in the box."""
    placed = []
    for place, text in ticks:
        left = 100 * place / count
        overhang = 1.3 * len(text) - 3
        style = "first" if left + 8 < overhang else "last" if 100 - left < overhang else ""
        placed.append(Placed(f"{left:.1f}", text, style))
    return placed
