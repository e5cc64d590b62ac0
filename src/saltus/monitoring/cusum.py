"""A bank of CUSUMs, and the rule that turns them into one alarm for one change.

Each lane sums the log likelihood ratios of one alternative, in units of its threshold. A column
is changed from when any lane passes 1 until each lane that was then raised has fallen back to 0.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numba import carray, types
from numba.extending import intrinsic

from saltus.arrays import Array, Ints
from saltus.compute import kernel, undispatched

ALARM, RETURN, ADOPT = 1, 2, 3
# A bank is one array, since each argument slows a call. It has a column for each lane, and these
# rows; then one for each symbol. The status row holds the numbers named below.
_SUMS, _AGES, _RAISED, STATUS, INCREMENTS = range(5)
CHANGED_FOR, _ADOPT_AFTER, SPAN = range(3)
_CEILING = 3.0  # a lasting change cannot fall this far by chance, and a return is soon seen
_RAISING = 0.8


def new_bank(increments: Array, adopt_after: int = 0) -> Array:
    symbols, lanes = increments.shape
    bank = np.zeros((INCREMENTS + symbols, -(-lanes // 32) * 32), np.float32)  # whole vectors
    bank[INCREMENTS:, :lanes], bank[STATUS, _ADOPT_AFTER] = increments, adopt_after
    return bank


def events(symbols: Ints, bank: Array) -> Iterator[tuple[int, int]]:
    """Each event's position and kind, with the bank as it stands at that event."""
    taken = 0
    while found := advance(symbols[taken:], bank):
        taken += found >> 2
        yield taken - 1, found & 3


def single_step(bank: Array) -> Callable[[int], int]:
    """`advance` by one symbol, for as long as the caller keeps the bank alive.

    Handing an array to compiled code costs more than the step itself, so its address goes instead.
    """
    return partial(undispatched(_advance_one, 0, 0, 0, 0), bank.ctypes.data, *bank.shape)


@intrinsic  # type: ignore[untyped-decorator]
def _floats_at(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return types.CPointer(types.float32)(address), generate


@kernel
def _advance_one(address: int, rows: int, lanes: int, symbol: int) -> int:
    return advance((symbol,), carray(_floats_at(address), (rows, lanes)))


@kernel
def advance(symbols: Ints | tuple[int], bank: Array) -> int:
    """Run up to the first event, and return 4 * the symbols taken + its kind; or 0 if none comes."""
    zero, one, lanes = np.float32(0), np.float32(1), bank.shape[1]
    for position in range(len(symbols)):
        row, passed = np.uint64(INCREMENTS + symbols[position]), False
        for lane in range(lanes):
            total = bank[_SUMS, lane] + bank[row, lane]
            total = total if total > zero else zero
            bank[_SUMS, lane] = total if total < np.float32(_CEILING) else np.float32(_CEILING)
            age = bank[_AGES, lane] + one
            bank[_AGES, lane] = age if total > zero else zero
            passed |= total > one

        if bank[STATUS, CHANGED_FOR]:
            raised = False
            for lane in range(lanes):
                up = bank[_SUMS, lane] > np.float32(_RAISING) * (one - bank[_RAISED, lane])
                bank[_RAISED, lane] = up
                raised |= up
            bank[STATUS, CHANGED_FOR] = bank[STATUS, CHANGED_FOR] + one if raised else zero
            if not raised or bank[STATUS, CHANGED_FOR] == bank[STATUS, _ADOPT_AFTER]:
                return 4 * (position + 1) + (ADOPT if raised else RETURN)
        elif passed:
            highest = 0
            for lane in range(lanes):
                bank[_RAISED, lane] = bank[_SUMS, lane] > zero
                highest = lane if bank[_SUMS, lane] > bank[_SUMS, highest] else highest
            bank[STATUS, CHANGED_FOR], bank[STATUS, SPAN] = one, bank[_AGES, highest]
            return 4 * (position + 1) + ALARM
    return 0
