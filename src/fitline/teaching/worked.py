"""`worked_line`: the least-squares line as it is worked out by hand."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from fitline.model.model import Model
from fitline.numerics.types import Floats
from fitline.teaching.inputs import Points, notes_of, study_of
from fitline.teaching.working import Working
from fitline.text.display import Section
from fitline.text.errors import Note, warn_about
from fitline.text.result import Result

# A column this many of its spreads from zero has squares whose leading digits all cancel.
_FAR = 2000


@dataclass(frozen=True, eq=False, repr=False)
class WorkedLine(Result):
    """The sums behind a line. Printing it shows the working.

    Attributes
    ----------
    slope, intercept : float
        In the data's own units, as `fitline.line` gives them.
    x_name, y_name : str
    x, y : ndarray
        The points used. Of more than 100,000, only the first and last 50,000.
    n : int
        The number of points used.
    x_origin, y_origin : float
        What was taken from each value before the table was made. Zero, except for dates and for
        values such as timestamps, whose squares would be too long to work with.
    x_is_date, y_is_date : bool
        Dates count days since 1970-01-01.
    sums : dict
        `x`, `y`, `xx`, `yy` and `xy`: the totals of `columns` over all `n` points.
    centred_sums : dict
        `xx`, `yy` and `xy`, about the means.
    x_mean, y_mean, x_sd, y_sd, r : float
        In the data's own units. The standard deviations divide by n − 1. `r` is NaN if y is
        constant.
    exact : Model
        The same line, with its inference and `predict`.
    notes : list of str
    """

    slope: float
    intercept: float
    x_name: str
    y_name: str
    x: Floats
    y: Floats
    n: int
    x_origin: float
    y_origin: float
    x_is_date: bool
    y_is_date: bool
    sums: dict[str, float]
    centred_sums: dict[str, float]
    x_mean: float
    y_mean: float
    x_sd: float
    y_sd: float
    r: float
    exact: Model
    _notes: list[Note]
    _OMITTED = ("exact",)

    @property
    def columns(self) -> dict[str, Floats]:
        """The table: `x` and `y` less their origins, and their products `xx`, `yy` and `xy`."""
        x, y = self.x - self.x_origin, self.y - self.y_origin
        return {"x": x, "y": y, "xx": x * x, "yy": y * y, "xy": x * y}

    def body(self) -> list[Section]:
        return Working(self).sections()


def worked_line(x: Any, y: Any, **options: Any) -> WorkedLine:
    """Work out a line by the sums, by the means and by the correlation, showing every step.

    Parameters
    ----------
    x, y : sequences of numbers
        x may also hold dates. Or a formula with one predictor, and a table.
    **options
        The cleaning and file options of `fitline.fit`.

    Returns
    -------
    WorkedLine

    Examples
    --------
    >>> from fitline.teaching import worked_line
    >>> worked = worked_line([1, 2, 3, 4, 5], [2, 4, 5, 4, 5])
    >>> worked.sums["xy"], worked.slope, worked.intercept
    (66.0, 0.6, 2.2)
    """
    points = Points.of(study_of(x, y, options, own=()))
    state, n, centred = points.fit.state, points.n, points.centred_sums
    intercept, slope = state.coef.tolist()
    origins = _origin(points, 0), _origin(points, 1)
    x_mean, y_mean = points.means[0] - Fraction(origins[0]), points.means[1] - Fraction(origins[1])
    sums = {
        "x": n * x_mean,
        "y": n * y_mean,
        "xx": centred["xx"] + n * x_mean * x_mean,
        "yy": centred["yy"] + n * y_mean * y_mean,
        "xy": centred["xy"] + n * x_mean * y_mean,
    }
    x_sd, y_sd = (points.spread(column) * math.sqrt(n / (n - 1)) for column in (0, 1))
    r = math.nan if state.goodness.constant_response else slope * x_sd / y_sd
    warn_about(state.record.notes)
    return WorkedLine(
        slope=slope,
        intercept=intercept,
        x_name=points.names[0],
        y_name=points.names[1],
        x=points.ends[0],
        y=points.ends[1],
        n=n,
        x_origin=origins[0],
        y_origin=origins[1],
        x_is_date=points.is_date(0),
        y_is_date=points.is_date(1),
        sums={name: float(total) for name, total in sums.items()},
        centred_sums={name: float(total) for name, total in centred.items()},
        x_mean=float(points.means[0]),
        y_mean=float(points.means[1]),
        x_sd=x_sd,
        y_sd=y_sd,
        r=math.copysign(1, r) if abs(r) > 1 else r,
        exact=Model(state),
        _notes=notes_of(points.fit),
    )


def _origin(points: Points, column: int) -> float:
    """A round number at or just below the smallest value, where one is called for."""
    least, spread = points.least[column], points.spread(column)
    if points.is_date(column):
        return float(math.floor(least))
    if not 0 < _FAR * spread < abs(points.means[column]):
        return 0.0
    unit = Fraction(10) ** math.floor(math.log10(spread))
    return float(Fraction(repr(float(least))) // unit * unit)
