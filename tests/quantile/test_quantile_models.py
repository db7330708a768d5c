"""`method="quantile"`: against quantreg (rq.R), and as users meet it."""

import re
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import QuantileRegressor
from sklearn.metrics import mean_pinball_loss
from sklearn.model_selection import KFold, train_test_split

import fitline
from tests.support import close, read_json, values

HERE = Path(__file__).parent
CARS = pd.read_csv(HERE.parent.parent / "examples" / "auto-mpg.csv", na_values="?")
CARS["w"] = CARS.acceleration / 7
NEW = {"weight": 3000, "year": 1978, "acceleration": 15, "origin": "Japan"}


def fit(formula, data, quantile=0.9, **options):
    return fitline.fit(formula, data, method="quantile", quantile=quantile, **options)


def noisy(size):
    """On a binary grid, so that a far origin costs no digit."""
    x, noise, w = np.round(np.random.default_rng(0).normal(size=(3, size)) * 2**14) / 2**14
    return pd.DataFrame({"x": x, "y": x + noise, "w": np.exp(w), "g": np.resize(list("ab"), size)})


@pytest.mark.parametrize("rq", read_json(HERE / "rq.json"), ids=lambda rq: str(rq["quantile"]))
def test_against_quantreg(rq):
    model = fit(rq["formula"], CARS, rq["quantile"], weights="w" if rq["weighted"] else None)
    details, covariance = model.to_dict()["method"], np.array(rq["covariance"])
    close(model.coef, rq["coef"], 1e-10)
    close(details["pinball_loss"], rq["loss"], 1e-10)
    close(details["pseudo_r_squared"], rq["pseudo_r_squared"], 1e-10)
    # R takes 1.5e-8 off each gap between the neighbouring fits.
    close(model.covariance(), covariance, 1e-4)
    close(model.p_value, rq["p_value"], 1e-4, 1e-14)
    close(model.predict(NEW, "confidence").row(0)[:3], rq["interval"], 1e-6)
    *_, first, second = model.coef
    variance = covariance[-2, -2] + covariance[-1, -1] - 2 * covariance[-1, -2]
    close(model.hypothesis(f"{first} = {second}").std_err, variance**0.5, 1e-4)


def test_many_optima_are_noted_and_the_order_of_the_rows_does_not_choose():
    table = pd.DataFrame({"g": list("aaaabbb"), "y": [1, 2, 4, 8, 3, 5, 9]})
    for rows in (table, table[::-1]):
        model = fit("y ~ 0 + g", rows, 0.5)
        close(model.coef, [2, 5])
        assert any("not unique" in note for note in model.notes)
    assert not any("not unique" in note for note in fit("y ~ g", table[1:], 0.5).notes)


@pytest.mark.parametrize(("shift", "scale"), [(1e10, 1), (0, 1e200), (0, 1e-200)])
def test_origins_and_units_do_not_matter(shift, scale):
    table = noisy(300)
    plain, moved = fit("y ~ x", table), fit("y ~ x", table[["x", "y"]] * scale + shift)
    close([moved.coef["x"], moved.std_err["x"]], [plain.coef["x"], plain.std_err["x"]])


def test_how_far_out_a_row_lies_does_not_matter():
    table = noisy(300)
    near, far = (fit("y ~ x", table.assign(y=[y, *table.y[1:]])) for y in (12.5, 1.25e18))
    close([*values(far.coef), *values(far.std_err)], [*values(near.coef), *values(near.std_err)])


def test_a_level_with_one_row_spoils_no_other_standard_error():
    table = noisy(301)
    table.loc[300, "g"] = "lone"
    model = fit("y ~ x + g", table)
    assert [name for name, error in model.std_err.items() if np.isnan(error)] == ["g[T.lone]"]
    close(model.std_err["x"], fit("y ~ x + g", table[:300]).std_err["x"], 0.05)
    lower = model.predict({"x": [0, 0], "g": ["a", "lone"]}, "confidence")["lower"].to_numpy()
    assert np.isnan(lower).tolist() == [False, True]


def test_ratings_get_no_standard_errors():
    model = fit("y ~ g", noisy(2000).round(), 0.5)
    assert np.isnan(values(model.std_err)).all()
    assert any("ties" in note for note in model.notes)


def test_files_and_dask_give_the_fit_of_the_frame(tmp_path):
    table = noisy(20_000).sort_values("y")
    table.to_parquet(tmp_path / "rows.parquet", row_group_size=3000)
    expected = fit("y ~ x + g", table, weights="w")
    for data in (tmp_path / "rows.parquet", dd.from_pandas(table, npartitions=5)):
        model = fit("y ~ x + g", data, weights="w")
        close(model.coef, expected.coef)
        close(model.std_err, expected.std_err)


def test_held_out_rows_are_scored_by_the_pinball_loss():
    def scores(train, test):
        peer = QuantileRegressor(quantile=0.9, alpha=0).fit(train[["x"]], train.y, train.w)
        predicted = peer.predict(test[["x"]])
        loss = mean_pinball_loss(test.y, predicted, alpha=0.9, sample_weight=test.w)
        return loss, np.average(test.y < predicted, weights=test.w)

    table, options = noisy(200), {"method": "quantile", "quantile": 0.9, "weights": "w"}
    test = fitline.fit("y ~ x", table, test_size=0.3, **options).test
    expected = scores(*train_test_split(table, test_size=0.3, random_state=0))
    close([test["pinball_loss"], test["share_below"]], expected)
    folds = list(KFold(3, shuffle=True, random_state=0).split(table))
    each = np.array([scores(table.iloc[train], table.iloc[held]) for train, held in folds])
    found = fitline.cross_validate("y ~ x", table, folds=3, **options)
    close(found.table()[["pinball_loss", "share_below"]], each)
    weights = [table.w.iloc[held].sum() for _, held in folds]
    close(found.pinball_loss, np.average(each[:, 0], weights=weights))
    assert "RMSE" not in str(found)


def test_the_words_are_of_the_percentile(tmp_path):
    analysis = fitline.analyze("y ~ x + g", noisy(300), method="quantile", quantile=0.9)
    assert "the 90th percentile of y is" in analysis.explanation.effects["x"]
    assert not re.search(r"\bmean\b|average|RMSE|(?<!-)R²", str(analysis))
    analysis.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "confidence interval, for the 90th percentile" in page
    assert "prediction interval" not in page
    assert any("its 10th percentile" in note for note in fit("1 / mpg ~ weight", CARS).notes)


def test_a_forecast_has_the_confidence_interval():
    model = fit("y ~ t", noisy(100).assign(t=range(100)), time="t")
    ends = ["prediction", "lower", "upper"]
    close(model.forecast(2)[ends], model.predict({"t": [100, 101]}, "confidence")[ends])


def test_uneven_spread_is_no_finding_but_a_bend_is():
    table, options = noisy(2000), {"method": "quantile", "quantile": 0.9}
    table["uneven"] = (table.y - table.x) * (5 + table.x)
    assert not fitline.analyze("uneven ~ x", table, **options).findings
    bent = fitline.analyze("y ~ x", table.assign(y=table.y + table.x**2), **options)
    assert bent.checks["curvature"].status == "found"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit("mpg ~ weight", CARS, 90), "between 0 and 1"),
        (lambda: fit("mpg ~ weight", CARS, [0.1, 0.9]), "one number"),
        (lambda: fit("mpg ~ weight", CARS, cov="HC3"), "only applies"),
        (lambda: fitline.fit("mpg ~ weight", CARS, quantile=0.9), "only applies"),
        (lambda: fit("mpg ~ weight", CARS).predict(NEW, "prediction"), "no prediction interval"),
        (lambda: fit("mpg ~ weight", CARS).inverse(20), "least squares"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(fitline.FitlineError, match=message):
        call()
