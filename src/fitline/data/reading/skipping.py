"""What is said about the lines or rows that `skip` leaves out."""

from __future__ import annotations

from collections.abc import Sequence

from fitline.text.errors import FitlineError, Note
from fitline.text.wording import count, listing


def skip_notes(skip: Sequence[int], noun: str) -> list[Note]:
    if not skip:
        return []
    which = f"{noun}{'s' if len(skip) > 1 else ''} {listing(skip)}"
    return [Note(f"Left out {which}, as asked.", "remark")]


def refuse_skip_past_end(skip: Sequence[int], noun: str, file_name: str, length: int) -> None:
    if skip and skip[-1] > length:
        raise FitlineError(
            f"skip names {noun} {skip[-1]}, but {file_name} has only {count(length, noun)}."
        )
