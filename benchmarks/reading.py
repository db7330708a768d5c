"""One pass over every column of a 500 MB table, beside Polars alone."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Job
from fitline.data.sources import open_source

ROWS, ROWS_AT_ONCE = 5_000_000, 250_000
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
    source = open_source(path)
    return source.run(lambda: sum(source.map(dict(source.kinds), len)))


def read_with_polars(path):
    scan = pl.scan_parquet(path) if path.suffix == ".parquet" else pl.scan_csv(path)
    return sum(len(batch) for batch in scan.collect_batches())


def files():
    with tempfile.TemporaryDirectory() as folder:
        for name, write in WRITERS.items():
            path = Path(folder, name)
            write(path, ROWS)
            # Polars alone cannot read the untidy file, so its time is for the same rows kept tidy.
            tidy = path.with_name(name.replace("untidy", "tidy"))
            whole = pl.read_parquet if path.suffix == ".parquet" else pl.read_csv
            yield Job(
                f"{name}, {path.stat().st_size / 1e6:.0f} MB",
                {"fitline": lambda path=path: read_with_fitline(path)},
                ROWS,
                rtol=0,
                floors={
                    "Polars, streaming": lambda tidy=tidy: read_with_polars(tidy),
                    "Polars, whole": lambda whole=whole, tidy=tidy: whole(tidy),
                },
            )


JOBS = [files]
