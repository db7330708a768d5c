"""The workbook as it is stored, and after LibreOffice has worked its formulas out."""

import numpy as np
import openpyxl
import pytest

import fitline
from fitline.reports.workbook import rows as rows_sheet
from tests.reports.models import CASES, ODD, ODD_FORMULA, case, odd_table, table
from tests.support import CutSource, close

LINE = {"x": [1, 2, 3, 4, 5], "y": [2, 4, 5, 4, 5]}
_RESULTS = ("B4", "B5", "C5", "B6", "C6")


def written(analysis, folder, *, values=True):
    analysis.report(folder / "report.xlsx")
    return openpyxl.load_workbook(folder / "report.xlsx", data_only=values)


def results(book):
    found = [book["Predict"][at].value for at in _RESULTS]
    return [None if value == "–" else value for value in found]


def fill_in(book, row):
    for name, cell in book["Predict"].iter_rows(min_row=10, max_col=2):
        value = row[name.value.removesuffix(" (weight)").removesuffix(" (UTC)")]
        cell.value = value
        if isinstance(value, str):
            cell.data_type = "s"


@pytest.fixture(scope="module")
def folders(recalculate, tmp_path_factory):
    """openpyxl saves formulas without their values, so LibreOffice has to work them all out."""
    given, edited = tmp_path_factory.mktemp("given"), tmp_path_factory.mktemp("edited")
    for name in CASES:
        analysis, rows = case(name)
        analysis.report(given / f"{name}.xlsx")
        book = openpyxl.load_workbook(given / f"{name}.xlsx")
        for unneeded in ("Summary", "Rows", "Chart data"):
            del book[unneeded]
        book.save(edited / f"{name}.xlsx")
        for place, (row, _, _) in enumerate(rows):
            fill_in(book, row)
            book.save(edited / f"{name}{place}.xlsx")
        if name == "odd labels":
            fill_in(book, {"odd": "a?"})
            book.save(edited / "unseen.xlsx")
    book = written(fitline.analyze("y ~ x", LINE), given, values=False)
    book.save(edited / "line.xlsx")
    book["Worked line"]["C25"] = 10
    book.save(edited / "changed line.xlsx")
    return given, recalculate(sorted(edited.iterdir()))


def opened(path):
    return openpyxl.load_workbook(path, data_only=True, read_only=True)


@pytest.mark.parametrize("name", CASES)
def test_recalculated_predictions_agree_with_the_model(name, folders):
    for place, (_, expected, note) in enumerate(case(name)[1]):
        book = opened(folders[1] / f"{name}{place}.xlsx")
        close(results(book), expected, rtol=1e-9)
        said = book["Predict"]["A7"].value or ""
        assert said.startswith("No prediction: ") == (expected[0] is None)
        if None not in expected:
            assert ("extrapolation" in said) == ("outside" in note)
            assert ("imputed" in said) == ("imputed" in note)


@pytest.mark.parametrize("name", CASES)
def test_formulas_carry_the_values_that_they_work_out_to(name, folders):
    stored, recalculated = (opened(folder / f"{name}.xlsx") for folder in folders)
    assert results(stored)[0] is not None
    close(results(stored), results(recalculated), rtol=1e-9)


def test_a_wildcard_matches_no_level(folders):
    book = opened(folders[1] / "unseen.xlsx")
    assert results(book) == [None] * 5
    assert book["Predict"]["E10"].value == "Needs a level from the list"


def test_the_worked_sums_are_live(folders):
    def sums(path):
        return dict(opened(path)["Worked line"].iter_rows(4, 18, max_col=2, values_only=True))

    by_hand = [5, 15, 20, 55, 86, 66, 3, 4, 10, 6, 6, 0.6, 2.2, 0.6**0.5, 0.6]
    close(sums(folders[0] / "report.xlsx"), by_hand)
    close(sums(folders[1] / "line.xlsx"), by_hand)
    assert sums(folders[1] / "changed line.xlsx")["Slope"] == pytest.approx(1.6)


def test_the_tables_are_where_the_toolpak_puts_them(tmp_path):
    import statsmodels.api as sm

    book = written(fitline.analyze("y ~ x", LINE), tmp_path)
    sheet, peer = book["Regression"], sm.OLS(LINE["y"], sm.add_constant(LINE["x"])).fit()

    def block(span):
        return [[cell.value for cell in row] for row in sheet[span]]

    statistics = [peer.rsquared**0.5, peer.rsquared, peer.rsquared_adj, peer.scale**0.5, 5]
    close(np.ravel(block("B4:B8")), statistics)
    close(block("B12:F12"), [[1, peer.ess, peer.mse_model, peer.fvalue, peer.f_pvalue]])
    close(block("B13:C14"), [[3, peer.ssr], [4, peer.centered_tss]])
    close(
        block("B17:G18"), np.c_[peer.params, peer.bse, peer.tvalues, peer.pvalues, peer.conf_int()]
    )
    header, *rows = book["Rows"].values
    assert header[:5] == ("Row", "x", "y", "Predicted y", "Residual")
    close([row[1:5] for row in rows], np.c_[LINE["x"], LINE["y"], peer.fittedvalues, peer.resid])
    assert len(book["Summary"]._charts) == 2


def test_text_stays_text(tmp_path):
    book = written(fitline.analyze(ODD_FORMULA, odd_table()), tmp_path, values=False)
    header, *rows = book["Rows"].values
    assert header[1:6] == ("$x^$", "[red]", "<r>&</r>", "</script><b>", "=1+1")
    assert {row[4] for row in rows} == set(ODD[:6])
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not any(cell.data_type == "f" and cell.value in ODD for cell in cells)
    assert not any("secret" in str(cell.value) for cell in cells)
    lists = [
        rule for rule in book["Predict"].data_validations.dataValidation if rule.type == "list"
    ]
    assert [(str(rule.sqref), rule.formula1) for rule in lists] == [("B13", "Levels!$B$2:$B$7")]


def test_held_out_rows_are_listed_with_their_predictions(tmp_path):
    analysis = fitline.analyze("y ~ x", table(), test_size=50)
    tested = [row for row in written(analysis, tmp_path)["Rows"].values if row[-1] == "test"]
    assert len(tested) == 50
    expected = analysis.model.predict({"x": [row[1] for row in tested]})["prediction"]
    close([row[3] for row in tested], expected)


def test_rows_past_excels_limit_are_left_out_with_a_note(tmp_path, monkeypatch):
    monkeypatch.setattr(rows_sheet, "EXCEL_ROWS", 101)
    book = written(fitline.analyze("y ~ x", CutSource(table(), 30)), tmp_path)
    assert [row[0] for row in book["Rows"].values][1:] == list(range(100))
    assert any("first 100 of 400 rows" in str(row[0]) for row in book["Summary"].values)
    assert "Worked line" not in book


def test_a_label_too_long_for_a_cell_says_that_it_is_cut_short(tmp_path):
    data = {"g": ["a" * 40_000, "b"] * 3, "y": [1, 2, 3, 5, 4, 9]}
    _, label, y, *_ = written(fitline.analyze("y ~ g", data), tmp_path)["Rows"][2]
    assert label.value.endswith("a… [cut short: 40,000 characters in all]")
    assert y.value == 1


def test_a_time_to_type_in_says_that_it_is_utc(tmp_path):
    sheet = written(fitline.analyze("y ~ day + moment", table()), tmp_path)["Predict"]
    assert [sheet["A10"].value, sheet["A11"].value] == ["day", "moment (UTC)"]


def test_more_columns_than_a_sheet_has_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("fitline.data.writing.excel.EXCEL_COLUMNS", 5)
    with pytest.raises(fitline.FitlineError, match="5 columns"):
        written(fitline.analyze("y ~ x", LINE), tmp_path)
    assert not list(tmp_path.iterdir())
