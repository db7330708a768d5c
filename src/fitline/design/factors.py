"""What one factor of a term stands for: a category, or columns that are products of powers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from fitline.data.blocks import Kind, number_label
from fitline.design.expressions import CATEGORY_FUNCTIONS, check_expression
from fitline.design.formula.syntax import (
    Call,
    Chain,
    Literal,
    Name,
    Node,
    Power,
    column_names,
    function_of,
    label,
    spell,
)
from fitline.design.transforms import transform_of
from fitline.design.transforms.base import Basis, BasisColumn, Variable
from fitline.text.errors import FitlineError
from fitline.text.wording import quoted

_BASELINE_KEYWORDS = ("baseline", "base", "ref", "reference")
_TREATMENT_CALLS = ("Treatment", "contr.treatment")

Monomial: TypeAlias = frozenset[tuple[Variable, int]]
"""A product of variables, each with its power."""


@dataclass(frozen=True)
class Category:
    label: str
    column: str
    baseline: str | None = None


@dataclass(frozen=True)
class Numeric:
    label: str
    columns: tuple[tuple[str, Monomial], ...]


Factor: TypeAlias = Category | Numeric


def variable_key(variable: Variable) -> str:
    if isinstance(variable, BasisColumn):
        return f"{variable.key}[{variable.number}]"
    return spell(variable)


def ordered_powers(monomial: Monomial) -> list[tuple[Variable, int]]:
    """A fixed order, since a set's varies from run to run and rounding follows the order."""
    if len(monomial) == 1:
        return list(monomial)
    return sorted(monomial, key=lambda power: variable_key(power[0]))


def product_of(monomials: Iterable[Monomial]) -> Monomial:
    powers: Counter[Variable] = Counter()
    for monomial in monomials:
        powers.update(dict(monomial))
    return frozenset(powers.items())


def is_category(node: Node, kinds: Mapping[str, Kind]) -> bool:
    if isinstance(node, Name):
        return kinds[node.name] == Kind.LABEL
    return function_of(node) in CATEGORY_FUNCTIONS


def factor_of(node: Node, kinds: Mapping[str, Kind]) -> Factor:
    if is_category(node, kinds):
        return _category(node)
    transform = transform_of(node)
    if isinstance(node, Call) and isinstance(transform, Basis):
        columns = transform.columns(node)
        check_numeric(node.arguments[0], kinds)
        return Numeric(label(node), tuple((name, _monomial(v)) for name, v in columns.items()))
    check_numeric(node, kinds)
    return Numeric(label(node), ((label(node), _monomial(node)),))


def check_numeric(expression: Node, kinds: Mapping[str, Kind]) -> None:
    if not isinstance(expression, Name):
        check_expression(expression)
    for name in column_names(expression):
        if kinds[name] == Kind.LABEL:
            raise FitlineError(
                f"Column {quoted(name)} holds text, but {quoted(label(expression))} must be a "
                "number. Text can only be a predictor, by its name alone or in C()."
            )


def _category(node: Node) -> Category:
    if not isinstance(node, Call):
        return Category(label(node), label(node))
    match node.arguments, node.keywords:
        case (Name(column),), ():
            return Category(label(node), column)
        case (Name(column), Call(contrast, arguments, keywords)), () if (
            contrast in _TREATMENT_CALLS
        ):
            if not arguments and not keywords:
                return Category(label(node), column)
        case (Name(column), *others), keywords:
            arguments = tuple(others)
        case _:
            column, arguments, keywords = "x", (), ()
    match arguments, keywords:
        case ((Literal(value),), ()) | ((), ((_, Literal(value)),)) if all(
            key in _BASELINE_KEYWORDS for key, _ in keywords
        ):
            baseline = number_label(value) if isinstance(value, float) else str(value)
            return Category(label(node), column, baseline)
    raise FitlineError(
        f"Cannot read {quoted(label(node))}. {node.function}() takes one column and, if you wish, "
        f"a baseline: {node.function}({spell(Name(column))}, baseline='level')."
    )


def _monomial(node: Variable) -> Monomial:
    """See through I(), whole powers and products, which is what lets them be shifted."""
    match node:
        case Call("I", (inner,)):
            return _monomial(inner)
        case Power(base, Literal(int() | float() as k)) if k >= 1 and k == int(k):
            return frozenset((variable, power * int(k)) for variable, power in _monomial(base))
        case Chain(operands, signs) if set(signs) == {"*"} and all(map(column_names, operands)):
            return product_of(map(_monomial, operands))
    return frozenset({(node, 1)})
