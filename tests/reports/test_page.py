"""The page, in a real browser."""

import datetime as dt
import math
import re

import numpy as np
import pytest

import fitline
from tests.reports.models import CASES, ODD, ODD_FORMULA, case, odd_table
from tests.support import close

_RESULTS = ["prediction", "prediction-lower", "prediction-upper"]
_RESULTS += ["confidence-lower", "confidence-upper"]
_CALCULATE = """([row, ids]) => {
  for (const label of document.querySelectorAll("#calculator label")) {
    label.control.value = row[label.textContent];
    label.control.dispatchEvent(new Event("input", {bubbles: true}));
  }
  return ids.map((id) => document.getElementById(id)?.dataset.value ?? "NaN");
}"""


def typed(value):
    return value.isoformat() if isinstance(value, dt.date) else "" if value is None else str(value)


def calculate(page, row):
    found = page.evaluate(_CALCULATE, [{k: typed(v) for k, v in row.items()}, _RESULTS])
    return [float(text) for text in found], page.text_content("#calculator-notes")


@pytest.mark.parametrize("name", CASES)
def test_the_calculator_agrees_with_the_model(name, page_of):
    analysis, rows = case(name)
    page = page_of(analysis)
    assert math.isfinite(float(page.get_attribute("#prediction", "data-value")))
    for row, expected, note in rows:
        found, notes = calculate(page, row)
        close(found, expected, rtol=1e-9)
        assert ("extrapolation" in notes) == ("outside the training range" in note)
        assert ("No prediction: " in notes) == (expected[0] is None)
        assert ("taken as" in notes) == ("imputed" in note)


def test_the_calculator_works_by_keyboard(page_of):
    page = page_of(fitline.analyze("y ~ x", {"x": [1, 2, 3, 4, 5], "y": [2, 4, 5, 4, 5]}))
    page.get_by_label("x", exact=True).fill("10")
    page.keyboard.press("Enter")
    assert page.text_content("#prediction") == "8.2"
    assert "outside the training range (1 to 5)" in page.text_content("#calculator-notes")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.locator("#prediction", has_text=re.compile("^4$")).wait_for()
    assert not page.text_content("#calculator-notes")


def test_the_slider_changes_the_curve_and_the_errors(page_of):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 6, 30)
    y = np.sin(x) + rng.normal(0, 0.3, 30)
    page = page_of(fitline.analyze("y ~ x + x^2", {"x": x, "y": y}))
    page.focus("#degree")
    curves = set()
    for key, degree in (("Shift", 2), ("ArrowRight", 3), ("End", 15), ("Home", 1)):
        page.keyboard.press(key)
        curves.add(page.get_attribute(".overlay path:visible", "d"))
        residuals = y - np.polynomial.Chebyshev.fit(x, y, degree)(x)
        shown = page.locator(".slider p:visible strong").first.text_content()
        assert float(shown) == pytest.approx(np.sqrt(np.mean(residuals**2)), rel=1e-3)
    assert len(curves) == 4


def test_the_sliders_curve_lies_over_the_plotted_points(page_of):
    page = page_of(fitline.analyze("y ~ x", {"x": [1, 2, 3, 4, 9], "y": [3, 5, 7, 9, 19]}))
    curve, points = (
        page.locator(f"#degrees .framed {shape}").first.evaluate(
            "shape => [0, shape.getTotalLength()].flatMap(length => {"
            "const at = shape.getPointAtLength(length).matrixTransform(shape.getScreenCTM());"
            "return [at.x, at.y]})"
        )
        for shape in ("path.chosen", "polyline")
    )
    close(curve, points, atol=1.5)


def test_names_and_labels_appear_as_typed_and_unused_columns_do_not(page_of):
    page = page_of(fitline.analyze(ODD_FORMULA, odd_table()))
    labels = page.locator("#calculator label").all_text_contents()
    assert labels == ["$x^$", "[red]", "<r>&</r>", "</script><b>"]
    assert page.locator("option").all_text_contents() == sorted(ODD[:6])
    assert "=1+1" in page.text_content("h1")
    assert {"$x^$", "</script><b>"} <= set(page.locator("svg text").all_text_contents())
    assert not page.locator("b, r").count()
    assert "secret" not in page.content()
    assert "hidden value" not in page.content()


def test_auto_mpg_fits_a_phone_and_unfolds_for_print(page_of, auto_mpg, tmp_path):
    page = page_of(fitline.analyze("mpg ~ .", auto_mpg))
    assert (tmp_path / "report.html").stat().st_size < 1e6
    assert "82% explained" in page.text_content("#answer")
    assert "lines 34, 128, 332, 338, 356 and 376" in page.text_content("#data")
    assert "chevrolet" not in page.content()
    assert not page.locator("#degree").count()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert not page.locator("details:not([open])").count()
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_a_dependency_leads_the_page(page_of):
    answer = page_of(case("dependent")[0]).text_content("#answer")
    assert "cannot tell apart the effects of x and twice" in answer
    assert "twice = 2 * x" in answer
