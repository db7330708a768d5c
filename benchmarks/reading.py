"""Time one pass over a table against Polars alone, each in a process of its own.

    python benchmarks/reading.py FOLDER [--rows 5000000] [CASE ...]

The files are written to FOLDER once. Times leave out imports; memory is the whole process's peak.
"""

import argparse
import json
import subprocess
import sys
import time
import timeit
from pathlib import Path

import numpy as np
import polars as pl

ROWS_AT_ONCE = 250_000
NUMBERS = [f"x{i}" for i in range(10)]
LEVELS = pl.Series([f"level {i}" for i in range(1000)])


def tidy_rows(rows):
    random = np.random.default_rng(0)
    for start in range(0, rows, ROWS_AT_ONCE):
        size = min(ROWS_AT_ONCE, rows - start)
        numbers = {name: random.normal(size=size).round(5) for name in NUMBERS}
        yield pl.DataFrame({**numbers, "g": LEVELS[random.integers(0, 1000, size)]})


def write_tidy(path, rows, **dialect):
    with open(path, "wb") as file:
        for number, frame in enumerate(tidy_rows(rows)):
            frame.write_csv(file, include_header=number == 0, **dialect)


def write_untidy(path, rows):
    """A title, semicolons, decimal commas, CRLF, a currency sign, "?" cells and totals."""
    sums = np.zeros(len(NUMBERS))
    with open(path, "wb") as file:
        file.write(b"Sales\r\n\r\n")
        for number, frame in enumerate(tidy_rows(rows)):
            frame = frame.with_columns(x1=pl.when(pl.col("x1") < 2).then("x1"))
            sums += frame.select(NUMBERS).sum().row(0)
            euros = pl.col("x0").cast(pl.String).str.replace(".", ",", literal=True) + " €"
            frame.with_columns(euros).write_csv(
                file,
                include_header=number == 0,
                separator=";",
                decimal_comma=True,
                line_terminator="\r\n",
                null_value="?",
                quote_style="never",
            )
        totals = [f"{total:.5f}".replace(".", ",") for total in sums]
        file.write(";".join([*totals, "Total\r\n"]).encode())


WRITERS = {
    "tidy.csv": write_tidy,
    "quoted.csv": lambda path, rows: write_tidy(path, rows, quote_style="non_numeric"),
    "untidy.csv": write_untidy,
    "tidy.parquet": lambda path, rows: pl.concat(tidy_rows(rows)).write_parquet(path),
}


def read_with_fitline(path):
    from fitline.sources import open_source

    source = open_source(path)
    return sum(source.map(dict(source.kinds), len))


def read_with_polars(path):
    scan = pl.scan_parquet(path) if path.suffix == ".parquet" else pl.scan_csv(path)
    return sum(len(batch) for batch in scan.collect_batches())


def measure(reader, path):
    import resource

    import scipy.linalg  # noqa: F401  (Loaded by any pass on threads; not part of reading.)

    import fitline.sources.stream  # noqa: F401

    started = time.perf_counter()
    rows = {"fitline": read_with_fitline, "polars": read_with_polars}[reader](path)
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps([seconds, peak >> (20 if sys.platform == "darwin" else 10), rows]))


def run_script(*arguments):
    command = [sys.executable, __file__, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def compare_on_file(folder, name, rows):
    # Polars alone cannot read the untidy file, so its time is for the same rows kept tidy.
    names = {"fitline": name, "polars": name.replace("untidy", "tidy")}
    results = {}
    for reader, file in names.items():
        path = folder / f"{rows}-{file}"
        if not path.exists():
            # A child would inherit this process's peak memory, so another one writes.
            run_script(path, "--write", file, "--rows", rows)
        results[reader] = min(json.loads(run_script(path, "--measure", reader)) for _ in range(3))
        assert results[reader][2] == rows
    (ours, peak, _), (theirs, _, _) = results.values()
    print(f"{name:14} {ours:6.2f} s  {ours / theirs:5.2f} × Polars ({theirs:.2f} s)  {peak} MB")


def time_frames():
    import pandas as pd

    large = pl.concat(tidy_rows(1_000_000))
    small = large.head(100).select(NUMBERS[:3])
    arrays = {name: small[name].to_numpy() for name in small.columns}
    tables = {
        "100 × 3, dict": arrays,
        "100 × 3, pandas": pd.DataFrame(arrays),
        "100 × 3, Polars": small,
        "100 × 3 and labels, Polars": small.with_columns(g=LEVELS[np.arange(100) % 4]),
        "1,000,000 labels, Polars": large.select("g"),
        "1,000,000 labels, pandas": pd.DataFrame({"g": large["g"].to_list()}),
    }
    for name, table in tables.items():
        seconds = min(timeit.repeat(lambda t=table: read_with_fitline(t), number=1, repeat=20))
        print(f"{name:28} {seconds * 1000:7.2f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", default=[*WRITERS, "frames"])
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    parser.add_argument("--write", help=argparse.SUPPRESS)
    given = parser.parse_intermixed_args()
    if given.measure:
        measure(given.measure, given.folder)
    elif given.write:
        WRITERS[given.write](given.folder, given.rows)
    else:
        for case in given.cases:
            time_frames() if case == "frames" else compare_on_file(given.folder, case, given.rows)


if __name__ == "__main__":
    main()
