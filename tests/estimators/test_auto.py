import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import fitline
from fitline import AutoRegression
from tests.support import close

pytestmark = pytest.mark.filterwarnings("ignore::fitline.FitlineWarning")

EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": (
        "Weights are precisions: repeats add evidence for a term, and weight does not."
    ),
}


def messy(size=300):
    """Noise of 0.3 beside a signal of about 3, so that a good fit explains over 95%."""
    random = np.random.default_rng(0)
    x, shop = random.uniform(-2, 2, size), random.choice(["north", "south", "east"], size)
    kind = random.choice(["a", "b"], size)
    y = x**2 + 5 * (shop == "north") + 3 * (kind == "a") + random.normal(0, 0.3, size)
    X = pd.DataFrame({"x": x, "shop": shop, "kind": pd.Categorical(kind)})
    X["date"] = random.permutation(pd.date_range("2024", periods=size))
    X.loc[::50, "x"] = np.nan
    return X, pd.Series(y, name="sales")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks():
    check_estimator(AutoRegression(), expected_failed_checks=EXPECTED_FAILURES)


def test_it_is_the_fit_of_the_same_table():
    (X, y), weights = messy(), np.linspace(1, 3, 300)
    model = fitline.fit("sales ~ .", X.assign(sales=y), method="auto", weights=weights)
    for frame in (X, pl.from_pandas(X)):
        fitted = AutoRegression().fit(frame, y, sample_weight=weights)
        assert fitted.model_.formula == model.formula
        close(pickle.loads(pickle.dumps(fitted)).predict(frame), model.predict(X).prediction)


def test_in_a_pipeline_under_cross_validation():
    pipeline = clone(make_pipeline(FunctionTransformer(), AutoRegression()))
    assert cross_val_score(pipeline, *messy(), cv=3, error_score="raise").min() > 0.95


def test_every_row_gets_a_number():
    X, y = messy()
    new = X[:4].assign(shop=["west", None, "north", "east"], x=[0, np.nan, 1e9, np.inf])
    assert np.isfinite(AutoRegression().fit(X, y).predict(new)).all()


@pytest.mark.parametrize(
    "names",
    [
        ["y", "Y", "a ~ `b`", "log(x)"],
        ["sales", ".", "(weights)", "pi"],
        ["", " x", "x\n", "1"],
        [3, 2, 1, 0],
    ],
)
def test_names_do_not_matter(names):
    (X, y), weights = messy(), np.linspace(1, 3, 300)
    wanted = AutoRegression().fit(X, y, weights).predict(X)
    X.columns = names
    close(AutoRegression().fit(X, y.rename("a`b ~ c"), weights).predict(X), wanted, 1e-6)


def test_totals_and_codes_are_data():
    X = pd.DataFrame({"g": ["a", "b"] * 20 + ["Total"], "x": [-999, -999, *range(38), 0]})
    X.loc[40, "x"] = X.x.sum()
    y = 2.0 * X.x
    fitted = AutoRegression().fit(X, y)
    assert fitted.model_.n_obs == 41
    close(fitted.predict(X), y, atol=0.01)


def test_time_and_groups_name_columns():
    X, y = messy()
    timed = AutoRegression(time="date").fit(X[["date", "kind"]], y)
    assert str(timed.model_.forecast(1, {"kind": "a"})["date"][0]) == "2024-10-27"
    X["site"] = np.arange(300) % 15
    assert "site" not in AutoRegression(groups="site").fit(X, y + X.site).model_.formula
