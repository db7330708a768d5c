"""Files that stream, many levels, and Dask."""

import json
import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

import fitline
from benchmarks.harness import Job, Process
from benchmarks.tables import arrays, frame

ROWS = 5_000_000
FORMULA = "y ~ " + " + ".join(f"x{j}" for j in range(9)) + " + g"
POLARS_DS_SCRIPT = """
import sys, polars as pl, polars_ds
read = pl.read_parquet if sys.argv[1].endswith("parquet") else pl.read_csv
table = read(sys.argv[1]).to_dummies("g", drop_first=True)
report = polars_ds.lin_reg_report(*table.drop("y").columns, target="y", add_bias=True)
print(table.select(report).to_series().struct.unnest()["beta"][0])
"""
STATSMODELS_SCRIPT = """
import sys, pandas, statsmodels.formula.api as smf
read = pandas.read_parquet if sys.argv[1].endswith("parquet") else pandas.read_csv
fit = smf.ols(sys.argv[2], read(sys.argv[1])).fit()
fit.bse
print(fit.params["x0"])
"""
SCAN_SCRIPT = """
import sys, polars as pl
scan = pl.scan_parquet if sys.argv[1].endswith("parquet") else pl.scan_csv
scan(sys.argv[1]).select(pl.all().max()).collect(engine="streaming")
"""


def sample_file(suffix, copies=1):
    """Ten numbers and a category of twelve levels. Kept between runs, since it is slow to write."""
    folder = Path(os.environ.get("FITLINE_BENCHMARK_FILES", tempfile.gettempdir()))
    path = folder / f"fitline-benchmark-{copies}{suffix}"
    if not path.exists():
        table = frame(*arrays(ROWS, 9, "F")).select(pl.all().round(5))
        levels = pl.Series("g", [f"site{k}" for k in range(12)])
        table = table.with_columns(levels.gather(np.random.default_rng(0).integers(0, 12, ROWS)))
        repeated = pl.concat([table.lazy()] * copies)
        (repeated.sink_csv if suffix == ".csv" else repeated.sink_parquet)(path)
    return path


def our_process(path):
    line = ("-m", "fitline", "fit", path, FORMULA, "--json")
    return Process(*line, read=lambda printed: json.loads(printed)["coef"]["x0"])


def file_job(suffix):
    path = sample_file(suffix)
    return Job(
        f"`fitline fit`, {ROWS:,} rows, {path.stat().st_size / 1e6:.0f} MB {suffix}",
        {
            "fitline": our_process(path),
            "Polars + polars-ds": Process("-c", POLARS_DS_SCRIPT, path, read=float),
            "pandas + statsmodels": Process("-c", STATSMODELS_SCRIPT, path, FORMULA, read=float),
        },
        floors={"Polars, reading only": Process("-c", SCAN_SCRIPT, path)},
    )


def csv():
    yield file_job(".csv")


def parquet():
    yield file_job(".parquet")


def ten_times():
    path = sample_file(".csv", 10)
    try:
        yield Job(f"`fitline fit`, {10 * ROWS:,} rows, .csv", {"fitline": our_process(path)})
    finally:
        path.unlink()


def many_levels():
    import glum
    import pyfixest

    X, y = arrays(1_000_000, 5, "F")
    codes = np.random.default_rng(0).integers(0, 1000, len(y))
    table = frame(X, y + np.sin(codes)).to_pandas()
    table["g"] = np.array([f"level{k}" for k in range(1000)])[codes]
    table["g"] = table["g"].astype("category")
    predictors, numbers = table.drop(columns="y"), " + ".join(table.columns[:5])

    def with_glum():
        fit = glum.GeneralizedLinearRegressor(family="normal", alpha=0, drop_first=True)
        fit.fit(predictors, table["y"]).std_errors(predictors, table["y"], robust=False)
        return fit.coef_[0]

    yield Job(
        "1,000,000 rows, 5 numbers and 1,000 levels, all standard errors",
        {
            "fitline": lambda: fitline.fit("y ~ .", table).coef["x0"],
            "glum": with_glum,
            # It absorbs the levels, so it gives neither their effects nor their errors.
            "pyfixest, absorbed": lambda: pyfixest.feols(
                f"y ~ {numbers} | g", table, vcov="iid"
            ).coef()["x0"],
        },
    )


def categorical():
    import glum

    X, y = arrays(1_200_000, 4, "F", seed=18)
    codes = np.random.default_rng(18).integers(0, 800, len(y))
    table = frame(X, y + np.cos(codes)).to_pandas()
    table["g"] = pd.Categorical.from_codes(codes, [f"level{k}" for k in range(800)])
    predictors = table.drop(columns="y")
    peer = glum.GeneralizedLinearRegressor(family="normal", alpha=0, drop_first=True)
    yield Job(
        "1,200,000 rows, 4 numbers and 800 levels, for which glum finds no errors",
        {
            "fitline": lambda: fitline.fit("y ~ .", table).coef["x0"],
            "glum": lambda: peer.fit(predictors, table["y"]).coef_[0],
        },
    )


def cluster():
    import dask.array as da
    from distributed import Client, LocalCluster, wait

    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **settings) as workers, Client(workers):
        rng = da.random.default_rng(0)
        X = rng.standard_normal((8_000_000, 20), chunks=(500_000, 20))
        y = X @ np.arange(20.0) + rng.standard_normal(8_000_000, chunks=500_000)
        X, y = X.persist(), y.persist()
        wait([X, y])
        ours = fitline.LinearRegression(fit_intercept=False)
        yield Job(
            "Dask array, 8,000,000 × 20, two workers",
            {
                "fitline": lambda: ours.fit(X, y).coef_,
                "dask.array.linalg.lstsq": lambda: da.linalg.lstsq(X, y)[0].compute(),
            },
        )


JOBS = [csv, parquet, ten_times, many_levels, categorical, cluster]
