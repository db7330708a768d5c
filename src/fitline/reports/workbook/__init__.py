"""The Excel workbook."""

from __future__ import annotations

from fitline.checks.examination import Examination
from fitline.data.output import PathLike
from fitline.data.writing.excel import new_workbook
from fitline.reports.answers import Answers
from fitline.reports.content import NO_CALCULATOR, Edition, calculator_of
from fitline.reports.workbook.charts import add_charts
from fitline.reports.workbook.predict import write_calculator
from fitline.reports.workbook.questions import write_answers
from fitline.reports.workbook.rows import cut_short, write_rows
from fitline.reports.workbook.sheets import Book
from fitline.reports.workbook.summary import write_choices, write_regression, write_summary
from fitline.reports.workbook.worked import is_line, write_worked_line


def write_workbook(
    examination: Examination, path: PathLike, answers: Answers, command: str, edition: Edition
) -> None:
    state = examination.fit.state
    with new_workbook(path) as file:
        book = Book(file)
        is_chosen = state.is_automatic
        summary, terms, predict, rows = map(
            book.sheet, ("Summary", "Choices" if is_chosen else "Regression", "Predict", "Rows")
        )
        write_summary(summary, examination, command, edition)
        if is_chosen:
            write_choices(terms, examination)
        else:
            write_regression(terms, examination)
        if answers:
            write_answers(book.sheet("Questions"), answers)
        write_rows(rows, examination)
        if is_line(examination) and not cut_short(state):
            write_worked_line(book.sheet("Worked line"), examination)
        add_charts(book, summary, examination)
        if expression := calculator_of(examination):
            write_calculator(book, predict, state, expression)
        else:
            predict.add(NO_CALCULATOR, style="quiet")
