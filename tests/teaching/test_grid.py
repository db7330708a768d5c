import numpy as np
import pytest

from fitline import FitlineError, FitlineWarning
from fitline.teaching import grid_search
from tests.support import CutSource, close, read_json

X, Y = [1, 2, 3, 4, 5], [2, 4, 5, 4, 5]


def test_the_tutorial(reference):
    case = read_json(reference / "tutorials.json")["grid_search"]
    with pytest.warns(FitlineWarning, match="best intercept, 4, is the last"):
        found = grid_search(case["x"], case["y"], case["m_grid"], case["c_grid"])
    exact = case["computed"]["least_squares_all_rows"]
    assert (found.slope, found.intercept, found.distance) == (3, 4, pytest.approx(8.43))
    close(found.exact_loss, exact["mean_abs_distance"])
    close(found.from_exact["intercept"], 4 - exact["intercept"])
    assert "8.4300*" in str(found)


@pytest.mark.parametrize(("metric", "power"), [("mae", 1), ("mse", 2)])
def test_the_surface_is_that_of_trying_each_line(metric, power):
    rng = np.random.default_rng(0)
    x = rng.normal(5, 2, 300)
    y = 3 - x + rng.normal(size=300)
    found = grid_search("y ~ x", CutSource({"x": x, "y": y}, 70), metric=metric)
    fitted = found.slopes[:, None, None] * x + found.intercepts[:, None]
    expected = (np.abs(y - fitted) ** power).mean(axis=2)
    close(found.surface, expected, 1e-12)
    close(found.distance, expected.min() ** (1 / power))
    assert not any("edge" in note for note in found.notes)
    assert np.shape(found.to_dict()["surface"]) == (41, 41)


def test_ranges_include_their_last_value_and_have_no_rounding_noise():
    found = grid_search(X, Y, "0:0.7:0.1", "3,2.2,1", metric="mse")
    assert found.slopes.tolist() == [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]
    assert (found.slope, found.intercept, found.loss) == (0.6, 2.2, pytest.approx(0.48))


def test_timestamps_are_scored_rightly_with_a_warning():
    x = 1.7e9 + np.array(X)
    with pytest.warns(FitlineWarning, match="far from zero"):
        found = grid_search(x, Y, [0.5, 1], [2.5 - 0.85e9], metric="mse")
    close(found.loss, 0.5, 1e-12)


@pytest.mark.parametrize(
    "slopes", [[], [np.nan], "1:2:0", "a:b", "5:1:1", "1:2:3:4", "0:1e9:1", range(10**9), [[1, 2]]]
)
def test_unusable_grids_are_refused(slopes):
    with pytest.raises(FitlineError, match="slopes must be"):
        grid_search(X, Y, slopes)


def test_the_default_grid_finds_a_good_line_far_from_zero():
    found = grid_search(1.7e9 + np.array(X), Y, metric="mse")
    assert (found.slope, found.loss) == (0.6, pytest.approx(0.48, rel=1e-3))
