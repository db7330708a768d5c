"""A table of models as HTML. Its styles are inline, since Word drops a style sheet on pasting."""

from __future__ import annotations

from fitline.reports.papers.cells import Cell, PaperGrid
from fitline.text.display import html_text

_TABLE = "border-collapse:collapse;font-family:'Times New Roman',serif;font-size:11pt"
_CELL = "padding:1pt 8pt;font-weight:normal;background:none"
_THICK, _THIN = "1.5pt solid", "0.75pt solid"


def as_html_table(grid: PaperGrid) -> str:
    lines = []
    for part, rule in zip(grid.parts, (_THIN, _THIN, _THICK), strict=True):
        tag = "th" if part is grid.head else "td"
        for line in part:
            rules = f";border-top:{_THICK}" if line is grid.head[0] else ""
            rules += f";border-bottom:{rule}" if line is part[-1] else ""
            cells = (
                f'<{tag} style="{_CELL};text-align:{"center" if place else "left"}{rules}">'
                f"{_cell(cell)}</{tag}>"
                for place, cell in enumerate(line)
            )
            lines.append(f"<tr>{''.join(cells)}</tr>")
    if grid.footnotes:
        notes = "<br>".join(map(html_text, grid.footnotes))
        # With no width of its own, a long note wraps and does not stretch the table.
        style = f"{_CELL};text-align:left;font-size:9pt;max-width:0"
        lines.append(f'<tr><td colspan="{len(grid.widths)}" style="{style}">{notes}</td></tr>')
    return "\n".join([f'<table style="{_TABLE}">', *lines, "</table>"])


def as_html_page(grid: PaperGrid) -> str:
    head = '<head><meta charset="utf-8"><title>Models</title></head>'
    body = f"<body>\n{as_html_table(grid)}\n</body>"
    return f'<!DOCTYPE html>\n<html lang="en">\n{head}\n{body}\n</html>\n'


def _cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return html_text(cell)
    return cell.digits.replace("-", "−") + (f"<sup>{'*' * cell.stars}</sup>" if cell.stars else "")
