import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import fitline
from fitline import FitlineError
from fitline.exploration import describing, passes
from tests.support import CutSource, close, command, read_json


@pytest.fixture(scope="module")
def table():
    rng, size = np.random.default_rng(2), 300
    y = rng.standard_t(3, size)
    table = pd.DataFrame(
        {
            "far": 1e9 + y + rng.normal(size=size),
            "tiny": 1e-25 * rng.lognormal(y / 3),
            "tied": rng.poisson(np.abs(y)) * 1.0,
            "y": y,
        }
    )
    return table.mask(rng.random(table.shape) < 0.1).assign(full=rng.normal(size=size) - y)


@pytest.fixture(scope="module", params=["memory", "blocks", "stream"])
def found(request, table):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(passes, "HELD_CELLS", 0 if request.param == "stream" else 10**6)
        return fitline.explore(table if request.param == "memory" else CutSource(table, 7), "y")


def test_columns_match_pandas_and_scipy(table, found):
    for name, figures in found.to_dict()["columns"].items():
        values = table[name].dropna()
        keys = ["count", "mean", "std", "min", "q1", "median", "q3", "max"]
        close([figures[key] for key in keys], values.describe(), rtol=1e-7)
        moved = (values - values.min()) / values.std()
        close(figures["skew"], stats.skew(moved, bias=False))
        close([figures["shapiro_w"], figures["shapiro_p"]], stats.shapiro(moved), rtol=1e-6)
        low, high = values.quantile([0.25, 0.75])
        far = (values - (low + high) / 2).abs() > 2 * (high - low)
        assert (figures["outliers"], figures["outlier_rows"]) == (
            far.sum(),
            list(values.index[far]),
        )
        assert figures["missing_rows"] == list(table.index[table[name].isna()])
        spread = found.summaries[name].distribution
        assert spread.whiskers == (values[~far].min(), values[~far].max())
        close(spread.outlier_values, np.sort(values[far]))
        assert spread.histogram.counts.sum() == len(values)
        close(spread.histogram.counts, np.histogram(values, spread.histogram.edges)[0])
        close(spread.normal_plot.values[[0, -1]], [values.min(), values.max()])


def test_correlations_use_the_rows_that_have_both(table, found):
    close(found.pearson, (table - table.mean()).corr())
    strengths = table.corr().y.drop("y").abs().sort_values(ascending=False)
    assert [row.column for row in found.ranked] == list(strengths.index)
    for row in found.ranked:
        both = table[[row.column, "y"]].dropna().to_numpy().T
        assert row.n == row.spearman_n == both.shape[1]
        close([row.pearson, row.pearson_p], stats.pearsonr(*both), rtol=1e-6)
        close([row.spearman, row.spearman_p], stats.spearmanr(*both))


def test_without_a_target_the_closest_pairs_are_ranked(table):
    found = fitline.explore(table)
    assert len(found.correlations) == 10
    for row in found.ranked:
        close(row.spearman, table.corr("spearman").loc[row.column, row.against])
    assert found.columns.loc["y", "missing"] == table.y.isna().sum()
    assert list(found.matrix.index) == list(found.matrix.columns) == list(table)


def test_a_stream_has_exact_quartiles_and_seeded_samples_that_say_so(monkeypatch):
    monkeypatch.setattr(passes, "HELD_CELLS", 0)
    monkeypatch.setattr(describing, "_SAMPLED_ROWS", 6000)
    x, noise = np.random.default_rng(0).normal(size=(2, 30_000))
    rows = {"x": np.sort(x), "y": np.sort(x) + noise}
    found, again = (fitline.explore(CutSource(rows, size), "y") for size in (999, 9000))
    spread = found.summaries["x"].distribution
    close([spread.q1, spread.median, spread.q3], np.quantile(x, [0.25, 0.5, 0.75]), rtol=1e-14)
    assert spread.shapiro == again.summaries["x"].distribution.shapiro
    assert found.ranked[0].spearman == again.ranked[0].spearman
    close(found.ranked[0].spearman, stats.spearmanr(*rows.values())[0], atol=0.03)
    close(found.ranked[0].pearson, stats.pearsonr(*rows.values())[0])
    assert "sample of 6,000 rows (seed 0)" in found.notes[0]
    assert "5,000 values" in found.notes[1]
    assert fitline.explore(CutSource(rows, 9000), "y", seed=1).ranked != found.ranked
    assert len(found.sample["y"]) <= 1004
    assert (found.sample["y"].min(), found.sample["y"].max()) == (min(rows["y"]), max(rows["y"]))


def test_stray_cells_are_reported_with_their_lines(tmp_path):
    lines = [f"{k}.5,2026-01-{k + 1:02},{k * k}" for k in range(12)]
    lines[3], lines[7] = "12O,2026-01-04,inf", "?,soon,49"
    (tmp_path / "t.csv").write_text("\n".join(["x,day,y", *lines]))
    found = fitline.explore(tmp_path / "t.csv", "y")
    hints = " ".join(found.hints)
    for words in ("number in line 5 ('12O')", "date in line 9 ('soon')", "line 5 ('inf')"):
        assert words in hints
    figures = found.to_dict()["columns"]["x"]
    assert [figures[key] for key in ("count", "missing", "unusable", "mean")] == [10, 1, 1, 6.1]
    assert "2026-01-12" in str(found)


def test_one_odd_column_does_not_stop_the_others():
    frame = pl.DataFrame(
        {
            "either": [f"{n},234" for n in range(1, 9)],
            "when": [f"0{n}/09/2026" for n in range(1, 9)],
            "nested": [[n] for n in range(8)],
            "coded": [3, 1, 4, 1, -999, 9, 2, 6],
            "y": [2, 7, 1, 8, 2, 8, 1, 3],
        }
    )
    found = fitline.explore(frame, target="y")
    assert found.columns.filter(column="y")["mean"].item() == 4
    hints = " ".join(found.hints)
    for word in ("--decimal", "--date-order", "'nested' holds neither", "--missing -999"):
        assert word in hints


def test_hints_and_undefined_figures():
    x = np.random.default_rng(0).normal(size=40)
    rows = {
        "row": range(1, 41),
        "who": [f"p{k}x" for k in range(40)],
        "origin": [1, 2, 3, 1] * 10,
        "x": x,
        "inches": x / 2.54,
        "same": [0.1] * 40,
        "empty": [None] * 40,
        "<b>": ["red", "Red"] * 20,
        "flag": [1] + [0] * 39,
    }
    found = fitline.explore(rows, "origin")
    assert "C(origin)" not in " ".join(found.hints)
    found = fitline.explore(rows, "flag")
    for words in (
        "'row' looks like an identifier",
        "'who' looks like an identifier",
        "C(origin)",
        "'x' and 'inches' are near-duplicates",
        "'same' has one value",
        "'empty' is empty",
        "only in letter case",
    ):
        assert words in " ".join(found.hints)
    assert len(found.hints) == 7
    content = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert content["columns"]["same"]["skew"] is content["matrix"]["same"]["x"] is None
    assert content["columns"]["flag"]["outliers"] == 0
    assert content["correlations"][-1]["spearman"] is None
    assert isinstance(found.columns, pl.DataFrame)
    assert "<b>" not in found._repr_html_()


@pytest.mark.parametrize(
    "rows",
    [{"g": ["a", "b"]}, {"x": [1.5]}, {"x": [1, None], "y": [None, 2]}, {"x": [1e300, -1e300, 0]}],
)
def test_small_and_odd_tables_print(rows):
    found = fitline.explore(rows)
    assert "nan" not in str(found)
    assert (len(found.columns), len(found.matrix)) == (len(rows), len(found.numeric))
    assert len(found.correlations) == len(found.to_dict()["correlations"])


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ({"x": []}, {}, "no rows"),
        ({"g": ["a", "b"]}, {"target": "g"}, "holds text"),
        ({"x": [1.0], "y": [np.nan]}, {"target": "y"}, "no values"),
        ({"x": [1]}, {"traget": "x"}, "Did you mean target"),
    ],
)
def test_refusals(rows, options, message):
    with pytest.raises(FitlineError, match=message):
        fitline.explore(rows, **options)


def test_the_command_reproduces_the_boston_correlations(reference):
    study = read_json(reference / "tutorials.json")["boston"]["computed"]
    done = command("explore", reference / "data/boston.csv", "--target", "medv", "--json")
    found = {row["column"]: row["pearson"] for row in json.loads(done.stdout)["correlations"]}
    assert list(found)[:2] == ["LSTAT", "RM"]
    assert found == pytest.approx(study["correlation_with_target"])


def test_the_target_by_category_agrees_with_pandas(auto_mpg):
    expected = pd.read_csv(auto_mpg).groupby("origin")["mpg"].agg(["count", "mean", "std"])
    found = fitline.explore(auto_mpg, target="mpg").by_category
    assert list(found) == ["origin"]
    levels, counts, means, stds, _ = found["origin"]
    assert levels == ["Japan", "Europe", "USA"]
    np.testing.assert_allclose(np.column_stack([counts, means, stds]), expected.loc[levels], 1e-12)
