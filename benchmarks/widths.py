"""`LinearRegression` at every width, in both orders, on about 14 million cells."""

import numpy as np

from benchmarks.estimator import estimators, polars_ds_fits
from benchmarks.harness import Job
from benchmarks.tables import arrays

WIDTHS = [1, 2, 3, 4, 6, 7, 8, 9, 11, 13, 16, 23, 37, 50, 71, 100, 160, 270, 500]


def jobs_in(order):
    for width in WIDTHS:
        X, y = arrays(14_000_000 // (width + 1), width, order, seed=width)
        contenders = polars_ds_fits(X, y) | estimators(X, y)
        if "intelex" in contenders:
            del contenders["scikit-learn"]
        floors = {"X.T @ X": lambda X=X: np.matmul(X.T, X)}
        yield Job(f"{len(X):,} × {width}, {order} order", contenders, floors=floors)


def by_rows():
    yield from jobs_in("C")


def by_columns():
    yield from jobs_in("F")


JOBS = [by_rows, by_columns]
