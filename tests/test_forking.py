"""A forked child works, or says at once why it cannot."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork")

_SCRIPT = """
import os, signal, sys
import numpy as np
path = sys.argv[1]
numbers = {{"x": np.arange(5.0), "y": [1, 3, 5, 7, 9]}}
{parent}
for work in sys.argv[2:]:
    if os.fork() == 0:
        signal.alarm(60)
        import fitline
        try:
            print(eval(work), flush=True)
        except fitline.FitlineError as refusal:
            print(refusal, flush=True)
        os._exit(0)
    assert os.wait()[1] == 0, work
"""
_FIT_FILE = "fitline.fit('mpg ~ weight', path).coef['weight']"
_USE_POLARS = "import polars as pl; frame = pl.read_csv(path, infer_schema=False)"
_ONLY_PLAN = "import polars as pl; pl.LazyFrame({'a': [1]}).collect_schema()"


def in_children(parent, path, *works):
    line = [sys.executable, "-c", _SCRIPT.format(parent=parent), path, *works]
    run = subprocess.run(line, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    return run.stdout.splitlines()


@pytest.mark.parametrize("parent", [_USE_POLARS, _ONLY_PLAN, f"import fitline; {_FIT_FILE}"])
def test_a_file_is_refused_once_the_parent_has_used_polars(parent, auto_mpg):
    (said,) = in_children(parent, auto_mpg, _FIT_FILE)
    assert '"spawn"' in said


def test_whatever_else_needs_polars_is_refused(auto_mpg):
    works = [
        "fitline.fit('mpg ~ weight', frame)",
        "fitline.fit('mpg ~ weight', frame.lazy())",
        "fitline.fit('y ~ g', numbers | {'g': list('ababa')})",
        "fitline.clean(numbers)",
    ]
    said = in_children(f"{_USE_POLARS}; import fitline.fitting", auto_mpg, *works)
    assert ['"spawn"' in line for line in said] == [True] * len(works)


def test_plain_numbers_work_all_the_same(auto_mpg):
    works = [
        "fitline.fit('y ~ x', numbers).table()[1, 1]",
        "fitline.fit('y ~ x', pd.DataFrame(numbers)).predict({'x': 10})['prediction'][0]",
    ]
    said = in_children(f"{_USE_POLARS}; import pandas as pd, fitline.fitting", auto_mpg, *works)
    assert list(map(float, said)) == pytest.approx([2, 21])


@pytest.mark.parametrize(
    "parent", ["", "import polars", "import fitline; fitline.fit('y ~ x', numbers)"]
)
def test_a_file_is_fitted_if_the_parent_has_not_used_polars(parent, auto_mpg):
    cars = pl.read_csv(auto_mpg, columns=["weight", "mpg"], infer_schema_length=None)
    said = in_children(parent, auto_mpg, f"[{_FIT_FILE} for again in range(2)][1]")
    assert list(map(float, said)) == pytest.approx([np.polyfit(cars["weight"], cars["mpg"], 1)[0]])
