"""Whole commands on large files: time, peak memory, the page, and a cluster."""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

import saltus
from benchmarks.common import heading, race, seconds
from saltus.counting.design import Design
from saltus.counting.executors import execute
from saltus.counting.pilot import PilotPlan
from saltus.counting.plans import Binning, HistogramPlan
from saltus.sources.table import MemoryTable

EXAMPLES = Path(__file__).parent.parent / "examples"
DECODE = """
import sys, polars as pl
for path in sys.argv[1:]:
    scan = pl.scan_csv if path.endswith(".csv") else pl.scan_parquet
    for batch in scan(path).collect_batches(): pass
"""
EVIDENTLY = """
import sys, pandas as pd
from evidently import Report
from evidently.presets import DataDriftPreset
sample, reference = (pd.read_parquet(path).drop(columns="time_hour") for path in sys.argv[1:3])
Report([DataDriftPreset()]).run(sample, reference).save_html(sys.argv[3])
"""


def process(*arguments):
    """The wall time and peak resident megabytes of a Python process."""
    peak = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))\n"
    program, *rest = map(str, arguments)
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", peak + program, *rest], capture_output=True, check=True
    )
    return time.perf_counter() - start, int(done.stdout.split(b"VmHWM:")[1].split()[0]) / 1024


def command(*arguments):
    return process("from saltus.cli import main; main()", *arguments)


def write(path, rows):
    rng = np.random.default_rng(0)
    draws = [
        rng.normal,
        rng.lognormal,
        rng.exponential,
        lambda size: rng.normal(size=size).round(2),
    ]
    draws += [lambda size: rng.poisson(20, size)]
    block = pl.DataFrame({f"c{i}": draws[i % 5](size=10**6) for i in range(10)})
    table = pl.concat([block.lazy()] * (rows // 10**6))
    (table.sink_csv if path.suffix == ".csv" else table.sink_parquet)(path)
    os.sync()


def large_files(folder):
    heading("saltus compare FILE --against FILE, 10 columns")
    for suffix, most in (("parquet", 10**8), ("csv", 15 * 10**6)):
        for rows in (most // 10 // 10**6 * 10**6, most):
            write(path := folder / f"table.{suffix}", rows)
            decoding, _ = min(process(DECODE, path, path) for _ in range(2))
            taken, peak = command("compare", path, "--against", path)
            print(
                f"{suffix:8} {rows:.1e} rows {path.stat().st_size / 1e9:5.2f} GB {taken:6.1f} s "
                f"{peak:5.0f} MB   decoding {decoding:5.1f} s, ratio {taken / decoding:.2f}",
                flush=True,
            )
            path.unlink()


def page(folder):
    heading("From two files to a page, as a whole process")
    sample, reference = (EXAMPLES / f"flights-{month}.parquet" for month in ("july", "january"))
    output = folder / "page.html"
    race(
        "the flights",
        lambda: command("compare", sample, "--against", reference, "--html", output),
        "evidently",
        lambda: process(EVIDENTLY, sample, reference, output),
    )
    for columns in (50, 500):
        x, y = np.random.default_rng(0).normal(size=(2, columns, 5000))
        tables = [{f"c{i}": column for i, column in enumerate(side)} for side in (x + 0.2, y)]
        comparing = seconds(partial(saltus.compare, *tables), repeats=1)
        report, start = saltus.compare(*tables), time.perf_counter()
        size = len(report.to_html().encode())
        drawing = time.perf_counter() - start
        print(
            f"{columns} columns: {comparing:.1f} s, the page {drawing:.1f} s, {size / 1e6:.2f} MB"
        )


def keep_to_one_core(dask_worker):
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), {dask_worker.name})


def cluster(folder):
    import distributed

    heading("Dask: Reference.fit on 16 files of 8e6 rows and 10 columns")
    write(first := folder / "part0.parquet", 8 * 10**6)
    for number in range(1, 16):
        (folder / f"part{number}.parquet").hardlink_to(first)
    one_core = {"NUMBA_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}
    for is_pinned, workers in product((True, False), (1, 2)):
        options = {"host": "127.0.0.1", "dashboard_address": None, "env": one_core}
        with distributed.LocalCluster(n_workers=workers, threads_per_worker=1, **options) as local:
            if is_pinned:  # or else one worker's reader and counter take a core each
                with local.get_client() as client:
                    client.run(keep_to_one_core)
            fit = ["fit", folder, "-o", folder / "out", "--scheduler", local.scheduler_address]
            taken = seconds(partial(command, *fit), repeats=1)
            print(f"{workers} workers, {'pinned' if is_pinned else 'free'}: {taken:.1f} s")
    part = np.random.default_rng(0).normal(size=8 * 10**6)
    axis = saltus.Reference.fit(part).marginals[""].axis
    design = Design(4 * len(part))
    binning = Binning.of(axis, np.ones(len(axis)), design)
    plans = PilotPlan(design, [""]), HistogramPlan(design, {"": binning})
    summaries = [execute(plan, MemoryTable({"": part})) for plan in plans]
    sizes = [len(pickle.dumps(item)) / 1e3 for item in (*summaries, binning)]
    print("kB a part and column: pilot {:.0f}, histogram {:.0f}; axis sent {:.0f}".format(*sizes))


def main():
    for measure in (page, large_files, cluster):
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder))
