"""A table of models as a workbook. Numbers keep every digit; formats add stars and brackets."""

from __future__ import annotations

import math
from functools import cache
from typing import Any

from fitline.data.output import PathLike
from fitline.data.writing import excel
from fitline.reports.papers.cells import Numeral, PaperGrid

_THIN, _THICK = 1, 2
_WIDEST_COLUMN, _NOTE_HEIGHT = 60, 12.5


def write_sheet(grid: PaperGrid, path: PathLike) -> None:
    excel.check_sheet_size(len(grid.lines), len(grid.widths), "Choose fewer models or terms.")
    with excel.new_workbook(path) as book:
        sheet = book.add_worksheet("Models")
        sheet.hide_gridlines(2)
        sheet.fit_to_pages(1, 0)
        widths = [min(width + 3, _WIDEST_COLUMN) for width in grid.widths]
        for place, width in enumerate(widths):
            sheet.set_column(place, place, width)

        @cache
        def look(**properties: Any) -> Any:
            return book.add_format(properties)

        rules = {id(grid.head[-1]): _THIN, id(grid.estimates[-1]): _THIN, id(grid.foot[-1]): _THICK}
        for row, line in enumerate(grid.lines):
            borders = {"top": 0 if row else _THICK, "bottom": rules.get(id(line), 0)}
            for place, cell in enumerate(line):
                style = {"align": "center" if place else "left", **borders}
                if isinstance(cell, Numeral):
                    number = look(num_format=_format(cell), **style)
                    sheet.write_number(row, place, excel.Exact(cell.value), number)
                elif cell:
                    excel.write_text(sheet, row, place, cell, look(**style))
                else:
                    sheet.write_blank(row, place, None, look(**style))
        small = look(font_size=9, text_wrap=True, valign="top")
        for row, note in enumerate(grid.footnotes, start=len(grid.lines)):
            sheet.set_row(row, _NOTE_HEIGHT * math.ceil(len(note) / sum(widths)))
            sheet.merge_range(row, 0, row, len(widths) - 1, "", small)
            excel.write_text(sheet, row, 0, note, small)


def _format(cell: Numeral) -> str:
    code = "#,##0" if cell.grouped else f"0.{'0' * cell.places}".removesuffix(".")
    if cell.exponent:
        code += "E+00"
    return f"\\({code}\\)" if cell.bracketed else code + "\\*" * cell.stars
