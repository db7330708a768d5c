"""Using the fits: keys, tables, notes, prediction, saving, plots and the command."""

import datetime as dt
import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fitline
from fitline import FitlineError, FitlineWarning
from fitline.model.saving import load_content
from fitline.model.saving.schema import state_from
from tests.grouped.test_agreement import awkward, table
from tests.support import CutSource, close, command

DAYS = [dt.date(2020, 1, 9), dt.date(2020, 11, 1), dt.date(2021, 1, 1)]


def keyed_by(values, dtype=None):
    data = table(len(values))
    return data.with_columns(g=pl.Series(values, dtype=dtype).gather(data["g"]))


@pytest.mark.parametrize(
    ("ordered", "dtype"),
    [
        ([-3, 2, 10], pl.Int16),
        ([2**60, 2**60 + 1, 2**60 + 2], pl.Int64),
        ([0.5, 2.0, 10.25], pl.Float64),
        ([False, True], pl.Boolean),
        (DAYS, pl.Date),
        (["Bath", "Leeds", "York"], pl.String),
        (["Jan", "Feb", "Apr"], pl.String),
        (["low", "mid", "high"], pl.Enum(["low", "none", "mid", "high"])),
    ],
)
def test_groups_keep_their_type_and_order(ordered, dtype, tmp_path):
    data = keyed_by(ordered[::-1], dtype)
    fits = fitline.fit_by("y ~ x", data, by="g")
    assert fits.table()["g"].dtype == fits.summary()["g"].dtype == dtype
    fits.save(tmp_path / "fits.json")
    data.write_parquet(tmp_path / "data.parquet")
    others = [
        fitline.fit_by("y ~ x", d, by="g") for d in (tmp_path / "data.parquet", CutSource(data, 9))
    ]
    expected = fitline.fit("y ~ x", data.filter(pl.col("g") == ordered[0]))
    for each in (fits, fitline.load(tmp_path / "fits.json"), *others):
        assert list(each) == each.summary()["g"].to_list() == ordered
        close(each[ordered[0]].coef, expected.coef)
        close(each.predict(data)["prediction"], fits.predict(data)["prediction"])


def test_pandas_in_pandas_out():
    frame = table(3).to_pandas()
    frame["g"] = pd.Categorical(frame["g"], categories=[2, 0, 1])
    fits = fitline.fit_by("y ~ x", frame, by="g")
    assert list(fits) == [2, 0, 1]
    assert fits.table()["g"].dtype == frame["g"].dtype
    assert list(fits.table()) == ["g", "term", "coef", "std_err", "t", "p_value", "lower", "upper"]
    assert fits.predict(frame[5:]).index.equals(frame.index[5:])


def test_several_columns_and_rows_with_no_group():
    data = table(2, 90).with_columns(c=pl.when(pl.int_range(pl.len()) != 4).then("c"))
    with pytest.warns(FitlineWarning, match="Left out 1 row with no value for c: row 4"):
        fits = fitline.fit_by("y ~ x", data, by=["c", "g"])
    assert list(fits) == [(c, g) for c in "abc" for g in (0, 1)]
    assert fits.summary()["n_obs"].sum() == 179
    own = fitline.fit("y ~ x", data.filter(c="b", g=1))
    close(fits["b", 1].coef, own.coef)
    new = {"c": ["b", "b", None, "d"], "g": [1, 5, 1, 0], "x": 5}
    predicted = fits.predict(new, "prediction")
    close(predicted.row(0)[:3], own.predict({"x": 5}, "prediction").row(0)[:3])
    assert predicted["prediction"].null_count() == 3
    assert predicted["note"].to_list()[1:3] == [
        "there was no c 'b' with g '5' in training",
        "c is missing",
    ]


def test_groups_with_no_fit_are_told_and_predict_nothing():
    with pytest.warns(FitlineWarning) as caught:
        fits = fitline.fit_by("y ~ x + z", awkward(), by="g")
    told = " ".join(str(warning.message) for warning in caught)
    assert "No fit for the 62 rows of 3 groups: 6, 11 and 14" in told
    assert "Left out 3 rows with no value for x, in 1 group: 5" in told
    assert "8: z is not estimable" in told
    assert (len(fits), 14 in fits, fits.get(14), len(fits.summary())) == (13, False, None, 16)
    with pytest.raises(FitlineError, match="2 rows cannot identify 3 coefficients"):
        fits[14]
    with pytest.raises(KeyError, match="There is no group '99'"):
        fits[99]
    prediction, note = fits.predict({"g": 14, "x": 1, "z": 1}).row(0)
    assert prediction is None
    assert "cannot identify" in note
    assert "no fit" in str(fits)
    assert json.loads(json.dumps(fits.to_dict(), allow_nan=False))["groups"][14]["coef"] == {}


@pytest.mark.parametrize("formula", ["log(y) ~ x + c", "I(y > 45) ~ x"])
@pytest.mark.parametrize("options", [{}, {"weights": "w"}])
def test_new_rows_get_their_groups_notes(formula, options):
    data = table(2)
    new = pl.DataFrame({"x": [5, 50, None, np.inf, 5], "c": list("abcaq"), "w": 2.0}, strict=False)
    fits = fitline.fit_by(formula, data, by="g", **options)
    found = fits.predict(new.with_columns(g=1), "prediction")
    expected = fitline.fit(formula, data.filter(g=1), **options).predict(new, "prediction")
    close(found.drop("note"), expected.drop("note"))
    assert found["note"].equals(expected["note"])


def test_cautions_about_errors_reach_the_summary():
    fits = fitline.fit_by("log(y) ~ x", table(2), by="g", cluster="k", cov="HC1")
    caution = "With only 8 clusters, clustered standard errors tend to be too small."
    assert fits.summary()["note"].to_list() == [caution] * 2
    assert f"In every group: {caution}" in fits.notes


def test_labels_letter_case_and_clashing_names():
    data = keyed_by(["Leeds", "leeds", "York"])
    with pytest.raises(FitlineError, match="letter case"):
        fitline.fit_by("y ~ x", data, by="g")
    merged = fitline.fit_by("y ~ x", data, by="g", label_case="merge")
    assert merged["LEEDS"].n_obs == 80
    assert merged.predict({"g": "YORK", "x": 5})["prediction"].null_count() == 0
    coded = table(2).rename({"g": "term"})
    named = fitline.fit_by("y ~ x", coded, by="term", labels={"term": {0: "spring", 1: "autumn"}})
    assert named.table()["term_group"].unique().sort().to_list() == ["autumn", "spring"]
    assert named.predict(coded)["prediction"].null_count() == 0


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x + g", {}, "single value of 'g'"),
        ("y ~ x", {"cluster": "g"}, "single value of 'g'"),
        ("y ~ x", {"by": "gg"}, "no column 'gg'"),
        ("y ~ x", {"by": []}, "name of a column"),
        ("y ~ x", {"by": "w"}, "No group can be fitted"),
        ("y ~ x", {"folds": 3}, "folds only applies"),
        ("y", {}, "other terms"),
        ("y ~ x | g^k", {}, "single value of 'g'"),
    ],
)
def test_refusals(formula, options, message):
    with pytest.raises(FitlineError, match=message):
        fitline.fit_by(formula, table(2), **{"by": "g"} | options)


def test_other_functions_point_to_fit_by():
    with pytest.raises(FitlineError, match="fit_by"):
        fitline.analyze("y ~ x", table(), by="g")


@pytest.mark.parametrize("options", [{"weights": "w"}, {"cov": "HC1"}])
def test_saved_fits_are_the_same(options, tmp_path):
    data, path = awkward(), tmp_path / "fits.json"
    fits = fitline.fit_by("y ~ x + c", data, by="g", **options)
    fits.save(path)
    for copy in (fitline.load(path), pickle.loads(pickle.dumps(fits))):
        assert (str(copy), copy.to_dict()) == (str(fits), fits.to_dict())
        assert [str(model) for model in copy.values()] == [str(model) for model in fits.values()]
        assert copy.predict(data, "confidence").equals(fits.predict(data, "confidence"))
    with pytest.raises(FitlineError, match="'groups'"):
        load_content(path, state_from)


def test_dask_gives_the_same():
    dd = pytest.importorskip("dask.dataframe")
    frame = awkward().to_pandas()
    lazy = dd.from_pandas(frame, npartitions=3)
    fits, expected = (fitline.fit_by("y ~ x + z", data, by="g") for data in (lazy, frame))
    close(fits.table()["coef"], expected.table()["coef"])
    assert list(fits.failed) == list(expected.failed)
    close(fits.predict(lazy).compute()["prediction"], expected.predict(frame)["prediction"])


def test_small_multiples():
    data = table(40, 12)
    fits = fitline.fit_by("y ~ x", data, by="g")
    titles = [int(ax.get_title("left").removeprefix("g ")) for ax in fits.plot().axes]
    ranked = sorted(fits, key=lambda g: fits[g].coef["x"])
    assert (len(titles), titles[0], titles[-1]) == (16, ranked[0], ranked[-1])
    points, curve = fits.plot([7]).axes[0].lines
    close(points.get_xydata(), data.filter(g=7).select("x", "y"))
    close(curve.get_ydata(), np.polyval(np.polyfit(*points.get_data(), 1), curve.get_xdata()))


def test_the_command(tmp_path):
    data = keyed_by(["APAC", "UK", "NA", "EU"])
    data.write_csv(tmp_path / "sales.csv")
    (tmp_path / "new.csv").write_text("g,x\nNA,5\nHull,5\n")
    outputs = ("-o", "slopes.csv", "--save", "fits.json", "--plot", "fits.png")
    run = command("fit", "sales.csv", "y ~ x", "--by", "g", *outputs, cwd=tmp_path)
    assert "Least squares in 4 groups" in run.stdout, run.stderr
    slope, intercept = np.polyfit(*data.filter(g="NA").select("x", "y"), 1)
    close(pl.read_csv(tmp_path / "slopes.csv").filter(g="NA")["coef"], [intercept, slope])
    assert (tmp_path / "fits.png").stat().st_size
    known, unknown = json.loads(
        command("predict", "fits.json", "new.csv", "--json", cwd=tmp_path).stdout
    )
    close(known["prediction"], intercept + 5 * slope)
    assert (unknown["prediction"], unknown["note"]) == (None, "there was no g 'Hull' in training")
    refused = command("fit", "sales.csv", "y ~ x", "--by", "g", "--checks", cwd=tmp_path)
    assert "--checks is for one model" in refused.stderr
