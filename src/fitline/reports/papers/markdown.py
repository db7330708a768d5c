"""A table of models as a pipe table, for GitHub, Pandoc and Quarto."""

from __future__ import annotations

import re

from fitline.reports.papers.cells import Cell, PaperGrid
from fitline.text.wording import printable


def as_markdown(grid: PaperGrid) -> str:
    rows = [list(map(_escaped, line)) for line in grid.lines]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, [":" + "-" * (widths[0] - 1), *(f":{'-' * (w - 2)}:" for w in widths[1:])])
    lines = [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows]
    # A note that starts with "(1)", "1." or "-" would be taken for a list.
    notes = [re.sub(r"^(\(?\w+(?=[.)])|(?=[-+:=]))", r"\1\\", _escaped(n)) for n in grid.footnotes]
    return "\n\n".join(["\n".join(lines), *notes]) + "\n"


def _escaped(cell: Cell) -> str:
    return re.sub(r"[\\`*_\[\]<>|$~^&#@]", r"\\\g<0>", printable(str(cell)))
