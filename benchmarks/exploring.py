"""`explore` and `clean` beside the same figures by pandas and SciPy."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import fitline
from benchmarks.harness import Job, Process
from benchmarks.tables import arrays, frame

_PANDAS_CLEANING = """
import sys, pandas as pd
table = pd.read_csv(sys.argv[1], engine="pyarrow")
X = table.drop(columns="y")
table[X.columns] = X = X.fillna(X.median())
low, high = X.quantile([0.25, 0.75]).to_numpy()
inside = (X - (low + high) / 2).abs() <= 2 * (high - low)
table[inside.all(axis=1)].to_csv(sys.argv[2], index=False)
"""


def _table(size, width, gaps):
    X, y = arrays(size, width - 1, order="F")
    if gaps:
        X[np.random.default_rng(1).random(X.shape) < 0.02] = np.nan
    return frame(X, y).fill_nan(None)


def _explore(table):
    found = fitline.explore(table, "y")
    return sorted(figure for row in found.ranked for figure in (row.pearson, row.spearman))


def _explore_with_pandas(table):
    """Spearman's only against the target, and Shapiro-Wilk only on a sample, as ours are."""
    figures = table.describe()
    low, high = figures.loc["25%"], figures.loc["75%"]
    ((table < low - 1.5 * (high - low)) | (table > high + 1.5 * (high - low))).sum()
    table.skew()
    table.sample(min(len(table), 5000), random_state=0).apply(lambda c: stats.shapiro(c.dropna()))
    pearson, found = table.corr(), []
    for name in table.columns.drop("y"):
        both = table[[name, "y"]].dropna()
        found += [pearson.loc[name, "y"], stats.spearmanr(both[name], both.y).statistic]
    return sorted(found)


def _clean_with_pandas(table):
    X = table.drop(columns="y")
    X = X.fillna(X.median())
    low, high = X.quantile([0.25, 0.75]).to_numpy()
    return len(X.assign(y=table.y)[((X - (low + high) / 2).abs() <= 2 * (high - low)).all(axis=1)])


def _in_pandas(table):
    return pd.DataFrame({column.name: column.to_numpy() for column in table})


def _exploring(size, width, gaps=False):
    table = _in_pandas(_table(size, width, gaps))
    return Job(
        f"explore {size:,} × {width}{' with gaps' * gaps}",
        {
            "fitline": partial(_explore, table),
            "pandas + SciPy": partial(_explore_with_pandas, table),
        },
    )


def explore_a_million():
    yield _exploring(1_000_000, 20)


def explore_other_shapes():
    yield _exploring(400, 9)
    yield _exploring(200_000, 20, gaps=True)
    yield _exploring(10_000, 200)


def clean_a_frame():
    table = _in_pandas(_table(1_000_000, 20, gaps=True))
    yield Job(
        "clean 1,000,000 × 20",
        {
            "fitline": lambda: len(fitline.clean(table, "y", impute="median", outliers="iqr")),
            "pandas": partial(_clean_with_pandas, table),
        },
    )


def clean_a_file():
    with tempfile.TemporaryDirectory() as folder:
        given, cleaned = Path(folder) / "given.csv", Path(folder) / "clean.csv"
        _table(300_000, 10, gaps=True).write_csv(given, float_precision=4)
        steps = ["--target", "y", "--impute", "median", "--outliers", "iqr", "-o", cleaned]
        yield Job(
            "`fitline clean` on a CSV of 300,000 × 10, whole process",
            {
                "fitline": Process("-m", "fitline", "clean", given, *steps),
                "pandas": Process("-c", _PANDAS_CLEANING, given, cleaned),
            },
        )


JOBS = [explore_a_million, explore_other_shapes, clean_a_frame, clean_a_file]
