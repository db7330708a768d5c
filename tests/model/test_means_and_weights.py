"""`predict` with `mean` and `weights`, against statsmodels and Duan's formula written out."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import fitline
from fitline import FitlineError
from tests.support import CutSource, close, command

RELEASED = Path(__file__).parent.parent / "released" / "031b793"


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    x, w = rng.uniform(0, 1, 300), rng.uniform(0.5, 4, 300)
    y = np.exp(2 + x) * rng.gamma(20, 1 / 20, 300)
    return pd.DataFrame({"x": x, "w": w, "y": y, "g": ["a", "b", "c"] * 100})


def duan(fit, back, scale=1.0):
    return back(fit.fittedvalues.to_numpy()[:, None] + scale * np.asarray(fit.wresid)).mean(axis=1)


@pytest.mark.parametrize(
    ("ours", "theirs", "back"),
    [
        ("log(y) ~ x", "np.log(y) ~ x", np.exp),
        ("sqrt(y) ~ x", "np.sqrt(y) ~ x", np.square),
        ("y^-0.5 ~ x", "I(y**-0.5) ~ x", lambda v: v**-2.0),
        ("log(y) ~ x | g", "np.log(y) ~ x + g", np.exp),
        ("log(y) ~ x + offset(x)", "np.log(y) ~ x", np.exp),
        ("y ~ x", "y ~ x", np.positive),
    ],
)
def test_the_mean_is_duans(data, ours, theirs, back, tmp_path):
    fitline.fit(ours, CutSource(data, 70)).save(tmp_path / "m.json")
    found = fitline.load(tmp_path / "m.json").predict(data, mean=True)
    close(found["prediction"], duan(smf.ols(theirs, data).fit(), back), 1e-5)


def test_a_weighted_mean_follows_the_new_rows_weight(data):
    model = fitline.fit("log(y) ~ x", data, weights="w")
    peer = smf.wls("np.log(y) ~ x", data, weights=data["w"]).fit()
    expected = duan(peer, np.exp, data[["w"]].to_numpy() ** -0.5)
    close(model.predict(data, mean=True)["prediction"], expected, 1e-5)
    close(
        model.predict(data[["x"]], mean=True, weights=4)["prediction"],
        duan(peer, np.exp, 0.5),
        1e-5,
    )


def test_intervals_beside_the_mean():
    """With no predictor the mean is the average, whose log has the error cv / √n."""
    y = np.exp(np.random.default_rng(1).normal(0, 0.7, 2000))
    model, new = fitline.fit("log(y) ~ 1", {"y": y}), {"any": [0]}
    found = model.predict(new, "confidence", mean=True)
    margin = np.log(found["upper"] / found["lower"]) / 2
    close(margin, [1.9612 * y.std() / y.mean() / np.sqrt(2000)], 5e-3)
    ends = [model.predict(new, "prediction", mean=mean)["lower", "upper"] for mean in (True, False)]
    close(*ends)


def test_where_there_is_no_mean(data):
    found = fitline.fit("1/y ~ x", data).predict({"x": [0.5, 1.4]}, mean=True)
    assert found["prediction"].is_null().to_list() == [False, True]
    assert "so it has no mean" in found["note"][1]
    for model, options, message in [
        (fitline.load(RELEASED / "log_poly.json"), {}, "older fitline"),
        (fitline.fit_by("log(y) ~ x", data, by="g"), {}, "fits of groups"),
        (fitline.fit("log(y) ~ x", data, method="quantile"), {}, "nothing of the mean"),
        (fitline.fit("log(y) ~ x", data), {"transformed": True}, "Choose one"),
    ]:
        with pytest.raises(FitlineError, match=message):
            model.predict(data, mean=True, **options)


def test_only_a_curved_response_costs_a_pass(data):
    source = CutSource(pd.concat([data] * 30), 1000)
    fitline.fit("scale(y) ~ x", source)
    straight = source.passes
    fitline.fit("scale(log(y)) ~ x", source)
    assert source.passes == 2 * straight + 1


def interval(peer, new, weights):
    frame = peer.get_prediction(new, weights=np.asarray(weights, float)).summary_frame()
    return frame[["obs_ci_lower", "obs_ci_upper"]]


def test_weights(data):
    new = data[["x", "g"]].assign(v=data["w"].to_numpy()[::-1])
    model = fitline.fit("y ~ x", data, weights="w")
    peer = smf.wls("y ~ x", data, weights=data["w"]).fit()
    for given, weights in [(4, [4] * 300), ("v", new["v"]), ("1/x^2", new["x"] ** -2)]:
        for form in (given, list(weights)):
            found = model.predict(CutSource(new, 70), "prediction", weights=form)
            close(found["lower", "upper"], interval(peer, new, weights))
    found = fitline.fit_by("y ~ x", data, by="g").predict(new, "prediction", weights=new["v"])
    peer = smf.ols("y ~ x", data[1::3]).fit()
    close(found[["lower", "upper"]][1::3], interval(peer, new[1::3], new["v"][1::3]))
    coded = data.assign(k=[1, 2, 3] * 100)
    found = fitline.fit("y ~ C(k)", coded).predict(coded, "prediction", weights="k")
    close(found[["lower", "upper"]], interval(smf.ols("y ~ C(k)", coded).fit(), coded, coded["k"]))
    found = model.predict(new[:2], "prediction", weights=[1, 0])
    assert list(found["note"]) == ["", "no interval: the weight is not a positive number"]


def test_faulty_weights(data):
    model = fitline.fit("y ~ x", data)
    for weights, message in [
        (0, "above 0"),
        ([1, 2], "300 rows, but there are 2 weights"),
        ("absent", "no column 'absent'"),
        ({"a": 1}, "weights must be a number"),
        (data["w"][::-1], "in another order"),
    ]:
        with pytest.raises(FitlineError, match=message):
            model.predict(data, "prediction", weights=weights)
    with pytest.raises(FitlineError, match="would change nothing"):
        model.predict(data, "confidence", weights=2)


def test_the_command(data, tmp_path):
    data.to_csv(tmp_path / "new.csv", index=False)
    fitline.fit("log(y) ~ x", data).save(tmp_path / "m.json")
    flags = ["--mean", "--interval", "prediction", "--weights", "4"]
    run = command("predict", "m.json", "new.csv", *flags, cwd=tmp_path)
    found, peer = pd.read_csv(io.StringIO(run.stdout)), smf.ols("np.log(y) ~ x", data).fit()
    close(found["prediction"], duan(peer, np.exp, 0.5), 1e-5)
    close(found[["lower", "upper"]], np.exp(interval(peer, data, [4] * 300)))
    assert "estimate its mean" in run.stderr
