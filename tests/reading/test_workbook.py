import datetime as dt

import openpyxl
import polars as pl
import pytest

from fitline import FitlineError
from fitline.blocks import Kind
from tests.sources.tables import Reading, day

DATA = [["x", "y"], [1, 2], [3, 5], [4, 4]]


@pytest.fixture
def book(tmp_path):
    def book(**sheets):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for name, rows in sheets.items():
            sheet = workbook.create_sheet(name)
            for row in rows:
                sheet.append(row)
        workbook.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return book


def test_stored_values_keep_every_digit_and_their_kind(book):
    rows = [
        ["x", "when", "took", "flag", "g"],
        [0.123456789012345, dt.date(2024, 1, 31), dt.time(6), True, "NA"],
        [1e-12, dt.datetime(2024, 2, 1, 18), dt.timedelta(hours=36), False, "EU"],
        ["#N/A", None, None, None, "EU"],
    ]
    assert Reading(book(data=rows)).columns == {
        "x": [0.123456789012345, 1e-12, None],
        "when": [day(2024, 1, 31), day(2024, 2, 1, 18), None],
        "took": [0.25, 1.5, None],
        "flag": [1, 0, None],
        "g": ["NA", "EU", "EU"],
    }


def test_typed_text_follows_the_decimal_mark_and_stored_numbers_do_not(book):
    table = Reading(book(data=[["x"], [2.672], ["2.672"], ["1,5"], ["?"], [1e-12]]))
    assert table["x"] == [2.672, 2672, 1.5, None, 1e-12]
    assert pl.concat(table.source.originals())["x"].to_list()[:4] == ["2.672", "2.672", "1,5", "?"]


def test_rows_are_the_sheets_own(book):
    rows = [[], [None, "Sales"], [], [None, "g", "x"], [None, None, "kg"], [None, "a", 1], []]
    rows += [[None, "b", 4], [None, "Total", 5]]
    table = Reading(book(data=rows))
    assert table.columns == {"g": ["a", "b"], "x": [1, 4]}
    assert table.lines == [6, 8]
    with pytest.raises(FitlineError, match=r"row 5 \('4.l7'\)"):
        Reading(book(data=[*DATA, ["4.l7", 1]]))


def test_whole_numbers_are_labelled_as_the_sheet_shows_them(book):
    path = book(data=[["g"], [1], [2.5], ["3+"]])
    for kind in (Kind.LABEL, Kind.CODE):
        assert Reading(path, {"g": kind})["g"] == ["1", "2.5", "3+"]


def test_choice_of_sheet(book):
    path = book(Notes=[["Read me"], ["Data follow"]], First=DATA, Other=[["x"], [9]])
    assert Reading(path)["x"] == [1, 3, 4]
    assert "Read the sheet 'First'" in Reading(path).notes
    assert [Reading(path, sheet=sheet)["x"] for sheet in ("other", 3, "3")] == [[9]] * 3
    with pytest.raises(FitlineError, match=r"no sheet 'Last'.*'Notes', 'First' and 'Other'"):
        Reading(path, sheet="Last")


def test_a_sheet_that_would_fill_the_memory_is_refused(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active["XFD1048576"] = "x", 1
    workbook.save(tmp_path / "vast.xlsx")
    with pytest.raises(FitlineError, match="past the limit"):
        Reading(tmp_path / "vast.xlsx")


def test_times_of_day_pass_through_as_times(book):
    path = book(data=[["at"], [dt.time(10)], [dt.timedelta(hours=36, seconds=1.5)]])
    assert next(Reading(path).source.originals())["at"].to_list() == ["10:00:00", "36:00:01.500"]


def test_a_sheet_for_prediction_keeps_its_empty_rows(book):
    assert Reading(book(data=[["x"], [1], [], [3], [" "]]), hint={})["x"] == [1, None, 3]


def test_stored_fractions_do_not_pass_for_percentages(book):
    path = book(data=[["x"], [0.12]])
    workbook = openpyxl.load_workbook(path)
    workbook.active["A2"].number_format = "0%"
    workbook.save(path)
    with pytest.raises(FitlineError, match="stores 12% as"):
        Reading(path, hint={"unit:x": "%"})


def test_a_time_among_numbers_is_refused(book):
    with pytest.raises(FitlineError, match=r"row 5 \('01:30:00'\)"):
        Reading(book(data=[*DATA, [dt.time(1, 30), 1]]))
