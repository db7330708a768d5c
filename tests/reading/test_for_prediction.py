import datetime as dt

import pandas as pd
import polars as pl
import pytest

import fitline
from fitline import FitlineError
from tests.support import command


def doubling(form="{}"):
    return fitline.fit("y ~ x", {"x": [form.format(n) for n in (0, 9, 40)], "y": [0, 18, 80]})


@pytest.mark.parametrize(
    ("trained", "new"),
    [("{} kg", "20 lb"), ("{} kg", "$20"), ("${}", "20 €"), ("{}", "20%"), ("{}", "20k")],
)
def test_another_unit_is_refused_by_a_saved_model(trained, new, tmp_path):
    doubling(trained).save(tmp_path / "model.json")
    with pytest.raises(FitlineError, match=r"In training, column 'X'.* but it is in .* row 0"):
        fitline.load(tmp_path / "model.json").predict({"X": [new]})


@pytest.mark.parametrize(
    ("trained", "new"), [("{} kg", "20kg"), ("{} kg", 20), ("{}%", "20"), ("{}", "$20")]
)
def test_the_same_unit_or_none_is_accepted(trained, new):
    assert doubling(trained).predict({"x": new})["prediction"][0] == pytest.approx(40)


def test_a_unit_that_only_the_training_table_revealed():
    model = fitline.fit("y ~ x", {"x": [f"{n} kmpl" for n in range(6)], "y": range(0, 12, 2)})
    assert model.predict({"x": "4 kmpl"})["prediction"][0] == pytest.approx(8)


CASES = [
    ("x,g\n1,Shell\n2,BP\n4,Total\n", [2, 4, 8], [2]),
    ("x,g\n3,Total\n1,Shell\n2,BP\n", [6, 2, 4], [0]),
    ("x,z\n1,2\n2,4\n3,6\n4,8\n5,10\n15,30\n", [2, 4, 6, 8, 10, 30], [5]),
    ("x,z\n1,2\n2,4\n\nTotal,6\n", [2, 4, None, None], [3]),
    ("x,g\n1,a\n,\n3,b\n,\n\n", [2, None, 6], []),
    ('x,g\n1,"a\n\nb"\n\n3,b\n', [2, None, 6], []),
    ("x,g\n1,a\n\n,b\n", [2, None, None], []),
    ("x,g\n1,a\n2,b\n\nProvisional\n", [2, 4], []),
    ("x\n\n1\n\n3\n\n", [None, 2, None, 6], []),
]


@pytest.mark.parametrize(("text", "expected", "totals"), CASES)
def test_one_row_for_each_row_of_a_file(text, expected, totals, tmp_path):
    (tmp_path / "new.csv").write_text(text)
    result = doubling().predict(tmp_path / "new.csv")
    assert result["prediction"].round(9).to_list() == expected
    assert [row for row, note in enumerate(result["note"]) if "totals" in note] == totals


def test_empty_rows_keep_their_place_across_pieces(read, small_pieces):
    cells = [*range(1000), *[None] * 3000, *range(500), None, 7]
    table = read("x,g\n" + "".join(",\n" if n is None else f"{n},a\n" for n in cells), hint={})
    assert table["x"] == cells
    assert table.lines == list(range(2, len(cells) + 2))


def test_totals_in_a_frame_stay_unless_the_user_drops_them():
    frame = pd.DataFrame({"x": [1, 2, 3], "brand": ["Shell", "BP", "Total"]})
    assert doubling().predict(frame)["note"].tolist() == ["", "", "the row looks like totals"]
    assert len(doubling().predict(frame, totals="drop")) == 2


def test_the_command_writes_every_row(tmp_path):
    doubling().save(tmp_path / "model.json")
    (tmp_path / "new.csv").write_text("x,g\n1,a\n,\n2,b\n3,Total\n")
    lines = command("predict", tmp_path / "model.json", tmp_path / "new.csv").stdout.splitlines()
    assert len(lines) == 5
    assert lines[2] == ",,,x is missing"
    assert lines[4].endswith("looks like totals")


def test_typed_outputs_get_the_inputs_numbers_and_dates(tmp_path):
    model, new, out = (tmp_path / name for name in ("model.json", "new.csv", "out.parquet"))
    doubling().save(model)
    new.write_text("zip;x;on;bad;g\n01234;1,5;31.01.2024;1;a\n\n99999;2;01.02.2024;4.l7;b\n")
    command("predict", model, new, "-o", out)
    assert [row[:5] for row in pl.read_parquet(out).rows()] == [
        ("01234", 1.5, dt.date(2024, 1, 31), "1", "a"),
        (None,) * 5,
        ("99999", 2, dt.date(2024, 2, 1), "4.l7", "b"),
    ]
    assert "01234,1.5,2024-01-31,1,a," in command("predict", model, new).stdout
