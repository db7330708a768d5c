"""The answers to the questions that were asked, one table under another."""

from __future__ import annotations

from typing import Any

from fitline.reports.answers import Answers, header_of, in_order, shown_figures
from fitline.reports.workbook.sheets import Cell, Worksheet, width_for
from fitline.reports.workbook.summary import rounded


def write_answers(sheet: Worksheet, answers: Answers) -> None:
    tables = in_order(answers)
    names = [str(name) for answer in tables for own in answer.labels.values() for name in own]
    sheet.lay_out([width_for(names, 18), *[15] * 10], ruled=False)
    sheet.grid.set_landscape()
    for answer in tables:
        figures = shown_figures(answer)
        sides = ["left"] * len(answer.labels)
        sides += ["indent" if name == "note" else "right" for name in figures]
        sheet.add(answer.title, style="heading")
        sheet.add(*map(Cell, header_of(answer), sides), style="header")
        columns: list[Any] = [
            [Cell(name, "left") for name in own] for own in answer.labels.values()
        ]
        columns += [[_cell(name, value) for value in own] for name, own in figures.items()]
        for row in zip(*columns, strict=True):
            sheet.add(*row)
        if answer.caption:
            sheet.add(answer.caption, style="quiet")
        sheet.add()


def _cell(name: str, value: float | str) -> Cell | float:
    if isinstance(value, str):
        return Cell(value or None, "quiet indent")
    number = float(value)
    return Cell(number) if name.startswith("df") and number.is_integer() else rounded(number)
