import datetime as dt
import json

import openpyxl
import polars as pl
import pytest

from fitline import FitlineError
from fitline.writing import side_by_side, write_table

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
