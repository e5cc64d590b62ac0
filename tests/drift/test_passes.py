"""What shares a pass with the counting, and how often a table is read."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

import saltus
from benchmarks.files import orders
from saltus.sources import progress
from saltus.sources.inputs import open_table
from saltus.sources.parts import scans, spool


@pytest.mark.parametrize("key", [pl.col("row") // 5, (pl.col("row") // 5).cast(str) + "c"])
def test_against_a_fitted_reference_a_file_is_read_once(key, rng, tmp_path, monkeypatch):
    table = orders(rng, 30_000).with_row_index("row").with_columns(customer_id=key)
    table.write_parquet(tmp_path / "t.parquet")
    reference, reads, frames_of = saltus.Reference.fit(table), Counter(), scans.frames_of

    def counted(query, names):
        reads.update(names)
        return frames_of(query, names)

    monkeypatch.setattr(scans, "frames_of", counted)
    assert saltus.compare(tmp_path / "t.parquet", reference).cluster == "customer_id"
    assert reads == dict.fromkeys(table.columns, 1)


@pytest.mark.parametrize("budget", [spool.MEMORY_BYTES, 700_000, 0])
def test_text_gives_the_same_whether_it_is_kept_or_read_again(budget, rng, tmp_path, monkeypatch):
    rows = 300_000  # more than a batch
    table = orders(rng, rows).select("price", "country", "product")
    # Labels that repeat at first, and then no more.
    late = pl.Series(np.maximum(np.arange(rows) - 230_000, rng.integers(9, size=rows))).cast(str)
    table = table.with_columns(late="l" + late, country=pl.col("country").fill_null("n/a"))
    table.write_parquet(tmp_path / "t.parquet", row_group_size=70_001)
    reference = saltus.Reference.fit(table[::7])
    monkeypatch.setattr(spool, "MEMORY_BYTES", budget)
    from_file, in_memory = (saltus.compare(x, reference) for x in (tmp_path / "t.parquet", table))
    assert str(from_file) == str(in_memory)


def test_each_stage_of_long_work_tells_its_progress(rng):
    table, heard = orders(rng, 300_000), {}
    token = progress.listener.set(lambda stage, share: heard.setdefault(stage, []).append(share))
    saltus.compare(table, table, by="channel")
    progress.listener.reset(token)
    assert list(heard) == ["Surveying", "Counting", "Comparing columns", "Comparing groups"]
    assert all(0 <= min(shares) < max(shares) == 1 for shares in heard.values())


def test_a_files_statistics_show_wide_keys(rng, tmp_path):
    small = rng.integers(100, size=3000)
    pl.DataFrame({"small": small, "wide": 2**60 + 1 + small}).write_parquet(tmp_path / "t.parquet")
    kinds = saltus.Reference.fit(tmp_path / "t.parquet").kinds
    assert kinds == {"small": "numeric", "wide": "categorical"}


def test_long_whole_numbers_stay_apart_as_segments(rng):
    table = pl.DataFrame({"x": rng.normal(size=2000), "g": 10**18 + np.arange(2000) % 5 * 1000})
    groups = saltus.compare(table, table, by="g").groups
    assert list(groups) == [str(10**18 + 1000 * n) for n in range(5)]


def test_a_key_with_a_gap_still_shows_duplicate_rows(rng):
    def table(rows):
        amounts = rng.integers(10**6, size=rows) / 100
        return pl.DataFrame({"order_id": pl.Series(range(rows)).scatter(7, None), "x": amounts})

    sample = table(20_000)
    report = saltus.compare(pl.concat([sample, sample[:4000]]), table(400_000))
    assert report.duplicates.verdict == "major"


def test_a_report_says_if_it_cannot_check_for_duplicate_rows(rng):
    table = pl.DataFrame({"x": rng.normal(size=2000), "n": rng.poisson(9, 2000)})
    reference = saltus.Reference.fit(table)
    assert not saltus.compare(table, reference).notes
    (note,) = saltus.compare(table, reference, exclude="x").notes
    assert note.startswith("duplicate rows are not checked")


def test_duplicate_rows_are_found_though_their_time_makes_the_periods(rng):
    def table():
        times = np.datetime64("2026-01-05", "us") + rng.integers(2 * 10**12, size=2000)
        return pl.DataFrame({"at": times, "n": rng.poisson(9, 2000)})

    sample = table()
    for reference in (table(), saltus.Reference.fit(table())):
        report = saltus.compare(pl.concat([sample, sample]), reference, by="at", every="week")
        assert report.duplicates.verdict == "major"


def test_the_labels_that_many_files_keep_share_one_budget(rng, tmp_path, monkeypatch):
    labels = pl.Series([f"{n:0200}x" for n in range(500)])
    for number in range(6):
        table = pl.DataFrame({"url": labels[rng.integers(500, size=3000)]})
        table.write_parquet(tmp_path / f"{number}.parquet")
    monkeypatch.setattr(spool, "MEMORY_BYTES", 300_000)
    parts = open_table(tmp_path, "table")._parts
    assert [len(part._coded) for part, _ in parts] == [1, 1, 0, 0, 0, 0]
