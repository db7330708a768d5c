"""The columns that a formula's dot passes over, since no one would mean them as predictors."""

from __future__ import annotations

import math
import operator
import re
from functools import partial
from typing import NamedTuple

import numpy as np

from fitline.data.blocks import Block, Kind
from fitline.data.sources import Source
from fitline.design.cleaning import label_counts
from fitline.design.formula.syntax import MOST_COLUMNS
from fitline.numerics.merging import by_key
from fitline.numerics.types import Floats
from fitline.text.errors import Note
from fitline.text.wording import quoted

# What the reader, and pandas, call the row names that R and pandas write with no header.
_ROW_NAMES = re.compile(r"unnamed_1|Unnamed: 0|")
_INDEX = re.compile(r"__index_level_[0-9]+__|__null_dask_index__")
_NUMBERING = re.compile(
    r"(?:(?:row|obs|case|record|serial|s|sl|sr)[ ._-]*)?(?:no|nr|num|number|id|#|№|n°|nº)\.?"
    r"|row(?:names?)?|index|idx|obs|.+[ ._-]id|(?-i:.*[a-z]I[dD])",
    re.IGNORECASE,
)
_FEWEST_NUMBERED = 5


def passed_over(source: Source, names: list[str]) -> dict[str, Note]:
    """Those of `names` that are left out, each with the note that says why."""
    reasons = {
        n: "it has no name and comes first, so it numbers the rows"
        for n in names[:1]
        if _ROW_NAMES.fullmatch(n)
    }
    reasons |= {n: "it is the index of a saved frame" for n in names if _INDEX.fullmatch(n)}
    reasons |= dict.fromkeys(_row_numbers(source, names), "it only numbers the rows")
    reasons |= dict.fromkeys(
        identifier_columns(source, names), "most rows have their own label, so it is an identifier"
    )
    texts = {name: f"{why}. Name it in the formula to use it" for name, why in reasons.items()}
    texts |= dict.fromkeys(_empty_columns(source, names), "it is empty")
    return {n: Note(f"Left out column {quoted(n)}: {texts[n]}.") for n in names if n in texts}


def _row_numbers(source: Source, names: list[str]) -> list[str]:
    """The name alone is not enough: NO is also nitric oxide, and an index may be of prices."""
    wanted = {
        n: Kind.NUMBER for n in names if _NUMBERING.fullmatch(n) and source.kinds[n] == Kind.NUMBER
    }
    if not wanted:
        return []
    found = source.reduce(wanted, _counts_of, by_key(_Count.merged))
    return [name for name, count in found.items() if count.numbers_the_rows]


class _Count(NamedTuple):
    """What shows whether whole numbers count the rows: as they stand, or before a sort."""

    rows: int
    first: float
    last: float
    rises: bool
    total: float
    squares: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Floats) -> _Count:
        rises = bool((np.diff(values) > 0).all())
        total = float(values.sum()) if (values % 1 == 0).all() else np.nan
        ends, extremes = values[[0, -1]].tolist(), [float(values.min()), float(values.max())]
        return cls(len(values), ends[0], ends[1], rises, total, float(values @ values), *extremes)

    def merged(self, later: _Count) -> _Count:
        return _Count(
            self.rows + later.rows,
            self.first,
            later.last,
            self.rises and later.rises and self.last < later.first,
            self.total + later.total,
            self.squares + later.squares,
            min(self.low, later.low),
            max(self.high, later.high),
        )

    @property
    def numbers_the_rows(self) -> bool:
        size, span = self.rows, self.high - self.low + 1
        if size < _FEWEST_NUMBERED or np.isnan(self.total):
            return False
        # Each number from the lowest to the highest, once, has this mean and this variance.
        mean, variance = (self.low + self.high) / 2, (size**2 - 1) / 12
        is_shuffled = span == size and self.total == size * mean
        is_shuffled &= math.isclose(self.squares, size * (variance + mean**2), rel_tol=1e-12)
        # Some rows may have been taken out since they were numbered.
        return is_shuffled or (self.rises and span <= 2 * size)


def _counts_of(block: Block) -> dict[str, _Count]:
    columns = {name: block.numbers(name) for name in block.columns}
    present = {name: values[np.isfinite(values)] for name, values in columns.items()}
    return {name: _Count.of(values) for name, values in present.items() if len(values)}


def _empty_columns(source: Source, names: list[str]) -> list[str]:
    wanted = {name: Kind.NUMBER for name in names if source.kinds[name] == Kind.NUMBER}
    sample = source.sample(wanted) if wanted else Block({}, range(0))
    suspects = sorted(_empty_in(list(wanted), sample)) if len(sample) else []
    if not suspects:
        return []
    wanted = dict.fromkeys(suspects, Kind.NUMBER)
    return sorted(source.reduce(wanted, partial(_empty_in, suspects), operator.and_))


def _empty_in(names: list[str], block: Block) -> set[str]:
    return {name for name in names if np.isnan(block.numbers(name)).all()}


def identifier_columns(source: Source, names: list[str]) -> list[str]:
    """The text columns among `names` that have more labels than half their rows.

    A column that the user has made a Categorical or an Enum is taken at its word.
    """
    wanted = {name: Kind.LABEL for name in names if source.kinds[name] == Kind.LABEL}
    if wanted:
        # A sample has at least the whole's share of distinct labels, give or take.
        rows = source.sample(wanted)
        sample = _distinct(rows)
        wanted = {
            name: Kind.LABEL
            for name, (labels, size) in sample.items()
            if len(labels) > 0.4 * size and not rows.labels(name).declared
        }
    if not wanted:
        return []
    found = source.reduce(wanted, _distinct, _merge_distinct)
    return [
        n
        for n, (labels, rows) in found.items()
        if len(labels) > min(max(2, rows / 2), MOST_COLUMNS)
    ]


def _distinct(block: Block) -> dict[str, tuple[set[str], int]]:
    counts = {name: label_counts(block.labels(name)) for name in block.columns}
    return {name: (set(found), sum(found.values())) for name, found in counts.items()}


def _merge_distinct(
    left: dict[str, tuple[set[str], int]], right: dict[str, tuple[set[str], int]]
) -> dict[str, tuple[set[str], int]]:
    return {
        name: (
            labels if len(labels) > MOST_COLUMNS else labels | right[name][0],
            rows + right[name][1],
        )
        for name, (labels, rows) in left.items()
    }
