"""What a column is does not depend on its source, its parts, or where in it a value comes."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest

import saltus
from saltus.sources.files import text
from saltus.sources.inputs import open_table


def read(source, reference=None):
    """The kind and the values of a table's first column."""
    expected = reference and open_table(reference, "reference").expectations
    table = open_table(source, "table", expected=expected)
    name = next(iter(table.kinds))
    return table.kinds[name], pl.Series(table.whole(name), nan_to_null=True).to_list()


@pytest.fixture
def csv(tmp_path):
    def write(cells, name="t.csv"):
        pl.DataFrame({"x": cells, "n": range(len(cells))}).write_csv(tmp_path / name)
        return tmp_path / name

    return write


LABELS = {
    "countries": (["US", "NA", "DE"], ["US", "NA", "DE"]),
    "airports": (["JFK", "NA", "LGA"], ["JFK", None, "LGA"]),
    "a scale": (["High", "None", "n/a"], ["High", "None", None]),
    "towns": (["st. paul", "None", "none"], ["st. paul", None, "none"]),
    "padding": (["a  ", " a", "", "e\u0301"], ["a", "a", None, "é"]),
    "versions": (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
    "times of day": (["09:30:00.000000", "09:30:00.250"], ["09:30:00", "09:30:00.25"]),
    "leading zeros": (["02139", "10001", None], ["02139", "10001", None]),
    "wide keys": ([str(2**62 + 1), str(2**62 + 2)], [str(2**62 + 1), str(2**62 + 2)]),
    "truths and bits": (["TRUE", "0", "False", "1"], ["true", "false", "false", "true"]),
}


@pytest.mark.parametrize("case", LABELS)
def test_labels_are_read_alike_from_text_and_from_frames(case, csv):
    cells, labels = LABELS[case]
    for source in (csv(cells), {"x": cells}, pd.DataFrame({"x": pd.Categorical(cells)})):
        assert read(source) == ("categorical", labels)


def test_numbers_in_text_are_read_alike_from_frames(csv):
    cells = [" 2.25", "NA", "$1,200.50", "ERROR", *map(str, range(30))]
    mixed = [2.25, None, 1200.5, "ERROR", *range(30)]
    for source in (csv(cells), {"x": cells}, {"x": mixed}):
        assert read(source) == ("numeric", [2.25, None, 1200.5, None, *range(30)])


def test_whole_numbers_that_were_made_text_stay_labels_unless_the_reference_has_numbers():
    assert read({"x": ["1", "2"]}) == ("categorical", ["1", "2"])
    assert read({"x": ["1", "2"]}, {"x": [3, 4]}) == ("numeric", [1, 2])


def test_a_few_decimals_that_were_made_text_stay_labels():
    assert read({"x": ["3.1", "3.10"]}) == ("categorical", ["3.1", "3.10"])


def test_codes_that_became_floats_match_the_references(csv):
    assert read(csv([10001.0, None]), {"x": ["10001"]}) == ("categorical", ["10001", None])


def test_each_file_keeps_its_own_decimal_mark(tmp_path):
    (tmp_path / "a.csv").write_text("x;k\n1,5;a\n2.375;a\n")
    (tmp_path / "b.csv").write_text("x,k\n1.125,a\n")
    assert read(tmp_path)[1] == [1.5, 2375, 1.125]


def test_wide_numbers_that_are_compared_are_amounts_unless_floats_would_merge_them(rng):
    spread, crowded = 2**60 + rng.integers(10**15, size=1000), 2**60 + rng.poisson(3, 1000)
    assert saltus.divergence(spread + 10**15, spread).regions[0].kind == "range"
    assert saltus.divergence(crowded + 2, crowded).regions[0].kind in ("label", "unseen")


def test_the_reference_says_whether_na_is_a_label(csv):
    sample = csv(["UA", "NA"])
    assert read(sample, {"x": ["UA", None]})[1] == ["UA", None]
    assert read(sample, {"x": ["UA", "NA", None]})[1] == ["UA", "NA"]


@pytest.mark.parametrize("digits", [["7", "12"], ["1.10", "1.1"]])
def test_the_whole_column_decides(digits, csv, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 4096)
    cells = digits * 2000 + ["A1", "B2"] * 6000
    assert read(csv(cells)) == ("categorical", cells)


def test_a_decimal_comma_that_shows_late_counts_for_the_whole_column(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 4096)
    (tmp_path / "t.csv").write_text("x;k\n" + "1.250;a\n" * 3000 + "1.250,5;a\n")
    assert read(tmp_path / "t.csv")[1] == [1250] * 3000 + [1250.5]


def test_wide_keys_are_kept_whole_but_nanoseconds_are_numbers(csv, rng):
    keys = 2**62 + rng.integers(5, size=200)
    for source in ({"x": keys}, {"x": keys.tolist()}, pd.DataFrame({"x": keys}, dtype="Int64")):
        assert read(source) == read(csv(keys)) == ("categorical", [*map(str, keys)])
    assert read({"x": [1_700_000_000_123_456_000]})[0] == "numeric"


def sides(rng):
    return rng.random(2000) < 0.3, rng.random(2000) < 0.3, rng.random(2000) < 0.6


BITS = {
    "booleans": lambda x: x,
    "integers": lambda x: x.astype(int),
    "floats": lambda x: x.astype(float),
    "categorical booleans": pd.Categorical,
    "categorical integers": lambda x: pd.Categorical(x.astype(int)),
    "categorical floats": lambda x: pd.Categorical(x.astype(float)),
    "words": lambda x: x.astype(str),
}


@pytest.mark.parametrize("ours", BITS)
@pytest.mark.parametrize("theirs", BITS)
def test_booleans_and_bits_are_the_same_values(ours, theirs, rng):
    reference, same, changed = sides(rng)
    fitted = saltus.Reference.fit({"x": BITS[theirs](reference)})
    for base in (fitted, {"x": BITS[theirs](reference)}):
        assert saltus.compare({"x": BITS[ours](same)}, base)["x"].verdict == "stable"
        assert saltus.compare({"x": BITS[ours](changed)}, base)["x"].verdict == "major"


@pytest.mark.parametrize(
    "types", [(pl.Int64, pl.Float64), (pl.Float32, pl.Float64), (pl.String, pl.Float64)]
)
def test_parts_of_different_types(types, rng, tmp_path):
    values = rng.poisson(3, 600) * (1 if types[0] == pl.Int64 else 0.1)
    whole = pl.DataFrame({"x": values.round(1), "k": rng.choice(["a", "b"], 600)})
    for number, dtype in enumerate(types):
        part = whole.slice(300 * number, 300).cast({"x": dtype})
        part.write_parquet(tmp_path / f"{number}.parquet")
    for pair in ((tmp_path, tmp_path), (tmp_path, whole), (whole, tmp_path)):
        report = saltus.compare(*pair, by="k")
        assert (report.verdict, report["x"].kind) == ("stable", "numeric")


def test_a_part_with_no_values_has_no_say(tmp_path):
    pl.DataFrame({"x": np.full(500, np.nan)}).write_parquet(tmp_path / "0.parquet")
    pl.DataFrame({"x": ["a", "b"]}).write_parquet(tmp_path / "1.parquet")
    assert read(tmp_path) == ("categorical", [None] * 500 + ["a", "b"])


@pytest.mark.parametrize("dtype", ["float16", "timedelta64[ns]"])
def test_pandas_against_polars(dtype, rng):
    values = (rng.poisson(4, 3000) * 1500.3).astype(dtype)
    frames = pd.DataFrame({"x": values}), pl.DataFrame({"x": values})
    assert read(frames[0]) == read(frames[1])
    assert saltus.compare(*frames)["x"].verdict == "stable"


def test_regions_of_durations_have_units(rng):
    sample, reference = (rng.exponential(mean, 3000).astype("m8[ms]") for mean in (9000, 3000))
    result = saltus.compare({"wait": sample}, {"wait": reference})["wait"]
    assert result.regions[0].where.endswith(" s")
    assert result.bins()["where"].str.ends_with(" s").all()
    assert saltus.divergence(sample, reference).regions[0].where.endswith(" s")


MOMENT = datetime.datetime(1998, 6, 13, 15, 4, 5)


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M:%S+05:30",
        "%b %d %Y %H:%M:%S",
        "%a, %d %B %Y %I:%M:%S %p",
        "%B %d, %Y %H:%M:%S",
        "%d.%m.%Y %H:%M:%S.000",
        "%m/%d/%y %I:%M:%S %p",
    ],
)
def test_dates_in_text(form, csv):
    assert read(csv([MOMENT.strftime(form)] * 3)) == ("timestamp", [MOMENT] * 3)


def test_dates_of_other_types(tmp_path):
    day = datetime.datetime(1998, 6, 1)
    for series in (
        pd.Series([day, None], dtype="period[M]"),
        pd.Series([day.date(), None], dtype="date32[pyarrow]"),
        pd.Series([day.date(), None]),
        pd.Series(pd.to_datetime(["1998-06-01T00:00+05:30", None])),
    ):
        assert read({"x": series}) == ("timestamp", [day, None])
    zoned = pa.table({"x": pa.array([0], pa.timestamp("us", "+05:30"))})
    pyarrow.parquet.write_table(zoned, tmp_path / "t.parquet")
    assert read(tmp_path / "t.parquet")[1] == [datetime.datetime(1970, 1, 1, 5, 30)]


def test_whole_days_and_months_are_groups_by_themselves(csv):
    for labels in (["2024-01-30", "2024-01-31"], ["2024-01", "2024-02"]):
        report = saltus.compare(csv(labels * 20), {"n": range(40)}, by="x", columns="n")
        assert (report.by, list(report.groups)) == ("x", labels)


def test_dates_in_text_are_labels_if_they_are_asked_for(csv):
    path = csv(["2024-01", "2024-02"] * 100)
    assert saltus.compare(path, path)["x"].reason == "a timestamp"
    assert saltus.compare(path, path, columns="x")["x"].kind == "categorical"


def test_sparse_columns_and_intervals():
    assert read({"x": pd.Series([0, 1.5], dtype="Sparse[float]")}) == ("numeric", [0, 1.5])
    assert read({"x": pd.cut(pd.Series([1, 3]), [0, 2, 4])})[1] == ["(0, 2]", "(2, 4]"]


def test_only_the_chosen_columns_are_converted():
    class Unreadable(list):
        def __iter__(self):
            raise AssertionError("it was converted")

    table = {"x": [1.0, 2.0] * 50, "other": Unreadable([0] * 100)}
    assert list(saltus.compare(table, table, columns="x")) == ["x"]


def test_a_monitor_reads_one_label_as_it_reads_many(rng):
    reference = rng.choice(["a", "b", None], 1000).tolist()
    stream = rng.choice([" a", "b ", "NA"], 500).tolist() + ["c"] * 50
    singly, batched = saltus.Monitor(reference), saltus.Monitor(reference)
    alarms = batched.update(stream)
    assert [alarm for label in stream for alarm in singly.update(label)] == alarms
    assert [alarm.index >= 500 for alarm in alarms] == [True]
