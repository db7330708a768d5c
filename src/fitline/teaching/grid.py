"""`grid_search`: try every pair of a slope and an intercept, and keep the best."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitline.model.model import Model
from fitline.numerics.types import Floats
from fitline.teaching.axes import GRID_OVERFLOW, intercepts_for, read_axis, round_axis
from fitline.teaching.inputs import Points, notes_of, study_of
from fitline.teaching.printing import GAP, comparison, figure, straight_line
from fitline.text.arguments import choose
from fitline.text.display import Code, Heading, Paragraph, Section, Table, number
from fitline.text.errors import FitlineError, Note, warn_about
from fitline.text.result import Result
from fitline.text.wording import count

_METRICS = {"mae": "mean absolute error", "mse": "mean squared error"}
_MOST_LINES = 25_000_000
_CACHED_ERRORS = 2**16


@dataclass(frozen=True, eq=False, repr=False)
class GridSearch(Result):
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
    _notes: list[Note]
    _DERIVED = ("distance", "from_exact")
    _OMITTED = ("exact",)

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

    def body(self) -> list[Section]:
        metric = _METRICS[self.metric]
        tried = (
            f"Tried {_span(self.slopes, 'slope')} with {_span(self.intercepts, 'intercept')}: "
            f"{count(self.surface.size, 'line')}, each scored by its {metric} over "
            f"{count(self.n, 'point')}. The best is"
        )
        slope, intercept = _value(self.slope), _value(self.intercept)
        exact = self.exact_slope, self.exact_intercept, self.exact_loss
        rows = {
            "best on the grid": [slope, intercept, figure(self.loss)],
            "least squares": [figure(value) for value in exact],
            "difference": [figure(value) for value in self.from_exact.values()],
        }
        return [
            Heading("Grid search"),
            Paragraph(tried),
            Code([straight_line(self.y_name, intercept, slope, self.x_name)]),
            comparison(["slope", "intercept", metric], rows),
            Heading(f"The {metric} around the best line (*)"),
            self._surroundings(),
        ]

    def _surroundings(self) -> Table:
        row = int(self.slopes.searchsorted(self.slope))
        column = int(self.intercepts.searchsorted(self.intercept))
        down, across = _window(row, len(self.slopes), 9), _window(column, len(self.intercepts), 5)

        def cell(i: int | None, j: int | None) -> str:
            if i is None:
                return "" if j is None else f"{GAP} "
            if j is None:
                return "…"
            return number(self.surface[i, j], 5) + ("*" if (i, j) == (row, column) else "\xa0")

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
        notes.append(Note(text, "remark"))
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
        _notes=notes_of(points.fit) + notes,
    )


def _losses(
    points: Points, slopes: Floats, intercepts: Floats, metric: str
) -> tuple[Floats, float]:
    """The surface, and the exact fit's loss."""
    state, (x_mean, y_mean) = points.fit.state, map(float, points.means)
    with np.errstate(all="ignore"):
        # Each line's intercept with the origin at the means, where no digits cancel.
        centred = intercepts + (slopes * x_mean - y_mean)[:, None]
    # The exact line, which passes through the means, is scored in the same pass as a last row.
    slopes = np.append(slopes, state.coef[1])
    centred = np.vstack([centred, np.zeros(len(intercepts))])
    loss = np.abs if metric == "mae" else np.square

    def total_losses(x: Floats, y: Floats) -> Floats:
        """Try every line on one block of points. `centred` has a row for each slope."""
        x, y = x - x_mean, y - y_mean
        totals = np.zeros_like(centred)
        # NumPy tries several intercepts at once: as many as keep their errors in the cache.
        step = max(1, _CACHED_ERRORS // max(len(x), 1))
        for i, slope in enumerate(slopes):
            residuals = y - slope * x
            for j in range(0, centred.shape[1], step):
                errors = residuals - centred[i, j : j + step, None]
                totals[i, j : j + step] = loss(errors, out=errors).sum(axis=1)
        return totals

    means = points.total(total_losses) / points.n
    if not np.isfinite(means).all():
        raise FitlineError(GRID_OVERFLOW)
    return means[:-1], 0.0 if state.goodness.exact else float(means[-1, 0])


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
    places: list[int | None] = list(range(start, stop))
    if start > 0:
        places.insert(0, None)
    if stop < size:
        places.append(None)
    return places
