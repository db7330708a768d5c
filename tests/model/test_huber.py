import numpy as np
import pytest
import statsmodels.api as sm

import fitline
from fitline.methods import huber
from fitline.problem import reweighting
from tests.support import CutSource, close, read_json


@pytest.mark.parametrize("kept_cells", [0, 10**6])
def test_stackloss_agrees_with_rlm(reference, monkeypatch, kept_cells):
    monkeypatch.setattr(reweighting, "_KEPT_CELLS", kept_cells)
    case = read_json(reference / "r" / "stackloss.json")
    path, expected = reference / case["data"], case["huber"]
    model = fitline.fit(case["formula"], CutSource(path, 7), method="huber")
    details = model.to_dict()["method"]
    close(model.coef, expected["coef"], 1e-8)
    close(details["scale"], expected["scale"], 1e-8)
    actual = np.add(case["fitted"], case["residuals"])
    residuals = actual - model.predict(path)["prediction"].to_numpy()
    close(huber.huber_weights(residuals, details["scale"]), expected["weights"], 1e-8)
    assert details["n_downweighted"] == 3


@pytest.mark.parametrize("outlier", [50, 1e12])
def test_weights_levels_and_gross_outliers(outlier):
    random = np.random.default_rng(0)
    x, w, flag = random.normal(size=60), random.uniform(0.5, 2, 60), np.arange(60) % 2
    y = 1 + 2 * x + flag + random.standard_t(3, 60)
    X, roots = np.column_stack([np.ones(60), x, flag]), np.sqrt(w)
    # Beyond the threshold, how far out a row lies makes no difference.
    y[5] = 50
    peer = sm.RLM(y * roots, X * roots[:, None]).fit(conv="coefs", tol=1e-12, maxiter=500)
    y[5] = outlier
    data = {"x": x, "g": flag, "y": y, "w": w}
    model = fitline.fit("y ~ x + C(g) + I(2 * x)", data, method="huber", weights="w")
    close(model.coef, [*peer.params, np.nan], 1e-5)


@pytest.mark.parametrize("spoiled", [0, 3])
def test_rows_exactly_on_a_line(spoiled):
    x = np.arange(20.0)
    y = 0.1 + 0.7 * x
    y[8 : 8 + spoiled] += 30
    line = fitline.line(x, y, method="huber")
    close([line.intercept, line.slope], [0.1, 0.7])
    assert line.to_dict()["method"]["n_downweighted"] == spoiled


def test_a_mostly_zero_response_gives_zero_and_says_why():
    random = np.random.default_rng(0)
    x = random.normal(size=500)
    with pytest.warns(fitline.FitlineWarning, match="exactly on the fit"):
        line = fitline.line(x, (random.uniform(size=500) > 0.75) * np.exp(x), method="huber")
    assert (line.intercept, line.slope) == (0, 0)


@pytest.mark.parametrize("kept_cells", [0, 10**6])
def test_many_rows_with_skewed_errors_that_grow_down_the_table(monkeypatch, kept_cells):
    monkeypatch.setattr(reweighting, "_KEPT_CELLS", kept_cells)
    random = np.random.default_rng(0)
    x = random.normal(size=20_000)
    y = 1 + 2 * x + random.lognormal(size=20_000) * np.linspace(0.01, 3, 20_000)
    scale = lambda _, residuals: np.median(np.abs(residuals)) / 0.6745  # noqa: E731
    peer = sm.RLM(y, sm.add_constant(x)).fit(conv="coefs", tol=1e-13, maxiter=500, scale_est=scale)
    close(fitline.fit("y ~ x", {"x": x, "y": y}, method="huber").coef, peer.params, 1e-8)
