"""What pandas writes to Parquet reads as the frame itself does."""

import sys

import pandas as pd
import polars as pl
import pytest

import fitline
from fitline import FitlineError
from tests.sources.tables import Reading, day
from tests.support import close

SIZES = pd.Categorical(list("MSLSLM"), ["S", "M", "unused", "L"], ordered=True)
IN_INDIA = pd.date_range("2024-01-31 11:30", periods=3, tz="+05:30")


@pytest.fixture
def saved(tmp_path):
    def saved(columns, **options):
        pd.DataFrame(columns).to_parquet(tmp_path / "frame.parquet", **options)
        return tmp_path / "frame.parquet"

    return saved


@pytest.mark.parametrize(
    "frequency", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "2M", "W", "W-WED", "D", "h", "min", "s", "ns"]
)
def test_a_period_is_the_date_of_its_start(saved, frequency):
    periods = pd.PeriodIndex(["1961-02-03 04:05:06", None, "2024-12-30"], freq=frequency)
    starts = [None if pd.isna(p) else day(*p.start_time.timetuple()[:6]) for p in periods]
    path = saved({"when": periods})
    assert Reading(path)["when"] == pytest.approx(starts, abs=1e-10)
    assert Reading(pl.scan_parquet(path)).columns == Reading(path).columns


def test_categories_keep_their_order_and_so_the_baseline(saved):
    path = saved({"size": SIZES, "y": [5, 1, 9, 3, 11, 7]}, row_group_size=2)
    # The mean of S, and how far those of M and L lie above it.
    close(fitline.fit("y ~ size", path).coef, [2, 4, 8])


def test_a_zone_of_half_hours_is_converted_to_utc(saved):
    table = Reading(saved({"at": IN_INDIA, "size": SIZES[:3], "x": [1, 2, 4]}))
    assert table.columns == {
        "at": [day(2024, 1, 31, 6), day(2024, 2, 1, 6), day(2024, 2, 2, 6)],
        "size": ["M", "S", "L"],
        "x": [1, 2, 4],
    }


def test_without_pyarrow_nothing_is_lost_in_silence(saved, monkeypatch):
    path = saved({"size": SIZES})
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "pyarrow", None)
        assert "Install pyarrow" in Reading(path).notes
    path = saved({"at": IN_INDIA})
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(FitlineError, match=r"zone \+05:30.*Install pyarrow"):
        Reading(path)


def test_bytes_are_text(saved):
    columns = {"g": ["Köln".encode(), None], "x": [b"1.5", b"2"], "blob": [b"\xff", b"a"]}
    expected = {"g": ["Köln", None], "x": [1.5, 2], "blob": ["\\xff", "a"]}
    assert Reading(saved(columns)).columns == expected


def test_the_row_numbers_of_a_filtered_frame_are_no_column(saved):
    frame = pd.DataFrame({"x": [1, 2, 4]}, index=[3, 9, 4])
    assert Reading(saved(frame)).columns == {"x": [1, 2, 4]}


def test_categories_that_are_numbers_do_not_become_a_slope_in_silence(saved):
    path = saved({"dose": pd.Categorical([1, 2, 4, 1, 2, 4]), "y": [1, 5, 2, 3, 7, 4]})
    assert "'dose' held categories in pandas" in fitline.fit("y ~ dose", path).notes[0]
    close(fitline.fit("y ~ C(dose)", path).coef, [2, 4, 1])
