"""From sequences, a matrix, or a formula and a table, to the exact fit that a lesson explains."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fitline.blocks import Block, Floats, Kind
from fitline.design.encoder import Evaluation
from fitline.errors import OVERFLOW, FitlineError
from fitline.formula.syntax import Name, label, spell
from fitline.model.least_squares import Fit, fit_least_squares
from fitline.model.options import FitOptions, read_options
from fitline.model.study import Study, open_table
from fitline.numerics.moments import Moments, moments_of
from fitline.numerics.parallel import single_threaded_blas
from fitline.numerics.rows import Origin, Rows
from fitline.sources import open_sequences
from fitline.tables import is_pandas
from fitline.wording import listing, quoted

_CLEANING = ("drop", "labels", "label_case", "impute", "outliers", "outlier_columns")
_KEPT_AT_EACH_END = 50_000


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
        return fit_least_squares(study, study.train())


def notes_of(fit: Fit) -> list[str]:
    """The notes on the rows and the units; the lessons show no standard errors and no R²."""
    notes = fit.state.record.notes
    return [n.text for n in notes if n.changes_fit or n.text.startswith("Dates")]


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


class _Gathered(NamedTuple):
    moments: Moments
    ends: Floats
    least: Floats


@dataclass(frozen=True)
class Points:
    """The points of a straight-line fit, summed. Pairs and 2 × 2 tables are in the order x, y.

    `means` and `scatter` (sums of products about the means) are fractions, so that moving them to
    another origin loses nothing. `ends` holds every point, or just the first and last of very many.
    """

    fit: Fit
    names: tuple[str, str]
    read: Callable[[Block], tuple[Floats, Floats]]
    n: int
    means: tuple[Fraction, Fraction]
    scatter: list[list[Fraction]]
    least: Floats
    ends: Floats

    @classmethod
    def of(cls, study: Study) -> Points:
        request = study.binding.request
        if request.categories or not request.intercept or _width(study) != 2:
            raise FitlineError(
                f"This needs a straight line with one numeric predictor and an intercept, such as "
                f'"y ~ x", not {quoted(request.text())}. For more, use gradient descent or fit.'
            )
        fit = exact_fit(study)
        design, dataset = fit.state.design, fit.training.dataset
        names = design.names[1], label(request.response)
        if np.isnan(fit.state.coef).any():
            raise FitlineError(
                f"{quoted(names[0])} is the same in every row, so no slope can be found. A line "
                "needs at least two different values."
            )
        powers = design.coefficients[1].slot.powers
        read = partial(_pair, design.encoder.learned, powers, request.response)
        with np.errstate(all="ignore"):
            sample = np.column_stack(read(dataset.sample))
        shift = Origin.of_sample(sample, shifted=True).shift
        moments, ends, least = dataset.reduce(partial(_gather, read, shift), _merge)
        if not moments.is_finite():
            raise FitlineError(OVERFLOW)
        varies = [True, not fit.state.goodness.constant_response]
        if tiny := [names[i] for i in (0, 1) if varies[i] and moments.dense[1 + i, 1 + i] < 1e-280]:
            raise FitlineError(
                f"The values of {listing(tiny)} are too small to square. Change the units."
            )
        n, (totals, *products) = moments.count, [[*map(Fraction, r[1:])] for r in moments.dense]
        scatter = [[products[i][j] - totals[i] * totals[j] / n for j in (0, 1)] for i in (0, 1)]
        x_mean, y_mean = (Fraction(shift[i]) + totals[i] / n for i in (0, 1))
        return cls(fit, names, read, n, (x_mean, y_mean), scatter, least, ends)

    def spread(self, column: int) -> float:
        """The root mean square distance of x (0) or y (1) from its mean."""
        return math.sqrt(max(self.scatter[column][column], Fraction(0)) / self.n)

    def is_date(self, column: int) -> bool:
        return self.fit.study.source.kinds.get(self.names[column]) == Kind.DATE


def _width(study: Study) -> int:
    return sum(part.width({}) for part in study.binding.request.parts)


def _pair(learned: Any, powers: Any, response: Any, block: Block) -> tuple[Floats, Floats]:
    evaluation = Evaluation(block, learned)
    first, *rest = (
        evaluation.variable(v) ** k if k > 1 else evaluation.variable(v) for v, k in powers
    )
    return math.prod(rest, start=first), evaluation.variable(response)


def _gather(
    read: Callable[[Block], tuple[Floats, Floats]], shift: Floats, block: Block
) -> _Gathered:
    with np.errstate(all="ignore"):
        pair = read(block)
    least = np.array([values.min(initial=np.inf) for values in pair])
    ends = np.stack([_ends(values) for values in pair])
    return _Gathered(moments_of(Rows(pair, Origin(shift))), ends, least)


def _merge(left: _Gathered, right: _Gathered) -> _Gathered:
    ends = _ends(np.concatenate([left.ends, right.ends], axis=1))
    return _Gathered(left.moments + right.moments, ends, np.minimum(left.least, right.least))


def _ends(values: Floats) -> Floats:
    if values.shape[-1] <= 2 * _KEPT_AT_EACH_END:
        return values
    first, last = values[..., :_KEPT_AT_EACH_END], values[..., -_KEPT_AT_EACH_END:]
    return np.concatenate([first, last], axis=-1)
