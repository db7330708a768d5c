"""The exact leave-one-out errors of ridge regression, at many alphas at once."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from fitline.numerics.ridge import Wide
from fitline.numerics.rows import Origin, Rows
from fitline.numerics.sandwich import LEVERAGE_SLACK
from fitline.numerics.types import Floats
from fitline.problem.arrays.samples import ArraySample


def left_out_errors(sample: ArraySample, alphas: Floats, *, keep: bool) -> Floats:
    """Errors of shape (rows, targets, alphas); unless `keep`, their weighted squares summed."""
    squares, means = sample.centred
    basis, factors = squares.spectrum(alphas)
    if isinstance(squares, Wide):
        errors = squares.duals(basis, factors) / (basis**2 @ factors)[:, None]
        if not keep:
            return (errors**2).sum(axis=0)
        weights = np.ones(len(errors)) if sample.data.weights is None else sample.data.weights
        fitted = sample.arrays.rows.times(sample.residuals(squares.ridge(alphas)))
        roots = np.sqrt(np.where(weights, weights, 1))[:, None, None]
        return np.where(weights[:, None, None], errors / roots, fitted.reshape(errors.shape))
    slopes = np.tensordot(basis, (basis.T @ squares.targets)[:, :, None] * factors[:, None], 1)
    combinations = np.zeros((sample.whole.rows.width, len(basis)))
    combinations[-len(basis) :], combinations[0] = basis, -means[: len(basis)] @ basis
    combinations = np.hstack([combinations, sample.residuals(slopes)])
    least = sample.whole.intercept / squares.weight
    # With the origin at the means, the coordinates need no constant, which saves a sweep.
    arrays, old = sample.arrays, sample.arrays.rows.origin.shift
    shift = old + np.roll(means, len(means) - len(basis))[: len(old)]
    combinations[0] += (shift - old) @ combinations[1 : 1 + len(old)]
    arrays = replace(arrays, rows=replace(arrays.rows, origin=Origin(shift)))
    combinations[0, : len(basis)] *= np.abs(combinations[0, : len(basis)]) ** 2 > 1e-24 * least
    work = partial(_block_errors, combinations.T.copy(), factors.T.copy(), least)
    found = arrays.reduce(partial(work, keep))
    result = np.concatenate(found) if keep else np.sum(found, axis=0)
    if not np.isnan(result).any():
        return result
    errors = np.concatenate(arrays.reduce(partial(work, True)))
    # Where a row all but decides its own fitted value, only a fit without it can tell its error.
    for row in np.flatnonzero(np.isnan(errors).any(axis=(1, 2))):
        rest = replace(sample, rows=np.delete(np.arange(len(errors)), row), known_moments=None)
        residuals = rest.residuals(rest.squares.ridge(alphas))
        errors[row] = sample.whole.rows[row : row + 1].times(residuals).reshape(errors.shape[1:])
    weights = np.ones(len(errors)) if sample.data.weights is None else sample.data.weights
    return errors if keep else np.tensordot(weights, errors**2, 1)


def _block_errors(
    combinations: Floats, factors: Floats, least: float, keep: bool, rows: Rows
) -> list[Floats]:
    """`combinations` give the coordinates that `factors` turn into leverage, then the residuals."""
    (fits, size), found = factors.shape, []
    for tile in rows.tiles(2 * len(combinations)):
        split = len(tile.head)
        if isinstance(tile.tail, np.ndarray):
            # Adding in place saves a temporary as large as the tile.
            image = combinations[:, split:] @ tile.tail.T
            if combinations[:size, 0].any():
                image[:size] += combinations[:size, :1]
            image[size:] += combinations[size:, :split] @ tile.head
        else:
            image = combinations @ tile.head if tile.tail is None else tile.times(combinations.T).T
        weights = np.ones(image.shape[1]) if rows.weights is None else rows.weights[tile.span]
        leverage = (factors @ np.square(image[:size], out=image[:size]) + least) * weights
        leverage[leverage > 1 - LEVERAGE_SLACK] = np.nan
        errors = image[size:].reshape(-1, fits, len(weights)) / (1 - leverage)
        found.append(errors.transpose(2, 0, 1) if keep else errors**2 @ weights)
    return found
