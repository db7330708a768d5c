"""What R cannot tell of the formula's parts: refusals, notes, folds, sentences and reports."""

import re

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import fitline
from fitline.design import dates
from tests.formula.test_against_r import CASES, TRAIN, agree
from tests.support import CutSource

pytestmark = pytest.mark.filterwarnings("ignore::fitline.FitlineWarning")


def test_the_calendar_is_numpys():
    days = np.arange(-200_000, 200_000)
    months = days.astype("M8[D]").astype("M8[M]").astype(int)
    for time in (0, 0.99998):
        assert np.array_equal(dates.month(days + time), months % 12 + 1)
        assert np.array_equal(dates.year(days + time), months // 12 + 1970)
    hours = np.arange(-9_000, 900_000)
    assert np.array_equal(dates.hour(hours / 24), hours % 24)


def test_knots_are_exact_quantiles_of_a_long_stream():
    x = np.random.default_rng(0).lognormal(size=60_001)
    model = fitline.fit("y ~ ns(x, 4)", CutSource(pd.DataFrame({"x": x, "y": np.sqrt(x)}), 7000))
    knots = ", ".join(map(repr, np.sort(x)[[15_000, 30_000, 45_000]].tolist()))
    assert f"where ns(x, 4) = ns(x, knots=c({knots})," in model.equation


@pytest.mark.parametrize("right", ["ns(x, 4)", "bs(x, df=4, degree=1)", "cut(x, 4)"])
def test_the_equation_defines_a_call_by_one_that_learns_nothing(right):
    written_out = fitline.fit(f"y ~ {right}", TRAIN).equation.partition(f"where {right} = ")[2]
    model = fitline.fit(f"y ~ {written_out}", TRAIN)
    agree(list(model.coef.values()), CASES[right]["coef"])
    assert "where" not in model.equation


@pytest.mark.parametrize("right", ["ns(far, df=7)", "cut(x, 4)", "d + month(d)", "x + offset(z)"])
def test_dask(right):
    model = fitline.fit(f"y ~ {right}", dd.from_pandas(TRAIN, npartitions=4))
    agree(list(model.coef.values()), CASES[right]["coef"])


@pytest.mark.parametrize(
    ("labels", "ordered"),
    [
        ("Dec Apr Jan", "Jan Apr Dec"),
        ("sept. MAY February", "February MAY sept."),
        ("Sunday Tues Mon", "Mon Tues Sunday"),
        ("May Mon Apr", "Apr May Mon"),
    ],
)
def test_names_of_months_and_weekdays_sort_by_the_calendar(labels, ordered):
    model = fitline.fit("y ~ 0 + m", {"m": labels.split() * 2, "y": [1, 2, 3, 5, 4, 9]})
    assert list(model.coef) == [f"m[{level}]" for level in ordered.split()]


def test_a_level_for_gaps_does_not_upset_the_calendar():
    table = pd.DataFrame({"m": ["Apr", None, "Jan"] * 2, "y": [1, 2, 3, 5, 4, 9]})
    assert list(fitline.fit("y ~ 0 + m", table, impute="median").coef)[:2] == ["m[Jan]", "m[Apr]"]


def test_predictions_say_what_training_lacked():
    early = TRAIN[TRAIN["d"].dt.month < 12]
    model = fitline.fit("y ~ month(d) + cut(x, c(0, 5, 10, 20)) + I(g == 'west')", early)
    new = pd.DataFrame({"d": pd.to_datetime(["2020-12-01", *["2020-03-01"] * 3])})
    found = model.predict(new.assign(x=[2, 15, 25, 2], g=["west", "west", "west", "east"]))
    assert found["prediction"].isna().tolist() == [True, True, True, False]
    notes = ["month(d) had no level 'Dec'", "no level '(10,20]'", "no level for this", "'east'"]
    assert all(words in note for words, note in zip(notes, found["note"], strict=True))


@pytest.mark.parametrize("options", [{}, {"method": "ridge", "alpha": 1}, {"folds": "loo"}])
@pytest.mark.parametrize(
    ("formula", "by_hand"),
    [
        ("y ~ x + offset(z)", "I(y - z) ~ x"),
        ("y ~ x + quarter(d)", "y ~ x + C(q)"),
        ("y ~ x + I(g == 'west')", "y ~ x + west"),
    ],
)
def test_folds_score_as_with_columns_made_by_hand(formula, by_hand, options):
    table = TRAIN.assign(q=TRAIN["d"].dt.quarter, west=TRAIN["g"] == "west")
    found, expected = (fitline.cross_validate(f, table, **options) for f in (formula, by_hand))
    agree([found.rmse, found.r_squared], [expected.rmse, expected.r_squared])


@pytest.mark.parametrize("cov", ["classical", "HC3"])
def test_an_offset_is_a_coefficient_held_at_one(cov):
    free, held = (fitline.fit(f"y ~ x + {z}", TRAIN, cov=cov) for z in ("z", "offset(z)"))
    t = (free.coef["z"] - 1) / free.std_err["z"]
    agree(fitline.f_test(held, free).statistic, t**2)
    assert held.equation.endswith(" * x + z")
    with pytest.raises(fitline.FitlineError, match="not nested"):
        fitline.f_test(held, fitline.fit("y ~ x + g", TRAIN, cov=cov))


def test_sentences_tell_a_trend_apart_from_its_months():
    d = pd.date_range("2015-01-01", periods=72, freq="MS")
    y = 2 * (d - d[0]).days / 365.25 + 30 * (d.month == 12) + 1e-4 * np.sin(np.arange(72))
    told = fitline.analyze("y ~ d + month(d)", pd.DataFrame({"d": d, "y": y})).explanation
    trend, december = re.findall(r"y is ([\d.]+) higher", told.effects["d"])[:2]
    assert told.effects["d"].startswith("For each year later in d")
    assert "whose month of d is Jan" in told.effects["d"]
    assert [float(trend), float(december)] == pytest.approx([2, 30], abs=1e-3)


def test_sentences_tell_thresholds_and_offsets():
    told = fitline.analyze("log(y) ~ I(x <= 5) + offset(log(z))", TRAIN).explanation.effects
    assert told["x"].startswith("Where x <= 5 rather than not")
    assert told["z"].startswith("For each 10% rise in z, y is 10% higher. That is an offset")


@pytest.mark.parametrize(("right", "slides"), [("poly(x, 2)", True), ("ns(x, 3)", False)])
def test_only_a_polynomial_has_a_degree_slider(right, slides, tmp_path):
    fitline.analyze(f"y ~ {right}", TRAIN).report(tmp_path / "report.html")
    assert ('type="range"' in (tmp_path / "report.html").read_text("utf-8")) == slides


def test_signs_in_names_still_need_no_backticks():
    table = TRAIN.rename(columns={"x": "R&D", "z": "size [kg]", "tied": "age > 65", "far": "pi"})
    model = fitline.fit("y ~ log(R&D) + log(size [kg]) + age > 65 + I(2 * pi)", table)
    assert list(model.coef)[1:4] == ["log(`R&D`)", "log(`size [kg]`)", "age > 65"]
    assert "pi" in model._state.design.request.predictor_columns


@pytest.mark.parametrize(
    ("right", "words"),
    [("x / z", r"To divide, write I\(x / z\)"), ("I(g == 'nroth')", "No row has 'nroth' for g")],
)
def test_likely_slips_are_noted(right, words):
    with pytest.warns(fitline.FitlineWarning) as caught:
        fitline.fit(f"y ~ {right}", TRAIN)
    assert any(re.search(words, str(warning.message)) for warning in caught)


@pytest.mark.parametrize(
    ("right", "words"),
    [
        ("s(x, bs=cr)", r"write ns\(x, df=4\)"),
        ("lag(x, 1)", "add the column"),
        ("x %in% g", "For nesting write a/b"),
        ("I(g %in% c('a', 'b'))", "choice of levels"),
        ("x + (1 | g)", "no random effects"),
        ("x + (x||g)", "no random effects"),
        ("np.maximum(x, 0)", r"pmax\(a, b\)"),
        ("np.arctan(x)", "no function 'np.arctan'"),
        ("splines::ns(x, 3)", "without its package"),
        ("x > 3", r"inside I\(\)"),
        ("I(x = 3)", "takes exactly one"),
        ("I(!(x > 3))", "opposite comparison"),
        ("I(1 < x < 3)", "two things at a time"),
        ("I(x & z)", "join comparisons"),
        ("I(x %% 2)", "no such operator"),
        ("I(g > 'a')", "no order"),
        ("I(g == 1)", "holds text"),
        ("I(x == 'a')", "not arithmetic"),
        ("I(d > 2020-03-01)", "a date in quotes"),
        ("I(d > '1/3/2020')", "is not a date"),
        ("I(month(d) == 'December')", "Choose from 'Jan'"),
        ("month(x)", "needs a column of dates"),
        ("x / 1000", r"inside I\(\)"),
        ("x:offset(z)", "stands by itself"),
        ("log(offset(z))", "only stand as a predictor"),
        ("pmax(x)", "two or more"),
        ("ns()", "it takes a column"),
        ("ns(x, df=0)", "whole number from 1"),
        ("ns(x, degree=2)", "no option 'degree'"),
        ("ns(x, df=5, knots=3)", "leave df out"),
        ("ns(x, knots=c(3, 50))", "must lie among"),
        ("ns(x, knots=quantile(x, 0.5))", "written out"),
        ("ns(x, 3, Boundary.knots=c(20, 30))", "must lie among"),
        ("bs(x, Boundary.knots=1)", "two different"),
        ("cut(x)", "needs the breaks"),
        ("cut(x, c(1, 1, 9))", "must all differ"),
        ("cut(x, 3, labels=c('a', 'b'))", "each of its 3"),
        ("cut(x, c(2, 5, 9))", "Widen the breaks"),
    ],
)
def test_refusals(right, words):
    with pytest.raises(fitline.FitlineError, match=words):
        fitline.fit(f"y ~ {right}", TRAIN)
