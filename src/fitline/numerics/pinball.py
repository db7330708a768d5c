"""Quantile regression on rows in memory: minimise the sum of r (tau - [r < 0]), for r = y - Xb."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from fitline.numerics.factors import EPSILON
from fitline.numerics.types import Floats, Integers, Mask

INFINITESIMAL = 1e-150
"""The multiple of its jitter that is added to each response. It decides nothing but ties."""
ROUNDING = 4 * EPSILON


class Vertex(NamedTuple):
    """A fit through as many rows as it has coefficients.

    `jitter_coef` passes through the same rows' jitter, and `error` bounds the rounding of `coef`.
    """

    coef: Floats
    jitter_coef: Floats
    error: Floats


@dataclass(frozen=True)
class Program:
    """The rows of the linear program, each multiplied by its weight. X is dense or CSR.

    With ties, more rows lie on a fit than define it, and a simplex may circle among them. The
    random `jitter` puts each such row on one side.
    """

    X: Any
    y: Floats
    jitter: Floats

    @classmethod
    def stacked(cls, parts: Sequence[Program]) -> Program:
        if any(sparse.issparse(part.X) for part in parts):
            X = sparse.vstack([sparse.csr_array(part.X) for part in parts], format="csr")
        else:
            # Products with a tall matrix are fastest by columns.
            X = np.empty((sum(map(len, parts)), parts[0].X.shape[1]), order="F")
            np.concatenate([part.X for part in parts], out=X)
        y = np.concatenate([part.y for part in parts])
        return cls(X, y, np.concatenate([part.jitter for part in parts]))

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Integers) -> Program:
        return Program(self.X[rows], self.y[rows], self.jitter[rows])

    def weighted(self, weights: Floats) -> Program:
        return Program(scaled_rows(self.X, weights), self.y * weights, self.jitter * weights)

    def sums(self, groups: Sequence[Mask]) -> Floats:
        """For each group of rows, the sums of X, y and the jitter, side by side."""
        chosen = np.array(groups, dtype=np.float64)
        return np.column_stack([chosen @ self.X, chosen @ self.y, chosen @ self.jitter])

    def dense(self, rows: Integers) -> Floats:
        return np.asarray(self.X[rows].toarray() if sparse.issparse(self.X) else self.X[rows])

    @cached_property
    def magnitudes(self) -> Any:
        return abs(self.X)

    def residuals(self, vertex: Vertex) -> tuple[Floats, Mask]:
        """The residuals, and which rows lie on the fit: theirs are infinitesimal."""
        residuals = self.y - self.X @ vertex.coef
        is_tied = np.abs(residuals) <= self.magnitudes @ vertex.error
        if len(tied := np.flatnonzero(is_tied)):
            left = self.jitter[tied] - self.X[tied] @ vertex.jitter_coef
            residuals[tied] = INFINITESIMAL * np.where(left == 0, EPSILON, left)
        return residuals, is_tied


def scaled_rows(matrix: Any, factors: Floats) -> Any:
    if sparse.issparse(matrix):
        return sparse.diags_array(factors, format="csr") @ matrix
    return matrix * factors[:, None]


def pinball(residuals: Floats, tau: float) -> Floats:
    return residuals * (tau - (residuals < 0))
