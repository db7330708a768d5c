"""Filling and fencing invent nothing."""

import numpy as np
import pandas as pd
import pytest

import fitline

pytestmark = pytest.mark.filterwarnings("ignore::fitline.FitlineWarning")


def pools(labels=("good", "poor")):
    """The mean of y is 2 and 5 for the labels, and 11 for the gaps."""
    return pd.DataFrame({"g": [*labels, None] * 10, "y": np.tile([1.0, 4, 10, 3, 6, 12], 5)})


def test_a_filled_flag_gets_no_fences(cases):
    path, options = cases / "statistics" / "impute_fences_flag.csv", {"outliers": "iqr"}
    model = fitline.fit("cost ~ age + smoker", path, impute="mean", **options)
    assert (model.n_obs, model.coef["smoker"]) == (100, pytest.approx(8.7403988))
    assert len(fitline.clean(path, "cost", impute="mean", **options)) == 100


@pytest.mark.parametrize("impute", ["mean", "median"])
def test_fences_come_from_observed_values_and_spare_filled_ones(impute):
    # The observed quartiles are 3.5 and 8.5, and the mean is beyond the fences.
    x = [*range(1, 11), 1000, *[np.nan] * 8]
    table, options = pd.DataFrame({"x": x, "y": np.arange(19) % 4}), {"outliers": "iqr"}
    assert fitline.fit("y ~ x", table, impute=impute, **options).n_obs == 18
    kept = fitline.clean(table, "y", impute=impute, **options).index
    assert set(table.index) - set(kept) == {10}


def test_any_two_values_make_a_flag():
    # The third quartile is 1.25, and its fence 1.625.
    table = {"sex": [1] * 6 + [2] * 2, "y": [1, 2, 3, 4, 5, 6, 7, 9]}
    assert fitline.fit("y ~ sex", table, outliers="iqr").n_obs == 8
    assert fitline.explore(table).to_dict()["columns"]["sex"]["fences"] is None


@pytest.mark.parametrize(
    ("labels", "term", "gap"),
    [
        (("good", "poor"), "g", "(missing)"),
        (("(Missing)", "poor"), "g", "((missing))"),
        (("(missing)", "((missing))"), "g", "(((missing)))"),
        ((4, 10), "C(g)", "(missing)"),
    ],
)
def test_gaps_are_the_last_level(labels, term, gap, tmp_path):
    table = pools(labels)
    fitline.fit(f"y ~ {term}", table, impute="median").save(tmp_path / "model.json")
    model = fitline.load(tmp_path / "model.json")
    assert list(model.coef)[-1] == f"{term}[T.{gap}]"
    assert list(model.predict(table[:3])["prediction"]) == pytest.approx([2, 5, 11])


def test_most_frequent_fills_with_a_label():
    model = fitline.fit("y ~ g", pools(), impute="most_frequent")
    assert model.coef == pytest.approx({"Intercept": 6.5, "g[T.poor]": -1.5})


def test_a_gap_with_no_level_to_go_to_is_the_commonest_label():
    complete = pools().dropna().assign(x=np.arange(20) % 3)
    far_out = pd.DataFrame({"g": [None], "y": [1.0], "x": [12]})
    for table in (complete, pd.concat([complete, far_out])):
        model = fitline.fit("y ~ g + x", table, impute="mean", outliers="iqr")
        found = model.predict(pd.DataFrame({"g": [None, "good"], "x": 1}))
        assert found.prediction[0] == found.prediction[1]
        assert found.note[0] == "g is missing and was imputed as 'good'"


@pytest.mark.parametrize("options", [{}, {"method": "ridge", "alpha": 3}])
def test_folds_treat_gaps_as_a_last_label(options):
    found = fitline.cross_validate("y ~ g", pools(), impute="mean", **options)
    assert found.rmse == pytest.approx(
        fitline.cross_validate("y ~ g", pools().fillna("z"), **options).rmse
    )


def test_clean_adds_the_level_to_a_categorical_and_to_dummies():
    table = pools().astype({"g": pd.CategoricalDtype(["poor", "good"], ordered=True)})
    filled = fitline.clean(table, impute="median").g
    assert list(filled[:3]) == ["good", "poor", "(missing)"]
    assert list(filled.cat.categories) == ["poor", "good", "(missing)"]
    coded = fitline.clean(pools(), impute="median", dummies=True)
    assert list(coded) == ["g_poor", "g_(missing)", "y"]
