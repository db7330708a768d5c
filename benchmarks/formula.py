"""`fitline.fit`, `Model.predict` and the command, beside the peers that take tables."""

import json
from pathlib import Path

import numpy as np
import polars_ds
import statsmodels.api as sm
import statsmodels.formula.api as smf

import fitline
from benchmarks.harness import Job, Process
from benchmarks.tables import arrays, frame

EXAMPLE = Path(__file__).parent.parent / "examples" / "auto-mpg.csv"
STATSMODELS_SCRIPT = """
import sys, pandas, statsmodels.formula.api as smf
fit = smf.ols(sys.argv[2], pandas.read_csv(sys.argv[1], na_values="?")).fit()
print(fit.summary(), fit.rsquared)
"""


def slope_errors(model):
    return list(model.std_err.values())[1:]


def error_job(cov, table, in_pandas, X, y):
    report = polars_ds.lin_reg_report(
        *table.columns[:-1], target="y", add_bias=True, std_err=(cov or "se").lower()
    )
    with_ones = sm.add_constant(X)

    def with_statsmodels(response, predictors):
        return np.asarray(sm.OLS(response, predictors).fit(cov_type=cov or "nonrobust").bse)[1:]

    return Job(
        f"1,000,000 × 20, {cov or 'classical'} errors",
        {
            "fitline, Polars": lambda: slope_errors(fitline.fit("y ~ .", table, cov=cov)),
            "fitline, pandas": lambda: slope_errors(fitline.fit("y ~ .", in_pandas, cov=cov)),
            "polars-ds": lambda: table.select(report).to_series().struct.unnest()[:-1, 2],
            "statsmodels on the frame": lambda: with_statsmodels(
                in_pandas["y"], sm.add_constant(in_pandas.drop(columns="y"))
            ),
            "statsmodels on a ready matrix": lambda: with_statsmodels(y, with_ones),
        },
    )


def standard_errors():
    X, y = arrays(1_000_000, 20, "F")
    table = frame(X, y)
    for cov in (None, "HC3"):
        yield error_job(cov, table, table.to_pandas(), X, y)
    with_ones = sm.add_constant(X)
    yield Job(
        "1,000,000 × 20, all of `analyze`",
        {
            "fitline": lambda: fitline.analyze("y ~ .", table).model.coef["x0"],
            "statsmodels, the fit alone": lambda: sm.OLS(y, with_ones).fit().params[1],
        },
    )


def mixed_table(size):
    X, y = arrays(size, 4, seed=7)
    rng = np.random.default_rng(7)
    table = frame(X, y).to_pandas()
    table["g"] = rng.choice(["north", "south", "east", "west", "centre"], size)
    table["w"] = rng.uniform(0.5, 2, size)
    table.loc[rng.random(size) < 0.03, "x1"] = np.nan
    return table


def mixed_columns():
    formula = "y ~ x0 * g + x1 + np.log(x2) + x3"
    for size in (100, 10_000, 600_000):
        table = mixed_table(size)
        yield Job(
            f"{size:,} rows with text, gaps, weights and an interaction",
            {
                "fitline": lambda t=table: fitline.fit(formula, t, weights="w").std_err["x1"],
                "statsmodels": lambda t=table: smf.wls(formula, t, weights=t["w"]).fit().bse["x1"],
            },
        )
    x, y = np.arange(50.0), np.random.default_rng(0).normal(size=50)
    yield Job(
        "A line through 50 points",
        {
            "fitline": lambda: fitline.line(x, y).std_err["x"],
            "statsmodels": lambda: smf.ols("y ~ x", {"x": x, "y": y}).fit().bse["x"],
            "statsmodels, no formula": lambda: sm.OLS(y, sm.add_constant(x)).fit().bse[1],
        },
    )


def predicting():
    formula, table = "y ~ x0 * g + x2 + x3", mixed_table(2_000_000)
    ours, theirs = fitline.fit(formula, table[:5000]), smf.ols(formula, table[:5000]).fit()
    for rows in (table[:1], table):
        yield Job(
            f"Predict {len(rows):,} with intervals",
            {
                "fitline": lambda rows=rows: ours.predict(rows, "prediction")["upper"],
                "statsmodels": lambda rows=rows: theirs.get_prediction(rows).conf_int(obs=True)[
                    :, 1
                ],
            },
        )


def whole_process():
    formula = "mpg ~ cylinders + displacement + horsepower + weight + acceleration + year + origin"
    line = ("-m", "fitline", "fit", EXAMPLE, "mpg ~ .")
    yield Job(
        "`fitline fit` on the example, whole process",
        {
            "fitline": Process(*line),
            "fitline, --json": Process(*line, "--json", read=lambda s: json.loads(s)["r_squared"]),
            "pandas + statsmodels": Process(
                "-c", STATSMODELS_SCRIPT, EXAMPLE, formula, read=lambda s: float(s.split()[-1])
            ),
        },
    )


JOBS = [standard_errors, mixed_columns, predicting, whole_process]
