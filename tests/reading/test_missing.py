"""What stands for a missing value, and what only looks as if it did."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fitline
from fitline import FitlineError
from tests.sources.tables import Reading
from tests.support import command

USUAL = [5.5, 9.1, 12.0, 17.3, 21.8, 24.9]


@pytest.mark.parametrize("code", [-999, -99.99, -200, 9999])
@pytest.mark.parametrize("dtype", [str, np.float64, np.float32])
def test_a_code_far_from_the_rest_needs_the_users_say(code, dtype):
    table = {"x": np.array([*USUAL, code]).astype(dtype)}
    with pytest.raises(FitlineError, match=rf"'x' holds {code},.* row 6.*--missing {code}\)"):
        Reading(table)
    assert Reading(table, missing=code)["x"] == [*map(pytest.approx, USUAL), None]
    assert Reading(table, missing="none")["x"][-1] == pytest.approx(code)


@pytest.mark.parametrize(
    "values",
    [
        [199, 299, 349, 399, 499, 999],
        [-999, -640, -120, 80, 300, 710],
        [91, 93, 95, 96, 98, 99],
        [*USUAL, -1000],
        [*USUAL, 5000],
    ],
    ids=str,
)
def test_a_value_that_fits_in_or_is_no_code_is_true(values):
    assert Reading({"x": values})["x"] == values


def test_a_negative_code_among_readings_of_a_wide_range():
    with pytest.raises(FitlineError, match="holds -200"):
        Reading({"x": [2, 150, -200, 640, 1479, -200, 90]})


def test_naming_one_code_leaves_the_next_in_doubt():
    table = {"x": [*USUAL, -999, 9999]}
    with pytest.raises(FitlineError, match="holds 9999"):
        Reading(table, missing=-999)
    assert Reading(table, missing=[-999, 9999])["x"] == [*USUAL, None, None]


@pytest.mark.parametrize(
    ("others", "marker", "is_label"),
    [
        (["female", "male"], "NA", False),
        (["FEMALE", "MALE"], "NA", False),
        (["CA", "NY", "TX"], "NA", False),
        (["low", "high"], "N/A", False),
        (["low", "high"], ":", False),
        (["EU", "AS"], "NA", True),
        (["DE", "ZA", "FR"], "NA", True),
        (["EMEA", "APAC"], "NA", True),
        (["*", "**"], "***", True),
        (["Brick", "Stone"], "None", True),
    ],
    ids=str,
)
def test_a_marker_is_a_label_only_among_others_like_it(others, marker, is_label):
    table = {"g": [marker, *others]}
    assert Reading(table)["g"] == [marker if is_label else None, *others]
    assert Reading(table, missing="none")["g"][0] == marker
    assert Reading(table, missing=marker)["g"][0] is None


def test_mostly_detection_limits_are_refused_and_bands_are_labels():
    with pytest.raises(FitlineError, match=r"not a number.*'<1'"):
        Reading({"x": ["<1"] * 40 + ["2", "3"]})
    for bands in (["<18", "18-65", ">65"] * 2, ["0", "1", "2", "3+"] * 2, ["K", "1", "2"] * 2):
        assert Reading({"x": bands})["x"] == bands


def test_a_model_reads_new_rows_as_it_read_its_own(tmp_path):
    table = {"x": [*USUAL, -999], "g": ["EU", "NA"] * 3 + ["EU"], "y": [1, 4, 2, 6, 5, 9, 3]}
    fitline.fit("y ~ x + g", table, missing=[-999, "?!"]).save(tmp_path / "model.json")
    new = {"x": ["10", "-999", "?!"], "g": "NA"}
    notes = fitline.load(tmp_path / "model.json").predict(new)["note"].to_list()
    assert notes == ["", "x is missing", "x is missing"]


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame])
def test_clean_empties_the_codes_in_stored_columns(library):
    cleaned = fitline.clean(library({"n": [3, 1, 4, 1, 5, 9, -999]}), missing=-999)["n"]
    assert (cleaned.count(), cleaned.sum()) == (6, 23)


def test_the_command_takes_codes_with_a_minus_sign(cases):
    path = cases / "files" / "sentinel_999.csv"
    run = command("fit", path, "y ~ x", "--missing", "-999", "--missing", "***")
    assert run.returncode == 0
    assert "no value for x" in run.stderr


@pytest.mark.parametrize("code", ["-999.25", "9.96921e+36", "-3.4028235e+38", "-9.99e33", "-1111"])
def test_the_fill_values_of_instruments_and_grids(code):
    table = {"x": [code, *map(str, USUAL), code]}
    with pytest.raises(FitlineError, match="far from its other values") as refusal:
        Reading(table)
    advised = re.search(r"--missing (\S+)\)", str(refusal.value))[1]
    assert Reading(table, missing=advised)["x"] == [None, *USUAL, None]


def test_the_masses_of_stars_are_no_fill_values():
    masses = [1.9e30, 2.2e30, 1.6e30, 4.1e30, 2.5e30, 3.3e30, 2.8e30, 1.2e30, 1.5e32]
    assert Reading({"kg": masses})["kg"] == masses
