"""`fitline worked-line`, `fitline grid-search` and `fitline gradient-descent`."""

from __future__ import annotations

from typing import Any

from fitline.cli.commands import Group, command, run
from fitline.cli.options import CLEANING, JSON, READING, SEED

GRID: Group = {
    "slopes": (str, "VALUES", 'The slopes to try, as "first:last:step" or "1,2,5".'),
    "intercepts": (str, "VALUES", "The intercepts to try, written the same way."),
    "metric": (str, "NAME", "mae for mean absolute error, the default, or mse for squared."),
}
DESCENT: Group = {
    "mode": (str, "HOW", "batch, the default, mini-batch or stochastic."),
    "learning_rate": (float, "RATE", "The size of the steps; a safe one by default."),
    "batch_size": (int, "N", "The rows in each mini-batch."),
    "max_iter": (int, "N", "The most epochs, or passes over the rows."),
    "tol": (float, "SHARE", "Stop this close to the exact fit, as a share of y's spread."),
    "scale": (str, "HOW", "standard, the default, or none to leave the columns as they are."),
    **SEED,
}


@command(JSON, CLEANING, READING)
def worked_line(data: str, formula: str, **options: Any) -> None:
    """Work out a line by hand, showing every step.

    \b
    Examples:
      fitline worked-line cars.csv "mpg ~ weight"
      fitline worked-line cars.csv "log(mpg) ~ horsepower" --json
    """
    from fitline import teaching

    run(teaching.worked_line, formula, data, **options)


@command(JSON, GRID, CLEANING, READING)
def grid_search(data: str, formula: str, **options: Any) -> None:
    """Find a line by trying a grid of slopes and intercepts.

    \b
    Examples:
      fitline grid-search cars.csv "mpg ~ acceleration"
      fitline grid-search cars.csv "mpg ~ acceleration" --slopes 0:3:0.1 --intercepts -10:20:1
      fitline grid-search cars.csv "mpg ~ weight" --metric mse --json
    """
    from fitline import teaching

    run(teaching.grid_search, formula, data, **options)


@command(JSON, DESCENT, CLEANING, READING)
def gradient_descent(data: str, formula: str, **options: Any) -> None:
    """Fit by gradient descent, showing the path.

    The exit code is 1 unless the descent converges.

    \b
    Examples:
      fitline gradient-descent cars.csv "mpg ~ ."
      fitline gradient-descent cars.csv "mpg ~ weight" --learning-rate 0.1
      fitline gradient-descent cars.csv "mpg ~ weight + year" --mode stochastic --seed 1 --json
    """
    from fitline import teaching

    descent = run(teaching.gradient_descent, formula, data, **options)
    if not descent.converged:
        raise SystemExit(1)
