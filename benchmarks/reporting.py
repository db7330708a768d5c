"""A whole report beside a bare summary by pandas and statsmodels, each as a whole process."""

import tempfile
from pathlib import Path

from benchmarks.harness import Job, Process
from benchmarks.tables import arrays, frame

_AUTO_MPG = Path(__file__).parent.parent / "examples" / "auto-mpg.csv"
_SUMMARY = """
import sys, pandas as pd, statsmodels.formula.api as smf
print(smf.ols(sys.argv[2], pd.read_csv(sys.argv[1], na_values="?")).fit().summary())
"""


def _reporting(name, table, formula, output):
    return Job(
        f"`fitline report` to {output.suffix}, {name}, whole process",
        {
            "fitline": Process("-m", "fitline", "report", table, formula, "-o", output),
            "pandas + statsmodels, summary only": Process("-c", _SUMMARY, table, formula),
        },
    )


def report_auto_mpg():
    formula = "mpg ~ cylinders + displacement + horsepower + weight + acceleration + year + origin"
    with tempfile.TemporaryDirectory() as folder:
        for name in ("report.html", "report.xlsx"):
            yield _reporting("Auto MPG", _AUTO_MPG, formula, Path(folder) / name)


def _a_million_rows(width):
    with tempfile.TemporaryDirectory() as folder:
        table, formula = Path(folder) / "table.csv", " + ".join(f"x{j}" for j in range(width))
        frame(*arrays(1_000_000, width)).write_csv(table, float_precision=4)
        name = f"1,000,000 × {width}"
        yield _reporting(name, table, f"y ~ {formula}", Path(folder) / "report.html")


def report_a_million_rows():
    yield from _a_million_rows(10)


def report_with_the_slider():
    yield from _a_million_rows(1)


JOBS = [report_auto_mpg, report_a_million_rows, report_with_the_slider]
