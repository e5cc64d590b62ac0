"""Every public call and every command, through each kind of input, from few rows to many."""

import copy
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import saltus
from benchmarks.common import heading
from benchmarks.scale import command

SIZES = (10**3, 10**5, 10**7)
WRITERS = {
    "parquet": pl.DataFrame.write_parquet,
    "csv": pl.DataFrame.write_csv,
    "jsonl": pl.DataFrame.write_ndjson,
}
IN_MEMORY = {
    "Polars": lambda table: table,
    "NumPy": lambda table: {column.name: column.to_numpy() for column in table},
    "pandas": pl.DataFrame.to_pandas,
    "Arrow": pl.DataFrame.to_arrow,
    "lazy": pl.DataFrame.lazy,
    "lists": lambda table: table.to_dict(as_series=False),
}
COMMANDS = {
    "compare": "compare {sample} --against {reference}",
    "--by": "compare {sample} --against {reference} --by grade",
    "--joint": "compare {sample} --against {reference} --joint",
    "--explain": "compare {sample} --against {reference} --explain",
    "--target": "compare {sample} --against {reference} --target is_late --prediction risk",
    "fit": "fit {reference} -o {folder}/loans.saltus",
    "saved, --html": "compare {sample} --against {folder}/loans.saltus --html {folder}/page.html"
    " --history {folder}/runs",
    "history": "history {folder}/runs",
    "density": "density {sample} --column amount",
    "watch": "watch {sample} --against {folder}/loans.saltus",
}


def loans(rows, rng):
    risk = rng.beta(2, 8, rows).round(4)
    return pl.DataFrame(
        {
            "amount": rng.lognormal(9, 0.8, rows).round(2),
            "grade": pl.Series([f"grade {letter}" for letter in "ABCDEFG"])[
                rng.binomial(6, 0.3, rows)
            ],
            "risk": risk,
            "is_late": rng.random(rows) < risk,
        }
    )


def calls(rng):
    """Each call on a sample and a reference, with the one column that it takes, if not all."""
    some, others = loans(5000, rng), loans(5000, rng)
    fitted, monitor = saltus.Reference.fit(some), saltus.Monitor(some)
    ratio = saltus.DensityRatio.fit(some, others)
    return {
        "divergence": (saltus.divergence, "amount"),
        "of labels": (saltus.divergence, "grade"),
        "of tables": (saltus.divergence, None),
        "compare": (saltus.compare, None),
        "by": (partial(saltus.compare, by="grade"), None),
        "explain": (partial(saltus.compare, explain=True), None),
        "target": (partial(saltus.compare, target="is_late", prediction="risk"), None),
        "Reference.fit": (lambda x, y: saltus.Reference.fit(y), None),
        "against it": (lambda x, y: saltus.compare(x, fitted), None),
        "information": (saltus.mutual_information, "amount"),
        "its scores": (saltus.information_scores, "amount"),
        "DensityRatio": (saltus.DensityRatio.fit, None),
        "log_ratio": (lambda x, y: ratio.log_ratio(x), None),
        "Density": (lambda x, y: saltus.Density(x).pdf(1), "amount"),
        "SequentialKDE": (lambda x, y: saltus.SequentialKDE().update(x).pdf(1), "amount"),
        "Monitor": (lambda x, y: saltus.Monitor(y), None),
        "update": (lambda x, y: copy.deepcopy(monitor).update(x), None),
    }


def in_form(table, form, stem):
    if form in IN_MEMORY:
        return IN_MEMORY[form](table)
    WRITERS[form](table, f"{stem}.{form}")
    return saltus.File(f"{stem}.{form}")


def functions(tables, timed, folder):
    """Seconds for each call, by the form of its input. One form at a time is in memory."""
    times = {name: [] for name in timed}
    for form in [*IN_MEMORY, *WRITERS]:
        inputs = {
            column: [
                in_form(table.select(column or pl.all()), form, folder / f"{side}-{column}")
                for side, table in enumerate(tables)
            ]
            for column in {column for _, column in timed.values()}
        }
        for name, (call, column) in timed.items():
            start = time.perf_counter()
            call(*inputs[column])
            times[name].append(time.perf_counter() - start)
    return times


def commands(tables, folder):
    """Seconds for each whole process, by the format of its files. `watch` reads only text."""
    times = {name: [] for name in COMMANDS}
    for suffix, write in WRITERS.items():
        paths = {side: folder / f"{side}.{suffix}" for side in ("sample", "reference")}
        for table, path in zip(tables, paths.values(), strict=True):
            write(table, path)
        for name, line in COMMANDS.items():
            words = [word.format(folder=folder, **paths) for word in line.split()]
            is_read = (name, suffix) != ("watch", "parquet")
            times[name].append(command(*words)[0] if is_read else np.nan)
    return times


def show(title, forms, times):
    heading(f"{title:20}" + "".join(f"{form:>9}" for form in forms))
    for name, row in times.items():
        print(f"{name:20}" + "".join(f"{one:9.3f}" for one in row), flush=True)


def main(sizes=SIZES):
    rng = np.random.default_rng(0)
    timed = calls(rng)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        functions([loans(1000, rng), loans(1000, rng)], timed, folder)  # which compiles them
        for rows in sizes:
            tables = loans(rows, rng), loans(rows, rng)
            show(f"Seconds, {rows:.0e} rows", IN_MEMORY | WRITERS, functions(tables, timed, folder))
            show(f"Commands, {rows:.0e} rows", WRITERS, commands(tables, folder))
