"""`grid_search`: try every pair of a slope and an intercept, and keep the best."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fitline.blocks import Block, Floats
from fitline.display import Code, Heading, Paragraph, Section, Table, json_ready, number
from fitline.errors import FitlineError, Note, warn_about
from fitline.model.model import Model
from fitline.model.options import choose
from fitline.teaching.axes import GRID_OVERFLOW, intercepts_for, read_axis, round_axis
from fitline.teaching.inputs import Points, notes_of, study_of
from fitline.teaching.printing import GAP, Lesson, aligned, figure, straight_line
from fitline.wording import count

_METRICS = {"mae": "mean absolute error", "mse": "mean squared error"}
_MOST_LINES = 25_000_000
_TILE_ROWS = 2**15


@dataclass(frozen=True, eq=False, repr=False)
class GridSearch(Lesson):
    """The loss of every line on a grid. Printing it shows the best beside the exact fit.

    Attributes
    ----------
    slope, intercept, loss : float
        The best line on the grid, and its loss. Of equally good lines, the first.
    metric : {"mae", "mse"}
    slopes, intercepts : ndarray
        The values tried, in increasing order.
    surface : ndarray of shape (len(slopes), len(intercepts))
        The loss of each line.
    exact_slope, exact_intercept, exact_loss : float
        The least-squares line, and its loss by the same metric.
    x_name, y_name : str
    n : int
        The number of points used.
    exact : Model
    notes : list of str
    """

    slope: float
    intercept: float
    loss: float
    metric: str
    slopes: Floats
    intercepts: Floats
    surface: Floats
    exact_slope: float
    exact_intercept: float
    exact_loss: float
    x_name: str
    y_name: str
    n: int
    exact: Model
    notes: list[str]

    @property
    def distance(self) -> float:
        """How far the points are from the best line, in y's units: the MAE, or the MSE's root."""
        return self.loss if self.metric == "mae" else math.sqrt(self.loss)

    @property
    def from_exact(self) -> dict[str, float]:
        """The best line's `slope`, `intercept` and `loss`, each less that of the exact fit."""
        return {
            "slope": self.slope - self.exact_slope,
            "intercept": self.intercept - self.exact_intercept,
            "loss": self.loss - self.exact_loss,
        }

    def to_dict(self) -> dict[str, Any]:
        """The attributes but `exact` as plain data, with `distance` and `from_exact`."""
        own = {name: value for name, value in vars(self).items() if name != "exact"}
        return json_ready({"distance": self.distance, "from_exact": self.from_exact, **own})

    def body(self) -> list[Section]:
        metric = _METRICS[self.metric]
        tried = (
            f"Tried {_span(self.slopes, 'slope')} with {_span(self.intercepts, 'intercept')}: "
            f"{count(self.surface.size, 'line')}, each scored by its {metric} over "
            f"{count(self.n, 'point')}. The best is"
        )
        lines = {
            "best on the grid": [_value(self.slope), _value(self.intercept), figure(self.loss)],
            "least squares": map(figure, (self.exact_slope, self.exact_intercept, self.exact_loss)),
            "difference": map(figure, self.from_exact.values()),
        }
        rows = [
            [name, *row]
            for name, row in zip(lines, aligned(map(list, lines.values())), strict=True)
        ]
        return [
            Heading("Grid search"),
            Paragraph(tried),
            Code(
                [
                    straight_line(
                        self.y_name, _value(self.intercept), _value(self.slope), self.x_name
                    )
                ]
            ),
            Table(["", "slope", "intercept", metric], rows),
            Heading(f"The {metric} around the best line (*)"),
            self._surroundings(),
        ]

    def _surroundings(self) -> Table:
        best = (
            int(self.slopes.searchsorted(self.slope)),
            int(self.intercepts.searchsorted(self.intercept)),
        )
        down, across = (
            _window(best[0], len(self.slopes), 9),
            _window(best[1], len(self.intercepts), 5),
        )

        def cell(i: int | None, j: int | None) -> str:
            if i is None or j is None:
                return f"{GAP} " if j is not None else "…" * (i is not None)
            return number(self.surface[i, j], 5) + ("*" if (i, j) == best else "\xa0")

        header = ["…" if j is None else f"{_value(self.intercepts[j])}\xa0" for j in across]
        rows = [
            [GAP if i is None else _value(self.slopes[i]), *(cell(i, j) for j in across)]
            for i in down
        ]
        return Table(["slope ↓  intercept →", *header], rows, text_columns=())


def grid_search(
    x: Any,
    y: Any,
    slopes: Any = None,
    intercepts: Any = None,
    *,
    metric: str = "mae",
    **options: Any,
) -> GridSearch:
    """Score every line on a grid of slopes and intercepts.

    Parameters
    ----------
    x, y : sequences of numbers
        x may also hold dates. Or a formula with one predictor, and a table.
    slopes, intercepts : sequence of numbers or str, optional
        The values to try, also as `"first:last:step"` or `"1,2,5"`. By default 41 round values
        around the exact answer.
    metric : {"mae", "mse"}, default "mae"
        Mean absolute or mean squared error.
    **options
        The cleaning and file options of `fitline.fit`.

    Returns
    -------
    GridSearch

    Warns
    -----
    FitlineWarning
        If the best line is on the edge of the grid, so that a better one may lie outside.

    Examples
    --------
    >>> from fitline.teaching import grid_search
    >>> found = grid_search([1, 2, 3, 4], [3, 5, 7, 10], range(5), range(-2, 3))
    >>> found.slope, found.intercept, found.distance
    (2.0, 1.0, 0.25)
    """
    metric = choose("metric", metric, list(_METRICS))
    slopes, intercepts = read_axis("slopes", slopes), read_axis("intercepts", intercepts)
    points = Points.of(study_of(x, y, options, own=("slopes", "intercepts", "metric")))
    state, x_mean = points.fit.state, float(points.means[0])
    exact_intercept, exact_slope = state.coef.tolist()
    rise = points.spread(1) or abs(exact_intercept) or 1.0
    if slopes is None:
        slopes = round_axis(exact_slope, rise / points.spread(0))
    missable = abs(x_mean) > 100 * points.spread(0) and intercepts is not None
    if intercepts is None:
        intercepts = intercepts_for(slopes, points, rise)
    if len(slopes) * len(intercepts) > _MOST_LINES:
        raise FitlineError(f"The grid has more than {_MOST_LINES:,} lines. Take larger steps.")
    surface, exact_loss = _losses(points, slopes, intercepts, metric)
    # Rounding must not decide between lines that are equally good.
    row, column = divmod(int(np.argmax(surface <= surface.min() * (1 + 1e-12))), len(intercepts))
    notes = _edge_notes(slope=(slopes, row), intercept=(intercepts, column))
    if missable and len(slopes) > 1:
        text = (
            f"{points.names[0]} is far from zero, so each slope needs its own intercept and a grid "
            "can miss every good line. Subtract a typical value first, or use center() in the "
            "formula."
        )
        notes.append(Note(text))
    if metric == "mae" and surface[row, column] < exact_loss * (1 - 1e-9):
        text = "The grid beats least squares here, which minimises squared error, not absolute."
        notes.append(Note(text, changes_fit=False))
    warn_about([*state.record.notes, *notes])
    return GridSearch(
        slope=float(slopes[row]),
        intercept=float(intercepts[column]),
        loss=float(surface[row, column]),
        metric=metric,
        slopes=slopes,
        intercepts=intercepts,
        surface=surface,
        exact_slope=exact_slope,
        exact_intercept=exact_intercept,
        exact_loss=exact_loss,
        x_name=points.names[0],
        y_name=points.names[1],
        n=points.n,
        exact=Model(state),
        notes=notes_of(points.fit) + [note.text for note in notes],
    )


def _losses(
    points: Points, slopes: Floats, intercepts: Floats, metric: str
) -> tuple[Floats, float]:
    """The surface, and the exact fit's loss."""
    state, (x_mean, y_mean) = points.fit.state, map(float, points.means)
    with np.errstate(all="ignore"):
        # How far each line passes above the centre of the points.
        heights = intercepts + (slopes * x_mean - y_mean)[:, None]
        if metric == "mse":
            exact = state.goodness.residual**2 / points.n
            surface = (
                exact + ((slopes - state.coef[1]) * points.spread(0))[:, None] ** 2 + heights**2
            )
        else:
            slopes = np.append(slopes, state.coef[1])
            heights = np.vstack([heights, np.zeros(len(intercepts))])
            work = partial(_block_errors, points.read, (x_mean, y_mean), slopes, heights)
            means = points.fit.training.dataset.reduce(work, operator.add) / points.n
            surface, exact = means[:-1], 0.0 if state.goodness.exact else means[-1, 0]
    if not np.isfinite(surface).all():
        raise FitlineError(GRID_OVERFLOW)
    return surface, float(exact)


def _block_errors(
    read: Callable[[Block], tuple[Floats, Floats]],
    means: tuple[float, float],
    slopes: Floats,
    heights: Floats,
    block: Block,
) -> Floats:
    x, y = read(block)
    totals = np.zeros_like(heights)
    for start in range(0, len(x), _TILE_ROWS):
        tile = slice(start, start + _TILE_ROWS)
        with np.errstate(all="ignore"):
            totals += _absolute_errors(x[tile] - means[0], y[tile] - means[1], slopes, heights)
    return totals


def _absolute_errors(x: Floats, y: Floats, slopes: Floats, heights: Floats) -> Floats:
    """Sorting one slope's residuals gives the sum for all its intercepts from running totals."""
    totals, running = np.empty_like(heights), np.zeros(len(x) + 1)
    for slope, levels, total in zip(slopes, heights, totals, strict=True):
        residuals = y - slope * x
        residuals.sort()
        np.cumsum(residuals, out=running[1:])
        below = residuals.searchsorted(levels)
        total[:] = running[-1] - 2 * running[below] + levels * (2 * below - len(x))
    return np.maximum(totals, 0)


def _edge_notes(**axes: tuple[Floats, int]) -> list[Note]:
    return [
        Note(
            f"The best {name}, {_value(values[place])}, is the {'last' if place else 'first'} "
            "on the grid, so a better line may lie beyond its edge."
        )
        for name, (values, place) in axes.items()
        if len(values) > 1 and place in (0, len(values) - 1)
    ]


def _value(value: float) -> str:
    return figure(value, 12)


def _span(values: Floats, noun: str) -> str:
    if len(values) == 1:
        return f"the {noun} {_value(values[0])}"
    return f"{count(len(values), noun)} from {_value(values[0])} to {_value(values[-1])}"


def _window(centre: int, size: int, width: int) -> list[int | None]:
    """The places near `centre`, with None for each run that is left out."""
    start = max(0, min(centre - width // 2, size - width))
    stop = min(size, start + width)
    return [*[None] * (start > 0), *range(start, stop), *[None] * (stop < size)]
