import csv
import datetime as dt
import json
from decimal import Decimal

import numpy as np
import openpyxl
import polars as pl
import pytest
from click.testing import CliRunner

import fitline
from fitline import FitlineError
from fitline.cli.app import app
from fitline.data.writing import side_by_side, write_table

TABLE = pl.DataFrame(
    {
        "id": [2**53 + 1, 7],
        "x": [130.0, 93.5],
        "day": [dt.date(2026, 1, 13), None],
        "at": [dt.datetime(2026, 1, 13, 10, 30), dt.datetime(2026, 1, 13, 0, 0, 0, 500_000)],
        "=text": ["=SUM(A1)", "-5 kg"],
    }
)


def written(path, table=TABLE):
    write_table(table.iter_slices(1), path)
    return path


def test_csv_is_plain_and_inert(tmp_path):
    assert written(tmp_path / "t.csv").read_text().splitlines() == [
        "id,x,day,at,'=text",
        "9007199254740993,130,2026-01-13,2026-01-13 10:30:00,'=SUM(A1)",
        "7,93.5,,2026-01-13 00:00:00.500,-5 kg",
    ]


def test_a_workbook_keeps_long_integers_dates_and_text(tmp_path):
    table = TABLE.with_columns(nested=pl.Series([[1], None]))
    cells = openpyxl.load_workbook(written(tmp_path / "t.xlsx", table)).active
    assert [cells["A2"].value, cells["A3"].value] == ["9007199254740993", 7]
    assert (cells["C2"].value.day, cells["C2"].number_format) == (13, "yyyy-mm-dd")
    assert (cells["E2"].value, cells["E2"].data_type) == ("=SUM(A1)", "s")
    assert cells["F2"].value == "[1]"


def test_parquet_and_json_hold_every_run(tmp_path):
    assert pl.read_parquet(written(tmp_path / "t.parquet")).equals(TABLE)
    assert [row["x"] for row in json.loads(written(tmp_path / "t.json").read_text())] == [130, 93.5]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx", "json"])
def test_a_failure_leaves_the_old_file_alone(tmp_path, suffix):
    def failing():
        yield TABLE
        raise FitlineError("a late typo")

    path = tmp_path / f"t.{suffix}"
    path.write_text("old")
    with pytest.raises(FitlineError, match="late typo"):
        write_table(failing(), path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_streams_that_are_cut_differently_line_up():
    left, right, notes = pl.DataFrame({"a": range(7)}), pl.DataFrame({"a": range(10, 17)}), []
    joined = pl.concat(side_by_side(left.iter_slices(3), right.iter_slices(2), notes))
    assert joined.to_dict(as_series=False) == {"a_input": [*range(7)], "a": [*range(10, 17)]}
    assert "a_input" in notes[0]


FORMULAS = ["+A1", "-1+A1", "-A1", "+$A$1", "-1+2", "-2^3", '-1&"x"', "-1%/rate", "+rate", "-(1)"]
FORMULAS += ["-1/A1", "+SUM(A1:A9)", "@A1", " =A1", "\t+A1", "\n=A1", "=\nA1", "＝A1", "-5 kg+A1"]
VALUES = ["-5", "+3.5", "-1e-5", "-.5", "-1,5", "-1 234,50 €", "-$1,200.50", "-12%", "-3.5 °C"]
VALUES += ["-9.8 m/s²", "+44 20 7946 0958", "-1:30:00", "-inf", "-", "--", "+/-", "a=b", "A1-1"]


@pytest.mark.parametrize(("suffix", "separator"), [("csv", ","), ("tsv", "\t")])
@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_formulas_get_an_apostrophe_and_signed_values_do_not(suffix, separator, dtype, tmp_path):
    table = pl.DataFrame({"+A1": pl.Series(FORMULAS + VALUES, dtype=dtype)})
    write_table(iter([table]), path := tmp_path / f"t.{suffix}")
    with path.open(newline="", encoding="utf-8") as file:
        cells = [cell for (cell,) in csv.reader(file, delimiter=separator)]
    assert cells == [f"'{text}" for text in ["+A1", *FORMULAS]] + VALUES


def test_standard_output_is_inert_too(capfd):
    table = pl.DataFrame({"a": ["+A1", None], "b": [-1.5, 2], "c": [dt.timedelta(hours=-1), None]})
    write_table(iter([table]), None)
    assert capfd.readouterr().out == 'a,b,c\n\'+A1,-1.5,"-1 day, 23:00:00"\n,2,\n'


def test_json_takes_binary_values(tmp_path):
    path = written(tmp_path / "t.json", pl.DataFrame({"a": [b"x"]}))
    assert json.loads(path.read_text()) == [{"a": "b'x'"}]


def as_workbook(folder, **columns):
    """The cells below the header, column by column, and the notes."""
    notes = write_table(pl.DataFrame(columns).iter_slices(2), folder / "t.xlsx")
    return list(openpyxl.load_workbook(folder / "t.xlsx").active.iter_cols(min_row=2)), notes


def contents(cells):
    return [cell.value for cell in cells]


def test_a_long_cell_is_cut_short_in_plain_sight_and_spares_its_row(tmp_path):
    texts = ["a" * 32_767, "b" * 32_768, "😀" * 20_000]
    (text, after), notes = as_workbook(tmp_path, text=texts, after=[1, 2, 3])
    assert contents(after) == [1, 2, 3]
    whole, cut, wide = contents(text)
    assert whole == texts[0]
    assert cut.endswith("bbb… [cut short: 32,768 characters in all]")
    assert wide.endswith("😀… [cut short: 20,000 characters in all]")
    assert max(len(cell.encode("utf-16-le")) // 2 for cell in (cut, wide)) == 32_767
    assert notes[0].startswith("Cut short 2 cells of 'text'")


@pytest.mark.parametrize("verb", ["predict", "clean"])
def test_the_commands_say_what_they_cut_short(verb, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fitline.fit("y ~ x", {"x": [1, 2, 3], "y": [3, 5, 7]}).save("model.json")
    pl.DataFrame({"text": ["a" * 40_000, "b"], "x": [2, 3]}).write_csv("new.csv")
    words = ["predict", "model.json"] if verb == "predict" else ["clean"]
    run = CliRunner().invoke(app, [*words, "new.csv", "-o", "t.xlsx"], catch_exceptions=False)
    assert "Cut short 1 cell of 'text'" in run.stderr
    row = contents(openpyxl.load_workbook("t.xlsx").active[2])
    assert row[1:3] == pytest.approx([2, 5] if verb == "predict" else [2])


def test_zones_become_utc(tmp_path):
    local = pl.Series([dt.datetime(2026, 1, 13, 2, 30), dt.datetime(2026, 7, 13, 12)])
    (at,), notes = as_workbook(tmp_path, at=local.dt.replace_time_zone("America/New_York"))
    assert contents(at) == [dt.datetime(2026, 1, 13, 7, 30), dt.datetime(2026, 7, 13, 16)]
    assert "'at' in UTC" in notes[0]


def test_dates_that_excel_lacks_become_text(tmp_path):
    days = [dt.date(1850, 6, 1), dt.date(1900, 1, 1), dt.date(1900, 2, 28), dt.date(1900, 3, 1)]
    moments = [dt.datetime.combine(day, dt.time(6, 30)) for day in days]
    (day, at), notes = as_workbook(tmp_path, day=days, at=moments)
    assert contents(day) == ["1850-06-01", "1900-01-01", "1900-02-28", dt.datetime(1900, 3, 1)]
    assert contents(at) == [*map(str, moments[:3]), moments[3]]
    assert [note.partition(" as text")[0] for note in notes] == [
        "Wrote 3 dates of 'day'",
        "Wrote 3 dates of 'at'",
    ]
    assert fitline.clean(tmp_path / "t.xlsx").rows() == list(zip(days, moments, strict=True))


def test_durations_and_clock_times_are_not_dates(tmp_path):
    spans = [dt.timedelta(minutes=90), dt.timedelta(days=100, hours=6), dt.timedelta(hours=-36)]
    clocks = [dt.time(0), dt.time(23, 59, 59), None]
    (span, clock), _ = as_workbook(tmp_path, span=spans, clock=clocks)
    assert contents(span) == [*spans[:2], -1.5]
    assert "days" in span[2].number_format
    assert contents(clock) == clocks


def test_a_workbook_loses_no_digit_and_takes_no_markup(tmp_path):
    amounts = [Decimal("1.25"), Decimal("1234567890.123456789")]
    (x, amount, text, truth), _ = as_workbook(
        tmp_path, x=[0.1 + 0.2, None], amount=amounts, text=["<r>&</r>", "{=A1}"], truth=[True] * 2
    )
    assert contents(x) == [0.1 + 0.2, None]
    assert contents(amount) == [1.25, "1234567890.123456789"]
    assert contents(text) == ["<r>&</r>", "{=A1}"]
    assert truth[0].value is True


@pytest.mark.parametrize(
    ("shape", "limit"), [((1_048_576, 1), "1,048,575 rows"), ((1, 16_385), "16,384 columns")]
)
def test_a_table_too_large_for_a_sheet_is_refused_unwritten(shape, limit, tmp_path, monkeypatch):
    monkeypatch.setattr("xlsxwriter.Workbook", lambda *_: pytest.fail("began the workbook"))
    with pytest.raises(FitlineError, match=limit):
        write_table(pl.DataFrame(np.zeros(shape)).iter_slices(100_000), tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())


def test_a_table_may_fill_the_sheet(tmp_path, monkeypatch):
    monkeypatch.setattr("fitline.data.writing.excel.EXCEL_ROWS", 4)
    monkeypatch.setattr("fitline.data.writing.excel.EXCEL_COLUMNS", 1)
    (x,), _ = as_workbook(tmp_path, x=[1, 2, 3])
    assert contents(x) == [1, 2, 3]
