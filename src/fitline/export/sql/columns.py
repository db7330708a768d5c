"""Reading the table's columns, whichever of the usual types they have. No cell causes an error."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING

from fitline.data.blocks import Kind, number_label
from fitline.data.reading.cells import EXACT_IN_FLOAT, PADDING
from fitline.export.code import Coder, Snippet
from fitline.export.sql.arithmetic import HUGE, LEAST, Bounded
from fitline.export.sql.dates import days_of_text
from fitline.export.sql.text import identifier, literal, string, strings

if TYPE_CHECKING:
    from fitline.model.intake import Intake

# The casts make SQLite compare a number that is stored as text as a number, and other text as
# greater than any. The blanks are written as they are, since no escape is common to all three.
FIXED = f"""(
  -- The range of numbers, and the spaces, tabs and line breaks that are trimmed from text.
  SELECT CAST(-{HUGE} AS FLOAT8) AS low, CAST({HUGE} AS FLOAT8) AS high,
    {string(PADDING.replace(chr(0), ""))} AS blanks
) AS fixed"""
_WHOLE = "0|-?[1-9][0-9]*"
_BOOLEANS = {"True": ["true", "1"], "False": ["false", "0"]}


def read_float(code: Coder, intake: Intake) -> Bounded:
    """A number, or a date in days."""
    text, fill = _text(intake), "NULL" if intake.fill is None else literal(intake.fill)
    gap = f"WHEN LOWER({text})\n        IN ({strings(intake.gaps)}) THEN {fill}"
    if intake.kind == Kind.NUMBER:
        arms = _number_arms(intake, gap, fill)
        read = code("CASE {0} END", "\n      ".join(arms))
        return Bounded(code.reading(read, intake.name), -HUGE, HUGE, LEAST)
    days = days_of_text(code, code("{0}", text, hint=f"{intake.name} text"))
    if intake.fill is not None:
        days = code("CASE {0} ELSE {1} END", gap, days)
    return Bounded(code.reading(days, intake.name), -1e7, 1e7, 1e-40)


def _number_arms(intake: Intake, gap: str, fill: str) -> Iterator[str]:
    cell, text = _cell(intake), _text(intake)
    value = f"CAST({cell} AS FLOAT8)"
    has_gap_arm = intake.fill is not None or intake.is_held
    if intake.is_flag:
        # PostgreSQL casts a boolean to a float only by way of text.
        value = cell = f"CAST({text} AS FLOAT8)"
        yield from (f"WHEN LOWER({text}) = '{word}' THEN {n}.0" for word, n in _BOOLEANS.values())
        if has_gap_arm:
            yield gap
        yield f"WHEN RTRIM({text}, '0123456789') = {text} THEN NULL"
    if intake.gap_numbers:
        yield f"WHEN {value} IN ({', '.join(map(literal, sorted(intake.gap_numbers)))}) THEN {fill}"
    yield f"WHEN {cell} BETWEEN fixed.low AND fixed.high THEN {value}"
    if has_gap_arm and not intake.is_flag:
        yield gap
    if intake.is_held:
        yield f"WHEN ABS({value}) > fixed.high THEN SIGN({value}) * fixed.high"


def read_key(code: Coder, intake: Intake, *, tells_gaps: bool) -> Snippet:
    """Text to look up among the `spellings` of the keys. With `tells_gaps`, every gap is ''."""
    key = text = code("{0}", _text(intake), hint=f"{intake.name} text")
    if intake.kind == Kind.CODE and not intake.keeps_zeros:
        # 4.0 and 04 are both 4.
        form = "CASE WHEN REPLACE({0}, '.', '') = {0} THEN {0} ELSE RTRIM(RTRIM({0}, '0'), '.') END"
        form = f"COALESCE(NULLIF(LTRIM({form}, '+0'), ''), SUBSTR({{0}}, 1, 1))"
        key = code(form, text)
    if intake.ignores_case:
        for letter in _cased_letters(intake):
            key = code("REPLACE({0}, {1}, {2})", key, string(letter), string(letter.casefold()))
    if intake.ignores_case or _is_boolean(intake):
        key = code("LOWER({0})", key)
    if tells_gaps or intake.ignores_case:
        gaps = {"", *intake.gaps}
        for label in map(number_label, intake.gap_numbers):
            gaps |= {label, f"{label}.0"}
        form = "{0}" if intake.kind == Kind.LABEL else "LOWER({0})"
        form = f"CASE WHEN {form}\n        IN ({{1}}) THEN ''\n      ELSE {{2}} END"
        key = code(form, text, strings(gaps), key)
    return code.reading(key, intake.name)


def spellings(intake: Intake) -> dict[str, list[str]]:
    """For each key, what `read_key` may make of the cells that have it. SQL cannot spell a NUL."""
    keys = _keys(intake)
    if _is_boolean(intake):
        found = {key: _BOOLEANS.get(key, [key.lower()]) for key in keys}
    elif intake.kind == Kind.CODE and not intake.keeps_zeros:
        found = {key: _numerals(key) for key in keys}
    else:
        found = {key: [key, unicodedata.normalize("NFD", key)] for key in keys}
        # A categorical of whole numbers may be stored as floats.
        if intake.keeps_zeros or all(re.fullmatch("-?[0-9]*", key) for key in keys):
            found |= {key: [key, f"{key}.0"] for key in keys if re.fullmatch(_WHOLE, key)}
    # Where two keys share a spelling, it goes to the one whose first it is.
    owners = {text: key for key, texts in found.items() for text in texts}
    owners |= {texts[0]: key for key, texts in found.items()}
    return {
        key: [text for text in dict.fromkeys(texts) if owners[text] == key and "\0" not in text]
        for key, texts in found.items()
    }


def _numerals(key: str) -> list[str]:
    try:
        value = float(key)
    except ValueError:
        return [key]
    found = [key]
    if abs(value) < EXACT_IN_FLOAT:
        # As the databases print a float. SQLite has 15 digits, and always a decimal point.
        short = f"{value:.15g}"
        found += [repr(value), short, short if "." in short else short.replace("e", ".0e")]
        if value.is_integer() and float(short) != value:
            del found[2:]
    trimmed = (text.rstrip("0").rstrip(".") if "." in text else text for text in found)
    return [text.lstrip("+0") or "0" for text in trimmed]


def _keys(intake: Intake) -> set[str]:
    return {"", *(str(key) for own in intake.keys.values() for key in own)}


def _is_boolean(intake: Intake) -> bool:
    """The databases print true and false in lower case, or as 1 and 0."""
    keys = _keys(intake)
    if intake.kind == Kind.LABEL and not keys <= {"", *_BOOLEANS}:
        return False
    return not keys.isdisjoint(_BOOLEANS) and keys.isdisjoint("01")


def _cased_letters(intake: Intake) -> list[str]:
    """Those of the labels that LOWER may leave alone, since SQLite's knows only ASCII."""
    letters = {letter for level in intake.keys for letter in level + level.upper() + level.lower()}
    return sorted(own for own in letters if not own.isascii() and own.casefold() != own)


def _cell(intake: Intake) -> str:
    # Without the table's name, SQLite would take a column that is absent for a string.
    return f"data.{identifier(intake.name)}"


def _text(intake: Intake) -> str:
    return f"TRIM(COALESCE(CAST({_cell(intake)} AS TEXT), ''), fixed.blanks)"
