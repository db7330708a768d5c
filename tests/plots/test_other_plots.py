"""The plots of explorations, sweeps and lessons."""

import numpy as np
import pandas as pd
import pytest

import fitline
from fitline import FitlineError, plots, teaching

X, Y = [1, 2, 3, 4, 5], [2, 4, 5, 4, 5]


def test_the_heatmap_is_annotated_with_pandas_correlations(auto_mpg):
    ax = plots.plot_correlations(fitline.explore(auto_mpg, target="year")).axes[0]
    expected = pd.read_csv(auto_mpg, na_values="?").corr(numeric_only=True)
    assert [label.get_text() for label in ax.get_yticklabels()] == list(expected)
    written = [float(text.get_text().replace("−", "-")) for text in ax.texts]
    np.testing.assert_allclose(written, expected.to_numpy().ravel(), atol=0.005)


def test_distributions_show_every_value():
    found = fitline.explore({"x": [1, 2, 3, 4, 5, 6, 7, 8, 100.5]})
    assert plots.plot_histograms(found).axes[0].patches[0].get_xy()[:, 1].sum() == 2 * 9
    assert plots.plot_boxes(found).axes[0].lines[-1].get_xdata().tolist() == [100.5]
    assert plots.plot_normal(found).axes[0].lines[-1].get_ydata()[-1] == 100.5
    with pytest.raises(FitlineError, match="two numeric columns"):
        plots.plot_pairs(found)


def test_sweeps_mark_their_choices(auto_mpg):
    sweep = fitline.sweep_degrees("mpg ~ weight", auto_mpg, max_degree=4)
    _, held_out, chosen = plots.plot_degrees(sweep).axes[0].lines
    np.testing.assert_array_equal(held_out.get_ydata(), sweep.cv_rmse)
    assert chosen.get_xdata()[0] == sweep.degree
    path = fitline.penalty_path("mpg ~ year + weight", auto_mpg)
    ax = plots.plot_penalty_path(path).axes[0]
    assert ax.get_legend().get_texts()[0].get_text() == "weight"
    np.testing.assert_array_equal(ax.lines[1].get_ydata(), path.scaled_coef[:, 1])
    assert plots.plot_penalty_error(path).axes[0].lines[2].get_xdata()[0] == path.alpha


def test_the_descent_ends_at_the_bottom_of_the_surface():
    grid, descent = teaching.grid_search(X, Y, metric="mse"), teaching.gradient_descent(X, Y)
    ax = plots.plot_loss_surface(grid, descent).axes[0]
    path, _, best, exact = (line.get_xydata()[-1] for line in ax.lines)
    np.testing.assert_allclose([path, best, exact], [[0.6, 2.2]] * 3, atol=1e-4)
    assert ax.collections[0].get_paths()[0].contains_point((0.6, 2.2))
    losses = plots.plot_loss_curve(descent).axes[0].lines[0].get_ydata()
    assert losses[-1] == pytest.approx(0.48)
    with pytest.raises(FitlineError, match="different points"):
        plots.plot_loss_surface(teaching.grid_search(Y, X), descent)


def test_the_wrong_result_is_refused():
    with pytest.raises(FitlineError, match=r"result of fitline\.analyze, not Line"):
        plots.plot_analysis(fitline.line(X, Y))
