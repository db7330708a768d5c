"""The pages on a desktop, on a phone and on paper."""

import numpy as np
import pandas as pd
import pytest

import fitline
from tests.reports.surveys import CITIES, QUESTIONS, TOPICS, survey
from tests.support import command

# A4 less the page's margins is 182 mm wide.
WIDTHS = {"desktop": 1280, "phone": 390, "paper": 688}
_TEXT_SIZES = """texts => texts.map(
  (text) => parseFloat(getComputedStyle(text).fontSize) * Math.hypot(
    text.getScreenCTM().a, text.getScreenCTM().b))"""
_LINES = """paragraphs => paragraphs.map(
  (each) => each.offsetHeight / parseFloat(getComputedStyle(each).lineHeight))"""


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    data = folder / "survey.csv"
    survey().to_csv(data, index=False)
    for name, *words in (
        ("explore", "explore", data),
        ("target", "explore", data, "--target", "Units"),
        ("model", "report", data, "log(Units) ~ ."),
    ):
        run = command(*words, "-o", folder / f"{name}.html")
        assert run.returncode == 0, run.stderr
    return folder


def shown_on(page, medium):
    page.set_viewport_size({"width": WIDTHS[medium], "height": 700})
    page.emulate_media(media="print" if medium == "paper" else "screen")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    return page


def plot_texts(page, name):
    return page.locator(f"#{name}-plot text").all_text_contents()


@pytest.mark.parametrize("medium", ["desktop", "paper"])
@pytest.mark.parametrize("name", ["explore", "model"])
def test_tables_wrap_long_names(name, medium, pages, visit):
    page = shown_on(visit(pages / f"{name}.html"), medium)
    excess = page.locator("table").evaluate_all(
        "tables => tables.map((table) => table.offsetWidth - table.parentElement.clientWidth)"
    )
    assert len(excess) > 3
    assert max(excess) <= 1
    assert page.evaluate("document.documentElement.scrollWidth") == WIDTHS[medium]


@pytest.mark.parametrize("plot", ["heatmap", "pairs"])
def test_names_that_differ_in_the_middle_show_where(plot, pages, visit):
    texts = " ".join(plot_texts(visit(pages / "explore.html"), plot))
    assert "delivery" in texts
    assert "packaging" in texts
    if plot == "heatmap":
        assert all(topic in texts for topic in TOPICS)


@pytest.mark.parametrize("medium", ["phone", "paper"])
@pytest.mark.parametrize("name", ["target", "model"])
def test_the_text_of_every_plot_is_legible(name, medium, pages, visit):
    page = shown_on(visit(pages / f"{name}.html"), medium)
    assert min(page.locator("svg text").evaluate_all(_TEXT_SIZES)) > 7.5
    assert page.evaluate("document.documentElement.scrollWidth") == WIDTHS[medium]


def test_each_group_drawn_is_named_and_the_extremes_are_among_them(page_of):
    rng = np.random.default_rng(0)
    states = np.repeat(np.arange(60), np.where(np.isin(np.arange(60), [17, 41]), 3, 12))
    sales = rng.normal(size=len(states)) + 9.0 * (states == 17) - 9.0 * (states == 41)
    analysis = fitline.analyze(
        "sales ~ state", {"state": [f"S{s}" for s in states], "sales": sales}
    )
    named = [text for text in plot_texts(page_of(analysis), "fit") if text[1:].isdigit()]
    named = [text for text in named if text[0] == "S"]
    assert (named[0], named[-1]) == ("S17", "S41")
    ax = analysis.plot("fit", size=(4.6, 3.3)).axes[0]
    dots = next(line for line in ax.lines if line.get_marker() == "o").get_xdata()
    assert len(set(np.round(dots[np.isfinite(dots)]))) == len(named)


def test_the_result_never_covers_the_box_in_use(pages, visit):
    page = shown_on(visit(pages / "model.html"), "phone")
    for name in [*QUESTIONS, *reversed(QUESTIONS)]:
        box = page.locator("#calculator").get_by_label(name, exact=True)
        box.fill("99")
        assert box.evaluate(
            """box => {
              const { x, top, bottom } = box.getBoundingClientRect(), ends = [top + 2, bottom - 2];
              return ends.every((y) => document.elementFromPoint(x + 20, y) === box);
            }"""
        )
    assert "6 inputs are outside the training range" in page.text_content("#calculator-notes")
    assert 0 <= page.locator("#prediction").bounding_box()["y"] < 700


def test_explore_shows_the_target_by_category(pages, visit):
    means = survey().groupby("city")["Units"].mean().sort_values(ascending=False)
    page = visit(pages / "target.html")
    texts = page.locator("#categories figure", has_text="By city").locator("svg text")
    texts = texts.all_text_contents()
    assert [text for text in texts if text in CITIES] == list(means.index)
    rows = texts[texts.index("Rows") + 1 :][:6]
    assert rows == [str(CITIES[city]) for city in means.index]
    card = page.locator(".column", has_text="city")
    assert card.locator(".level").all_text_contents() == [f"{c} {n}" for c, n in CITIES.items()]


def test_counts_follow_their_right_to_left_labels(pages, visit):
    cell = shown_on(visit(pages / "target.html"), "desktop").locator("td", has_text="חיפה")
    lefts = cell.evaluate(
        """(cell, words) => words.map((word) => {
          const walker = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
          while (!walker.nextNode().data.includes(word));
          const [range, at] = [new Range(), walker.currentNode.data.indexOf(word)];
          range.setStart(walker.currentNode, at);
          range.setEnd(walker.currentNode, at + word.length);
          return range.getBoundingClientRect().left;
        })""",
        ["חיפה", "70", "القاهرة", "50", "תל אביב", "30"],
    )
    assert lefts == sorted(lefts)


def test_no_sentence_is_sixteen_lines_long(page_of):
    rng = np.random.default_rng(0)
    words = "the figure as it was reported by the regional office " * 3
    y, x, group = (f"{words}{end}" for end in ("in sales", "in price", "by branch"))
    levels = rng.choice([f"{words}at branch {at} {words}" for at in range(30)], 900)
    table = pd.DataFrame({x: rng.uniform(1, 9, 900), group: levels})
    table[y] = np.sin(table[x]) + rng.normal(size=900)
    page = page_of(fitline.analyze(f"`{y}` ~ poly(`{x}`, 3) * `{group}`", table))
    for medium in WIDTHS:
        sentences = shown_on(page, medium).locator(".answer p, .answer li, figcaption")
        assert max(sentences.evaluate_all(_LINES)) < 15
