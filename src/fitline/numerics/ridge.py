"""A penalised problem, as cross-products or as a wide matrix, and its ridge solutions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy.linalg import lapack

from fitline.blocks import Floats, Integers
from fitline.numerics.factors import inverse_norm, invert_upper, merge_triangles

# Past this squared condition number, cross-products leave fewer than eight digits.
_WORST_CONDITION = 1e7
# A column whose variation is below this share of its sum of squares is constant.
_CONSTANT = 1e-13
_LEAST_PIVOT = 1e-11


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

    def solve_among(self, columns: Integers, ridge: float, right: Floats) -> Floats:
        return _solve(self.products.take(columns, axis=0).take(columns, axis=1), ridge, right)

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
    def _columns(self) -> Floats:
        return np.ascontiguousarray(self.matrix[:, : self.size].T)

    @cached_property
    def squares(self) -> Floats:
        return np.einsum("ij,ij->j", self.matrix, self.matrix)

    @cached_property
    def targets(self) -> Floats:
        return self._columns @ self.matrix[:, self.size :]

    def times(self, coef: Floats) -> Floats:
        used = np.flatnonzero(coef)
        return self._columns @ (coef[used] @ self._columns[used])

    def solve_among(self, columns: Integers, ridge: float, right: Floats) -> Floats:
        chosen = self._columns[columns]
        if ridge and len(columns) > 2 * len(self.matrix):
            return (right - chosen @ _solve(chosen.T @ chosen, ridge, right @ chosen)) / ridge
        return _solve(chosen @ chosen.T, ridge, right)

    def spectrum(self, alphas: Floats) -> tuple[Floats, Floats]:
        """U and D such that `inv(XX' + alphas[k] I) = U diag(D[:, k]) U'` on centred vectors."""
        columns, trace = self._columns, self.squares[: self.size].sum() or 1.0
        if self.centred_along is not None:
            # Made the longest direction of all, it comes out alone and can be dropped.
            along = self.centred_along * np.sqrt(2 * trace / self.weight)
            columns = np.vstack([columns, along])
        values, vectors = np.linalg.eigh(columns.T @ columns)
        if trace > _WORST_CONDITION * (alphas.min() + values[0]):
            vectors, lengths, _ = np.linalg.svd(np.linalg.qr(columns, mode="r").T)
            vectors, values = vectors[:, ::-1], np.pad(lengths, (0, len(vectors) - len(lengths)))
            values = values[::-1] ** 2
        kept = slice(len(values) - (self.centred_along is not None))
        return vectors[:, kept], 1 / np.add.outer(values[kept].clip(0), alphas)

    def duals(self, basis: Floats, factors: Floats) -> Floats:
        """The residuals divided by alpha, of shape (rows, responses, alphas)."""
        effects = basis.T @ self.matrix[:, self.size :]
        return np.tensordot(basis, effects[:, :, None] * factors[:, None], 1)

    def ridge(self, alphas: Floats) -> Floats:
        return np.tensordot(self._columns, self.duals(*self.spectrum(alphas)), 1)


Squares: TypeAlias = Tall | Wide


def _solve(gram: Floats, ridge: float, right: Floats) -> Floats:
    """Overwrites `gram`. If it is singular, the answer is long in the directions that are free."""
    diagonal = gram.diagonal() + ridge
    for damping in (0, _LEAST_PIVOT, 1e-8, 1e-4):
        gram.flat[:: len(gram) + 1] = diagonal * (1 + damping)
        upper, failed = lapack.dpotrf(gram.T, clean=False)
        if not failed and (damping or (upper.diagonal() ** 2 > _LEAST_PIVOT * diagonal).all()):
            break
    return lapack.dpotrs(upper, right)[0]
