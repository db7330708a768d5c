"""`fitline.fit_by`, beside polars-ds's regressions in a `group_by`."""

import numpy as np
import polars as pl
import polars_ds

import fitline
from benchmarks.harness import Job
from benchmarks.tables import arrays, frame, slopes

GROUPS, ROWS, WIDTH = 20_000, 100, 4
SAMPLED = [0, 1, GROUPS // 2, GROUPS - 1]


def group_job(name, table, keys, truth):
    """Each answer is the slopes of a few groups. polars-ds puts the intercept last."""
    predictors = [f"x{j}" for j in range(WIDTH)]

    def ours():
        tidy = fitline.fit_by("y ~ .", table, by="store").table()
        return [tidy.filter(store=key)["coef"][1:] for key in keys]

    def coefficients():
        # By default it takes columns that are far from zero for collinear, and gives nulls.
        fitted = polars_ds.lin_reg(*predictors, target="y", add_bias=True, singular_x_tol=0.0)
        found = table.group_by("store").agg(fit=fitted)
        return [np.ravel(found.filter(store=key)["fit"].to_list())[:-1] for key in keys]

    def report():
        fitted = polars_ds.lin_reg_report(*predictors, target="y", add_bias=True).alias("fit")
        found = table.group_by("store").agg(fitted)
        return [[term["beta"] for term in found.filter(store=key)["fit"][0]][:-1] for key in keys]

    return Job(
        f"20,000 groups of 100 × 4 with errors, {name}",
        {
            "fitline": ours,
            "polars-ds, coefficients alone": coefficients,
            "polars-ds's report": report,
        },
        truth,
    )


def many_small_groups():
    X, y = arrays(GROUPS * ROWS, WIDTH, "F")
    in_order = np.arange(len(y)) // ROWS
    shuffled = np.random.default_rng(0).permutation(in_order)
    for order, stores in (("sorted", in_order), ("shuffled", shuffled)):
        truth = [slopes(X[stores == store], y[stores == store]) for store in SAMPLED]
        table = frame(X, y).with_columns(store=stores)
        yield group_job(f"{order}, integer keys", table, SAMPLED, truth)
        named = table.with_columns(store="store " + pl.col("store").cast(pl.String))
        yield group_job(f"{order}, text keys", named, [f"store {key}" for key in SAMPLED], truth)


JOBS = [many_small_groups]
