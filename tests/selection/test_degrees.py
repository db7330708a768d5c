import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold
from sklearn.preprocessing import PolynomialFeatures

import fitline
from tests.support import CutSource, close, read_json, values


def test_the_noisy_sine_is_exact_at_every_degree(reference):
    sine = read_json(reference / "tutorials.json")["noisy_sine"]
    x, y = np.array(sine["x"]), np.array(sine["y"])
    sweep = fitline.sweep_degrees("y ~ x", CutSource({"x": x, "y": y}, 7))
    for degree, exact in sine["computed"]["exact"]["degrees"].items():
        close(sweep.train_rmse[int(degree) - 1], exact["rmse"], 1e-12)
    assert (np.diff(sweep.train_rmse) <= 0).all()
    for degree in (1, 3, 15):
        errors = np.empty(40)
        for train, test in KFold(10, shuffle=True, random_state=0).split(x):
            errors[test] = y[test] - np.polynomial.Chebyshev.fit(x[train], y[train], degree)(
                x[test]
            )
        close(sweep.cv_rmse[degree - 1], np.sqrt(np.mean(errors**2)), 1e-8)
        close(
            sweep.curves(x + 0.01)[degree - 1], np.polynomial.Chebyshev.fit(x, y, degree)(x + 0.01)
        )
    assert sweep.degree == 3
    assert list(fitline.line(x, y, "auto").coef) == ["Intercept", "x", "I(x ** 2)", "I(x ** 3)"]


@pytest.mark.parametrize("options", [{"weights": "w"}, {"impute": "median"}, {"split": "time"}])
def test_each_degree_is_that_degrees_own_cross_validation(table, options):
    formula = "y ~ a * h + gappy + g"
    sweep = fitline.sweep_degrees(formula, table, max_degree=3, folds=2, **options)
    for degree in (1, 2):
        alone = fitline.cross_validate(formula, table, degree=degree, folds=2, **options)
        close(sweep.cv_rmse[degree - 1], alone.rmse, 1e-8)


def test_a_degree_adds_every_power_and_product(table):
    features = PolynomialFeatures(3).fit_transform(table[["a", "w"]] - [50, 0])
    expected = LinearRegression(tol=1e-15).fit(features, table.y).predict(features)
    model = fitline.fit("y ~ a + w", table, degree=3)
    close(model.predict(table).prediction, expected)
    assert len(values(model.coef)) == 10


def test_the_recommendation_is_the_lowest_within_a_standard_error(auto_mpg):
    sweep = fitline.sweep_degrees("mpg ~ horsepower", auto_mpg)
    limit = sweep.cv_rmse.min() + sweep.cv_rmse_se[sweep.best - 1]
    assert sweep.cv_rmse[0] > limit >= sweep.cv_rmse[1]
    assert sweep.best > sweep.degree == 2
    model = fitline.fit("mpg ~ horsepower", auto_mpg, degree="auto")
    assert model.formula == "mpg ~ horsepower + I(horsepower ** 2)"
    assert "optimistic" in model.notes[-1]


def test_test_rows_play_no_part_in_the_choice(table):
    from sklearn.model_selection import train_test_split

    train = train_test_split(table, test_size=0.3, random_state=0)[0].sort_index()
    split = fitline.sweep_degrees("y ~ b", table, test_size=0.3, max_degree=4)
    close(split.cv_rmse, fitline.sweep_degrees("y ~ b", train, max_degree=4).cv_rmse)


def test_few_rows_or_values_end_the_sweep():
    few = fitline.sweep_degrees("y ~ x", {"x": [1, 2, 3, 4, 5], "y": [2, 4, 5, 4, 5]})
    assert few.degrees.tolist() == [1, 2, 3, 4]
    assert np.isnan(few.cv_rmse).tolist() == [False, False, False, True]
    x = np.arange(60) % 3 + 2020
    assert fitline.sweep_degrees("y ~ x", {"x": x, "y": np.sin(np.arange(60))}).degrees[-1] == 2


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ a + a^2", {"degree": 3}, "already a power"),
        ("y ~ h", {"degree": "auto"}, "numeric predictor"),
        ("y ~ a + b + w + day", {"degree": 30}, "past the limit"),
        ("y ~ a", {"degree": 2.5}, "whole number"),
        ("y ~ a", {"degree": "auto", "method": "ridge"}, "least squares only"),
        ("y ~ a", {"folds": 5}, "cross_validate"),
    ],
)
def test_refusals(table, formula, options, message):
    with pytest.raises(fitline.FitlineError, match=message):
        fitline.fit(formula, table, **options)
