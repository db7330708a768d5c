"""Gradient descent, grid search and the worked line, beside scikit-learn and plain NumPy."""

from functools import partial

import numpy as np
from sklearn.linear_model import SGDRegressor

import fitline
from benchmarks.harness import Job
from benchmarks.tables import arrays, slopes
from fitline.teaching import gradient_descent, grid_search, worked_line

MODES = ("batch", "mini-batch", "stochastic")


def numpy_descent(X, y, rate, size, epochs, decay):
    """The loop that a course would write, given fitline's rate and number of epochs."""
    spread = X.std(axis=0)
    Z, target = np.column_stack([np.ones(len(X)), (X - X.mean(axis=0)) / spread]), y - y.mean()
    theta, rng, step = np.zeros(Z.shape[1]), np.random.default_rng(0), 0
    for _ in range(epochs):
        order = slice(None) if size == len(X) else rng.permutation(len(X))
        rows, values = Z[order], target[order]
        for start in range(0, len(X), size):
            batch = rows[start : start + size]
            gradient = 2 / size * (batch @ theta - values[start : start + size]) @ batch
            theta -= rate / (1 + decay * step) * gradient
            step += 1
    return theta[1:] / spread


def scikit_learn(X, y):
    spread = X.std(axis=0)
    return SGDRegressor(random_state=0).fit((X - X.mean(axis=0)) / spread, y).coef_ / spread


def descent_jobs(size, width, mode):
    X, y = arrays(size, width)
    plan = gradient_descent(X, y, mode=mode)
    settings = plan.learning_rate, plan.batch_size, plan.n_iter, plan.decay
    contenders = {
        "fitline estimator": lambda: fitline.GradientDescentRegressor(mode=mode).fit(X, y).coef_,
        "fitline function": lambda: gradient_descent(X, y, mode=mode).path[-1, 1:],
        "SGDRegressor": partial(scikit_learn, X, y),
        "NumPy": partial(numpy_descent, X, y, *settings),
    }
    yield Job(f"{mode} descent, {size:,} × {width}", contenders, slopes(X, y), rtol=0.01)


def numpy_grid(x, y, grid, power):
    surface = np.empty((len(grid), len(grid)))
    for row, slope in zip(surface, grid, strict=True):
        errors = (y - slope * x) - grid[:, None]
        row[:] = (np.abs(errors) if power == 1 else errors**2).mean(axis=1)
    return surface


def numpy_sums(x, y):
    n, sx, sy = len(x), x.sum(), y.sum()
    return (n * (x @ y) - sx * sy) / (n * (x @ x) - sx**2)


def line_jobs(size):
    X, y = arrays(size, 1)
    x, grid = X[:, 0], np.linspace(-5, 5, 41)
    for metric, power in (("mae", 1), ("mse", 2)):
        search = partial(grid_search, x, y, grid, grid, metric=metric)
        contenders = {
            "fitline": lambda search=search: search().surface,
            "NumPy": partial(numpy_grid, x, y, grid, power),
        }
        yield Job(f"grid search by {metric}, 41 × 41 on {size:,} points", contenders)
    yield Job(
        f"worked line, {size:,} points",
        {"fitline": lambda: worked_line(x, y).slope, "NumPy": partial(numpy_sums, x, y)},
    )


def small():
    for mode in MODES:
        yield from descent_jobs(400, 7, mode)


def large():
    for mode in MODES:
        yield from descent_jobs(200_000, 20, mode)


def straight_lines():
    for size in (100, 200_000):
        yield from line_jobs(size)


JOBS = [small, large, straight_lines]
