"""The answers to questions, as text and as plain data."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from fitline.data.blocks import number_label
from fitline.model.answer import Answer
from fitline.text.display import (
    Heading,
    Paragraph,
    Section,
    Table,
    degrees,
    json_ready,
    number,
    p_value,
    percent,
)

Answers: TypeAlias = Mapping[str, Sequence[Answer]]
"""By the option that asked for them."""

_TITLES = {
    "estimate": "Estimate",
    "std_err": "Std. error",
    "p_value": "p",
    "sum_sq": "Sum of squares",
    "mean_sq": "Mean square",
    "f": "F",
    "df_den": "Denominator df",
    "note": "Note",
}


def in_order(answers: Answers) -> list[Answer]:
    return [answer for own in answers.values() for answer in own]


def answer_sections(answers: Answers) -> list[Section]:
    sections: list[Section] = []
    for answer in in_order(answers):
        sections += [Heading(answer.title), answer_table(answer)]
        if caption := caption_of(answer):
            sections.append(Paragraph(caption))
    return sections


def answer_records(answers: Answers) -> dict[str, Any]:
    """For each option, the rows of its tables, under `rows` if there are overall figures too."""
    found: dict[str, Any] = {}
    for name, own in answers.items():
        rows, overall = [row for answer in own for row in _records(answer)], own[0].overall
        found[name] = rows if overall is None else {**overall, "rows": rows}
    return json_ready(found)


def answer_table(answer: Answer) -> Table:
    """Notes are too long for a cell, so a row bears the number of its note in the caption."""
    figures, marks = shown_figures(answer), _marks(answer)
    columns = [list(map(_label, values)) for values in answer.labels.values()]
    for name, values in figures.items():
        if name == "note":
            columns.append([marks.get(note, "") for note in values])
        else:
            columns.append(list(map(_format(name, figures), values)))
    header = header_of(answer)
    return Table(header, list(zip(*columns, strict=True)), range(len(answer.labels)))


def caption_of(answer: Answer) -> str:
    notes = [f"{mark} {note}." for note, mark in _marks(answer).items()]
    return " ".join([answer.caption, *notes]).strip()


def shown_figures(answer: Answer) -> dict[str, Any]:
    """Without the columns that are empty, and without the scale, which the title gives."""

    def has_any(values: Iterable[Any]) -> bool:
        return any(v != "" if isinstance(v, str) else not math.isnan(v) for v in values)

    return {
        name: values
        for name, values in answer.figures.items()
        if name == "estimate" or (name != "scale" and has_any(values))
    }


def header_of(answer: Answer) -> list[str]:
    titles = _TITLES | {end: f"{end.title()} {percent(answer.level)}" for end in ("lower", "upper")}
    return [*answer.labels, *(titles.get(name, name) for name in shown_figures(answer))]


def _records(answer: Answer) -> list[dict[str, Any]]:
    columns = answer.columns
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _marks(answer: Answer) -> dict[str, str]:
    notes = dict.fromkeys(filter(None, answer.figures.get("note", ())))
    return {note: f"({place})" for place, note in enumerate(notes, start=1)}


def _label(value: float | str) -> str:
    return value if isinstance(value, str) else number_label(float(f"{value:.12g}"))


def _format(name: str, figures: Mapping[str, Any]) -> Callable[[float], str]:
    if name == "p_value":
        return p_value
    if name.startswith("df"):
        return degrees
    if name in ("std_err", "f"):
        return number
    # Means need more digits where they are large beside their errors.
    pairs = zip(figures.get("estimate", ()), figures.get("std_err", ()), strict=False)
    largest = max((abs(estimate) / error for estimate, error in pairs if error > 0), default=1)
    digits = max(5, 3 + int(math.log10(min(max(largest, 1), 1e12))))
    return lambda value: number(value, digits)
