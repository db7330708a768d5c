import polars as pl
import pytest

from fitline import FitlineError
from tests.sources.tables import Reading

MESSY = '9,9\n"never closed\nx,y\nold,new\n1,2\n3,4,5,6\n"and again\n3,5\n4,4\nend,"\n'
JUNK = [1, 2, 4, 6, 7, 10]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_any_line_can_be_left_out_and_the_others_keep_their_numbers(read, line_end):
    table = read(MESSY.replace("\n", line_end), skip=JUNK)
    assert table.columns == {"x": [1, 3, 4], "y": [2, 5, 4]}
    assert table.lines == [5, 8, 9]
    assert table.notes == "Left out lines 1, 2, 4, 6, 7 and 10, as asked."


def test_lines_are_skipped_in_every_piece(read, small_pieces):
    skip = [*range(1, 301), *range(302, 3000, 7)]
    lines = ['"junk,,' if n in skip else f"{n},0.5" for n in range(1, 3001)]
    lines[300] = "line,y"
    table = read("\n".join(lines), skip=skip)
    assert table["line"] == table.lines == sorted(set(range(302, 3001)).difference(skip))


def test_a_skipped_line_gets_no_prediction_but_an_empty_one_does(read):
    assert read("x,y\n1,2\nno,no\n\n3,5\n", skip=3, hint={})["x"] == [1, None, 3]


def test_a_skipped_line_does_not_part_the_header_from_the_table(read):
    assert read("x,y\nold,new\nHow long?,How good?\n1,2\n3,5\n", skip=2)["x"] == [1, 3]


def test_a_line_that_is_not_there_is_refused(read):
    with pytest.raises(FitlineError, match=r"skip names line 4, but .*table.csv has only 3 lines"):
        read("x,y\n1,2\n3,5\n", skip=4)


def test_parquet_has_no_lines(tmp_path):
    pl.DataFrame({"x": [1, 2]}).write_parquet(tmp_path / "a.parquet")
    with pytest.raises(FitlineError, match=r"skip .*a.parquet is a Parquet file"):
        Reading(tmp_path / "a.parquet", skip=1)
