"""Models saved by earlier releases give the figures that were recorded with them."""

import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fitline

RELEASED = Path(__file__).parent / "released"
MODELS = [
    pytest.param(record.parent / f"{name}.json", figures, id=f"{record.parent.name}-{name}")
    for record in sorted(RELEASED.glob("*/expected.json"))
    for name, figures in json.loads(record.read_text("utf-8")).items()
]
each_model = pytest.mark.parametrize(("path", "expected"), MODELS)


def same(found, recorded):
    """A recorded null means undefined, and must be so still."""
    found, recorded = (np.array(list(values), dtype=float) for values in (found, recorded))
    assert_allclose(found, recorded, rtol=1e-11)


def check_predictions(predicted, recorded):
    undefined = [None] * len(recorded["prediction"])
    for column in ("prediction", "lower", "upper"):
        same(predicted[column], recorded.get(column, undefined))


@pytest.fixture(params=["as_released", "saved_again"])
def model(request, path, tmp_path):
    model = fitline.load(path)
    if request.param == "as_released":
        return model
    model.save(tmp_path / "again.json")
    return fitline.load(tmp_path / "again.json")


def test_no_model_of_the_first_release_is_lost():
    assert sum(model.id.startswith("031b793") for model in MODELS) == 12


@each_model
def test_estimates(model, expected):
    for figure in ("coef", "std_err", "p_value"):
        assert list(getattr(model, figure)) == list(expected[figure])
        same(getattr(model, figure).values(), expected[figure].values())
    assert model.n_obs == expected["n_obs"]
    same([model.r_squared], [expected["r_squared"]])


@each_model
def test_predictions(model, path, expected):
    check_predictions(model.predict(path.with_name("new.csv"), "prediction"), expected["predict"])


@each_model
def test_the_command_predicts(path, expected):
    arguments = ["predict", path, path.with_name("new.csv"), "--interval", "prediction"]
    run = subprocess.run([sys.executable, "-m", "fitline", *arguments], capture_output=True)
    assert run.returncode == 0, run.stderr
    check_predictions(pd.read_csv(io.BytesIO(run.stdout)), expected["predict"])
