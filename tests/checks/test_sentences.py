"""Sentences on curves, interactions, dates and errors, and what must agree with them."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import fitline
from fitline.effects.contrasts import typical_row
from fitline.model.expression import expression_of
from fitline.model.saving.schema import content_of, state_from
from fitline.text.display import json_ready

pytestmark = pytest.mark.filterwarnings("ignore::fitline.FitlineWarning")


def explain(formula, data, **options):
    return fitline.analyze(formula, data, **options).explanation


def noise(size):
    return np.random.default_rng(0).normal(size=size)


def test_a_curve_by_group_rises_and_then_falls(cases):
    path = cases / "statistics/curve_by_group.csv"
    text = explain("crop ~ (water + water^2) * soil", path).effects["water"]
    # R's predict.lm gives 14.29 and 27.52.
    for soil, rise in (("clay", 14.3), ("sand", 27.5)):
        told = f"{soil}, as water goes from 24 to a peak near 50, crop is {rise} higher"
        assert re.search(rf"{told} \([^)]*\); from 50 to 76, [\d.]+ lower", text)
    assert len(text) <= 350


def test_no_level_is_hidden(cases):
    text = explain("growth ~ dose * species", cases / "statistics/slopes_hidden_levels.csv")
    assert re.search(r"4.03 lower \(.*\) for Oak; 4.94 lower \(.*\) for Pine", text.effects["dose"])


def test_of_many_levels_the_extremes_are_told():
    slopes = np.array([1, 2, 3, 9, 2, 1, 3, -7, 2.0]).repeat(10)
    x = np.tile(np.arange(10.0), 9)
    data = {"x": x, "g": np.repeat(list("abcdefghi"), 10), "y": slopes * x}
    assert (
        explain("y ~ x * g", data)
        .effects["x"]
        .endswith(
            "y is 9 higher where g is d; 7 lower for h; the other 7 levels lie between these."
        )
    )


def test_turning_points_outside_the_quartiles():
    x = np.linspace(0, 100, 101)
    text = explain("y ~ x + x^2", {"x": x, "y": -((x - 20) ** 2)}).effects["x"]
    assert "from 0 to a peak near 20, y is 400 higher; from 20 to 75, 3025 lower" in text


def test_wiggles_are_not_narrated():
    x = np.linspace(0, 10, 300)
    text = explain("y ~ poly(x, 12)", {"x": x, "y": np.tanh(x - 5) + noise(300) / 30}).effects["x"]
    assert "peak" not in text
    assert "low near" not in text
    waves = explain("y ~ poly(x, 14)", {"x": x, "y": np.sin(2 * x) + noise(300) / 30}).effects["x"]
    assert waves.endswith("Its other rises and falls are left out.")


def test_a_curve_stays_where_its_group_has_rows():
    x = np.r_[np.linspace(0, 10, 30), np.linspace(0, 100, 30)]
    data = {"x": x, "g": np.repeat(["a", "b"], 30), "y": x**2 * np.repeat([1, 2], 30)}
    own = explain("y ~ (x + x^2) * g", data).effects["x"].split("Where g is")[1]
    assert max(map(float, re.findall(r"to ([\d.]+),", own))) <= 10


@pytest.mark.parametrize(
    ("days", "words"), [(3000, "year later in t, y is 1461"), (500, "month later in t, y is 122")]
)
def test_a_trend_suits_the_span(days, words):
    data = {"t": pd.date_range("2015-01-01", periods=days), "y": 4.0 * np.arange(days)}
    assert words in explain("y ~ t", data).effects["t"]


def test_the_plot_draws_what_the_sentences_say(auto_mpg):
    analysis = fitline.analyze("mpg ~ weight * year", auto_mpg)
    ax = analysis.plot("coefficients").axes[0]
    said = re.findall(
        r"([\d.]+) (higher|lower) \(", " ".join(analysis.explanation.effects.values())
    )
    signed = [("+" if way == "higher" else "−") + size for size, way in said]
    assert [text.get_text().split()[0] for text in ax.texts][1:] == signed
    (dots,) = [line.get_xdata() for line in ax.lines if line.get_marker() == "o"]
    assert np.sign(dots).tolist() == [-1, -1, 1, 1]
    assert np.abs(dots).max() < 1


def test_typical_values_use_the_commonest_level(tmp_path):
    g = np.repeat(["a", "b", "c"], [10, 30, 20])
    data = {"g": g, "x": noise(60), "y": noise(120)[60:], "w": np.where(g == "c", 9.0, 1.0)}
    analysis = fitline.analyze("y ~ x + g", data, weights="w")
    assert "Compared with rows whose g is a" in analysis.explanation.effects["g"]
    analysis.model.save(tmp_path / "model.json")
    state = fitline.load(tmp_path / "model.json")._state
    assert typical_row(state)["g"] == expression_of(state, 0.95).inputs[1].start == "b"
    older = json_ready(content_of(state))
    del older["record"]["commonest"]
    assert typical_row(state_from(older))["g"] == "a"


def test_huber_tells_the_median_error(cases):
    # R: median(abs(resid(MASS::rlm(y ~ x)))) is 0.3476.
    text = explain("y ~ x", cases / "statistics/huber_typical_error.csv", method="huber").accuracy
    assert "off by about 0.35 (the median error)" in text
    assert "guessing" not in text


def test_an_overfitted_model_is_judged_on_rows_left_out():
    data = pd.DataFrame(noise((30, 21))).add_prefix("x")
    peer = smf.ols("x0 ~ " + " + ".join(data.columns[1:]), data).fit()
    left_out = np.sqrt(np.mean(peer.get_influence().resid_press ** 2))
    assert f"about {left_out:.2g}: no better than guessing" in explain("x0 ~ .", data).accuracy


def test_a_chosen_penalty_brings_its_held_out_error():
    data = pd.DataFrame(noise((40, 30))).add_prefix("x")
    data["x0"] += data.iloc[:, 1:].sum(axis=1)
    least = fitline.penalty_path("x0 ~ .", data, method="ridge").cv_rmse.min()
    text = explain("x0 ~ .", data, method="ridge").accuracy
    assert text.startswith(
        f"In cross-validation, a prediction is typically off by about {least:.2g}"
    )


@pytest.mark.parametrize("options", [{}, {"test_size": 0.5}, {"method": "huber"}])
def test_uneven_weights_give_a_range(options):
    spread = np.geomspace(0.01, 10, 400)
    data = {"x": spread, "y": spread * (5 + noise(400)), "w": spread**-2}
    text = explain("y ~ x", data, weights="w", **options).accuracy
    ends = re.search(r"between ([\d.]+) at the greatest weight and ([\d.]+) at the least", text)
    assert list(map(float, ends.groups())) == pytest.approx([0.01, 10], rel=0.4)


def test_a_bend_is_placed():
    x = np.linspace(0.0123, 30, 300)
    y = np.abs(x - 20) + 2 * x
    text = explain("y ~ x + abs(x - 20)", {"x": x, "y": y}).effects["x"]
    assert "from 8 to a bend near 20, y is 12 higher; from 20 to 30, 30 higher" in text


def test_a_threshold_beyond_the_quartiles_is_not_left_out():
    z, x = np.repeat(np.arange(20.0), 10), np.tile(np.arange(10.0), 20)
    data = {"x": x, "z": z, "y": x * (2 + 5 * (z > 17))}
    text = explain("y ~ x * I(z > 17)", data).effects["x"]
    assert text.endswith("y is 2 higher where z is 0; 7 higher at 19.")
