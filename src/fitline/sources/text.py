"""Reading a column of text as numbers, dates, labels or codes, or refusing the cells at fault."""

from __future__ import annotations

import re
from functools import lru_cache

import numpy as np
import polars as pl

from fitline.blocks import Column, Integers, Kind, Labels, number_label
from fitline.errors import FitlineError, UnusableRows
from fitline.reading.cells import CURRENCY, Style, number_parts, tidied
from fitline.reading.footer import LABEL
from fitline.reading.options import option
from fitline.reading.spelling import PADDED_CODE, Spelling
from fitline.reading.table import unmixed
from fitline.reading.values import Values, read_values
from fitline.sources.arrays import date_label, merged
from fitline.sources.series import factorized, holds_text
from fitline.wording import MOST_LISTED, printable, quoted

# Past 15 digits a float no longer tells whole numbers apart.
_LONG_INTEGER = re.compile(r"\+?(-?)0*([1-9][0-9]{15,})(?:\.0+)?")
_MANY_LEVELS = 100


def read_text(
    name: str, column: pl.Series, kind: Kind, positions: range, spelling: Spelling
) -> Column:
    text = unmixed(column)[0]
    if text.dtype.is_nested() or text.dtype in (pl.Binary, pl.Object):
        raise FitlineError(
            f"Column {quoted(name)} holds neither real numbers, dates nor text, but values such "
            f"as {quoted(text.drop_nulls().head(1).to_list())}."
        )
    declared = isinstance(text.dtype, pl.Enum)
    if kind is Kind.LABEL or (kind is Kind.CODE and not holds_text(column)):
        codes, levels = factorized(text)
        if len(levels) > _MANY_LEVELS and holds_text(column):
            _doubt_labels(name, levels, spelling)
        written = tuple(levels.to_list())
        if declared and _are_tidy(written):
            return Labels(codes, written, declared)
        return merged(codes, list(map(tidied, written)), declared)
    if kind is Kind.CODE:
        return _codes(name, column, positions, spelling)
    values = values_of(name, column, kind, spelling)
    if len(values.doubtful):
        raise _refusal(*_doubt(name, kind), text, values.doubtful, positions)
    stray = values.stray
    if len(stray) and spelling.hint.predicting:
        # A row of totals stays, and its label may stand in a column of numbers.
        stray = stray[[not _is_total(cell) for cell in text[stray]]]
    if len(stray):
        problem, remedy, stray_in = _stray(name, kind, text[int(stray[0])], spelling)
        raise _refusal(problem, remedy, text, stray, positions, stray_in)
    return values.numbers


def _is_total(cell: str) -> bool:
    label = LABEL.fullmatch(tidied(cell)[:100])
    return label is not None and label.lastgroup in ("total", "mean", "statistic", "of_group")


@lru_cache(maxsize=16)
def _are_tidy(levels: tuple[str, ...]) -> bool:
    """A categorical has the same levels in every block."""
    return all(level and tidied(level) == level for level in levels)


def values_of(name: str, column: pl.Series, kind: Kind, spelling: Spelling) -> Values:
    text, stored = unmixed(column)
    profile = spelling.profile(name)
    style = Style.DATE if kind is Kind.DATE else Style.NUMBER
    if kind is Kind.NUMBER and profile.style in (Style.BOOLEAN, Style.CLOCK):
        style = profile.style
    if stored is None or kind is Kind.DATE:
        return read_values(text.cast(pl.String), name, style, spelling)
    values = read_values(text.set(stored.is_not_null(), None), name, style, spelling)
    rows = stored.is_not_null().arg_true().to_numpy()
    values.numbers[rows] = stored.to_numpy()[rows]
    if profile.unit and not re.fullmatch(CURRENCY, profile.unit):
        values.stray = np.union1d(values.stray, rows[values.numbers[rows] != 0])
    return values


def _codes(name: str, column: pl.Series, positions: range, spelling: Spelling) -> Labels:
    """Give each distinct number or date one label, however it is spelled."""
    text, stored = unmixed(column)
    codes, levels = factorized(text)
    written = [tidied(level) for level in levels.to_list()]
    if stored is not None:
        present = np.flatnonzero(codes >= 0)
        some_row = np.zeros(len(levels), np.intp)
        some_row[codes[present]] = present
        levels = column[some_row]
    style = spelling.profile(name).style
    kind = Kind.DATE if style is Style.DATE else Kind.NUMBER
    values = values_of(name, levels, kind, spelling)
    if len(values.doubtful):
        rows = np.flatnonzero(np.isin(codes, values.doubtful))
        raise _refusal(*_doubt(name, kind), text, rows, positions)

    def label(cell: str, number: float) -> str | None:
        if number != number:
            return None
        if style is Style.DATE:
            return date_label(number)
        if style is Style.BOOLEAN:
            return str(bool(number))
        if PADDED_CODE.fullmatch(cell) and number == float(cell) and spelling.zeros_matter(name):
            return cell
        exact = _LONG_INTEGER.fullmatch(cell)
        return exact[1] + exact[2] if exact else number_label(number)

    texts = list(map(label, written, values.numbers.tolist()))
    for level in values.stray:
        texts[level] = written[level]
    return merged(codes, texts)


def _doubt_labels(name: str, levels: pl.Series, spelling: Spelling) -> None:
    """The kind of a streamed column comes from its first rows, which may mislead."""
    mostly_numbers = 2 * levels.cast(pl.Float64, strict=False).null_count() < len(levels)
    if mostly_numbers and spelling.profile(name).style is Style.TEXT:
        spelling.note(name, "as labels, though many of its values are numbers", changes_fit=True)


def _doubt(name: str, kind: Kind) -> tuple[str, str]:
    if kind is Kind.DATE:
        return (
            f"Column {quoted(name)} does not show whether the day or the month comes first",
            f"Give {option('date_order', 'dmy')} or {option('date_order', 'mdy')}.",
        )
    return (
        f"Column {quoted(name)} does not show whether a mark starts decimals or groups thousands",
        f"Name the decimal mark: {option('decimal', '.')} or {option('decimal', ',')}.",
    )


def _stray(
    name: str, kind: Kind, first_cell: str, spelling: Spelling
) -> tuple[str, str, str | None]:
    """The problem, the remedy, and the column's name if the cell is no number at all."""
    parts = number_parts(tidied(first_cell)[:100]) if kind is Kind.NUMBER else None
    unit, trained = spelling.profile(name).unit, spelling.hint.about("unit", name)
    term = printable(name if name.isidentifier() else f"`{name}`")
    as_categories = f", or write C({term}) if the column holds categories"
    remedy = f"Fix the cell{'' if spelling.hint.predicting else as_categories}."
    if (
        parts
        and parts[1] not in ("", trained)
        and spelling.hint.predicting
        and (trained or not unit)
    ):
        was = f"was in {quoted(trained)}" if trained else "had no unit"
        problem = f"In training, column {quoted(name)} {was}, but it is in {quoted(parts[1])}"
        return problem, "Write the values as they were in training.", None
    if parts and parts[1] != unit:
        usual = f"are in {quoted(unit)}" if unit else "have no unit"
        return f"Most numbers in column {quoted(name)} {usual}, but not", remedy, None
    if parts and (mark := spelling.known_decimal()):
        other = option("decimal", "," if mark == "." else ".")
        problem = f"Column {quoted(name)} does not follow the table's decimal mark {quoted(mark)}"
        return problem, f"Fix the cell, or give {other}.", None
    return f"Column {quoted(name)} has text that is not a {kind.value}", remedy, name


def _refusal(
    problem: str,
    remedy: str,
    text: pl.Series,
    rows: Integers,
    positions: range,
    stray_in: str | None = None,
) -> UnusableRows:
    cells = [quoted(cell) for cell in text[rows[:MOST_LISTED]]]
    return UnusableRows(problem, [positions[row] for row in rows], cells, remedy, stray_in)
