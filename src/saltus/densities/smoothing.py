"""A smooth log density from binned counts, as rough in each place as the counts there demand.

The third derivative of the log density is taken as white noise, so a normal or exponential
shape costs nothing. The intensity of that noise, the roughness, varies along the line. Each
iteration takes one Newton step on the Poisson likelihood, by a Kalman smoother. It then raises
the roughness where the fitted disturbances are larger than the model expects, and lowers it
elsewhere.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from saltus.basics.arrays import Floats
from saltus.basics.compute import frozen, kernel
from saltus.densities import kalman

_MAX_EMPTY_BINS = 12  # bins further than this from any count are left out of the fit...
_LOG_ZERO = -1e4  # ...and get this log density, whose exponential is zero

_ITERATIONS = 24

# The fit starts too rough, so that no spike is missed.
_PSEUDOCOUNT = 0.5  # keeps the first log density of an empty bin finite
_START_WINDOW = 0.75  # times sqrt(n): about how many values are in each half of the first window
_MIN_START_BINS = 2  # the fewest bins in each half
_START_NOISE = 2  # the first noise over half a window, times the window's count

# Safeguards on a Newton step.
_MIN_WEIGHT = 0.02  # an empty stretch still holds the curve down
_MAX_RISE = 2  # the most that the log density can rise in one step...
_LOW_LOG_COUNT = -1.2  # ...from its value or, if that is more, from this log expected count

_STEP_POWER = 5  # noise in the third derivative adds a variance that grows as step ** 5
_MIN_LOG_NOISE, _MAX_LOG_NOISE = -100.0, 9.0  # within which the filter keeps its precision

# The update of the roughness. Both windows are measured in degrees of freedom.
_RATIO_WINDOW = 0.7  # over which disturbances are compared with their expectation
_ROUGHNESS_WINDOW = 0.08  # over which the log roughness is then averaged
_NEUTRAL_RATIO = 1.2  # leaves the roughness as it is; being above 1, it favours a smooth fit
_LEAST_FACTOR = 1e-9  # keeps its logarithm finite

# The band's fit has so much more noise, which makes its window about a third as wide.
_BAND_ROUGHNESS = np.log(1000)
_BAND_ITERATIONS = 4


@dataclass(frozen=True, eq=False)
class Smoothed:
    """Binned counts, and at the centre of each bin the log of its expected count per length."""

    edges: Floats
    counts: Floats
    log_density: Floats
    log_roughness: Floats

    @classmethod
    def of(cls, edges: Floats, counts: Floats) -> Smoothed:
        log_density, log_roughness = np.full((2, len(counts)), _LOG_ZERO)
        for bins, stretch in _stretches(edges, counts):
            log_density[bins], log_roughness[bins] = stretch.fit()
        return cls(edges, counts, log_density, log_roughness)

    def rougher(self) -> tuple[Floats, Floats]:
        """The mean and the standard deviation of an undersmoothed fit; NaN where there is none."""
        means, variances = np.full((2, len(self.counts)), np.nan)
        for bins, stretch in _stretches(self.edges, self.counts):
            noise = stretch.noise(self.log_roughness[bins] + _BAND_ROUGHNESS)
            means[bins] = self.log_density[bins]
            for _ in range(_BAND_ITERATIONS):
                means[bins], variances[bins], *_ = stretch.newton_step(means[bins], noise)
        return means, np.sqrt(np.maximum(variances, 0))


class _Stretch:
    """Bins that are fitted together."""

    def __init__(self, edges: Floats, counts: Floats) -> None:
        widths = np.diff(edges)
        self._edges, self._counts = edges, frozen(counts)
        self._log_widths = np.log(widths)
        # A step leads from one bin's centre to the next.
        self._log_steps = np.log(np.append((widths[:-1] + widths[1:]) / 2, widths[-1]))
        self._step_ratios = np.append(np.exp(np.diff(self._log_steps)), 1.0)

    def fit(self) -> tuple[Floats, Floats]:
        """The log density and the log roughness."""
        log_density = np.log(self._counts + _PSEUDOCOUNT) - self._log_widths
        log_roughness = _initial_log_roughness(self._edges, self._counts)
        for _ in range(_ITERATIONS):
            noise = self.noise(log_roughness)
            log_density, _, *bends = self.newton_step(log_density, noise)
            log_roughness = _updated_log_roughness(noise, self._log_steps, *bends)
        return log_density, log_roughness

    def noise(self, log_roughness: Floats) -> Floats:
        return _step_noise(log_roughness, self._log_steps)

    def newton_step(
        self, log_density: Floats, noise: Floats
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """The next log density, and the rest that `kalman.smooth` returns."""
        responses, weights = _working_responses(self._counts, self._log_widths, log_density)
        fitted, variances, disturbances, freedom = kalman.smooth(
            responses, weights, noise, self._step_ratios
        )
        return _limit_rise(fitted, log_density, self._log_widths), variances, disturbances, freedom


def _stretches(edges: Floats, counts: Floats) -> Iterator[tuple[slice, _Stretch]]:
    """Those between long runs of empty bins."""
    window = np.ones(2 * _MAX_EMPTY_BINS + 1)
    occupied_nearby = np.convolve(counts > 0, window)[_MAX_EMPTY_BINS:-_MAX_EMPTY_BINS]
    changes = np.diff(occupied_nearby > 0, prepend=False, append=False)
    for start, stop in np.flatnonzero(changes).reshape(-1, 2):
        yield slice(start, stop), _Stretch(edges[start : stop + 1], counts[start:stop])


def _initial_log_roughness(edges: Floats, counts: Floats) -> Floats:
    """A roughness that lets the fit follow a narrow window of values around each bin."""
    bins = len(counts)
    total = max(counts.sum(), 1)
    half_window = max(_MIN_START_BINS, int(_START_WINDOW * bins / np.sqrt(total)))
    starts = np.maximum(np.arange(bins) - half_window, 0)
    stops = np.minimum(np.arange(bins) + half_window + 1, bins)

    cumulative = np.append(0, np.cumsum(counts))
    window_counts = cumulative[stops] - cumulative[starts]
    log_half_widths = np.log(edges[stops] - edges[starts]) - np.log(2)
    log_noise = np.log(_START_NOISE / (window_counts + 1))
    return np.asarray(log_noise - _STEP_POWER * log_half_widths)


@kernel
def _working_responses(
    counts: Floats, log_widths: Floats, log_density: Floats
) -> tuple[Floats, Floats]:
    """The responses and weights of the least-squares problem that is one Newton step."""
    responses = np.empty(len(counts))
    weights = np.empty(len(counts))
    for index in range(len(counts)):
        expected = np.exp(log_density[index] + log_widths[index])
        weights[index] = max(expected, _MIN_WEIGHT)
        residual = (counts[index] - expected) / weights[index]
        responses[index] = log_density[index] + residual
    return responses, weights


@kernel
def _step_noise(log_roughness: Floats, log_steps: Floats) -> Floats:
    """The intensity of the noise over each step, with that step as the unit of length."""
    noise = np.empty(len(log_steps))
    for index in range(len(noise)):
        log_noise = log_roughness[index] + _STEP_POWER * log_steps[index]
        log_noise = max(_MIN_LOG_NOISE, min(log_noise, _MAX_LOG_NOISE))
        noise[index] = np.exp(log_noise)
    return noise


@kernel
def _limit_rise(fitted: Floats, previous: Floats, log_widths: Floats) -> Floats:
    """The fitted log density, held back where a Newton step may have overshot upward."""
    limited = np.empty(len(fitted))
    for index in range(len(fitted)):
        base = max(previous[index], _LOW_LOG_COUNT - log_widths[index])
        limited[index] = min(fitted[index], base + _MAX_RISE)
    return limited


@kernel
def _updated_log_roughness(
    noise: Floats, log_steps: Floats, disturbances: Floats, freedom: Floats
) -> Floats:
    """Scale the noise by the local ratio of the squared disturbances to their expectation."""
    ratio_decays = np.exp(-freedom / _RATIO_WINDOW)
    ratios = disturbances / freedom
    for _ in range(2):  # a second pass rounds off the cusp of the exponential window
        ratios = _moving_average(ratios, freedom, ratio_decays)

    log_roughness = np.empty(len(noise))
    for index in range(len(noise)):
        factor = max(ratios[index] / _NEUTRAL_RATIO, _LEAST_FACTOR)
        log_roughness[index] = np.log(noise[index] * factor) - _STEP_POWER * log_steps[index]

    roughness_decays = np.exp(-freedom / _ROUGHNESS_WINDOW)
    return _moving_average(log_roughness, freedom, roughness_decays)


@kernel
def _moving_average(values: Floats, weights: Floats, decays: Floats) -> Floats:
    """A two-sided weighted average, whose window falls by `decays` across each entry."""
    left_sums = np.empty(len(values))
    left_weights = np.empty(len(values))
    running_sum = 0.0
    running_weight = 0.0
    for index in range(len(values)):
        running_sum = running_sum * decays[index] + values[index] * weights[index]
        running_weight = running_weight * decays[index] + weights[index]
        left_sums[index] = running_sum
        left_weights[index] = running_weight

    averages = np.empty(len(values))
    running_sum = 0.0
    running_weight = 0.0
    for index in range(len(values) - 1, -1, -1):
        total_weight = left_weights[index] + running_weight
        averages[index] = (left_sums[index] + running_sum) / total_weight
        running_sum = (running_sum + values[index] * weights[index]) * decays[index]
        running_weight = (running_weight + weights[index]) * decays[index]
    return averages
