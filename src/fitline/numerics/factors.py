"""Triangular factors that leave out, in order, each column that earlier ones explain."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from fitline.numerics.rows import Rows
from fitline.numerics.types import Floats, Integers, Mask

EPSILON = float(np.finfo(np.float64).eps)
# Cross-products cannot tell a smaller share of a column's squared length from nothing.
_CHOLESKY_RESOLUTION = 1e-11
# Householder QR resolves a dependency down to about this share of the columns' norms.
_QR_RESOLUTION = 1e-13
# Spreadsheets write 15 significant digits, so this is the rounding that data arrives with.
_WRITTEN_ROUNDING = 2e-15


class Factor(NamedTuple):
    """`upper` is R for the `kept` columns; `projected` is Q' times every column, in order.

    `leftover` is the length of each response's residuals, where the method gives it accurately.
    """

    kept: Integers
    upper: Floats
    projected: Floats
    leftover: Floats | None = None


def solve_upper(upper: Floats, right: Floats, *, transposed: bool = False) -> Floats:
    if not upper.size or not right.size:
        return np.zeros(right.shape)
    return blas.dtrsm(1.0, upper, right, trans_a=transposed)


def invert_upper(upper: Floats) -> Floats:
    return lapack.dtrtri(upper)[0] if upper.size else upper


def inverse_norm(upper: Floats) -> float:
    """Estimate the norm of inv(X'X) for columns of length one: the squared condition number."""
    if not upper.size:
        return 1.0
    reciprocal = lapack.dpocon(upper / np.sqrt(np.einsum("ij,ij->j", upper, upper)), 1.0)[0]
    return 1 / reciprocal if reciprocal > 0 else np.inf


def is_rounding_noise(residual: Floats, length: Floats, raw_size: Floats) -> Mask:
    """Whether residuals are no more than the rounding of the values they were computed from.

    `raw_size` sums the unshifted norms of those values. The cap by the column's own shifted
    `length` keeps real variation far from the origin from being taken for rounding.
    """
    return residual <= rounding_noise(length, raw_size)


def rounding_noise(length: Floats, raw_size: Floats) -> Floats:
    written = np.minimum(_WRITTEN_ROUNDING * raw_size, 1e-4 * length)
    return np.maximum(EPSILON / 2 * raw_size, written)


def is_dependent(
    residual: Floats, mix: Floats, norms: Floats, raw_norms: Floats, own: Integers, on: Integers
) -> Mask:
    """Whether columns `own` equal columns `on` times `mix`, given what is left over."""
    shifted = norms[own] + norms[on] @ np.abs(mix)
    raw = raw_norms[own] + raw_norms[on] @ np.abs(mix)
    return (residual <= _QR_RESOLUTION * shifted) | is_rounding_noise(residual, norms[own], raw)


def cholesky_factor(gram: Floats, candidates: int) -> Factor:
    """Factor the first `candidates` columns of a cross-product matrix; the rest are responses.

    A column left out here is only suspected of depending on others: the rows must confirm it.
    """
    square = gram[:candidates, :candidates]
    kept, upper = _cholesky(square, _CHOLESKY_RESOLUTION * square.diagonal())
    if len(kept) < candidates:
        return Factor(kept, upper, solve_upper(upper, gram[kept], transposed=True))
    responses = solve_upper(upper, gram[:candidates, candidates:], transposed=True)
    return Factor(kept, upper, np.concatenate([upper.T, responses.T]).T)


def _cholesky(gram: Floats, least_pivots: Floats) -> tuple[Integers, Floats]:
    size = len(gram)
    upper, failed = lapack.dpotrf(gram.T)
    if not failed and (upper.diagonal() ** 2 > least_pivots).all():
        return np.arange(size), upper
    if size == 1 or (gram.diagonal() <= least_pivots).all():
        return np.arange(0), np.empty((0, 0))
    half = size // 2
    first, top = _cholesky(gram[:half, :half], least_pivots[:half])
    side = solve_upper(top, gram[first, half:], transposed=True)
    second, bottom = _cholesky(gram[half:, half:] - side.T @ side, least_pivots[half:])
    upper = np.block([[top, side[:, second]], [np.zeros((len(second), len(first))), bottom]])
    return np.concatenate([first, half + second]), upper


def triangle_of(rows: Rows, columns: Integers) -> Floats:
    """R of the Householder QR of some columns of a block, weights included."""
    triangle = np.empty((0, len(columns)))
    for tile in rows.tiles(4 * rows.width, by_columns=True):
        chosen = tile.dense()[columns]
        if rows.weights is not None:
            chosen *= np.sqrt(rows.weights[tile.span])
        triangle = merge_triangles(triangle, chosen.T)
    return triangle


def merge_triangles(top: Floats, bottom: Floats) -> Floats:
    """R of two matrices stacked."""
    stacked = np.concatenate([top.T, bottom.T], axis=1).T
    return np.asarray(np.linalg.qr(stacked, mode="r")) if len(stacked) else stacked


def qr_factor(triangle: Floats, candidates: int, raw_norms: Floats) -> Factor:
    """Decide the rank from R. Each test is relative to the columns' norms, so units cancel."""
    work = np.zeros((triangle.shape[1],) * 2)
    work[: len(triangle)] = triangle
    norms = np.linalg.norm(work, axis=0)
    inverse = np.zeros((candidates, candidates))
    kept = np.zeros(candidates, dtype=np.intp)
    rank = 0
    for column in range(candidates):
        below = work[rank : column + 1, column].copy()
        residual = np.linalg.norm(below, axis=0, keepdims=True)
        mix = inverse[:rank, :rank] @ work[:rank, column]
        own = np.array([column])
        if is_dependent(residual, mix[:, None], norms, raw_norms, own, kept[:rank])[0]:
            work[rank:, column] = 0
            continue
        if len(below) > 1:
            below[0] += np.copysign(residual[0], below[0])
            below /= np.linalg.norm(below)
            rest = work[rank : column + 1, column:]
            rest -= np.outer(2 * below, below @ rest)
            rest[1:, 0] = 0
        inverse[: rank + 1, rank] = np.append(-mix, 1) / work[rank, column]
        kept[rank] = column
        rank += 1
    projected = work[:rank] * np.sign(work[np.arange(rank), kept[:rank]])[:, None]
    leftover = np.linalg.norm(work[rank:, candidates:], axis=0)
    return Factor(kept[:rank], projected[:, kept[:rank]], projected, leftover)
