import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression
from sklearn.utils.estimator_checks import check_estimator

from fitline import FitlineError, GradientDescentRegressor
from tests.support import close

RNG = np.random.default_rng(0)
X = RNG.normal([3, 0, 200], [1, 0.01, 500], (200, 3))
Y = X @ [1, 300, 0.01] + 7 + RNG.normal(size=200)
WEIGHTS = RNG.integers(0, 4, 200)


def test_check_estimator():
    check_estimator(GradientDescentRegressor(), on_skip=None)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("mode", ["batch", "mini-batch", "stochastic"])
def test_agrees_with_least_squares(mode, intercept, form):
    ours = GradientDescentRegressor(mode=mode, fit_intercept=intercept).fit(form(X), Y, WEIGHTS)
    peer = LinearRegression(fit_intercept=intercept, tol=1e-16).fit(X, Y, WEIGHTS)
    assert ours.converged_
    close(ours.predict(X), peer.predict(X), 0, 1e-8 if mode == "batch" else 0.1)
    close(ours.loss_curve_[-1], np.average((ours.predict(X) - Y) ** 2, weights=WEIGHTS))


def test_failure_is_told():
    with pytest.warns(ConvergenceWarning):
        assert not GradientDescentRegressor(max_iter=2).fit(X, Y).converged_
    with pytest.raises(FitlineError, match="diverges"):
        GradientDescentRegressor(learning_rate=0.01, scale="none").fit(X, Y)
