"""Dask frames in the estimators, on Dask's default scheduler."""

import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model

import fitline
from tests.support import close

dd = pytest.importorskip("dask.dataframe", reason="needs the extra 'dask'")


@pytest.fixture(scope="module")
def tables():
    """A merge gives each partition's rows in another order every time it is computed."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"k": rng.integers(0, 12, 4000), "x": rng.normal(size=4000)})
    table = table.assign(y=2 * table["x"] + rng.normal(size=4000), w=rng.uniform(1, 2, 4000))
    keys = dd.from_pandas(pd.DataFrame({"k": range(12), "q": list("abcdefghijkl")}), 8)
    return table, dd.from_pandas(table, 8).merge(keys, on="k", broadcast=False)


@pytest.mark.parametrize("name", ["LinearRegression", "Ridge"])
def test_x_and_y_of_a_merged_frame_stay_paired(tables, name):
    (X, y, w), (lazy_X, lazy_y, lazy_w) = ((t[["x", "k"]], t["y"], t["w"]) for t in tables)
    theirs = getattr(linear_model, name)().fit(X, y, w)
    ours = getattr(fitline, name)().fit(lazy_X, lazy_y, lazy_w)
    close(ours.coef_, theirs.coef_)
    close(ours.score(lazy_X, lazy_y, lazy_w), theirs.score(X, y, w))
    assert list(ours.feature_names_in_) == ["x", "k"]


def test_what_cannot_be_paired_or_used_is_refused(tables):
    table, lazy = tables
    with pytest.raises(fitline.FitlineError, match="Dask series of its frame"):
        fitline.LinearRegression().fit(lazy[["x"]], table["y"])
    with pytest.raises(fitline.FitlineError, match="Column 'q' is not numeric"):
        fitline.LinearRegression().fit(lazy[["q"]], lazy["y"])


@pytest.mark.parametrize("constant", [3, 0.1])
@pytest.mark.parametrize(("error", "expected"), [(0, 1), (1, 0)])
def test_a_constant_target_scores_one_if_it_is_met_and_otherwise_zero(constant, error, expected):
    """The convention of scikit-learn's `r2_score`. A mean of tenths is not exactly a tenth."""
    table = pd.DataFrame({"x": np.arange(50.0), "y": constant, "w": np.linspace(0.3, 2, 50)})
    fit = fitline.LinearRegression().fit(table[["x"]], table["y"] + error)
    lazy = dd.from_pandas(table, 3)
    assert fit.score(lazy[["x"]], lazy["y"], lazy["w"]) == expected
