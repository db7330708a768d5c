"""A penalised problem, as cross-products or as a wide matrix, and its ridge solutions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy.linalg import lapack

from fitline.numerics.factors import inverse_norm, invert_upper, merge_triangles
from fitline.numerics.types import Floats, Integers

# Past this squared condition number, cross-products leave fewer than eight digits.
_WORST_CONDITION = 1e7
# A column whose variation is below this share of its sum of squares is constant.
_CONSTANT = 1e-13


@dataclass(frozen=True)
class Tall:
    """The cross-products of `[X, Y]`, where X has `size` columns.

    `root` goes back to the rows for a matrix with the same cross-products, for hard cases.
    """

    products: Floats
    size: int
    weight: float
    root: Callable[[], Floats]

    @classmethod
    def of(cls, sums: Floats, size: int, triangle: Callable[[], Floats], *, centre: bool) -> Tall:
        """From the cross-products of `[1, X, Y]` and a way to its triangular factor."""
        weight = float(sums[0, 0])
        if not centre:
            return cls(sums[1:, 1:], size, weight, lambda: triangle()[:, 1:])
        products = sums[1:, 1:] - np.outer(sums[0, 1:], sums[0, 1:] / weight)
        varies = products.diagonal() > _CONSTANT * sums.diagonal()[1:]
        products *= np.outer(varies, varies)
        return cls(products, size, weight, lambda: triangle()[1:, 1:] * varies)

    def mapped(self, change: Callable[[Floats], Floats]) -> Tall:
        """The problem after a linear change of its columns."""
        products = change(change(self.products).T)
        return Tall(products, self.size, self.weight, lambda: change(self.root()))

    @property
    def squares(self) -> Floats:
        return self.products.diagonal().clip(0)

    @property
    def targets(self) -> Floats:
        return self.products[: self.size, self.size :]

    def times(self, coef: Floats) -> Floats:
        return self.products[: self.size, : self.size] @ coef

    def between(self, rows: Integers, columns: Integers) -> Floats:
        return self.products.take(rows, axis=0).take(columns, axis=1)

    def spectrum(self, alphas: Floats) -> tuple[Floats, Floats]:
        """V and D such that `inv(X'X + alphas[k] I) = V diag(D[:, k]) V'`.

        Factoring at the least alpha first keeps this accurate whatever the columns' units.
        """
        size, least = self.size, alphas.min()
        upper, failed = lapack.dpotrf(self.products[:size, :size] + least * np.eye(size))
        if failed or inverse_norm(upper) > _WORST_CONDITION:
            upper = merge_triangles(self.root()[:, :size], np.sqrt(least) * np.eye(size))
        inverse = invert_upper(upper)
        if len(alphas) == 1:
            return inverse, np.ones((size, 1))
        values, vectors = np.linalg.eigh(inverse.T @ inverse)
        return inverse @ vectors, 1 / (1 + np.outer(values.clip(0), alphas - least))

    def ridge(self, alphas: Floats) -> Floats:
        """Coefficients of shape (size, responses, alphas), for alphas above zero."""
        size = self.size
        if len(alphas) > 1:
            basis, factors = self.spectrum(alphas)
            return np.tensordot(basis, (basis.T @ self.targets)[:, :, None] * factors[:, None], 1)
        upper, failed = lapack.dpotrf(self.products[:size, :size] + alphas[0] * np.eye(size))
        if not failed and inverse_norm(upper) <= _WORST_CONDITION:
            return lapack.dpotrs(upper, self.targets)[0][:, :, None]
        both = merge_triangles(self.root(), np.sqrt(alphas[0]) * np.eye(size, len(self.products)))
        return (invert_upper(both[:size, :size]) @ both[:size, size:])[:, :, None]


@dataclass(frozen=True)
class Wide:
    """`[X, Y]` itself, weighted, for more columns than rows; nothing here is columns × columns.

    `centred_along` is the direction that centring took out of every column.
    """

    matrix: Floats
    size: int
    weight: float
    centred_along: Floats | None

    def mapped(self, change: Callable[[Floats], Floats]) -> Wide:
        return Wide(change(self.matrix), self.size, self.weight, self.centred_along)

    @cached_property
    def columns(self) -> Floats:
        """X transposed, so that a few columns are quick to gather."""
        return np.ascontiguousarray(self.matrix[:, : self.size].T)

    @cached_property
    def squares(self) -> Floats:
        return np.einsum("ij,ij->j", self.matrix, self.matrix)

    @cached_property
    def targets(self) -> Floats:
        return self.matrix[:, : self.size].T @ self.matrix[:, self.size :]

    def times(self, coef: Floats) -> Floats:
        used = np.flatnonzero(coef)
        return self.columns @ (coef[used] @ self.columns[used])

    def between(self, rows: Integers, columns: Integers) -> Floats:
        return self.columns[rows] @ self.columns[columns].T

    def spectrum(self, alphas: Floats) -> tuple[Floats, Floats]:
        """U and D such that `inv(XX' + alphas[k] I) = U diag(D[:, k]) U'` on centred vectors."""
        values, vectors = self._eigen
        if values[-1] > _WORST_CONDITION * (alphas.min() + values[0]):
            values, vectors = self._careful_eigen
        kept = slice(len(values) - (self.centred_along is not None))
        return vectors[:, kept], 1 / np.add.outer(values[kept].clip(0), alphas)

    @cached_property
    def _marker(self) -> Floats:
        """The centred direction, made the longest of all so that it can be found and dropped."""
        if self.centred_along is None:
            return np.zeros(len(self.matrix))
        return self.centred_along * np.sqrt(
            2 * (self.squares[: self.size].sum() or 1) / self.weight
        )

    @cached_property
    def _eigen(self) -> tuple[Floats, Floats]:
        own = self.matrix[:, : self.size]
        return np.linalg.eigh(own @ own.T + np.outer(self._marker, self._marker))

    @cached_property
    def _careful_eigen(self) -> tuple[Floats, Floats]:
        vectors, norms, _ = np.linalg.svd(merge_triangles(self.columns, self._marker[None]).T)
        return np.pad(norms, (0, len(vectors) - len(norms)))[::-1] ** 2, vectors[:, ::-1]

    def duals(self, basis: Floats, factors: Floats) -> Floats:
        """The residuals divided by alpha, of shape (rows, responses, alphas)."""
        effects = basis.T @ self.matrix[:, self.size :]
        return np.tensordot(basis, effects[:, :, None] * factors[:, None], 1)

    def ridge(self, alphas: Floats) -> Floats:
        duals = self.duals(*self.spectrum(alphas))
        slopes = self.matrix[:, : self.size].T @ duals.reshape(len(duals), -1)
        return slopes.reshape(-1, *duals.shape[1:])


Squares: TypeAlias = Tall | Wide
