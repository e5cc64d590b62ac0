"""From a reference to the two arrays that the detector works on: its banks and its memory."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from saltus.basics.arrays import Array, Floats, Ints
from saltus.basics.compute import frozen, kernel
from saltus.counting.marginals import Marginal
from saltus.inference.dependence import of_series
from saltus.monitoring import detector
from saltus.monitoring.alternatives import SPECIAL_SYMBOLS
from saltus.monitoring.calibration import Bank, calibrate
from saltus.monitoring.detector import BANK_WIDTH, INCREMENTS, POOL, SPANS, VALUE, Record
from saltus.monitoring.memory import new_memory
from saltus.monitoring.symbols import LARGEST_SCORE, SCORE_STEP, Symbols

_RARITY = 5  # chance may cause an excursion this much more seldom than a first alarm
#: And a further alarm in a changed column this much; but in no fewer rows than these, so that a
#: lasting change seldom alarms twice at any run length.
_FURTHER_RARITY, _FURTHER_ROWS = 2, 50_000
#: A dependent series has few independent peaks to show its tail, so at this run length it need
#: only leave its range by the least margin. At a longer one, the margin grows in proportion.
_MARGIN_RUN_LENGTH = 10_000
_OFF_CYCLE = 8  # times that margin, since on a holiday a series is far from its cycle
_RANKED_ROWS = 2**15  # of a dependent reference, to see how far its ranks wander
_IMITATED_ROWS = 2**20
_RANK_CUTS = ndtr(np.arange(-LARGEST_SCORE + SCORE_STEP, LARGEST_SCORE, SCORE_STEP))
# Ranks have no reference to be uncertain of, so their counts are as of an endless one.
_RANK_COUNTS = (*(1e7 * np.diff(_RANK_CUTS, prepend=0, append=1)), *[0.0] * SPECIAL_SYMBOLS)


class Settings(NamedTuple):
    #: Of this column alone.
    run_length: float
    #: 0 for never.
    adopt_after: int
    #: As for `Monitor`; or "serial", if the table's other columns show that its rows are.
    dependence: str


class Series(NamedTuple):
    """Rows in their order, as the detector takes them."""

    symbols: Ints
    values: Floats
    #: The values before any cycle was taken out of them.
    raw: Floats

    @property
    def had_cycle(self) -> bool:
        return self.raw is not self.values


def primed(
    marginal: Marginal, symbols: Symbols, settings: Settings, series: Series | None
) -> tuple[Array, Array]:
    """The banks and the memory. `series` is the reference's, if it has kept its rows."""
    may_depend = settings.dependence != "none"
    effect = serial_effect(marginal) if may_depend else 1.0
    of_reference = calibrate(tuple(symbols.counts), symbols.ordered, effect, settings.run_length)
    further = max(_FURTHER_RARITY * settings.run_length, _FURTHER_ROWS)
    of_state = calibrate(_RANK_COUNTS, True, effect, further)

    memory = _memory_for(settings)
    past = memory[0]
    is_numeric = marginal.axis.kind == "numeric"
    past["levels"] = 1 if is_numeric else 0
    own = series or _imitation(marginal, symbols)
    is_serial = effect > 1 or settings.dependence == "serial"
    if may_depend and own and (is_serial or of_reference.is_surprised_by(own.symbols)):
        ranks = detector.rank_symbols(own.values[-_RANKED_ROWS:], memory.copy())
        of_reference, of_state = of_reference.above(own.symbols), of_state.above(ranks)
        past["wide_margin"] = detector.MARGIN * max(settings.run_length / _MARGIN_RUN_LENGTH, 1)
        if series and series.had_cycle:
            past["wide_margin"] *= _OFF_CYCLE
        # Means tell little that the banks do not, unless dependence has made those slow.
        if is_numeric and series:
            past["levels"] = len(SPANS)
    if series:
        _remember(series.values, series.raw, past)
    else:
        _remember_marginal(marginal, symbols, effect, past)
    return _packed([of_reference, of_state]), memory


def resumed(symbols: Ints, values: Floats, changed_for: int, banks: Array, past: Record) -> None:
    """Bring fresh arrays to where these recent rows, and an alarm so many rows ago, left them."""
    places = (past["seen"] + np.arange(len(values))) % len(past["values"])
    past["values"][places], past["symbols"][places] = values, symbols
    past["seen"] += len(values)
    ends = [past["low"][VALUE], past["high"][VALUE]]
    _set_range(VALUE, np.append(ends, values[np.isfinite(values)]), past)
    differs = detector.replay(len(values), banks, past)
    past["changed_for"] = changed_for
    if changed_for and not differs:
        banks[detector.OF_REFERENCE, detector.RAISED] = 1


def fits(banks: Array, past: Record, symbols: Symbols) -> bool:
    """Could these have been made for these symbols? The kernels trust that they were."""
    length, known = len(past["values"]), max(len(symbols.counts), len(_RANK_COUNTS))
    has_shape = banks.ndim == 3 and banks.shape[:2] == (2, INCREMENTS + known)
    is_whole = banks.size > 0 and banks.shape[-1] % BANK_WIDTH == 0
    is_ring = length > POOL and length & (length - 1) == 0
    are_known = max(past["symbols"].max(), past["ranks"].max()) < known
    are_counts = past["seen"] > 0 and past["changed_for"] >= 0
    are_cut = np.all(past["rank_cuts"][len(_RANK_CUTS) :] == 1)
    return bool(has_shape and is_whole and is_ring and are_known and are_counts and are_cut)


def serial_effect(marginal: Marginal) -> float:
    """The largest design effect of the reference's order, in its values or in their absence."""
    missing = marginal.axis.cells.missing
    effects = of_series(marginal.whole, missing)
    if not effects:
        return 1.0
    return max(1.0, effects.smooth, float(effects.by_cell[missing]))


def _imitation(marginal: Marginal, symbols: Symbols) -> Series | None:
    """For a reference that has kept only counts: rows that give its stretches the same ones."""
    stretches = marginal.whole.blocks.get("stretches")
    if stretches is None:
        return None
    rng = np.random.default_rng(0)
    counts = np.round(stretches.sums * marginal.whole.rows / stretches.sums.sum()).astype(np.int64)
    counts = counts[counts.sum(axis=1).cumsum() <= _IMITATED_ROWS]
    stretch, coarse = np.divmod(np.arange(counts.size).repeat(counts.ravel()), counts.shape[1])
    coarse = coarse[np.argsort(stretch + rng.random(len(stretch)))]
    # Within its coarse cell, each row falls as the whole reference's do.
    cells = np.argsort(stretches.coarse, kind="stable")
    masses = np.bincount(stretches.coarse, marginal.whole.sums)
    places = masses.cumsum()[coarse] - masses[coarse] * rng.random(len(coarse))
    reached = marginal.whole.sums[cells].cumsum()[:-1]
    drawn = symbols.of_cell[cells[reached.searchsorted(places)]]
    values = frozen(np.where(drawn == symbols.missing, np.nan, drawn))
    return Series(drawn, values, values) if len(drawn) else None


def _memory_for(settings: Settings) -> Array:
    memory = new_memory(2 ** max(POOL, settings.adopt_after).bit_length())
    past = memory[0]
    past["rank_cuts"][:] = 1
    past["rank_cuts"][: len(_RANK_CUTS)] = _RANK_CUTS
    past["adopt_after"] = settings.adopt_after
    past["rarity"] = max(_RARITY * settings.run_length, _FURTHER_ROWS)
    past["wide_margin"] = np.inf
    past["upset_at"][:] = -POOL
    past["last"] = np.finfo(float).max  # which no value is taken to repeat
    for level in range(len(SPANS)):
        _set_range(level, np.array([-np.inf, np.inf]), past)
    return memory


def _remember(values: Floats, raw: Floats, past: Record) -> None:
    """Take a reference's values as the stream's past, with their extremes and longest runs."""
    length = len(past["values"])
    past["values"][np.arange(len(values))[-length:] % length] = values[-length:]
    past["seen"] = len(values)

    finite = frozen(values[np.isfinite(values)])
    for level in range(past["levels"] if len(finite) else 0):
        path = finite if level == VALUE else _moving_mean(finite, SPANS[level])
        past["means"][level] = path[-1]
        _set_range(level, path, past)

    is_gap = np.isnan(raw)
    goes_on = (raw[1:] == raw[:-1]) | (is_gap[1:] & is_gap[:-1])
    starts = np.flatnonzero(np.append(True, ~goes_on))
    runs = np.diff(starts, append=len(values))
    past["longest_gap"] = runs[is_gap[starts]].max(initial=0)
    past["longest_repeat"] = runs[~is_gap[starts]].max(initial=0)


def _set_range(level: int, path: Floats, past: Record) -> None:
    past["low"][level] = past["lower"][level] = path.min()
    past["high"][level] = past["higher"][level] = path.max()


@kernel
def _moving_mean(values: Floats, span: int) -> Floats:
    means = np.empty(len(values))
    mean = values[:span].mean()
    for row in range(len(values)):
        mean += (values[row] - mean) * 2 / (span + 1)
        means[row] = mean
    return means


def _remember_marginal(marginal: Marginal, symbols: Symbols, effect: float, past: Record) -> None:
    """As `_remember`, for a reference that has kept only its counts."""
    cells, counts, rows = marginal.axis.cells, marginal.whole.sums, marginal.whole.rows
    past["seen"] = min(rows, POOL)
    if cells.is_point.any():
        reached = np.cumsum(counts * cells.is_on_line)[cells.is_point]
        ranks = np.linspace(1, reached[-1], past["seen"])
        quantiles = np.interp(ranks, reached, cells.lows[cells.is_point])
        np.random.default_rng(0).shuffle(quantiles)
        _remember(quantiles, quantiles, past)

    def longest_run(share: float) -> int:
        """Of a value with this share, by the law of Erdős and Rényi (1970)."""
        return round(effect * math.log(rows) / -math.log(min(share, 1 - 1 / rows))) if share else 0

    shares = counts / counts.sum()
    by_symbol = np.bincount(symbols.of_cell, shares * cells.is_present)
    commonest = (shares * cells.is_one_value).max() if symbols.ordered else by_symbol.max()
    past["longest_repeat"] = longest_run(commonest)
    past["longest_gap"] = longest_run(shares[cells.missing])


def _packed(banks: list[Bank]) -> Array:
    symbols = max(len(bank.increments) for bank in banks)
    cusums = max(len(bank.thresholds) for bank in banks)
    width = math.ceil(cusums / BANK_WIDTH) * BANK_WIDTH
    packed = np.zeros((len(banks), INCREMENTS + symbols, width), np.float32)
    for rows, bank in zip(packed, banks, strict=True):
        used = rows[:, : len(bank.thresholds)]
        used[detector.NATS] = bank.thresholds * bank.effect
        used[detector.EFFECTS] = bank.effect
        used[INCREMENTS : INCREMENTS + len(bank.increments)] = bank.increments / bank.thresholds
    return packed
