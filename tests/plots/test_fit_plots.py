"""What the plots of a fit draw, read back from their artists and compared with statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from matplotlib.figure import Figure
from scipy import stats
from sklearn.model_selection import train_test_split

import fitline
from fitline import FitlineError, plots
from tests.support import command

X, Y = [1, 2, 3, 4, 5], [2, 4, 5, 4, 5]


@pytest.fixture(scope="module")
def cars(auto_mpg):
    return pd.read_csv(auto_mpg, na_values="?").dropna().drop(columns="name")


def marked(figure, marker):
    return next(line for line in figure.axes[0].lines if line.get_marker() == marker).get_xydata()


def test_the_line_its_bands_and_new_predictions():
    figure = plots.plot_line(fitline.line(X, Y), X, Y, new=7)
    peer = smf.ols("y ~ x", pd.DataFrame({"x": X, "y": Y})).fit()
    np.testing.assert_allclose(marked(figure, "o"), np.column_stack([X, Y]))
    np.testing.assert_allclose(marked(figure, "D"), [[7, 6.4]])
    for band, name in zip(figure.axes[0].collections, ("mean", "obs"), strict=True):
        x, y = band.get_paths()[0].vertices.T
        frame = peer.get_prediction(pd.DataFrame({"x": x})).summary_frame()
        edge = np.where(y > frame["mean"], frame[f"{name}_ci_upper"], frame[f"{name}_ci_lower"])
        np.testing.assert_allclose(y, edge)


def test_a_log_response_is_drawn_in_its_own_units(cars):
    figure = fitline.analyze("log(mpg) ~ weight", cars).plot("fit")
    np.testing.assert_allclose(marked(figure, "o"), cars[["weight", "mpg"]])
    x, y = marked(figure, "none").T
    peer = smf.ols("np.log(mpg) ~ weight", cars).fit()
    np.testing.assert_allclose(y, np.exp(peer.predict(pd.DataFrame({"weight": x}))))


def test_diagnostics_are_those_of_statsmodels(cars):
    analysis = fitline.analyze("mpg ~ weight + origin", cars)
    peer = smf.ols("mpg ~ weight + origin", cars).fit()
    influence = peer.get_influence()
    z = influence.resid_studentized_internal
    expected = {
        "residuals": (peer.fittedvalues, peer.resid),
        "qq": (stats.norm.ppf((stats.rankdata(z) - 0.5) / len(z)), z),
        "scale_location": (peer.fittedvalues, np.sqrt(np.abs(z))),
        "leverage": (influence.hat_matrix_diag, z),
    }
    for kind, pair in expected.items():
        figure = analysis.plot(kind)
        drawn = np.sort(marked(figure, "o"), axis=0)
        np.testing.assert_allclose(drawn, np.sort(np.column_stack(pair), axis=0), atol=0.02)
    worst = cars.index[influence.cooks_distance[0].argmax()]
    assert f"row {worst}" in [text.get_text() for text in figure.axes[0].texts]


def test_coefficients_and_effects(cars):
    analysis = fitline.analyze("mpg ~ weight + year", cars)
    peer = smf.ols("mpg ~ weight + year", cars).fit()
    bars = analysis.plot("coefficients", standardized=False).axes[0].lines[1].get_xdata()
    np.testing.assert_allclose(bars.reshape(-1, 3)[:, :2], peer.conf_int()[1:])
    scaled = smf.ols("mpg ~ weight + year", cars[["mpg", "weight", "year"]].apply(stats.zscore))
    np.testing.assert_allclose(
        marked(analysis.plot("coefficients"), "o")[:, 0], scaled.fit().params[1:]
    )
    x, y = marked(analysis.plot("effects", columns="year"), "o").T
    assert np.ptp(y - peer.params["year"] * x - peer.resid) < 1e-8


def test_test_rows_are_shown_as_they_were_when_analysed(cars):
    data = {name: cars[name].to_numpy(float, copy=True) for name in ("mpg", "weight", "year")}
    analysis = fitline.analyze("mpg ~ .", data, test_size=0.2, seed=1)
    tested = np.sort(train_test_split(data["mpg"], test_size=0.2, random_state=1)[1])
    data["mpg"][:] = 0
    np.testing.assert_allclose(np.sort(marked(analysis.plot("actual"), "^")[:, 0]), tested)


def test_large_data_is_sampled_keeps_its_extremes_and_says_so():
    x, y = np.random.default_rng(0).normal(size=(2, 100_000))
    y[77_777] = 50
    for figure in (
        fitline.analyze("y ~ x", {"x": x, "y": y}).plot("fit"),
        plots.plot_line(fitline.line(x, y), x, y),
    ):
        dots = marked(figure, "o")
        assert len(dots) < 6000
        assert dots.max(axis=0) == pytest.approx([x.max(), 50])
        assert f"{len(dots):,} of 100,000 rows" in figure.texts[0].get_text()


def test_an_effect_that_cannot_be_separated_gets_no_curve(cars):
    analysis = fitline.analyze("mpg ~ weight + kg + year", cars.assign(kg=cars.weight * 0.4536))
    weight, year = analysis.plot("effects", columns=["weight", "year"]).axes
    assert not weight.lines
    assert "Not estimable" in weight.texts[0].get_text()
    assert np.isfinite(year.lines[0].get_ydata()).all()


@pytest.mark.parametrize(
    ("formula", "options", "absent"),
    [
        ("mpg ~ 1", {}, {"fit", "importance", "coefficients", "effects"}),
        ("mpg ~ weight * origin", {"weights": "cylinders"}, set()),
        pytest.param("mpg ~ C(cylinders)", {"method": "huber"}, {"leverage"}, id="huber"),
        ("mpg ~ weight + year", {"method": "ridge", "alpha": 1}, {"fit", "leverage"}),
        ("I(2 * weight) ~ weight", {}, {"qq", "scale_location", "leverage"}),
    ],
)
def test_each_kind_is_drawn_or_refused_with_a_reason(cars, formula, options, absent):
    analysis = fitline.analyze(formula, cars, **options)
    kinds = plots.kinds_of(analysis)
    assert len(kinds) + len(absent) == 11
    for kind in {*kinds} - {"overview", "diagnostics"}:
        assert "nan" not in plots.inline_svg(analysis.plot(kind), "plot", kind)
    for kind in absent:
        with pytest.raises(FitlineError, match=f"no '{kind}' plot"):
            analysis.plot(kind)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("pie", {}, "overview"),
        ("effects", {"columns": "z"}, "no predictor 'z'"),
        ("qq", {"new": 1}, "New predictions"),
        ("fit", {"colour": "red"}, "no option colour"),
        ("diagnostics", {"ax": Figure().subplots()}, "4 panels"),
    ],
)
def test_mistakes_are_named(kind, options, message):
    with pytest.raises(FitlineError, match=message):
        fitline.analyze("y ~ x", {"x": X, "y": Y}).plot(kind, **options)


def test_the_command_writes_a_plot_and_checks_the_path_first(auto_mpg, tmp_path):
    run = command("fit", auto_mpg, "mpg ~ weight", "--plot", tmp_path / "fit.png")
    assert run.returncode == 0, run.stderr
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")
    run = command("fit", auto_mpg, "mpg ~ no_such_column", "--plot", tmp_path / "fit.doc")
    assert ".png" in run.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["fit.png"]
