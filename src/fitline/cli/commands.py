"""Turning a function into a command, and running the library with the command's options."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fitline.cli.terminal import progress, show, show_json, tell_notes
from fitline.data.output import check_output
from fitline.text.errors import FitlineError
from fitline.text.wording import quoted

if TYPE_CHECKING:
    from fitline.data.sources import Source

Group = Mapping[str, tuple[Any, str, str]]
"""For each option: its type, the placeholder for its value, and its help."""

_ARGUMENTS = {
    "model": "MODEL is a file written by fit --save.",
    "models": "MODELS are files written by fit --save. NAME=FILE gives a column its name.",
    "data": "DATA is a CSV, TSV, xlsx or Parquet file, a glob, or - for standard input.",
    "formula": 'FORMULA is in quotes, such as "y ~ a + b", or "y ~ ." for all other columns. '
    "The response alone, y, finds the model.",
    "formulas": "FORMULAS are each in quotes, and have the same left side.",
}


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            if isinstance(error, click.NoSuchOption) and error.option_name == "--by":
                hint = "For one group's report or scores, give its rows alone."
                raise click.UsageError(f"Only fitline fit takes --by. {hint}", ctx) from None
            if "extra argument" not in error.message:
                raise
            hint = "Put a formula in quotes, and a glob too."
            raise click.UsageError(f"{error.message}. {hint}", ctx) from None


def command(*groups: Group) -> Callable[[Callable[..., None]], click.Command]:
    """The function's positional parameters are the arguments. It gets only the options given."""

    def decorate(function: Callable[..., None]) -> click.Command:
        own = inspect.signature(function).parameters
        arguments = [name for name in own if name in _ARGUMENTS]
        parameters: list[click.Parameter] = [
            click.Argument(
                [name],
                nargs=-1 if name in ("formulas", "models") else 1,
                required=own[name].default is inspect.Parameter.empty,
            )
            for name in arguments
        ]
        for name, (kind, placeholder, text) in (item for g in groups for item in g.items()):
            required = name in own and own[name].default is inspect.Parameter.empty
            parameters.append(_option(name, kind, placeholder, text, required))

        def callback(**given: Any) -> None:
            function(**{name: value for name, value in given.items() if value not in (None, ())})

        summary, _, details = inspect.cleandoc(function.__doc__ or "").partition("\n\n")
        return _Command(
            function.__name__.replace("_", "-"),
            callback=callback,
            params=parameters,
            help="\n\n".join([summary, " ".join(map(_ARGUMENTS.__getitem__, arguments)), details]),
            short_help=summary,
            no_args_is_help=True,
        )

    return decorate


def _option(name: str, kind: Any, placeholder: str, text: str, required: bool) -> click.Option:
    flag = f"--{name.replace('_', '-')}"
    if kind is bool:
        both = f"{flag}/--no-{flag[2:]}" if name == "checks" else flag
        return click.Option([both, name], is_flag=True, default=None, help=text)
    return click.Option(
        [flag, "-o", name] if name == "output" else [flag, name],
        type={Path: click.Path(path_type=Path), list[str]: str, list[int]: int}.get(kind, kind),
        multiple=kind in (list[str], list[int]),
        metavar=placeholder,
        help=text,
        required=required,
    )


def run(
    function: Callable[..., Any],
    formula: str | Sequence[str],
    data: str,
    *,
    json: bool = False,
    save: Path | None = None,
    **options: Any,
) -> Any:
    """The body of a command that calls `function(formula, data, **options)` and prints the result.

    `save` is where to write the result's model. The result is returned.
    """
    if save is not None:
        check_output(save, data)
    with opened(data, options) as (source, keywords):
        result = function(formula, source, **keywords)
    if save is not None:
        result.model.save(save)
    if json:
        show_json(result.to_dict())
    else:
        show(result.body())
    tell_notes(result.notes)
    return result


@contextmanager
def opened(
    data: str, options: dict[str, Any], hint: Mapping[str, str] | None = None
) -> Iterator[tuple[Source, dict[str, Any]]]:
    """Open the table with a progress bar; yield it with the other options, as Python has them."""
    from fitline.data.reading.options import ReadOptions
    from fitline.data.sources import open_source

    given = as_keywords(options)
    names = [field.name for field in fields(ReadOptions)]
    reading = ReadOptions(**{name: given.pop(name) for name in names if name in given})
    source = open_source(data, reading, hint)
    with progress() as source.on_progress:
        yield source, given


def as_keywords(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options as Python has them."""
    given = dict(options)
    if "labels" in given:
        given["labels"] = dict(map(_code_names, given["labels"]))
    if given.get("test_size", 0) > 1 and given["test_size"].is_integer():
        given["test_size"] = int(given["test_size"])
    if len(given.get("cluster", ())) == 1:
        given["cluster"] = given["cluster"][0]
    if "at" in given:
        given["at"] = _chosen_values(given["at"])
    if "alphas" in given:
        given["alphas"] = given["alphas"].split(",")
    for name in given.keys() & {"degree", "folds"}:
        with suppress(ValueError):
            given[name] = int(given[name])
    if "alpha" in given:
        given["alpha"] = number_if_one(given["alpha"])
    return given


def number_if_one(text: Any) -> Any:
    """For an option that takes a number or a word."""
    try:
        return float(text)
    except (TypeError, ValueError):
        return text


def _chosen_values(texts: Sequence[str]) -> dict[str, list[str]]:
    chosen: dict[str, list[str]] = {}
    for text in texts:
        column, _, listed = text.partition("=")
        if not listed:
            raise FitlineError(f'Cannot read --at {quoted(text)}. Write it as "age=30,50".')
        chosen.setdefault(column.strip(), []).extend(listed.split(","))
    return chosen


def _code_names(text: str) -> tuple[str, dict[str, str]]:
    column, _, listed = text.partition("=")
    pairs = [pair.partition(":") for pair in listed.split(",")]
    if not all(code.strip() and name.strip() for code, _, name in pairs):
        raise FitlineError(
            f'Cannot read --labels {quoted(text)}. Write it as "origin=1:American,2:European".'
        )
    return column, {code: name for code, _, name in pairs}
