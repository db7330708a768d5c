"""Linear regression from a messy table to a model you can trust."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from fitline.errors import FitlineError, FitlineWarning

if TYPE_CHECKING:
    from fitline.estimators.least_squares import LinearRegression as LinearRegression
    from fitline.fitting import fit as fit
    from fitline.lines import Line as Line
    from fitline.lines import line as line
    from fitline.model.model import Model as Model
    from fitline.model.model import load as load

__version__ = "0.1.0"

# Each name is imported on first use: scikit-learn alone takes longer to load than most fits.
_HOMES = {
    "Analysis": "analysis",
    "ElasticNet": "estimators.penalized",
    "GradientDescentRegressor": "estimators.gradient_descent",
    "Lasso": "estimators.penalized",
    "LassoCV": "estimators.penalized_cv",
    "Line": "lines",
    "PolynomialRegression": "estimators.polynomial",
    "Ridge": "estimators.penalized",
    "RidgeCV": "estimators.penalized_cv",
    "analyze": "analysis",
    "clean": "cleaning",
    "compare": "selection.comparison",
    "cross_validate": "selection.cross_validation",
    "explore": "exploration",
    "f_test": "diagnostics.nested",
    "forward_select": "selection.forward",
    "penalty_path": "selection.penalties",
    "sweep_degrees": "selection.degrees",
    "LinearRegression": "estimators.least_squares",
    "Model": "model.model",
    "fit": "fitting",
    "line": "lines",
    "load": "model.model",
}
__all__ = ["FitlineError", "FitlineWarning"]
__all__ += list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in ("plots", "teaching"):
        return importlib.import_module(f"fitline.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'fitline' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"fitline.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
