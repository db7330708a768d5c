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
