"""The report as a manager reads it."""

import re
import shlex

import matplotlib as mpl
import numpy as np
import openpyxl
import pandas as pd
import pytest

import fitline
from fitline import plots
from tests.reports.surveys import QUESTIONS, survey
from tests.support import close, command

_JARGON = re.compile(
    r"\w\(|\[T\.|~|ollinear|cedastic|utocorrel|esidual|everage|least squares|Pseudo|estimable", re.I
)
TITLE = 'Q3 <b>"fuel"</b> & $5, =it\'s'


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("log(mpg) ~ weight + displacement + cylinders + origin", {}),
        ("sqrt(mpg) ~ log(weight) * origin", {}),
        ("log(mpg / weight) ~ cut(year, 3) + horsepower", {}),
        ("mpg ~ origin + I(origin == 'USA') + weight", {}),
        ("log(mpg) ~ weight + year", {"method": "quantile", "quantile": 0.9}),
        ("log(mpg) ~ weight + horsepower | year", {}),
        ("mpg", {}),
    ],
)
def test_the_first_screen_has_no_jargon(formula, options, page_of, auto_mpg):
    analysis = fitline.analyze(formula, auto_mpg, **options)
    page = page_of(analysis)
    text = " ".join(page.locator("header, .answers, #answer :is(text, h3)").all_text_contents())
    assert _JARGON.findall(text) == []
    assert all(finding.plain in text for finding in analysis.findings[:1])
    assert page.locator("#answer #importance-plot").bounding_box()["y"] < 720
    assert page.text_content("#effects .formula code") == analysis.model.to_dict()["formula"]


def test_the_bars_are_the_shares_of_r_squared():
    # With orthogonal columns, a share is the column's own sum of squares over the total.
    a, b, noise = np.array([[1, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]]).repeat(3, axis=1)
    analysis = fitline.analyze("y ~ a + b", {"a": a, "b": b, "y": 2 * a + 4 * b + noise})
    ax = analysis.plot("importance").axes[0]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["b", "a"]
    close(ax.patches[0].get_xy()[[1, 5], 0], [1600 / 21, 400 / 21], rtol=1e-9)
    assert [text.get_text() for text in ax.texts] == ["Share", "76%", "19%"]


def test_the_title_heads_the_page_and_survives_in_its_commands(page_of, auto_mpg):
    page = page_of(fitline.analyze("mpg ~ weight", auto_mpg), title=TITLE)
    assert page.text_content("h1") == TITLE
    assert page.title().startswith(TITLE)
    commands = [shlex.split(text) for text in page.locator(".command").all_text_contents()]
    assert len(commands) > 1
    assert {words[words.index("--title") + 1] for words in commands} == {TITLE}


def test_the_workbook_and_explore_take_a_title(auto_mpg, tmp_path, visit):
    command("report", auto_mpg, "mpg ~ weight", "--title", TITLE, "-o", tmp_path / "a.xlsx")
    assert openpyxl.load_workbook(tmp_path / "a.xlsx")["Summary"]["A1"].value == TITLE
    command("explore", auto_mpg, "--title", TITLE, "-o", tmp_path / "a.html")
    page = visit(tmp_path / "a.html")
    assert page.text_content("h1") == TITLE
    assert TITLE in shlex.split(page.text_content(".command"))
    assert "Add -o" in command("explore", auto_mpg, "--title", TITLE).stderr
    with pytest.raises(fitline.FitlineError, match="title must be text"):
        fitline.analyze("mpg ~ weight", auto_mpg).report(tmp_path / "b.html", title=" ")


def test_reproduce_runs_with_commas_in_labels(page_of, auto_mpg, tmp_path):
    names = {4: "four, or so", 6: "six: a=b", 8: "eight\\"}
    analysis = fitline.analyze("mpg ~ cylinders + weight", auto_mpg, labels={"cylinders": names})
    page = page_of(analysis, slopes="weight|cylinders", at={"cylinders": [names[4], names[8]]})
    before = page.text_content("main")
    (tmp_path / "report.html").unlink()
    run = command(*shlex.split(page.text_content("#reproduce code"))[1:], cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    page.reload()
    assert page.text_content("main") == before


def test_a_lasso_lists_what_it_kept_first(page_of, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 6)), columns=list("abcdey"))
    table["y"] = 0.1 * table["y"] + 3 * table["e"] + 2 * table["c"]
    analysis = fitline.analyze("y ~ .", table, method="lasso", alpha=0.3)
    page, order = page_of(analysis), ["Intercept", "c", "e", "a", "b", "d"]
    assert page.locator("[aria-label^=Coefficients] tbody th").all_text_contents() == order
    assert page.locator(".effect h3").all_text_contents() == ["e", "c"]
    assert "kept 2 of 5 columns: e and c. It dropped a, b and d." in page.text_content("#effects")
    assert page.locator("#calculator label:visible").all_text_contents() == ["e", "c"]
    assert re.findall(r"^(Intercept|[a-e]) ", str(analysis), re.M)[:6] == order
    analysis.report(tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx")["Regression"]
    assert [cell.value for cell in sheet["A"] if cell.value in order] == order


def test_no_comparison_rests_on_a_baseline_of_one_row():
    table = survey()
    means = table.groupby("region")["Units"].mean()
    sentence = fitline.analyze("Units ~ region", table).explanation.effects["region"]
    assert sentence.startswith("Compared with rows whose region is South")
    assert "since Aachen has only 1 row" in sentence
    told = re.search(r"; ([\d.]+) (higher|lower)[^;]* for North", sentence)
    assert float(told[1]) == pytest.approx(abs(means["North"] - means["South"]), rel=0.01)


def test_an_automatic_model_does_not_compare_with_a_rare_level():
    rng = np.random.default_rng(0)
    group = np.array(["lone", *rng.choice(["low", "high"], 299)])
    y = 5.0 * (group == "high") - 6.0 * (group == "lone") + rng.normal(size=300)
    sentence = fitline.analyze("y", {"group": group, "y": y}).explanation.effects["group"]
    assert sentence.startswith("Where group is high rather than low")
    assert "leaves out 1 level with few rows" in sentence


def test_a_wide_automatic_model_has_a_dozen_plots_and_one_ranking(page_of):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(600, 16))).add_prefix("x")
    # Twins share their credit, so what each adds to the others ranks them otherwise.
    table["x1"] = table["x0"] + 0.3 * table["x1"]
    table["y"] = table.to_numpy() @ np.linspace(2, 1, 16) + 0.3 * rng.normal(size=600)
    analysis = fitline.analyze("y", table)
    page, ranking = page_of(analysis), list(analysis.explanation.importance)
    assert len(ranking) == 16
    assert page.locator("#effects .three .effect h3").all_text_contents()[:13] == ranking[:12]
    assert all(
        text in page.text_content("#effects") for text in analysis.explanation.effects.values()
    )
    assert page.locator("[aria-label=Choices] tbody th").all_text_contents()[:16] == ranking
    assert re.findall(r"^(x\d+) ", str(analysis), re.M)[:16] == ranking


@pytest.mark.parametrize("term", ["log(horsepower)", "horsepower"])
def test_the_slider_says_what_the_powers_are_of(term, page_of, auto_mpg):
    page = page_of(fitline.analyze(f"mpg ~ {term}", auto_mpg))
    assert f"The powers are of {term}" in page.text_content("#degrees .lead")


def test_true_or_false_is_a_choice(page_of):
    table = survey()
    page = page_of(fitline.analyze("Units ~ member", table))
    for value, mean in table.groupby("member")["Units"].mean().items():
        page.locator("#calculator select").select_option(label=f"{value} ({value:d})".lower())
        assert float(page.get_attribute("#prediction", "data-value")) == pytest.approx(mean)


def test_a_share_between_0_and_1_is_no_choice(page_of):
    page = page_of(fitline.analyze("y ~ x", {"x": [0, 0, 0, 0, 0.5, 1], "y": [1, 2, 1, 2, 3, 5]}))
    assert page.locator("#calculator input").count() == 1


def test_a_broken_tie_is_named(page_of):
    table = survey().rename(columns={QUESTIONS[0]: "a", QUESTIONS[2]: "b"})
    table = table.assign(total=table["a"] + table["b"], inland=table["city"] == "York")
    page = page_of(fitline.analyze("Units ~ a + b + total + city + inland", table))
    page.locator("#calculator").get_by_label("total").fill("3.3")
    notes = page.text_content("#calculator-notes")
    assert "total = a + b" in notes
    assert "city and inland come only in certain combinations" in notes


@pytest.mark.parametrize(
    "x",
    [
        [0.123454, 0.5, 2, 1.876546],
        [0.1234567, 0.5, 1, 1.8765678],
        [1_700_000_000_004, 1_700_000_000_050, 1_700_000_000_070, 1_700_000_000_096],
        pd.to_datetime([400, 90_000, 50_000, 200_600], unit="ms"),
    ],
)
def test_the_printed_ends_of_a_range_are_inside_it(x, page_of):
    page = page_of(fitline.analyze("y ~ x", {"x": x, "y": [1, 3, 2, 5]}))
    for end in page.text_content("#span-0").split(" to "):
        page.fill("#input-0", end)
        assert page.text_content("#calculator-notes") == ""


def test_no_plot_calls_latex(auto_mpg, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")  # So that a call of LaTeX fails wherever it is installed.
    found = fitline.explore(auto_mpg, target="mpg")
    with mpl.rc_context({"text.usetex": True}):
        fitline.analyze("log(mpg) ~ weight + origin", auto_mpg).report(tmp_path / "report.html")
        for plot in (plots.plot_by_category, plots.plot_pairs, plots.plot_exploration):
            assert ">mpg" in plots.inline_svg(plot(found), "plot", "")
    assert "Which columns matter most" in (tmp_path / "report.html").read_text("utf-8")
