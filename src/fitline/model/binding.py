"""Tying a formula's names, and its dot, to the columns of one table."""

from __future__ import annotations

import unicodedata
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from fitline.data.blocks import Kind, number_label
from fitline.data.reading.names import match_name
from fitline.data.sources import Source
from fitline.design.absorbed import Crossing, crossings_in
from fitline.design.checking import check_functions, check_numeric
from fitline.design.cleaning import Cleaning
from fitline.design.factors import is_category
from fitline.design.formula.lacking import instead_of_operator
from fitline.design.formula.parser import parse_expression
from fitline.design.formula.syntax import (
    CATEGORY_FUNCTIONS,
    PI,
    Call,
    Chain,
    Dot,
    Formula,
    Name,
    Node,
    children,
    column_names,
    function_of,
    label,
    spell,
    substituted,
    walk,
)
from fitline.design.formula.terms import Term, expand
from fitline.design.request import Request
from fitline.design.transforms import has_many_columns, transform_of
from fitline.model.dot import passed_over
from fitline.model.options import FitOptions
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import printable, quoted


@dataclass(frozen=True)
class Binding:
    request: Request
    cleaning: Cleaning
    notes: tuple[Note, ...]


def resolved(parsed: Formula, source: Source) -> tuple[Node, Node]:
    """Both sides, with the table's own names. `pi` is the number, unless it is a column."""

    def meaning(name: str) -> Node:
        if name not in source.kinds and match_name(name, source.kinds) is None:
            if name in ("pi", "np.pi"):
                return PI
            if advice := instead_of_operator(name):
                raise FitlineError(f"{quoted(name)} is neither a column nor a term. {advice}")
        return Name(source.column(name))

    check_functions(parsed.response)
    check_functions(parsed.predictors)
    return substituted(parsed.response, meaning), substituted(parsed.predictors, meaning)


def bind(parsed: Formula, source: Source, options: FitOptions) -> Binding:
    response, right = resolved(parsed, source)
    weighting = weighting_of(source, options.weights) if options.weights else None
    weights = None if weighting is None else label(weighting)
    clusters = [source.column(name) for name in options.clusters]
    names = code_names(source, options.labels)
    kinds = ChainMap(dict.fromkeys(names, Kind.LABEL), source.kinds)  # type: ignore[arg-type]
    _check_response(response)
    responses = column_names(response)
    dropped = {source.column(name) for name in options.drop}
    absorbed = _absorbed(parsed, source, responses)
    factors = [name for crossing in absorbed for name in crossing]
    taken = {*responses, weights, *clusters, *dropped, *factors}
    dot = [name for name in source.kinds if name not in taken]
    intercept, terms = expand(right, dot, partial(is_category, kinds=kinds))
    notes = _nesting_notes(right, kinds)
    if Dot() in walk(right):
        written = {n.name for n in _outside_calls(right) if isinstance(n, Name)}
        unasked = set(column_names(*(n for t in terms for n in t if isinstance(n, Name)))) - written
        left_out = passed_over(source, [n for n in dot if n in unasked and n not in names])
        notes += left_out.values()
        # Under a dot, C(x) and poly(x, 3) say how x enters, rather than adding it twice.
        recast = (unasked & _recast_columns(terms)) | left_out.keys()
        if recast:
            dot = [name for name in dot if name not in recast]
            intercept, terms = expand(right, dot, partial(is_category, kinds=kinds))
        if not terms:
            raise FitlineError(
                " ".join(["No column is left for . to stand for.", *(n.text for n in notes)])
            )
    if (response,) in terms:
        raise FitlineError(
            f"{quoted(label(response))} is on both sides of the formula. Take it off the right."
        )
    used = column_names(response, *(node for term in terms for node in term), *map(Name, factors))
    for name in used:
        if name in dropped:
            raise FitlineError(
                f"Column {quoted(name)} is both dropped and in the formula. Choose one."
            )
    request = Request.of(response, terms, intercept, {name: kinds[name] for name in used}, absorbed)
    time = _time_column(request, source, options.time)
    wanted = _wanted(request, source, weighting, time, clusters)
    cleaning = Cleaning(
        wanted, weights, time, names={n: codes for n, codes in names.items() if n in wanted}
    )
    return Binding(request, cleaning, tuple(notes))


def _absorbed(parsed: Formula, source: Source, responses: list[str]) -> tuple[Crossing, ...]:
    def meaning(name: str) -> Node:
        if name.endswith("]") and match_name(name, source.kinds) is None:
            raise FitlineError(
                f"Cannot absorb the slopes {quoted(name)}. Write x:C(g) before the |."
            )
        if source.column(name) in responses:
            raise FitlineError(
                f"{quoted(name)} is on both sides of the formula. Take it off the right."
            )
        return Name(source.column(name))

    return () if parsed.absorbed is None else crossings_in(substituted(parsed.absorbed, meaning))


def code_names(
    source: Source, labels: Mapping[str, Mapping[Any, str]]
) -> dict[str, dict[str, str]]:
    """The `labels` option, keyed as the source spells its columns and their codes."""
    named = {}
    for name, codes in labels.items():
        column = source.column(str(name))
        named[column] = {
            _code(code, source.kinds[column]): unicodedata.normalize("NFC", str(text).strip())
            for code, text in codes.items()
        }
    return named


def _code(code: object, kind: Kind) -> str:
    text = unicodedata.normalize("NFC", str(code).strip())
    try:
        return text if kind == Kind.LABEL else number_label(float(text))
    except ValueError:
        return text


def weighting_of(source: Source, text: str) -> Node:
    """A column of that name, or else arithmetic on columns."""
    if match_name(text, source.kinds) is not None:
        return Name(source.column(text))
    try:
        weighting = substituted(parse_expression(text), lambda name: Name(source.column(name)))
        check_functions(weighting)
        check_numeric(weighting, source.kinds)
    except FitlineError as error:
        raise FitlineError(
            f"The weights {quoted(text)} are neither a column nor arithmetic such as 1/x^2. {error}"
        ) from None
    if texts := [name for name in column_names(weighting) if source.kinds[name] == Kind.LABEL]:
        raise FitlineError(f"Column {quoted(texts[0])} holds text, but weights need numbers.")
    for node in walk(weighting):
        if (transform := transform_of(node)) is not None and transform.learns:
            raise FitlineError(
                f"Weights cannot use {function_of(node)}(). Write out the arithmetic."
            )
    return weighting


def _check_response(response: Node) -> None:
    # Arithmetic on one column, such as 1/y, cannot be mistaken for several responses.
    if isinstance(response, Chain) and sum(bool(column_names(x)) for x in response.operands) != 1:
        raise FitlineError(
            "The left of ~ takes one response. For arithmetic, write "
            f"I({printable(label(response))}); for a name with such signs, use backticks."
        )


def _nesting_notes(right: Node, kinds: Mapping[str, Kind]) -> list[Note]:
    """Between numbers, a slash is more likely meant to divide."""
    return [
        Note(printable(f"In a formula, {spell(n)} nests, as in R. To divide, write I({spell(n)})."))
        for n in _outside_calls(right)
        if isinstance(n, Chain)
        and "/" in n.operators
        and not any(is_category(part, kinds) for part in _outside_calls(n))
    ]


def _outside_calls(node: Node) -> list[Node]:
    if isinstance(node, Call):
        return [node]
    return [node, *(found for child in children(node) for found in _outside_calls(child))]


def _recast_columns(terms: tuple[Term, ...]) -> set[str]:
    alone = [term[0] for term in terms if len(term) == 1]
    recasting = (*CATEGORY_FUNCTIONS, "cut")
    calls = [n for n in alone if function_of(n) in recasting or has_many_columns(n)]
    firsts = [first for call in calls for first in children(call)[:1]]
    return {first.name for first in firsts if isinstance(first, Name)}


def _time_column(request: Request, source: Source, named: str | None) -> str | None:
    if named is None:
        dates = [name for name in request.numeric_columns if source.kinds[name] == Kind.DATE]
        return dates[0] if len(dates) == 1 else None
    name = source.column(named)
    if source.kinds[name] == Kind.LABEL:
        raise FitlineError(f"Column {quoted(name)} holds text, but time needs dates or numbers.")
    return name


def _wanted(
    request: Request, source: Source, weighting: Node | None, time: str | None, clusters: list[str]
) -> dict[str, Kind]:
    wanted = {name: source.kinds[name] for name in request.kinds}
    if time is not None:
        wanted[time] = source.kinds[time]
    weighed = [] if weighting is None else column_names(weighting)
    as_numbers = {*column_names(request.response), *request.numeric_columns, *weighed}
    for name in [*request.labelled, *request.absorbed_columns, *clusters]:
        if name not in as_numbers and name not in request.computed:
            wanted[name] = Kind.LABEL if source.kinds[name] == Kind.LABEL else Kind.CODE
    for name in weighed:
        # Arithmetic may use dates, but a column of weights must be numbers.
        wanted[name] = Kind.NUMBER if weighting == Name(name) else source.kinds[name]
    return wanted
