"""`compare` on mixed tables as files, beside Polars' plain reading of them."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import saltus
from benchmarks.common import heading, seconds
from benchmarks.impact import DATA

ROWS = 3 * 10**6
READERS = {"parquet": pl.read_parquet, "csv": pl.read_csv}


def flights(rng, rows=ROWS):
    """The table that the code was profiled on."""
    table = pl.read_parquet(DATA / "nyc_flights.parquet")
    return table[rng.integers(len(table), size=rows)]


def orders(rng, rows=ROWS):
    """Whole numbers, prices, labels, flags and gaps. Reading was not profiled on it."""

    def labels(prefix, count):
        return pl.Series([f"{prefix} {n}" for n in range(count)])[rng.zipf(1.3, rows) % count]

    def with_gaps(values, share):
        return pl.Series(values).scatter(np.flatnonzero(rng.random(rows) < share), None)

    columns = {
        "quantity": rng.poisson(2, rows) + 1,
        "price": rng.lognormal(3, 1, rows).round(2),
        "discount": rng.choice([0, 0.05, 0.1, 0.25], rows, p=[0.7, 0.1, 0.15, 0.05]),
        "age": with_gaps(rng.integers(18, 90, rows), 0.1),
        "days_to_ship": with_gaps(rng.geometric(0.3, rows), 0.03),
        "kilograms": with_gaps(rng.gamma(2, size=rows).round(3), 0.2),
        "visits": rng.negative_binomial(2, 0.05, rows),
        "score": rng.beta(2, 5, rows),
        "is_gift": rng.random(rows) < 0.1,
        "channel": labels("channel", 5),
        "country": with_gaps(labels("country", 60), 0.01),
        "product": labels("product", 2000),
    }
    return pl.DataFrame(columns)


def from_files(name, tables, folder):
    for suffix, read in READERS.items():
        paths = [folder / f"{side}.{suffix}" for side in ("sample", "reference")]
        for table, path in zip(tables, paths, strict=True):
            getattr(table, f"write_{suffix}")(path)
        reading = seconds(lambda read=read, paths=paths: [*map(read, paths)])
        whole = seconds(partial(saltus.compare, *paths))
        saved = seconds(partial(saltus.compare, paths[0], saltus.Reference.fit(paths[1])))
        print(
            f"{name:8}{suffix:8}{whole:7.2f} s{whole / reading:6.1f} times the reading; "
            f"against a fitted reference{saved:6.2f} s{2 * saved / reading:6.1f} times",
            flush=True,
        )


def main():
    if not DATA.is_dir():
        print(f"\nfiles needs the public tables in {DATA}")
        return
    rng = np.random.default_rng(0)
    heading(f"compare, {ROWS:,} rows a side")
    for draw in (flights, orders):
        with tempfile.TemporaryDirectory() as folder:
            from_files(draw.__name__, [draw(rng), draw(rng)], Path(folder))
    heading("The 336,776 flights against January")
    year = pl.read_parquet(DATA / "nyc_flights.parquet")
    whole = partial(saltus.compare, year, year.filter(month=1))
    by_day = seconds(partial(whole, by="time_hour", every="day"))
    print(f"as a whole {seconds(whole):.2f} s, by day {by_day:.1f} s")
