"""Sheets written from the top down, in which text is always text and never a formula."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from fitline.data.blocks import Kind
from fitline.data.writing.excel import DATE_FORMAT, FIRST_DAY, MOMENT_FORMAT, Exact, write_text
from fitline.model.state import State
from fitline.text.display import UNDEFINED

BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#5B6470"
_WIDEST_COLUMN = 50
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 16},
    "heading": {"bold": True, "font_size": 12, "font_color": BLUE},
    "header": {"bold": True, "bottom": 1, "bg_color": "#EEF2F6"},
    "toolpak": {"italic": True, "top": 2, "bottom": 1},
    "last": {"bottom": 2},
    "bold": {"bold": True},
    "quiet": {"font_color": GREY},
    "warning": {"font_color": "#A8480A", "bold": True},
    "code": {"font_name": "Consolas", "font_size": 10},
    "wrap": {"text_wrap": True, "valign": "top"},
    "right": {"align": "right"},
    "left": {"align": "left"},
    "indent": {"indent": 1},
    "clear": {"indent": 2},
    "answer": {"bold": True, "font_size": 14, "font_color": BLUE},
    "input": {"bg_color": "#FFF8DC", "border": 1, "border_color": "#C9CED6", "align": "right"},
    "text": {"num_format": "@"},
    "date": {"num_format": DATE_FORMAT},
    "moment": {"num_format": MOMENT_FORMAT},
    "number": {},
}


class CellFormula(NamedTuple):
    """It never holds users' text. Previews show `value`, since they do not calculate."""

    text: str
    value: float | str


class Cell(NamedTuple):
    """`style` is some of the styles' names, or a number format that starts with 0."""

    content: float | str | CellFormula | None
    style: str = ""


class Book:
    def __init__(self, file: Any) -> None:
        self.file = file
        self._formats: dict[str, Any] = {"": None}

    def sheet(self, name: str) -> Worksheet:
        return Worksheet(self, name)

    def format(self, style: str) -> Any:
        if style not in self._formats:
            parts = [{"num_format": s} if s[0] == "0" else _STYLES[s] for s in style.split()]
            merged = {key: value for part in parts for key, value in part.items()}
            self._formats[style] = self.file.add_format(merged)
        return self._formats[style]


class Worksheet:
    """`rows` counts those written, so it is also Excel's number for the last of them."""

    def __init__(self, book: Book, name: str) -> None:
        self.book, self.name, self.rows = book, name, 0
        self.grid = book.file.add_worksheet(name)
        self.grid.fit_to_pages(1, 0)
        self.grid.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})

    def lay_out(self, widths: Sequence[float], *, ruled: bool = True) -> None:
        for column, width in enumerate(widths):
            self.grid.set_column(column, column, width)
        if not ruled:
            self.grid.hide_gridlines(2)

    def add(self, *cells: Cell | float | str | CellFormula | None, style: str = "") -> None:
        """Add a row. A number that is undefined becomes a dash."""
        for column, cell in enumerate(cells):
            content, own = cell if isinstance(cell, Cell) else (cell, "")
            if isinstance(content, float) and not math.isfinite(content):
                content, own = UNDEFINED, f"{own} right"
            look, at = self.book.format(f"{style} {own}".strip()), (self.rows, column)
            if content is None:
                self.grid.write_blank(*at, None, look)
            elif isinstance(content, str):
                self.write_text(*at, content, look)
            elif isinstance(content, CellFormula):
                value = content.value
                if not isinstance(value, str):
                    value = float(value) if math.isfinite(value) else "#N/A"
                self.grid.write_formula(*at, f"={content.text}", look, value)
            else:
                self.grid.write_number(*at, Exact(content), look)
        self.rows += 1

    def write_text(self, row: int, column: int, text: str, look: Any = None) -> None:
        write_text(self.grid, row, column, text, look)


def date_style(state: State, name: str) -> str | None:
    """The style of a column that Excel can show as dates."""
    if state.cleaning.wanted.get(name) != Kind.DATE or state.extents[name].low < FIRST_DAY:
        return None
    extent = state.extents[name]
    return "date" if extent.low % 1 == extent.high % 1 == 0 else "moment"


def column_title(state: State, name: str) -> str:
    """The column's name, with its unit if it holds dates too early for Excel."""
    early = state.cleaning.wanted.get(name) == Kind.DATE and not date_style(state, name)
    return f"{name} (days since 1970-01-01)" if early else name


def fitted_style(state: State) -> str:
    """Enough decimals to show the typical error to three digits."""
    error = state.goodness.residual / math.sqrt(state.goodness.total_weight)
    if left_out := state.method.details.get("left_out"):
        error = left_out["rmse"]
    if not 1e-8 < error < 1e10:
        return "number"
    return ("0." + "0" * (2 - math.floor(math.log10(error)))).rstrip(".")


def width_for(texts: Sequence[str], least: int) -> int:
    return min(_WIDEST_COLUMN, max([least, *(len(text) + 3 for text in texts)]))
