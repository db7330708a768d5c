"""Each example runs from any folder, and shows what it claims to."""

import runpy
from pathlib import Path

import matplotlib as mpl
import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"
pytestmark = pytest.mark.filterwarnings("ignore::fitline.FitlineWarning")


@pytest.fixture
def run(tmp_path, monkeypatch):
    mpl.use("agg")
    monkeypatch.chdir(tmp_path)
    return lambda name: runpy.run_path(str(EXAMPLES / name))


def test_three_ways_find_one_line(run):
    found = run("first_line.py")
    for way in ("grid", "descent", "line"):
        assert (found[way].slope, found[way].intercept) == pytest.approx((0.6, 2.2), abs=1e-4)
    assert Path("first-line-loss.png").exists()


def test_auto_mpg_ends_in_a_report(run):
    found = run("auto_mpg.py")
    assert found["straight"].findings
    assert found["logged"].model.test["r_squared"] > found["straight"].model.test["r_squared"]
    assert "<svg" in Path("auto-mpg.html").read_text("utf-8")


def test_the_recommended_degree_is_nearest_the_sine(run):
    found = run("overfitting.py")
    assert min(found["distances"], key=found["distances"].get) == found["sweep"].degree


def test_migrating_agrees_with_the_peers(run, capsys):
    run("migrating.py")
    assert "weight is outside the training range" in capsys.readouterr().out


def test_the_simulated_tables_are_those_of_their_recipe(run):
    run("simulate.py")
    for name in ("shop.csv", "seedlings.csv", "counties.csv"):
        assert Path(name).read_text("utf-8") == (EXAMPLES / name).read_text("utf-8")
