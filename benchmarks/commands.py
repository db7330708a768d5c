"""Panels, groups, quantiles and the automatic model from a CSV, each as a whole process."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import Job, Process
from benchmarks.tables import arrays, frame

FORMULA = "y ~ x0 + x1 + x2 + x3"
PANDAS = "import sys, pandas; table = pandas.read_csv(sys.argv[1]); "
PYFIXEST = (
    f"import pyfixest; pyfixest.feols('{FORMULA} | firm + year', table, vcov={{'CRV1': 'firm'}})"
    ".summary()"
)
STATSMODELS = (
    f"import statsmodels.formula.api as smf; smf.quantreg('{FORMULA}', table).fit().summary()"
)
BOOSTING = (
    "from sklearn.ensemble import HistGradientBoostingRegressor as Boosting; "
    "Boosting().fit(table[['x0', 'x1', 'x2', 'x3']], table.y)"
)
POLARS_DS = (
    "import sys, polars as pl, polars_ds; "
    "fit = polars_ds.lin_reg_report('x0', 'x1', 'x2', 'x3', target='y', add_bias=True); "
    "print(pl.read_csv(sys.argv[1]).group_by('firm').agg(fit))"
)
FEATURES = {
    "absorbed": ([f"{FORMULA} | firm + year", "--cluster", "firm"], "pyfixest", PANDAS + PYFIXEST),
    "--by": ([FORMULA, "--by", "firm"], "polars-ds", POLARS_DS),
    "quantile": ([FORMULA, "--method", "quantile"], "statsmodels", PANDAS + STATSMODELS),
    "auto": ([FORMULA, "--method", "auto"], "HistGradientBoosting", PANDAS + BOOSTING),
}


def jobs_of(size):
    firm, year = np.divmod(np.arange(size), 25)
    table = frame(*arrays(size, 4, seed=17)).with_columns(firm=firm, year=year)
    with tempfile.TemporaryDirectory() as folder:
        table.write_csv(path := Path(folder, "table.csv"), float_precision=5)
        for name, (words, peer, script) in FEATURES.items():
            contenders = {
                "fitline": Process("-m", "fitline", "fit", path, *words),
                peer: Process("-c", script, path),
            }
            yield Job(f"`fitline fit`, {name}, {size:,} rows", contenders)


def small():
    yield from jobs_of(1000)


def large():
    yield from jobs_of(1_000_000)


JOBS = [small, large]
