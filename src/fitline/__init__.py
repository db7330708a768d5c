"""Linear regression from a messy table to a model you can trust."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from fitline.text.errors import FitlineError, FitlineWarning

if TYPE_CHECKING:
    from fitline import plots as plots
    from fitline import teaching as teaching
    from fitline.analysis import Analysis as Analysis
    from fitline.analysis import analyze as analyze
    from fitline.cleaning import clean as clean
    from fitline.estimators.auto import AutoRegression as AutoRegression
    from fitline.estimators.gradient_descent import (
        GradientDescentRegressor as GradientDescentRegressor,
    )
    from fitline.estimators.lasso_cv import LassoCV as LassoCV
    from fitline.estimators.least_squares import LinearRegression as LinearRegression
    from fitline.estimators.penalized import ElasticNet as ElasticNet
    from fitline.estimators.penalized import Lasso as Lasso
    from fitline.estimators.penalized import Ridge as Ridge
    from fitline.estimators.polynomial import PolynomialRegression as PolynomialRegression
    from fitline.estimators.quantile import QuantileRegressor as QuantileRegressor
    from fitline.estimators.ridge_cv import RidgeCV as RidgeCV
    from fitline.exploration import explore as explore
    from fitline.fitting import fit as fit
    from fitline.fitting.lines import Line as Line
    from fitline.fitting.lines import line as line
    from fitline.grouped import fit_by as fit_by
    from fitline.grouped.fits import Fits as Fits
    from fitline.loading import load as load
    from fitline.model.model import Model as Model
    from fitline.model.nested import f_test as f_test
    from fitline.papers import table as table
    from fitline.selection.comparison import compare as compare
    from fitline.selection.cross_validation import cross_validate as cross_validate
    from fitline.selection.degrees import sweep_degrees as sweep_degrees
    from fitline.selection.forward import forward_select as forward_select
    from fitline.selection.penalties import penalty_path as penalty_path

__version__ = "0.1.0"

# Each name is imported on first use: scikit-learn alone takes longer to load than most fits.
_HOMES = {
    "Analysis": "analysis",
    "AutoRegression": "estimators.auto",
    "ElasticNet": "estimators.penalized",
    "Fits": "grouped.fits",
    "GradientDescentRegressor": "estimators.gradient_descent",
    "Lasso": "estimators.penalized",
    "LassoCV": "estimators.lasso_cv",
    "Line": "fitting.lines",
    "LinearRegression": "estimators.least_squares",
    "Model": "model.model",
    "PolynomialRegression": "estimators.polynomial",
    "QuantileRegressor": "estimators.quantile",
    "Ridge": "estimators.penalized",
    "RidgeCV": "estimators.ridge_cv",
    "analyze": "analysis",
    "clean": "cleaning",
    "compare": "selection.comparison",
    "cross_validate": "selection.cross_validation",
    "explore": "exploration",
    "f_test": "model.nested",
    "fit": "fitting",
    "fit_by": "grouped",
    "forward_select": "selection.forward",
    "line": "fitting.lines",
    "load": "loading",
    "penalty_path": "selection.penalties",
    "sweep_degrees": "selection.degrees",
    "table": "papers",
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
