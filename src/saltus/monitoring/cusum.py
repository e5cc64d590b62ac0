"""A bank of CUSUMs, and the rule that turns them into one alarm for one change.

Each lane sums the log likelihood ratios of one alternative, in units of its threshold. A column
is changed from when any lane passes 1 until the raised lanes have fallen back to 0. A lane that
fits the change far worse than another does not count as raised, so a large change ends quickly.
"""

from collections.abc import Callable, Iterator
from functools import partial
from types import MethodType
from typing import Any

import numpy as np
from numba import carray, types
from numba.extending import intrinsic

from saltus.arrays import Array, Ints
from saltus.compute import kernel, undispatched

ALARM, RETURN, ADOPT = 1, 2, 3
# A bank is one array, since each argument slows a call. It has a column for each lane, and these
# rows; then one for each symbol. The status row holds the numbers named below.
STATUS, _SUMS, _AGES, _RAISED, _FITS, _THRESHOLDS, _INCREMENTS = range(7)
LANES, CHANGED_FOR, _ADOPT_AFTER, SPAN, _LEAST_FIT = range(5)
_DECISIVE = 30.0  # the log likelihood ratio at which the best lane may release the poor ones
_CEILING = 2.5  # a lasting change cannot fall this far by chance, and a return is soon seen
_RAISING = 0.8


def new_bank(ratios: Array, thresholds: Array, adopt_after: int = 0) -> Array:
    """`ratios` has the log likelihood ratio of each symbol and lane."""
    symbols, lanes = ratios.shape
    bank = np.zeros((_INCREMENTS + symbols, -(-lanes // 32) * 32), np.float32)  # whole vectors
    bank[_INCREMENTS:, :lanes], bank[_THRESHOLDS, :lanes] = ratios / thresholds, thresholds
    bank[STATUS, LANES], bank[STATUS, _ADOPT_AFTER] = bank.shape[1], adopt_after
    return bank


def events(symbols: Ints, bank: Array) -> Iterator[tuple[int, int]]:
    """Each event's position and kind, with the bank as it stands at that event."""
    taken = 0
    while found := advance(symbols[taken:], bank):
        taken += found >> 2
        yield taken - 1, found & 3


def single_step(bank: Array) -> Callable[[int], int]:
    """A function from one symbol to its event, for as long as the caller keeps the bank alive.

    Handing an array to compiled code costs more than the step itself, so its address goes instead.
    """
    return MethodType(undispatched(_advance_one, 0, 0), bank.ctypes.data)


@intrinsic  # type: ignore[untyped-decorator]
def _floats_at(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return types.CPointer(types.float32)(address), generate


@partial(kernel, nogil=False)  # too brief to be worth letting go of the GIL
def _advance_one(address: int, symbol: int) -> int:
    lanes = int(_floats_at(address)[LANES])
    return advance((symbol,), carray(_floats_at(address), (_INCREMENTS + symbol + 1, lanes))) & 3


@kernel
def advance(symbols: Ints | tuple[int], bank: Array) -> int:
    """Run up to the first event, and return 4 * the symbols taken + its kind; else 0."""
    zero, one, lanes = np.float32(0), np.float32(1), bank.shape[1]
    for position in range(len(symbols)):
        row, passed = np.uint64(_INCREMENTS + symbols[position]), False
        for lane in range(lanes):
            total = bank[_SUMS, lane] + bank[row, lane]
            total = total if total > zero else zero
            bank[_SUMS, lane] = total if total < np.float32(_CEILING) else np.float32(_CEILING)
            age = bank[_AGES, lane] + one
            bank[_AGES, lane] = age if total > zero else zero
            passed |= bool(total > one)

        if bank[STATUS, CHANGED_FOR]:
            event = _follow(int(_INCREMENTS + symbols[position]), bank)
            if event:
                return 4 * (position + 1) + event
        elif passed:
            highest = 0
            for lane in range(lanes):
                bank[_RAISED, lane] = bank[_SUMS, lane] > zero
                bank[_FITS, lane] = bank[_SUMS, lane] * bank[_THRESHOLDS, lane]
                highest = lane if bank[_FITS, lane] > bank[_FITS, highest] else highest
            bank[STATUS, CHANGED_FOR], bank[STATUS, SPAN] = one, bank[_AGES, highest]
            bank[STATUS, _LEAST_FIT] = -np.inf
            return 4 * (position + 1) + ALARM
    return 0


@kernel
def _follow(row: int, bank: Array) -> int:
    """One step of a changed column."""
    least, raised = bank[STATUS, _LEAST_FIT], False
    for lane in range(bank.shape[1]):
        fit = bank[_FITS, lane] + bank[row, lane] * bank[_THRESHOLDS, lane]
        bank[_FITS, lane] = fit if fit > 0 else np.float32(0)
        up = bank[_SUMS, lane] > np.float32(_RAISING) * (np.float32(1) - bank[_RAISED, lane])
        bank[_RAISED, lane] = up
        raised |= up & (bank[_FITS, lane] > least)
    if not raised:
        for lane in range(bank.shape[1]):
            bank[_SUMS, lane] = bank[_AGES, lane] = 0
        bank[STATUS, CHANGED_FOR] = 0
        return RETURN
    bank[STATUS, CHANGED_FOR] += 1
    if int(bank[STATUS, CHANGED_FOR]) % 16 == 0:
        best = bank[_FITS].max()
        bank[STATUS, _LEAST_FIT] = best / 2 if best > _DECISIVE else -np.inf
    return ADOPT if bank[STATUS, CHANGED_FOR] == bank[STATUS, _ADOPT_AFTER] else 0
