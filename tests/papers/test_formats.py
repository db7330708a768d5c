"""In every format, users' text stays text."""

import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import openpyxl
import pandas as pd
import pytest
import statsmodels.api as sm
from markdown_it import MarkdownIt

import fitline

NAMES = [
    "a_b 5% R&D #1 $x$ {y}",
    "~^\\ <b>|</b> \\input{x}",
    "[lagged] x",
    "*starred* -- \"q\" 'r'",
    "=1+1",
    "R² β₁ ΔΩά ≤ 5 °C €",
    "Größe Besançon Łódź ąę þ Știință í",
]


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1200, len(NAMES))), columns=NAMES)
    frame["y_%"] = frame.sum(axis=1) + rng.normal(size=len(frame))
    frame[NAMES[0]] *= 1e9
    return frame


@pytest.fixture(scope="module")
def table(data):
    models = [fitline.fit("`y_%` ~ .", data, method=method) for method in ("ols", "huber")]
    return fitline.table(dict(zip(["A&B", "1. <i>_"], models, strict=True)), stars=True)


class Cells(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.rows, self.tags, self.inside = [], set(), False
        self.feed(page)

    def handle_starttag(self, tag, _):
        self.tags.add(tag)
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th"):
            self.rows[-1].append("")
            self.inside = True

    def handle_endtag(self, tag):
        self.inside &= tag not in ("td", "th")

    def handle_data(self, text):
        if self.inside:
            self.rows[-1][-1] += text.replace("−", "-")


def test_latex_compiles(table, tmp_path, unavailable, recwarn):
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        unavailable("pdflatex or pdftotext is not on PATH")
    table.save(tmp_path / "models.tex")
    assert not recwarn
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{models}\end{document}"
    )
    line = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "paper"]
    run = subprocess.run(line, cwd=tmp_path, capture_output=True, timeout=200)
    assert run.returncode == 0, run.stdout[-2000:]
    assert b"Missing character" not in (tmp_path / "paper.log").read_bytes()
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "paper.pdf", "-"]).decode()
    for piece in ["5% R&D #1 $x$ {y}", "\\input{x}", "[lagged] x", "*starred* --", "β", "1,200"]:
        assert piece in text


def test_latex_warns_of_other_scripts(data, tmp_path):
    table = fitline.table(fitline.fit("`y_%` ~ .", data), labels={"=1+1": "вес"})
    with pytest.warns(fitline.FitlineWarning, match="no font for 'в', 'е' and 'с'"):
        table.save(tmp_path / "models.tex")


def test_markdown(table, tmp_path):
    table.save(tmp_path / "models.md")
    text = (tmp_path / "models.md").read_text("utf-8")
    found = Cells(MarkdownIt().enable("table").render(text))
    assert found.rows == table.to_dict()["rows"]
    assert found.tags == {"table", "thead", "tbody", "tr", "th", "td", "p"}


def test_html(table, tmp_path):
    table.save(tmp_path / "models.html")
    for page in ((tmp_path / "models.html").read_text("utf-8"), table._repr_html_()):
        found = Cells(page)
        assert found.rows[:-1] == table.to_dict()["rows"]
        assert not found.tags & {"b", "i", "style"}
    assert set(NAMES) < {row[0] for row in found.rows}


def test_workbook(table, data, tmp_path):
    table.save(tmp_path / "models.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "models.xlsx").active.rows)
    assert not any(cell.data_type == "f" for row in rows for cell in row)
    peer, labels = (
        sm.OLS(data["y_%"], sm.add_constant(data[NAMES])).fit(),
        [r[0].value for r in rows],
    )
    for name in NAMES:
        estimate, error = (rows[labels.index(name) + below][1] for below in (0, 1))
        assert estimate.value == pytest.approx(peer.params[name], rel=1e-5, abs=0)
        assert error.value == pytest.approx(peer.bse[name], rel=1e-5, abs=0)
    assert (estimate.number_format, error.number_format) == (r"0.000\*\*\*", r"\(0.000\)")
    assert labels[-1].startswith("1. <i>_: no standard errors")
