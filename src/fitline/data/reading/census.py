"""A count of a column's cells that stays small, and that can be merged from any parts of it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, TypeAlias

from fitline.data.reading.cells import MARKERS, PADDING, Style, style_of

if TYPE_CHECKING:
    import polars as pl

Census: TypeAlias = Counter[str | float]
"""How often each cell occurs; a float stands for one that is stored as a number.

Where there are many, a few cells of each shape stand for the others, and carry their counts.
"""
EXAMPLES = 20
"""Up to this many, a census knows how many different cells a column has of each style."""
CODE = "^[A-Z]{2}$|^(?:EMEA|APAC|LATAM)$"
"""Labels that may be of places, among which NA is one too."""
ANY_WORD = "word"
_MOST_CELLS, _MOST_SHAPES, _MOST_WORDS = 1000, 300, 20_000
_LONGEST_SHAPE = 60


def census_of(cells: pl.Series, counts: Iterable[int]) -> Census:
    """Count different cells of text, given how often each occurs."""
    if len(cells) <= _MOST_CELLS:
        return +Counter(dict(zip(cells.to_list(), counts, strict=True)))
    import polars as pl

    return _by_shape(pl.DataFrame({"cell": cells, "times": counts}).filter(pl.col("times") > 0))


def census_of_words(cells: pl.Series, total: int) -> Census | None:
    """If all are ordinary words, it matters only how often they occur together."""
    tested = first = cells
    if len(cells) > _MOST_CELLS:
        # Ids such as A17 and A18 have one shape, so one of them speaks for the rest.
        shapes = cells.str.replace_many(list("0123456789"), ["1"] * 10)
        tested, first = cells.gather(shapes.arg_unique()), cells.bottom_k(EXAMPLES)
    if len(tested) > _MOST_WORDS or not all(map(_is_ordinary_word, tested.to_list())):
        return None
    return _shared_out(sorted(first.to_list())[:EXAMPLES], total)


@lru_cache(maxsize=_MOST_WORDS)
def _is_ordinary_word(cell: str) -> bool:
    return cell[:1].isalpha() and style_of(cell) is Style.TEXT and not re.match(CODE, cell.strip())


def _shared_out(examples: Sequence[str | float], total: int) -> Census:
    each, rest = divmod(total, len(examples) or 1)
    return Counter({cell: each + (place < rest) for place, cell in enumerate(examples)})


def merge_censuses(left: Census, right: Census) -> Census:
    both = left + right
    if len(both) <= _MOST_CELLS:
        return both
    import polars as pl

    texts = {cell: times for cell, times in both.items() if isinstance(cell, str)}
    numbers = [cell for cell in both if not isinstance(cell, str)]
    stored = census_of_numbers(numbers, sum(both[number] for number in numbers))
    return census_of(pl.Series(list(texts), dtype=pl.String), list(texts.values())) + stored


def census_of_numbers(distinct: Iterable[float], total: int) -> Census:
    """Stored numbers have no spelling, so the smallest few stand for all `total` of them."""
    return _shared_out(sorted(distinct)[:EXAMPLES], total)


def _by_shape(counts: pl.DataFrame) -> Census:
    """Two cells have one shape if they tell the same about how the column is spelled."""
    import polars as pl

    cell = pl.col("cell")
    trimmed = cell.str.strip_chars(PADDING)
    has_digits = cell.str.contains(r"\d") & (cell.str.len_chars() <= _LONGEST_SHAPE)
    is_ordinary_word = cell.str.contains(r"\p{L}") & ~(
        trimmed.str.to_lowercase().is_in([*MARKERS, "true", "false"]) | trimmed.str.contains(CODE)
    )
    shapes = counts.with_columns(
        shape=pl.when(has_digits)
        .then(cell.str.replace_all(r"\d", "1"))
        .when(is_ordinary_word)
        .then(pl.lit(ANY_WORD))
        .otherwise(cell),
        # 0,125 has no thousands, and 31/01/24 starts with no month.
        clue=cell.str.extract(r"(?:^|[^-/.,\d])(0[.,]|\d\d?[-/.]\d\d?[-/.](?:\d\d\b)?)"),
    )
    groups = shapes.group_by("shape", "clue", maintain_order=True).agg(
        cell.head(EXAMPLES), total=pl.col("times").sum()
    )
    sizes = groups.group_by("shape").agg(pl.col("total").sum())
    common = set(sizes.top_k(_MOST_SHAPES, by=["total", "shape"])["shape"])
    census: Census = Counter()
    for shape, _, examples, total in groups.iter_rows():
        if shape in common:
            census.update(_shared_out(examples, total))
        else:
            census[ANY_WORD] += total
    return census
