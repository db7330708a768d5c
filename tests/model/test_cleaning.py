"""The cleaning options of `fit`, against pandas and scikit-learn."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import fitline
from fitline import FitlineError, FitlineWarning
from fitline.model import learned_cleaning
from tests.support import CutSource, close, command, read_json

SCALERS = {"minmax": MinMaxScaler, "standard": StandardScaler}
EVERYTHING = {"impute": "median", "outliers": "iqr", "scale": "minmax", "test_size": 0.25}


@pytest.fixture
def table():
    rng, size = np.random.default_rng(3), 200
    table = pd.DataFrame(
        {
            "a": rng.standard_t(2, size).round(1),
            "b": rng.lognormal(3, 0.6, size).round(),
            "flag": (rng.random(size) < 0.1) * 1.0,
            "g": rng.choice(["p", "q", "r"], size, p=[0.2, 0.5, 0.3]),
        }
    )
    table["y"] = table.a + 0.1 * table.b + (table.g == "q") + rng.standard_t(2, size)
    for name in ("a", "b", "g", "y"):
        table.loc[rng.choice(size, 12), name] = None
    return table


def by_peers(table, impute, scale):
    train, test = train_test_split(table.dropna(subset="y"), test_size=0.25, random_state=7)
    imputer = SimpleImputer(strategy=impute).fit(train[["a", "b", "flag"]])
    # "z" stands for the level of the gaps, which comes last.
    label = train.g.mode()[0] if impute == "most_frequent" else "z"
    fills = dict(zip(["a", "b", "flag"], imputer.statistics_, strict=True), g=label)
    numbers = train[["a", "b"]]
    low, high = numbers.quantile(0.25), numbers.quantile(0.75)
    reach = 1.5 * (high - low) + 1e-9
    train = train[~((numbers < low - reach) | (numbers > high + reach)).any(axis=1)]
    train, test = train.fillna(fills), test.fillna(fills)
    X, X_test = (pd.get_dummies(t.drop(columns="y"), drop_first=True) * 1.0 for t in (train, test))
    plain = LinearRegression().fit(X, train.y)
    scaled = LinearRegression().fit(SCALERS[scale]().fit_transform(X), train.y)
    scored = {"train": (train.y, plain.predict(X)), "test": (test.y, plain.predict(X_test))}
    return plain, scaled, scored


@pytest.mark.parametrize("block", [7, 1000])
@pytest.mark.parametrize("scale", SCALERS)
@pytest.mark.parametrize("impute", ["median", "mean", "most_frequent"])
def test_the_whole_recipe_matches_scikit_learn(table, impute, scale, block):
    options = EVERYTHING | {"impute": impute, "scale": scale, "seed": 7}
    found = fitline.fit("y ~ .", CutSource(table, block), **options).to_dict()
    plain, scaled, scored = by_peers(table, impute, scale)
    close(found["coef"], [plain.intercept_, *plain.coef_])
    close(found["scaled_coef"], [scaled.intercept_, *scaled.coef_])
    for rows, pair in scored.items():
        assert found[rows]["n_obs"] == len(pair[0])
        close(found[rows]["r_squared"], metrics.r2_score(*pair))
        close(found[rows]["mae"], metrics.mean_absolute_error(*pair))
        close(found[rows]["mse"], metrics.mean_squared_error(*pair))
        close(found[rows]["rmse"], metrics.root_mean_squared_error(*pair))


@pytest.mark.parametrize("test_size", [0.1, 0.3, 1 / 3, 0.55, 17])
@pytest.mark.parametrize("seed", [0, 42, 2**32 - 1])
def test_the_split_is_that_of_the_complete_rows(table, test_size, seed):
    rows = table.dropna(subset=["a", "y"])
    train, _ = train_test_split(rows, test_size=test_size, random_state=seed)
    found = fitline.fit("y ~ a", table, test_size=test_size, seed=seed)
    close(found.to_dict()["coef"], np.polyfit(train.a, train.y, 1)[::-1])


@pytest.mark.parametrize("impute", ["median", "mean", "most_frequent"])
@pytest.mark.parametrize("formula", ["y ~ .", "y ~ scale(a) + poly(b, 2) + g"])
def test_changing_the_test_rows_changes_nothing_learned(table, impute, formula):
    _, test = train_test_split(table.dropna(subset="y"), test_size=0.25, random_state=0)
    changed = table.copy()
    changed.loc[test.index, ["a", "b", "flag", "g", "y"]] = [1e6, np.nan, 5.0, "Q", -1234.5]
    changed.loc[test.index[:9], "g"] = "new"
    options = EVERYTHING | {"impute": impute, "label_case": "merge"}
    models = [fitline.fit(formula, rows, **options) for rows in (table, changed)]
    before, after = (model.to_dict() for model in models)
    for key in ("coef", "std_err", "scaled_coef", "train"):
        assert before[key] == after[key]
    assert before["test"] != after["test"]
    new = table.assign(b=table.b * 3)
    pd.testing.assert_frame_equal(*(pd.DataFrame(model.predict(new)) for model in models))


def test_cleaning_is_saved_and_noted_and_no_row_is_lost_at_prediction(table, tmp_path):
    coded = table.assign(g=table.g.map({"p": 1, "q": 2, "r": 3}))
    labels = {"g": {1: "p", 2: "q", 3: "r"}}
    model = fitline.fit("y ~ a + g", coded, impute="median", outliers="iqr", labels=labels)
    model.save(tmp_path / "model.json")
    (tmp_path / "new.csv").write_text("a,g\n?,1\n1000,3\n0,\n0,r\n")
    done = command("predict", "model.json", "new.csv", "--json", cwd=tmp_path)
    rows, coef = json.loads(done.stdout), model.to_dict()["coef"]
    median = table.dropna(subset="y").a.median()
    effects = [
        median * coef["a"],
        1000 * coef["a"] + coef["g[T.r]"],
        coef["g[T.(missing)]"],
        coef["g[T.r]"],
    ]
    close([row["prediction"] for row in rows], coef["Intercept"] + np.array(effects))
    assert f"{median:g}" in rows[0]["note"]
    assert "outside" in rows[1]["note"]
    assert "'(missing)'" in rows[2]["note"]
    assert rows[3]["note"] is None


def test_nothing_is_filled_or_fenced_unless_asked(table):
    assert fitline.fit("y ~ .", table).to_dict()["n_obs"] == len(table.dropna())


def test_the_response_flags_codes_and_mostly_constant_columns_have_no_fences():
    rows = {
        "y": [1, 2, 3, 4, 5, 6, 7, 900],
        "flag": [0, 0, 0, 1, 0, 0, 0, 1],
        "rare": [5, 5, 80, 5, 5, 5, 5, 5],
        "code": [1, 2, 1, 2, 99, 99, 1, 1],
    }
    formula = "y ~ flag + rare + C(code)"
    assert fitline.fit(formula, rows, outliers="iqr").to_dict()["n_obs"] == 8
    with pytest.warns(FitlineWarning, match="1 row with y outside -2.5 to 11.5: row 7"):
        fitline.fit(formula, rows, outlier_columns="y")
    with pytest.raises(FitlineError, match="'code' is not one"):
        fitline.fit(formula, rows, outlier_columns="code")


def test_weights_are_never_filled(table):
    rows = table.dropna().assign(w=1.0)
    rows.iloc[:5, -1] = np.nan
    found = fitline.fit("y ~ a", rows, weights="w", impute="mean").to_dict()
    assert found["n_obs"] == len(rows) - 5


def test_letter_case_must_be_settled():
    rows = {"g": ["red", "Red", "red", "blue", "blue", "RED"], "y": [1, 2, 3, 7, 9, 6]}
    with pytest.raises(FitlineError, match="--label-case merge"):
        fitline.fit("y ~ g", rows)
    merged = fitline.fit("y ~ g", rows, label_case="merge").to_dict()["coef"]
    assert merged == pytest.approx({"Intercept": 8, "g[T.red]": -5})
    assert len(fitline.fit("y ~ g", rows, label_case="keep").to_dict()["coef"]) == 4


def test_too_many_values_have_no_most_frequent(table, monkeypatch):
    monkeypatch.setattr(learned_cleaning, "_MOST_COUNTED", 20)
    with pytest.raises(FitlineError, match=r"'a' has more than 20 .* median"):
        fitline.fit("y ~ a", CutSource(table, 50), impute="most_frequent")


def test_the_boston_study(reference):
    study = read_json(reference / "tutorials.json")["boston"]["computed"]
    found = fitline.fit("MEDV ~ LSTAT + RM", reference / "data/boston.csv", test_size=0.2, seed=5)
    for rows in ("train", "test"):
        close([found.to_dict()[rows][key] for key in study[rows]], study[rows])


@pytest.mark.parametrize("twin", ["north.", "ｎｏｒｔｈ"])
def test_labels_that_differ_in_width_or_a_full_stop_are_like_those_in_another_case(twin):
    table = {"g": ["north", "north", twin, "south", "south"], "y": [1, 2, 6, 10, 20]}
    with pytest.raises(fitline.FitlineError, match="width or a final full stop"):
        fitline.fit("y ~ g", table)
    model = fitline.fit("y ~ g", table, label_case="merge")
    assert model.coef == pytest.approx({"Intercept": 3, "g[T.south]": 12})
    assert model.predict({"g": twin})["prediction"][0] == pytest.approx(3)


@pytest.mark.parametrize(
    ("name", "values", "is_left_out"),
    [
        ("No", [1, 2, 3, 4, 5, 6, 7], True),
        ("#", [0, 1, 3, 4, 5, 7, 8], True),
        ("id", [4, 1, 7, 2, 6, 3, 5], True),
        ("NO", [12, 40, 7, 33, 25, 9, 18], False),
        ("id", [1, 1, 2, 2, 3, 3, 4], False),
        ("week", [1, 2, 3, 4, 5, 6, 7], False),
    ],
)
def test_the_dot_leaves_out_what_numbers_the_rows(name, values, is_left_out):
    table = {name: values, "x": [3, 1, 4, 1, 5, 9, 2], "y": [2, 7, 1, 8, 2, 8, 1]}
    model = fitline.fit("y ~ .", table)
    assert len(model.coef) == (2 if is_left_out else 3)
    assert any("numbers the rows" in note for note in model.notes) == is_left_out


def test_true_is_no_test_size(table):
    with pytest.raises(FitlineError, match="test_size must be a share"):
        fitline.fit("y ~ a", table, test_size=True)
