"""`fitline.line`: a line or a polynomial through two plain sequences."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitline.data.blocks import Kind
from fitline.data.sources import open_sequences
from fitline.data.tables import is_pandas
from fitline.design.cleaning import label_counts
from fitline.fitting import fit_study
from fitline.model.model import Model
from fitline.model.options import FitOptions, read_options
from fitline.model.prediction import Ask, predictions
from fitline.model.study import Study
from fitline.text.errors import FitlineError, FitlineWarning, warn_about
from fitline.text.wording import count

_ASKED = ("level", "transformed", "mean", "weights")


@dataclass(frozen=True, eq=False, repr=False)
class Line(Model):
    """A `Model` of `y` on powers of `x`, which also predicts from plain numbers."""

    @property
    def intercept(self) -> float:
        """The fitted value at x = 0."""
        return self.coef.get("Intercept", 0.0)

    @property
    def slope(self) -> float:
        """The change in y for one unit of x."""
        if len(self._state.design.request.terms) > 1:
            raise FitlineError("A curve has no single slope. See coef or equation.")
        return self.coef["x"]

    def predict(self, data: Any, interval: str | None = None, **options: Any) -> Any:
        """Predict y.

        Parameters
        ----------
        data : number, sequence of numbers, or a table with a column `x`
        interval, **options
            As in `Model.predict`.

        Returns
        -------
        float, ndarray or DataFrame
            A number for a number and an array for a sequence; a reason to doubt them is then a
            `FitlineWarning`. With an interval or a table, the table of `Model.predict`.
        """
        reading = read_options(options, beside=("interval", *_ASKED))
        if is_table(data):
            return super().predict(data, interval, **options)
        single = np.ndim(data) == 0
        table = {"x": [data] if single else as_column(data)}
        if interval is not None:
            return super().predict(table, interval, **{"totals": "keep", **options})
        source = open_sequences(table, reading, self._state.hint)
        ask = Ask.of(self._state, **{name: options[name] for name in _ASKED if name in options})
        blocks = list(predictions(self._state, source, ask))
        values = np.concatenate([block.values["prediction"] for block in blocks])
        if doubted := sum(int(np.count_nonzero(block.notes.codes)) for block in blocks):
            reasons = "; ".join(
                dict.fromkeys(t for b in blocks for t in label_counts(b.notes) if t)
            )
            where = "" if single else f"In {count(doubted, 'row')}, "
            warnings.warn(f"{where}{reasons}.", FitlineWarning, stacklevel=2)
        return float(values[0]) if single else values


def line(
    x: Any,
    y: Any,
    degree: int | str = 1,
    *,
    intercept: bool = True,
    weights: Any = None,
    **options: Any,
) -> Line:
    """Fit a line, or a polynomial, through points.

    Parameters
    ----------
    x, y : sequences of numbers
        x may also hold dates.
    degree : int or "auto", default 1
        "auto" takes the degree that `fitline.sweep_degrees` recommends.
    intercept : bool, default True
        False makes the line pass through the origin.
    weights : sequence of numbers, optional
        Inverse variances.
    **options
        As in `fitline.fit`.

    Returns
    -------
    Line

    Examples
    --------
    >>> import fitline
    >>> line = fitline.line([1, 2, 3, 4, 5], [2, 4, 5, 4, 5])
    >>> line.slope, line.intercept, round(line.predict(3.5), 6)
    (0.6, 2.2, 4.3)
    """
    highest = FitOptions(degree=degree).degree
    powers = [f"x^{k}" for k in range(2, highest + 1)] if isinstance(highest, int) else []
    options["degree"] = "auto" if isinstance(highest, str) else None
    formula = " + ".join(["y ~ x" if intercept else "y ~ 0 + x", *powers])
    table = {"x": as_column(x), "y": as_column(y)}
    if weights is not None:
        table["weights"], options["weights"] = as_column(weights), "weights"
    checked = FitOptions.of(options)
    source = open_sequences(table, checked.reading)
    if source.kinds["x"] == Kind.LABEL:
        raise FitlineError("x holds text, and a line needs numbers. For categories, use fit().")
    state = Study.run(formula, source, checked, fit_study).state
    warn_about(state.record.notes)
    return Line(state)


def is_table(data: object) -> bool:
    """Whether new rows come with their columns' names, and not as plain values."""
    if isinstance(data, Mapping) or hasattr(data, "columns"):
        return True
    return isinstance(data, str | os.PathLike) and os.path.isfile(data)


def as_column(values: Any) -> Any:
    """Accept the single column that scikit-learn has taught people to pass."""
    if len(getattr(values, "shape", ())) == 2 and values.shape[1] == 1:
        return values.iloc[:, 0] if is_pandas(values) else values[:, 0]
    return values
