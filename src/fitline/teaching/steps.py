"""The steps of gradient descent, taken many at a time so that Python is not the bottleneck."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from scipy.linalg.blas import dtrsv

from fitline.blocks import Floats
from fitline.teaching.landscape import Landscape

_LONGEST_LEAP = 1024
_CHAINED_ROWS = 48
_TILE_CELLS = 2**17


def batch_epochs(land: Landscape, rate: float) -> Iterator[Floats]:
    """Yield the coefficients after each step of θ ← θ − rate × gradient, in runs of rows.

    The gradient is linear in θ, so a step is one matrix acting on `[θ, 1]`, and its k-th power
    carries the last k positions to the next k.
    """
    width = len(land.start)
    leap = np.eye(width + 1)
    leap[:-1, :-1] -= 2 * rate * land.gram
    leap[-1, :-1] = 2 * rate * land.aim @ land.factor
    latest, taken = np.append(land.start, 1)[None], 0
    while True:
        following = latest @ leap
        yield following[:, :-1]
        taken += len(following)
        # Squaring costs about as much as `width` steps, so a short descent does without.
        if len(latest) < _LONGEST_LEAP and 8 * taken >= width:
            latest, leap = np.concatenate([latest, following]), leap @ leap
        else:
            latest = following


def rate_decay(land: Landscape, rate: float) -> float:
    """Step t has the rate `rate / (1 + decay × t)`, which lets the noise of sampling die away."""
    least, greatest = land.curvatures
    return min(rate, 0.5 / greatest) * max(least, greatest / 1000)


def shuffled_epochs(
    land: Landscape, tables: Callable[[], Iterable[Floats]], rate: float, size: int, seed: int
) -> Iterator[Floats]:
    """Yield the coefficients after each pass over the rows, shuffled, in batches of `size`."""
    generator, decay = np.random.default_rng(seed), rate_decay(land, rate)
    # With -1 for the response, a row times this vector is its residual.
    theta, taken = np.append(land.start, -1.0), 0
    tile_rows = max(1, _TILE_CELLS // max(len(theta), _CHAINED_ROWS // size) // size) * size
    while True:
        for table in tables():
            order = generator.permutation(len(table))
            for start in range(0, len(table), tile_rows):
                rows = table.take(order[start : start + tile_rows], axis=0)
                steps = -(-len(rows) // size)
                # A short last batch takes a short step, so that every row counts the same.
                rates = 2 * rate / size / (1 + decay * np.arange(taken, taken + steps))
                if size == 1:
                    _step_by_rows(theta, rows, rates)
                else:
                    _step_by_batches(theta, rows, rates, size)
                taken += steps
        yield theta[None, :-1].copy()


def _step_by_batches(theta: Floats, rows: Floats, rates: Floats, size: int) -> None:
    for start, rate in zip(range(0, len(rows), size), rates.tolist(), strict=True):
        batch = rows[start : start + size]
        change = batch.dot(theta).dot(batch)
        change *= rate
        theta -= change
        theta[-1] = -1


def _step_by_rows(theta: Floats, rows: Floats, rates: Floats) -> None:
    """Exactly one step per row, in order.

    Each residual depends linearly on those before it, so a run of them is one triangular solve.
    """
    moves = rows * rates[:, None]
    moves[:, -1] = 0
    for start in range(0, len(rows), _CHAINED_ROWS):
        run, move = rows[start : start + _CHAINED_ROWS], moves[start : start + _CHAINED_ROWS]
        residuals = dtrsv(move.dot(run.T).T, run.dot(theta), 1, 0, 1, 0, 1, 1)
        theta -= residuals.dot(move)
