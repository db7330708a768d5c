"""What one factor of a term stands for: a category, or columns that are products of powers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from fitline.data.blocks import Kind, number_label
from fitline.design.checking import check_numeric
from fitline.design.formula.syntax import (
    CATEGORY_FUNCTIONS,
    TREATMENT_CONTRASTS,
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
from fitline.design.transforms.base import Basis, BasisColumn, Grouping, Variable
from fitline.text.errors import FitlineError
from fitline.text.wording import quoted

_BASELINE_KEYWORDS = ("baseline", "base", "ref", "reference")

Monomial: TypeAlias = frozenset[tuple[Variable, int]]
"""A product of variables, each with its power."""


@dataclass(frozen=True)
class Category:
    """`column` is the name under which its levels are kept.

    That is a column of the table, unless the levels are the values of an expression that is
    `computed` from columns, such as `month(date)`. Then it is the spelling of the expression.
    """

    label: str
    column: str
    baseline: str | None = None
    computed: Node | None = field(default=None, compare=False)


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
    return function_of(node) in CATEGORY_FUNCTIONS or isinstance(transform_of(node), Grouping)


def factor_of(node: Node, kinds: Mapping[str, Kind]) -> Factor:
    if is_category(node, kinds):
        return _category(node, kinds)
    transform = transform_of(node)
    if isinstance(node, Call) and isinstance(transform, Basis):
        columns = transform.columns(node)
        check_numeric(node.arguments[0], kinds)
        return Numeric(label(node), tuple((name, _monomial(v)) for name, v in columns.items()))
    check_numeric(node, kinds)
    return Numeric(label(node), ((label(node), _monomial(node)),))


def _category(node: Node, kinds: Mapping[str, Kind]) -> Category:
    subject, baseline = node, None
    if isinstance(node, Call) and function_of(node) in CATEGORY_FUNCTIONS:
        subject, baseline = _subject_and_baseline(node)
    if isinstance(subject, Name):
        return Category(label(node), subject.name, baseline)
    check_numeric(subject, kinds)
    if spell(subject) in kinds:
        raise FitlineError(
            f"{quoted(spell(subject))} is both a term and a column. Rename the column."
        )
    return Category(label(node), spell(subject), baseline, subject)


def _subject_and_baseline(call: Call) -> tuple[Node, str | None]:
    arguments, keywords = call.arguments[1:], call.keywords
    match arguments, keywords:
        case (Call(contrast, inner, named),), () if contrast in TREATMENT_CONTRASTS:
            arguments, keywords = inner, named
    subject = call.arguments[0] if call.arguments else Name("x")
    if call.arguments and all(key in _BASELINE_KEYWORDS for key, _ in keywords):
        match [*arguments, *(value for _, value in keywords)]:
            case []:
                return subject, None
            case [Literal(value)]:
                return subject, number_label(value) if isinstance(value, float) else str(value)
    raise FitlineError(
        f"Cannot read {quoted(label(call))}. {call.function}() takes one column and, if you wish, "
        f"a baseline: {call.function}({spell(subject)}, baseline='level')."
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
