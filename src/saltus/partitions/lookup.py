"""Locate values among sorted thresholds through a table, at a cost that ignores their shape.

A float's bits are close to its logarithm. So the top bits of |x - centre| + scale make a key
that is linear near the centre and logarithmic far from it, which suits heavy tails and
1e9 ± 1e-3 alike. The table gives the first cell of each key. Most keys have no other,
and for the rest a step or two finishes.

Whole numbers often have a cell each, and would all need those steps. So they get keys of their own.
"""

from typing import NamedTuple

import numpy as np

from saltus.basics.arrays import Array, Floats, Ints
from saltus.basics.compute import frozen, kernel

_KEYS_A_SIDE = 2**14
_CHUNK = 256  # short enough that the next is fetched from memory while this one is worked on
_MOSTLY = 0.8  # of the thresholds must be within reach of the keys for whole numbers


class _Key(NamedTuple):
    """A function that never falls, from a number to a place in the table."""

    centre: float
    #: These two serve only the keys that are not for whole numbers.
    scale: float = 1.0
    shift: int = 0
    is_whole: bool = False

    @classmethod
    def spreading(cls, thresholds: Floats, centre: float) -> _Key:
        """The one that spreads these finite thresholds over all keys."""
        distances = np.sort(np.abs(thresholds - centre))
        scale = max(distances[len(distances) // 32], distances[-1] * 2.0**-40, 1e-300)
        low_bits, high_bits = np.array([scale, scale + distances[-1]]).view(np.int64)
        shift = (int(high_bits - low_bits) // _KEYS_A_SIDE).bit_length()
        return cls(float(centre), float(scale), shift)

    def __call__(self, values: Floats) -> Ints:
        keys = np.empty(len(values), np.uint32)
        _fill_keys(values, *self, keys)
        return keys.astype(np.int64)


class Lookup:
    """`Lookup(t)(x)` equals `np.searchsorted(t, x)`, but NaN gets the cell len(t) + 1."""

    def __init__(self, thresholds: Floats, for_whole_numbers: bool = False) -> None:
        self._thresholds = frozen(np.append(thresholds, [np.inf, np.inf]))
        finite = thresholds[np.abs(thresholds) < 1e300]
        if not len(finite):
            finite = np.zeros(1)
        median = finite[len(finite) // 2]
        if for_whole_numbers and np.mean(np.abs(finite - median) < _KEYS_A_SIDE / 2) > _MOSTLY:
            trials = [_Key(float(np.rint(median)), is_whole=True)]
        else:  # thresholds crowd around the median or, for positive skewed data, around zero
            trials = [_Key.spreading(finite, centre) for centre in (median, 0.0)]
        keyed = [(key, key(self._thresholds[:-2])) for key in trials]
        self._key, keys = min(keyed, key=lambda trial: _crowding(trial[1]))

        keys_per_cell = np.diff(keys, prepend=-1, append=2 * _KEYS_A_SIDE)
        first_cells = np.repeat(np.arange(len(keys_per_cell)), keys_per_cell)
        has_several = np.append(np.diff(first_cells) > 0, True)  # NaN has the last key too
        self._table = frozen(2 * first_cells + has_several, np.uint32)
        most_cells_per_key = int(np.bincount(keys).max(initial=0))
        strides = 2 ** np.arange(most_cells_per_key.bit_length())
        self._strides = frozen(strides[::-1], np.uint64)

    def __call__(self, values: Array) -> Ints:
        cells = np.empty(len(values), np.uint32)
        _locate(frozen(values), *self._key, self._table, self._strides, self._thresholds, cells)
        return cells


def _crowding(keys: Ints) -> int:
    """How often three thresholds share a key, which is one more than two steps can pass."""
    return int(np.count_nonzero(keys[2:] == keys[:-2]))


@kernel
def _fill_keys(
    values: Floats, centre: float, scale: float, shift: int, is_whole: bool, keys: Ints
) -> None:
    if is_whole:  # an even key for each, and an odd one for all that lies between two
        for i in range(len(values)):
            offset = values[i] - centre
            halves = np.floor(offset) + np.ceil(offset)
            halves = halves if halves < _KEYS_A_SIDE else _KEYS_A_SIDE
            halves = halves if halves > -_KEYS_A_SIDE else -_KEYS_A_SIDE
            keys[i] = np.int32(halves + _KEYS_A_SIDE)
        return
    origin = np.float64(scale).view(np.int64)
    for i in range(len(values)):
        offset = values[i] - centre
        bits = np.float64(abs(offset) + scale).view(np.uint64) - np.uint64(origin)
        steps = min(int(np.int64(bits >> np.uint64(shift))), _KEYS_A_SIDE)
        keys[i] = _KEYS_A_SIDE - steps if offset < 0 else _KEYS_A_SIDE + steps


@kernel
def _locate(
    values: Floats,
    centre: float,
    scale: float,
    shift: int,
    is_whole: bool,
    table: Ints,
    strides: Ints,
    thresholds: Floats,
    cells: Ints,
) -> None:
    """Indices are unsigned, so that none is tested for a sign, and no loop has a branch."""
    keys = np.empty(_CHUNK, np.uint32)
    unfinished = np.empty(_CHUNK, np.uint32)
    missing, one = np.uint64(len(thresholds) - 1), np.uint64(1)
    for start in range(0, len(values), _CHUNK):
        chunk = values[start : start + _CHUNK]
        out = cells[start : start + _CHUNK]
        _fill_keys(chunk, centre, scale, shift, is_whole, keys)  # by itself, it vectorises
        shared = np.uint64(0)
        for i in range(len(chunk)):
            entry = np.uint64(table[keys[i]])
            out[i] = entry >> one
            unfinished[shared] = i
            shared += entry & one

        crowded = np.uint64(0)
        for i in unfinished[:shared]:  # two steps pass both thresholds of an atom
            x, cell = chunk[i], np.uint64(out[i])
            cell += np.uint64(x > thresholds[cell]) + np.uint64(x > thresholds[cell + one])
            out[i] = cell if x == x else missing
            unfinished[crowded] = i
            crowded += np.uint64(x > thresholds[cell])

        # Where a key has many cells, bisect all such values in step, so that their loads overlap.
        for stride in strides:
            for i in unfinished[:crowded]:
                last = min(np.uint64(out[i]) + stride - one, missing)
                out[i] += stride * np.uint64(chunk[i] > thresholds[last])
