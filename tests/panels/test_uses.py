"""What users do with a formula that has a bar: each use works, or is refused."""

import numpy as np
import polars as pl
import pytest

import fitline
from fitline import FitlineError
from fitline.data.sources import memory
from tests.panels.panels import PANELS, panel

TABLE, FORMULA = PANELS["unbalanced"], "y ~ x + g | worker + firm^year"


def figures(model):
    return [model.n_obs, *model.coef.values(), *model.std_err.values(), model.within_r_squared]


def test_the_summary_names_the_factors_and_not_their_levels():
    model = fitline.fit("y ~ . | worker + C(firm):year", PANELS["balanced"], drop=["w", "town"])
    assert model.formula == "y ~ x + z + g | worker + firm^year"
    assert list(model.coef) == ["x", "z", "g[T.b]", "g[T.c]"]
    assert model.absorbed["worker"] == model.to_dict()["absorbed"]["worker"] == 120
    assert "absorbing worker (120 levels)" in str(model)
    assert "Within R²" in str(model)


def test_singletons_go_one_after_another_and_are_accounted_for():
    # Row 6 is alone in its firm. That leaves row 5 alone in its worker, and then row 4 in its firm.
    table = {
        "worker": [1, 1, 2, 2, 2, 3, 3, 1],
        "firm": [1, 2, 1, 2, 3, 3, 4, 1],
        "x": [1, 3, 2, 7, 4, 4, 9, 5],
        "y": [2, 1, 5, 3, 8, 1, 0, 4],
    }
    model = fitline.fit("y ~ x | worker + firm", table)
    assert (model.n_obs, model.absorbed) == (5, {"worker": 2, "firm": 2})
    assert model.to_dict()["rows"] == [
        {"event": "singleton", "column": None, "count": 3, "ids": [4, 5, 6]}
    ]


def test_cleaning_comes_before_absorbing():
    row = pl.int_range(pl.len())
    gappy = PANELS["balanced"].with_columns(
        x=pl.when(row % 11 > 0).then("x"),
        worker=pl.when(row % 17 > 0).then("worker"),
        w=pl.col("w") * (row % 13 > 0),
    )
    options = {"weights": "w", "impute": "mean", "outliers": "iqr"}
    complete = gappy.drop_nulls("worker")
    absorbed = fitline.fit("y ~ x | worker", gappy, **options)
    plain = fitline.fit("y ~ x + C(worker)", complete, **options)
    assert absorbed.std_err["x"] == pytest.approx(plain.std_err["x"], rel=1e-10)
    assert absorbed.n_obs == plain.n_obs


@pytest.fixture(scope="module")
def large():
    table = panel(workers=3000, years=4, firms=1100, kept=0.8).sample(
        fraction=1, shuffle=True, seed=0
    )
    return table, fitline.fit("y ~ x + g | worker + firm", table, cluster="town")


def containers(table, folder):
    import dask.dataframe as dd

    named = table.with_columns(worker="w" + pl.col("worker").cast(str))
    table.write_csv(folder / "panel.csv")
    table.write_parquet(folder / "panel.parquet")
    yield from (folder / "panel.csv", folder / "panel.parquet", named)
    yield table.with_columns(pl.col("worker") * 104_729 + 2**55, pl.col("firm").cast(float))
    yield table.to_pandas().astype({"worker": "category", "firm": "category"})
    yield named.to_pandas().astype({"worker": "category"})
    yield dd.from_pandas(table.to_pandas(), chunksize=len(table) // 3 - 1)


def test_the_container_and_the_kind_of_id_do_not_matter(large, tmp_path, monkeypatch):
    table, whole = large
    monkeypatch.setattr(memory, "_MOST_CELLS", 12_000)
    expected = whole.predict(table)["prediction"].to_numpy()
    for data in containers(table, tmp_path):
        model = fitline.fit("y ~ x + g | worker + firm", data, cluster="town")
        assert figures(model) == pytest.approx(figures(whole), rel=1e-10)
        model.save(tmp_path / "model.json")
        found = fitline.load(tmp_path / "model.json").predict(data)["prediction"]
        assert np.asarray(found) == pytest.approx(expected, abs=1e-8, nan_ok=True)


def test_many_categorical_ids_are_saved_with_the_fits_of_groups(tmp_path):
    frame = panel(workers=1100).to_pandas().astype({"worker": "category"})
    fits = fitline.fit_by("y ~ x", frame, by="worker")
    fits.save(tmp_path / "fits.json")
    assert fitline.load(tmp_path / "fits.json").predict(frame).equals(fits.predict(frame))


def test_a_saved_model_prints_and_predicts_the_same(tmp_path):
    table = panel(workers=18, firms=3).with_columns(school=pl.col("worker") % 5)
    model = fitline.fit("y ~ x + school | worker + firm^year", table, cluster="worker")
    model.save(tmp_path / "model.json")
    loaded = fitline.load(tmp_path / "model.json")
    assert str(loaded) == str(model)
    assert loaded.predict(table).equals(model.predict(table))
    assert str(loaded.hypothesis("x = 1")) == str(model.hypothesis("x = 1"))


@pytest.mark.parametrize("factors", ["worker + firm", "year + firm + worker"])
def test_a_row_that_the_effects_do_not_cover_gets_a_note_and_no_number(factors):
    model = fitline.fit(f"y ~ x | {factors}", PANELS["disconnected"])
    new = {"x": 1, "year": 2002, "worker": [1, 999, None, 1], "firm": [9, 9, 9, 30]}
    found = model.predict(new)
    assert found["prediction"].is_null().to_list() == [False, True, True, True]
    assert found["note"].to_list() == [
        "",
        "no effect was fitted for this level of worker",
        "worker is missing",
        "no training rows connect these levels",
    ]


@pytest.mark.parametrize("terms", ["x", "x * town"])
def test_the_effects_complete_the_equation(terms):
    table = PANELS["balanced"]
    model = fitline.fit(f"y ~ {terms} | year + worker", table)
    effects = {(factor, level): value for factor, level, value in model.absorbed_effects().rows()}
    by_hand = [
        (model.coef["x"] + model.coef.get("x:town", 0) * town) * x
        + effects["worker", str(worker)]
        + effects["year", str(year)]
        for x, town, worker, year in table.select("x", "town", "worker", "year").rows()
    ]
    plain = fitline.fit(f"y ~ {terms} + C(year) + C(worker)", table)
    assert by_hand == pytest.approx(plain.predict(table)["prediction"].to_list(), abs=1e-9)


def test_a_sound_short_panel_raises_no_warning():
    rng = np.random.default_rng(0)
    worker, year = np.divmod(np.arange(900), 3)
    x, school = rng.normal(size=900), worker % 5
    y = x + rng.normal(size=300)[worker] * 3 + year + rng.normal(size=900)
    table = {"y": y, "x": x, "school": school, "worker": worker, "year": year}
    findings = fitline.analyze("y ~ x + school | worker + year", table).findings
    assert [(f.check, f.severity) for f in findings] == [("collinearity", "note")]


def test_held_out_rows_are_scored_with_their_effects():
    absorbed, plain = (
        fitline.fit(formula, panel(workers=30, years=12), test_size=0.2, cluster="worker")
        for formula in ("y ~ x | worker", "y ~ x + C(worker)")
    )
    assert absorbed.test == pytest.approx(plain.test, rel=1e-10)


def test_a_remedy_keeps_the_factors():
    table = PANELS["balanced"].with_columns(pl.col("y") + pl.col("z") ** 2 * 3)
    analysis = fitline.analyze("y ~ x + z | worker + firm", table)
    (curved,) = (finding for finding in analysis.findings if finding.check == "curvature")
    assert "^2" in curved.remedy.call
    assert curved.remedy.call.endswith(' | worker + firm", data)')
    assert set(analysis.explanation.importance) == {"x", "z"}
    shares = sum(analysis.explanation.importance.values())
    assert shares == pytest.approx(analysis.model.within_r_squared)


@pytest.mark.parametrize("name", ["unbalanced", "many"])
def test_reports_are_written_without_a_calculator(name, tmp_path):
    analysis = fitline.analyze(
        "y ~ x | worker + firm", PANELS[name].head(9000 if name == "many" else 900)
    )
    analysis.report(tmp_path / "report.xlsx")
    analysis.report(tmp_path / "report.html")
    assert "There is no calculator" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_what_needs_leverage_is_left_out_where_that_is_too_costly():
    table = PANELS["many"]
    analysis = fitline.analyze("y ~ x + z | worker + firm", table)
    assert analysis.rows().columns == ["row", "fitted", "residual"]
    assert "so many absorbed levels" in analysis.checks["influence"].summary
    with pytest.raises(FitlineError, match="Use HC1"):
        fitline.fit("y ~ x | worker + firm", table, cov="HC3")


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        (FORMULA, {"method": "ridge"}, "absorbed by least squares"),
        (FORMULA, {"method": "huber"}, "absorbed by least squares"),
        (FORMULA, {"method": "auto"}, "absorbed by least squares"),
        (FORMULA, {"method": "quantile"}, "absorbed by least squares"),
        (FORMULA, {"degree": "auto"}, "cannot choose the degree"),
        ("y ~ 1 | worker", {}, "no predictor"),
        ("y ~ x | worker^year", {}, "each has an effect to itself"),
        ("y ~ x | worker * year", {}, "Cannot absorb"),
        ("y ~ x | log(year)", {}, "Cannot absorb"),
        ("y ~ x | worker[z]", {}, "Cannot absorb the slopes"),
        ("y ~ x | worker | z ~ w", {}, "no instruments"),
        ("y ~ x | y", {}, "both sides"),
        ("y ~ x |", {}, "expected a column name"),
        ("y ~ x | wroker", {}, "Did you mean 'worker'"),
    ],
)
def test_a_fit_is_refused(formula, options, words):
    with pytest.raises(FitlineError, match=words):
        fitline.fit(formula, TABLE, **options)


@pytest.mark.parametrize(
    "use",
    [
        lambda: fitline.cross_validate(FORMULA, TABLE),
        lambda: fitline.sweep_degrees(FORMULA, TABLE),
        lambda: fitline.penalty_path(FORMULA, TABLE),
        lambda: fitline.forward_select(FORMULA, TABLE),
        lambda: fitline.compare(["y ~ x", FORMULA], TABLE),
        lambda: fitline.teaching.gradient_descent("y ~ x | worker", TABLE),
        lambda: fitline.fit(FORMULA, TABLE).predict(TABLE, "confidence"),
        lambda: fitline.fit("y ~ x | worker", TABLE).inverse(1.0),
        lambda: fitline.analyze(FORMULA, TABLE).means("g"),
        lambda: fitline.f_test(fitline.fit("y ~ x", TABLE), fitline.fit(FORMULA, TABLE)),
    ],
)
def test_other_uses_are_refused(use):
    with pytest.raises(FitlineError, match=r"as (categories|a category), such as C\("):
        use()


def test_a_forecast_is_refused():
    with pytest.raises(FitlineError, match="absorbs effects"):
        fitline.fit("y ~ year | worker", TABLE, time="year").forecast(2, interval=None)


def test_the_refusal_of_a_huge_category_points_to_the_bar():
    table = panel(workers=10_500, years=2)
    with pytest.raises(FitlineError, match=r"Absorb it, as in y ~ x \| worker"):
        fitline.fit("y ~ x + C(worker)", table)


@pytest.mark.parametrize("prefix", ["", "w"])
def test_untidy_text_ids_are_read_alike_in_every_block(large, prefix, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_MOST_CELLS", 12_000)
    row, name = pl.int_range(pl.len()), prefix + pl.col("worker").cast(str)
    is_gap, formula = (row > 5000) & (row % 50 == 0), "y ~ x | worker + year"
    expected = fitline.fit(formula, large[0].filter(~is_gap), cluster="worker")
    untidy = large[0].with_columns(
        worker=pl.when(is_gap).then(pl.lit("N/A")).when(row > 7000).then(name + " ").otherwise(name)
    )
    untidy.write_csv(tmp_path / "untidy.csv")
    for data in (untidy, tmp_path / "untidy.csv"):
        model = fitline.fit(formula, data, cluster="worker")
        assert figures(model) == pytest.approx(figures(expected), rel=1e-10)


def test_many_large_columns_can_be_crossed(large):
    table = large[0].with_columns(**{name: pl.col("worker") for name in "abcde"})
    crossed = fitline.fit("y ~ x | worker^a^b^c^d^e", table)
    assert figures(crossed) == pytest.approx(figures(fitline.fit("y ~ x | worker", table)))
