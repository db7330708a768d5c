"""Checks of the estimators' parameters, against scikit-learn's own constraints."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from numbers import Number, Real
from operator import attrgetter
from typing import Any

import numpy as np

from fitline.numerics.types import Floats
from fitline.problem.arrays.validation import refusing
from fitline.text.errors import FitlineError

_SCALARS = (str, int, float, Number)
_MOST_REMEMBERED = 1024
_accepted: set[tuple[Any, ...]] = set()


def check_parameters(estimator: Any) -> None:
    """Refuse what the scikit-learn class that the estimator extends would refuse.

    Its check takes a quarter as long as a small fit, so settings that passed are remembered.
    It judges a scalar by its type and value, and anything else by its type alone.
    """
    kind: Any = type(estimator)
    values = _parameter_getter(kind)(estimator)
    settings = (kind, *[(type(v), v) if isinstance(v, _SCALARS) else type(v) for v in values])
    if settings in _accepted:
        return
    with refusing():
        estimator._validate_params()
    if len(_accepted) >= _MOST_REMEMBERED:
        _accepted.clear()
    _accepted.add(settings)


@cache
def _parameter_getter(kind: Any) -> Callable[[Any], tuple[Any, ...]]:
    return attrgetter(*kind._parameter_constraints)


def checked_alphas(name: str, alphas: Any) -> Floats:
    """One penalty or several, as an array. The constraints do not look inside a sequence."""
    listed = np.ravel(np.asarray(alphas, dtype=object)).tolist()
    if not listed:
        raise FitlineError(f"{name} is empty. Give at least one number.")
    for alpha in listed:
        is_number = isinstance(alpha, float | Real) and not isinstance(alpha, bool)
        if not (is_number and 0 <= float(alpha) < math.inf):
            raise FitlineError(f"{name} must be a finite number from 0, not {alpha!r}.")
    return np.array(listed, dtype=np.float64)
