"""Results as headings, sentences and tables, shown the same way in a terminal and a notebook."""

from __future__ import annotations

import html
import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from fitline.text.wording import printable

UNDEFINED = "–"
_WIDTH = 100


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Code:
    """Lines that must not be rewrapped."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Table:
    """The columns listed in `text_columns` are aligned left, and the others right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: Sequence[int] = (0,)


Section: TypeAlias = Heading | Paragraph | Bullets | Code | Table


def titled_list(title: str, items: Sequence[str]) -> list[Section]:
    """Bullets under a heading, or nothing if there are none."""
    return [Heading(title), Bullets(items)] if items else []


def number(value: Any, digits: int = 4) -> str:
    """A number to some significant digits, with an exponent only where it would be long."""
    if value is None or math.isnan(value):
        return UNDEFINED
    if value == 0 or math.isinf(value):
        return f"{abs(value) if value == 0 else value:g}"
    magnitude = math.floor(math.log10(abs(float(f"{value:.{digits - 1}e}"))))
    if -5 <= magnitude < 12:
        return f"{value:.{max(0, digits - 1 - magnitude)}f}"
    return f"{value:.{digits - 1}e}"


def plain_number(value: float, digits: int = 3) -> str:
    """A number for a sentence: thousands grouped and no trailing zeros."""
    text = number(value, digits)
    if "e" in text or not math.isfinite(value):
        return text
    whole, _, fraction = text.partition(".")
    grouped = f"{int(whole):,}" if len(whole.lstrip("-")) > 4 else whole
    return f"{grouped}.{fraction}".rstrip("0").rstrip(".")


def degrees(df: float) -> str:
    """Degrees of freedom, which need not be whole."""
    return UNDEFINED if math.isnan(df) else f"{df:.1f}".removesuffix(".0")


def p_value(value: Any) -> str:
    if value is None or math.isnan(value):
        return UNDEFINED
    return "<0.0001" if value < 1e-4 else f"{value:.4f}"


def p_statement(value: float) -> str:
    return "p < 0.0001" if value < 1e-4 else f"p = {value:.2g}"


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def json_ready(value: Any) -> Any:
    """Plain lists, dicts and numbers, with None for whatever is undefined."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: json_ready(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_ready(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else str(value)


def styled_lines(sections: Sequence[Section], width: int = _WIDTH) -> Iterator[tuple[str, str]]:
    """Yield each line of text with its style: "bold", "dim" or none."""
    previous: Section | None = None
    for section in sections:
        if previous is not None and not isinstance(previous, Heading):
            yield "", ""
        previous = section
        match section:
            case Heading(text):
                yield from ((line, "bold") for line in _wrapped(text, width, "", "    "))
            case Paragraph(text):
                yield from ((line, "") for line in _wrapped(text, width, "", ""))
            case Bullets(items):
                for item in items:
                    first, *verbatim = item.split("\n")
                    yield from ((line, "") for line in _wrapped(first, width, "- ", "  "))
                    yield from ((f"    {printable(line)}", "") for line in verbatim)
            case Code(lines):
                yield from ((printable(line), "") for line in lines)
            case Table():
                yield from _table_lines(section)


def as_html(section: Section) -> str:
    match section:
        case Heading(text):
            return f"<h4>{html_text(text)}</h4>"
        case Paragraph(text):
            return f"<p>{html_text(text)}</p>"
        case Bullets(items):
            entries = ("<br>".join(map(html_text, item.split("\n"))) for item in items)
            return f"<ul>{''.join(f'<li>{entry}</li>' for entry in entries)}</ul>"
        case Code(lines):
            return "<pre>" + "\n".join(map(html_text, lines)) + "</pre>"

    def row(cells: Sequence[str], tag: str) -> str:
        sides = ("left" if i in section.text_columns else "right" for i in range(len(cells)))
        marked = (
            f'<{tag} style="text-align:{side}">{html_text(cell)}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )
        return f"<tr>{''.join(marked)}</tr>"

    body = "".join(row(cells, "td") for cells in section.rows)
    head = f"<thead>{row(section.header, 'th')}</thead>" if section.header else ""
    return f"<table>{head}<tbody>{body}</tbody></table>"


def html_text(text: str) -> str:
    # A dollar sign in an element of its own is not taken for mathematics by a notebook.
    return html.escape(printable(text)).replace("$", "<span>$</span>")


def _wrapped(text: str, width: int, first: str, rest: str) -> list[str]:
    return textwrap.wrap(
        printable(text),
        width,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _cells_wide(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _table_lines(table: Table) -> Iterator[tuple[str, str]]:
    rows = [[printable(cell) for cell in row] for row in (table.header, *table.rows) if row]
    widths = [max(map(_cells_wide, column)) for column in zip(*rows, strict=True)]
    for index, row in enumerate(rows):
        cells = []
        for place, (cell, width) in enumerate(zip(row, widths, strict=True)):
            padding = " " * (width - _cells_wide(cell))
            cells.append(cell + padding if place in table.text_columns else padding + cell)
        is_header = index == 0 and bool(table.header)
        yield "  ".join(cells).rstrip(), "bold" if is_header else ""
        if is_header:
            yield "─" * (sum(widths) + 2 * len(widths) - 2), "dim"
