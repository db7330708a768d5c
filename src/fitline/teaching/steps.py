"""The three loops of gradient descent. Each yields the coefficients after every epoch, for ever.

They minimise the mean squared error, mean((Xθ − y)²), whose gradient is 2 Xᵀ(Xθ − y) / n.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

import numpy as np

from fitline.numerics.types import Floats

Epochs: TypeAlias = Iterator[Floats]
Blocks: TypeAlias = Callable[[], Iterable[tuple[Floats, Floats]]]
"""Makes a pass over the rows, giving X and y for each block of them."""


def batch_descent(xx: Floats, xy: Floats, theta: Floats, rate: float) -> Epochs:
    """One step an epoch. With `xx` = XᵀX / n and `xy` = Xᵀy / n, a step need not read the rows."""
    while True:
        gradient = 2 * (xx @ theta - xy)
        theta = theta - rate * gradient
        yield theta


def mini_batch_descent(
    blocks: Blocks, theta: Floats, rates: Iterator[float], size: int, rng: np.random.Generator
) -> Epochs:
    """One step for every `size` rows, in a new order each epoch."""
    while True:
        for X, y in blocks():
            order = rng.permutation(len(y))
            for start in range(0, len(y), size):
                batch = order[start : start + size]
                rows = X[batch]
                errors = rows @ theta - y[batch]
                # A short last batch takes a short step, so that every row counts the same.
                gradient = 2 / size * (errors @ rows)
                theta = theta - next(rates) * gradient
        yield theta


def stochastic_descent(
    blocks: Blocks, theta: Floats, rates: Iterator[float], rng: np.random.Generator
) -> Epochs:
    """One step for each row, in a new order each epoch."""
    while True:
        for X, y in blocks():
            for i in rng.permutation(len(y)):
                row = X[i]
                error = row.dot(theta) - y[i]
                theta = theta - next(rates) * 2 * error * row
        yield theta
