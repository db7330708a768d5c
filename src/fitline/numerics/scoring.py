"""The arithmetic of cross-validation: summaries by fold, and many fits' errors at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import TypeVar

import numpy as np

from fitline.numerics.moments import Moments
from fitline.numerics.rows import Rows
from fitline.numerics.types import Floats, Integers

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


def moments_by_part(rows: Rows, parts: Integers) -> dict[int, Moments]:
    """The cross-products of each part of some dense rows, sorted while a tile is in the cache."""
    counts = np.bincount(parts)
    sums = {int(part): np.zeros((rows.width,) * 2) for part in np.flatnonzero(counts)}
    buffer = np.empty(0)
    with np.errstate(all="ignore"):
        for tile in rows.tiles(2 * rows.width):
            dense, own = tile.dense(), parts[tile.span]
            if rows.weights is not None:
                dense *= np.sqrt(rows.weights[tile.span])
            buffer = buffer if len(buffer) else np.empty(dense.size)
            ordered = buffer[: dense.size].reshape(dense.shape)
            dense.take(np.argsort(own, kind="stable"), axis=1, mode="wrap", out=ordered)
            ends = np.cumsum(np.bincount(own)).tolist()
            for part, (start, stop) in enumerate(pairwise([0, *ends])):
                if stop > start:
                    sums[part] += ordered[:, start:stop] @ ordered[:, start:stop].T
    return {part: Moments(int(counts[part]), total) for part, total in sums.items()}


def all_but_each(
    parts: Sequence[Summary], merge: Callable[[Summary, Summary], Summary]
) -> Iterator[Summary]:
    """For each part, the others merged. Subtracting it from the total would lose digits."""
    later = list(accumulate(reversed(parts[1:]), merge))
    yield later.pop()
    for earlier in accumulate(parts[:-1], merge):
        yield merge(earlier, later.pop()) if later else earlier
