"""What shares a pass with the counting, and how often a table is read."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

import saltus
from benchmarks.files import orders
from saltus.sources import progress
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
