import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import check_estimator

from fitline import PolynomialRegression
from tests.support import close, read_json


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks():
    check_estimator(PolynomialRegression())


def test_terms_are_those_of_polynomial_features():
    random = np.random.default_rng(0)
    X, y, weights = random.normal(size=(90, 3)), random.normal(size=90), random.uniform(size=90)
    features = PolynomialFeatures(3, include_bias=False).fit(X)
    theirs = LinearRegression().fit(features.transform(X), y, weights)
    ours = PolynomialRegression(3).fit(X, y, weights)
    close(ours.powers_, features.powers_)
    close([ours.intercept_, *ours.coef_], [theirs.intercept_, *theirs.coef_])
    close(ours.predict(X + 1), theirs.predict(features.transform(X + 1)))


def test_high_degrees_are_exact(reference):
    sine = read_json(reference / "tutorials.json")["noisy_sine"]
    X, y = np.array(sine["x"])[:, None], np.array(sine["y"])
    for degree, exact in sine["computed"]["exact"]["degrees"].items():
        model = PolynomialRegression(int(degree)).fit(X, y)
        close(np.sqrt(np.mean((model.predict(X) - y) ** 2)), exact["rmse"])
        close([model.intercept_, *model.coef_], exact["coef"], 1e-8)


def test_years_flags_and_an_automatic_degree():
    years, flag = np.arange(1950, 2030), np.arange(80) % 2
    y = (years - 1990.0) ** 3 + 5 * flag
    model = PolynomialRegression("auto").fit(np.column_stack([years, flag]), y)
    assert model.degree_ == 3
    close(model.predict([[2040, 1]]), [50**3 + 5])
