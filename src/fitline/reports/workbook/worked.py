"""A straight line worked out by live formulas, from its sums."""

from __future__ import annotations

import math

import numpy as np

from fitline.checks.examination import Examination
from fitline.data.blocks import joined_numbers
from fitline.data.writing.excel import EPOCH
from fitline.design.formula.syntax import Name, label
from fitline.numerics.types import Floats
from fitline.reports.content import lone_number
from fitline.reports.workbook.sheets import Cell, CellFormula, Worksheet, date_style

# A longer table would not be read, so the sums then refer to the sheet of rows.
_MOST_TABULATED = 5000
_FIRST_POINT = 21


def is_line(examination: Examination) -> bool:
    """Whether the fit is the textbook's: unweighted least squares of one column on another."""
    state = examination.fit.state
    request, name = state.design.request, lone_number(state)
    return (
        name is not None
        and examination.space is not None
        and request.terms == ((Name(name),),)
        and isinstance(request.target, Name)
        and len(state.estimate.kept) == 2
        and state.cleaning.weights is None
    )


def write_worked_line(sheet: Worksheet, examination: Examination) -> None:
    state = examination.fit.state
    names = [str(lone_number(state)), label(state.design.request.response)]
    blocks = list(examination.fit.problem.dataset.map(lambda block: block))
    styles = [date_style(state, name) or "" for name in names]
    x, y = (
        joined_numbers(blocks, name) + EPOCH * bool(style)
        for name, style in zip(names, styles, strict=True)
    )
    tabulated = len(x) <= _MOST_TABULATED
    where, first = ("", _FIRST_POINT) if tabulated else ("Rows!", 2)
    xs, ys = (f"{where}{column}{first}:{column}{first + len(x) - 1}" for column in "BC")
    sheet.lay_out([24, *[19 if "moment" in styles else 15] * 7], ruled=False)
    sheet.add("The line, worked out", style="title")
    legend = f"x is {names[0]} and y is {names[1]}. Every figure is a formula."
    if any(styles):
        legend += " Dates count as Excel's day numbers here, which moves the intercept."
    sheet.add(legend, style="quiet")
    sheet.add()
    with np.errstate(all="ignore"):
        for title, formula, how in _sums(x, y, xs, ys):
            strong = "bold" if title in ("Slope", "Intercept") else ""
            sheet.add(Cell(title, strong), Cell(formula, strong), Cell(how, "quiet indent"))
        if tabulated:
            _write_points(sheet, x, y, styles)


def _sums(x: Floats, y: Floats, xs: str, ys: str) -> list[tuple[str, CellFormula, str]]:
    """They fill B4 to B18."""
    dx, dy = x - x.mean(), y - y.mean()
    xx, yy, xy = dx @ dx, dy @ dy, dx @ dy
    slope, r = xy / xx, xy / math.sqrt(xx) / math.sqrt(yy)
    return [
        ("n", CellFormula(f"COUNT({xs})", len(x)), ""),
        ("Σx", CellFormula(f"SUM({xs})", x.sum()), ""),
        ("Σy", CellFormula(f"SUM({ys})", y.sum()), ""),
        ("Σx²", CellFormula(f"SUMSQ({xs})", float(x @ x)), ""),
        ("Σy²", CellFormula(f"SUMSQ({ys})", float(y @ y)), ""),
        ("Σxy", CellFormula(f"SUMPRODUCT({xs},{ys})", float(x @ y)), ""),
        ("Mean of x", CellFormula("B5/B4", x.mean()), "Σx / n"),
        ("Mean of y", CellFormula("B6/B4", y.mean()), "Σy / n"),
        ("Sxx", CellFormula(f"SUMPRODUCT(({xs}-B10)^2)", xx), "Σdx², which equals Σx² − (Σx)² / n"),
        ("Syy", CellFormula(f"SUMPRODUCT(({ys}-B11)^2)", yy), "Σdy², which equals Σy² − (Σy)² / n"),
        (
            "Sxy",
            CellFormula(f"SUMPRODUCT({xs}-B10,{ys}-B11)", xy),
            "Σdx·dy, which equals Σxy − Σx·Σy / n",
        ),
        ("Slope", CellFormula("B14/B12", slope), "Sxy / Sxx"),
        (
            "Intercept",
            CellFormula("B11-B15*B10", y.mean() - slope * x.mean()),
            "mean of y − slope × mean of x",
        ),
        ("r", _unless_constant("B14/SQRT(B12)/SQRT(B13)", r), "Sxy / √(Sxx × Syy)"),
        ("R²", _unless_constant("B17^2", r * r), "r²"),
    ]


def _unless_constant(text: str, value: float) -> CellFormula:
    return CellFormula(
        f'IF(B13>0,{text},"undefined")', value if math.isfinite(value) else "undefined"
    )


def _write_points(sheet: Worksheet, x: Floats, y: Floats, styles: list[str]) -> None:
    while sheet.rows < _FIRST_POINT - 2:
        sheet.add()
    titles = ("x", "y", "dx = x − mean", "dy = y − mean", "dx²", "dy²", "dx·dy")
    sheet.add("Point", *(Cell(title, "right") for title in titles), style="header")
    for point, (own_x, own_y, dx, dy) in enumerate(
        np.c_[x, y, x - x.mean(), y - y.mean()].tolist()
    ):
        row = sheet.rows + 1
        sheet.add(
            Cell(point + 1, "left"),
            Cell(own_x, styles[0]),
            Cell(own_y, styles[1]),
            Cell(CellFormula(f"B{row}-$B$10", dx), "number"),
            Cell(CellFormula(f"C{row}-$B$11", dy), "number"),
            CellFormula(f"D{row}^2", dx * dx),
            CellFormula(f"E{row}^2", dy * dy),
            CellFormula(f"D{row}*E{row}", dx * dy),
        )
