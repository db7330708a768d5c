"""Every kind of fit has a report, and no report harms a file."""

import html
import shlex

import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner

import fitline
from fitline.cli.app import app
from fitline.problem import traced
from tests.reports.models import table
from tests.support import CutSource

FITS = {
    "exact": ("y ~ x", {"x": [1, 2, 3, 4], "y": [3, 5, 7, 9]}, {}),
    "saturated": ("y ~ x", {"x": [1, 2], "y": [3, 4]}, {}),
    "constant response": ("y ~ x", {"x": [1, 2, 3, 4], "y": [5, 5, 5, 5]}, {}),
    "constant predictor": ("y ~ x", {"x": [2, 2, 2, 2], "y": [1, 3, 2, 5]}, {}),
    "intercept only": ("y ~ 1", {"y": [1, 3, 2, 5]}, {}),
    "one level": ("y ~ g", {"g": ["a"] * 4, "y": [1, 3, 2, 5]}, {}),
    "lasso": ("y ~ x + z", table(), {"method": "lasso"}),
    "chosen degree": ("y ~ x", table(), {"degree": "auto"}),
    "dated response": ("day ~ x", table(), {}),
}


@pytest.mark.parametrize("name", FITS)
def test_unusual_fits_report(name, tmp_path):
    formula, data, options = FITS[name]
    analysis = fitline.analyze(formula, data, **options)
    analysis.report(tmp_path / "a.html")
    analysis.report(tmp_path / "a.xlsx")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert analysis.explanation.accuracy in page
    assert ">nan" not in page
    book = openpyxl.load_workbook(tmp_path / "a.xlsx", data_only=True)
    assert book["Predict"]["B4"].value != "–"
    assert not [cell for sheet in book for row in sheet.values for cell in row if cell == "#N/A"]


def test_a_thousand_levels_stay_small(tmp_path):
    rng = np.random.default_rng(0)
    data = {"shop": [f"s{row % 1000}" for row in range(3000)]}
    data |= {"x": rng.normal(size=3000), "y": rng.normal(size=3000)}
    fitline.analyze("y ~ x + shop", data).report(tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert len(page) < 1e6
    assert 'id="prediction-lower"' in page


def test_noise_is_not_presented_as_a_finding(tmp_path):
    rng = np.random.default_rng(0)
    data = {name: rng.normal(size=60) for name in "abcdefghiy"}
    fitline.analyze("y ~ .", data).report(tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "Taken together, the effects could be chance" in page
    assert "Allowing for how much detail the model has" in page


def test_a_page_reads_a_stream_a_fixed_number_of_times(tmp_path):
    source = CutSource(table(), 100)
    analysis = fitline.analyze("y ~ x + z + g + h + year", source, test_size=0.2)
    before = source.passes
    analysis.report(tmp_path / "a.html")
    assert source.passes - before <= 2


def test_intervals_too_large_to_carry_are_said_to_be_missing(tmp_path, monkeypatch):
    monkeypatch.setattr(traced, "MOST_NUMBERS", 3)
    fitline.analyze("y ~ g", table()).report(tmp_path / "a.html")
    assert "too large to carry its intervals" in (tmp_path / "a.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "words",
    [
        ["report", "my cars.csv", "mpg ~ weight", "--test-size", "0.2", "--seed", "3"],
        ["explore", "my cars.csv", "--target", "mpg", "--drop", "name"],
    ],
)
def test_the_printed_command_reproduces_the_page(words, auto_mpg, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my cars.csv").write_bytes(auto_mpg.read_bytes())
    first = CliRunner().invoke(app, [*words, "-o", "a.html"], catch_exceptions=False)
    assert not first.stdout
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    (tmp_path / "a.html").unlink()
    command = html.unescape(page.rsplit("<code>", 1)[1].split("</code>")[0])
    CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False)
    assert (tmp_path / "a.html").read_text(encoding="utf-8") == page


def test_explore_saves_a_plot(auto_mpg, tmp_path):
    words = ["explore", str(auto_mpg), "--plot", str(tmp_path / "a.png")]
    assert "398 rows" in CliRunner().invoke(app, words, catch_exceptions=False).stdout
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_a_report_never_replaces_its_input_or_guesses_a_format(tmp_path):
    book = openpyxl.Workbook()
    for row in [("x", "y"), (1, 2), (2, 4), (3, 5), (4, 4)]:
        book.active.append(row)
    book.save(given := tmp_path / "data.xlsx")
    before, analysis = given.read_bytes(), fitline.analyze("y ~ x", given)
    with pytest.raises(fitline.FitlineError, match="also an input"):
        analysis.report(given)
    with pytest.raises(fitline.FitlineError, match=r"end its name in \.html or \.xlsx"):
        analysis.report(tmp_path / "report.pdf")
    assert given.read_bytes() == before
    assert list(tmp_path.iterdir()) == [given]


def test_a_failure_leaves_the_old_report_in_place(tmp_path):
    (given := tmp_path / "data.csv").write_text("x,y\n1,2\n2,4\n3,5\n4,4\n")
    (report := tmp_path / "report.xlsx").write_text("old")
    analysis = fitline.analyze("y ~ x", given)
    given.write_text("x,y\n1,2\n")
    with pytest.raises(fitline.FitlineError, match="changed"):
        analysis.report(report)
    assert report.read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2
