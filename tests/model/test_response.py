"""Predictions of a power or a reciprocal are turned back."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import fitline
from fitline.model.expression import expression_of
from fitline.model.saving import _checksum

ENDS = ["prediction", "lower", "upper"]


@pytest.fixture(scope="module")
def speeds(cases):
    return pd.read_csv(cases / "statistics" / "reciprocal_response.csv")


def predicted(model, load):
    return model.predict(pd.DataFrame({"load": [load]}), "prediction").iloc[0]


@pytest.mark.parametrize(
    ("response", "value"),
    [("I(1/speed)", 33.584613), ("1/speed", 33.584613), ("I(speed^0.5)", 37.006943)],
)
def test_the_values_of_r(speeds, response, value):
    assert predicted(fitline.fit(f"{response} ~ load", speeds), 5).prediction == pytest.approx(
        value
    )


@pytest.mark.parametrize(
    ("response", "sign", "forward"),
    [
        ("speed^2", 1, lambda y: y**2),
        ("speed^2", -1, lambda y: y**2),
        ("I(speed^-2)", 1, lambda y: y**-2),
        ("I(speed^-2)", -1, lambda y: y**-2),
        ("I(speed^-1)", -1, lambda y: 1 / y),
        ("I((speed - 35)^3)", 1, lambda y: (y - 35) ** 3),
        ("I(2 - 100 / (speed + 3) * 4)", -1, lambda y: 2 - 400 / (y + 3)),
        ("I((speed^(1/3) - 1) * 3)", 1, lambda y: (y ** (1 / 3) - 1) * 3),
        ("I(1 / log(speed))", 1, lambda y: 1 / np.log(y)),
        ("log(1 / sqrt(-speed))", -1, lambda y: -np.log(-y) / 2),
        ("I(0.99^speed)", 1, lambda y: 0.99**y),
    ],
)
def test_the_transform_of_each_end_is_that_of_statsmodels(
    speeds, response, sign, forward, tmp_path
):
    table = speeds.assign(speed=sign * speeds.speed)
    peer = sm.OLS(forward(table.speed), sm.add_constant(table.load)).fit().get_prediction([1, 5])
    fitline.fit(f"{response} ~ load", table).save(tmp_path / "model.json")
    model = fitline.load(tmp_path / "model.json")
    middle, lower, upper = predicted(model, 5)[ENDS]
    assert lower < middle < upper
    assert np.sign(middle) == sign
    assert_allclose(forward(middle), peer.predicted_mean[0])
    assert_allclose(sorted([forward(lower), forward(upper)]), peer.conf_int(obs=True)[0])

    expression = expression_of(model._state, 0.95, {"load": 5})
    values, single = expression.work_out()[0], expression.intervals[0]
    places = expression.prediction, single.lower, single.upper
    assert_allclose([values[place] for place in places], [middle, lower, upper])


@pytest.mark.parametrize(("sign", "open_end"), [(1, "upper"), (-1, "lower")])
def test_at_the_pole(speeds, sign, open_end):
    model = fitline.fit("1/speed ~ load", speeds.assign(speed=sign * speeds.speed))
    near, beyond = predicted(model, -2), predicted(model, -2.6)
    assert near[open_end] == sign * np.inf
    assert (near[ENDS] * sign > 0).all()
    assert f"the interval has no {open_end} limit" in near.note
    assert beyond[ENDS].isna().all()
    assert "no value of speed corresponds" in beyond.note


def test_a_square_stops_at_zero(speeds):
    model = fitline.fit("speed^2 ~ load", speeds)
    near, beyond = predicted(model, 8), predicted(model, 30)
    assert 0 == near.lower < near.prediction
    assert beyond.prediction == 0
    assert "speed is at its limit" in beyond.note


@pytest.mark.parametrize(
    "response", ["I((speed - 30)^2)", "I(1 / (speed - 30.01))", "I(speed^speed)"]
)
def test_what_is_not_monotone_stays_as_fitted(speeds, response):
    model = fitline.fit(f"{response} ~ load", speeds.assign(speed=speeds.speed.clip(upper=40)))
    assert any("cannot be turned back" in note for note in model.notes)
    expected = model.coef["Intercept"] + 5 * model.coef["load"]
    assert predicted(model, 5).prediction == pytest.approx(expected)


def test_a_file_without_the_range_predicts_the_fitted_scale(speeds, tmp_path):
    path, model = tmp_path / "model.json", fitline.fit("I(1/speed) ~ load", speeds)
    model.save(path)
    saved = json.loads(path.read_text())
    header = {key: saved.pop(key) for key in ("format", "format_version", "checksum")}
    assert saved["parts"].pop("response_range") == [speeds.speed.min(), speeds.speed.max()]
    path.write_text(json.dumps(header | saved | {"checksum": _checksum(saved)}))
    assert predicted(fitline.load(path), 5).prediction == pytest.approx(1 / 33.584613)
