"""A model of one numeric predictor, seen as one degree among the polynomials in it."""

from __future__ import annotations

from dataclasses import replace

from fitline.design.formula.syntax import Name, Node, Relation, function_of, walk
from fitline.design.request import Request
from fitline.design.transforms.base import BasisColumn
from fitline.design.transforms.calendar import CALENDAR
from fitline.model.fit import Fit
from fitline.model.state import State
from fitline.selection.degrees import DegreeSweep, sweep_study
from fitline.text.errors import FitlineError

_OTHER_SHAPES = ("pmax", "pmin", "sin", "cos", "cut", *CALENDAR)


def sweep_of(fit: Fit) -> DegreeSweep | None:
    """Least squares at each degree, on the model's own rows; None if they are too few."""
    if isinstance(fit.selection, DegreeSweep):
        return fit.selection
    request = fit.state.design.request
    base = base_of(request)
    try:
        return sweep_study(fit.study.asking(replace(request, terms=((base,),), intercept=True)))
    except FitlineError:
        return None


def base_of(request: Request) -> Node:
    """What the powers are of: the column, or the one function of it that the formula holds."""
    variables = {v.argument if isinstance(v, BasisColumn) else v for v in request.variables}
    return variables.pop() if len(variables) == 1 else Name(request.predictor_columns[0])


def is_polynomial(state: State) -> bool:
    """A spline, a step, a hinge or a wave is no degree among the polynomials."""
    request = state.design.request
    if request.categories or request.offsets:
        return False
    if any(isinstance(v, BasisColumn) and v.degree is None for v in request.variables):
        return False
    nodes = [node for factor in request.factors for node in walk(factor)]
    return not any(isinstance(n, Relation) or function_of(n) in _OTHER_SHAPES for n in nodes)


def degree_of(state: State) -> int:
    return max(
        (variable.degree or 1) * power if isinstance(variable, BasisColumn) else power
        for coefficient in state.design.coefficients
        for variable, power in coefficient.slot.powers
    )
