"""Cycles, times, and real streams."""

import copy
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from dateutil import tz

import saltus
from benchmarks import streams
from benchmarks.streams import SHAPES, cyclic
from saltus import InputError, Monitor

SINE = SHAPES["a daily sine"]


@pytest.mark.parametrize("shape", SHAPES)
def test_on_a_cycle_the_run_length_holds_and_a_shift_is_found(shape, rng):
    ratio, delay = streams.on_a_cycle(SHAPES[shape], 96, 2000, rng, references=12)
    assert 0.7 <= ratio <= 2
    assert delay <= 30


def test_a_slight_cycle_in_a_busy_stream_raises_no_alarm(rng):
    def slight(days):
        return SINE(days) / 8

    monitor = Monitor(cyclic(slight, 20_000, 0, 80_000, rng), 10**7)
    assert monitor.update(cyclic(slight, 20_000, 80_000, 280_000, rng)) == []


def visits(first_day, days, rate, rng):
    """Counts in each five minutes, whose mean is this function of the day."""
    table = cyclic(SINE, 288, round(288 * first_day), round(288 * days), rng)
    return table.with_columns(x=rng.poisson(rate(first_day + np.arange(len(table)) / 288)) * 1.0)


@pytest.mark.parametrize("factor", [0.5, 1.3])
def test_a_proportional_change_alarms_about_once_and_a_further_one_again(factor, rng):
    def rate(days):
        return 600 + 400 * SINE(days)

    counts, delays = [], []
    for _ in range(7):
        monitor = Monitor(visits(0, 21, rate, rng), "1y")
        counts.append(len(monitor.update(visits(21, 10, lambda d: factor * rate(d), rng))))
        (further, *_) = monitor.update(visits(31, 0.5, lambda d: 1.2 * factor * rate(d), rng))
        delays.append(further.index - 2880)
    assert np.median(counts) == 1
    assert 0 <= np.median(delays) < 20


@pytest.mark.parametrize(("rate", "closed"), [(12, 0), (100, 0), (100, np.nan)])
def test_what_is_usual_at_night_alarms_at_noon(rate, closed, rng):
    def day(first, days, is_open=True):
        table = visits(first, days, lambda days: np.full(len(days), rate), rng)
        by_day = pl.col("time").dt.hour().is_between(8, 19) & is_open
        return table.with_columns(x=pl.when(by_day).then("x").otherwise(closed))

    monitor = Monitor(day(0, 21), "10y")
    assert monitor.update(day(21, 3.5)) == []
    assert len(monitor.update(day(24.5, 1 / 24, is_open=False))) == 1


def test_a_stream_that_loses_its_times_is_refused(rng):
    table = cyclic(SINE, 288, 0, 6000, rng)
    monitor = Monitor(table[:5000])
    untimed = table[5000:].with_columns(time=pl.lit(None, pl.Datetime))
    monitor.update(untimed[:10])
    with pytest.raises(InputError, match="rows together have no time"):
        monitor.update(untimed)
    assert monitor.count == 10


def shop(first, rows, rng, by_day=0.8):
    """Takings on a cycle, and a channel that is mostly the shop by day and the web by night."""
    table = cyclic(SINE, 288, first, rows, rng)
    is_open = table["time"].dt.hour().is_between(8, 19).to_numpy()
    is_in_shop = rng.random(rows) < np.where(is_open, by_day, 1 - by_day)
    return table.with_columns(channel=np.where(is_in_shop, "shop", "web"))


def test_labels_are_compared_with_their_own_hour(rng):
    monitor = Monitor(shop(0, 5760, rng), 10**5)
    assert monitor.notes == ["a daily cycle is allowed for in x, channel"]
    assert monitor.update(shop(5760, 3000, rng)) == []
    assert monitor.update(shop(8760, 300, rng, by_day=0.2))[0].column == "channel"


def test_batches_rows_and_saving_change_nothing(rng, tmp_path):
    monitor, stream = Monitor(shop(0, 5760, rng), joint=True), shop(5760, 150, rng, by_day=0.1)
    by_rows, saved = copy.deepcopy(monitor), copy.deepcopy(monitor)
    expected = monitor.update(stream)
    assert expected[0].time == stream["time"][expected[0].index]
    assert [alarm for row in stream.to_dicts() for alarm in by_rows.update(row)] == expected
    early = saved.update(stream[:5])
    saved.save(tmp_path / "monitor")
    assert early + saltus.load(tmp_path / "monitor").update(stream[5:]) == expected


@pytest.mark.parametrize(
    "spelling",
    [
        pl.col("time").dt.strftime("%Y-%m-%d %H:%M:%S"),
        pl.col("time").dt.epoch("s"),
        pl.col("time").dt.epoch("ms"),
        pl.col("time").dt.replace_time_zone("Asia/Tokyo"),
    ],
)
def test_a_time_may_be_text_a_number_or_zoned(spelling, rng):
    table = cyclic(SINE, 288, 0, 6000, rng).with_columns(spelling)
    monitor = Monitor(table[:5000], 10**5, time="time")
    (alarm,) = monitor.update(table[5000:].with_columns(pl.col("x") + 2))
    assert alarm.time == datetime(2026, 1, 5) + timedelta(minutes=5 * (5000 + alarm.index))
    assert alarm.index < 20


ISO = "%Y-%m-%dT%H:%M:%S%:z"
IN_UTC = pl.col("time").dt.convert_time_zone("UTC")
ZONED = {
    "typed": IN_UTC,
    "in another zone": pl.col("time").dt.convert_time_zone("America/Lima"),
    "Z": IN_UTC.dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
    "an offset": pl.col("time").dt.convert_time_zone("Asia/Kolkata").dt.strftime(ISO),
    "seconds": pl.col("time").dt.epoch("s"),
}


@pytest.mark.parametrize("spelling", ZONED)
@pytest.mark.parametrize("known", [pl.col("time"), pl.col("time").dt.strftime(ISO)])
def test_a_stream_in_another_zone_is_read_on_the_references_clock(known, spelling, rng, tmp_path):
    table = cyclic(SINE, 288, 0, 6000, rng)
    zoned = table.with_columns(pl.col("time").dt.replace_time_zone("Asia/Tokyo"))
    Monitor(zoned[:5000].with_columns(known), 10**6).save(tmp_path / "monitor")
    monitor, stream = saltus.load(tmp_path / "monitor"), zoned.with_columns(ZONED[spelling])
    assert monitor.update(stream[5000:5400]) == monitor.update(stream[5400:5800].to_dicts()) == []
    (alarm,) = monitor.update(stream[5800:].with_columns(pl.col("x") + 2))
    assert alarm.time == table["time"][5000 + alarm.index]


def test_a_refused_first_batch_settles_nothing(rng):
    table = cyclic(SINE, 288, 0, 6000, rng)
    monitor = Monitor(table[:5000])
    with pytest.raises(InputError, match="have no time"):
        monitor.update(table[5000:].with_columns(time=pl.lit(None, pl.Datetime)))
    monitor.update(table[5000:].drop("time"))
    assert monitor.count == 1000


@pytest.mark.parametrize("zone", [ZoneInfo("Asia/Tokyo"), timezone(timedelta(hours=9)), tz.UTC])
def test_a_row_with_any_kind_of_zone(zone, rng):
    in_new_york = pl.col("time").dt.replace_time_zone("America/New_York")
    monitor = Monitor(cyclic(SINE, 288, 0, 5000, rng).with_columns(in_new_york))
    time = datetime(2026, 2, 1, 17, tzinfo=UTC).astimezone(zone)
    (alarm,) = monitor.update([{"time": time, "x": 1e3}, {"time": np.nan, "x": 1e3}])
    assert alarm.time == datetime(2026, 2, 1, 12)


@pytest.mark.parametrize(("winter", "summer"), [("+01:00", "+02:00"), ("Z", "+01:00")])
def test_an_offset_that_may_be_summer_time_keeps_its_own_clock(winter, summer, rng):
    table = cyclic(SINE, 288, 0, 6000, rng)
    text = pl.col("time").dt.strftime("%Y-%m-%d %H:%M:%S")
    monitor = Monitor(table[:5000].with_columns(text + winter), 10**6)
    assert monitor.update(table[5000:].with_columns(text + summer)) == []


def test_a_run_length_may_be_a_duration(rng):
    table = cyclic(SINE, 288, 0, 6000, rng)
    with_a_break = pl.concat([table, cyclic(SINE, 288, 50_000, 3000, rng)])
    for month in ("30d", "720H", timedelta(days=30), np.timedelta64(30, "D")):
        assert Monitor(with_a_break, month).run_length == pytest.approx(30 * 288, rel=0.01)
    with pytest.raises(InputError, match="needs the reference's times"):
        Monitor(table["x"], "30d")
    with pytest.raises(InputError, match="a duration such as"):
        Monitor(table, "soon")


def test_a_reference_that_is_too_short_says_so(rng):
    with pytest.warns(UserWarning, match="too short to learn a daily or weekly cycle"):
        Monitor(cyclic(SINE, 288, 0, 500, rng), time="time")


def test_a_stream_may_lack_the_time_unless_it_was_named(rng):
    table = cyclic(SINE, 288, 0, 6000, rng)
    monitor = Monitor(table)
    assert monitor.update(table["x"].to_numpy()) == []
    assert monitor.notes == ["the stream has no 'time', so no cycle is allowed for"]
    with pytest.raises(InputError, match="lacks the column 'time'"):
        Monitor(table, time="time").update(table.drop("time"))


@pytest.mark.parametrize(
    ("name", "orders", "passes"), [("taxi, every day", 12, 5), ("weather at LGA", 6, 5)]
)
@pytest.mark.parametrize("time", [None, False])
def test_real_days_in_random_order(name, orders, passes, time, data, rng):
    table, clock, known_days, _ = streams.real_days(data)[name]
    rows, alarms = streams.on_shuffled_days(
        table, clock, known_days, orders, passes, rng, time=time
    )
    assert alarms <= 2 * rows / 10_000


def test_the_numenta_benchmark(data):
    assert streams.nab_score(streams.nab_series(data))[0] >= 55


def footfall(rng, first_day, days, customers, at_night=0, step=10):
    """A shop opens from nine to six. At night, "few" means a customer in 5% of the rows."""
    minutes = np.arange(first_day * 1440, (first_day + days) * 1440, step)
    is_open = np.abs(minutes % 1440 / 60 - 13.5) < 4.5
    times = np.datetime64("2026-03-01", "ms") + minutes.astype("timedelta64[m]")
    night = rng.random(len(times)) < 0.05 if at_night == "few" else at_night
    return {"at": times, "n": np.where(is_open, rng.poisson(customers, len(times)), night)}


NIGHTS = pytest.mark.parametrize("at_night", [0, np.nan, "few"])


@NIGHTS
def test_a_closed_shop_is_no_return_to_the_reference(at_night, rng):
    monitor = Monitor(footfall(rng, 0, 28, 50, at_night), run_length=100_000)
    assert 1 <= len(monitor.update(footfall(rng, 28, 14, 30, at_night))) <= 2
    assert monitor.changed
    assert not monitor.returns
    monitor.update(footfall(rng, 42, 5, 50, at_night))
    assert not monitor.changed


@NIGHTS
def test_the_nights_do_not_alarm_after_an_adoption(at_night, rng):
    monitor = Monitor(footfall(rng, 0, 28, 50, at_night), run_length=100_000)
    monitor.update(footfall(rng, 28, 7, 30, at_night))
    monitor.adopt()
    assert monitor.update(footfall(rng, 35, 7, 30, at_night)) == []
    assert monitor.update(footfall(rng, 42, 1, 50, at_night))


def test_customers_at_night_alarm_after_an_adoption(rng):
    monitor = Monitor(footfall(rng, 0, 28, 50), run_length=100_000, adopt_after=200)
    monitor.update(footfall(rng, 28, 7, 30))
    assert [one.adopted for one in monitor.returns] == [True]
    assert monitor.update(footfall(rng, 35, 1, 30, at_night=40))[0].time.hour < 9


def test_a_spike_at_closing_time_is_not_adopted_overnight(rng):
    monitor = Monitor(footfall(rng, 0, 28, 50), run_length=100_000, adopt_after=60)
    days = footfall(rng, 28, 3, 50)
    days["n"][107] = 500
    assert [alarm.index for alarm in monitor.update(days)] == [107]
    assert [9 <= one.time.hour < 18 for one in monitor.returns] == [True]


def test_a_change_at_closing_time_alarms_once(rng):
    monitor = Monitor(footfall(rng, 0, 14, 50, step=1), run_length=1_000_000)
    usual, fewer = footfall(rng, 14, 3, 50, step=1), footfall(rng, 14, 3, 30, step=1)
    fewer["n"][:1070] = usual["n"][:1070]
    assert len(monitor.update(fewer)) == 1


def test_a_further_change_starts_where_it_did_across_a_night(rng):
    monitor = Monitor(footfall(rng, 0, 28, 50, np.nan), run_length=100_000)
    monitor.update(footfall(rng, 28, 7, 42, np.nan))
    same, more = footfall(rng, 35, 2, 42, np.nan), footfall(rng, 35, 2, 70, np.nan)
    more["n"][:105] = same["n"][:105]
    alarm = monitor.update(more)[0]
    closing = 7 * 144 + 108
    assert alarm.start < closing < alarm.index


def test_a_label_for_each_time_of_day_can_still_return(rng):
    def statuses(first_day, days, failing):
        table = footfall(rng, first_day, days, 50)
        by_day = np.where(rng.random(len(table["n"])) < failing, "failed", "ok")
        return {"at": table["at"], "status": np.where(table["n"], by_day, "closed")}

    monitor = Monitor(statuses(0, 28, 0.03), run_length=100_000)
    assert monitor.update(statuses(28, 2, 0.5))
    monitor.update(statuses(30, 14, 0.03))
    assert not monitor.changed
