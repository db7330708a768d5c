"""Options that several commands share, each declared once under its Python name."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from fitline.cli.terminal import progress
from fitline.errors import FitlineError
from fitline.wording import quoted

if TYPE_CHECKING:
    from fitline.sources import Source

Command = TypeVar("Command", bound=Callable[..., None])
Group = Mapping[str, tuple[Any, str, str]]
"""For each option: its type, the placeholder for its value, and its help."""

Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA", help="A CSV, TSV, xlsx or Parquet file, a glob, or - for stdin."
    ),
]
Formula = Annotated[
    str, typer.Argument(metavar="FORMULA", help='Such as "y ~ a + b", or "y ~ ." for all columns.')
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

WEIGHTS: Group = {"weights": (str, "COLUMN", "Weight rows by this column of inverse variances.")}
LEVEL: Group = {"level": (float, "SHARE", "The level of the intervals; 0.95 by default.")}
INFERENCE: Group = {
    **LEVEL,
    "cov": (str, "KIND", "Robust standard errors: HC0, HC1, HC2, HC3, or HAC for time series."),
    "lags": (int, "N", "The lags of HAC errors."),
    "cluster": (str, "COLUMN", "Cluster the standard errors by this column."),
}
CLEANING: Group = {
    "drop": (list[str], "COLUMN", "Leave out a column. May be repeated."),
    "labels": (list[str], "NAMES", 'Name codes, as in "origin=1:American,2:European".'),
    "label_case": (str, "HOW", "Labels that differ only in letter case: merge or keep."),
    "impute": (str, "HOW", "Fill missing predictors: median, mean or most_frequent."),
    "outliers": (str, "iqr", "Leave out rows beyond the 1.5 IQR fences of a numeric predictor."),
    "outlier_columns": (list[str], "COLUMN", "Seek outliers only here. May be repeated."),
}
SCALE: Group = {"scale": (str, "HOW", "Scale the predictors: minmax or standard.")}
SEED: Group = {"seed": (int, "N", "The seed that shuffles the rows; 0 by default.")}
TESTING: Group = {
    "test_size": (float, "SHARE", "Hold out this share of rows and score on them."),
    **SEED,
}
READING: Group = {
    "sheet": (str, "NAME", "The sheet of a workbook, by name or number."),
    "separator": (str, "MARK", 'What divides the columns: one character, "tab" or "space".'),
    "decimal": (str, "MARK", 'The decimal mark: "." or ",".'),
    "date_order": (str, "ORDER", "Whether 03/04/2026 is dmy or mdy."),
    "header": (int, "LINE", "The line with the column names; 0 for none."),
    "duplicates": (str, "rename", "Tell columns of the same name apart as x, x_2..."),
    "totals": (str, "HOW", "A last row that looks like totals: keep or drop."),
    "scheduler": (str, "ADDRESS", "Run on this Dask cluster, as in tcp://127.0.0.1:8786."),
}
DEGREE: Group = {"degree": (str, "N", "Fit a polynomial of this degree; auto chooses it.")}
PENALTY: Group = {
    "l1_ratio": (float, "SHARE", "The lasso's share of an elastic net; 0.5 by default."),
    "scale": (
        str,
        "HOW",
        "Scale the predictors: minmax, standard or none. A penalty acts on standard by default.",
    ),
}
METHOD: Group = {
    "method": (str, "NAME", "ols (the default), ridge, lasso, elasticnet or huber."),
    "alpha": (float, "SIZE", "The penalty, as in scikit-learn; cross-validated by default."),
    **PENALTY,
}
FOLDS: Group = {
    "folds": (str, "N", "Cross-validate in N folds (10 by default), or loo for leave-one-out."),
    "split": (str, "HOW", "Folds: shuffled (the default), consecutive, or time for row order."),
    "groups": (str, "COLUMN", "Keep rows that share a value of this column in one fold."),
    "time": (str, "COLUMN", "Test each fold on a model of the rows before it in this column."),
}
FITTING = (WEIGHTS, INFERENCE, CLEANING, DEGREE, METHOD, TESTING, FOLDS, READING)


def with_options(*groups: Group) -> Callable[[Command], Command]:
    """Show Typer a signature in which a command's `**options` are these groups' options."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command, eval_str=True)
        own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        shared = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[
                    kind | None,
                    typer.Option(f"--{name.replace('_', '-')}", metavar=value, help=text),
                ],
            )
            for group in groups
            for name, (kind, value, text) in group.items()
        ]
        parameters = [*own, *shared]
        command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in parameters}
        return command

    return decorate


@contextmanager
def opened(
    data: str, options: dict[str, Any], hint: Mapping[str, str] | None = None
) -> Iterator[tuple[Source, dict[str, Any]]]:
    """Open the table with a progress bar; yield it with the other options, as Python has them."""
    from fitline.reading.options import ReadOptions
    from fitline.sources import open_source

    given = {name: value for name, value in options.items() if value not in (None, [])}
    reading = ReadOptions(**{name: given.pop(name) for name in READING if name in given})
    if "labels" in given:
        given["labels"] = dict(map(_code_names, given["labels"]))
    if given.get("test_size", 0) > 1 and given["test_size"].is_integer():
        given["test_size"] = int(given["test_size"])
    for name in given.keys() & {"degree", "folds"}:
        with suppress(ValueError):
            given[name] = int(given[name])
    source = open_source(data, reading, hint)
    with progress() as source.on_progress:
        yield source, given


def _code_names(text: str) -> tuple[str, dict[str, str]]:
    column, _, listed = text.partition("=")
    pairs = [pair.partition(":") for pair in listed.split(",")]
    if not all(code.strip() and name.strip() for code, _, name in pairs):
        raise FitlineError(
            f'Cannot read --labels {quoted(text)}. Write it as "origin=1:American,2:European".'
        )
    return column, {code: name for code, _, name in pairs}
