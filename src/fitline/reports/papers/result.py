"""The table of models that users hold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fitline.data.output import PathLike
from fitline.reports.papers.cells import Cell, Line, Numeral, PaperGrid
from fitline.reports.papers.html import as_html_page, as_html_table
from fitline.reports.papers.latex import as_latex, beyond_pdflatex
from fitline.reports.papers.markdown import as_markdown
from fitline.reports.writer import PAGES, check_report, write_text_file
from fitline.text.display import Paragraph, Section, Table, as_html, titled_list
from fitline.text.errors import Note, warn_about
from fitline.text.result import Result
from fitline.text.wording import listing, quoted

SUFFIXES = (".tex", ".md", *PAGES, ".xlsx")


@dataclass(frozen=True, eq=False, repr=False)
class ModelTable(Result):
    """Models side by side. Made by `fitline.table`.

    Its `notes` are cautions for the author, and are not saved with it.
    """

    _grid: PaperGrid
    _notes: Sequence[Note]

    def save(self, path: PathLike) -> None:
        """Write the table in the format that the name asks for.

        Parameters
        ----------
        path : str or path
            Ending in `.tex` (a `tabular` that needs booktabs), `.md`, `.html` or `.xlsx`.

        Warns
        -----
        FitlineWarning
            If the LaTeX has letters, such as Cyrillic, for which plain pdfLaTeX has no font.
        """
        warn_about(write_model_table(self, path))

    def body(self) -> list[Section]:
        grid = self._grid
        stars = max(
            (c.stars for line in grid.lines for c in line if isinstance(c, Numeral)), default=0
        )

        def texts(line: Line) -> list[str]:
            return [str(line[0]), *(_aligned(cell, max(stars, 1)) for cell in line[1:])]

        gap = [""] * len(grid.widths)
        header, *rows = map(texts, [*grid.head, gap, *grid.estimates, gap, *grid.foot])
        return [Table(header, rows), Paragraph(" ".join(grid.footnotes))]

    def _repr_html_(self) -> str:
        notes = "".join(map(as_html, titled_list("Notes", self.notes)))
        return f'<div class="fitline">{as_html_table(self._grid)}{notes}</div>'

    def _public(self) -> dict[str, Any]:
        rows = [list(map(str, line)) for line in self._grid.lines]
        return {"rows": rows, "footnotes": self._grid.footnotes}


def write_model_table(table: ModelTable, path: PathLike) -> list[Note]:
    check_report(path, None, SUFFIXES)
    suffix, grid = Path(path).suffix.lower(), table._grid
    if suffix == ".xlsx":
        from fitline.reports.papers.sheet import write_sheet

        write_sheet(grid, path)
        return []
    text = {".tex": as_latex, ".md": as_markdown}.get(suffix, as_html_page)(grid)
    write_text_file(text, path)
    if suffix == ".tex" and (letters := beyond_pdflatex(text)):
        text = (
            f"Plain pdfLaTeX has no font for {listing(list(map(quoted, letters)))}. Compile with "
            "XeLaTeX or LuaLaTeX and a font that has them, or give labels."
        )
        return [Note(text)]
    return []


def _aligned(cell: Cell, room: int) -> str:
    """Stars and closing brackets hang in a margin, so that the last digits line up."""
    hanging = cell.stars + cell.bracketed if isinstance(cell, Numeral) else 0
    return f"{cell}{' ' * (room - hanging)}"
