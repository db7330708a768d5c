"""From sequences, a matrix, or a formula and a table, to the exact fit that a lesson explains.

No other lesson module looks inside a fit's design or its rows.
"""

from __future__ import annotations

import math
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fitline.data.blocks import Block, Kind
from fitline.data.sources import open_sequences
from fitline.data.tables import is_pandas
from fitline.design.encoder import Evaluation
from fitline.design.formula.syntax import Name, label, spell
from fitline.model.fit import Fit, fit_as_asked
from fitline.model.options import FitOptions, read_options
from fitline.model.study import Study, open_table
from fitline.numerics.merging import both_ends
from fitline.numerics.parallel import single_threaded_blas
from fitline.numerics.types import Floats
from fitline.problem.landscape import Regression, check_width
from fitline.text.errors import OVERFLOW, FitlineError, Note
from fitline.text.wording import listing, quoted

_CLEANING = ("drop", "labels", "label_case", "impute", "outliers", "outlier_columns")
_KEPT_AT_EACH_END = 50_000
Reader = Callable[[Block], tuple[Floats, Floats]]


def study_of(x: Any, y: Any, options: Mapping[str, Any], own: Sequence[str]) -> Study:
    """`own` names the caller's other options, so that a misspelt one gets the right hint."""
    reading = read_options(options, beside=[*own, *_CLEANING])
    if isinstance(x, str):
        return Study.of(x, *open_table(y, FitOptions.of(options)), is_pandas(y))
    if isinstance(y, str | os.PathLike | Mapping):
        raise FitlineError('Give x and y as sequences, or a formula such as "y ~ x" and a table.')
    predictors, responses = _columns(x, "x"), _columns(y, "y")
    if len(responses) != 1:
        raise FitlineError(f"y must be one column, not {len(responses)}.")
    response = "y"
    while response in predictors:
        response += "_"
    source = open_sequences({**predictors, response: responses.popitem()[1]}, reading)
    for name in predictors:
        if source.kinds.get(name) == Kind.LABEL:
            raise FitlineError(
                f"{quoted(name)} holds text where numbers are needed. For categories, give a "
                "formula and a table."
            )
    return Study.of(f"{spell(Name(response))} ~ .", source, FitOptions.of(options), False)


def exact_fit(study: Study) -> Fit:
    with single_threaded_blas:
        return fit_as_asked(study)


def notes_of(fit: Fit) -> list[Note]:
    """The notes on the rows and the units; the lessons show no standard errors and no R²."""
    notes = fit.state.record.notes
    return [note for note in notes if note.kind not in ("remark", "caution")]


def response_of(fit: Fit) -> str:
    return label(fit.state.design.request.response)


def regression_of(fit: Fit) -> tuple[list[str], Regression]:
    """The terms that the data identify, and the problem of finding their coefficients."""
    kept = np.flatnonzero(~np.isnan(fit.state.coef))
    if not len(kept):
        raise FitlineError("Every column is zero, so there is no coefficient to find.")
    check_width(len(kept))
    assert fit.solution.projection is not None
    names = [fit.state.design.names[index] for index in kept]
    return names, Regression.of_projection(fit.solution.projection)


def _columns(values: Any, name: str) -> dict[str, Any]:
    if isinstance(values, Mapping):
        return dict(values)
    if isinstance(values, list | tuple) and values and np.ndim(values[0]) == 1:
        if len({np.size(row) for row in values}) > 1:
            raise FitlineError(f"The rows of {name} differ in length.")
        columns: list[Any] = [list(column) for column in zip(*values, strict=True)]
    elif hasattr(values, "columns"):
        if len(set(values.columns)) < len(values.columns):
            raise FitlineError(f"Two columns of {name} have the same name. Rename one.")
        return {str(column): values[column] for column in values.columns}
    elif isinstance(values, np.ndarray) and values.ndim == 2:
        columns = list(values.T)
    else:
        columns = [values]
    if len(columns) == 1:
        return {name: columns[0]}
    return {f"{name}{place}": column for place, column in enumerate(columns, start=1)}


class _Sums(NamedTuple):
    """`products` is the 3 × 3 table of the sums of products of 1, x and y, each less a shift."""

    products: Floats
    ends: Floats
    least: Floats


@dataclass(frozen=True)
class Points:
    """The points of a straight-line fit, summed. Pairs are in the order x, y.

    `means` and `centred_sums` (of products about the means) are fractions, so that moving them to
    another origin loses nothing. `ends` holds every point, or just the first and last of very many.
    """

    fit: Fit
    names: tuple[str, str]
    read: Reader
    n: int
    means: tuple[Fraction, Fraction]
    centred_sums: dict[str, Fraction]
    least: Floats
    ends: Floats

    @classmethod
    def of(cls, study: Study) -> Points:
        request = study.binding.request
        if request.labelled or request.offsets or not request.intercept or _width(study) != 2:
            raise FitlineError(
                f"This needs a straight line with one numeric predictor and an intercept, such as "
                f'"y ~ x", not {quoted(request.text())}. For more, use gradient descent or fit.'
            )
        fit = exact_fit(study)
        design, dataset = fit.state.design, fit.problem.dataset
        names = design.names[1], response_of(fit)
        if np.isnan(fit.state.coef).any():
            raise FitlineError(
                f"{quoted(names[0])} is the same in every row, so no slope can be found. A line "
                "needs at least two different values."
            )
        powers = design.coefficients[1].slot.powers
        read = partial(_read_points, design.learned, powers, request.response)
        # Sums about a typical point keep their digits, however far the points are from zero.
        with np.errstate(all="ignore"):
            shift = [float(np.sort(values)[len(values) // 2]) for values in read(dataset.sample)]
        products, ends, least = dataset.reduce(partial(_sum_block, read, shift), _merge)
        if not np.isfinite(products).all():
            raise FitlineError(OVERFLOW)
        varies = [True, not fit.state.goodness.constant_response]
        if tiny := [names[i] for i in (0, 1) if varies[i] and products[1 + i, 1 + i] < 1e-280]:
            raise FitlineError(
                f"The values of {listing(tiny)} are too small to square. Change the units."
            )
        n = int(products[0, 0])
        sum_x, sum_y = Fraction(products[0, 1]), Fraction(products[0, 2])
        means = Fraction(shift[0]) + sum_x / n, Fraction(shift[1]) + sum_y / n
        centred_sums = {
            "xx": Fraction(products[1, 1]) - sum_x * sum_x / n,
            "yy": Fraction(products[2, 2]) - sum_y * sum_y / n,
            "xy": Fraction(products[1, 2]) - sum_x * sum_y / n,
        }
        return cls(fit, names, read, n, means, centred_sums, least, ends)

    def total(self, function: Callable[[Floats, Floats], Floats]) -> Floats:
        """Add up a function of x and y over the blocks of points."""
        read = self.read  # A worker must not be sent `self`, which holds the source.

        def on_block(block: Block) -> Floats:
            with np.errstate(all="ignore"):
                return function(*read(block))

        return self.fit.problem.dataset.reduce(on_block, operator.add)

    def spread(self, column: int) -> float:
        """The root mean square distance of x (0) or y (1) from its mean."""
        squares = self.centred_sums[("xx", "yy")[column]]
        return math.sqrt(max(squares, Fraction(0)) / self.n)

    def is_date(self, column: int) -> bool:
        return self.fit.study.source.kinds.get(self.names[column]) == Kind.DATE


def _width(study: Study) -> int:
    return sum(part.width({}) for part in study.binding.request.parts)


def _read_points(learned: Any, powers: Any, response: Any, block: Block) -> tuple[Floats, Floats]:
    """x may be a product of powers, as in `y ~ a:b`."""
    evaluation = Evaluation(block, learned)
    x = np.prod([evaluation.variable(name) ** power for name, power in powers], axis=0)
    return x, evaluation.variable(response)


def _sum_block(read: Reader, shift: list[float], block: Block) -> _Sums:
    with np.errstate(all="ignore"):
        x, y = read(block)
        columns = np.stack([np.ones(len(x)), x - shift[0], y - shift[1]])
        least = np.array([x.min(initial=np.inf), y.min(initial=np.inf)])
        ends = np.stack([both_ends(values, _KEPT_AT_EACH_END) for values in (x, y)])
        return _Sums(columns @ columns.T, ends, least)


def _merge(left: _Sums, right: _Sums) -> _Sums:
    ends = both_ends(np.concatenate([left.ends, right.ends], axis=1), _KEPT_AT_EACH_END)
    with np.errstate(all="ignore"):
        return _Sums(left.products + right.products, ends, np.minimum(left.least, right.least))
