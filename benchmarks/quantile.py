"""Quantile regression beside statsmodels, scikit-learn and R's quantreg."""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import statsmodels.api as sm
from sklearn import linear_model

import fitline
from benchmarks.harness import Job, SelfTimed
from benchmarks.tables import arrays, frame

# pfn draws its own sample, so its time varies from run to run.
PFN = """
given <- commandArgs(TRUE); size <- as.integer(given[2]); tau <- as.numeric(given[3])
cells <- matrix(readBin(given[1], "double", file.size(given[1]) / 8), size)
X <- cbind(1, cells[, -1]); y <- cells[, 1]; set.seed(1); seconds <- c()
for (run in 1:7) seconds[run] <- system.time(fit <- quantreg::rq.fit.pfn(X, y, tau))[["elapsed"]]
cat(format(c(min(seconds), fit$coefficients[-1]), digits = 17))
"""


def has_quantreg():
    line = ["Rscript", "-e", "library(quantreg)"]
    return shutil.which("Rscript") and not subprocess.run(line, capture_output=True).returncode


def pfn(X, y, tau):
    with tempfile.TemporaryDirectory() as folder:
        script, cells = Path(folder, "pfn.R"), Path(folder, "cells")
        script.write_text(PFN, encoding="utf-8")
        np.vstack([y, X.T]).tofile(cells)
        line = ["Rscript", script, cells, str(len(y)), str(tau)]
        printed = subprocess.run(line, capture_output=True, text=True, check=True).stdout
    seconds, *slopes = map(float, printed.split())
    return seconds, slopes


def job(size, tau, *, with_scikit_learn=False):
    X, y = arrays(size, 10, seed=16)
    table, with_ones = frame(X, y), sm.add_constant(X)

    def estimator(home):
        return home.QuantileRegressor(quantile=tau, alpha=0).fit(X, y).coef_

    def by_formula():
        return list(fitline.fit("y ~ .", table, method="quantile", quantile=tau).coef.values())[1:]

    contenders = {
        "fitline, `fit`": by_formula,
        "fitline, estimator": partial(estimator, fitline),
        "statsmodels": lambda: sm.QuantReg(y, with_ones).fit(q=tau).params[1:],
    }
    if has_quantreg():
        contenders["quantreg pfn"] = SelfTimed(partial(pfn, X, y, tau))
    if with_scikit_learn:
        contenders["scikit-learn"] = partial(estimator, linear_model)
    # statsmodels stops short of the optimum.
    return Job(f"Quantile {tau}, {size:,} × 10", contenders, rtol=1e-3)


def small():
    """scikit-learn's time grows about as the square of the rows, so it is left out of the rest."""
    yield job(10_000, 0.5, with_scikit_learn=True)


def large():
    yield job(200_000, 0.5)
    yield job(200_000, 0.9)


JOBS = [small, large]
