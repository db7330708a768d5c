import pandas as pd
import polars as pl
import pytest

from fitline import FitlineError
from fitline.data.blocks import Kind
from tests.sources.tables import Reading

# x adds up to 40 and y to 210.
ROWS = [("a", 4, 10), ("b", 9, 50), ("a", 5, 20), ("b", 8, 60), ("a", 6, 30), ("b", 8, 40)]


@pytest.fixture(params=["file", "dict", "pandas", "polars", "lazy"])
def table(request, read):
    def table(rows, **options):
        columns = dict(zip("gxy", map(list, zip(*rows, strict=True)), strict=True))
        if request.param == "file":
            return read(pl.DataFrame(columns, strict=False).write_csv(), **options)
        if request.param in ("polars", "lazy"):
            frame = pl.DataFrame(columns, strict=False)
            return Reading(frame.lazy() if request.param == "lazy" else frame, **options)
        return Reading(columns if request.param == "dict" else pd.DataFrame(columns), **options)

    return table


@pytest.mark.parametrize(
    "footer",
    [
        [("Total", 40, 210)],
        [("GRAND TOTAL:", None, 210)],
        [("Total sales", 40, 210)],
        [(None, 40, 210)],
        [("Whole country", 40, 210)],
        [("Average", 6.67, 35)],
        [("Total", 40, 210), ("Average", 6.67, 35), ("Max", 9, 60)],
        [("Max", 9, 60), ("Count", 6, 6), ("Total", 40, 210)],
        [("Total", 40, 210), ("Provisional figures", None, None)],
    ],
    ids=lambda footer: "-".join(str(row[0]) for row in footer),
)
def test_summary_rows_are_left_out(table, footer):
    result = table(ROWS + footer)
    assert result["y"] == [10, 50, 20, 60, 30, 40]
    assert result.source.row_count() == sum(map(len, result.source.originals())) == 6
    assert "as a summary" in result.notes


@pytest.mark.parametrize(
    "rows",
    [
        [*ROWS, ("c", 400, 9000)],
        [*ROWS, ("Total Recall", 7, 45)],
        [*ROWS, ("Max", 9, 60)],
        [*ROWS, ("c", None, None)],
        [("Average", 1, 2), *ROWS, ("Average", 5.86, 30.3)],
        [("a", 1, 2), ("a", 2, 4), ("a", 3, 6)],
        [("a", 1, 2), ("a", 2, 4), ("a", 3, 6), ("a", 6, 12)],
        [("a", 2**n, 3**n) for n in range(30)],
        [("a", 0, 0)] * 9,
    ],
    ids=lambda rows: str(rows[-1]),
)
def test_an_ordinary_last_row_is_kept_without_a_word(table, rows):
    result = table(rows)
    assert result["y"] == [row[2] for row in rows]
    assert result.notes == ""


def test_one_sum_may_be_chance_so_the_row_is_kept_with_a_warning(table):
    result = table([*ROWS, ("b", 7, 210)])
    assert result["y"][-1] == 210
    assert "--totals drop" in result.notes


def test_totals_that_do_not_add_up_need_the_users_say(table):
    rows = [*ROWS, ("Total", 55, 300)]
    with pytest.raises(FitlineError, match=r"'Total'.*--totals drop.*--totals keep"):
        table(rows)
    assert len(table(rows, totals="drop")["y"]) == 6
    assert len(table(rows, totals="keep")["y"]) == 7
    assert len(table(ROWS, totals="drop")["y"]) == 6


def test_a_pandas_index_can_label_the_totals():
    frame = pd.DataFrame({"x": [1.0, 5.0, 2.0]})
    frame.loc["Total"] = frame.sum()
    result = Reading(frame)
    assert result["x"] == [1, 5, 2]
    assert result.source.table({"fit": [7, 8, 9]}).index.tolist() == [0, 1, 2]


def test_totals_are_found_among_missing_labels():
    labels = pd.array(["a", None, "b", "Total"], dtype="string")
    assert Reading(pd.DataFrame({"g": labels, "x": [1, 2, 4, 7]}))["x"] == [1, 2, 4]


def test_totals_are_found_above_many_pieces_of_empty_rows(read, small_pieces):
    rows = "".join(f"a,{n},{2 * n}\n" for n in range(1, 1001))
    result = read(f"g,x,y\n{rows}Total,500500,1001000\n" + ",,\n" * 2000)
    assert result["x"] == list(range(1, 1001))
    assert "line 1002" in result.notes


@pytest.mark.parametrize("first", [("Total", 40, 210), (None, 40, 210), ("World", 40, 210)])
def test_totals_at_the_top_are_left_out(table, first):
    result = table([first, *ROWS])
    assert result["y"] == [10, 50, 20, 60, 30, 40]
    assert pl.concat(result.source.originals())["g"].to_list() == list("ababab")
    assert result.lines in ([1, 2, 3, 4, 5, 6], [3, 4, 5, 6, 7, 8])
    assert f" {result.lines[0] - 1} " in result.notes
    assert "rows below" in result.notes
    assert len(result.source.table({"fit": range(6)})) == 6


def test_totals_at_the_top_of_a_long_table(table, small_pieces):
    result = table([("Total", 2001000, 4002000), *[("a", n, 2 * n) for n in range(1, 2001)]])
    assert result["x"] == list(range(1, 2001))
    assert result.source.sample({"x": Kind.NUMBER}).numbers("x").max() <= 2000


def test_a_median_needs_the_users_say_unless_a_mean_vouches_for_it(table):
    rows = [*ROWS, ("Median", 7, 35)]
    with pytest.raises(FitlineError, match=r"'Median'.*--totals drop"):
        table(rows)
    assert len(table(rows, totals="drop")["y"]) == 6
    assert len(table([*rows, ("Mean", 6.67, 35)])["y"]) == 6


@pytest.mark.parametrize(
    "rows",
    [
        [*ROWS[:3], ("Subtotal", 18, 80), *ROWS[3:], ("Subtotal", 22, 130), ("Total", 40, 210)],
        [*ROWS[:3], ("East Total", 18, 80), *ROWS[3:], ("West Total", 22, 130)],
        [("Total", 18, 80), *ROWS[:3], ("Total", 22, 130), *ROWS[3:]],
    ],
)
def test_subtotals_need_the_users_say(table, rows):
    with pytest.raises(FitlineError, match=r"has subtotals.*--totals drop.*--totals keep"):
        table(rows)
    assert table(rows, totals="drop")["y"] == [10, 50, 20, 60, 30, 40]
    assert len(table(rows, totals="keep")["y"]) == len(rows)


def test_a_brand_named_total_is_data(table):
    result = table([("Total" if n % 3 == 0 else "BP", 50 + n % 7, 60 + n % 5) for n in range(61)])
    assert (len(result["y"]), result.notes) == (61, "")


def test_a_level_named_total_is_data_even_in_the_last_row(table):
    rows = [(["Partial", "Total"][n % 2], 1, y) for n, y in enumerate([5, 1, 3, 6, 1, 4, 2, 9])]
    assert len(table(rows)["y"]) == 8


def test_unlabelled_means_under_an_empty_line_are_left_out(read):
    text = "x,y\n" + "".join(f"{x},{y}\n" for _, x, y in ROWS)
    assert len(read(text + "\n6.67,35\n1.97,18.7\n")["x"]) == 6
    assert len(read(text + "\n6,35\n2,18\n")["x"]) == 8
