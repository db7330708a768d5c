"""NIST's certified values, R's answers and the tutorials' worked results."""

import numpy as np
import pandas as pd
import pytest

import fitline
from tests.support import NIST_SETS, R_MODELS, CutSource, close, correct_digits, read_json


def nist_formula(certified, spelling):
    degree = certified["degree"]
    if degree is None:
        return "y ~ ."
    powers = " + ".join(f"x^{k}" for k in range(1, degree + 1))
    right = f"poly(x, {degree}, raw=True)" if spelling == "poly" else powers
    return f"y ~ {int(certified['intercept'])} + {right}"


@pytest.mark.parametrize("name", NIST_SETS)
@pytest.mark.parametrize(("spelling", "block"), [("powers", None), ("poly", None), ("powers", 7)])
def test_nist(reference, name, spelling, block):
    certified = read_json(reference / "nist/certified.json")[name]
    path = reference / f"nist/{name}.csv"
    model = fitline.fit(
        nist_formula(certified, spelling), CutSource(path, block) if block else path
    )
    assert correct_digits(model.coef.values(), certified["coef"]) >= 13
    assert correct_digits([model.r_squared], [certified["r_squared"]]) >= 12
    if float(certified["residual_sd"]):
        assert correct_digits(model.std_err.values(), certified["std_err"]) >= 10
        assert correct_digits([model.f.statistic], [certified["f"]]) >= 10
    else:
        assert model.sigma == 0
        assert set(model.to_dict()["p_value"].values()) == {None}


@pytest.mark.parametrize("name", R_MODELS)
def test_r_fit_and_predictions(reference, name):
    r = read_json(reference / f"r/{name}.json")
    model = fitline.fit(r["formula"], reference / r["data"], weights=r["weights"])
    table = model.table()
    for ours, theirs in {
        "t": "t",
        "p_value": "p",
        "lower": "conf_low",
        "upper": "conf_high",
    }.items():
        close(table[ours], r[theirs], 1e-8)
    for key in ("coef", "std_err", "sigma", "r_squared", "adj_r_squared", "aic", "bic", "df_resid"):
        close(getattr(model, key), r[key])
    close(model.log_likelihood, r["log_lik"])
    close(model.f, [r["f"]["statistic"], *r["f"]["df"], r["f"]["p"]], 1e-8)
    left_out = [row["ids"] for row in model.to_dict()["rows"] if row["column"] is None]
    assert left_out == ([[at + 2 for at in r["dropped_rows"]]] if r["dropped_rows"] else [])
    for interval, key in (("confidence", "conf"), ("prediction", "pred")):
        found = model.predict(r["predict"]["new"], interval, transformed=True)
        close(found["prediction"], r["predict"]["fit"])
        close(found["lower"], r["predict"][f"{key}_low"], 1e-8)
        close(found["upper"], r["predict"][f"{key}_high"], 1e-8)


@pytest.mark.parametrize("name", R_MODELS)
@pytest.mark.parametrize("block", [10_000, 3])
def test_r_robust_errors(reference, name, block):
    r = read_json(reference / f"r/{name}.json")
    source = CutSource(reference / r["data"], block if r["n"] < 200 else 20 * block)

    def errors(**options):
        return fitline.fit(r["formula"], source, weights=r["weights"], **options).std_err

    for cov, expected in r["robust_std_err"].items():
        close(errors(cov=cov), expected, 1e-8)
    if "cluster" in r:
        close(errors(cluster=r["cluster"]["by"], cov="HC1"), r["cluster"]["std_err"], 1e-8)
    if "newey_west" in r:
        close(errors(cov="HAC", lags=r["newey_west"]["lag"]), r["newey_west"]["std_err"], 1e-8)


@pytest.mark.parametrize(
    "name", ["six_points", "ten_points", "five_points", "slope_lab", "land_price"]
)
def test_tutorial_lines(reference, name):
    tutorial = read_json(reference / "tutorials.json")[name]
    x, y, expected = tutorial["x"], tutorial["y"], tutorial["computed"]
    if "file" in tutorial:
        table = pd.read_csv(reference / tutorial["file"])
        x, y = table[x], table[y]
    line = fitline.line(x, y)
    close([line.slope, line.intercept], [expected["slope"], expected["intercept"]], 1e-14)
    close(line.r_squared, expected["r_squared"], 1e-14)
    close(line.predict(x), expected["fitted"], 1e-13)
    close(line.predict(expected["x_new"]), expected["predictions"], 1e-13)


def test_noisy_sine_keeps_its_digits_at_degree_15(reference):
    sine = read_json(reference / "tutorials.json")["noisy_sine"]
    for degree, exact in sine["computed"]["exact"]["degrees"].items():
        curve = fitline.line(sine["x"], sine["y"], int(degree))
        close(curve.coef, exact["coef"], 1e-11)
        close(np.sqrt(np.mean((curve.predict(sine["x"]) - sine["y"]) ** 2)), exact["rmse"], 1e-11)


def test_boston_study(reference):
    study = read_json(reference / "tutorials.json")["boston"]
    model = fitline.fit("MEDV ~ LSTAT + RM", reference / study["file"], test_size=0.2, seed=5)
    expected = study["computed"]
    close(model.coef, [expected["intercept"], *expected["coef"].values()])
    for rows in ("train", "test"):
        close([getattr(model, rows)[key] for key in expected[rows]], expected[rows])
