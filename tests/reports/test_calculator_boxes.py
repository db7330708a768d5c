"""The calculator's boxes, with real keys, pastes and wheel turns."""

import datetime as dt
import re

import pytest

import fitline

NOON = dt.datetime(2026, 3, 1, 12)


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """Two exact fits: y = 2 x + 1, and y = hours since NOON + 100 × days since its date."""
    folder = tmp_path_factory.mktemp("reports")
    x, hours, days = [-9, -2, 0, 1, 4, 9], [0, 5, 7, 30, 31, 50], [3, 0, 9, 4, 1, 7]
    fitline.analyze("y ~ x", {"x": x, "y": [2 * v + 1 for v in x]}).report(folder / "line.html")
    dated = {
        "at": [NOON + dt.timedelta(hours=n) for n in hours],
        "day": [NOON.date() + dt.timedelta(n) for n in days],
        "y": [hour + 100 * day for hour, day in zip(hours, days, strict=True)],
    }
    fitline.analyze("y ~ at + day", dated).report(folder / "dates.html")
    fitline.analyze("at ~ y", dated).report(folder / "when.html")
    return folder


def box(page, name):
    return page.locator("#calculator").get_by_label(name, exact=True)


def type_in(page, name, text):
    box(page, name).click()
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.type(text)


def paste_in(page, name, text):
    page.evaluate(
        """text => {
          const source = Object.assign(document.createElement("textarea"), { value: text });
          document.body.append(source);
          source.select();
        }""",
        text,
    )
    page.keyboard.press("ControlOrMeta+C")
    box(page, name).click()
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.press("ControlOrMeta+V")


def prediction(page):
    return float(page.get_attribute("#prediction", "data-value"))


def as_read(page, name):
    return box(page, name).locator("..").locator(".as-read").inner_text()


def test_a_decimal_comma_on_boston(visit, reference, tmp_path):
    fitline.analyze("MEDV ~ .", reference / "data" / "boston.csv").report(tmp_path / "a.html")
    page = visit(tmp_path / "a.html")
    type_in(page, "LSTAT", "3,5")
    assert page.text_content("#prediction") == "27.1"
    assert as_read(page, "LSTAT") == "Read as 3.5"


def test_typed_numbers_are_read_and_shown(visit, reports):
    page = visit(reports / "line.html")
    typed = {"3,5": 3.5, "-,25": -0.25, "0,125": 0.125, "1.234": 1.234, "+7.": 7, "2e3": 2000}
    typed |= {"1,234.5": 1234.5, "1.234,5": 1234.5, "1 234,5": 1234.5, "1'234": 1234}
    typed |= {"1,234,567": 1234567, "1.234.567": 1234567, "1234,567": 1234.567, " 08 ": 8}
    for text, value in typed.items():
        type_in(page, "x", text)
        assert as_read(page, "x") == f"Read as {value}"
        assert prediction(page) == pytest.approx(2 * value + 1)


def test_pasted_numbers_keep_their_sign(visit, reports):
    page = visit(reports / "line.html")
    pasted = {"−5": -5, "–6": -6, "－７．５": -7.5, "1\u202f234\r\n": 1234, "25e−1": 2.5}
    for text, value in pasted.items():
        paste_in(page, "x", text)
        assert as_read(page, "x") == f"Read as {value}"
        assert prediction(page) == pytest.approx(2 * value + 1)


def test_what_is_unclear_is_refused(visit, reports):
    page = visit(reports / "line.html")
    typed = dict.fromkeys(["1,2,3", "3 5", "5%", "10²", "0x10", "1-2", "-", "(5)"], "not a number")
    for text, why in (typed | {"1,234": "could be 1234 or 1.234", "1e999": "too large"}).items():
        type_in(page, "x", text)
        assert page.text_content("#prediction") == "–"
        assert why in page.text_content("#calculator-notes")


@pytest.mark.parametrize(("report", "name"), [("line", "x"), ("dates", "day"), ("dates", "at")])
def test_the_wheel_scrolls_the_page_and_changes_nothing(report, name, visit, reports):
    page = visit(reports / f"{report}.html")
    # Chromium spins a number box only if something on the page listens to the wheel.
    box(page, name).evaluate("box => box.addEventListener('wheel', () => {})")
    box(page, name).click(position={"x": 15, "y": 15})
    before, top = (box(page, name).input_value(), prediction(page)), page.evaluate("scrollY")
    page.mouse.wheel(0, 120)
    page.wait_for_function("top => scrollY > top", arg=top)
    assert (box(page, name).input_value(), prediction(page)) == before


def test_a_time_says_that_it_is_utc(browser, reports):
    with browser.new_context(timezone_id="Asia/Tokyo") as context:
        page = context.new_page()
        page.goto((reports / "dates.html").as_uri())
        assert "UTC" in box(page, "at").locator("..").inner_text()
        type_in(page, "day", "2026-3-4")
        assert as_read(page, "day") == "Read as 4 Mar 2026"
        for text in ("2026-03-01 15:30", "2026-03-01T21:00:00+05:30", "2026-03-01 15:30:00 UTC"):
            type_in(page, "at", text)
            assert as_read(page, "at") == "Read as 1 Mar 2026, 15:30:00 UTC"
            assert prediction(page) == pytest.approx(303.5)
        page.goto((reports / "when.html").as_uri())
        assert re.fullmatch(r"2026-03-\d\d [\d:]{8} UTC", page.text_content("#prediction"))


def test_a_date_that_is_unclear_or_impossible_is_refused(visit, reports):
    page = visit(reports / "dates.html")
    typed = dict.fromkeys(["2026-02-30", "2026-13-01", "2026-03-01 25:00"], "does not exist")
    for text, why in (typed | {"03/04/2026": "such as 2026-03-31"}).items():
        type_in(page, "day", text)
        assert page.text_content("#prediction") == "–"
        assert why in page.text_content("#calculator-notes")
