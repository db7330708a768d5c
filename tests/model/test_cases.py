"""The small tables in tests/cases, each an instance of a fault reported against other tools."""

from pathlib import Path

import pandas as pd
import pytest

import fitline
from tests.support import close, read_json

FOLDER = Path(__file__).parent.parent / "cases"
CASES = {case["name"]: case for case in read_json(FOLDER / "cases.json")}
FIGURES = ["n_obs", "df_resid", "sigma", "r_squared", "adj_r_squared"]
FIGURES += ["r_squared_centered", "r_squared_uncentered"]


def fitted(name, **options):
    case = CASES[name]
    return fitline.fit(
        case["formula"], FOLDER / case["file"], weights=case.get("weights"), **options
    )


@pytest.mark.parametrize("name", [n for n in CASES if "refusal_names" in CASES[n]["expect"]])
def test_refusals(name):
    with pytest.raises(fitline.FitlineError) as refusal:
        fitted(name)
    for word in CASES[name]["expect"]["refusal_names"]:
        assert word in str(refusal.value)


@pytest.mark.parametrize("name", [n for n in CASES if "coef" in CASES[n]["expect"]])
def test_figures_before_and_after_saving(name, tmp_path):
    case, model = CASES[name], fitted(name)
    expect, tolerance = case["expect"], {"rtol": case["rtol"], "atol": case.get("atol", 0)}
    model.save(tmp_path / "model.json")
    loaded = fitline.load(tmp_path / "model.json")
    assert loaded.to_dict() == model.to_dict()
    assert str(loaded) == str(model)
    found = model.to_dict()
    assert found["aliased"] == expect.get("aliased", [])
    for key in {"coef", "std_err"} & expect.keys():
        estimated = {t.casefold(): v for t, v in found[key].items() if t not in found["aliased"]}
        assert list(estimated) == [term.casefold() for term in expect[key]]
        close(estimated, expect[key], **tolerance)
    for key in expect.keys() & FIGURES:
        close(found[key], expect[key], **tolerance)
    if expect.get("no_p_values"):
        assert set(found["p_value"].values()) == {None}
        assert any("undefined" in note for note in found["notes"])
    if "predictions" in expect:
        predicted = loaded.predict(FOLDER / case["new_file"], "prediction")
        close(predicted["prediction"], expect["predictions"], **tolerance)
    if "prediction_interval_95" in expect:
        close(predicted["lower", "upper"], expect["prediction_interval_95"], **tolerance)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("dummy_trap", "dc is not estimable: in every row, dc = Intercept - da - db"),
        ("missing_rows", "lines 4, 7 and 11"),
        ("zero_weights", "with weight zero"),
        ("constant_response", "y is constant"),
        ("no_intercept", "R² is uncentred"),
        ("saturated", "no degrees of freedom"),
    ],
)
def test_notes(name, words):
    assert words in " ".join(fitted(name).notes)


def test_unseen_level_is_named():
    notes = fitted("unseen_level").predict(FOLDER / "unseen_level_new.csv")["note"].to_list()
    assert notes == ["", "g had no level 'z' in training", ""]


def test_weighted_prediction_interval_needs_the_weight():
    with pytest.raises(fitline.FitlineError, match="Add the column 'w'"):
        fitted("weighted_interval").predict({"x": [1]}, "prediction")


def test_float32_columns():
    table = pd.read_csv(FOLDER / "single_precision.csv").astype("float32")
    close(fitline.fit("y ~ a + b", table).coef, CASES["single_precision"]["expect"]["coef"])


@pytest.mark.parametrize("square", ["x^2", "x**2", "I(x**2)", "I(x^2)"])
def test_every_spelling_of_a_square(square):
    model = fitline.fit(f"y ~ x + {square}", FOLDER / "caret_power.csv")
    assert model.coef == pytest.approx(CASES["caret_power"]["expect"]["coef"], rel=1e-9)


def test_saved_model_holds_no_rows(tmp_path):
    fitted("saved_model").save(tmp_path / "model.json")
    saved, table = (tmp_path / "model.json").read_text(), pd.read_csv(FOLDER / "saved_model.csv")
    assert '"format_version": 2' in saved
    assert not any(str(text) in saved for text in table["note"].dropna())
    assert sum(f" {value}," in saved for value in table["y"]) <= 2


def test_leverage_one():
    model = fitted("leverage_one", cov="HC3")
    close(model.std_err, CASES["leverage_one"]["expect"]["std_err_hc3"])
    assert "line 16 has leverage 1" in " ".join(model.notes)
    found = model.predict({"x": [3, 3], "g": ["a", "c"]}, "confidence")
    assert found["lower"].is_null().to_list() == [False, True]


def test_two_clusters():
    found = fitted("two_clusters", cluster="site").to_dict()
    assert {*found["std_err"].values(), *found["p_value"].values(), found["f"]} == {None}
    assert "rests on a single cluster of site" in " ".join(found["notes"])
