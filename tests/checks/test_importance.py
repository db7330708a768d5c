"""Shapley shares of R², against refitting every subset of the columns."""

import math
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import fitline
from fitline import plots
from fitline.problem import shapley


def shares(formula, data, **options):
    return fitline.analyze(formula, data, **options).explanation.importance


def by_refitting(terms, data, weights=1.0):
    """`terms` gives the columns of each of statsmodels' terms."""
    names = sorted({name for columns in terms.values() for name in columns})
    r2 = {frozenset(): 0.0}
    for size in range(1, len(names) + 1):
        for subset in map(frozenset, combinations(names, size)):
            right = " + ".join(["1", *(t for t, own in terms.items() if set(own) <= subset)])
            r2[subset] = smf.wls(f"y ~ {right}", data, weights=weights).fit().rsquared
    return {
        name: sum(
            (r2[s | {name}] - r2[s]) / len(names) / math.comb(len(names) - 1, len(s))
            for s in r2
            if name not in s
        )
        for name in names
    }


def correlated(rows, columns):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1))
    data = pd.DataFrame(x).add_prefix("x")
    return data.assign(y=x @ rng.normal(size=columns) + rng.normal(size=rows))


@pytest.fixture(scope="module")
def mixed():
    rng = np.random.default_rng(1)
    a, b, c = rng.normal(size=(3, 400)) + rng.normal(size=400)
    g = rng.integers(0, 30, 400)
    y = a * b + c**2 + a + g % 3 + rng.normal(size=400)
    labels = [f"g{level}" for level in g]
    return pd.DataFrame({"a": a + 50, "b": b, "c": c, "g": labels, "y": y, "w": 1.0 + g % 4})


def test_products_curves_categories_and_weights(mixed):
    terms = {"a": "a", "b": "b", "a:b": "ab", "c": "c", "I(c**2)": "c", "g": "g", "g:b": "gb"}
    found = shares("y ~ a * b + c + c^2 + g * b", mixed, weights="w")
    assert found == pytest.approx(by_refitting(terms, mixed, mixed["w"]), rel=1e-6)


def test_one_ranking_everywhere(cases, tmp_path):
    analysis = fitline.analyze("price ~ .", cases / "statistics/importance_correlated.csv")
    expected = {"roof": 0.432, "floor": 0.430, "garage": 0.090}
    assert analysis.to_dict()["importance"] == pytest.approx(expected, abs=6e-4)
    assert analysis.explanation.ranking == "The predictors that matter most are roof and floor."
    assert plots.strongest_predictors(analysis) == list(expected)
    analysis.report(tmp_path / "report.html")
    assert "from roof, floor and garage" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("columns", [3, 30])
@pytest.mark.parametrize("options", [{}, {"method": "huber"}, {"method": "ridge", "alpha": 1}])
@pytest.mark.filterwarnings("ignore")
def test_twins_share_equally(columns, options):
    data = correlated(200, columns)
    found = shares("y ~ .", data.assign(twin=data["x1"] * 2.54 + 3), **options)
    assert found["twin"] == pytest.approx(found["x1"], rel=1e-6)
    assert found["twin"] > 0


def test_sampled_orders_are_close_and_ignore_the_formula(monkeypatch):
    data = correlated(300, 12)
    exact = shares("y ~ .", data)
    monkeypatch.setattr(shapley, "_MOST_EXACT", 0)
    sampled = shares("y ~ .", data)
    assert sampled != exact
    assert sampled == pytest.approx(exact, abs=0.015)
    assert shares("y ~ .", data[data.columns[::-1]]) == pytest.approx(sampled)


def test_a_large_category_is_enumerated_beside_sampled_columns(mixed, monkeypatch):
    """Two columns have only two orders, so here the sampling is exact."""
    monkeypatch.setattr(shapley, "_MOST_EXACT", 0)
    monkeypatch.setattr(shapley, "_MANY_REGRESSORS", 10)
    expected = by_refitting({"a": "a", "b": "b", "a:b": "ab", "g": "g"}, mixed)
    assert shares("y ~ a * b + g", mixed) == pytest.approx(expected, rel=1e-6)


def test_what_the_lasso_drops_has_no_share():
    data = correlated(200, 4)
    data["y"] = 3 * data["x2"] + data["x3"]
    analysis = fitline.analyze("y ~ .", data, method="lasso", alpha=0.5)
    found = analysis.explanation.importance
    assert analysis.model.coef["x0"] == found["x0"] == 0
    assert list(found)[:2] == ["x2", "x3"]
    assert sum(found.values()) == pytest.approx(analysis.model.r_squared)


def test_columns_are_standardized_and_then_multiplied(cases):
    # R: coef(lm(scale(y) ~ scale(temp) * scale(hours)))
    path = cases / "statistics/standardized_interaction.csv"
    found = fitline.analyze("y ~ temp * hours", path).standardized_coef
    assert list(found.values()) == pytest.approx([0.71334106, 0.20581336, 0.40922129], rel=1e-7)


def test_standardized_powers_far_from_the_origin(mixed):
    data = mixed[["c", "y"]].assign(c=(mixed["c"] * 100).round() + 1.7e9)
    peer = smf.ols("y ~ c + I(c**2) + I(c**3)", (data - data.mean()) / data.std()).fit()
    found = fitline.analyze("y ~ c + c^2 + c^3", data).standardized_coef
    assert list(found.values()) == pytest.approx(peer.params.iloc[1:].tolist(), rel=1e-5)
