"""Comments and rules among the rows of a text file."""

import pytest

import fitline
from tests.support import close

REMARKS = ["# sensor restarted", "# a, b, c, d", '# mode "fast"', "#restart", "--------", "====="]


@pytest.mark.parametrize("remark", REMARKS)
@pytest.mark.parametrize("separator", [",", " "])
@pytest.mark.parametrize("place", [7, 1200, 1500])
def test_a_remark_at_any_depth_is_left_out(read, small_pieces, remark, separator, place):
    rows = [f"{n % 13}{separator}{n % 7}" for n in range(1500)]
    table = read("\n".join([f"x{separator}y", *rows[:place], remark, *rows[place:]]))
    assert table["x"] == [n % 13 for n in range(1500)]
    assert table.notes == f"Left out line {place + 2} as a comment or a rule."
    assert table.lines[-1] == (1501 if place == 1500 else 1502)


def test_labels_may_start_with_a_hash(read):
    table = read("what,x,y\nred,1,2\n# of visits,3,4\n#FF0000,5\n# of calls,7,8,\n")
    assert table["x"] == [1, 3, 5, 7]


def test_a_comment_gets_no_prediction(tmp_path):
    (tmp_path / "new.csv").write_text("x,z\n1,0\n2,0\n# later\n3,0\n")
    model = fitline.fit("y ~ x", {"x": [0, 1, 3], "y": [1, 3, 7]})
    with pytest.warns(fitline.FitlineWarning, match="line 4 as a comment"):
        close(model.predict(tmp_path / "new.csv")["prediction"], [3, 5, 7])
