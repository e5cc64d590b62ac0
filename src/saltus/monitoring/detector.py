"""The compiled loop of one column's monitor. Three watches share it.

- **The reference.** A bank of CUSUMs (Page, 1954) follows the symbols. A column is changed from
  when one passes its threshold until all that were raised have fallen back to 0.
- **The new state.** Meanwhile a second bank follows each value's rank among those since the alarm.
  Such sequential ranks are independent and uniform whatever that state is (McDonald, 1990).
- **Excursions.** A value, a moving mean, or a run of one value may go far beyond all seen before.

Numba's cache sees one file at a time, so these kernels stay together. `memory.py` has the fields.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from saltus.basics.arrays import Array, Floats, Ints, Mask
from saltus.basics.compute import kernel

type Record = Any
NO_EVENT, ALARM, RETURN, ADOPT = range(4)

# The banks are one float32 array: for each of the two, these rows, with a column for each CUSUM.
OF_REFERENCE, OF_STATE = range(2)
SUMS = 0  # in units of the threshold
RAISED = 1  # 1 if the sum keeps the column changed
NATS = 2  # the log likelihood ratio that the threshold stands for
EFFECTS = 3
INCREMENTS = 4  # the first of the rows of increments, one for each symbol
BANK_WIDTH = 64  # the columns come in multiples of this, so that their loop is unrolled

#: The levels that may go on excursions: the value, and its exponential means over so many rows.
SPANS = (1, 16, 256)
VALUE = 0
POOL = 2000  # the rows that a value is ranked among
_ZERO, _ONE = np.float32(0), np.float32(1)  # a Python float would widen the banks' arithmetic
_CEILING = np.float32(2)  # on a sum, so that a return after a long change is soon seen
MARGIN = 0.08  # of the range so far, by which an excursion must leave it
# A range widens by at most this share in so many rows. So a climb cannot hide behind itself, nor
# one great spike all later ones.
_WIDENING, _LAG = 0.25, 8
_TAIL_VALUES = 20
_SETTLING_ROWS = 20  # after an alarm, in which the new state is too young to depart from
_PRIME = 2**31 - 1


def events(
    symbols: Ints, values: Floats, raw: Floats, is_idle: Mask, banks: Array, memory: Array
) -> Iterator[tuple[int, int]]:
    """Each event's position and kind, with the memory as it stands at that event.

    `raw` are the values before any cycle was taken out of them. `is_idle` marks those that the
    hour alone settles, such as a closed shop's zeros.
    """
    start = 0
    while True:
        rest = symbols[start:], values[start:], raw[start:], is_idle[start:]
        taken, event = _run_to_event(*rest, banks, memory)
        if event == NO_EVENT:
            return
        start += taken
        yield start - 1, event


@kernel
def step(symbol: int, value: float, banks: Array, memory: Array) -> int:
    """Take one value, and return the event that it causes."""
    return _run_to_event((symbol,), (value,), (value,), (False,), banks, memory)[1]


@kernel
def _run_to_event(
    symbols: Ints | tuple[int],
    values: Floats | tuple[float],
    raw: Floats | tuple[float],
    is_idle: Mask | tuple[bool],
    banks: Array,
    memory: Array,
) -> tuple[int, int]:
    """Take values until one causes an event. Return how many were taken, and the event.

    What every row needs is in this loop, since a call for each would take as long again.
    """
    past = memory[0]
    sums, increments = banks[OF_REFERENCE, SUMS], banks[OF_REFERENCE, INCREMENTS:]
    first_level = np.int64(VALUE)  # for a constant, Numba would compile a kernel once more
    for position in range(len(symbols)):
        if is_idle[position] and (past["changed_for"] or past["has_adopted"]):
            continue  # with its cycle taken out it is like the first reference, whatever came since
        symbol, value, now = np.uint64(symbols[position]), values[position], raw[position]
        place = np.uint64(past["seen"] & (len(past["values"]) - 1))
        past["values"][place] = value
        past["symbols"][place] = symbol
        past["seen"] += 1

        passed = 0
        for first in range(0, len(sums), BANK_WIDTH):
            for cusum in range(np.uint64(first), np.uint64(first + BANK_WIDTH)):
                total = sums[cusum] + increments[symbol, cusum]
                sums[cusum] = total if total > _ZERO else _ZERO
                passed |= total > _ONE

        excursion = _follow_run(now, past)
        if past["levels"] and math.isfinite(value):
            if past["waited"][VALUE] or not past["low"][VALUE] <= value <= past["high"][VALUE]:
                excursion = max(excursion, _follow_level(first_level, value, past))
            if past["levels"] > 1:
                excursion = max(excursion, _follow_means(value, past))
        if excursion or passed or past["changed_for"]:
            event = _judge(excursion, banks, past)
            if event != NO_EVENT:
                return position + 1, event
    return len(symbols), NO_EVENT


@kernel
def _judge(excursion: int, banks: Array, past: Record) -> int:
    if excursion:
        return _start_change(excursion, np.inf, banks, past)
    if past["changed_for"]:
        return _follow_change(banks, past)
    longest = min(past["seen"], POOL)
    span, psi = _likeliest_change(banks[OF_REFERENCE], past["symbols"], past["seen"], longest)
    return _start_change(span, psi, banks, past)


@kernel
def _start_change(span: int, psi: float, banks: Array, past: Record) -> int:
    for cusum in range(banks.shape[2]):
        banks[OF_REFERENCE, RAISED, cusum] = banks[OF_REFERENCE, SUMS, cusum] > _ZERO
        banks[OF_STATE, SUMS, cusum] = _ZERO
    past["changed_before"] = past["changed_for"]
    past["changed_for"] = 1
    past["upset_at"][:] = past["seen"]
    past["span"] = span
    past["psi"] = psi
    return ALARM


@kernel
def _follow_change(banks: Array, past: Record) -> int:
    """The event if a changed column changes again, returns, or has lasted long enough."""
    seen, since_alarm = past["seen"], past["changed_for"]
    rank = _rank_symbol(min(since_alarm - 1, POOL), past)
    past["ranks"][(seen - 1) % len(past["ranks"])] = rank
    has_varied = past["run"] <= since_alarm  # or else its ranks are only lots
    if has_varied and _add(rank, banks[OF_STATE]):
        span, psi = _likeliest_change(banks[OF_STATE], past["ranks"], seen, min(since_alarm, POOL))
        if replay(span, banks, past):
            return _start_change(span, psi, banks, past)
        past["changed_for"] = 0  # what it has changed to may be the reference
        return RETURN

    sums, raised = banks[OF_REFERENCE, SUMS], banks[OF_REFERENCE, RAISED]
    is_held = 0
    for cusum in range(len(sums)):
        bar = _ZERO if raised[cusum] else _ONE  # once raised, a sum holds until it is 0
        is_raised = sums[cusum] > bar
        raised[cusum] = _ONE if is_raised else _ZERO
        sums[cusum] = sums[cusum] if sums[cusum] < _CEILING else _CEILING
        is_held |= is_raised
    past["changed_for"] = since_alarm + 1 if is_held else 0
    if not is_held:
        return RETURN
    return ADOPT if past["changed_for"] >= past["adopt_after"] > 0 else NO_EVENT


@kernel
def _add(symbol: int | np.int64, bank: Array) -> bool:
    """Add one symbol to a bank's sums, and say whether any has passed its threshold."""
    sums, increments = bank[SUMS], bank[INCREMENTS + symbol]
    passed = 0
    for cusum in range(len(sums)):
        total = sums[cusum] + increments[cusum]
        total = total if total > _ZERO else _ZERO
        sums[cusum] = total if total < _CEILING else _CEILING
        passed |= bool(total > _ONE)
    return bool(passed)


@kernel
def replay(rows: int, banks: Array, past: Record) -> bool:
    """Set the reference's sums by the last rows alone, and say whether those differ from it."""
    banks[OF_REFERENCE, SUMS, :] = _ZERO
    has_passed = False
    for row in range(past["seen"] - rows, past["seen"]):
        symbol = np.int64(past["symbols"][row % len(past["symbols"])])
        has_passed = _add(symbol, banks[OF_REFERENCE])
    return has_passed


@kernel
def _likeliest_change(bank: Array, symbols: Ints, seen: int, longest: int) -> tuple[int, float]:
    """The span and the PSI of the change that best explains the last symbols."""
    best, best_span, psi = -np.inf, 1, 0.0
    highest = _ZERO
    for cusum in range(bank.shape[1]):
        highest = max(highest, bank[SUMS, cusum])
    for cusum in range(bank.shape[1]):
        if bank[SUMS, cusum] <= highest / 2:
            continue
        reached = bank[SUMS, cusum] * 0.999  # less the rounding of single precision
        total, span = 0.0, 0
        while span < longest and total < reached:
            span += 1
            total += bank[INCREMENTS + symbols[(seen - span) % len(symbols)], cusum]
        nats = max(total, 0) * bank[NATS, cusum]
        score = nats - math.log(span)  # a long span has had more chances to be lucky
        if score > best:
            # An alarm picks rows that overstate the change, so a standard error comes off.
            z_score = max(math.sqrt(2 * nats) - math.sqrt(bank[EFFECTS, cusum]), 0)
            best, best_span, psi = score, span, z_score**2 / span
    return best_span, psi


@kernel
def _rank_symbol(pool: int, past: Record) -> int:
    """The symbol of the last value's rank among so many before it, with gaps above all."""
    ring = past["values"]
    stop = (past["seen"] - 1) % len(ring)
    value = ring[stop]
    if math.isnan(value) and pool >= _SETTLING_ROWS and _are_gaps_new(pool, past):
        return _count_below(1.0, past["rank_cuts"]) + 2  # the symbol of missing values
    below = up_to = 0
    for values in (ring[max(stop - pool, 0) : stop], ring[len(ring) + min(stop - pool, 0) :]):
        if math.isnan(value):
            for place in range(len(values)):
                below += not math.isnan(values[place])
            up_to += len(values)
            continue
        for place in range(len(values)):
            below += values[place] < value
            up_to += values[place] <= value
    rank = (below + _lot(past["seen"]) * (up_to - below + 1)) / (pool + 1)
    return _count_below(rank, past["rank_cuts"])


@kernel
def _count_below(value: float, values: Floats) -> int:
    count = 0
    for place in range(len(values)):
        count += values[place] < value
    return count


@kernel
def _are_gaps_new(pool: int, past: Record) -> bool:
    """Has the pool none, but in its last eighth? Steady gaps seldom put several there alone."""
    for row in range(past["seen"] - 1 - pool, past["seen"] - 1 - pool // 8):
        if math.isnan(past["values"][row % len(past["values"])]):
            return False
    return True


@kernel
def _lot(row: int) -> float:
    """A number from 0 to 1 that breaks ties. It hashes the row, so batches do not change it."""
    mixed = row % _PRIME
    for _ in range(5):
        mixed = (mixed * mixed + 48271 * mixed) % _PRIME
    return mixed / _PRIME


@kernel
def rank_symbols(values: Floats, memory: Array) -> Ints:
    """The symbol of each value's sequential rank. It overwrites the memory."""
    past = memory[0]
    symbols = np.empty(len(values), np.uint8)
    for row in range(len(values)):
        past["values"][row % len(past["values"])] = values[row]
        past["seen"] = row + 1
        symbols[row] = _rank_symbol(min(row, POOL), past)
    return symbols


@kernel
def _follow_run(now: float, past: Record) -> int:
    """The length of a run of one value, or of gaps, at the row at which it becomes too long."""
    last, run = past["last"], past["run"]
    past["last"] = now
    is_gap = last != last
    record = past["longest_gap"] if is_gap else past["longest_repeat"]
    if now == last or (is_gap and now != now):
        past["run"] = run + 1
        return run + 1 if run > record and _becomes_too_long(run, record, past) else 0
    past["run"] = 1
    if run > record:
        # An outage must not become the measure of the next, so the record at most doubles.
        if is_gap:
            past["longest_gap"] = min(run, 2 * record + 1)
        else:
            past["longest_repeat"] = min(run, 2 * record + 1)
    return 0


@kernel
def _becomes_too_long(run: int, record: int, past: Record) -> bool:
    """The longest run grows as the logarithm of the rows, and is seldom twice what that gives."""
    growth = max(math.log(past["rarity"]) / math.log(past["seen"] + 1), 1)
    has_alarmed = 0 < past["changed_for"] <= run + 1
    return run == int(2 * (record + 1) * growth) and not has_alarmed


@kernel
def _follow_means(value: float, past: Record) -> int:
    # A sentinel would take hundreds of rows to fade from a mean.
    value = min(max(value, past["lower"][VALUE]), past["higher"][VALUE])
    excursion = 0
    for level in range(1, len(SPANS)):
        mean = past["means"][level]
        mean += (value - mean) * (2 / (SPANS[level] + 1))
        past["means"][level] = mean
        if past["waited"][level] or not past["low"][level] <= mean <= past["high"][level]:
            excursion = excursion or _follow_level(level, mean, past)
    return excursion


@kernel
def _follow_level(level: int | np.int64, value: float, past: Record) -> int:
    """Widen a level's range toward a value. Return its span if an excursion begins, and else 0."""
    low, high = past["low"][level], past["high"][level]
    reach = _WIDENING * (high - low) if high > low else np.inf
    past["lower"][level] = min(past["lower"][level], max(value, low - reach))
    past["higher"][level] = max(past["higher"][level], min(value, high + reach))
    past["waited"][level] = (past["waited"][level] + 1) % _LAG
    if not past["waited"][level]:
        past["low"][level], past["high"][level] = past["lower"][level], past["higher"][level]

    beyond = max(value - high, low - value)
    if beyond <= MARGIN * (high - low):
        return 0
    if past["seen"] - past["upset_at"][level] <= _SETTLING_ROWS + 2 * SPANS[level]:
        past["upset_at"][level:] = past["seen"]  # the last alarm's change is still being taken in
        return 0
    # A range grows as the logarithm of the rows, so that of a young state may widen by this share.
    rows_in_state = past["changed_for"] or past["seen"]
    unshown = 1 - math.log(rows_in_state) / math.log(past["seen"])
    is_far = beyond > max(past["wide_margin"], unshown) * (high - low)
    if not is_far and level == VALUE:
        is_far = _is_beyond_chance(1.0 if value > high else -1.0, value, past)
    return SPANS[level] if is_far else 0


@kernel
def _is_beyond_chance(sign: float, value: float, past: Record) -> bool:
    ring, stop = past["values"], past["seen"] - 1
    edge = max(sign * past["low"][VALUE], sign * past["high"][VALUE])
    pool, size = np.empty(POOL), 0
    outside = place_outside = 0
    for row in range(stop - min(past["changed_for"] or stop, POOL), stop):
        pool[size] = sign * ring[row % len(ring)]
        if edge < pool[size] < np.inf:
            outside, place_outside = outside + 1, size
        size += math.isfinite(pool[size])
    if outside == 1:  # one excursion must not excuse the next
        size -= 1
        for place in range(place_outside, size):
            pool[place] = pool[place + 1]
    return bool(_chance_beyond(sign * value, pool[:size]) * past["rarity"] < 1)


@kernel
def _chance_beyond(value: float, pool: Floats) -> float:
    """For one row, if the peaks of the pool's stretches have a Pareto tail (Hill, 1975).

    It sorts the pool.
    """
    if len(pool) < _TAIL_VALUES:
        return 1.0
    stretch = len(pool) // (3 * _TAIL_VALUES) + 1
    peaks = np.empty((len(pool) - 1) // stretch + 1)
    for row in range(len(pool)):
        peak = row // stretch
        peaks[peak] = max(peaks[peak], pool[row]) if row % stretch else pool[row]
    _sort(peaks)
    if value <= peaks[-1]:
        return 1.0
    _sort(pool)
    median = pool[len(pool) // 2]
    first = len(peaks) - len(peaks) // 3 - 1
    while first < len(peaks) and peaks[first] <= median:
        first += 1
    tail = peaks[first:]
    if len(tail) < 2:
        return 0.0 if len(tail) == 0 else 1.0
    # With the tail's index integrated out, the logarithm of an excess has a Lomax law.
    spread = 1e-12
    for peak in range(len(tail)):
        spread += math.log((tail[peak] - median) / (tail[0] - median))
    excess = math.log((value - median) / (tail[0] - median))
    return float(len(tail) / len(pool) * (1 + excess / spread) ** (1.0 - len(tail)))


@kernel
def _sort(values: Floats) -> None:
    """By insertion. It is seldom needed, and Numba takes a second to compile its own."""
    for stop in range(1, len(values)):
        value, place = values[stop], stop
        while place and values[place - 1] > value:
            values[place] = values[place - 1]
            place -= 1
        values[place] = value
