"""Text stays text and stays apart, and nothing global changes."""

import io
import re
from itertools import combinations
from xml.etree import ElementTree

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

import fitline
from fitline import plots
from fitline.plots.ticks import ticks_for

NAMES = ["$x^$", "_hidden", "</script><b>", "[red]", "=1+1", "価格"]


def table(names):
    values = np.random.default_rng(0).normal(size=(120, len(names)))
    return pd.DataFrame(values * 10.0 ** (np.arange(len(names)) % 7), columns=names).assign(
        y=values.sum(axis=1) + np.sin(np.arange(120))
    )


def svg_texts(figure):
    svg = ElementTree.fromstring(plots.inline_svg(figure, "p", '"<'))
    return [text.text for text in svg.iter("text")]


def test_names_appear_as_typed(caplog):
    data = table(NAMES)
    analysis, found = fitline.analyze("y ~ .", data), fitline.explore(data)
    for figure in (
        analysis.plot("coefficients"),
        analysis.plot("effects"),
        plots.plot_correlations(found),
        plots.plot_penalty_path(fitline.penalty_path("y ~ .", data)),
    ):
        figure.savefig(io.BytesIO(), format="png", dpi=40)
        assert set(NAMES) <= set(svg_texts(figure))
    assert not caplog.records


@pytest.mark.parametrize("size", [2, 40])
def test_no_text_overlaps_or_leaves_the_figure(size, monkeypatch):
    data = table(
        [f"predictor {i}" + " with a long name" * (i % 3) ** 3 for i in range(1, size + 1)]
    )
    analysis, found = fitline.analyze("y ~ .", data, test_size=0.2), fitline.explore(data)
    figures = [analysis.plot(kind) for kind in ("overview", "coefficients", "effects")]
    figures += [plots.plot_pairs(found), plots.plot_correlations(found)]
    drawn, draw = [], Text.draw
    monkeypatch.setattr(Text, "draw", lambda text, to: (drawn.append(text), draw(text, to)))
    for figure in figures:
        drawn.clear()
        FigureCanvasAgg(figure).draw()
        boxes = [
            (text.get_text(), text.get_window_extent().padded(-0.5))
            for text in drawn
            if text.get_text() and text.get_visible()
        ]
        assert len(boxes) > 5
        assert not [(a, b) for (a, one), (b, two) in combinations(boxes, 2) if one.overlaps(two)]
        assert not [text for text, box in boxes if figure.bbox.count_contains(box.corners()) < 4]


@pytest.mark.parametrize("epoch", ["1970-01-01", "0000-12-31"])
def test_dates_show_as_dates(epoch, monkeypatch):
    monkeypatch.setattr("matplotlib.dates.get_epoch", lambda: epoch)
    data = {"day": pd.date_range("2024-01-01", periods=30, freq="5D"), "y": np.arange(30) % 7}
    assert "2024-03" in svg_texts(fitline.analyze("y ~ day", data).plot("fit"))


@pytest.mark.parametrize(
    ("low", "high", "scale", "expected"),
    [
        (1969, 1983, "number", ["1970", "1975", "1980"]),
        (-1.2e6, 1.2e6, "number", ["−1M", "0", "1M"]),
        (1.7e9 - 0.1, 1.7e9 + 1.1, "number", ["1,700,000,000", "1,700,000,001"]),
        (0.9, 2.1, "whole", ["1", "2"]),
        (0.009, 1.1, "log", ["0.01", "0.1", "1"]),
    ],
)
def test_ticks_are_round_and_written_in_full(low, high, scale, expected):
    locator, formatter = ticks_for(scale, low, high, 120, horizontal=True)
    values = locator.tick_values(low, high)
    labels = zip(values, formatter.format_ticks(values), strict=True)
    assert [label for value, label in labels if low <= value <= high] == expected


@pytest.mark.parametrize("days", np.geomspace(1e-4, 1e5, 40))
def test_date_labels_name_the_moments_they_stand_at(days):
    locator, formatter = ticks_for("date", 19_000.3, 19_000.3 + days, 200, horizontal=True)
    values = locator.tick_values(19_000.3, 19_000.3 + days)
    named = np.array([t.replace("\n", "T") for t in formatter.format_ticks(values)], "M8[s]")
    assert len(values) >= 2
    np.testing.assert_allclose(named.astype(float), values * 86_400, atol=0.01, rtol=0)


def test_the_callers_settings_do_not_reach_a_report(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")  # So that a call of LaTeX fails wherever it is installed.
    data = {"day": pd.date_range("2024-01-01", periods=30, freq="5D"), "y": np.arange(30) % 7}
    analysis = fitline.analyze("y ~ day", data)
    analysis.report(tmp_path / "report.html")
    usual = (tmp_path / "report.html").read_text("utf-8")
    settings = {
        "text.usetex": True,
        "font.size": 30,
        "savefig.bbox": "tight",
        "savefig.facecolor": "black",
        "svg.fonttype": "path",
        "figure.autolayout": True,
        "timezone": "Asia/Tokyo",
    }
    with mpl.rc_context(settings):
        before = dict(mpl.rcParams)
        analysis.report(tmp_path / "report.html")
        assert dict(mpl.rcParams) == before
    page = (tmp_path / "report.html").read_text("utf-8")
    for pattern in (r"<text.*?>(.*?)</text>", r'viewBox="(.*?)"'):
        assert re.findall(pattern, page) == re.findall(pattern, usual)


def test_many_points_make_a_small_svg():
    x, y = np.random.default_rng(0).normal(size=(2, 100_000))
    figure = fitline.analyze("y ~ x", {"x": x, "y": y}).plot("residuals")
    assert len(plots.inline_svg(figure, "p", "A plot")) < 100_000


def test_figures_leave_pyplot_alone_unless_given_its_axes():
    mpl.use("agg")
    before, open_figures = dict(mpl.rcParams), plt.get_fignums()
    line = fitline.line([1, 2, 3], [1, 3, 2])
    assert plots.plot_line(line)._repr_png_()[0].startswith(b"\x89PNG")
    assert (dict(mpl.rcParams), plt.get_fignums()) == (before, open_figures)
    figure, ax = plt.subplots()
    place = ax.get_position().bounds
    assert plots.plot_line(line, ax=ax, title="Mine") is figure
    assert (ax.get_title("left"), ax.get_position().bounds) == ("Mine", place)
    plt.close(figure)


def test_inline_svg_keeps_its_ids_to_itself():
    svg = plots.inline_svg(fitline.analyze("y ~ .", table(["a"])).plot(), "one", "A plot")
    ids = re.findall(r' id="(.*?)"', svg)
    assert len(set(ids)) == len(ids)
    assert all(id_.startswith("one-") for id_ in ids)
    assert set(re.findall(r'(?:url\(|href=")#(.*?)[)"]', svg)) <= set(ids)
    selectors = re.findall(r"(.*?){.*?} ?", ElementTree.fromstring(svg).findtext(".//style"))
    assert all(selector.startswith("[id='one-") for selector in selectors)


def test_inline_svg_does_not_take_text_for_markup():
    name = 'url(#a) id="b"'
    figure = plots.plot_line(fitline.line([1, 2, 3], [1, 3, 2]), title=name)
    svg = ElementTree.fromstring(plots.inline_svg(figure, "p", name))
    assert svg.get("aria-label") == name
    assert name in svg_texts(figure)
