"""A table's names and where its data start, with a note of each row above that is left out."""

from __future__ import annotations

from dataclasses import dataclass, field

from fitline.data.reading.cells import tidied
from fitline.data.reading.head import MOST_COLUMNS, Head, Row
from fitline.data.reading.options import option
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import count, quoted


@dataclass
class Placement:
    """`names` maps each column's place to its name as written; empty columns have no entry."""

    names: dict[int, str]
    width: int
    lines_above: int
    notes: list[Note] = field(default_factory=list)


def find_layout(head: Head, header_line: int | None, noun: str, file_name: str) -> Placement:
    if not head.rows:
        raise FitlineError(f"{file_name} is empty: it has no header and no rows.")
    if head.width > MOST_COLUMNS:
        raise FitlineError(f"{file_name} has more than {MOST_COLUMNS:,} columns, the limit.")
    if header_line == 0:
        return _without_header(head.rows)
    if header_line is None:
        header = head.header
        if header is None:
            raise _no_header(head, noun, file_name)
        notes = _notes_above(head, header, noun)
    else:
        header = next((row for row in head.rows if row.line == header_line), None)
        if header is None:
            raise FitlineError(
                f"{option('header', header_line)} names a {noun} that is empty or not there in "
                f"{file_name}."
            )
        notes = []
    if header.lacks_first_name:
        notes.append(Note("The header is one name short, so each row's first field is its name."))
    last, data = header, head.below(header)
    while data and (held := _instead_of_data(head, header, data[0])):
        last = data.pop(0)
        shown = quoted(", ".join(last.filled))
        notes.append(Note(f"Left out {noun} {last.line}, which holds {held} ({shown})."))
    used = _used_places(data)
    names = {
        i: " ".join(tidied(name).splitlines()) or f"unnamed_{i + 1}"
        for i, name in enumerate(header.cells)
        if name or i in used
    }
    return Placement(names, len(header.cells), last.last_line, notes)


def _instead_of_data(head: Head, header: Row, row: Row) -> str | None:
    if row.is_comment and len(row.cells) != len(header.cells) and not head.is_data(row):
        return "a comment"
    if head.holds_units(row):
        return "units"
    return "labels" if head.holds_labels(row) else None


def _used_places(rows: list[Row]) -> set[int]:
    return {i for row in rows for i, cell in enumerate(row.cells) if cell}


def _without_header(rows: list[Row]) -> Placement:
    used, sizes = _used_places(rows), [len(row.cells) for row in rows]
    width = max(sizes, key=sizes.count)
    places = range(min(used), min(max(used) + 1, width)) or range(width)
    return Placement({i: f"x{n}" for n, i in enumerate(places, 1)}, width, lines_above=0)


def _notes_above(head: Head, header: Row, noun: str) -> list[Note]:
    above = [row for row in head.rows if row.line < header.line]
    if not above:
        return []
    text = (
        f"Left out {count(len(above), noun)} above the header in {noun} {header.line}, "
        f"starting with {quoted(above[0].filled[0])}."
    )
    return [Note(text, "change" if any(map(head.is_data, above)) else "remark")]


def _no_header(head: Head, noun: str, file_name: str) -> FitlineError:
    top = head.rows[0]
    first = head.first_data or top
    too_few = (
        f", and {noun} {top.line} has only {count(len(top.filled), 'name')} for its "
        f"{count(len(first.filled), 'field')}"
    )
    return FitlineError(
        f"{file_name} seems to have no header: {noun} {first.line} "
        f"({quoted(', '.join(first.filled))}) looks like data"
        f"{'' if top is first else too_few}. Give {option('header', 0)} to name the columns "
        f"x1, x2..., or {option('header', first.line)} if {noun} {first.line} holds the names."
    )
