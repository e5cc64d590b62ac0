import json
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest

import saltus


@pytest.fixture(scope="module")
def reports():
    """A sound run, one in which a column has moved, and one that lacks it."""
    x, y = np.random.default_rng(0).normal(size=(2, 2000))
    reference = {"<b>x": x, "y": y}
    samples = reference, reference | {"<b>x": x + 1}, {"y": y}
    return [saltus.compare(sample, reference) for sample in samples]


def test_it_shows_when_a_column_first_changed(reports, run, tmp_path):
    for day, which in [(5, 2), (1, 0), (2, 1), (3, 0), (4, 1)]:
        reports[which].to_history(tmp_path, f"2027-01-0{day}")
    moved, still = json.loads(run("history", tmp_path, "--json").stdout)["columns"]
    assert (moved["first_changed"], moved["changed_since"]) == ("2027-01-02", "2027-01-04")
    assert (still["verdict"], still["first_changed"]) == ("stable", None)
    shown = run("history", tmp_path, "--html", tmp_path / "page.html").stdout
    assert shown.splitlines()[3].split() == ["<b>x", "major", "▁█▁█!", "2027-01-02", "2027-01-04"]
    assert "&lt;b&gt;x" in (tmp_path / "page.html").read_text()


def test_a_rerun_replaces_its_run_and_keeps_its_place(reports, run, tmp_path):
    for label, which in [("A/1", 1), ("a 1", 1), ("A/1", 0)]:
        reports[which].to_history(tmp_path, label)
    record = json.loads(run("history", tmp_path, "--json").stdout)
    assert [one["label"] for one in record["runs"]] == ["A/1", "a 1"]
    assert record["columns"][0]["verdicts"] == ["stable", "major"]


def test_writers_at_once_and_one_that_dies(reports, tmp_path, monkeypatch):
    labels = [*map(str, range(20)), *["same"] * 20]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda label: reports[0].to_history(tmp_path, label), labels))
    before = pl.read_parquet(tmp_path / "*.parquet")
    assert before.height == 2 * 21

    def die(descriptor):
        assert pl.read_parquet(tmp_path / "*.parquet").equals(before)
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", die)
    with pytest.raises(KeyboardInterrupt):
        reports[1].to_history(tmp_path, "same")
    assert pl.read_parquet(tmp_path / "*.parquet").equals(before)


def test_a_failed_gate_is_kept_too(run, flights, tmp_path):
    options = [
        "--columns",
        "air_time",
        "--by",
        "origin",
        "--fail-on",
        "minor",
        "--history",
        tmp_path,
    ]
    assert run("compare", flights[0], "--against", flights[1], *options).returncode == 1
    assert pl.read_parquet(tmp_path)["group"].to_list() == [None, "EWR", "JFK", "LGA"]


def test_an_empty_or_damaged_history_is_named(reports, run, tmp_path):
    assert "holds no runs" in run("history", tmp_path).stderr
    reports[0].to_history(tmp_path)
    (tmp_path / "run-bad.parquet").write_text("no")
    result = run("history", tmp_path)
    assert (result.returncode, "run-bad.parquet" in result.stderr) == (2, True)
