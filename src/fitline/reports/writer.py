"""Writing a report in the format that its name asks for: all of it or none."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fitline.data.output import PathLike, atomic_path, check_output
from fitline.text.errors import FitlineError
from fitline.text.wording import printable

if TYPE_CHECKING:
    from fitline.checks.examination import Examination
    from fitline.effects.asking import Inquiry
    from fitline.exploration import Exploration
    from fitline.text.invocation import Invocation

PAGES = (".html", ".htm")


def check_report(path: PathLike, data: object, suffixes: Sequence[str] = (*PAGES, ".xlsx")) -> None:
    """Refuse a name that cannot be written, before any work is done."""
    if check_output(path, data).suffix.lower() not in suffixes:
        endings = " or ".join(suffix for suffix in suffixes if suffix != ".htm")
        raise FitlineError(f"Cannot write {printable(str(path))}: end its name in {endings}.")


def write_report(examination: Examination, path: PathLike, questions: Inquiry) -> None:
    from fitline.numerics.parallel import single_threaded_blas
    from fitline.reports.content import reproduction

    check_report(path, examination.invocation.path)
    examination.check_unchanged()
    command = reproduction(examination.invocation, Path(path).name, asked=questions.options)
    with single_threaded_blas:
        answers = questions.answers(examination.fit, examination.space)
        if Path(path).suffix.lower() in PAGES:
            from fitline.reports.page import model_page

            write_text_file(model_page(examination, answers, command, Path(path).name), path)
        else:
            from fitline.reports.workbook import write_workbook

            write_workbook(examination, path, answers, command)


def write_exploration(found: Exploration, invocation: Invocation, path: PathLike) -> None:
    from fitline.reports.page import data_page

    check_report(path, invocation.path, PAGES)
    write_text_file(data_page(found, invocation, Path(path).name), path)


def write_text_file(text: str, path: PathLike) -> None:
    with atomic_path(path) as scratch:
        # A file's name may hold bytes that are not UTF-8.
        scratch.write_text(text, encoding="utf-8", errors="replace", newline="\n")
