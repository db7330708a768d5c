"""The commands that choose a model."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from fitline.cli.commands import command, opened
from fitline.cli.options import (
    CLEANING,
    DEGREE,
    FOLDS,
    INFERENCE,
    JSON,
    METHOD,
    PENALTY,
    READING,
    SCALE,
    SEED,
    TESTING,
    WEIGHTS,
)
from fitline.cli.terminal import show, show_json, tell_notes
from fitline.data.output import check_output

if TYPE_CHECKING:
    from fitline.selection.results import Result


@command(JSON, FOLDS, SEED, DEGREE, METHOD, WEIGHTS, CLEANING, READING)
def cross_validate(data: str, formula: str, *, json: bool = False, **options: Any) -> None:
    """Score a model on rows that it was not fitted to.

    \b
    Examples:
      fitline cross-validate cars.csv "mpg ~ ." --impute median
      fitline cross-validate cars.csv "mpg ~ weight + year" --folds loo
      fitline cross-validate cars.csv "mpg ~ weight" --time year --folds 5 --json
    """
    from fitline.selection import cross_validation

    with opened(data, options) as (source, keywords):
        result = cross_validation.cross_validate(formula, source, **keywords)
    _show(result, json)


@command(
    {
        "max_degree": (int, "N", "The highest degree; 15 by default."),
    },
    JSON,
    FOLDS,
    TESTING,
    WEIGHTS,
    CLEANING,
    READING,
)
def degrees(
    data: str, formula: str, *, max_degree: int | None = None, json: bool = False, **options: Any
) -> None:
    """Line or curve? Cross-validate each polynomial degree.

    \b
    Examples:
      fitline degrees cars.csv "mpg ~ horsepower"
      fitline degrees cars.csv "mpg ~ weight + year" --max-degree 4 --json
    """
    from fitline.selection.degrees import sweep_degrees

    with opened(data, options) as (source, keywords):
        result = sweep_degrees(formula, source, max_degree=max_degree, **keywords)
    _show(result, json)


@command(JSON, FOLDS, SEED, WEIGHTS, CLEANING, READING)
def compare(data: str, formulas: tuple[str, ...], *, json: bool = False, **options: Any) -> None:
    """Compare formulas on the same rows.

    \b
    Examples:
      fitline compare cars.csv "mpg ~ weight" "mpg ~ weight + year" "mpg ~ ."
    """
    from fitline.selection import comparison

    with opened(data, options) as (source, keywords):
        result = comparison.compare(formulas, source, **keywords)
    _show(result, json)


@command(
    {
        "criterion": (str, "NAME", "bic, or aic to keep more terms."),
        "max_terms": (int, "N", "Stop after this many terms."),
        "save": (Path, "FILE", "Save the model, for fitline predict."),
    },
    JSON,
    DEGREE,
    TESTING,
    WEIGHTS,
    INFERENCE,
    CLEANING,
    SCALE,
    READING,
)
def select(
    data: str,
    formula: str,
    *,
    criterion: str = "bic",
    max_terms: int | None = None,
    save: Path | None = None,
    json: bool = False,
    **options: Any,
) -> None:
    """Choose predictors by forward selection.

    \b
    Examples:
      fitline select cars.csv "mpg ~ ."
      fitline select cars.csv "mpg ~ ." --degree 2 --test-size 0.2 --save model.json
    """
    from fitline.selection.forward import forward_select

    if save is not None:
        check_output(save, data)
    with opened(data, options) as (source, keywords):
        result = forward_select(
            formula, source, criterion=criterion, max_terms=max_terms, **keywords
        )
    if save is not None:
        result.model.save(save)
    _show(result, json)


@command(
    {
        "method": (str, "NAME", "lasso, ridge or elasticnet."),
        "alphas": (str, "SIZES", "The penalties to try, as in 0.1,1,10."),
        "degree": (int, "N", "Fit a polynomial of this degree."),
    },
    JSON,
    PENALTY,
    FOLDS,
    TESTING,
    WEIGHTS,
    CLEANING,
    READING,
)
def path(
    data: str,
    formula: str,
    *,
    method: str = "lasso",
    alphas: str | None = None,
    degree: int | None = None,
    json: bool = False,
    **options: Any,
) -> None:
    """Cross-validate a penalty at each strength.

    \b
    Examples:
      fitline path cars.csv "mpg ~ ."
      fitline path cars.csv "mpg ~ ." --method ridge --alphas 0.1,1,10 --json
    """
    from fitline.selection.penalties import penalty_path

    listed = None if alphas is None else alphas.split(",")
    with opened(data, options) as (source, keywords):
        result = penalty_path(formula, source, method, alphas=listed, degree=degree, **keywords)
    _show(result, json)


def _show(result: Result, json: bool) -> None:
    if json:
        show_json(result.to_dict())
    else:
        show(result.body())
    tell_notes(result.notes)
