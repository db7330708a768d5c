import datetime as dt
import shutil
import subprocess

import openpyxl
import polars as pl
import pytest
import xlsxwriter

from fitline import FitlineError
from fitline.data.blocks import Kind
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


def test_skip_leaves_out_rows_of_a_sheet(book):
    path = book(data=[[7, 8], ["x", "y"], ["a", "b"], [1, 2], ["?!", 0], [3, 5]])
    table = Reading(path, skip=[1, 3, 5], hint={})
    assert (table.columns, table.lines) == ({"x": [1, 3], "y": [2, 5]}, [4, 6])
    with pytest.raises(FitlineError, match=r"skip names row 7, but .*book.xlsx has only 6 rows"):
        Reading(path, skip=7)


def test_a_damaged_sheet_is_refused_by_name(book):
    path = book(data=DATA)
    path.write_bytes(path.read_bytes().replace(b"sheet1.xml", b"sheet9.xml"))
    with pytest.raises(FitlineError, match=r"book.xlsx is not a workbook"):
        Reading(path)


def test_dates_before_1900_as_libreoffice_stores_them(book):
    dates = [dt.date(1850, 7, 1), dt.date(1950, 7, 1)]
    path = book(data=[["on"], *([date] for date in dates)])
    assert Reading(path)["on"] == [day(1850, 7, 1), day(1950, 7, 1)]


TIMES = {
    "[h]:mm": [0.25, 59.5, 60, 61.75, 1500, -0.5],
    "hh:mm:ss": [0, 0.125, 0.25, 0.5, 0.75, 0.875],
    "h:mm": [0.75, 1, 1.25, 30.5, -0.25, 0.5],
}
FORMATS = ["xlsx", "ods", "xls"]


def write_awkward_book(path, in_1904):
    with xlsxwriter.Workbook(path, {"date_1904": in_1904}) as workbook:
        sheet = workbook.add_worksheet("times")
        for column, (code, days) in enumerate(TIMES.items()):
            sheet.write(0, column, code)
            sheet.write_column(1, column, days, workbook.add_format({"num_format": code}))
        sheet.write(0, 3, "on")
        dates = [dt.date(2024, 1, n) for n in range(1, 7)]
        sheet.write_column(1, 3, dates, workbook.add_format({"num_format": "yyyy-mm-dd"}))

        sheet = workbook.add_worksheet("merged")
        sheet.merge_range("B2:B3", "g")
        sheet.write_column("C2", ["x", "kg", 1, 2, 4, 8, 3])
        sheet.merge_range("B4:B6", "north")
        sheet.write("B7", "south")
        sheet.set_row(4, options={"hidden": True})

        sheet = workbook.add_worksheet("numbers")
        sheet.write_row("A1", ["year", "x"])
        sheet.merge_range("A2:A3", 2023)
        sheet.write("B2", 1)
        sheet.write("B3", 5)
        # One record that is two rows high.
        sheet.merge_range("A4:A5", 2024)
        sheet.merge_range("B4:B5", 2)
        sheet.write_row("A6", [2025, 9])


@pytest.fixture(scope="module")
def awkward(tmp_path_factory, unavailable):
    """A workbook in each calendar, as XlsxWriter saves it or as LibreOffice converts it."""
    folder = tmp_path_factory.mktemp("books")
    for year in (1900, 1904):
        write_awkward_book(folder / f"{year}.xlsx", in_1904=year == 1904)

    def awkward(extension, year=1900):
        path = folder / f"{year}.{extension}"
        if not path.exists():
            if not shutil.which("soffice"):
                unavailable("needs LibreOffice")
            profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
            command = ["soffice", profile, "--headless", "--convert-to", extension]
            subprocess.run([*command, "1900.xlsx", "1904.xlsx"], cwd=folder, check=True)
        return path

    return awkward


@pytest.mark.parametrize("year", [1900, 1904])
@pytest.mark.parametrize("extension", FORMATS)
def test_times_count_in_days_whatever_their_length_and_calendar(awkward, extension, year):
    table = Reading(awkward(extension, year), sheet="times")
    assert table["on"] == [day(2024, 1, n) for n in range(1, 7)]
    for code, days in TIMES.items():
        assert table.source.kinds[code] is Kind.NUMBER
        # In .xls, calamine drops the sign of a time whose format has no [h].
        if (extension, code) != ("xls", "h:mm"):
            assert table[code] == days


@pytest.mark.parametrize("extension", FORMATS)
def test_a_merged_label_counts_for_all_its_rows(awkward, extension):
    table = Reading(awkward(extension), sheet="merged")
    assert table.columns == {"g": ["north", "north", "north", "south", None], "x": [1, 2, 4, 8, 3]}
    assert "merged" not in table.notes


@pytest.mark.parametrize("extension", FORMATS)
def test_a_merged_number_is_repeated_with_a_warning(awkward, extension):
    table = Reading(awkward(extension), sheet="numbers")
    assert table.columns == {"year": [2023, 2023, 2024, 2025], "x": [1, 5, 2, 9]}
    assert "In 'year', a number in cells that are merged" in table.notes


@pytest.mark.parametrize("extension", ["xlsx", "ods"])
def test_hidden_rows_are_read_with_a_note(awkward, extension):
    assert "like the others: 5." in Reading(awkward(extension), sheet="merged").notes
    table = Reading(awkward(extension), sheet="merged", skip=5)
    assert table["x"] == [1, 4, 8, 3]
    assert "Hidden" not in table.notes
