"""Each kind of input against its NumPy equivalent, and what a user waits for first."""

import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

import saltus
from benchmarks.common import heading, seconds
from benchmarks.scale import EXAMPLES, command, process

COLUMNS = {
    "numeric": lambda n, rng: rng.gumbel(size=n),
    "categorical": lambda n, rng: np.array([f"kind {i}" for i in range(40)])[
        rng.binomial(39, 0.3, n)
    ],
    "mostly missing": lambda n, rng: np.where(rng.random(n) < 0.9, np.nan, rng.gumbel(size=n)),
}


def forms(table, folder):
    """The table in each form, with the plain call that reads that form."""
    frame, lists = pl.DataFrame(table, nan_to_null=True), {n: c.tolist() for n, c in table.items()}
    frame.write_csv(folder / "t.csv")
    frame.write_parquet(folder / "t.parquet")
    return {
        "list": (lists, lambda: [np.array(column) for column in lists.values()]),
        "pandas": (pd.DataFrame(table), int),
        "Polars": (frame, int),
        "CSV": (folder / "t.csv", partial(pl.read_csv, folder / "t.csv", infer_schema_length=1000)),
        "Parquet": (folder / "t.parquet", partial(pl.read_parquet, folder / "t.parquet")),
    }


def calls(table):
    """Each call, with the number of tables that it reads."""
    found = {"compare": (lambda x: saltus.compare(x, x), 2), "fit": (saltus.Reference.fit, 1)}
    if len(table) == 1:
        reference = saltus.Reference.fit({"c0": table["c0"][:5000]})
        found["monitor"] = (lambda x: saltus.Monitor(reference).update(x), 1)
    return found


def inputs(folder, sizes):
    heading(f"{'Time over NumPy plus reading':44} NumPy ms   list pandas Polars    CSV Parquet")
    rng = np.random.default_rng(0)
    for rows, width in sizes:
        for kind, draw in COLUMNS.items():
            table = {f"c{i}": draw(rows, rng) for i in range(width)}
            others, time = (
                forms(table, folder),
                partial(seconds, repeats=1 if rows * width > 10**5 else 5),
            )
            readings = [time(read) for _, read in others.values()]
            for name, (call, reads) in calls(table).items():
                base = time(partial(call, table))
                taken = [time(partial(call, form)) for form, _ in others.values()]
                ratios = np.array(taken) / (base + reads * np.array(readings))
                label = f"{name}, {kind}, {rows:.0e} x {width}"
                print(
                    f"{label:44} {base * 1e3:8.1f}" + "".join(f"{r:7.1f}" for r in ratios),
                    flush=True,
                )


def first_calls(folder):
    heading("Seconds for a whole process: after an install, and later")
    july, january = (EXAMPLES / f"flights-{month}.parquet" for month in ("july", "january"))
    for number, (name, call) in enumerate({
        "import saltus": partial(process, "import saltus"),
        "saltus --help": partial(command, "--help"),
        "divergence": partial(process, "import saltus; saltus.divergence(range(9, 99), range(90))"),
        "saltus compare": partial(command, "compare", july, "--against", january),
        "saltus density": partial(command, "density", july, "--column", "air_time"),
        "Monitor": partial(process, "import saltus; saltus.Monitor(range(999)).update(1.0)"),
    }.items()):  # fmt: skip
        os.environ["NUMBA_CACHE_DIR"] = str(folder / str(number))
        print(f"{name:20} {call()[0]:6.2f} {min(call()[0] for _ in range(2)):6.2f}", flush=True)
    del os.environ["NUMBA_CACHE_DIR"]


def main(sizes=((10**3, 1), (10**5, 1), (10**7, 1), (10**3, 1000))):
    with tempfile.TemporaryDirectory() as folder:
        first_calls(Path(folder))
        inputs(Path(folder), sizes)
