"""The examples in the manual and in docstrings run, and what the manual names exists."""

import doctest
import importlib
import inspect
import os
import re
import sqlite3
import subprocess
import sys
import typing
from contextlib import closing
from pathlib import Path

import duckdb
import ibis
import pandas as pd
import polars as pl
import pyarrow.csv
import pyarrow.dataset
import pytest

import saltus
from benchmarks.ablation import path_of
from benchmarks.ablations import ABLATIONS, setting
from benchmarks.rules import RULES
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MODULES = [path for path in sorted((ROOT / "src").rglob("*.py")) if ">>>" in path.read_text()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for name in ("MLFLOW_DISABLE_TELEMETRY", "MLFLOW_ALLOW_FILE_STORE"):
        monkeypatch.setenv(name, "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", (tmp_path / "mlruns").as_uri())
    text = page.read_text()
    for name, content in re.findall(r'```\w+ title="(.*?)"\n(.*?)```', text, re.DOTALL):
        Path(name).write_text(content)
    assert doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed == 0
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", text, re.MULTILINE):
        done = subprocess.run(command, shell=True, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert shown in ("", done.stdout)
    for link in re.findall(r"\]\(([\w./-]+)", text):
        assert (page.parent / link).exists()


@pytest.mark.parametrize("path", MODULES, ids=lambda path: path.stem)
def test_docstrings(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = ".".join(path.relative_to(ROOT / "src").with_suffix("").parts)
    results = doctest.testmod(importlib.import_module(name))
    assert results.attempted > 0 == results.failed


def test_each_local_source_in_the_manual_works(flights, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    july = pl.read_parquet(flights[0]).select("dest", "distance").head(500)
    july.write_parquet("july.parquet")
    july.write_parquet("events/k=a/0.parquet", mkdir=True)
    for name in ("june.csv", "july.csv", "events/2027-01.csv.gz"):
        july.write_csv(name, compression="gzip" if name.endswith("gz") else "uncompressed")
    july.write_delta("warehouse/events")
    with closing(sqlite3.connect("shop.db")) as db:
        july.to_pandas().to_sql("orders", db, index=False)

    table = (ROOT / "docs" / "files.md").read_text().partition("A pandas index")[0]
    lines = re.findall(r"^\|[^|]*\| `(.*?)` \|", table, re.MULTILINE)
    local = [line for line in lines if not re.search('s3:|postgresql:|"-"', line)]
    assert len(local) == 14
    modules = {"pd": pd, "pl": pl, "duckdb": duckdb, "ibis": ibis, "pyarrow": pyarrow}
    for line in local:
        assert saltus.compare(eval(line, modules | {"saltus": saltus}), july)["dest"].sample_size


def test_the_reference_lists_every_public_name():
    text = (ROOT / "docs" / "reference.md").read_text()
    assert [
        name for name in saltus.__all__ if f"`{name}" not in text or not getattr(saltus, name)
    ] == []


@pytest.mark.parametrize("name", saltus.__all__)
def test_help_is_enough_to_use_each_name(name):
    public = getattr(saltus, name)
    assert ">>> import " in public.__doc__
    if inspect.isfunction(public):
        assert "Returns:" in public.__doc__
        for parameter in inspect.signature(public).parameters.values():
            assert re.search(rf"^ +(\w+, )*{parameter.name}[,:]", public.__doc__, re.MULTILINE)
            assert parameter.annotation not in ("Any", typing.Any)


def test_the_map_of_the_papers_names_real_code_and_tests():
    text = (ROOT / "docs" / "papers.md").read_text()
    tests = "".join(path.read_text() for path in (ROOT / "tests").rglob("*.py"))
    assert [name for name in re.findall(r"`(test_\w+)`", text) if f"def {name}(" not in tests] == []
    assert all(
        (ROOT / "src" / "saltus" / path).exists() for path in re.findall(r"`(\w+/\w+\.py)`", text)
    )


def test_each_ablation_edits_one_place():
    edits = [edit for suite in ABLATIONS.values() for edit in suite.values()]
    for module, rules in RULES.items():
        edits += [setting(module, name, value) for name, (value, _) in rules.items()]
        assert all(path_of(test) for _, test in rules.values())
    for module, old, _ in edits:
        source = inspect.getsource(importlib.import_module(f"saltus.{module}"))
        assert source.count(old) == 1, (module, old)
