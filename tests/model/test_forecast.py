"""The expected times are pandas' own calendars, continued; the figures are statsmodels'."""

import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from click.testing import CliRunner

import fitline
from fitline import FitlineError, plots
from fitline.cli.predict import predict
from fitline.model.saving import _checksum
from tests.support import close

pytestmark = pytest.mark.filterwarnings("ignore::fitline.FitlineWarning")


def series(times):
    random = np.random.default_rng(0)
    price = random.uniform(8, 12, len(times))
    return pd.DataFrame({"t": times, "price": price, "y": random.normal(50 - price)})


def months(size=48):
    return series(pd.date_range("2020-01-01", periods=size, freq="MS"))


def next_times(times, ahead):
    return list(fitline.fit("y ~ t", series(times), time="t").forecast(ahead)["t"])


FREQUENCIES = ["100ms", "s", "15min", "h", "6h", "bh", "D", "B", "3D", "W", "2W", "28D"]
FREQUENCIES += ["MS", "ME", "BMS", "BME", "2MS", "QS", "QE", "YS", "YE", "YE-JUN", "2YS"]


@pytest.mark.parametrize(
    "freq",
    [
        *FREQUENCIES,
        pd.DateOffset(months=1),
        pd.offsets.CustomBusinessDay(weekmask="Mon Wed Fri"),
        pd.offsets.CustomBusinessDay(weekmask="Sun Mon Tue Wed Thu"),
    ],
    ids=str,
)
@pytest.mark.parametrize("messy", [False, True])
def test_the_calendar_goes_on(freq, messy):
    times = pd.date_range("1950-01-17", periods=130, freq=freq)
    past = times[:90]
    if messy:
        random = np.random.default_rng(1)
        past = past.delete(random.choice(89, 12, replace=False))
        past = random.permutation(np.repeat(past, 3))
    assert next_times(past, 40) == list(times[90:])


@pytest.mark.parametrize("freq", ["h", "D", "W", "MS", "ME", "QE", "YS"])
def test_three_times_are_enough(freq):
    times = pd.date_range("2021-01-01", periods=8, freq=freq)
    assert next_times(times[:3], 5) == list(times[3:])


def test_summer_time_does_not_break_the_spacing():
    times = pd.date_range("2021-03-01", periods=43, tz="Europe/Berlin")
    assert next_times(times[:40], 3) == list(times[40:].tz_convert(None))


def test_the_latest_spacing_counts():
    times = [
        *pd.date_range("2000", "2010", freq="QS"),
        *pd.date_range("2010-02", "2011-06", freq="MS"),
    ]
    assert next_times(times, 2) == list(pd.to_datetime(["2011-07-01", "2011-08-01"]))


@pytest.mark.parametrize("digits", [2, 3, 6, 12])
def test_rounded_twelfths(digits):
    times = 1949 + np.arange(60) / 12
    close(next_times(np.delete(times[:50], [7, 30]).round(digits), 10), times[50:], 1e-11)


def test_numbers():
    assert next_times([1990, 1995, 2000, 2010, 2015], 2) == [2020, 2025]
    assert next_times([-0.2, -0.1, 0, 0.1], 3) == [0.2, 0.3, 0.4]


@pytest.mark.parametrize(
    "times",
    [
        pd.to_datetime(np.random.default_rng(0).choice(900, 80, replace=False), unit="D"),
        pd.date_range("2020", periods=40, freq="SMS"),
        np.random.default_rng(0).uniform(0, 50, 80),
        [1, 1, 2, 2],
        [202300 + month for month in range(1, 13)],
        [year + quarter / 10 for year in range(2000, 2010) for quarter in (1, 2, 3, 4)],
        [day for day in pd.date_range("2010", "2020", freq="MS") if 5 <= day.month <= 9],
    ],
)
def test_no_regular_spacing_is_refused(times):
    with pytest.raises(FitlineError, match=r"no regular spacing.*predict"):
        next_times(times, 3)


def test_figures_are_those_of_statsmodels():
    table, prices = series(np.arange(1990, 2020)), [9, 10, 11]
    found = fitline.fit("y ~ t + price", table, time="t").forecast(3, {"price": prices}, level=0.8)
    peer = sm.OLS(table.y, sm.add_constant(table[["t", "price"]])).fit()
    wanted = peer.get_prediction(np.c_[[1] * 3, [2020, 2021, 2022], prices]).summary_frame(0.2)
    assert list(found) == ["t", "prediction", "lower", "upper", "note"]
    close(found[["prediction", "lower", "upper"]], wanted[["mean", "obs_ci_lower", "obs_ci_upper"]])
    assert list(found.note) == [""] * 3


def test_it_starts_after_the_last_response_of_the_table():
    table = months()
    table.loc[46:, "y"] = np.nan
    model = fitline.fit("y ~ month(t)", table, time="t", test_size=10)
    assert model.forecast(1).t[0] == table.t[46]


@pytest.mark.parametrize("options", [{}, {"cluster": "t"}, {"method": "ridge", "alpha": 1}])
def test_the_time_need_not_be_a_predictor(options):
    found = fitline.fit("y ~ price", months(), time="t", **options).forecast(2, {"price": 20})
    assert list(found.t) == list(pd.to_datetime(["2024-01-01", "2024-02-01"]))
    assert found.note[0].startswith("price is outside the training range")


def test_an_automatic_model_with_no_use_for_the_date():
    model = fitline.fit("y ~ .", months(), method="auto")
    assert model.formula == "y ~ price"
    assert model.forecast(1, {"price": 9}).t[0] == pd.Timestamp("2024")


def test_many_blocks_in_any_order():
    import dask.dataframe as dd

    times = pd.date_range("2020", periods=40_002, freq="h")
    table = series(times[:-2]).sample(frac=1, random_state=0, ignore_index=True)
    for data in (table, dd.from_pandas(table, npartitions=5)):
        assert list(fitline.fit("y ~ t", data).forecast(2)["t"]) == list(times[-2:])


@pytest.mark.parametrize(
    ("formula", "options", "arguments", "message"),
    [
        ("y ~ t + price", {"impute": "mean"}, (6,), "future values of .price"),
        ("y ~ t + price", {}, (6, {"price": [9, 10]}), "6 steps.*2 rows"),
        ("y ~ t + price", {}, (1, {"price": 9, "t": "2030-01-01"}), "runs from 2024-01-01"),
        ("y ~ t", {}, (6, {"price": 9}), "change nothing"),
        ("y ~ t", {"weights": "price"}, (6,), "weighted"),
        ("y ~ t", {}, (0,), "ahead"),
        ("y ~ t", {}, (500_000,), "9999"),
        ("y ~ price", {}, (6,), "no time column"),
        ("y ~ C(t)", {"time": "t"}, (6,), "category"),
    ],
)
def test_refusals(formula, options, arguments, message):
    model = fitline.fit(formula, pd.concat([months()] * 2, ignore_index=True), **options)
    with pytest.raises(FitlineError, match=message):
        model.forecast(*arguments)


@pytest.mark.parametrize("freq", ["BME", "bh"])
def test_a_saved_model_and_an_older_one(tmp_path, freq):
    times, path = pd.date_range("2020", periods=130, freq=freq), tmp_path / "model.json"
    fitline.fit("y ~ t", series(times[:90])).save(path)
    assert list(fitline.load(path).forecast(40).t) == list(times[90:])
    saved = json.loads(path.read_text())
    header = {key: saved.pop(key) for key in ("format", "format_version", "checksum")}
    del saved["record"]["time"]
    path.write_text(json.dumps({**header, "checksum": _checksum(saved), **saved}))
    with pytest.raises(FitlineError, match="older fitline"):
        fitline.load(path).forecast(1)


def test_the_command(tmp_path):
    model, future = str(tmp_path / "model.json"), tmp_path / "future.csv"
    future.write_text("Price\n9\n10\n")
    for formula, data in (("y ~ t + month(t)", []), ("y ~ t + price", [str(future)])):
        fitted = fitline.fit(formula, months())
        fitted.save(model)
        written = CliRunner().invoke(
            predict, [model, "--ahead", "2", *data], catch_exceptions=False
        )
        found = pl.read_csv(io.StringIO(written.stdout))
        assert found["t"].to_list() == ["2024-01-01", "2024-02-01"]
        wanted = fitted.predict({"t": found["t"], "price": [9, 10]}, "prediction")
        close(found["upper"], wanted["upper"])
    assert CliRunner().invoke(predict, [model]).exit_code == 2


def test_the_chart_shows_one_series_of_a_panel(tmp_path):
    first = months().assign(shop="a")
    table = pd.concat([first, first[3:].assign(shop="b", y=first.y + 30)], ignore_index=True)
    analysis = fitline.analyze("log(y) ~ t + shop + price", table)
    actual, _, forecast = analysis.plot("forecast").axes[0].lines
    close(actual.get_ydata(), first.y)
    assert forecast.get_xdata()[0] == (pd.Timestamp("2024") - pd.Timestamp(0)).days
    # A fifth of the 48 months is 9.
    row = {"t": "2024-01-01", "shop": "a", "price": first.price[-9:].mean()}
    close(forecast.get_ydata()[:1], analysis.model.predict(row)["prediction"])
    analysis.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "holds price fixed, at the recent average" in page
    assert "forecast" not in plots.kinds_of(fitline.analyze("y ~ price", table))
