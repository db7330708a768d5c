import numpy as np
import pytest
from scipy import stats

import fitline
from tests.support import close

FORMULA = "y ~ a * b + x + z"


@pytest.fixture(scope="module")
def model(unbalanced):
    return fitline.fit(FORMULA, unbalanced, weights="w")


@pytest.mark.parametrize(
    ("hypothesis", "key"),
    [
        ("2*x - z + a[T.q]:b[T.w] = 1", "hypothesis"),
        ("x + a[q]:b[w]/2 = (1+Z)/2", "hypothesis"),
        (["a[T.q] = a[T.r]", "Intercept + 10*x = 9"], "hypothesis_joint"),
        ("q - r, `Intercept` = 9 - 1e1*x, 2*r = 2*q", "hypothesis_joint"),
    ],
)
def test_agrees_with_car(model, from_r, hypothesis, key):
    test = model.hypothesis(hypothesis)
    close([test.f, test.p_value], from_r[key], rtol=1e-8)


def test_follows_the_models_errors_after_saving(unbalanced, from_r, tmp_path):
    fitline.fit(FORMULA, unbalanced, weights="w", cov="HC3").save(tmp_path / "m.json")
    test = fitline.load(tmp_path / "m.json").hypothesis(["q = r", "x = z"])
    close([test.f, test.p_value], from_r["hypothesis_hc3"], rtol=1e-8)


def test_with_an_empty_cell(unbalanced, from_r):
    model = fitline.fit("y ~ a * gappy + x", unbalanced, weights="w")
    test = model.hypothesis("q = r")
    close([test.f, test.p_value], from_r["hypothesis_empty_cell"], rtol=1e-8)
    with pytest.raises(fitline.FitlineError, match="cannot identify"):
        model.hypothesis(f"{model.aliased[0]} = 0")


def test_the_estimate_is_the_left_side_less_the_right(model):
    test, names = model.hypothesis("x = z + 1", level=0.9), list(model.coef)
    weights = np.array([(name == "x") - (name == "z") for name in names])
    estimate = model.coef["x"] - model.coef["z"] - 1
    std_err = np.sqrt(weights @ model.covariance() @ weights)
    ends = stats.t.interval(0.9, model.df_resid, estimate, std_err)
    close([test.estimate, test.std_err, test.lower, test.upper], [estimate, std_err, *ends])
    assert "x = z + 1" in str(test)
    assert test.to_dict()["hypothesis"] == list(test.table().index)


def test_powers_far_from_the_origin_are_tested_accurately(unbalanced):
    data = unbalanced.assign(year=unbalanced.x + 1e5)
    test = fitline.fit("y ~ z + year + year^2 + year^3", data).hypothesis(
        "year = year^2 = year^3 = 0"
    )
    nested = fitline.f_test(fitline.fit("y ~ z", data), fitline.fit("y ~ z + poly(x, 3)", data))
    assert test.df_num == 3
    close(test.f, nested.statistic, rtol=1e-6)


@pytest.mark.parametrize(
    ("hypothesis", "words"),
    [
        ("xx = z", "Did you mean 'x'"),
        ("x * z = 0", "not linear"),
        ("x / z = 2", "not linear"),
        ("x = ", "Cannot read"),
        ("x z", "Cannot read"),
        ("x > 0", "no coefficient"),
        ("x = x", "says nothing"),
        (["x = 0", "2*x = 1"], "contradicts"),
        ([], "must be text"),
    ],
)
def test_refusals(model, hypothesis, words):
    with pytest.raises(fitline.FitlineError, match=words):
        model.hypothesis(hypothesis)


def test_a_method_with_no_errors_is_refused(unbalanced):
    with pytest.raises(fitline.FitlineError, match="No hypothesis can be tested"):
        fitline.fit("y ~ x + z", unbalanced, method="ridge", alpha=1).hypothesis("x = z")
