"""The grid of alphas reaches the best one."""

import numpy as np
import pandas as pd
import pytest

import fitline

FORMULA = "price ~ size + year + year^2"
each_penalty = pytest.mark.parametrize("method", ["lasso", "ridge", "elasticnet"])


@pytest.fixture(scope="module")
def prices(cases):
    return pd.read_csv(cases / "statistics" / "lasso_grid_end.csv")


@each_penalty
def test_a_curve_in_years_is_found(prices, method):
    model = fitline.fit(FORMULA, prices, method=method)
    before, after = model.predict({"size": [100, 100], "year": [2006, 2012]})["prediction"]
    assert after - before == pytest.approx(-3.58, abs=0.1)
    path = fitline.penalty_path(FORMULA, prices, method)
    assert path.alphas[-1] < path.alpha < path.alphas[0]


def test_each_fold_extends_its_own_grid(prices):
    lasso = fitline.cross_validate(FORMULA, prices, method="lasso", folds=3)
    assert lasso.rmse < 1.01 * fitline.cross_validate(FORMULA, prices, folds=3).rmse


@each_penalty
def test_a_dip_inside_the_first_grid_does_not_end_the_search(method):
    # Among the useless columns a strong penalty wins, until the curve enters far beyond it.
    rng = np.random.default_rng(1)
    table = {f"x{k}": rng.normal(size=120) for k in range(10)} | {"t": rng.uniform(-1, 1, 120)}
    table["y"] = table["x0"] + 5 * table["t"] ** 2 + rng.normal(0, 0.5, 120)
    table["t"] = table["t"] + 2000
    path = fitline.penalty_path("y ~ . + t^2", table, method)
    assert path.cv_rmse.min() < 1.02 * fitline.cross_validate("y ~ . + t^2", table).rmse


def test_a_given_grid_stays(prices):
    path = fitline.penalty_path(FORMULA, prices, alphas=[1, 10])
    assert (list(path.alphas), path.alpha) == ([10, 1], 1)
