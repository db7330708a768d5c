"""Absorbed effects beside R's fixest, whose answers fixest.R writes, and beside indicators."""

import csv
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from scipy.sparse.linalg import splu

import fitline
from fitline.numerics import absorbing
from tests.panels.panels import PANELS, noise, panel

with Path(__file__).with_name("fixest.csv").open(encoding="utf-8") as file:
    CASES = list(csv.DictReader(file))
ERRORS = {"iid": {}, "hetero": {"cov": "HC1"}}


def numbers(text):
    return [float(word) for word in text.split()]


def among(values, names):
    return [values[name] for name in names]


@pytest.mark.parametrize("case", CASES, ids=lambda c: f"{c['panel']} {c['formula']} {c['errors']}")
def test_as_fixest(case):
    options = ERRORS.get(case["errors"], {"cluster": case["errors"].split()})
    model = fitline.fit(
        case["formula"], PANELS[case["panel"]], weights=case["weights"] or None, **options
    )
    assert model.n_obs == int(case["n"])
    assert list(model.coef.values()) == pytest.approx(numbers(case["coef"]), rel=1e-9)
    # On the thin panel fixest's tightest tolerance leaves seven digits; see the next test.
    slack = 1e-7 if case["panel"] == "thin" else 1e-10
    assert list(model.std_err.values()) == pytest.approx(numbers(case["se"]), rel=slack)
    assert list(model.p_value.values()) == pytest.approx(numbers(case["p"]), rel=1e-8, abs=1e-300)
    shares = [model.r_squared, model.adj_r_squared, model.within_r_squared]
    assert shares == pytest.approx(numbers(case["r2"]), rel=1e-9)


def test_a_thin_panel_has_the_residuals_of_a_direct_solve():
    table = PANELS["thin"]
    codes = [table[name].to_numpy() - 1 for name in ("worker", "firm")]
    ones, rows = np.ones(len(table)), np.arange(len(table))
    D = sparse.hstack([sparse.csr_array((ones, (rows, own))) for own in codes])
    factor = splu((D.T @ D + 1e-9 * sparse.eye_array(D.shape[1])).tocsc())
    columns = table.select("x", "z", "y").to_numpy()
    for _ in range(6):
        columns = columns - D @ factor.solve(D.T @ columns)
    residuals = columns[:, 2] - columns[:, :2] @ np.linalg.lstsq(columns[:, :2], columns[:, 2])[0]
    predicted = fitline.fit("y ~ x + z | worker + firm", table).predict(table)["prediction"]
    assert np.abs((table["y"] - predicted).to_numpy() - residuals).max() < 1e-10


def test_a_solve_that_stops_short_is_refused(monkeypatch):
    monkeypatch.setattr(absorbing, "_MOST_BAND_CELLS", 0)
    monkeypatch.setattr(absorbing, "_MOST_STEPS", 100)
    with pytest.raises(fitline.FitlineError, match="worker and firm cannot be found accurately"):
        fitline.fit("y ~ x | worker + firm", PANELS["thin"])


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cov": "HC1"},
        {"cov": "HC3"},
        {"cov": "HAC", "time": "year"},
        {"cov": "CR2", "cluster": "town"},
        {"cov": "CR2", "cluster": "firm"},
    ],
    ids=str,
)
def test_as_indicators(options, weights):
    table, terms = panel(workers=40, firms=12, moving=0.6), "x * g + poly(z, 2)"
    absorbed, plain = (
        fitline.fit(f"y ~ {terms} {rest}", table, weights=weights, **options)
        for rest in ("| worker + firm + year", "+ C(worker) + C(firm) + C(year)")
    )
    for figure in ("coef", "std_err", "p_value"):
        ours, theirs = getattr(absorbed, figure), getattr(plain, figure)
        assert list(ours.values()) == pytest.approx(among(theirs, ours), rel=1e-7)
    for figure in ("df_resid", "sigma", "r_squared", "adj_r_squared", "aic"):
        assert getattr(absorbed, figure) == pytest.approx(getattr(plain, figure), rel=1e-11)
    new = table.with_columns(pl.col("x", "g", "firm").reverse())
    ours, theirs = (model.predict(new)["prediction"].to_numpy() for model in (absorbed, plain))
    assert ours == pytest.approx(theirs, abs=1e-10)


def test_an_analysis_is_that_of_indicators():
    table = panel(workers=40, kept=0.9)
    absorbed, plain = (
        fitline.analyze(f"y ~ x * z + g + offset(w) {rest}", table, weights="w")
        for rest in ("| worker + year", "+ C(worker) + C(year)")
    )
    assert absorbed.rows().to_numpy() == pytest.approx(plain.rows().to_numpy(), abs=1e-10)
    ours = absorbed.standardized_coef
    assert list(ours.values()) == pytest.approx(among(plain.standardized_coef, ours), rel=1e-9)
    for ask in (lambda a: a.pairs("g"), lambda a: a.slopes("x")):
        ours, theirs = (ask(a).select("estimate", "std_err").to_numpy() for a in (absorbed, plain))
        assert ours == pytest.approx(theirs, rel=1e-9)
    ours, theirs = (
        dict(a.anova().select("term", "f").drop_nulls().rows()) for a in (absorbed, plain)
    )
    assert list(ours.values()) == pytest.approx(among(theirs, ours), rel=1e-9)


@pytest.mark.parametrize("options", [{}, {"cov": "HC1"}], ids=str)
def test_nested_models_are_tested_as_with_indicators(options):
    def test_of(rest):
        formulas = (f"y ~ {terms} {rest}" for terms in ("x", "poly(x, 3) + z"))
        return fitline.f_test(*(fitline.fit(f, PANELS["balanced"], **options) for f in formulas))

    assert test_of("| worker") == pytest.approx(test_of("+ C(worker)"), rel=1e-8)


def treated_states(treated):
    return panel(workers=20, years=8).with_columns(
        d=((pl.col("worker") <= treated) & (pl.col("year") > 2004)).cast(float)
    )


def test_two_treated_states_get_the_errors_of_few_clusters():
    absorbed, plain = (
        fitline.fit(f"y ~ d + x {rest}", treated_states(2), cluster="worker").table()
        for rest in ("| worker + year", "+ C(worker) + C(year)")
    )
    ours, theirs = (t.filter(term="d").select("std_err", "df").row(0) for t in (absorbed, plain))
    assert ours == pytest.approx(theirs, rel=1e-8)
    assert ours[1] < 3


def test_one_treated_state_gets_no_error():
    model = fitline.fit("y ~ d + x | worker + year", treated_states(1), cluster="worker")
    assert np.isnan(model.std_err["d"])
    assert any("rests on a single cluster" in note for note in model.notes)


@pytest.mark.parametrize("name", ["balanced", "thin"])
def test_what_the_effects_determine_gets_no_number(name):
    table = PANELS[name].with_columns(school=pl.col("worker") % 7 * 1.1 + 1e6)
    table = table.with_columns(
        blend=pl.col("school") * 0.3 + pl.col("firm").sqrt(),
        twin=pl.col("x") * 0.7 + pl.col("firm").log() + pl.col("worker") % 5,
    )
    model = fitline.fit("y ~ school + x + blend + twin + z | worker + firm", table)
    without = fitline.fit("y ~ x + z | worker + firm", table)
    assert model.aliased == ["school", "blend", "twin"]
    assert among(model.std_err, "xz") == pytest.approx(among(without.std_err, "xz"), rel=1e-9)
    assert "school is not estimable: the effects of worker and firm determine it." in model.notes
    assert (
        "twin is not estimable: the effects of worker and firm, with x, determine it."
        in model.notes
    )
    ours, theirs = (m.predict(table)["prediction"].to_numpy() for m in (model, without))
    assert ours == pytest.approx(theirs, abs=1e-9)
    for changed in ("school", "twin"):
        moved = table.head(3).with_columns(pl.col(changed) + 0.5)
        assert model.predict(moved)["prediction"].is_null().all()


@pytest.mark.parametrize(("size", "unit"), [(2.0**30, 1.0), (1.0, 2.0**-600), (1.0, 2.0**600)])
def test_slight_variation_within_levels_and_extreme_units_lose_nothing(size, unit):
    # x is a multiple of 2 ** -21, so that the sum is exact.
    table = PANELS["many"].with_columns(x=noise(len(PANELS["many"]), 11))
    moved = table.with_columns((pl.col("x") + size * (pl.col("worker") % 4)) * unit)
    ours, theirs = (fitline.fit("y ~ x + z | worker + firm", t) for t in (moved, table))
    assert ours.coef["x"] * unit == pytest.approx(theirs.coef["x"], rel=1e-6)
    assert ours.t["z"] == pytest.approx(theirs.t["z"], rel=1e-7)


def test_an_exact_fit_has_no_p_values():
    table = PANELS["many"].with_columns(y=2 * pl.col("x") + pl.col("firm").sqrt())
    model = fitline.fit("y ~ x + z | worker + firm", table)
    assert model.coef == pytest.approx({"x": 2, "z": 0}, abs=1e-12)
    assert np.isnan(list(model.p_value.values())).all()
