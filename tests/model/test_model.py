"""The rules of "never silently wrong", as a user of `Model` meets them."""

import copy
import dataclasses
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf

import fitline
from tests.support import close, values


@pytest.fixture(scope="module")
def cars(auto_mpg):
    return pd.read_csv(auto_mpg, na_values="?").dropna()


@pytest.fixture(scope="module")
def model(cars):
    return fitline.fit("mpg ~ weight + log(horsepower) + origin", cars)


def test_the_example_accounts_for_every_row_and_column(auto_mpg, cars):
    with pytest.warns(fitline.FitlineWarning) as caught:
        model = fitline.fit("mpg ~ .", auto_mpg)
    assert [str(warning.message) for warning in caught] == model.notes
    assert caught[0].filename == __file__
    assert "'name'" in model.notes[0]
    assert "lines 34, 128, 332, 338, 356 and 376" in model.notes[1]
    peer = smf.ols(model.formula, cars).fit()
    close(model.coef, peer.params[list(model.coef)])


def test_each_doubtful_prediction_has_its_note(model):
    new = pd.DataFrame(
        {
            " Origin": ["USA", "USA", "Mars", "usa", None, "USA", "USA"],
            "WEIGHT": [3000, 9000, 3000, 3000, np.nan, 3000, np.inf],
            "horsepower": [100, 100, 100, 100, 100, -1, 100],
        },
        index=list("abcdefg"),
    )
    found = model.predict(new, "prediction")
    assert found.index.equals(new.index)
    assert list(found) == ["prediction", "lower", "upper", "note"]
    assert found["upper"].notna().tolist() == [True, True] + [False] * 5
    assert found["note"].tolist() == [
        "",
        "weight is outside the training range (1613 to 5140)",
        "origin had no level 'Mars' in training",
        "origin had no level 'usa' in training, only 'USA'",
        "weight is missing; origin is missing",
        "horsepower is outside the training range (46 to 230); "
        "a term is undefined for these values",
        "weight is infinite",
    ]


def test_results_come_in_the_users_own_kind_of_table(model, cars):
    assert isinstance(model.table(), pd.DataFrame)
    assert isinstance(fitline.fit("mpg ~ weight", cars.to_dict("list")).table(), pl.DataFrame)
    assert len(model.predict({"weight": 3000, "horsepower": 90, "origin": "USA"})) == 1
    assert len(model.predict(cars[:0], "confidence")) == 0
    close(fitline.fit("mpg ~ 1", cars).predict(cars[:3])["prediction"], [cars["mpg"].mean()] * 3)


def test_pandas_needs_no_pyarrow():
    script = """
import sys; sys.modules["pyarrow"] = None
import pandas as pd, fitline
table = pd.DataFrame({"y": [1.0, 2, 4, 3, 7], "x": [1, 2, 3, 4, 5], "g": list("ababa")})
analysis = fitline.analyze("y ~ x + g", table)
print(type(analysis.model.predict(table)).__module__, len(analysis.rows()), len(analysis.anova()))
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.startswith("pandas")
    assert run.stdout.endswith(" 5 3\n")


def test_a_model_is_immutable_and_can_be_copied(model):
    model.coef["weight"] = 0
    model.to_dict()["rows"].append(1)
    assert model.coef["weight"] != 0
    assert model.to_dict()["rows"] == []
    with pytest.raises(dataclasses.FrozenInstanceError):
        model.extra = 1
    for twin in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert twin.to_dict() == model.to_dict()


@pytest.mark.parametrize(
    "formula",
    [
        "mpg ~ year + year^2 + year^3 + weight",
        "mpg ~ weight * origin",
        "mpg ~ 0 + origin + log(weight)",
    ],
)
def test_the_equation_reproduces_the_fit(cars, formula):
    model = fitline.fit(formula, cars)
    columns = {name: cars[name].to_numpy() for name in cars} | {"log": np.log}
    columns["year"] = columns["year"].astype(float)
    computed = eval(model.equation.partition(" = ")[2], columns)
    close(computed, model.predict(cars)["prediction"], 0, 1e-4)


def test_the_equation_defines_what_was_learned(cars):
    first, second = fitline.fit("mpg ~ scale(weight)", cars).equation.split("\n")
    assert first.endswith("* scale(weight)")
    scaled = eval(second.partition(" = ")[2], {"weight": cars["weight"]})
    close(scaled, (cars["weight"] - cars["weight"].mean()) / cars["weight"].std(), atol=1e-12)


@pytest.mark.parametrize(
    ("response", "forward"),
    [
        ("log(mpg)", np.log),
        ("log10(mpg + 1)", lambda y: np.log10(y + 1)),
        ("sqrt(mpg)", np.sqrt),
        ("I(3 - mpg / 2)", lambda y: 3 - y / 2),
    ],
)
def test_a_transformed_response_comes_back_on_its_own_scale(cars, response, forward):
    model = fitline.fit(f"{response} ~ weight", cars)
    peer = smf.ols("z ~ weight", cars.assign(z=forward(cars["mpg"]))).fit()
    found = model.predict(cars, "prediction")
    close(forward(found["prediction"]), peer.fittedvalues)
    ends = np.sort(forward(found[["lower", "upper"]].to_numpy()), axis=1)
    close(ends, peer.get_prediction().conf_int(obs=True))
    assert ("median" in model.notes[-1]) == (response[0] != "I")


def test_a_categoricals_own_first_level_is_the_baseline(cars):
    ordered = pd.Categorical(cars["origin"], ["Unused", "USA", "Japan", "Europe"])
    model = fitline.fit("mpg ~ origin", cars.assign(origin=ordered))
    assert list(model.coef) == ["Intercept", "origin[T.Japan]", "origin[T.Europe]"]
    close(model.coef["Intercept"], cars.loc[cars["origin"] == "USA", "mpg"].mean())


def test_a_row_that_breaks_a_dependency_gets_no_prediction(cars):
    table = cars.assign(kg=cars["weight"] * 0.45359237, fixed=1e-9)
    model = fitline.fit("mpg ~ weight + kg + fixed", table)
    assert model.aliased == ["kg", "fixed"]
    assert "kg = 0.453592 * weight" in model.notes[0]
    new = {
        "weight": [3000, 3000, 3000],
        "kg": [1360.77711, 1361, 1360.77711],
        "fixed": [1e-9, 1e-9, 2e-9],
    }
    expected = smf.ols("mpg ~ weight", cars).fit().params @ [1, 3000]
    close(model.predict(new)["prediction"], [expected, None, None])


def test_an_aliased_column_inside_an_interaction(cars):
    table = cars.assign(twice=2 * cars["year"] + 7)
    model = fitline.fit("mpg ~ year + twice * weight", table)
    peer = smf.ols("mpg ~ year + weight + twice:weight", table).fit()
    assert model.aliased == ["twice"]
    close(np.delete(values(model.coef), 2), peer.params, 1e-7)
    close(np.delete(values(model.std_err), 2), peer.bse, 1e-6)


def test_an_empty_cell_is_not_estimable(cars):
    model = fitline.fit("mpg ~ origin * C(cylinders)", cars)
    found = model.predict({"origin": ["USA", "Japan"], "cylinders": [8, 8]})["prediction"]
    close(found, [cars.loc[cars["cylinders"] == 8, "mpg"].mean(), None])


def test_nested_categories_with_many_levels():
    rng = np.random.default_rng(0)
    town = rng.integers(0, 400, 200_000)
    data = {"town": town, "county": town // 20, "x": rng.normal(size=len(town))}
    data["y"] = np.sin(town) + 2 * data["x"] + rng.normal(size=len(town))
    model = fitline.fit("y ~ x + C(county) + C(town)", data)
    within = pd.DataFrame(data).groupby("town")[["x", "y"]].transform(lambda c: c - c.mean())
    assert len(model.aliased) == 19
    assert model.to_dict()["method"]["route"] == "refined"
    close(model.coef["x"], within["x"] @ within["y"] / (within["x"] @ within["x"]), 1e-12)


def test_a_difference_of_timestamps_is_seen_to_be_a_dependency():
    rng = np.random.default_rng(0)
    start, length = 1.7e9 + rng.uniform(0, 100, 50), rng.uniform(0, 9, 50)
    data = {"y": rng.normal(size=50), "start": start, "length": length, "end": start + length}
    assert fitline.fit("y ~ .", data).aliased == ["end"]


def test_an_exact_fit_has_no_p_values():
    x = np.arange(30) / 10
    model = fitline.line(x, 0.3 * x)
    assert (model.intercept, model.sigma, model.r_squared, model.f) == (0, 0, 1, None)
    assert np.isnan(values(model.p_value)).all()
    assert "exact" in model.predict([1], "prediction")["note"][0]


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        ({"x": [1, 2, np.inf], "y": [1, 2, 3]}, {}, r"'x' is infinite in row 2 \(inf\)"),
        ({"x": [None, None], "y": [1, 2]}, {}, "No rows are left.*no value for x"),
        ({"x": [], "y": []}, {}, "no rows"),
        ({"x": [1], "y": [1]}, {}, "1 row cannot identify 2 coefficients"),
        ({"x": [1, 2], "y": [1, 2]}, {"wieghts": "x"}, "Did you mean weights"),
        ({"x": [1, 2], "y": [1, 2]}, {"weights": [1]}, "differ in length"),
        ({"x": [1, 2], "y": [1, 2]}, {"level": 95}, "between 0 and 1"),
        ({"x": ["a", "A", "b"], "y": [1, 2, 3]}, {}, "letter case"),
    ],
)
def test_refusals(data, options, words):
    with pytest.raises(fitline.FitlineError, match=words):
        fitline.fit("y ~ x", data, **options)


def test_names_stay_text():
    name = "</td><b>$x$\x1b[31m"
    model = fitline.fit("y ~ .", {"y": [1, 3, 2, 5], name: [1, 2, 3, 4]})
    assert "\x1b" not in str(model)
    assert "<b>" not in model._repr_html_()
    assert "&lt;/td&gt;&lt;b&gt;" in model._repr_html_()


def test_a_line_predicts_from_plain_numbers():
    line = fitline.line([[1], [2], [3], [4], [5]] * np.ones(1), (2, 4, 5, 4, 5))
    assert line.predict(3) == pytest.approx(4)
    with pytest.warns(fitline.FitlineWarning, match=r"outside the training range \(1 to 5\)"):
        close(line.predict([8, 0]), [7, 2.2])
    assert fitline.line([1, 2], [2, 5], intercept=False, weights=[4, 1]).slope == 18 / 8
    with pytest.raises(fitline.FitlineError, match="no single slope"):
        _ = fitline.line([1, 2, 3, 4], [1, 4, 9, 17], degree=2).slope


def test_the_dot_passes_over_row_names_and_empty_columns(tmp_path):
    (tmp_path / "t.csv").write_text(
        ",^x$,*,comment,y\n1,1,5,,2\n2,?,3,,1\n3,4,1,,5\n4,2,2,,4\n5,7,1,,9\n"
    )
    model = fitline.fit("y ~ .", tmp_path / "t.csv")
    assert (list(model.coef), model.n_obs) == (["Intercept", "^x$", "*"], 4)
    assert model.notes[1] == "Left out column 'comment': it is empty."


def test_weights_as_a_sequence(cars):
    weights = 1 / cars["weight"]
    analysis = fitline.analyze("mpg ~ weight", cars, weights=weights)
    close(analysis.model.std_err, smf.wls("mpg ~ weight", cars, weights=weights).fit().bse)
    assert analysis.rows().index.equals(cars.index)
    assert analysis.findings[0].remedy.call.endswith("data, weights=weights)")
    with pytest.raises(fitline.FitlineError, match="indexes"):
        fitline.fit("mpg ~ weight", cars, weights=weights.sort_values())


def test_text_with_a_label_for_most_rows_is_pointed_out(cars):
    assert "is it an identifier" in fitline.fit("mpg ~ name", cars).notes[0]


def test_a_fill_value_is_not_taken_for_an_exact_fit():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 30))
    data = {"a": a, "b": b, "y": a + b + noise}
    for column in data.values():
        column[0] = 3e20
    with pytest.raises(fitline.FitlineError, match="3e\\+20, which dwarfs"):
        fitline.fit("y ~ a + b", data)


def test_times_too_fine_to_keep_are_pointed_out():
    moments = pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(30), "us")
    assert "only about 2 digits" in fitline.line(moments, np.arange(30.0)).notes[0]


def test_the_dot_passes_over_a_saved_index():
    data = {"x": [1, 2, 4, 3], "y": [1, 3, 2, 5], "__index_level_0__": [0, 1, 2, 3]}
    assert list(fitline.fit("y ~ .", data).coef) == ["Intercept", "x"]
