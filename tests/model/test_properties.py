"""The fit equals exact arithmetic, whatever the units, origin, row order, blocks or source."""

from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fitline
from tests.support import CutSource, close, exact_fit, values

seeds = st.integers(0, 10**6)
FORMULAS = st.sampled_from(
    [
        "y ~ a + b",
        "y ~ a * b",
        "y ~ a + a^2 + a^3 + b",
        "y ~ g * a + b",
        "y ~ 0 + g + g:a",
        "y ~ a^2 + a",
    ]
)


def table(seed, size=40):
    """Multiples of 1/64, so that a change of origin is exact."""
    rng = np.random.default_rng(seed)
    a, b, noise = np.round(rng.normal(size=(3, size)) * 640) / 64
    g = np.array(["p", "q", "r"])[rng.permutation(size) % 3]
    return pd.DataFrame(
        {"a": a, "b": b, "g": g, "y": a - 2 * b + noise, "w": rng.uniform(0.1, 9, size)}
    )


@given(seeds, st.integers(1, 6), st.integers(0, 9), st.integers(0, 7), st.booleans(), st.booleans())
def test_polynomials_agree_with_rational_arithmetic(
    seed, degree, origin, quiet, intercept, weighted
):
    data = table(seed, 25)
    data["y"] = data["a"] + data["y"] * 10.0**-quiet
    data["a"] += 10.0**origin if intercept else 0
    formula = f"y ~ {int(intercept)} + b + poly(a, {degree}, raw=True)"
    model = fitline.fit(formula, data, weights="w" if weighted else None)
    powers = [[Fraction(a) ** k for a in data["a"]] for k in range(1, degree + 1)]
    columns = [[1] * 25] * intercept + [data["b"], *powers]
    coef, errors, rss = exact_fit(columns, data["y"], data["w"] if weighted else None)
    assert np.all(np.abs(values(model.coef) - coef) <= 1e-13 * np.maximum(np.abs(coef), errors))
    close(model.std_err, errors, 1e-11)
    close(model.sigma**2 * model.df_resid, rss, 1e-12)


@given(seeds, st.integers(0, 10))
def test_nearly_collinear_columns_agree_with_rational_arithmetic(seed, closeness):
    data = table(seed, 20)
    data["b"] = data["a"] + data["b"] * 10.0**-closeness
    model = fitline.fit("y ~ a + b", data)
    coef, errors, _ = exact_fit([[1] * 20, data["a"], data["b"]], data["y"])
    close(model.coef, coef, 1e-12)
    close(model.std_err, errors, max(1e-12, 1e-14 * 10.0**closeness))


@given(seeds, st.integers(0, 9))
def test_interactions_far_from_the_origin_agree_with_rational_arithmetic(seed, origin):
    data = table(seed, 24)
    data["a"] += 10.0**origin
    a = [Fraction(x) for x in data["a"]]
    flags = [[int(x == level) for x in data["g"]] for level in "pqr"]
    slopes = [[f * x for f, x in zip(flag, a, strict=True)] for flag in flags]
    one = [1] * 24
    for formula, columns in {
        "y ~ g * a": [one, *flags[1:], a, *slopes[1:]],
        "y ~ g + g:a": [one, *flags[1:], *slopes],
        "y ~ 0 + a + g": [a, *flags],
        "y ~ g:a": [one, *slopes],
    }.items():
        coef, errors, _ = exact_fit(columns, data["y"])
        model = fitline.fit(formula, data)
        close(model.coef, coef, 1e-11)
        close(model.std_err, errors, 1e-5 if formula == "y ~ g:a" else 1e-10)


@given(seeds, FORMULAS, st.integers(-60, 60), st.integers(-150, 150), st.integers(0, 12))
def test_units_and_origin_do_not_matter(seed, formula, a_units, y_units, origin):
    data = table(seed)
    moved = data.assign(a=(data["a"] + 10.0**origin) * 8.0**a_units, y=data["y"] * 8.0**y_units)
    before, after = fitline.fit(formula, data), fitline.fit(formula, moved)
    close(after.sigma, before.sigma * 8.0**y_units)
    if formula != "y ~ a^2 + a":
        close(values(after.t)[-1], values(before.t)[-1], 1e-8)
    found, expected = after.predict(moved, "prediction"), before.predict(data, "prediction")
    close(found["upper"] / 8.0**y_units, expected["upper"], atol=1e-9)


@given(seeds, FORMULAS, st.integers(1, 40))
def test_row_order_and_block_size_do_not_matter(seed, formula, block):
    data = table(seed)
    whole = fitline.fit(formula, data, weights="w")
    cut = fitline.fit(formula, CutSource(data.sort_values(["g", "a"]), block), weights="w")
    assert list(cut.coef) == list(whole.coef)
    close(cut.coef, whole.coef, 1e-11, 1e-13)
    close(cut.std_err, whole.std_err, 1e-10)


def test_the_source_does_not_matter(tmp_path):
    data = table(1)
    frame = pl.DataFrame(data.to_dict("list"))
    frame.write_csv(tmp_path / "t.csv")
    frame.write_csv(tmp_path / "t.tsv", separator="\t")
    frame.write_parquet(tmp_path / "t.parquet")
    expected = fitline.fit("y ~ a * g + b", data).to_dict()
    for source in (frame, frame.lazy(), data.to_dict("list"), *tmp_path.iterdir()):
        assert fitline.fit("y ~ a * g + b", source).to_dict() == expected


@pytest.mark.parametrize(
    ("closeness", "noise", "route"),
    [
        (1, 1, "fast"),
        (1, 1e-7, "refined"),
        (1, 1e-9, "refined"),
        (1e-4, 1, "careful"),
        (1e-8, 1, "careful"),
    ],
)
def test_each_route_on_a_larger_table(closeness, noise, route):
    rng = np.random.default_rng(0)
    a, b, error = rng.normal(size=(3, 6000))
    data = {"a": a + 1e4, "b": a + closeness * b, "y": 3 * a + noise * error}
    model = fitline.fit("y ~ a + b", CutSource(data, 1000))
    coef, errors, _ = exact_fit([[1] * 6000, data["a"], data["b"]], data["y"])
    assert model.to_dict()["method"]["route"] == route
    close(model.coef, coef, 1e-10, 1e-6 * min(errors))
    close(model.std_err, errors, max(1e-9, 1e-15 / closeness))


def test_a_plain_fit_with_late_levels_takes_one_pass():
    data = table(0, 30_000).sort_values("g")
    source = CutSource(data, 1000)
    close(fitline.fit("y ~ a * g + b", source).coef, fitline.fit("y ~ a * g + b", data).coef)
    assert source.passes == 1
