"""The commands that choose a model."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from fitline.cli.commands import command, run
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
    SPLITS,
    TESTING,
    WEIGHTS,
)


@command(JSON, FOLDS, SEED, DEGREE, METHOD, WEIGHTS, CLEANING, READING)
def cross_validate(data: str, formula: str, **options: Any) -> None:
    """Score a model on rows that it was not fitted to.

    \b
    Examples:
      fitline cross-validate cars.csv "mpg ~ ." --impute median
      fitline cross-validate cars.csv "mpg ~ weight + year" --folds loo
      fitline cross-validate cars.csv "mpg ~ weight" --time year --folds 5 --json
    """
    from fitline.selection import cross_validation

    run(cross_validation.cross_validate, formula, data, **options)


@command(
    {"max_degree": (int, "N", "The highest degree; 15 by default.")},
    JSON,
    FOLDS,
    TESTING,
    WEIGHTS,
    CLEANING,
    READING,
)
def degrees(data: str, formula: str, **options: Any) -> None:
    """Line or curve? Cross-validate each polynomial degree.

    \b
    Examples:
      fitline degrees cars.csv "mpg ~ horsepower"
      fitline degrees cars.csv "mpg ~ weight + year" --max-degree 4 --json
    """
    from fitline.selection.degrees import sweep_degrees

    run(sweep_degrees, formula, data, **options)


@command(
    {"method": (str, "auto", "Find a model among each formula's columns.")},
    JSON,
    FOLDS,
    SEED,
    WEIGHTS,
    CLEANING,
    READING,
)
def compare(data: str, formulas: tuple[str, ...], **options: Any) -> None:
    """Compare formulas on the same rows.

    \b
    Examples:
      fitline compare cars.csv "mpg ~ weight" "mpg ~ weight + year" "mpg ~ ."
      fitline compare cars.csv mpg "mpg ~ ."
    """
    from fitline.selection import comparison

    run(comparison.compare, formulas, data, **options)


@command(
    {
        "criterion": (str, "NAME", "bic, or aic to keep more terms."),
        "max_terms": (int, "N", "Stop after this many terms."),
        "save": (Path, "FILE", "Save the model, for fitline predict."),
    },
    JSON,
    DEGREE,
    TESTING,
    SPLITS,
    WEIGHTS,
    INFERENCE,
    CLEANING,
    SCALE,
    READING,
)
def select(data: str, formula: str, **options: Any) -> None:
    """Choose predictors by forward selection.

    \b
    Examples:
      fitline select cars.csv "mpg ~ ."
      fitline select cars.csv "mpg ~ ." --degree 2 --test-size 0.2 --save model.json
    """
    from fitline.selection.forward import forward_select

    run(forward_select, formula, data, **options)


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
def path(data: str, formula: str, **options: Any) -> None:
    """Cross-validate a penalty at each strength.

    \b
    Examples:
      fitline path cars.csv "mpg ~ ."
      fitline path cars.csv "mpg ~ ." --method ridge --alphas 0.1,1,10 --json
    """
    from fitline.selection.penalties import penalty_path

    run(penalty_path, formula, data, **options)
