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
        return "0.0"
    pairs = [(Fraction(f), Fraction(c)) for f, c in zip(found, certified, strict=True)]
    return f"{max(0, -math.log10(max(*(abs(f / c - 1) for f, c in pairs), 1e-15))):.1f}"


def lines():
    folder = Path(os.environ["FITLINE_REFERENCE_DATA"]) / "nist"
    makers = ESTIMATORS | {"scikit-learn tol=1e-16": lambda **o: LinearRegression(tol=1e-16, **o)}
    names = ["Set", "Limit", "`fit`", "Its std. errors", "`LinearRegression`", *list(makers)[1:]]
    yield f"| {' | '.join([*names, 'statsmodels'])} |"
    yield "|---" + "|--:" * len(names) + "|"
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
        cells = [
            name,
            f"{certified['attainable_digits']:.1f}",
            digits(list(model.coef.values()), certified["coef"]),
            digits(errors, certified["std_err"]) if model.sigma else "exact fit",
            *(digits(answer, certified["coef"]) for answer in answers),
        ]
        yield f"| {' | '.join(cells)} |"
