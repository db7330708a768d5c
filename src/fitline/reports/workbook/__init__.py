"""The Excel workbook."""

from __future__ import annotations

import tempfile
from pathlib import Path

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from fitline.diagnostics.examination import Examination
from fitline.reports.content import calculator_of
from fitline.reports.workbook.charts import add_charts
from fitline.reports.workbook.predict import write_calculator
from fitline.reports.workbook.rows import cut_short, write_rows
from fitline.reports.workbook.sheets import Book
from fitline.reports.workbook.summary import write_regression, write_summary
from fitline.reports.workbook.worked import is_line, write_worked_line


def write_workbook(examination: Examination, path: Path, name: str) -> None:
    """`name` is what the file will be called once it is complete."""
    state = examination.fit.state
    # The sheets wait in temporary files, which hold the user's rows and must not outlive a failure.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        settings = {"constant_memory": True, "use_zip64": True, "tmpdir": folder}
        book = Book(Workbook(path, settings))
        summary, regression, predict, rows = map(
            book.sheet, ("Summary", "Regression", "Predict", "Rows")
        )
        write_summary(summary, examination, name)
        write_regression(regression, examination)
        write_rows(rows, examination)
        if is_line(examination) and not cut_short(state):
            write_worked_line(book.sheet("Worked line"), examination)
        add_charts(book, summary, examination)
        write_calculator(book, predict, state, calculator_of(examination))
        try:
            book.file.close()
        except FileCreateError as error:
            raise error.args[0] from None
