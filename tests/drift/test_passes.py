"""What shares a pass with the counting, and how often a table is read."""

from collections import Counter

import numpy as np
import polars as pl

import saltus
from benchmarks.files import orders
from saltus.sources import progress
from saltus.sources.parts.scans import Scan


def test_against_a_fitted_reference_numbers_are_read_once(rng, tmp_path, monkeypatch):
    table = orders(rng, 3000).with_row_index("order_id")
    table.write_parquet(tmp_path / "t.parquet")
    reference, reads, batches = saltus.Reference.fit(table), Counter(), Scan.batches

    def counted(self, names):
        reads.update(names)
        return batches(self, names)

    monkeypatch.setattr(Scan, "batches", counted)
    saltus.compare(tmp_path / "t.parquet", reference)
    # Text is first read to tell what it is.
    assert reads == {name: 1 + (dtype == pl.String) for name, dtype in table.schema.items()}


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
