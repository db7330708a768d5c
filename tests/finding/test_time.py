from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitline
from tests.support import close


@pytest.mark.parametrize("options", [{}, {"time": "month"}], ids=str)
def test_air_passengers_two_years_ahead(options):
    # Box and Jenkins's Series G, as R's AirPassengers has it.
    counts = pd.read_csv(Path(__file__).with_name("air-passengers.csv")).passengers
    table = pd.DataFrame({"month": pd.date_range("1949", periods=144, freq="MS"), "y": counts})
    found = fitline.fit("y", table[:120], **options).predict(table[120:], "prediction")
    last_year = np.tile(counts[108:120], 2)
    assert (
        np.linalg.norm(found.prediction - counts[120:])
        < np.linalg.norm(last_year - counts[120:]) / 2
    )
    widths = ((found.upper - found.lower) / found.prediction).to_numpy()
    assert widths[12] > 1.2 * widths[0]


def test_a_december_peak_does_not_hide_the_price():
    random, dates = np.random.default_rng(0), pd.date_range("2018", periods=72, freq="MS")
    december = dates.month == 12
    price = random.uniform(8, 12, 72) * (1 + 0.2 * december)
    units = 5000 * price**-1.4 * (1 + 1.5 * december) * random.lognormal(0, 0.03, 72)
    model = fitline.fit("units", pd.DataFrame({"date": dates, "price": price, "units": units}))
    new = pd.DataFrame({"date": [dates[-2], dates[-2], dates[-1]], "price": [9, 11, 11]})
    cheap, dear, peak = model.predict(new).prediction
    close(np.log(dear / cheap) / np.log(11 / 9), -1.4, rtol=0.1)
    close(peak / dear, 2.5, rtol=0.1)


def test_only_real_seasons_enter():
    random, times = np.random.default_rng(0), pd.date_range("2024", periods=24 * 60, freq="h")
    y = 10 + 3 * (times.hour == 8) + random.normal(size=len(times))
    formula = fitline.fit("y", pd.DataFrame({"when": times, "y": y})).formula
    assert "hour(when)" in formula
    assert "weekday" not in formula
    assert "month" not in formula


def test_intervals_for_a_wandering_series_hold_far_ahead():
    dates, covered = pd.date_range("2020", periods=230), []
    for seed in range(60):
        table = pd.DataFrame(
            {"day": dates, "y": np.random.default_rng(seed).normal(size=230).cumsum()}
        )
        found = fitline.fit("y", table[:200]).predict(table[200:], "prediction")
        covered.append(((found.lower < table.y[200:]) & (table.y[200:] < found.upper)).to_numpy())
    assert np.mean(covered, axis=0)[[0, 14, 29]].min() > 0.8
