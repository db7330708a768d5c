"""Autocorrelation and seasons follow the time column, not the order of the rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.signal import lfilter
from statsmodels.stats.stattools import durbin_watson

import fitline
from fitline.checks import series
from tests.support import CutSource, close

UNSORTED = Path(__file__).parents[1] / "cases/statistics/hac_unsorted.csv"


def wandering(rng, size, memory=0.8):
    return lfilter([1], [1, -memory], rng.normal(size=size))


@pytest.mark.parametrize("block", [7, 1000])
@pytest.mark.parametrize(("right", "remedy"), [("rate + date", '"HAC")'), ("rate", 'time="date")')])
def test_a_shuffled_series(block, right, remedy):
    table = pd.read_csv(UNSORTED, parse_dates=["date"]).sort_values("date")
    table["date"] = (table["date"] - table["date"].min()).dt.days
    expected = durbin_watson(smf.ols(f"demand ~ {right}", table).fit().resid)
    check = fitline.analyze(f"demand ~ {right}", CutSource(UNSORTED, block)).checks[
        "autocorrelation"
    ]
    close(check.evidence["statistic"], expected, 1e-9)
    assert check.warns
    assert check.finding.remedy.call.endswith(remedy)


def test_a_monthly_series_that_is_sorted_by_year():
    rng = np.random.default_rng(0)
    data = {"year": 2000 + np.arange(120) // 12, "x": rng.normal(size=120)}
    data["y"] = data["x"] + data["year"] + wandering(rng, 120)
    assert fitline.analyze("y ~ x + year", data).checks["autocorrelation"].warns


@pytest.mark.parametrize(
    ("fault", "remedy"), [("none", None), ("time", "HAC"), ("firm", "cluster")]
)
def test_a_panel(fault, remedy):
    rng, firm, t = np.random.default_rng(0), *np.divmod(np.arange(1500), 60)
    x, noise = rng.normal(size=(2, 1500))
    shared = {"none": 0, "time": wandering(rng, 60)[t], "firm": rng.normal(size=25)[firm]}[fault]
    data = pd.DataFrame({"firm": firm, "t": t, "x": x, "y": x + noise + shared})
    if fault == "time":
        data = data.sample(frac=1, random_state=0)
    finding = fitline.analyze("y ~ x", data, time="t").checks["autocorrelation"].finding
    assert finding is None if remedy is None else remedy in finding.remedy.call


def test_memory_is_bounded_in_any_order(monkeypatch):
    monkeypatch.setattr(series, "MOST_TIMES", 50)
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"t": np.arange(400), "y": wandering(rng, 400)})
    residuals = data["y"] - data["y"].mean()
    for table, used in (data, 400), (data.sample(frac=1, random_state=0), 50):
        analysis = fitline.analyze("y ~ 1", CutSource(table, 90), time="t")
        assert len(analysis._examination.sums.series.times) == 50
        found = analysis.checks["autocorrelation"].evidence["statistic"]
        close(found, durbin_watson(residuals[:used]), 1e-9)


SEASONS = {
    "quarter": ("QS", 32, lambda d: d.quarter == 4),
    "month": ("MS", 60, lambda d: d.month == 12),
    "weekday": ("D", 90, lambda d: d.day_of_week == 5),
    "hour": ("h", 240, lambda d: d.hour == 18),
}


@pytest.mark.parametrize("unit", SEASONS)
def test_a_missed_season(unit):
    step, size, peak = SEASONS[unit]
    rng, dates = np.random.default_rng(0), pd.date_range("2015-01-01", periods=size, freq=step)
    data = pd.DataFrame({"d": dates, "x": rng.normal(size=size)})
    data["y"] = data["x"] + 5 * peak(dates) + rng.normal(size=size)
    finding = fitline.analyze("y ~ x", data).checks["season"].finding
    assert f"follow the {unit} of d" in finding.seen
    assert finding.remedy.call == f'fitline.fit("y ~ x + {unit}(d)", data)'
    assert fitline.analyze(f"y ~ x + {unit}(d)", data).checks["season"].status == "passed"
    alarms = 0
    for run in range(30):
        data["y"] = data["x"] + wandering(rng, size, 0.9 * (run % 2))
        alarms += fitline.analyze("y ~ x + d", data).checks["season"].warns
    assert alarms <= 2


def test_a_faulty_date_that_the_model_does_not_use_is_no_obstacle(tmp_path):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(3000, 2)), columns=["x", "y"])
    data["d"] = pd.date_range("2015-01-01", periods=3000).strftime("%Y-%m-%d")
    data.loc[2500, "d"] = "soon"
    data.to_csv(tmp_path / "data.csv", index=False)
    analysis = fitline.analyze("y ~ x", tmp_path / "data.csv")
    assert analysis.checks["autocorrelation"].status == "passed"
    assert len(analysis.rows()) == 3000


def shared_errors(layout):
    """A table with autocorrelated errors. `run` holds neighbours, and `scatter` does not."""
    rng, (firm, t) = np.random.default_rng(0), np.divmod(np.arange(1500), 60)
    x, noise = rng.normal(size=(2, 1500))
    if layout == "series":
        t, shared = np.arange(1500), wandering(rng, 1500)
    else:
        shared = {
            "firm effects": rng.normal(size=25)[firm],
            "firms wander": wandering(rng, 1500, 0.9),
            "shocks": wandering(rng, 60)[t],
        }[layout]
    scatter = rng.integers(0, 40, 1500)
    return pd.DataFrame({"run": firm, "scatter": scatter, "t": t, "x": x, "y": x + noise + shared})


@pytest.mark.parametrize(
    ("layout", "shuffled", "cluster", "warns"),
    [
        ("series", False, "run", False),
        ("series", False, "scatter", True),
        ("series", True, "run", False),
        ("series", True, "scatter", True),
        ("firms wander", True, "run", False),
        ("firms wander", True, "t", True),
        ("shocks", True, "run", True),
        ("shocks", True, ["run", "t"], False),
    ],
)
def test_clusters_allow_only_for_what_they_hold(layout, shuffled, cluster, warns):
    data = shared_errors(layout)
    data = data.sample(frac=1, random_state=0) if shuffled else data
    check = fitline.analyze("y ~ x", data, time="t", cluster=cluster).checks["autocorrelation"]
    assert (check.status, check.warns) == ("found", warns)


def test_a_second_cluster_is_added_to_the_first():
    analysis = fitline.analyze("y ~ x", shared_errors("firm effects"), cluster="scatter")
    finding = analysis.checks["autocorrelation"].finding
    assert (finding.check, finding.severity) == ("grouping", "warning")
    assert finding.remedy.call.endswith("cluster=['scatter', 'run'])")


def test_an_automatic_model_is_advised_in_its_own_options():
    def check(layout, **options):
        data = shared_errors(layout).drop(columns=[] if options.get("time") else "t")
        data = data.drop(columns="run") if layout == "series" else data
        return fitline.analyze("y ~ x", data, method="auto", **options).checks["autocorrelation"]

    assert 'split="time"' in str(check("series").finding)
    assert "p-values" not in str(check("series").finding)
    assert "held-out" not in str(check("series", time="t").finding)
    assert 'groups="run"' in check("firm effects").finding.remedy.advice
    assert check("firm effects", groups="run").finding is None
