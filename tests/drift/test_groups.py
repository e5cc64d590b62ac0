import datetime

import numpy as np
import polars as pl
import pytest

import saltus

DAYS = pl.date_range(datetime.date(2024, 1, 1), datetime.date(2024, 3, 31), eager=True)


@pytest.fixture
def tables(rng):
    days = DAYS.gather(rng.integers(len(DAYS), size=6000))
    x = rng.normal(size=6000) + (days.dt.month() == 3).to_numpy()
    return pl.DataFrame({"day": days, "x": x}), {"x": rng.normal(size=3000)}


@pytest.mark.parametrize("spelling", [None, "%Y-%m-%dT10:30:00Z", "%d.%m.%Y", "%m/%d/%y", "%Y%m%d"])
def test_by_month(spelling, tables):
    sample, reference = tables
    march = sample.filter(pl.col("day").dt.month() == 3)
    if spelling:
        sample = sample.with_columns(pl.col("day").cast(pl.Datetime).dt.strftime(spelling))
    report = saltus.compare(sample, reference, by="day", every="month")
    verdicts = {label: group.verdict for label, group in report.groups.items()}
    assert verdicts == {"2024-01": "stable", "2024-02": "stable", "2024-03": "major"}
    assert report.groups["2024-03"]["x"].value == saltus.compare(march, reference)["x"].value
    assert report.to_frame()["group"].to_list() == list(verdicts)
    assert "2024-03" in repr(report)


def test_weeks_days_and_segments(tables):
    sample, reference = tables
    assert len(saltus.compare(sample, reference, by="day", every="week").groups) == 13
    assert len(saltus.compare(sample, reference, by="day", every="day").groups) == 91
    shops = sample.with_columns(shop=np.tile([10, 9, np.nan], 2000))
    assert list(saltus.compare(shops, reference, by="shop").groups) == ["9", "10", "(missing)"]


@pytest.mark.parametrize(
    ("keys", "every", "message"),
    [
        (DAYS, None, "say every day, week or month"),
        (["01/02/2024", "03/02/2024"], "month", "day or month first.*--date-format"),
        (["2024-01-01", "soon"], "month", 'has "soon"'),
        (range(2000), None, "over 1,000 groups"),
    ],
)
def test_errors(keys, every, message):
    with pytest.raises(ValueError, match=message):
        saltus.compare({"key": keys, "x": np.ones(len(keys))}, {"x": [1]}, by="key", every=every)


def test_a_date_format_settles_it(tmp_path):
    (path := tmp_path / "t.csv").write_text("day,x\n01/02/2024,1\n03/02/2024,2\n")
    report = saltus.compare(
        saltus.File(path, date_format="%d/%m/%Y"), path, by="day", every="month"
    )
    assert list(report.groups) == ["2024-02"]
