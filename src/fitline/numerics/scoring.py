"""Sums of squared errors for many fits at once, from cross-products or from rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import TypeVar

import numpy as np

from fitline.blocks import Floats
from fitline.numerics.moments import Moments
from fitline.numerics.rows import Rows

Summary = TypeVar("Summary")
# A sum of squares below this share of the terms that cancel to give it has lost ten digits.
_LEAST_SHARE = 1e-5


def squares_from_moments(moments: Moments, combinations: Floats) -> Floats | None:
    """The weighted squared length of `rows @ combinations`; None if only the rows can tell."""
    sums = moments.matrix()
    squares = np.einsum("ij,ij->j", combinations, sums @ combinations)
    return (
        squares if (squares >= _LEAST_SHARE * (sums.diagonal() @ combinations**2)).all() else None
    )


def squares_from_rows(combinations: Floats, rows: Rows) -> Floats:
    squares = np.zeros(combinations.shape[1])
    for tile in rows.tiles(len(rows.origin.shift) + len(squares)):
        errors = tile.times(combinations)
        weighted = errors if rows.weights is None else errors * rows.weights[tile.span, None]
        squares += np.einsum("ij,ij->j", errors, weighted)
    return squares


def all_but_each(
    parts: Sequence[Summary], merge: Callable[[Summary, Summary], Summary]
) -> Iterator[Summary]:
    """For each part, the others merged. Subtracting it from the total would lose digits."""
    later = list(accumulate(reversed(parts[1:]), merge))
    yield later.pop()
    for earlier in accumulate(parts[:-1], merge):
        yield merge(earlier, later.pop()) if later else earlier
