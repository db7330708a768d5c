"""Calibration, and weights that are arithmetic."""

import json
import math

import numpy as np
import polars as pl
import pytest

import fitline
from fitline import FitlineError
from tests.support import CutSource, close, command

CONC = [1, 1, 2, 2, 5, 5, 10, 10, 20, 20]
SIGNAL = [108, 114, 205, 219, 498, 521, 1010, 962, 1850, 1935]
STANDARDS = pl.DataFrame({"conc": CONC, "signal": SIGNAL}).cast(pl.Float64)
FIGURES = ["estimate", "std_err", "lower", "upper"]

# d <- data.frame(conc = CONC, signal = SIGNAL)
# invert <- function(m, y, n, w = function(x) 1) {
#   at <- function(x) predict(m, data.frame(conc = x), se.fit = TRUE)
#   root <- function(f, ends) uniroot(f, ends, tol = 1e-13)$root
#   x <- root(function(x) at(x)$fit - y, c(0.5, 30))
#   sd <- function(v) sqrt(at(v)$se.fit^2 + sigma(m)^2 / (n * w(x)))
#   gap <- function(v) abs(at(v)$fit - y) - qt(0.975, df.residual(m)) * sd(v)
#   slope <- (at(x + 1e-4)$fit - at(x - 1e-4)$fit) / 2e-4
#   c(x, sd(x) / abs(slope), root(gap, c(0.5, x)), root(gap, c(x, 30)))
# }
FROM_R = [
    # invert(lm(signal ~ conc, d), 700, 3)
    ("signal ~ conc", None, 3, [7.149396384950, 0.204321900224, 6.677500271285, 7.620335338367]),
    # invert(lm(signal ~ conc + I(conc^2), d), 700, 1)
    (
        "signal ~ conc + conc^2",
        None,
        1,
        [6.982311502239, 0.315827841605, 6.247904373143, 7.741615593944],
    ),
    # invert(lm(signal ~ conc, d, weights = 1/conc^2), 700, 3, function(x) 1/x^2)
    (
        "signal ~ conc",
        "1/conc^2",
        3,
        [7.076779752865, 0.184149627922, 6.660733877273, 7.510904057125],
    ),
    # invert(lm(signal ~ conc, d, weights = 1/signal^2), 700, 1, function(x) 1/700^2)
    (
        "signal ~ conc",
        "1/signal^2",
        1,
        [7.096769852587, 0.276038791823, 6.468066074207, 7.742217910741],
    ),
    # invert(lm(log(signal) ~ log(conc), d), log(700), 2)
    (
        "log(signal) ~ log(conc)",
        None,
        2,
        [6.998344701485, 0.171417099638, 6.615186351545, 7.406516212848],
    ),
    # invert(lm(I(1/signal) ~ I(1/conc), d), 1/700, 9)
    (
        "I(1/signal) ~ I(1/conc)",
        None,
        9,
        [6.960550746301, 0.448289267743, 6.071968023057, 8.197985286183],
    ),
]


@pytest.mark.parametrize(("formula", "weights", "replicates", "expected"), FROM_R)
def test_agrees_with_r_and_survives_saving(formula, weights, replicates, expected, tmp_path):
    fitline.fit(formula, STANDARDS, weights=weights).save(tmp_path / "curve.json")
    found = fitline.load(tmp_path / "curve.json").inverse(700, replicates=replicates)
    close(found.select(FIGURES).row(0), expected, rtol=1e-8)
    assert found["note"][0] == ""


def test_units_and_origin_do_not_matter():
    moved = STANDARDS.with_columns(conc=pl.col("conc") * 1e-9 + 1e-4)
    estimate, std_err, lower, upper = fitline.fit(FROM_R[1][0], moved).inverse(700).row(0)[1:5]
    back = [(estimate - 1e-4) * 1e9, std_err * 1e9, (lower - 1e-4) * 1e9, (upper - 1e-4) * 1e9]
    close(back, FROM_R[1][3], rtol=1e-8)


def test_each_doubtful_value_says_why():
    curve = fitline.fit("signal ~ conc + conc^2", STANDARDS)
    found = curve.inverse([700, 2100, 1e6, None])
    assert found["estimate"].is_null().to_list() == [False, False, True, True]
    assert found["note"].to_list() == [
        "",
        "conc is outside the calibrated range (1 to 20)",
        "the curve gives this value at no conc",
        "signal is missing",
    ]
    assert len(curve.inverse([])) == 0


def test_a_curve_is_followed_to_the_edge_of_its_domain():
    x = np.array([1, 2, 4, 8.0])
    close(
        fitline.fit("y ~ log(x)", {"x": x, "y": np.log(x)}).inverse(-12)["estimate"],
        [math.exp(-12)],
    )
    found = fitline.fit("y ~ I(1/x)", {"x": x, "y": 1 / x}).inverse([1000, -1])
    close(found["estimate"], [0.001, None])


def test_an_interval_that_the_curve_does_not_close_has_no_end():
    data = {"x": [1, 2, 3, 4, 5, 6], "y": [5.1, 8.4, 12.2, 13.5, 15.2, 15.9]}
    found = fitline.fit("y ~ x + x^2", data).inverse(15.6)
    assert found["upper"][0] is None
    assert "no upper end" in found["note"][0]


@pytest.mark.parametrize(
    ("formula", "y", "message"),
    [
        ("y ~ x + x^2", [1, 4, 6.1, 6, 4, 1.2], "turns"),
        ("y ~ x", [1, 4, 2, 5, 1, 4], "could be zero"),
        ("y ~ C(x)", [1, 2, 3, 4, 5, 7], "one numeric predictor"),
        ("I(y / x) ~ x", [1, 2, 3, 4, 5, 7], "one measured column"),
    ],
)
def test_refusals(formula, y, message):
    with pytest.raises(FitlineError, match=message):
        fitline.fit(formula, {"x": [1, 2, 3, 4, 5, 6], "y": y}).inverse(3)


def test_a_column_of_weights_needs_the_samples_own():
    model = fitline.fit(
        "signal ~ conc", STANDARDS.with_columns(w=1 / pl.col("conc") ** 2), weights="w"
    )
    assert "sample's weight" in model.inverse(700)["note"][0]
    expected = FROM_R[2][3]
    found = model.inverse(700, replicates=3, weights=1 / expected[0] ** 2)
    close(found.select(FIGURES).row(0), expected, rtol=1e-8)


def test_the_command(tmp_path):
    STANDARDS.write_csv(tmp_path / "standards.csv")
    (tmp_path / "samples.csv").write_text("id,signal\nA,700\nB,\n")
    fitting = ["standards.csv", "signal ~ conc", "--weights", "1/conc^2", "--save", "curve.json"]
    assert command("fit", *fitting, cwd=tmp_path).returncode == 0
    reading = ["curve.json", "samples.csv", "--inverse", "--replicates", 3, "--json"]
    first, second = json.loads(command("predict", *reading, cwd=tmp_path).stdout)
    close([first[name] for name in FIGURES], FROM_R[2][3], rtol=1e-8)
    assert second["note"] == "signal is missing"


@pytest.mark.parametrize("options", [{}, {"cov": "HC3"}, {"method": "huber"}, {"test_size": 3}])
def test_arithmetic_weighs_as_its_column_would(options):
    written = STANDARDS.with_columns(w=1 / pl.col("conc") ** 2)
    ours = fitline.analyze("signal ~ .", CutSource(STANDARDS, 3), weights="1/CONC^2", **options)
    theirs = fitline.analyze("signal ~ conc", written, weights="w", **options)
    close(ours.model.coef, theirs.model.coef)
    close(ours.model.std_err, theirs.model.std_err)
    close(ours.rows()["residual"], theirs.rows()["residual"])


@pytest.mark.parametrize("folds", [3, "loo"])
def test_arithmetic_weighs_the_folds(folds):
    written = STANDARDS.with_columns(w=1 / pl.col("signal"))
    ours = fitline.cross_validate("signal ~ conc", STANDARDS, weights="1/signal", folds=folds)
    close(
        ours.rmse, fitline.cross_validate("signal ~ conc", written, weights="w", folds=folds).rmse
    )


@pytest.mark.parametrize("column", ["conc", "signal"])
def test_a_new_rows_weight_is_worked_out(column):
    ours = fitline.fit("signal ~ conc", STANDARDS, weights=f"1/{column}^2")
    found = ours.predict({"conc": 7}, "prediction")
    theirs = fitline.fit("signal ~ conc", STANDARDS, weights=STANDARDS[column] ** -2.0)
    size = 7 if column == "conc" else found["prediction"][0]
    close(found["upper"], theirs.predict({"conc": 7, "(weights)": size**-2}, "prediction")["upper"])


def test_a_column_of_that_name_wins():
    named = STANDARDS.with_columns(pl.lit(1.0).alias("1/conc"))
    model = fitline.fit("signal ~ conc", named, weights="1/conc")
    close(model.coef, np.polyfit(CONC, SIGNAL, 1)[::-1])


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ("1/(conc - 1)", "no finite weight in rows 0 and 1"),
        ("conc - 2", "negative weight"),
        ("1/cnoc", "Did you mean 'conc'"),
        ("1/", "neither a column nor arithmetic"),
        ("scale(conc)", "cannot use scale"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(FitlineError, match=message):
        fitline.fit("signal ~ conc", STANDARDS, weights=weights)
