import json
import subprocess
import sys

import polars as pl
import pytest

import saltus


def test_table_and_json(run, flights):
    sample, reference = flights
    table = run("compare", sample, "--against", reference)
    assert table.returncode == 0
    assert any("dep_delay" in line and "→" in line for line in table.stdout.splitlines())
    assert "\x1b" not in table.stdout
    printed = run("compare", sample, "--against", reference, "--json", "--columns", "dest,origin")
    columns = json.loads(printed.stdout)["columns"]
    assert [column["name"] for column in columns] == ["dest", "origin"]
    assert {"kind", "kl", "interval", "psi", "p_value", "verdict", "regions"} <= set(columns[0])


@pytest.mark.parametrize(("level", "status"), [("minor", 1), ("moderate", 1), ("major", 0)])
def test_fail_on(level, status, run, flights):
    options = ["--columns", "air_time", "--fail-on", level]
    assert run("compare", flights[0], "--against", flights[1], *options).returncode == status


@pytest.mark.parametrize("level", ["unclear", "major"])
def test_too_few_rows_fail_any_gate(level, run, tmp_path):
    (path := tmp_path / "few.csv").write_text("x\n1.5\n2.5\n4.5\n")
    assert run("compare", path, "--against", path, "--fail-on", level).returncode == 1


def test_bad_input_is_one_line_and_status_2(run, flights):
    result = run("compare", "nowhere.csv", "--against", flights[1])
    assert (result.returncode, result.stdout) == (2, "")
    assert "nowhere.csv" in result.stderr
    assert result.stderr.count("\n") == 1


def test_users_text_stays_text(run, tmp_path):
    for name, label in (("a", "[red]x\x1b[2J"), ("b", "y")):
        (tmp_path / f"{name}.csv").write_text("[bold]c\n" + f"{label}\nz\n" * 50)
    printed = run("compare", tmp_path / "a.csv", "--against", tmp_path / "b.csv").stdout
    assert "[bold]c" in printed
    assert r"[red]x\x1b[2J" in printed


@pytest.mark.parametrize("option", [["--help"], ["--version"], ["compare", "--help"]])
def test_help_imports_no_heavy_library(option):
    command = [sys.executable, "-X", "importtime", "-m", "saltus", *option]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "numba", "scipy", "polars", "matplotlib"}


@pytest.mark.parametrize(("level", "status"), [("minor", 1), ("major", 0)])
def test_a_closed_pipe_leaves_the_gate_its_status(level, status, flights):
    command = [sys.executable, "-m", "saltus", "compare", flights[0], "--against", flights[1]]
    options = ["--json", "--columns", "air_time", "--fail-on", level]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == status


@pytest.mark.parametrize("failure", [ZeroDivisionError, EOFError, BaseException])
def test_an_unforeseen_failure_is_status_2(failure, run, flights, monkeypatch):
    def fail(*arguments, **options):
        raise failure("oops")

    monkeypatch.setattr(saltus, "compare", fail)
    result = run("compare", flights[0], "--against", flights[1])
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)


def test_a_column_with_no_name(run, tmp_path):
    table = pl.DataFrame({"g": ["u", "v"] * 100}).with_columns(pl.Series("", ["p", "q"] * 100))
    table.write_parquet(path := tmp_path / "t.parquet")
    assert run("compare", path, "--against", path, "--by", "g").returncode == 0


@pytest.mark.parametrize(
    "command",
    [
        "fit data -o data/a.csv",
        "compare data/?.csv --against b.csv --html data/a.csv",
        "compare b.csv --against data --html link.csv",
        "compare b.csv --against b.csv --rules saltus.toml --html saltus.toml",
        "compare data --against b.csv --history data/runs",
        "density b.csv --column x --plot b.csv",
        "watch b.csv --against data --state b.csv",
    ],
)
def test_no_output_overwrites_an_input(command, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    contents = {"data/a.csv": "x\n" + "1\n2\n" * 50, "b.csv": "x\n1\n2\n", "saltus.toml": ""}
    for name, content in contents.items():
        (tmp_path / name).write_text(content)
    (tmp_path / "link.csv").symlink_to("data/a.csv")
    result = run(*command.split())
    assert (result.returncode, "choose another" in result.stderr) == (2, True)
    assert {name: (tmp_path / name).read_text() for name in contents} == contents
