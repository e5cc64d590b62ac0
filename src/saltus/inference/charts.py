"""Counts on fine cells, redrawn as the few bars and rows of a chart."""

from collections.abc import Mapping, Sequence

import numpy as np

from saltus.basics import wording
from saltus.basics.arrays import Floats, Ints, Mask
from saltus.inference.effective import EffectiveCounts
from saltus.inference.line import Line
from saltus.inference.region import Region
from saltus.partitions.clauses import describe
from saltus.render import scales
from saltus.render.chart import Band, Bars, Chart, Mark, Row, Tick

_VISIBLE = 0.002  # of a side
_FEW_VALUES = 24  # which get a bar each
_LARGE_ATOM = 0.03  # from which one would tower over the bars, and so gets a row
_MOST_ATOMS = 5
_FEWEST_BARS, _MOST_BARS = 18, 56
_ROWS = 8
_SAME = 0.005  # two shares of one set agree so far, wherever its ends cut a cell


def chart_of(effective: EffectiveCounts, regions: Sequence[Region]) -> Chart:
    """Both sides' distributions, with each region marked."""
    cells, shares = effective.cells, _shares(effective)
    marks = {region: Mark(number, region.has_risen) for number, region in enumerate(regions, 1)}
    bars = None
    rows: list[Row] = []
    if cells.is_number.any():
        bars, rows = _of_numbers(effective, shares, marks)
    elif not any(region.kind == "word" for region in regions):
        rows = _of_labels(effective, shares, marks)
    if shares[:, cells.missing].any():
        mark = next((marks[one] for one in regions if one.kind == "missing"), None)
        rows.append(_row("missing", shares[:, cells.missing], mark))

    drawn = {row.mark for row in rows} | {band.mark for band in (bars.bands if bars else ())}
    return Chart(
        bars, [row for row in chart_of_regions(regions).rows if row.mark not in drawn] + rows
    )


def chart_of_regions(regions: Sequence[Region]) -> Chart:
    """A row for each."""
    return Chart(rows=[
        Row(one.where, one.sample_share, one.reference_share, Mark(number, one.has_risen))
        for number, one in enumerate(regions, 1)
    ])  # fmt: skip


def chart_of_columns(shares: Mapping[str, float]) -> Chart:
    """Each column's part in a joint change, given the largest first."""
    return Chart(rows=[Row(name, share, None) for name, share in list(shares.items())[:_ROWS]])


def _row(label: str, shares: Floats, mark: Mark | None = None) -> Row:
    return Row(label, min(float(shares[0]), 1), min(float(shares[1]), 1), mark)


def _shares(effective: EffectiveCounts) -> Floats:
    """Each cell's share of the values present; but the missing values' share of all rows."""
    counts = effective.counts
    present = np.maximum(effective.present.totals, 1e-300)
    wholes = np.where(effective.cells.is_present, present[:, None], counts.totals[:, None])
    return np.asarray(counts.values / wholes)


def _of_numbers(
    effective: EffectiveCounts, shares: Floats, marks: Mapping[Region, Mark]
) -> tuple[Bars | None, list[Row]]:
    cells = effective.cells
    whole = Line.of(effective, shares)
    scale = _of_few_values(whole)
    is_apart = cells.is_single_number & np.isinf(cells.lows) & shares.any(axis=0)
    if scale is None:
        is_apart |= _large_atoms(effective, shares)
    line = whole.without(np.isin(whole.values, cells.lows[is_apart]))

    of_atoms = {one.low: mark for one, mark in marks.items() if one.kind == "atom"}
    rows = [
        _row(f"exactly {wording.exact(value, cells.unit)}", own, of_atoms.get(value))
        for value, own in zip(cells.lows[is_apart].tolist(), shares[:, is_apart].T, strict=True)
    ]
    if line.totals.max() < 1e-9:
        return None, rows
    scale = scale or _of_many_values(effective, line)
    edges, ticks, note = _with_outer_bars(scale, line)
    bands = [
        _band(
            region, mark, edges, line.values[line.shares.any(axis=0)] if scale.are_values else None
        )
        for region, mark in marks.items()
        if _lies_on(region, whole) and (region.kind == "range" or scale.are_values)
    ]
    note += f", in {cells.unit}" if cells.unit else ""
    heights = np.maximum(np.diff(line.up_to(_nudged(edges, scale))), 0)
    breaks = [*(edges.searchsorted(scale.gaps) + 0.5).tolist(), *_outer_breaks(edges, heights)]
    return Bars(edges, heights, ticks, note, scale.are_values, bands, breaks), rows


def _of_few_values(line: Line) -> scales.Scale | None:
    """A scale with a bar for each value, if a few hold all but the ends of both sides."""
    is_common = line.shares.max(axis=0, initial=0) >= _VISIBLE
    if not 1 < np.count_nonzero(is_common) <= _FEW_VALUES:
        return None
    values = line.values[is_common]
    scale = scales.of_values(values)
    within = np.diff(line.up_to(scale.edges[[0, -1]]))[:, 0]
    on_values = line.shares[:, is_common].sum(axis=1)
    is_all = np.all(within - on_values < _SAME) and np.all(line.totals - within < _LARGE_ATOM)
    return scale if is_all else None


def _large_atoms(effective: EffectiveCounts, shares: Floats) -> Mask:
    sizes = shares.max(axis=0) * (effective.is_atom | effective.cells.is_new_atom)
    sizes = np.maximum(sizes, np.where(shares.max(axis=0) > 0.5, effective.cells.is_point, 0))
    is_large = np.zeros(len(sizes), bool)
    is_large[np.argsort(-sizes, kind="stable")[:_MOST_ATOMS]] = True
    return np.asarray(is_large & (sizes >= _LARGE_ATOM))


def _of_many_values(effective: EffectiveCounts, line: Line) -> scales.Scale:
    if not effective.cells.is_point.any():  # a scheme's cells are too coarse to cut
        knots = np.unique(line.knots[1]) if len(line.knots[1]) else np.zeros(1)
        return scales.of_edges(knots[:: len(knots) // _MOST_BARS + 1], "a bar for each cell")
    rice_rule = 2 * effective.present.totals.min() ** (1 / 3)
    bars = int(np.clip(1.5 * rice_rule, _FEWEST_BARS, _MOST_BARS))  # a round step gives fewer
    return scales.of_quantiles(line.quantiles(), bars, _lattice(line))


def _lattice(line: Line) -> float:
    """The step to which either side's values are rounded; 0 if neither's are."""
    steps = [0.0]
    for shares, total in zip(line.shares, line.totals, strict=True):
        values = line.values[shares > 1.5 * shares[shares > 0].min(initial=1)]
        if len(values) > 2 and shares.sum() > 0.8 * total:
            gaps = np.diff(values)
            step = float(f"{np.quantile(gaps, 0.25, method='lower'):.6g}")
            steps += (
                [step] if np.mean(np.abs(gaps / step - np.rint(gaps / step)) < 0.01) > 0.9 else []
            )
    return max(steps)


def _nudged(edges: Floats, scale: scales.Scale) -> Floats:
    """So that an edge such as 0.3 holds the value that prints so, in any precision."""
    if scale.are_values or len(scale.edges) < 2:
        return edges
    return np.asarray(
        edges + np.minimum(1e-4 * np.diff(scale.edges).min(), 1e-7 * np.abs(edges).clip(max=1e300))
    )


def _with_outer_bars(scale: scales.Scale, line: Line) -> tuple[Floats, list[Tick], str]:
    """The edges, ticks and note, with a bar for whatever lies beyond each end."""
    edges, ticks, note = scale.edges, scale.ticks, scale.note
    below, within = line.up_to(_nudged(edges, scale)[[0, -1]]).T
    outer = []
    if below.max() > 1e-9:
        edges = np.append(-np.inf, edges)
        ticks = [tick._replace(place=tick.place + 1) for tick in ticks]
        outer.append(f"the first bar holds all values up to {scales.label_of(edges[1])}")
    if (line.totals - within).max() > 1e-9 or len(edges) == 1:
        edges = np.append(edges, np.inf)
        outer.append(f"the last bar holds all values above {scales.label_of(edges[-2])}")
    return edges, ticks, "; ".join([note, *outer])


def _outer_breaks(edges: Floats, heights: Floats) -> list[float]:
    """An outer bar that shows is set apart, lest it be read as a peak at that place."""
    is_seen = np.isinf(edges[[0, -1]]) & (heights[:, [0, -1]].max(axis=0) >= _VISIBLE)
    return list(np.array([1.0, len(edges) - 2])[is_seen].tolist())


def _lies_on(region: Region, line: Line) -> bool:
    """A result of several views may have a region from another than the one that is drawn."""
    if region.low is None or region.high is None:
        return False
    if region.kind == "atom":
        return bool(np.isin(region.low, line.values))
    shares = np.diff(line.up_to(np.array([region.low, region.high])))[:, 0]
    return bool(np.allclose(shares, [region.sample_share, region.reference_share], atol=_SAME))


def _band(region: Region, mark: Mark, edges: Floats, values: Floats | None) -> Band:
    """An end that lies within an outer bar takes in all of that bar."""
    assert region.low is not None
    assert region.high is not None
    finite = np.flatnonzero(np.isfinite(edges))
    places = np.interp([region.low, region.high], edges[finite], finite, 0, len(edges) - 1)
    start, end = min(places[0], finite[-1]), max(places[1], finite[0])
    if values is not None:  # a bar is within if its value is
        is_above = values >= region.low if region.kind == "atom" else values > region.low
        held = edges.searchsorted(values[is_above & (values <= region.high)])
        first, last = (held[0] - 1, held[-1]) if len(held) else (np.floor(start), np.ceil(end))
        start = 0 if region.low == -np.inf else first
        end = len(edges) - 1 if region.high == np.inf else last
    return Band(mark, float(start), float(end))


def _of_labels(
    effective: EffectiveCounts, shares: Floats, marks: Mapping[Region, Mark]
) -> list[Row]:
    """The cells that carry the change, then the largest, and last all others as one."""
    cells, counts = effective.cells, effective.counts.values
    sets: list[tuple[Ints, Mark | None]] = []
    for region, mark in marks.items():
        if region.kind == "label":
            sets.append((np.flatnonzero(cells.labels == region.category), mark))
        elif region.kind == "unseen":
            sets.append((np.flatnonzero(cells.unseen_labels(counts[1])), mark))

    heights = shares.max(axis=0) * cells.is_present
    for members, _ in sets:
        heights[members] = 0
    occupied = np.argsort(-heights, kind="stable")[: np.count_nonzero(heights)]
    room = _ROWS - len(sets)
    largest, others = np.split(occupied, [room if len(occupied) > room + 1 else room + 1])
    sets += [(np.array([cell]), None) for cell in largest]
    sets.sort(key=lambda one: -shares[:, one[0]].sum(axis=1).max())

    def name(members: Ints) -> str:
        clauses = cells.clauses(members, counts)
        if clauses[0].kind == "unseen":
            return "unseen categories"
        return describe(clauses) if clauses[0].category is None else clauses[0].category

    rows = [_row(name(members), shares[:, members].sum(axis=1), mark) for members, mark in sets]
    return rows + (
        [_row("all others", shares[:, others].sum(axis=1))._replace(is_rest=True)]
        if len(others)
        else []
    )
