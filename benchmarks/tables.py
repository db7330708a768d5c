"""Seeded data for the benchmarks."""

import numpy as np
import polars as pl


def arrays(size, width, order="C", seed=0):
    """Columns whose means are far from zero, and a noisy linear response."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((size, width))
    y = X @ rng.normal(size=width) + rng.standard_normal(size) + 50
    X += rng.uniform(100, 1000, width)
    return np.asarray(X, order=order), y


def frame(X, y):
    return pl.DataFrame({f"x{j}": X[:, j] for j in range(X.shape[1])} | {"y": y})


def slopes(X, y, weights=None):
    """The reference answer: LAPACK's QR on centred columns."""
    root = 1.0 if weights is None else np.sqrt(weights)[:, None]
    both = np.column_stack([X, y]).astype(float, copy=False)
    both -= np.average(both, axis=0, weights=weights)
    upper, width = np.linalg.qr(both * root, mode="r"), X.shape[1]
    return np.linalg.solve(upper[:width, :width], upper[:width, width:]).T
