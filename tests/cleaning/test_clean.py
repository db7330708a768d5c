import datetime as dt
import json
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import fitline
from fitline import FitlineError
from tests.support import CutSource, close, command, read_json

UNTIDY = """Sales export

id;zip;big;when;price;ok;clock;colour;n;y
1;01234;9007199254740993;13.01.2026;1.200,50 €;true;10:30; red ;1;1,5
2;10115;9007199254740995;14.01.2026;90,00 €;false;11:45;red;?;2
;;;;?;;;;4;
4;99999;9007199254740999;18.01.2026;(5,25 €);true;09:00;blue;3;4
"""
TIDY = """id,zip,big,when,price,ok,clock,colour,n,y
1,01234,9007199254740993,2026-01-13,1200.5,true,10:30,red,1,1.5
2,10115,9007199254740995,2026-01-14,90,false,11:45,red,,2
,,,,,,,,4,
4,99999,9007199254740999,2026-01-18,-5.25,true,09:00,blue,3,4
"""


@pytest.fixture
def untidy(tmp_path):
    (tmp_path / "untidy.csv").write_text(UNTIDY, encoding="cp1252")
    return tmp_path / "untidy.csv"


@pytest.fixture
def table():
    rng, size = np.random.default_rng(1), 120
    numbers = {"a": 1e9 + rng.standard_t(2, size).round(1), "b": rng.poisson(4, size) * 1.0}
    table = pd.DataFrame(numbers | {"g": rng.choice(list("pqr"), size), "y": rng.random(size) ** 9})
    return table.mask(rng.random(table.shape) < 0.1).set_axis(rng.permutation(size) + 500)


def cleaned(*arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", fitline.FitlineWarning)
        result = fitline.clean(*arguments, **options)
    assert {warning.filename for warning in caught} <= {__file__}
    return result, "\n".join(str(warning.message) for warning in caught)


def test_the_auto_mpg_study_is_reproduced(reference, tmp_path):
    study = read_json(reference / "tutorials.json")["auto_mpg"]["computed"]
    steps = "--target mpg --impute median -o filled.csv --labels"
    names = "origin=1:American,2:European,3:Japanese"
    done = command("clean", reference / "data/auto-mpg.csv", *steps.split(), names, cwd=tmp_path)
    assert "93.5 in 6 rows: lines 34, 128, 332, 338, 356 and 376" in done.stderr
    # The study takes its fences from the filled values, so they are a step of their own.
    steps = "filled.csv --target mpg --outliers iqr -o clean.csv"
    done = command("clean", *steps.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "")
    assert "11 rows with horsepower" in done.stderr
    assert "7 rows with acceleration" in done.stderr
    assert len(pd.read_csv(tmp_path / "clean.csv")) == study["rows"]
    test = "--test-size 0.2 --seed 1 --scale minmax --json"
    found = json.loads(command("fit", "clean.csv", "mpg ~ .", *test.split(), cwd=tmp_path).stdout)
    close(found["scaled_coef"]["weight"], study["coef"]["weight"])
    close(found["coef"]["weight"], study["coef_original_units"]["weight"])
    close(found["test"]["r_squared"], study["test"]["r_squared"])


def test_untidy_input_comes_out_tidy_and_never_over_itself(untidy):
    assert command("clean", untidy).stdout == TIDY
    refused = command("clean", untidy, "-o", untidy)
    assert (refused.returncode, untidy.read_text(encoding="cp1252")) == (1, UNTIDY)


def test_identifiers_codes_and_the_target_are_spared(untidy):
    found, notes = cleaned(untidy, "y", impute="mean", scale="minmax", dummies=True)
    plain = fitline.clean(untidy)
    assert plain.dtypes[:6] == [pl.Int64, pl.String, pl.Int64, pl.Date, pl.Float64, pl.Boolean]
    spared = ["id", "zip", "big", "clock", "y"]
    assert_frame_equal(found[spared], plain[spared])
    assert found.row(2, named=True)["when"] == dt.date(2026, 1, 15)
    assert found["ok"].to_list() == [True, False, True, True]
    assert found["colour_red"].to_list() == [1, 1, 0, 0]
    assert found["colour_(missing)"].to_list() == [0, 0, 1, 0]
    assert "id, zip, big and clock" in notes
    assert "'y' stays empty in 1 row: line 6" in notes


def test_a_code_or_a_decimal_in_the_last_row_counts(tmp_path):
    rows = "".join(f"{k + 10_000},{k},{k:03}\n" for k in range(5000))
    (tmp_path / "t.csv").write_text(f"post,x,padded\n{rows}00123,0.5,01.5\n")
    found = fitline.clean(tmp_path / "t.csv")
    assert [found.row(0), found.row(-1)] == [("10000", 0, 0), ("00123", 0.5, 1.5)]


def test_nothing_changes_unless_asked(table):
    found, notes = cleaned(table)
    pd.testing.assert_frame_equal(found, table)
    assert not notes


@pytest.mark.parametrize("impute", [None, "median", "mean", "most_frequent"])
@pytest.mark.parametrize(
    ("scale", "scaler"), [("minmax", MinMaxScaler), ("standard", StandardScaler)]
)
def test_every_step_matches_pandas_and_scikit_learn(table, impute, scale, scaler):
    options = {"impute": impute, "outliers": "iqr", "scale": scale, "dummies": True}
    expected, before, numeric = table.copy(), table.copy(), ["a", "b"]
    if impute:
        expected[numeric] = SimpleImputer(strategy=impute).fit_transform(table[numeric])
        expected["g"] = table.g.fillna(table.g.mode()[0] if impute == "most_frequent" else "z")
    low, high = (table[numeric].quantile(share) for share in (0.25, 0.75))
    far = (table[numeric] - (low + high) / 2).abs() > 2 * (high - low) + 1e-6
    expected = expected[~far.any(axis=1)]
    expected[numeric] = scaler().fit_transform(expected[numeric])
    dummies = pd.get_dummies(expected[["g"]], drop_first=True, dtype=float).mask(expected.g.isna())
    dummies = dummies.rename(columns={"g_z": "g_(missing)"})
    expected = expected.join(dummies)[["a", "b", *dummies, "y"]]
    found = fitline.clean(table, "y", **options)
    pd.testing.assert_frame_equal(found.astype(float), expected, atol=1e-6)
    close(fitline.clean(CutSource(table, 7), "y", **options).to_numpy(), expected, atol=1e-6)
    pd.testing.assert_frame_equal(table, before)


def test_the_target_is_fenced_only_if_named(table):
    assert len(fitline.clean(table[["y"]], "y", outliers="iqr")) == len(table)
    low, high = table.y.quantile([0.25, 0.75])
    kept = table[~(table.y > high + 1.5 * (high - low))]
    pd.testing.assert_frame_equal(fitline.clean(table, "y", outlier_columns="y"), kept)


def test_pandas_types_survive_filling():
    table = pd.DataFrame(
        {
            "size": pd.Categorical(["s", None, "m", "m"], ["s", "m", "l"], ordered=True),
            "grade": pd.Categorical([3, None, 1, 3]),
            "at": pd.to_datetime(["2026-03-01", None, "2026-03-03", "2026-03-02"]),
            "n": pd.array([1, None, 3, 4], "Int16"),
            "f": np.array([0.1, np.nan, 0.3, 0.2], "f4"),
            "ok": pd.array([True, None, False, True], "boolean"),
            "big": [2**60 + 1, 2**60 + 2, 3, 4],
            "wait": pd.to_timedelta([1, None, 2, 3], "h"),
            "lists": [[1], [2], None, []],
            7: [1, 2, 3, 4],
        }
    )
    table["zoned"] = table["at"].dt.tz_localize("Europe/Berlin")
    pd.testing.assert_frame_equal(fitline.clean(table), table)
    fills = {"n": 3, "f": table.f[3], "ok": True}
    expected = table.fillna(fills | {name: table[name][3] for name in ("at", "zoned")})
    for name in ("size", "grade"):
        expected[name] = table[name].cat.add_categories("(missing)").fillna("(missing)")
    pd.testing.assert_frame_equal(fitline.clean(table, impute="median"), expected)
    assert list(fitline.clean(table, dummies="size"))[:2] == ["size_m", "grade"]


def test_polars_and_parquet_types_survive(tmp_path):
    times = pl.Series([1, None, 86_400 * 10**9 + 1]).cast(pl.Datetime("ns", "Asia/Tokyo"))
    table = pl.DataFrame({"at": times, "n": [1, None, 2], "k": [1, None, 3], "x": [1.5, 2, 3]})
    table = table.cast({"k": pl.UInt8})
    table.write_parquet(tmp_path / "t.parquet")
    for data in (table, table.lazy(), tmp_path / "t.parquet"):
        assert_frame_equal(fitline.clean(data), table)
        found = fitline.clean(data, impute="median")
        assert found.schema == {**table.schema, "n": pl.Float64}
        assert found["at"].to_physical().to_list() == [1, 43_200 * 10**9, 86_400 * 10**9 + 1]
        assert found.row(1)[1:] == (1.5, 2, 2)


def test_naming_merging_and_dropping_are_reported():
    rows = {"o": [1, 2, 9, 1], "c": ["red", "Red", "red", "blue"], "junk": [1, 2, 3, 4]}
    found, notes = cleaned(rows, labels={"o": {1: "US", 2: "EU"}}, label_case="merge", drop="junk")
    assert found.rows() == [("US", "red"), ("EU", "red"), ("9", "red"), ("US", "blue")]
    assert "no name in 1 row: row 2" in notes
    assert "spelling in 1 row: row 1" in notes
    assert "1 column: junk" in notes


def test_a_table_of_codes_alone_or_of_no_rows():
    assert fitline.clean({"zip": ["01", "02"]}, impute="mean")["zip"].to_list() == ["01", "02"]
    empty = pl.DataFrame(schema={"x": pl.Float64, "g": pl.String})
    steps = {"impute": "mean", "outliers": "iqr", "scale": "standard", "dummies": True}
    assert fitline.clean(empty, **steps).shape == (0, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "xx"}, "Did you mean 'x'"),
        ({"target": "x", "drop": "x"}, "both dropped and the target"),
        ({"drop": "g", "dummies": "g"}, "'g' is dropped"),
        ({"impute": "zero"}, "median, mean or most_frequent"),
        ({"test_size": 0.2}, "no option 'test_size'"),
        ({"outlier_columns": "g"}, "'g' is not one"),
        ({"dummies": True}, "differ only in letter case"),
        ({"dummies": True, "label_case": "merge"}, "would be called 'g_b'"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(FitlineError, match=message):
        fitline.clean({"x": [1, 2, 3, 4], "g": list("aaAb"), "g_b": [0, 1, 0, 1]}, **options)


def test_a_typo_is_refused_with_nothing_written(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n1,2\n2,4\n3,5O\n4,7\n")
    done = command("clean", "t.csv", "-o", "out.csv", cwd=tmp_path)
    assert "line 4 ('5O')" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_a_totals_row_at_the_top_does_not_shift_a_pandas_frame():
    x, y = [3, 1, 4, 1, 5, 9], [2.5, 7, 1, 8, 2, 8]
    body = pd.DataFrame({"shop": list("abcdef"), "x": x, "y": y}, index=range(1, 7))
    totals = pd.DataFrame({"shop": ["Total"], "x": [sum(x)], "y": [sum(y)]})
    pd.testing.assert_frame_equal(fitline.clean(pd.concat([totals, body])), body)
