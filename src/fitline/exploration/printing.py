"""An exploration's figures as headings and tables."""

from __future__ import annotations

import math
from collections.abc import Sequence

from fitline.data.blocks import Kind
from fitline.exploration.columns import ColumnSummary, Correlation
from fitline.exploration.survey import MOST_LABELS
from fitline.numerics.types import Floats
from fitline.text.display import UNDEFINED, Heading, Paragraph, Section, Table, number, p_value
from fitline.text.wording import count, quoted

_MATRIX_PANEL, _WIDEST_MATRIX = 10, 30
_COMMONEST_WIDTH, _FEW_LEVELS = 50, 6


def column_sections(n_rows: int, summaries: Sequence[ColumnSummary]) -> list[Section]:
    header = ["Column", "Type", "Missing", "Outliers", "Skew", "Shapiro–Wilk W", "p"]
    sections: list[Section] = [
        Heading(f"{count(n_rows, 'row')}, {count(len(summaries), 'column')}"),
        Table(header, [_overview(summary) for summary in summaries], (0, 1)),
    ]
    for title, kind in (("Numbers", Kind.NUMBER), ("Dates", Kind.DATE)):
        cells = [
            {"Column": s.name} | spread_cells(s) for s in summaries if s.kind == kind and s.count
        ]
        if cells:
            sections += [Heading(title), Table(list(cells[0]), [list(c.values()) for c in cells])]
    if rows := [_levels(s) for s in summaries if s.kind == Kind.LABEL and s.count]:
        sections += [Heading("Labels"), Table(["Column", "Different", "Commonest"], rows, (0, 2))]
    return sections


def correlation_sections(
    target: str | None, ranked: Sequence[Correlation], names: Sequence[str], pearson: Floats
) -> list[Section]:
    if not ranked:
        return []
    sections: list[Section] = [
        Heading(f"Correlation with {target}" if target else "Strongest correlations"),
        ranking_table(target, ranked),
        Heading("Correlation matrix (Pearson)"),
    ]
    if len(names) > _WIDEST_MATRIX:
        return [*sections, Paragraph("It is too wide to print: see .matrix, or use --json.")]
    for start in range(0, len(names) - 1, _MATRIX_PANEL):
        panel = range(start, min(start + _MATRIX_PANEL, len(names) - 1))
        rows = [
            [str(i + 1), names[i], *(_fixed(pearson[i, j], 2) if j < i else "" for j in panel)]
            for i in range(start, len(names))
        ]
        sections.append(Table(["", "Column", *(str(j + 1) for j in panel)], rows, (1,)))
    return sections


def ranking_table(target: str | None, ranked: Sequence[Correlation]) -> Table:
    """With a target, every row is against it, so it gets no column."""
    named = ["Column"] if target else ["Column", "With"]
    rows = [
        [
            *([row.column] if target else [row.column, row.against]),
            *(_fixed(row.pearson, 3), p_value(row.pearson_p)),
            *(_fixed(row.spearman, 3), p_value(row.spearman_p)),
            f"{row.n:,}",
        ]
        for row in ranked
    ]
    return Table([*named, "Pearson", "p", "Spearman", "p", "Rows"], rows, range(len(named)))


def spread_cells(summary: ColumnSummary) -> dict[str, str]:
    """A numeric column's figures as they are printed, by their headings."""
    spread = summary.distribution
    assert spread is not None
    if summary.kind == Kind.DATE:
        median = spread.median // 1 if summary.is_whole else spread.median
        days = {"Min": spread.min, "Median": median, "Max": spread.max}
        return {heading: Kind.DATE.show(day) for heading, day in days.items()}
    # Values far from zero need more digits to be told apart.
    ratio = abs(spread.median) / spread.std if spread.std > 0 else 0
    digits = min(10, max(5, 3 + int(math.log10(max(1, ratio)))))
    return {
        "Mean": _short(spread.mean, digits),
        "Std dev": _short(spread.std, 4),
        "Min": _short(spread.min, digits),
        "Q1": _short(spread.q1, digits),
        "Median": _short(spread.median, digits),
        "Q3": _short(spread.q3, digits),
        "Max": _short(spread.max, digits),
    }


def _overview(summary: ColumnSummary) -> list[str]:
    cells, spread = [summary.name, summary.type, f"{summary.missing.total:,}"], summary.distribution
    if spread is None:
        return [*cells, "", "", "", ""]
    return [
        *cells,
        f"{spread.outliers.total:,}" if spread.fences else UNDEFINED,
        _fixed(spread.skew, 2),
        _fixed(spread.shapiro.w, 3),
        p_value(spread.shapiro.p_value),
    ]


def _levels(summary: ColumnSummary) -> list[str]:
    if summary.n_levels is None:
        return [summary.name, f">{MOST_LABELS:,}", ""]
    first, *others = (f"{quoted(level)} {rows:,}" for level, rows in summary.levels.items())
    for entry in others:
        if len(first) + len(entry) > _COMMONEST_WIDTH and summary.n_levels > _FEW_LEVELS:
            first += ", …"
            break
        first += f", {entry}"
    return [summary.name, f"{summary.n_levels:,}", first]


def _short(value: float, digits: int) -> str:
    text = number(value, digits)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def _fixed(value: float, decimals: int) -> str:
    return UNDEFINED if math.isnan(value) else f"{value:z.{decimals}f}"
