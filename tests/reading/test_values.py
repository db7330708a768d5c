import datetime as dt
import math

import pytest

from fitline import FitlineError
from fitline.data.blocks import Kind
from tests.sources.tables import Reading, day


def column(*cells):
    return "x\tid\n" + "".join(f"{cell}\trow\n" for cell in cells)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "12", "1,000"], [1234.5, 12, 1000]),
        (["1.234,5", "12", "1.000"], [1234.5, 12, 1000]),
        (["1 234,5", "2\xa0000", "3\u202f000"], [1234.5, 2000, 3000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["1,234,567", "1,000"], [1234567, 1000]),
        (["0,125", "1,000"], [0.125, 1]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["1,5E3", "-2,5e-1"], [1500, -0.25]),
        (["(1.5)", "2.5-", "−3", "+4", "5.", " .5 "], [-1.5, -2.5, -3, 4, 5, 0.5]),
        (["$1,200.50", "-$3", "$-4", "($5)", "6"], [1200.5, -3, -4, -5, 6]),
        (["1.200,50 €", "-3 €"], [1200.5, -3]),
        (['="13"', "'14", "'1.5'", '=""'], [13, 14, 1.5, None]),
        (["１２．５", "－３", "4"], [12.5, -3, 4]),
        ([" $1,200.50 ", " $-   ", " $(3.00)"], [1200.5, 0, -3]),
        ([" 1,50 € ", " -   € "], [1.5, 0]),
        ([" 1,200.50 ", " -   ", " (3.00)"], [1200.5, 0, -3]),
        ([" 1.5 ", " -   ", " 2.5 "], [1.5, None, 2.5]),
        (["12%", "7.5 %", "0"], [12, 7.5, 0]),
        (["12 m2", "7.5 m2"], [12, 7.5]),
        (["1", "?", "NA", "n/a", "-", "#N/A", "", "NaN", "#DIV/0!"], [1] + [None] * 8),
        (["1", "inf", "-Infinity"], [1, math.inf, -math.inf]),
        (["1", "TRUE", "0"], [1, 1, 0]),
        (["Rs. 85", "Rs. 1,200.5"], [85, 1200.5]),
        ([f"{n}.5 kmpl" for n in range(6)] + ["?"], [0.5, 1.5, 2.5, 3.5, 4.5, 5.5, None]),
        (["TRUE", "false", "NA"], [1, 0, None]),
        (["06:00", "6:00 PM", "12:00 am", "36:00:00"], [0.25, 0.75, 0, 1.5]),
    ],
    ids=str,
)
def test_spellings_of_numbers(read, cells, numbers):
    table = read(column(*cells))
    assert table.source.kinds["x"] is Kind.NUMBER
    assert table["x"] == numbers


@pytest.mark.parametrize(
    "cells",
    [
        ["1.5", "2.5", "4.l7"],
        ["1.5", "2.5", "3,5"],
        ["1,5", "2,5", "3.5"],
        ["1,5", "2,5", "12,-"],
        ["1.5", "2.5", "1,23,4"],
        ["1.5", "2.5", "(3"],
        ["1.5", "2.5", "<0.1"],
        ["1", "2", "3k"],
        ["1", "2", "true"],
        ["$1", "$2", "€3"],
        ["1 kg", "2 kg", "300 g"],
        ["10%", "20%", "0.3"],
        ["2024-01-31", "2024-02-01", "2024-02-30"],
        ["31/01/2024", "30/01/2024", "01/29/2024"],
    ],
    ids=str,
)
def test_a_cell_that_does_not_fit_is_refused_with_its_line(read, cells):
    with pytest.raises(FitlineError) as refusal:
        read(column(*cells))
    assert "'x'" in str(refusal.value)
    assert f"line 4 ('{cells[2]}')" in str(refusal.value)


def test_many_cells_of_one_word_do_not_make_numbers_labels(read):
    with pytest.raises(FitlineError, match=r"'unknown'.*C\(x\)"):
        read(column(*range(10), *["unknown"] * 30))


def test_faults_in_unwanted_columns_do_not_matter(read):
    text = 'x,bad,when,n\n1,4.l7,03/04/2026,"1,234"\n2,5,04/05/2026,"2,345"\n'
    assert read(text, {"x": Kind.NUMBER})["x"] == [1, 2]


def test_the_decimal_mark_is_the_files(read):
    assert read("a;b\n2.672;1,5\n")["a"] == [2672]
    assert "'a' was read like column 'b'" in read("a;b\n2.672;1,5\n").notes
    assert read("a;b\n2,672;1.5\n")["a"] == [2672]
    assert read('a,b\n2.672,"1,5"\n')["a"] == [2672]


@pytest.mark.parametrize(
    "text", ['a,b\n"1,234",5\n', "a;b\n1.234;5\n", "a\tb\tc\n1.234\t1,5\t1.5\n"], ids=repr
)
def test_a_mark_without_a_clue_is_refused(read, text):
    with pytest.raises(FitlineError, match=r'line 2.*decimal="," \(--decimal ,\)'):
        read(text)
    readings = {read(text, {"a": Kind.NUMBER}, decimal=mark)["a"][0] for mark in ".,"}
    assert readings == {1.234, 1234}


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31",
        "2024/1/31",
        "31/01/2024",
        "1/31/2024",
        "31.01.2024",
        "31/01/24",
        "31 Jan 2024",
        "31-JAN-24",
        "31st January 2024",
        "January 31, 2024",
        "Wed, 31 Jan 2024",
        "2024-01-31T00:00:00Z",
        "2024-01-31 01:30:00.000+01:30",
        "1/31/2024 12:00 AM",
        "Wed Jan 31 00:00:00 2024",
        "Tue Jan 30 16:00:00 PST 2024",
        "2024-01-30 19:00 EST",
        "2024-01-31 02:00:00 CEST",
        '="2024-01-31"',
        "２０２４/０１/３１",
    ],
)
def test_spellings_of_dates(read, cell):
    table = read(column(cell, "n/a", "2024-09-01 18:00", "2 Sept 2024"))
    assert table.source.kinds["x"] is Kind.DATE
    assert table["x"] == [day(2024, 1, 31), None, day(2024, 9, 1, 18), day(2024, 9, 2)]


@pytest.mark.parametrize(
    "form", ["%b-%y", "%B-%y", "%b %Y", "%m/%Y", "%m-%Y", "%Y/%m", "%YM%m", "%a %b  1 00:00:00 %Y"]
)
def test_spellings_of_months(read, form):
    months = [(2020, 1, 1), (2020, 12, 1), (2021, 5, 1)]
    table = read(column(*(dt.date(*month).strftime(form) for month in months)))
    assert table["x"] == [day(*month) for month in months]


def test_numbers_that_spell_dates_get_a_warning(read):
    assert "2020-01-15" in read(column(*range(20200115, 20200125))).notes
    assert not read(column(*range(20200125, 20200135))).notes


def test_a_currency_sign_may_first_appear_late(read, small_pieces):
    numbers = list(range(1000, 4000))
    table = read(column(*numbers, "$1,200.50", 7))
    assert table["x"] == [*numbers, 1200.5, 7]
    assert table.source.conventions()["unit:x"] == "$"
    with pytest.raises(FitlineError, match="Most numbers in column 'x' are in"):
        read(column(*numbers, "$5", *numbers, "€5"))


def test_codes_that_differ_in_zeros_stay_apart_however_far_they_lie(read, small_pieces):
    cells = ["1.10", *["2"] * 3000, "1.1"]
    table = read(column(*cells), {"x": Kind.CODE})
    assert table["x"] == cells
    assert read(column("1.10"), {"x": Kind.CODE}, table.source.conventions())["x"] == ["1.10"]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ('x,rooms\n1.125,"1,2"\n2.250,3\n3.375,4\n', None),
        ('x,rooms\n2.125,"1,2"\n', {"x": Kind.NUMBER}),
        ('x,rooms\n"2,125","1,2"\n', {"x": Kind.NUMBER}),
        ("x\trooms\n1.125\t1,2\n2.250\t3\n3.375\t4\n", None),
        ("x;v\n1,125;1.2\n2,250;1.3\n3,375;2.0\n", {"x": Kind.NUMBER}),
    ],
)
def test_lists_and_versions_do_not_settle_an_unlikely_decimal_mark(read, text, wanted):
    with pytest.raises(FitlineError, match=r"'x' does not show.*--decimal"):
        read(text, wanted)


def test_a_glob_does_not_lend_one_dialects_decimal_mark_to_another(tmp_path):
    (tmp_path / "1.csv").write_text("x;y\n1,5;3\n")
    (tmp_path / "2.csv").write_text("x,y\n1.125,2\n")
    with pytest.raises(FitlineError, match="decimal marks may differ"):
        Reading(tmp_path / "*.csv")


def test_day_and_month_need_a_clue(read):
    text = column("03/04/2026", "05/06/2026")
    with pytest.raises(FitlineError, match=r"lines 2 and 3.*--date-order dmy"):
        read(text)
    assert read(text, date_order="mdy")["x"][0] == day(2026, 3, 4)
    assert read("a,b\n03/04/2026,13/04/2026\n")["a"] == [day(2026, 4, 3)]
    assert read(column("03.04.2026"))["x"] == [day(2026, 4, 3)]
    with pytest.raises(FitlineError, match="date-order"):
        read(column("24-01-31", "24-02-15"))


@pytest.mark.parametrize(
    "cells",
    [
        ["EU", "NA", "None"],
        ["A1", "B2"],
        ["1.2.10", "1.3.11"],
        ["2009-10", "2010-11"],
        ["2009/10", "2010/11"],
        ["Jan-14", "Jan-15"],
        ["1 star", *(f"{n} stars" for n in range(2, 6))],
        ["a", "A"],
    ],
    ids=str,
)
def test_labels_stay_as_written(read, cells):
    assert read(column(*cells))["x"] == cells


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        (["007", "1.50"], Kind.LABEL, ["007", "1.50"]),
        (["NA", "EU"], Kind.LABEL, ["NA", "EU"]),
        (["?", ""], Kind.NUMBER, [None, None]),
        (["?", ""], Kind.DATE, [None, None]),
        (["1", "1.0", "02", "2.50", "?", "3+"], Kind.CODE, ["1", "1", "2", "2.5", None, "3+"]),
        (["1.1", "1.10", "2.0"], Kind.CODE, ["1.1", "1.10", "2"]),
        (["007", "7", "08"], Kind.CODE, None),
        (["9007199254740993", "9007199254740992"], Kind.CODE, None),
        (["TRUE", "false"], Kind.CODE, ["True", "False"]),
        (["31/01/2024", "2024-01-31 08:30"], Kind.CODE, ["2024-01-31", "2024-01-31T08:30:00"]),
    ],
    ids=str,
)
def test_a_column_can_be_asked_for_as_another_kind(read, cells, kind, expected):
    assert read(column(*cells), {"x": kind})["x"] == (expected or cells)


@pytest.mark.parametrize(
    ("cell", "kind"), [("red", Kind.NUMBER), ("45294", Kind.DATE), ("2024-01-31", Kind.NUMBER)]
)
def test_a_kind_that_the_cells_cannot_be_is_refused(read, cell, kind):
    with pytest.raises(FitlineError, match=f"not a {kind} in line 2"):
        read(column(cell), {"x": kind})


def test_a_hint_settles_only_what_is_ambiguous(read):
    hint = read("a;b\n1,5;31/01/2024\n").source.conventions()
    assert hint == {"decimal": ",", "date_order": "dmy"}
    new = read("a,b\n2.672,03/04/2026\n", hint=hint)
    assert new.columns == {"a": [2672], "b": [day(2026, 4, 3)]}
    assert "like the training data" in new.notes
    own = read("a,b\n2.672,03/04/2026\n1.5,03/14/2026\n", hint=hint)
    assert (own["a"][0], own["b"][0]) == (2.672, day(2026, 3, 4))


def test_german_export_is_the_same_table_as_the_plain_one(cases):
    lines = (cases / "total_row.csv").read_text("utf-8").splitlines()[1:-1]
    rows = [(town, *map(float, rest)) for town, *rest in (line.split(",") for line in lines)]
    for name in ("german_export.csv", "total_row.csv"):
        assert list(zip(*Reading(cases / name).columns.values(), strict=True)) == rows


@pytest.mark.parametrize("cell", ["Q4-2014", "2014Q4", "2014-Q4", "q4 2014", "20141001T000000"])
def test_quarters_and_dates_without_punctuation(read, cell):
    table = read(column(cell, "20150113T0630Z"))
    assert table["x"] == [day(2014, 10, 1), day(2015, 1, 13, 6, 30)]


@pytest.mark.parametrize("mark", "./-")
def test_a_short_date_may_start_with_its_year(read, mark):
    text = column(*(f"21{mark}03{mark}{n}" for n in (15, 16, 17)))
    with pytest.raises(FitlineError, match="--date-order ymd"):
        read(text)
    assert read(text, date_order="ymd")["x"][0] == day(2021, 3, 15)
    assert read(text, date_order="dmy")["x"][0] == day(2015, 3, 21)


def test_short_dates_that_show_their_order(read):
    assert read(column("15.03.21", "16.03.21", "02.04.21"))["x"][2] == day(2021, 4, 2)
    assert read(column("98.03.21", "01.04.02"))["x"][1] == day(2001, 4, 2)


def test_codes_under_an_identifiers_name_are_labels(read):
    cells = [*map(str, range(100, 140)), "136A"]
    assert read(column(*cells).replace("x", "family", 1))["family"] == cells
    with pytest.raises(FitlineError, match="'136A'"):
        read(column(*cells))
