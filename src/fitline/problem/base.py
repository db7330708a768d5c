"""What can be asked of any rows that stand as a design matrix."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from fitline.numerics.factors import merge_triangles, triangle_of
from fitline.numerics.moments import Moments, moments_of
from fitline.numerics.ridge import Squares, Tall
from fitline.numerics.rows import Rows
from fitline.numerics.scoring import squares_from_moments, squares_from_rows
from fitline.numerics.solver import Layout, Solved, solve
from fitline.numerics.types import Floats, Integers

Summary = TypeVar("Summary")


class Problem(ABC):
    """Predictors and responses, as runs of `Rows`. A subclass says how to make a pass over them."""

    @property
    @abstractmethod
    def layout(self) -> Layout:
        """Which columns of the rows are the predictors, and which the responses."""

    @abstractmethod
    def reduce(
        self,
        summarize: Callable[[Rows], Summary],
        merge: Callable[[Summary, Summary], Summary] = operator.add,
        *,
        precise: bool = False,
    ) -> Summary:
        """Summarise each run of rows, and merge the summaries in order.

        With `precise`, computed columns carry the digits that rounding would drop.
        """

    @cached_property
    def moments(self) -> Moments:
        """The weighted cross-products of all the columns."""
        return self.reduce(moments_of)

    @property
    def total_weight(self) -> float:
        return float(self.moments.dense[0, 0])

    def triangle(self, columns: Integers | None = None) -> Floats:
        """R of the QR factorisation of some columns: by default, the predictors and responses."""
        chosen = self.layout.columns if columns is None else columns
        return self.reduce(partial(triangle_of, columns=chosen), merge_triangles)

    def solve(self) -> Solved:
        """Least squares, by the cheapest route that is accurate enough."""
        return solve(self.layout, self.moments, self.reduce)

    def squares_of(self, columns: Integers, size: int, *, centre: bool) -> tuple[Squares, Floats]:
        """What a penalty needs of some columns, of which `size` are predictors; and their means."""
        columns = np.append(0, columns)
        sums = self.moments.matrix()[np.ix_(columns, columns)]
        squares = Tall.of(sums, size, lambda: self.triangle(columns), centre=centre)
        return squares, sums[0, 1:] / sums[0, 0]

    def quantile_of(self, values_of: Callable[[Rows], Floats], share: float) -> float:
        """Of a value for each row, in passes. Weights do not count."""
        from fitline.numerics.quantiles import quantiles

        found = quantiles(
            lambda summarize, merge: self.reduce(lambda rows: summarize([values_of(rows)]), merge),
            [share],
        )
        return float(found[0][0])

    def sums_of_squares(self, combinations: Floats) -> Floats:
        """The weighted sum of squares of each combination of the columns."""
        squares = squares_from_moments(self.moments, combinations)
        return self.reduce(partial(squares_from_rows, combinations)) if squares is None else squares


@dataclass(frozen=True)
class Reweighted(Problem):
    """The rows of another problem, with the weights that `weigh` gives them."""

    original: Problem
    chosen: Layout
    weigh: Callable[[Rows], Floats]
    known_moments: Moments | None = None

    @property
    def layout(self) -> Layout:
        return self.chosen

    @cached_property
    def moments(self) -> Moments:
        return self.known_moments or super().moments

    def reduce(
        self,
        summarize: Callable[[Rows], Summary],
        merge: Callable[[Summary, Summary], Summary] = operator.add,
        *,
        precise: bool = False,
    ) -> Summary:
        weigh = self.weigh
        return self.original.reduce(
            lambda rows: summarize(rows.weighted(weigh(rows))), merge, precise=precise
        )
