"""The passes that settle a doubt about a table. A tidy one needs none of them."""

from __future__ import annotations

import operator
import re
from collections.abc import Sequence

import numpy as np

from fitline.data.reading.cells import PADDING
from fitline.data.reading.census import Census, merge_censuses
from fitline.data.reading.margins import TOTAL_WORD
from fitline.data.reading.totals import Ledger
from fitline.data.sources.container import Chunk, Container, Progress, ReadRequest
from fitline.data.sources.parsing import Parsed, Parser, census_of_column, is_text_or_categories
from fitline.numerics.merging import by_key
from fitline.numerics.types import Integers

_MOST_CODES = 100_000


def take_censuses(
    container: Container, names: Sequence[str], progress: Progress
) -> dict[str, Census]:
    return container.reduce(ReadRequest(names), _censuses, by_key(merge_censuses), progress)


def _censuses(chunk: Chunk) -> dict[str, Census]:
    return {name: census_of_column(cells) for name, cells in chunk.columns.items()}


def find_twin_codes(container: Container, name: str, progress: Progress) -> tuple[str, str] | None:
    """Two codes that only their zeros tell apart, such as 007 and 7."""
    spellings: dict[float, str] = {}
    for code in sorted(container.reduce(ReadRequest([name]), _plain_codes, _merge_codes, progress)):
        twin = spellings.setdefault(float(code), code)
        if twin != code:
            return twin, code
    return None


def _plain_codes(chunk: Chunk) -> set[str]:
    from fitline.data.sources.series import as_written

    cells = as_written(chunk.columns).to_series().alias("").unique().cast(str).str.strip_chars()
    codes = cells.filter(cells.str.contains(r"^[0-9]+(?:\.[0-9]+)?$"))
    return set(codes.str.replace(r"\.0+$", ""))


def _merge_codes(left: set[str], right: set[str]) -> set[str]:
    return left if len(left) > _MOST_CODES else left | right


def find_headers(container: Container, progress: Progress) -> list[int]:
    """The rows that repeat the names of the columns, as where files were joined end to end."""
    return container.reduce(ReadRequest(container.names), _header_rows, operator.add, progress)


def _header_rows(chunk: Chunk) -> list[int]:
    from fitline.data.sources.series import as_written

    repeats = np.ones(len(chunk.rows), bool)
    for column in as_written(chunk.columns):
        if column.dtype.is_nested():
            return []
        cells = column.alias("").cast(str, strict=False).fill_null("").str.strip_chars(PADDING)
        # A column with no name was given one, and a repeated name a number.
        written = re.sub(r"^unnamed_\d+$|^unnamed: \d+$|_\d+$", "", column.name.lower())
        names = [column.name.lower(), written, f"{written}.0"]
        repeats &= cells.str.to_lowercase().is_in(names).to_numpy()
    return (chunk.rows.start + np.flatnonzero(repeats)).tolist()


def margins_of(left_out: Integers, parsed: Parsed) -> list[Ledger]:
    ledger = ledger_of(parsed).without(left_out)
    return [Ledger.of_margins(ledger.rows, ledger.values)]


def labelled_ledger(parser: Parser, chunk: Chunk) -> list[Ledger]:
    """The parser's columns, with the labels of totals from the chunk's others."""
    return [ledger_of(parser(chunk))._replace(labels=total_labels(chunk))]


def ledger_of(parsed: Parsed) -> Ledger:
    block = parsed.block
    values = np.array([block.numbers(name) for name in block.columns])
    return Ledger(block.position_array(), values, {}, {})


def total_labels(chunk: Chunk) -> dict[int, str]:
    labels = {}
    for cells in filter(is_text_or_categories, chunk.columns.values()):
        from fitline.data.sources.series import matching_cells

        assert not isinstance(cells, np.ndarray)
        for row, text in matching_cells(cells, TOTAL_WORD).items():
            labels[chunk.rows.start + row] = text
    return labels
