"""The rows with their fitted values and residuals."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fitline.checks.examination import Examination
from fitline.checks.listing import Listed, listed_rows
from fitline.data.blocks import Labels
from fitline.data.writing.excel import EPOCH, EXCEL_ROWS, Exact, check_sheet_size
from fitline.design.formula.syntax import column_names
from fitline.model.reported import reported_name
from fitline.model.state import State
from fitline.numerics.types import Floats
from fitline.reports.workbook.sheets import (
    Cell,
    Worksheet,
    column_title,
    date_style,
    fitted_style,
    width_for,
)

_FIGURES = {
    "standardized": ("Standardized residual", "0.00"),
    "leverage": ("Leverage", "0.0000"),
    "cooks_distance": ("Cook's distance", "0.0000"),
}


class _Column(NamedTuple):
    title: str
    values: list[Any]
    style: str = ""
    is_text: bool = False


def cut_short(state: State) -> str:
    """The note on the rows that a sheet has no room for, if there are any."""
    test = state.record.metrics.get("test", {})
    total = state.goodness.n_obs + int(test.get("n_obs", 0) + test.get("n_unscored", 0))
    if total < EXCEL_ROWS:
        return ""
    return (
        f"The sheet Rows stops at Excel's limit, with the first {EXCEL_ROWS - 1:,} of {total:,} "
        "rows. None was left out of the fit on that account."
    )


def write_rows(sheet: Worksheet, examination: Examination) -> None:
    """The columns are the row's name, the predictors, the response, and then the figures."""
    for listed in listed_rows(examination):
        room = EXCEL_ROWS - max(sheet.rows, 1)
        columns = list(_columns(examination, listed))
        if not sheet.rows:
            _write_header(sheet, columns, cut_short(examination.fit.state))
        looks = [sheet.book.format(column.style) for column in columns]
        for row in zip(*(column.values[:room] for column in columns), strict=True):
            for place, value in enumerate(row):
                if isinstance(value, str):
                    sheet.write_text(sheet.rows, place, value, looks[place])
                elif math.isfinite(value):
                    sheet.grid.write_number(sheet.rows, place, Exact(value), looks[place])
            sheet.rows += 1
        if sheet.rows == EXCEL_ROWS:
            break
    sheet.grid.autofilter(0, 0, sheet.rows - 1, len(columns) - 1)


def _write_header(sheet: Worksheet, columns: list[_Column], note: str) -> None:
    check_sheet_size(0, len(columns), "Write the report as .html.")
    widths = []
    for title, values, style, is_text in columns:
        texts = [f"{title}  ", *(values[:1000] if is_text else [])]
        widths.append(width_for(texts, 20 if style == "moment" else 12))
    sheet.lay_out(widths)
    sheet.grid.freeze_panes(1, 1)
    sheet.grid.repeat_rows(0)
    sheet.grid.set_landscape()
    # The indent keeps a title clear of its filter's button.
    titles = [
        Cell(column.title, "header" if column.is_text or not place else "header right clear")
        for place, column in enumerate(columns)
    ]
    sheet.add(*titles, *([None, Cell(note, "warning")] if note else []))


def _columns(examination: Examination, listed: Listed) -> Iterator[_Column]:
    state, source, block = examination.fit.state, examination.fit.study.source, listed.rows
    request, response = state.design.request, state.design.request.response
    ids = [_row_name(name) for name in source.row_ids(block.position_array())]
    yield _Column(source.row_noun.title(), ids, "left", any(isinstance(x, str) for x in ids[:1]))

    def numbers(title: str, name: str, values: Floats, style: str = "") -> _Column:
        dated = date_style(state, name)
        return _Column(title, (values + EPOCH if dated else values).tolist(), dated or style)

    names = [*request.input_columns, *column_names(response), state.cleaning.weights]
    for name in filter(None, dict.fromkeys(names)):
        column = block.columns[name]
        if isinstance(column, Labels):
            yield _Column(
                name, [column.levels[code] for code in column.codes.tolist()], "indent", True
            )
        else:
            yield numbers(column_title(state, name), name, column)
    shown, style = reported_name(state), fitted_style(state)
    if shown not in names:
        yield _Column(shown, state.design.response(block).tolist(), style)
    yield numbers(f"Predicted {shown}", shown, listed.figures["fitted"], style)
    yield _Column("Residual", listed.figures["residual"].tolist(), style)
    figures = dict(_FIGURES) if examination.space else {}
    for key, own in examination.fit.solution.row_columns.items():
        figures[key] = own.title, "0.000"
    for key, (title, style) in figures.items():
        yield _Column(title, listed.figures.get(key, np.full(len(block), np.nan)).tolist(), style)
    if state.record.metrics:
        yield _Column("Set", ["test" if listed.held_out else "train"] * len(block), "indent", True)


def _row_name(name: object) -> int | str:
    """Excel keeps 15 digits of a number."""
    whole = (
        isinstance(name, int | np.integer)
        and not isinstance(name, bool)
        and abs(int(name)) < 10**15
    )
    return int(str(name)) if whole else str(name)
