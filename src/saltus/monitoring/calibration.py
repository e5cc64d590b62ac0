"""Set the thresholds of a bank of CUSUMs, for one false alarm in a given number of rows.

1. Siegmund's (1985) approximation to each CUSUM's rate of false alarms gives it an offset, so that
   it takes its share of them.
2. The common level comes from a bootstrap that allows for the reference's own noise (Gandy and
   Kvaløy, 2013): the bank runs over blocks of rows, each from a law that the reference could have
   come from, and an exponential tail is fitted to the blocks' peaks (Davison and Smith, 1990).
3. A real series may wander further than that model does. So its own peak sets a floor.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from saltus.basics.arrays import Array, Floats, Ints
from saltus.basics.compute import frozen, kernel
from saltus.monitoring.alternatives import alternatives

#: What one row may add to a sum, as in Huber's (1965) censored likelihood ratio.
_LARGEST_LOG_RATIO = 3.0
_OVERSHOOT = 0.583  # of a boundary by a normal random walk, in standard deviations (Siegmund)
_BLOCKS = 1000
_PEAKS = 300  # the highest, to which the tail is fitted
_BLOCK_ROWS = (25, 800)  # the fewest and most, for independent rows
_MEMORIES_IN_A_BLOCK = 10  # so that blocks of a dependent series are nearly independent
_LONGEST_BLOCK = 2000
_LEVEL = 0.01  # the chance that independent rows are taken for ones that wander
#: The highest of n peaks with a Pareto tail of this index grows as that root of n.
TAIL_INDEX = 3


class Bank(NamedTuple):
    """CUSUMs: a row of increments for each symbol, with a column and a threshold for each."""

    increments: Floats
    thresholds: Floats
    #: The design effect by which the increments were divided.
    effect: float
    run_length: float

    def is_surprised_by(self, series: Ints) -> bool:
        """Do its sums rise further on these symbols than on all but a few independent series?"""
        leeway = math.log(len(series) / self.run_length / _LEVEL)
        return bool(np.any(self._peaks_on(series) > self.thresholds + leeway))

    def above(self, series: Ints) -> Bank:
        """With thresholds that a series like this one passes about once in the run length."""
        # One sum's peak is a poor guide to its next, so all rise with the highest. But a run of
        # gaps, which are the last symbol, says nothing of how the values wander.
        present = series[series != len(self.increments) - 1]
        highest = np.max(self._peaks_on(present) / self.thresholds)
        peaks = np.maximum(self._peaks_on(series), highest * self.thresholds)
        growth = (self.run_length / len(series)) ** (1 / TAIL_INDEX)
        return self._replace(thresholds=np.maximum(self.thresholds, growth * peaks))

    def _peaks_on(self, series: Ints) -> Floats:
        return np.asarray(
            _peaks(frozen([series], np.uint8), frozen(self.increments, np.float32))[0]
        )


@lru_cache(maxsize=64)  # continuous columns of one length have the same counts
def calibrate(counts: tuple[float, ...], ordered: bool, effect: float, run_length: float) -> Bank:
    """The bank for a reference with these counts of symbols and this design effect."""
    reference, log_ratios, shares = alternatives(np.array(counts), ordered)
    log_ratios = np.minimum(log_ratios, _LARGEST_LOG_RATIO)
    drifts = -(reference @ log_ratios)
    spreads = np.sqrt(reference @ (log_ratios + drifts) ** 2)
    # Each mean increment is known only to a standard error, by which it leans toward no change.
    increments = (log_ratios - spreads * math.sqrt(effect / sum(counts))) / effect
    rates = drifts / effect * np.exp(-2 * _OVERSHOOT * spreads / effect)
    offsets = np.log(rates / shares)

    block = np.clip(run_length * _PEAKS / _BLOCKS, *_BLOCK_ROWS)
    block = int(min(max(block, _MEMORIES_IN_A_BLOCK * effect), _LONGEST_BLOCK))
    peaks = _peaks(_simulate(np.array(counts), effect, block), frozen(increments, np.float32))
    excesses = (peaks - offsets).max(axis=1)
    # After an alarm a sum needs its threshold over its drift to clear, which is part of the run.
    clearing = shares @ ((_level(excesses, run_length / block) + offsets) * effect / drifts)
    from_rest = min(max(run_length - float(clearing), run_length / 2), run_length)
    # No single row may raise an alarm here, however short the run length.
    thresholds = np.maximum(
        _level(excesses, from_rest / block) + offsets, _LARGEST_LOG_RATIO / effect
    )
    return Bank(increments, thresholds, effect, run_length)


def _level(peaks: Floats, blocks: float) -> float:
    """The level that one in so many blocks passes. In theory the tail's scale is at least 1."""
    base, *highest = np.sort(peaks)[-_PEAKS - 1 :]
    scale = max(np.mean(highest) - base, 1)
    return float(base + scale * math.log(-blocks * math.log(1 - _PEAKS / _BLOCKS)))


def _simulate(counts: Floats, effect: float, block: int) -> Ints:
    """Blocks of symbols, each cut from a Gaussian AR(1) with this design effect for its mean."""
    rng = np.random.default_rng(0)
    # Normalised gamma variables are a Dirichlet draw: Rubin's (1981) Bayesian bootstrap.
    masses = rng.gamma(counts, size=(_BLOCKS, len(counts))) + np.finfo(float).tiny
    cuts = ndtri(np.minimum(masses.cumsum(axis=1) / masses.sum(axis=1, keepdims=True), 1))
    # Dependence leaves the location and the scale less certain than that allows.
    shifts, log_variances = rng.normal(0, math.sqrt((effect - 1) / counts.sum()), (2, _BLOCKS, 1))
    cuts = cuts * np.exp(log_variances / 2) + shifts
    cuts[:, np.flatnonzero(counts)[-1] :] = np.inf  # or rounding could pass the last symbol
    noise = rng.standard_normal((_BLOCKS, block), np.float32)
    return frozen(_cut_autoregression(noise, (effect - 1) / (effect + 1), cuts), np.uint8)


@kernel
def _cut_autoregression(noise: Array, correlation: float, cuts: Floats) -> Ints:
    symbols = np.empty(noise.shape, np.uint8)
    innovation = np.sqrt(1 - correlation**2)
    latent = 0.0
    for block in range(noise.shape[0]):
        for row in range(noise.shape[1]):
            latent = correlation * latent + innovation * noise[block, row]
            cuts_below = 0
            for cut in range(cuts.shape[1]):
                cuts_below += cuts[block, cut] < latent
            symbols[block, row] = cuts_below
    return symbols


@kernel
def _peaks(blocks: Ints, increments: Array) -> Array:
    """The highest that each sum reaches in each block of symbols, as it runs through them all."""
    sums = np.zeros(increments.shape[1], np.float32)
    peaks = np.zeros((len(blocks), len(sums)), np.float32)
    for block in range(len(blocks)):
        highest = peaks[block]
        for symbol in blocks[block]:
            for cusum in range(len(sums)):
                total = sums[cusum] + increments[symbol, cusum]
                total = total if total > 0 else np.float32(0)
                sums[cusum] = total
                highest[cusum] = total if total > highest[cusum] else highest[cusum]
    return peaks
