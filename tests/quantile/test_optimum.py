"""The solver on hard rows, against the linear program as HiGHS solves it."""

import numpy as np
import pytest
from scipy import optimize, sparse
from sklearn import linear_model
from sklearn.utils.estimator_checks import check_estimator

import fitline
from fitline.problem import quantile_search
from tests.support import close


def hard_rows(size):
    random = np.random.default_rng(size)
    X, noise = random.normal(size=(size, 3)), random.normal(size=size)
    whole, rising = random.integers(0, 4, (size, 3)) * 1.0, np.sort(random.random(size))
    level = np.minimum(random.zipf(1.7, size), 70)
    dummies = sparse.csr_array(np.eye(71)[level][:, 2:])
    return {
        "heavy tails": (random.standard_cauchy((size, 2)), random.standard_cauchy(size), None),
        "weights": (X, X[:, 0] + noise, np.exp(2 * X[:, 1]) * (rising > 0.1)),
        "mostly zero": (X, np.maximum(0, noise - 0.5), None),
        "whole numbers": (whole, np.round(whole @ [0.5, 1, 0.2] + noise), None),
        "rare levels": (dummies, level % 5 + noise * (1 + level % 3 * 30), None),
        "sorted and uneven": (rising[:, None], np.exp(6 * rising) * noise, None),
        "dependent": (np.column_stack([X, X[:, 0] + X[:, 1]]), X[:, 0] + noise, None),
    }


def least_loss(X, y, weights, tau):
    """The dual's maximum."""
    rows = sparse.hstack([np.ones((len(y), 1)), sparse.csr_array(X)]).T
    bounds = np.outer(np.ones(len(y)) if weights is None else weights, [tau - 1, tau])
    return -optimize.linprog(-y, A_eq=rows, b_eq=np.zeros(rows.shape[0]), bounds=bounds).fun


def loss(model, X, y, weights, tau):
    residuals = y - model.predict(X)
    return np.sum(residuals * (tau - (residuals < 0)) * (1 if weights is None else weights))


@pytest.mark.parametrize("tau", [0.002, 0.5, 0.9])
@pytest.mark.parametrize("size", [30, 7000])
@pytest.mark.parametrize("name", hard_rows(2))
def test_the_least_loss_is_reached(name, size, tau):
    X, y, weights = hard_rows(size)[name]
    model = fitline.QuantileRegressor(quantile=tau, alpha=0).fit(X, y, weights)
    close(loss(model, X, y, weights, tau), least_loss(X, y, weights, tau), 1e-10, 1e-10)


@pytest.mark.parametrize("name", ["weights", "whole numbers", "sorted and uneven"])
def test_a_band_that_is_too_narrow_is_widened(name, monkeypatch):
    monkeypatch.setattr(quantile_search, "_REACH", 0.05)
    X, y, weights = hard_rows(7000)[name]
    model = fitline.QuantileRegressor(quantile=0.3, alpha=0).fit(X, y, weights)
    close(loss(model, X, y, weights, 0.3), least_loss(X, y, weights, 0.3), 1e-10)


@pytest.mark.parametrize("name", ["heavy tails", "mostly zero"])
def test_few_rows_are_kept(name, monkeypatch):
    sizes, solve = [], quantile_search.optimal_vertices

    def watched(program, *rest):
        sizes.append(len(program))
        return solve(program, *rest)

    monkeypatch.setattr(quantile_search, "optimal_vertices", watched)
    fitline.QuantileRegressor(alpha=0).fit(*hard_rows(150_000)[name])
    assert max(sizes) < 45_000


@pytest.mark.parametrize("kind", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("shape", [(80, 5), (12, 30)])
@pytest.mark.parametrize("options", [{}, {"alpha": 0.1}, {"alpha": 0.03, "fit_intercept": False}])
def test_the_penalty_is_scikit_learns(options, shape, kind):
    random = np.random.default_rng(0)
    X, weights = random.normal(1, 1, shape), random.uniform(0.2, 3, shape[0])
    y = 3 * X[:, 0] + random.normal(size=len(X))
    ours, theirs = (
        home.QuantileRegressor(quantile=0.7, **options).fit(kind(X), y, weights)
        for home in (fitline, linear_model)
    )
    close([ours.intercept_, *ours.coef_], [theirs.intercept_, *theirs.coef_], atol=1e-10)
    assert ((ours.coef_ == 0) == (theirs.coef_ == 0)).all()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks():
    assert isinstance(fitline.QuantileRegressor(), linear_model.QuantileRegressor)
    check_estimator(fitline.QuantileRegressor())
