import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import fitline


@pytest.fixture(scope="module")
def cars(auto_mpg):
    return pd.read_csv(auto_mpg, na_values="?").dropna()


def effects(formula, data):
    return fitline.analyze(formula, data).explanation.effects


def test_a_slope_in_its_own_units_with_its_interval(cars):
    peer = smf.ols("mpg ~ weight + origin", cars).fit()
    found = effects("mpg ~ weight + origin", cars)
    slope, (low, high) = -1000 * peer.params["weight"], -1000 * peer.conf_int().loc["weight"]
    assert found["weight"] == (
        f"For each rise of 1000 in weight, mpg is {slope:.3g} lower "
        f"(95% interval {high:.3g} to {low:.3g})."
    )
    assert (
        f"whose origin is Europe, mpg is {peer.params['origin[T.Japan]']:.3g} higher"
        in found["origin"]
    )
    assert list(found) == ["weight", "origin"]


def test_logs_are_percentages(cars):
    power = smf.ols("np.log(mpg) ~ np.log(weight)", cars).fit().params.iloc[1]
    sentence = effects("log(mpg) ~ log(weight)", cars)["weight"]
    assert f"each 10% rise in weight, mpg is {100 * (1 - 1.1**power):.3g}% lower" in sentence


def test_a_polynomial_is_told_as_a_whole_in_any_basis(cars):
    found = effects("mpg ~ weight + weight^2", cars)
    assert found == effects("mpg ~ poly(weight, 2)", cars)
    peer = smf.ols("mpg ~ weight + I(weight**2)", cars).fit()
    drop = -np.diff(peer.predict(pd.DataFrame({"weight": [2200.0, 2800.0]})))[0]
    assert f"from 2200 to 2800, mpg is {drop:.3g} lower" in found["weight"]


def test_an_interaction_is_told_at_each_level(cars):
    japanese = smf.ols("mpg ~ weight", cars[cars["origin"] == "Japan"]).fit().params["weight"]
    sentence = effects("mpg ~ weight * origin", cars)["weight"]
    assert sentence.startswith("The effect of weight depends on origin")
    assert f"{-1000 * japanese:.3g} lower" in sentence.split(";")[1]


def test_what_cannot_be_separated_gets_no_number(cases):
    explanation = fitline.analyze("y ~ x + da + db + dc", cases / "dummy_trap.csv").explanation
    assert list(explanation.effects) == ["x"]
    assert explanation.ranking.endswith("The data cannot tell apart the effects of db, dc and da.")


def test_noise_is_not_ranked():
    data = dict(zip("yab", np.random.default_rng(0).normal(size=(3, 50)), strict=True))
    assert "could be chance" in fitline.analyze("y ~ .", data).explanation.ranking


def test_dates_are_per_day():
    days = pd.date_range("2024-01-01", periods=300)
    sentence = effects("y ~ day", {"day": days, "y": np.arange(300) * 2.5})["day"]
    assert "each day later in day, y is 2.5 higher" in sentence


def test_the_error_and_the_caveat(cars):
    peer = smf.ols("mpg ~ weight + year", cars).fit()
    text = str(fitline.analyze("mpg ~ weight + year", cars).explanation)
    left_out = np.sqrt(np.mean(peer.get_influence().resid_press ** 2))
    assert f"off by about {left_out:.2g}" in text
    assert f"{peer.rsquared:.0%} of the variation" in text
    assert "need not be causes" in text


def test_a_line_is_a_line_however_it_is_written(cars):
    assert effects("mpg ~ I(weight / 1000)", cars) == effects("mpg ~ weight", cars)
    assert effects("mpg ~ poly(weight, 1)", cars) == effects("mpg ~ weight", cars)


def test_steps_stay_within_the_data():
    moments = pd.date_range("2024-01-01", periods=20, freq="s")
    assert (
        "each second later in t, y is 2 higher"
        in effects("y ~ t", {"t": moments, "y": np.arange(20) * 2})["t"]
    )


def test_a_penalised_fit_with_more_columns_than_rows():
    rng = np.random.default_rng(0)
    data = {f"x{j}": rng.normal(size=50) for j in range(300)}
    analysis = fitline.analyze(
        "y ~ .", data | {"y": 5 * data["x7"] + rng.normal(size=50)}, method="lasso", alpha=0.5
    )
    assert analysis.explanation.ranking == "The predictor that matters most is x7."
    expected = analysis.model.coef["x7"] * data["x7"].std()
    assert analysis.standardized_coef["x7"] == pytest.approx(
        expected / (analysis.rows()["fitted"] + analysis.rows()["residual"]).std(ddof=0)
    )
