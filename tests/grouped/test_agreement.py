"""Each group gets what its own fit gives, whichever route it takes."""

import numpy as np
import polars as pl
import pytest

import fitline
from fitline.grouped import gathering
from tests.support import CutSource, close, exact_fit


def table(groups=5, rows=40, seed=0):
    rng = np.random.default_rng(seed)
    size = groups * rows
    g = rng.permutation(np.arange(size) % groups)
    x, z = rng.uniform(1, 9, size) + g, rng.normal(size=size)
    c = rng.choice(["a", "b", "c"], size)
    y = 30 + (1 + g) * x - z + (c == "b") + rng.normal(size=size)
    w, k = rng.uniform(0.5, 2, size), rng.integers(8, size=size)
    return pl.DataFrame({"g": g, "x": x, "z": z, "c": c, "w": w, "k": k, "y": y})


def awkward():
    """Groups 0 and 1 are ordinary; each of the others has its own trouble."""
    g, x, z, y, w = map(pl.col, "gxzyw")
    row = pl.int_range(pl.len()).over("g")
    return (
        table(16, 30)
        .with_columns(
            x=pl.when(g == 2).then(x + 1e9).when(g == 3).then(x * 1e-9).when(g == 4).then(0.1)
            .when((g == 5) & (row < 3)).then(None).when((g == 6) & (row == 2)).then(np.inf)
            .when(g == 7).then(x * 1e80).otherwise(x),
            z=pl.when(g == 8).then(2 * x + 1).otherwise(z),
            y=pl.when(g == 9).then(1 + 2 * x).when(g == 10).then(7.0).when(g == 11).then(None)
            .otherwise(y),
            w=pl.when((g == 5) & (row == 9)).then(0).when((g == 12) & (row == 0)).then(-1)
            .otherwise(w),
            c=pl.when((g == 13) & (pl.col("c") == "a")).then(pl.lit("b")).otherwise("c"),
        )
        .filter(((g != 14) | (row < 2)) & ((g != 15) | (row < 3)))
    )  # fmt: skip


def assert_agrees(fits, formula, data, **options):
    """pandas keeps the rows' labels in a part of a frame, so the notes must match too."""
    frame, tidy, summary = data.to_pandas(), fits.table(), fits.summary()
    predicted = fits.predict(data, "confidence")
    for g, rows in frame.groupby("g"):
        try:
            own = fitline.fit(formula, rows.drop(columns="g"), **options)
        except fitline.FitlineError as refusal:
            assert fits.failed[g] == str(refusal)
            continue
        model, lines = fits[g], tidy.filter(g=g)
        assert list(model.coef) == list(own.coef) == lines["term"].to_list()
        for name in ("coef", "std_err", "lower", "upper"):
            close(model.table()[name], own.table()[name])
            close(lines[name], own.table()[name])
        close(lines["p_value"], own.p_value, rtol=1e-7)
        figures = [own.n_obs, own.r_squared, own.sigma]
        close(summary.filter(g=g).select("n_obs", "r_squared", "sigma").row(0), figures)
        close([model.n_obs, model.r_squared, model.sigma, model.aic], [*figures, own.aic])
        close(model.f or [], own.f or [], rtol=1e-7)
        assert model.notes == own.notes
        expected, found = own.predict(rows, "confidence"), predicted[rows.index.to_numpy()]
        close(found.drop("note"), expected.drop(columns="note"))
        assert found["note"].to_list() == expected["note"].tolist()


FORMULAS = [
    "y ~ x + z",
    "y ~ 0 + x + z",
    "y ~ x + x^2 + x^3",
    "log(y) ~ log(x) * z",
    "y ~ x * c",
    "y ~ 0 + c + x",
    "y ~ I(x^2) + offset(z)",
    "I(y > 50) ~ x",
    "y ~ poly(x, 2)",
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_awkward_groups(formula):
    data = awkward()
    assert_agrees(fitline.fit_by(formula, data, by="g"), formula, data)


@pytest.mark.parametrize("weights", ["w", "1/x^2"])
@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ x + c"])
def test_weights_and_blocks_of_any_length(formula, weights):
    data = awkward()
    fits = fitline.fit_by(formula, CutSource(data, 23), by="g", weights=weights)
    assert_agrees(fits, formula, data, weights=weights)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ .", {"drop": ["k", "w"], "level": 0.8}),
        ("y ~ x + z", {"degree": 2}),
        ("y ~ x", {"degree": "auto"}),
        ("y ~ ns(x, 3) + scale(z)", {}),
        ("sqrt(y) ~ x", {}),
        ("y ~ x + z", {"impute": "median", "outliers": "iqr"}),
        ("y ~ x + z", {"cov": "HC3"}),
        ("y ~ x + z", {"cluster": "k"}),
        ("y ~ x + z", {"method": "huber"}),
        ("y ~ x + z", {"method": "ridge", "groups": "k", "folds": 3}),
        ("y ~ x + z", {"test_size": 0.25, "seed": 3}),
    ],
)
def test_options(formula, options):
    data = table(3).with_columns(x=pl.when(pl.col("w") > 0.6).then("x"))
    assert_agrees(fitline.fit_by(formula, data, by="g", **options), formula, data, **options)


@pytest.mark.parametrize("cells", [200, 600], ids=["streamed", "held in turns"])
def test_groups_that_do_not_fit_in_memory_together(cells, monkeypatch):
    monkeypatch.setattr(gathering, "HELD_CELLS", cells)
    data = table(5, 60).cast({"c": pl.Enum(["c", "a", "b"])})
    options = {"cov": "HC1", "test_size": 0.2}
    assert_agrees(
        fitline.fit_by("y ~ x + c", data, by="g", **options), "y ~ x + c", data, **options
    )


def test_far_groups_are_exact_in_one_pass():
    data = table().with_columns(
        pl.col("x") + 10.0 ** (2 * pl.col("g")), pl.col("y") - 1e7 * pl.col("g")
    )
    source = CutSource(data, 7)
    fits = fitline.fit_by("y ~ x + z", source, by="g", weights="w")
    assert source.passes == 1
    for (g,), rows in data.group_by("g"):
        coef, errors, _ = exact_fit([[1] * len(rows), rows["x"], rows["z"]], rows["y"], rows["w"])
        close(fits.table().filter(g=g)["coef"], coef, rtol=1e-11)
        close(fits.table().filter(g=g)["std_err"], errors, rtol=1e-11)


def test_one_far_group_leaves_the_powers_of_the_others_in_the_batch():
    data = table(8).with_columns(x=pl.col("x") + 1e9 * (pl.col("g") == 0))
    fits = fitline.fit_by("y ~ x + x^2 + x^3", data, by="g")
    assert [g for g in fits if fits[g].to_dict()["method"]["route"] != "fast"] == [0]
    assert_agrees(fits, "y ~ x + x^2 + x^3", data)


@pytest.mark.parametrize("gap", [1e-2, 1e-4, 1e-6, 1e-9])
def test_nearly_collinear_and_nearly_exact_groups(gap):
    g, x, z = map(pl.col, "gxz")
    data = table(3).with_columns(
        z=pl.when(g == 0).then(x + gap * z).otherwise(z),
        y=pl.when(g == 1).then(x + gap * pl.col("w")).otherwise("y"),
    )
    assert_agrees(fitline.fit_by("y ~ x + z", data, by="g"), "y ~ x + z", data)


def test_each_group_forecasts_by_its_own_dates(tmp_path):
    """Weeks, months, working days and office hours, each with its last response still to come."""
    hours = np.datetime64("2024-01-01T00", "ms") + np.timedelta64(1, "h") * np.arange(24 * 400)
    days = hours[::24].astype("M8[D]")
    dates = [
        days[::7],
        np.unique(days.astype("M8[M]")),
        days[np.is_busday(days)],
        hours[np.is_busday(hours.astype("M8[D]")) & (np.arange(len(hours)) % 24 < 8)][:900],
    ]
    rng, parts = np.random.default_rng(0), []
    for g, own in enumerate(dates):
        y = np.append(rng.normal(size=len(own) - 1), np.nan)
        parts.append(pl.DataFrame({"g": g, "day": own.astype("M8[ms]"), "y": y}))
    data = pl.concat(parts).sample(fraction=1, shuffle=True, seed=0)
    fitline.fit_by("y ~ day", CutSource(data, 300), by="g").save(tmp_path / "fits.json")
    for g, model in fitline.load(tmp_path / "fits.json").items():
        found, expected = model.forecast(50), fitline.fit("y ~ day", parts[g]).forecast(50)
        assert found["day"].equals(expected["day"])
        close(found["upper"], expected["upper"])


def test_a_groups_model_is_like_any_other(tmp_path):
    data = table()
    model = fitline.fit_by("y ~ x + z + c", data, by="g")[3]
    own, small = (fitline.fit(f, data.filter(g=3)) for f in ("y ~ x + z + c", "y ~ x"))
    close(model.hypothesis("x = 4").p_value, own.hypothesis("x = 4").p_value)
    close(model.covariance(), own.covariance())
    close(fitline.f_test(small, model), fitline.f_test(small, own))
    model.save(tmp_path / "one.json")
    assert str(fitline.load(tmp_path / "one.json")) == str(own)
