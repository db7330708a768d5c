"""Correct digits on NIST's certified sets. Needs FITLINE_REFERENCE_DATA."""

import json
import math
import os
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import polars as pl
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression

import fitline
from benchmarks.estimator import ESTIMATORS


def digits(found, certified):
    if not np.isfinite(found).all():
        return 0.0
    pairs = [(Fraction(f), Fraction(c)) for f, c in zip(found, certified, strict=True)]
    return max(0, -math.log10(max(*(abs(f / c - 1) for f, c in pairs), 1e-15)))


def measured():
    """For each set, the digits of each contender; None where there is nothing to certify."""
    folder = Path(os.environ["FITLINE_REFERENCE_DATA"]) / "nist"
    makers = ESTIMATORS | {"scikit-learn tol=1e-16": lambda **o: LinearRegression(tol=1e-16, **o)}
    names, found = ["`LinearRegression`", *list(makers)[1:], "statsmodels"], {}
    for name, certified in json.loads((folder / "certified.json").read_text()).items():
        table = pl.read_csv(folder / f"{name}.csv", infer_schema=False).cast(pl.Float64)
        degree, intercept = certified["degree"], certified["intercept"]
        X, y = table.drop("y").to_numpy() ** np.arange(1, (degree or 1) + 1), table["y"].to_numpy()
        right = f"poly(x, {degree}, raw=True)" if degree else "."
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            model = fitline.fit(f"y ~ {int(intercept)} + {right}", table)
            fits = [make(fit_intercept=intercept).fit(X, y) for make in makers.values()]
            answers = [[fit.intercept_] * intercept + list(fit.coef_) for fit in fits]
            answers.append(sm.OLS(y, sm.add_constant(X) if intercept else X).fit().params)
        errors = list(model.std_err.values())
        found[name] = {
            "Limit": certified["attainable_digits"],
            "`fit`": digits(list(model.coef.values()), certified["coef"]),
            "Its std. errors": digits(errors, certified["std_err"]) if model.sigma else None,
        } | {n: digits(own, certified["coef"]) for n, own in zip(names, answers, strict=True)}
    return found


def lines(found=None):
    found = found or measured()
    names = list(next(iter(found.values())))
    yield f"| Set | {' | '.join(names)} |"
    yield "|---" + "|--:" * len(names) + "|"
    for name, row in found.items():
        cells = ("exact fit" if value is None else f"{value:.1f}" for value in row.values())
        yield f"| {name} | {' | '.join(cells)} |"
