"""A weighted sum of kernels, which is what Isogai's recursion unrolls to.

Memory is bounded by merging components. Those of nearly equal width form a width class, and each
class has a grid whose cells are a small fraction of that width. The components of one class in
one cell are replaced by a single one, with their total weight and their mean centre and width.
"""

from dataclasses import dataclass

import numpy as np

from saltus.basics.arrays import Floats, Ints, Mask
from saltus.basics.compute import frozen, kernel
from saltus.densities.kernels import Kernel

MAX_COMPONENTS = 2**17

_CELLS_PER_STD = 20  # grid cells in one standard deviation of a component
_WIDTH_CLASS_SHIFT = 48  # leaves a float's exponent and 4 more bits, so 16 classes an octave
_HASH_SLOTS = 2**14  # a power of two, so that a bit mask finds a cell's slot
_NEGLIGIBLE_WEIGHT = 1e-200  # lighter components are dropped
_MAX_CELL = 1e15  # cell numbers below this are exact both as floats and as integers

# To shed components, the lightest are merged on ever coarser grids, and then heavier ones too.
_LIGHTEST_SHARE = 0.25
_WEIGHT_FACTORS = 2.0 ** np.arange(40)
_CELL_FACTORS = 4.0 ** np.arange(1, 12)

_MAX_EXACT_POINTS = 1000  # more points than this are interpolated from a grid...
_NODES_PER_STD = 64  # ...with this many cells in a standard deviation of the narrowest component

_PAIRS_PER_CHUNK = 2**18  # (component, point) pairs evaluated at once, which bounds memory
# Allowances for rounding, so that a point on the very edge of a component's support is included.
_RADIUS_TOLERANCE = 1e-9
_CENTRE_TOLERANCE = 1e-15


@dataclass(frozen=True, eq=False)
class Mixture:
    """The function sum(weights * K((x - centres) / widths) / widths), for any kernel K."""

    centres: Floats
    widths: Floats
    weights: Floats

    @classmethod
    def empty(cls) -> Mixture:
        return cls(np.zeros(0), np.zeros(0), np.zeros(0))

    def __len__(self) -> int:
        return len(self.weights)

    def __add__(self, other: Mixture) -> Mixture:
        return Mixture(
            np.append(self.centres, other.centres),
            np.append(self.widths, other.widths),
            np.append(self.weights, other.weights),
        )

    def scaled(self, factor: float) -> Mixture:
        """The same components, with every weight multiplied by `factor`."""
        return Mixture(self.centres, self.widths, self.weights * factor)

    def roughly_merged(self, kernel_std: float, slots: int = _HASH_SLOTS) -> Mixture:
        """Merge most of the components that share a cell, in one pass and without sorting.

        Args:
            kernel_std: The kernel's standard deviation, which sets the size of the cells.
            slots: How many cells are remembered at a time. A power of two.
        """
        cell_size = kernel_std / _CELLS_PER_STD
        centres, widths, weights = _merge_by_cell(
            frozen(self.centres), frozen(self.widths), frozen(self.weights), cell_size, slots
        )
        return Mixture(centres, widths, weights)

    def merged(self, kernel_std: float) -> Mixture:
        """Merge all components that share a cell, and more if over MAX_COMPONENTS remain."""
        by_centre = np.argsort(self.centres)
        width_bits = self.widths[by_centre].view(np.int64)
        width_classes = (width_bits >> _WIDTH_CLASS_SHIFT).astype(np.int16)
        order = by_centre[np.argsort(width_classes, kind="stable")]

        # In this order a cell's components are neighbours, so one slot finds them all.
        mixture = self._select(order).roughly_merged(kernel_std, slots=1)
        if len(mixture) > MAX_COMPONENTS:
            return mixture._coarsened(kernel_std)
        return mixture

    def evaluate(self, points: Floats, kernel: Kernel) -> Floats:
        """The exact sum at sorted, finite points."""
        first_points, point_counts = self._points_in_support(points, kernel)
        chunk_numbers = np.cumsum(point_counts) // _PAIRS_PER_CHUNK
        chunk_starts = np.flatnonzero(np.diff(chunk_numbers)) + 1

        total = np.zeros(len(points))
        for chunk in np.split(np.arange(len(self)), chunk_starts):
            # These arrays have an entry for each pair of a component and a point in its support.
            counts = point_counts[chunk]
            indices = _concatenated_ranges(first_points[chunk], counts)
            centres = np.repeat(self.centres[chunk], counts)
            widths = np.repeat(self.widths[chunk], counts)
            weights = np.repeat(self.weights[chunk], counts)

            u = (points[indices] - centres) / widths
            heights = kernel.function(u) * weights / widths
            total += np.bincount(indices, heights, minlength=len(points))
        return total

    def interpolate(self, points: Floats, kernel: Kernel) -> Floats:
        """The sum at finite points in any order: exact for a few, and interpolated for many."""
        nodes = np.unique(points)
        if len(nodes) > _MAX_EXACT_POINTS:
            spacing = self.widths.min() * kernel.std / _NODES_PER_STD
            with np.errstate(over="ignore", invalid="ignore"):
                cells = np.floor(nodes / spacing)
                cell_changes = np.diff(cells) != 0
            is_first_in_cell = np.append(True, cell_changes)
            is_last_in_cell = np.append(cell_changes, True)
            nodes = nodes[is_first_in_cell | is_last_in_cell]
        return np.interp(points, nodes, self.evaluate(nodes, kernel))

    def _points_in_support(self, points: Floats, kernel: Kernel) -> tuple[Ints, Ints]:
        """For each component, the index of the first point in its support, and their number."""
        unit_radius = kernel.radius * (1 + _RADIUS_TOLERANCE)
        with np.errstate(over="ignore"):
            radii = self.widths * unit_radius + np.abs(self.centres) * _CENTRE_TOLERANCE
        starts = np.searchsorted(points, self.centres - radii)
        stops = np.searchsorted(points, self.centres + radii, side="right")
        return starts, stops - starts

    def _coarsened(self, kernel_std: float) -> Mixture:
        """Get down to MAX_COMPONENTS, at the expense of the lightest components."""
        mixture = self
        weight_limits = np.quantile(self.weights, _LIGHTEST_SHARE) * _WEIGHT_FACTORS
        for weight_limit in weight_limits:
            for cell_factor in _CELL_FACTORS:
                is_light = mixture.weights <= weight_limit
                light = mixture._select(is_light).roughly_merged(kernel_std * cell_factor)
                mixture = mixture._select(~is_light) + light
                if len(mixture) <= MAX_COMPONENTS:
                    return mixture

        # The components are too far apart to merge, so the lightest are dropped.
        heaviest = np.argsort(mixture.weights)[-MAX_COMPONENTS:]
        return mixture._select(heaviest)

    def _select(self, which: Ints | Mask) -> Mixture:
        return Mixture(self.centres[which], self.widths[which], self.weights[which])


def _concatenated_ranges(starts: Ints, lengths: Ints) -> Ints:
    """range(start, start + length) for each start and length, end to end."""
    offsets = np.cumsum(lengths) - lengths
    shifts: Ints = np.repeat(starts - offsets, lengths)
    return np.arange(len(shifts)) + shifts


# The columns of a merged component's running sums. Centres are summed as offsets from the first
# one, the origin, so that no precision is lost on data far from zero.
_ORIGIN, _OFFSET_SUM, _WIDTH_SUM, _WEIGHT_SUM = range(4)


@kernel
def _merge_by_cell(
    centres: Floats, widths: Floats, weights: Floats, cell_size: float, slots: int
) -> tuple[Floats, Floats, Floats]:
    """Merge components through a hash table whose slots each remember their latest cell.

    A cell that has been displaced from its slot starts a new component when it comes again.
    `cell_size` is in units of a component's width.
    """
    slot_cells = np.full(slots, np.nan)
    slot_classes = np.zeros(slots, np.int64)
    slot_rows = np.zeros(slots, np.int64)
    sums = np.empty((len(centres), 4))
    row_count = 0

    current_class = np.int64(0)
    cells_per_unit = 0.0
    for index in range(len(centres)):
        centre = centres[index]
        weight = weights[index]
        if weight < _NEGLIGIBLE_WEIGHT:
            continue

        width_class = np.float64(widths[index]).view(np.int64) >> _WIDTH_CLASS_SHIFT
        if width_class != current_class:
            current_class = width_class
            class_width = np.int64(width_class << _WIDTH_CLASS_SHIFT).view(np.float64)
            cells_per_unit = 1 / (class_width * cell_size)

        position = centre * cells_per_unit
        if abs(position) < _MAX_CELL:
            cell = np.floor(position)
            cell_number = np.int64(cell)
        else:  # too far out to number the cells, so only equal centres merge
            cell = centre
            cell_number = np.int64(max(-_MAX_CELL, min(centre, _MAX_CELL)))

        slot = np.uint64(cell_number & (slots - 1))  # unsigned indices need no wraparound check
        if slot_cells[slot] != cell or slot_classes[slot] != width_class:
            slot_cells[slot] = cell
            slot_classes[slot] = width_class
            slot_rows[slot] = row_count
            sums[row_count, _ORIGIN] = centre
            sums[row_count, _OFFSET_SUM] = 0.0
            sums[row_count, _WIDTH_SUM] = 0.0
            sums[row_count, _WEIGHT_SUM] = 0.0
            row_count += 1

        row = np.uint64(slot_rows[slot])
        sums[row, _OFFSET_SUM] += weight * (centre - sums[row, _ORIGIN])
        sums[row, _WIDTH_SUM] += weight * widths[index]
        sums[row, _WEIGHT_SUM] += weight

    return _weighted_means(sums[:row_count])


@kernel
def _weighted_means(sums: Floats) -> tuple[Floats, Floats, Floats]:
    """The centres, widths and weights of merged components, from their running sums."""
    centres = np.empty(len(sums))
    widths = np.empty(len(sums))
    weights = np.empty(len(sums))
    for row in range(len(sums)):
        weights[row] = sums[row, _WEIGHT_SUM]
        centres[row] = sums[row, _ORIGIN] + sums[row, _OFFSET_SUM] / weights[row]
        widths[row] = sums[row, _WIDTH_SUM] / weights[row]
    return centres, widths, weights
