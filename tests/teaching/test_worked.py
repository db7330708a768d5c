import datetime
import json
import math
import re
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from fitline import FitlineError, FitlineWarning
from fitline.teaching import worked_line
from tests.support import CutSource, close, exact_fit, read_json

X, Y = [1, 2, 3, 4, 5], [2, 4, 5, 4, 5]


def calculations(text):
    """Each printed calculation as its name, its filled-in forms as Python, and its result."""
    for line in re.sub(r"\n +=", " =", text).splitlines():
        name, *forms = line.split(" = ")
        filled = [form for form in forms[1:-1] if re.fullmatch(r"[-+\d.e ()×−/√²]+", form)]
        if name in ("a", "b") and filled:
            python = str.maketrans({"×": "*", "−": "-", "²": "**2", "√": "sqrt"})
            yield name, [form.translate(python) for form in filled], float(forms[-1])


def assert_can_be_redone(worked):
    steps = list(calculations(str(worked)))
    assert [name for name, _, _ in steps] == ["b", "a"] * 3
    for name, forms, result in steps:
        slack = 1e-6 * worked.y_sd / (worked.x_sd if name == "b" else 1) * (result == 0)
        for form in forms:
            assert eval(form, {"sqrt": math.sqrt}) == pytest.approx(result, rel=1e-5, abs=slack)
        if name == "b":
            assert result == pytest.approx(worked.slope, rel=5e-6, abs=slack)


def test_the_textbook_example():
    worked = worked_line(X, Y)
    assert worked.sums == {"x": 15, "y": 20, "xx": 55, "yy": 86, "xy": 66}
    assert worked.centred_sums == {"xx": 10, "yy": 6, "xy": 6}
    close([worked.r, worked.x_sd, worked.y_sd], np.sqrt([0.6, 2.5, 1.5]))
    assert "(5 × 66 − 15 × 20) / (5 × 55 − 15²)" in str(worked)
    assert str(worked).endswith("y = 2.2 + 0.6 × x")
    assert json.loads(json.dumps(worked.to_dict()))["x"] == X


@pytest.mark.parametrize("name", ["six_points", "ten_points", "slope_lab", "grid_search"])
def test_tutorials(reference, name):
    case = read_json(reference / "tutorials.json")[name]
    expected = case["computed"].get("least_squares_all_rows", case["computed"])
    worked = worked_line(case["x"], case["y"])
    close([worked.slope, worked.intercept], [expected["slope"], expected["intercept"]], 1e-13)
    close(worked.r**2, expected["r_squared"], 1e-13)
    assert_can_be_redone(worked)


@given(
    st.lists(st.tuples(st.integers(-999, 999), st.integers(-999, 999)), min_size=2, max_size=30),
    st.sampled_from([0, 2020, -5e4, 1.7e9]),
    st.sampled_from([0, 1e4, 1e9]),
    st.sampled_from([1, 0.01, 1 / 7, 1e5]),
)
def test_every_step_can_be_redone_from_its_printed_digits(pairs, x_offset, y_offset, unit):
    x, y = (np.array(pairs) * unit + [x_offset, y_offset]).T
    assume(np.ptp(x) and np.ptp(y))
    assert_can_be_redone(worked_line(x, y))


def test_timestamps_are_worked_from_a_round_origin():
    x, y = [1_700_000_000 + 7 * k for k in range(9)], [3.1, 4, 4.2, 5.9, 6, 7.7, 7.9, 9, 9.4]
    worked = worked_line(x, y)
    close([worked.intercept, worked.slope], exact_fit([[1] * 9, x], y)[0], 1e-13)
    assert worked.x_origin == 1_700_000_000
    close(worked.sums, {name: column.sum() for name, column in worked.columns.items()}, 1e-14)
    assert "u = x − 1700000000" in str(worked)


def test_dates_count_days_from_the_first():
    worked = worked_line([datetime.date(2026, 3, day) for day in X], Y)
    assert (worked.slope, worked.sums["x"]) == (pytest.approx(0.6), 10)
    assert "y = 2.8 + 0.6 × (days from 2026-03-01 to x)" in str(worked)


def test_a_long_stream_is_summed_whole_and_shown_at_its_ends():
    x = np.arange(120_000.0)
    worked = worked_line("y ~ x", CutSource({"x": x, "y": x % 7}, 25_000))
    assert worked.sums["xx"] == float(Fraction(119_999 * 120_000 * 239_999, 6))
    assert (worked.n, len(worked.x)) == (120_000, 100_000)
    assert re.search(r"⋮\s*\n119998 +119997 ", str(worked))


def test_a_formula_may_transform_and_rows_are_accounted_for():
    data = {"a<b>": [1, 2, None, 4, 8], "y": [1, 2, 3, 3, 4]}
    with pytest.warns(FitlineWarning, match="Left out 1 row"):
        worked = worked_line("y ~ log(`a<b>`)", data)
    close(worked.x, np.log([1, 2, 4, 8]))
    assert "<b>" not in worked._repr_html_()


def test_a_constant_response_has_no_correlation():
    worked = worked_line(X, [0.1] * 5)
    assert worked.to_dict()["r"] is None
    assert "undefined" in str(worked)


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([3, 3, 3], [1, 2, 3], "same in every row"),
        (["a", "b", "c"], [1, 2, 3], "holds text"),
        ([[1, 2], [3, 5], [4, 4]], [1, 2, 3], "one numeric predictor"),
        ("y ~ 0 + x", {"x": X, "y": Y}, "an intercept"),
        ([1e-200, 2e-200, 4e-200], [1, 2, 3], "too small"),
        ([1e200, 2e200, 4e200], [1, 2, 3], "overflow"),
    ],
)
def test_refusals(x, y, message):
    with pytest.raises(FitlineError, match=message):
        worked_line(x, y)
