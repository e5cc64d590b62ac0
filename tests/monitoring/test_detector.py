"""The compiled loop against plain twins, and the promise that a changed column is still watched."""

import numpy as np
import polars as pl
import pytest

from benchmarks.calibration import ar1
from benchmarks.monitoring import CHANGES, delay_after
from saltus import Monitor
from saltus.basics.compute import frozen
from saltus.monitoring import detector
from saltus.monitoring.alternatives import alternatives


def test_the_bank_matches_a_plain_loop(rng):
    (watcher,) = Monitor(rng.normal(size=2000), 300).watchers
    increments = watcher.banks[detector.OF_REFERENCE, detector.INCREMENTS :]
    series = watcher._series(rng.normal(size=10_000), None)
    sums, raised, expected = np.zeros(increments.shape[1], np.float32), None, []
    for row, symbol in enumerate(series.symbols):
        sums = np.maximum(sums + increments[symbol], 0)
        if raised is not None:
            raised, sums = sums > np.where(raised, 0, 1), np.minimum(sums, 2)
            if not raised.any():
                raised = None
                expected.append((row, detector.RETURN))
        elif sums.max() > 1:
            raised = sums > 0
            expected.append((row, detector.ALARM))
    assert len(expected) > 20
    is_idle = frozen(np.zeros(len(series.symbols)), bool)
    assert list(detector.events(*series, is_idle, watcher.banks, watcher.memory)) == expected


def test_sequential_ranks_match_a_count(rng):
    memory = Monitor(rng.normal(size=100)).watchers[0].memory
    values, cuts = rng.normal(size=5000), memory["rank_cuts"][0]
    for row, symbol in enumerate(detector.rank_symbols(values, memory)):
        pool = values[max(row - detector.POOL, 0) : row]
        below = np.sum(pool < values[row])
        lowest, highest = cuts.searchsorted(np.array([below, below + 1]) / (len(pool) + 1))
        assert lowest <= symbol <= highest


def test_ranks_of_tied_values_and_gaps_are_uniform(rng):
    memory = Monitor(rng.normal(size=100)).watchers[0].memory
    values = rng.choice([0, 1, np.nan], 40_000, p=[0.7, 0.2, 0.1])
    reached = np.bincount(detector.rank_symbols(values, memory)).cumsum() / len(values)
    assert reached == pytest.approx(memory["rank_cuts"][0][: len(reached)], abs=0.01)


@pytest.mark.parametrize("ordered", [True, False])
def test_alternatives_are_laws_and_their_shares_add_up(ordered, rng):
    reference, log_ratios, shares = alternatives(np.append(rng.poisson(99, 12), [0, 0]), ordered)
    assert reference @ np.exp(log_ratios) == pytest.approx(1)
    assert shares.sum() == pytest.approx(1)


@pytest.mark.parametrize("effect", [0, 0.9])
def test_each_further_change_alarms_once(effect, rng):
    shift = 3 if effect else 0.4
    stream = np.r_[ar1(2000, effect, rng) + shift, np.full(300, -999), np.full(300, np.nan)]
    first, second, third = Monitor(ar1(5000, effect, rng)).update(stream)
    assert first.index < 500
    assert (second.index, second.severity) == (2000, "major")
    assert 2300 <= third.index < 2310


@pytest.mark.parametrize("change", ["shift of 0.5 sigma", "doubled variance", "stuck", "5% nulls"])
def test_a_further_change_is_found_nearly_as_soon_as_a_first(change, rng):
    from_rest, later = (delay_after(shift, CHANGES[change], rng, 60) for shift in (0, 1))
    assert later <= 1.75 * from_rest


@pytest.mark.parametrize("effect", [0, 0.9])
def test_a_spike_alarms_and_does_not_hide_a_smaller_one(effect, rng):
    stream = ar1(6000, effect, rng)
    stream[[1000, 5000]] = 1e6, 40
    monitor = Monitor(ar1(5000, effect, rng), 10**5)
    assert [alarm.index for alarm in monitor.update(stream)] == [1000, 5000]
    assert monitor.changed == []


def test_a_daily_spike_alarms_each_day(rng):
    monitor = Monitor(rng.normal(size=5000), 10**6)
    assert [len(monitor.update(np.r_[1e6, rng.normal(size=1440)])) for _ in range(6)] == [1] * 6


def test_a_heavy_tail_is_no_excursion(rng):
    monitors = [Monitor(rng.standard_cauchy(1000), 5000) for _ in range(20)]
    alarms = sum(len(one.update(rng.standard_cauchy(25_000))) for one in monitors)
    assert 0.7 <= 100 / alarms <= 2


def test_a_great_shift_alarms_once_and_then_returns(rng):
    monitor = Monitor(ar1(5000, 0.9, rng))
    assert len(monitor.update(ar1(3000, 0.9, rng) + 1000)) == 1
    assert monitor.update(ar1(3000, 0.9, rng)) == []
    assert (len(monitor.returns), monitor.changed) == (1, [])


@pytest.mark.parametrize(("shift", "severity"), [(0.25, "minor"), (2, "major")])
def test_severity_follows_the_size_of_the_change(shift, severity, rng):
    monitors = [Monitor(rng.normal(size=20_000), 10**6) for _ in range(15)]
    found = [one.update(rng.normal(shift, 1, 3000))[0].severity for one in monitors]
    assert found.count(severity) >= 10


@pytest.mark.parametrize(
    ("file", "column", "outage"),
    [("elec2.csv", "nswprice", np.nan), ("nab/nyc_taxi.csv", "value", 0)],
)
def test_an_outage_of_a_real_series_alarms_within_a_few_rows(file, column, outage, data):
    values = pl.read_csv(data / file)[column].to_numpy()
    monitor = Monitor(values[:1500])
    assert monitor.update(values[1500:])
    (alarm,) = monitor.update(np.full(20_000, outage, float))
    assert alarm.index - (len(values) - 1500) < 10
