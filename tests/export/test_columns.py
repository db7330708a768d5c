"""The exports read cells as `predict` does, and users' text stays text."""

import csv
import datetime as dt
import runpy
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import fitline
from tests.export.runners import agree

ODD = ["it's", 'a"b', "back\\", "\\n", "-- c", "*/", "/*", "two\nlines", "c\r\nd", "%s", "%", "?"]
ODD += [":x", "$1", "$$", "{0}", "{", "'''", '"""', "Zoë", "東京", "a\u2028b", "a\xa0b", ";", "#"]


def fit(formula, columns, **options):
    """Each column's values are repeated, and y is noise."""
    rng = np.random.default_rng(0)
    table = {
        name: [own[at] for at in rng.permutation(240) % len(own)] for name, own in columns.items()
    }
    return fitline.fit(formula, pl.DataFrame(table | {"y": rng.normal(size=240)}), **options)


def test_odd_labels(run):
    model = fit("y ~ g + I(g == '*/')", {"g": ODD})
    agree(run, model, pl.DataFrame({"g": [*ODD, "Zoe\u0308", "two", "its"]}))


def test_odd_names(run):
    names = [*ODD, "select", "data", "fixed", "low", "total_1", "v_1", "coding: rot13"]
    rng = np.random.default_rng(0)
    table = pl.DataFrame({name: rng.uniform(1, 2, 99) for name in ["y\n--", *names]})
    table = table.with_columns(pl.Series("g'\"\n", ["a", "b", "c"] * 33))
    model = fitline.fit("log(`y\n--`) ~ .", table)
    agree(run, model, table[:5], table='my "table"; --')


def test_a_label_with_nul(run):
    model, rows = fit("y ~ g", {"g": ["a", "b", "a\0b"]}), pl.DataFrame({"g": ["a", "b", "ab"]})
    if run.place == "python":
        agree(run, model, pl.DataFrame({"g": ["a", "a\0b"]}))
        return
    with pytest.warns(fitline.FitlineWarning, match="NUL"):
        agree(run, model, rows)


@pytest.mark.parametrize("impute", [None, "median", "most_frequent"])
def test_merged_and_renamed_labels(run, impute):
    columns = {"g": ["Paris", "PARIS", "Köln", "KÖLN", "Straße", "Inc.", "Ωmega", "Na", None]}
    columns |= {"c": [1, 2, 3, None, 2], "t": ["m", "f", "x"]}
    labels = {"c": {1: "one", 2: "more", 3: "more"}, "t": {"m": "man"}}
    model = fit("y ~ g * t + C(c)", columns, label_case="merge", labels=labels, impute=impute)
    cities = ["paris.", "kÖLN", "STRASSE", "inc", "ωMEGA", "na", "NA", "Rome", None, "(missing)"]
    rows = pl.DataFrame({"g": cities}).join(pl.DataFrame({"c": [1, 3, 4, None]}), how="cross")
    agree(run, model, rows.join(pl.DataFrame({"t": ["m", "man", "F"]}), how="cross"))


@pytest.mark.parametrize(
    "cells",
    [
        [0, 4, 40, 5, -3, None, 2**60 + 1, 2**60],
        [0.0, 4.0, 40.0, 0.5, 1e-5, 1e15, -3.0, 4.5, np.nan, 1 / 3],
        ["4", "04", "4.0", "4.00", " 40 ", "00", "0.50", "", "?", "four"],
        [Decimal("4.00"), Decimal("40.00"), Decimal("0.50"), Decimal("0.00")],
    ],
    ids=["integers", "floats", "text", "decimals"],
)
@pytest.mark.parametrize("impute", [None, "median"])
def test_codes(run, cells, impute):
    codes = ["0", "4", "40", "0.5", "0.00001", "1e15", "-3", str(2**60 + 1), repr(1 / 3), None]
    agree(run, fit("y ~ C(c)", {"c": codes}, impute=impute), pl.DataFrame({"c": cells}))


def test_a_categorical_of_numbers(run):
    table = pd.DataFrame({"c": pd.Categorical([4, 6, 8] * 3), "y": np.sin(range(9))})
    agree(run, fitline.fit("y ~ c", table), pl.DataFrame({"c": [4.0, 8.0, 4.5]}))


def test_codes_whose_zeros_matter(run):
    model = fit("y ~ C(c)", {"c": ["7", "007", "1.1", "1.10"]})
    agree(run, model, pl.DataFrame({"c": ["7", "007", "07", "7.0", "1.1", "1.10"]}))


@pytest.mark.parametrize("impute", [None, "median"])
@pytest.mark.parametrize("formula", ["y ~ b", "y ~ C(b)"])
def test_booleans(run, formula, impute):
    model = fit(formula, {"b": [True, False, True, None]}, impute=impute)
    agree(run, model, pl.DataFrame({"b": [True, False, None]}))


@pytest.mark.parametrize("impute", [None, "mean"])
def test_the_fits_own_missing_codes(run, impute):
    columns = {"x": [1, 2, 5, -999], "c": [1, 2, -999], "g": ["a", "b", "lost", "-999", "a"]}
    model = fit("y ~ x + C(c) + g", columns, missing=[-999, "lost"], impute=impute)
    rows = pl.DataFrame({"x": [1, -999, 1, 1], "c": [1, 1, -999, 1], "g": [*"aaa", "lost"]})
    agree(run, model, rows)


@pytest.mark.parametrize("impute", [None, "median"])
def test_dates_as_text(run, impute):
    days = [dt.datetime(2020, 1, 1) + dt.timedelta(hours=77 * n) for n in range(240)]
    model = fit("y ~ d + month(d) + C(weekday(d)) + I(hour(d) + 0)", {"d": days}, impute=impute)
    good = ["2020-02-29", "2020-03-01T05:00", " 2021-12-31 23:59:59.25", "2020-05-01T00:00:00Z"]
    good += ["2020-05-01 01:00:00+02:00", "2020-04-30T23:00:00-0530", "1900-03-01", "", "NA", None]
    bad = ["2021-02-29", "2020-13-01", "2020-00-10", "2020-01-01 25:00", "soon", "2020-ab-01", "7"]
    bad += ["2020-01-01 1.2.3", "2020-01-01 10:00 PST", "2020-01-01 10:00:00.1.2"]
    expected = [model.predict({"d": [own, good[0]]})["prediction"][0] for own in good]
    found = run(model, pl.DataFrame({"d": good + bad}))
    assert_allclose(found, np.array(expected + [None] * len(bad), dtype=float), rtol=1e-9)


@pytest.mark.parametrize("run", ["python", "sqlite"], indirect=True)
@pytest.mark.parametrize("impute", [None, "median"])
def test_numbers_as_text(run, impute):
    """SQLite's own import of a CSV file makes every column text."""
    model = fit("y ~ x", {"x": [1.0, 2.0, 7.0]}, impute=impute)
    agree(run, model, pl.DataFrame({"x": ["3", "-2.5", " 1e3", "", "NA", "?", None]}))
    assert np.isnan(run(model, pl.DataFrame({"x": ["abc", "1,5", "3 kg"]}))).all()


def test_rows_of_a_dict_reader(auto_mpg, tmp_path):
    model = fitline.fit("log(mpg) ~ horsepower + C(cylinders) + origin", auto_mpg, impute="mean")
    model.export(tmp_path / "score.py")
    predict = runpy.run_path(str(tmp_path / "score.py"))["predict"]
    with auto_mpg.open(newline="") as file:
        found = list(map(predict, csv.DictReader(file)))
    assert_allclose(found, model.predict(auto_mpg)["prediction"], rtol=1e-9)
    assert predict({"Horse power": 90, "cylinders": 4, "origin": "USA"}) is None


@pytest.mark.parametrize("gaps", [False, True])
def test_rare_and_unseen_levels_of_an_automatic_model(run, gaps):
    rng, size = np.random.default_rng(0), 600
    g, code = rng.choice(["a", "b", "c"], size).astype(object), rng.choice([10, 20, 30], size)
    day = [dt.date(2020, 1, 1) + dt.timedelta(int(n)) for n in rng.integers(0, 200, size)]
    g[:2], x = ["rare", None if gaps else "a"], np.append(rng.normal(size=size - 1), 500)
    y = 3 * (g == "b") + (code == 20) + np.minimum(x, 3) + [4 * (own.month % 2) for own in day]
    table = pl.DataFrame({"g": list(g), "c": code, "day": day, "x": x})
    table = table.with_columns(y=y + 0.1 * rng.normal(size=size))
    model = fitline.fit("y ~ g + C(c) + month(day) + x", table, method="auto")
    last = table.row(-1, named=True)
    changes = [{"g": "new"}, {"g": "NA"}, {"c": 5}, {"c": None}, {"day": dt.date(2020, 12, 1)}]
    changes += [{"day": None}, {"x": np.inf}, {"x": -1e308}, {"x": np.nan}]
    rows = pl.DataFrame([last | change for change in changes], schema=table.schema)
    agree(run, model, pl.concat([table[:9], rows]))
