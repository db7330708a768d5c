"""The mean squared error as a function of the coefficients that gradient descent moves."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitline.numerics.parallel import map_in_order
from fitline.numerics.rows import Rows
from fitline.numerics.solver import Layout, Solved
from fitline.numerics.types import Floats, Integers
from fitline.numerics.variance import row_norms
from fitline.problem.arrays.memory import ArrayProblem, column_scales
from fitline.problem.estimate import reported_factor
from fitline.problem.projection import Projection
from fitline.text.errors import FitlineError

MOST_COLUMNS = 2000


@dataclass(frozen=True)
class Regression:
    """A solved problem, and how its working columns give those that the user knows.

    Attributes
    ----------
    columns : array of shape (working predictors, coefficients)
        The user's columns in the working ones. An intercept is the first of both.
    lift : array of shape (working predictors,)
        The combination that restores the response's shift.
    y_scale : float
        What the response was multiplied by.
    map_rows : callable
        Makes one pass, yielding what a function gives for each block of rows.
    """

    layout: Layout
    solved: Solved
    columns: Floats
    lift: Floats
    y_scale: float
    intercept: bool
    row_count: int
    total_weight: float
    map_rows: Callable[[Callable[[Rows], Floats]], Iterable[Floats]]

    @classmethod
    def of_arrays(cls, problem: ArrayProblem) -> Regression:
        layout, intercept = problem.layout, problem.intercept
        shift, y_scale = layout.origin.shift, float(layout.origin.scales()[0])
        columns = np.diag(np.append(np.ones(int(intercept)), 1 / column_scales(layout)))
        lift = np.zeros(len(columns))
        if intercept:
            columns[0, 1 : len(shift)], lift[0] = shift[1:], shift[0] * y_scale
        return cls(
            layout=layout,
            solved=problem.solve(),
            columns=columns,
            lift=lift,
            y_scale=y_scale,
            intercept=intercept,
            row_count=len(problem.rows),
            total_weight=problem.total_weight,
            map_rows=lambda work: map_in_order(work, (problem.rows[s] for s in problem.spans())),
        )

    @classmethod
    def of_projection(cls, projection: Projection) -> Regression:
        """In the coefficients that the data identify."""
        problem, design = projection.problem, projection.problem.design
        columns, encode = reported_factor(design, np.eye(len(design.names))), problem.encoding()
        constant = columns[:, list(design.constant)].sum(axis=1)
        return cls(
            layout=problem.layout,
            solved=projection.solved,
            columns=columns[:, np.sort(projection.estimate.kept)],
            lift=constant * problem.design.response_shift * problem.design.response_scale,
            y_scale=problem.design.response_scale,
            intercept=design.request.intercept,
            row_count=problem.row_count,
            total_weight=problem.total_weight,
            map_rows=lambda work: problem.dataset.map(lambda block: work(encode(block))),
        )


@dataclass(frozen=True)
class Landscape:
    """The loss, mean((Xθ − y)²) = `least_loss` + |`factor` θ − `target`|², without the rows.

    X and y are the descent's columns and response. `factor` is a square root of XᵀX / n.

    Attributes
    ----------
    centres, spreads : array of shape (coefficients,)
        The descent's columns are `(column − centres) / spreads`.
    y_centre, y_scale : float
        Its response is `(y − y_centre) * y_scale`.
    y_spread : float
        That response's root mean square about its mean, which tolerances are measured in.
    transform : array of shape (working columns, coefficients + 1)
        From the working predictors and response, at `places`, to the descent's.
    """

    factor: Floats
    target: Floats
    least_loss: float
    start: Floats
    centres: Floats
    spreads: Floats
    y_centre: float
    y_scale: float
    y_spread: float
    transform: Floats
    places: Integers

    @classmethod
    def of(cls, regression: Regression, *, scaled: bool) -> Landscape:
        solved, columns = regression.solved, regression.columns
        size, width = columns.shape
        root = solved.factor.projected[:, :size] / np.sqrt(regression.total_weight)
        fitted = np.zeros(size)
        fitted[solved.factor.kept] = solved.coef.high[:, 0]
        least_loss = float(solved.rss[0] / regression.total_weight)
        transform = np.zeros((size + 1, width + 1))
        transform[:-1, :-1], transform[:-1, -1], transform[-1, -1] = columns, regression.lift, 1
        centres, spreads, start, y_centre = np.zeros(width), np.ones(width), np.zeros(width), 0.0
        if regression.intercept:
            # The means come off in the working columns, where no digits cancel.
            means = root[0] / root[0, 0]
            y_centre = float(means @ fitted + regression.lift[0])
            transform[0, -1] = -means @ fitted
            if scaled:
                centres[1:] = means @ columns[:, 1:]
                transform[0, 1:-1] = -means[1:] @ columns[1:, 1:]
            else:
                start[0] = -y_centre
        factor, target = root @ transform[:-1, :-1], root @ (fitted + transform[:-1, -1])
        if scaled:
            spreads = row_norms(factor.T)
            spreads[spreads == 0] = 1
            factor /= spreads
            transform[:, :-1] /= spreads
        elif factor.any() and not 1e-100 < np.abs(factor).max() < 1e100:
            raise FitlineError(
                'These columns are too extreme to use unscaled. Use scale="standard".'
            )
        return cls(
            factor=factor,
            target=target,
            least_loss=least_loss,
            start=start,
            centres=centres,
            spreads=spreads,
            y_centre=y_centre / regression.y_scale,
            y_scale=regression.y_scale,
            y_spread=float(np.sqrt(least_loss + target @ target)) or abs(y_centre) or 1.0,
            transform=transform,
            places=regression.layout.columns,
        )

    @cached_property
    def gram(self) -> Floats:
        return self.factor.T @ self.factor

    @cached_property
    def extreme_eigenvalues(self) -> tuple[float, float]:
        """The least and greatest eigenvalues of `gram`, ignoring directions that are flat."""
        values = np.linalg.eigvalsh(self.gram)
        values = values[len(values) - min(self.factor.shape) :]
        if not len(values):
            return 1.0, 1.0
        return float(max(values[0], 0)), float(values[-1])

    def gaps(self, path: Floats) -> Floats:
        """The root mean square distance of fitted values from the exact fit's, in `y_spread`."""
        differences = (path @ self.factor.T - self.target) / self.y_spread
        return np.sqrt((differences**2).sum(axis=-1))

    def losses(self, gaps: Floats) -> Floats:
        """The mean squared error, in the data's own units."""
        with np.errstate(all="ignore"):
            return (self.least_loss + (gaps * self.y_spread) ** 2) / self.y_scale / self.y_scale

    def in_own_units(self, path: Floats) -> Floats:
        coef = path / self.spreads / self.y_scale
        coef[..., 0] += self.y_centre - coef @ self.centres
        return coef

    def from_own_units(self, coef: Floats) -> Floats:
        moved = coef.copy()
        moved[..., 0] += coef @ self.centres - self.y_centre
        return moved * self.spreads * self.y_scale

    def table(self, rows: Rows, mean_weight: float) -> Floats:
        """Rows as the descent sees them: X, and then y."""
        transform = np.zeros((rows.width, self.transform.shape[1]))
        transform[self.places] = self.transform
        table = rows.times(transform)
        if rows.weights is not None:
            table *= np.sqrt(rows.weights / mean_weight)[:, None]
        return table


def check_width(width: int) -> None:
    if width > MOST_COLUMNS:
        raise FitlineError(
            f"Gradient descent takes at most {MOST_COLUMNS:,} columns, not {width:,}. Use fewer, "
            "or fit by least squares."
        )
