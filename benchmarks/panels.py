"""Absorbed effects with clustered errors, beside R's fixest and pyfixest."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import fitline
from benchmarks.harness import Job, SelfTimed

PREDICTORS = [f"x{index}" for index in range(5)]
FIXEST_SCRIPT = """
arguments <- commandArgs(TRUE)
names <- strsplit(arguments[4], ",")[[1]]
cells <- readBin(arguments[1], "double", file.size(arguments[1]) / 8)
data <- setNames(as.data.frame(matrix(cells, ncol = length(names))), names)
data[1:2] <- lapply(data[1:2], as.integer)
fixest::setFixest_nthreads(0)
formula <- as.formula(arguments[2])
fit <- function() fixest::feols(formula, data, cluster = arguments[3], notes = FALSE)
seconds <- Inf
for (run in 1:3) {
  seconds <- min(seconds, system.time(model <- fit())[["elapsed"]])
  if (seconds > 8) break
}
cat(format(c(seconds, coef(model), fixest::se(model)), digits = 15))
"""


def with_columns(rng, **factors):
    """Five predictors and a response, all of which follow the effects."""
    effects = sum(rng.normal(size=codes.max() + 1)[codes] for codes in factors.values())
    X = rng.normal(size=(len(PREDICTORS), len(effects))) + effects / 2
    y = np.arange(1, 6) @ X + effects + rng.normal(size=len(effects))
    return pd.DataFrame({**factors, **dict(zip(PREDICTORS, X, strict=True)), "y": y})


def firms_and_years():
    rng = np.random.default_rng(0)
    firm, year = np.divmod(np.flatnonzero(rng.random(2_000_000) < 0.9), 20)
    return with_columns(rng, firm=firm, year=year + 2000)


def workers_and_firms(moving, reach):
    """Each year a share of the workers move, to a firm within `reach` of their own."""
    rng = np.random.default_rng(0)
    steps = rng.integers(-reach, reach + 1, (200_000, 9)) * (rng.random((200_000, 9)) < moving)
    steps[:, 0] = rng.integers(0, 10_000, 200_000)
    firm = steps.cumsum(axis=1).ravel() % 10_000
    return with_columns(rng, worker=np.arange(200_000).repeat(9), firm=firm)


def fixest_script():
    """The Rscript that FITLINE_RSCRIPT names or else the one on the path, if it has fixest."""
    program = shutil.which(os.environ.get("FITLINE_RSCRIPT", "Rscript"))
    if program is None:
        return None
    found = subprocess.run([program, "-e", "library(fixest)"], capture_output=True)
    return None if found.returncode else program


def with_fixest(program, formula, table):
    """R times itself, so that starting it and handing it the table do not count."""
    with tempfile.TemporaryDirectory() as folder:
        cells, script = Path(folder, "cells"), Path(folder, "fit.R")
        table.to_numpy(dtype=float).T.tofile(cells)
        script.write_text(FIXEST_SCRIPT, encoding="utf-8")
        line = [program, script, cells, formula, table.columns[0], ",".join(table.columns)]
        printed = subprocess.run(line, capture_output=True, text=True, check=True).stdout
    seconds, *answer = map(float, printed.split())
    return seconds, answer


def panel_job(name, table):
    import pyfixest

    cluster, other = table.columns[:2]
    formula = f"y ~ {' + '.join(PREDICTORS)} | {cluster} + {other}"
    categorical = table.astype({cluster: "category", other: "category"})

    def with_fitline(data):
        model = fitline.fit(formula, data, cluster=cluster)
        return [*model.coef.values(), *model.std_err.values()]

    def with_pyfixest():
        try:
            model = pyfixest.feols(formula, table, vcov={"CRV1": cluster})
        except ValueError:
            # It did not converge.
            return np.full(2 * len(PREDICTORS), np.nan)
        return [*model.coef(), *model.se()]

    contenders = {
        "fitline": lambda: with_fitline(table),
        "fitline, Categorical ids": lambda: with_fitline(categorical),
        "pyfixest": with_pyfixest,
    }
    if program := fixest_script():
        contenders["R fixest"] = SelfTimed(lambda: with_fixest(program, formula, table))
    return Job(name, contenders, truth=with_fitline(table))


def years():
    yield panel_job("100,000 firms, 20 years", firms_and_years())


def many_movers():
    yield panel_job("200,000 workers, 10,000 firms, many movers", workers_and_firms(0.2, 5000))


def few_movers():
    yield panel_job("The same with few movers, between nearby firms", workers_and_firms(0.02, 5))


JOBS = [years, many_movers, few_movers]
