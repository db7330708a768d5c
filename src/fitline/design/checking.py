"""Refusing an expression that is not arithmetic on the right kinds of columns."""

from __future__ import annotations

from collections.abc import Mapping

from fitline.data.blocks import Kind
from fitline.design.dates import days_of
from fitline.design.formula.lacking import instead_of_function
from fitline.design.formula.syntax import (
    CATEGORY_FUNCTIONS,
    OFFSET,
    TREATMENT_CONTRASTS,
    Call,
    Chain,
    Literal,
    Logical,
    Name,
    Negation,
    Node,
    Power,
    Relation,
    children,
    column_names,
    function_of,
    label,
    spell,
)
from fitline.design.transforms import TRANSFORMS, has_many_columns, transform_of
from fitline.design.transforms.base import Function, Grouping
from fitline.text.errors import FitlineError
from fitline.text.wording import listing, nearest, quoted

_FUNCTIONS = (*CATEGORY_FUNCTIONS, OFFSET)


def check_functions(node: Node) -> None:
    """Refuse a function that there is not. This needs no table, so it comes before the names."""
    known = (*TRANSFORMS, *_FUNCTIONS, *TREATMENT_CONTRASTS)
    if isinstance(node, Call) and function_of(node) not in known:
        raise _unknown_function(node.function)
    # C() has its own words for what follows its column.
    for child in children(node)[: 1 if function_of(node) in CATEGORY_FUNCTIONS else None]:
        check_functions(child)


def check_numeric(expression: Node, kinds: Mapping[str, Kind]) -> None:
    """Refuse anything but arithmetic and the known functions of at least one column."""
    _Checker(expression, kinds).number(expression)
    if not column_names(expression):
        raise FitlineError(
            f"{quoted(spell(expression))} names no column. Put a column's name in backticks."
        )


class _Checker:
    def __init__(self, expression: Node, kinds: Mapping[str, Kind]) -> None:
        self._expression, self._kinds = expression, kinds
        self._term = quoted(label(expression))

    def number(self, node: Node) -> None:
        match node:
            case Name(name) if self._kinds[name] == Kind.LABEL:
                raise FitlineError(
                    f"Column {quoted(name)} holds text, but {self._term} must be a number. Text "
                    "can only be a predictor, by its name alone or in C(), or be compared, as in "
                    f"I({spell(node)} == 'level')."
                )
            case Call():
                self._call(node)
            case Relation():
                self._comparison(node)
            case Logical(operands) if not all(map(_is_condition, operands)):
                raise self._refusal("& and | join comparisons. Write I(a > 0 & b == 1).")
            case Literal(str(text)) if self._has_date(self._expression):
                if days_of(text) is None:
                    raise self._refusal(f"{quoted(text)} is not a date. Write it as '2020-03-01'.")
            case Chain(_, operators) if ":" not in operators:
                self._numbers(node)
            case Name() | Negation() | Power() | Logical() | Literal(int() | float()):
                self._numbers(node)
            case _:
                raise self._refusal(
                    f"{quoted(spell(node))} is not arithmetic. Use columns, numbers and + - * / ^."
                )

    def _numbers(self, node: Node) -> None:
        for child in children(node):
            self.number(child)

    def _call(self, call: Call) -> None:
        function, transform = function_of(call), transform_of(call)
        if function in _FUNCTIONS or has_many_columns(call):
            raise self._refusal(f"{function}() can only stand as a predictor itself.")
        if not isinstance(transform, Function):
            raise _unknown_function(call.function)
        transform.check(call, self._term)
        if transform.takes_date and not self._has_date(call):
            raise self._refusal(
                f"{function}() needs a column of dates, and {quoted(label(call.arguments[0]))} is "
                "not one. To make categories of it as it is, write C()."
            )
        for operand in transform.operands(call):
            self.number(operand)

    def _comparison(self, node: Relation) -> None:
        left, right = node.left, node.right
        subject, other = (right, left) if isinstance(left, Literal) else (left, right)
        kind = self._kinds[subject.name] if isinstance(subject, Name) else None
        text = other.value if isinstance(other, Literal) and isinstance(other.value, str) else None
        transform = transform_of(subject)
        if kind == Kind.LABEL and text is not None:
            if node.sign not in ("==", "!="):
                raise self._refusal("text has no order. Compare it by == or !=.")
        elif kind == Kind.DATE and not column_names(other) and text is None:
            # Without its quotes, 2020-03-01 would be the number 2016.
            raise self._refusal("a date is compared with a date in quotes, such as '2020-03-01'.")
        elif isinstance(transform, Grouping) and not transform.learns and text is not None:
            self.number(subject)
            if text not in (levels := transform.levels({})):
                choices = listing([quoted(level) for level in levels])
                raise self._refusal(f"{quoted(text)} is not a level. Choose from {choices}.")
        elif text is not None and transform is not None and transform.takes_date:
            raise self._refusal(f"{spell(subject)} is a number, so leave out the quotes.")
        else:
            self._numbers(node)

    def _has_date(self, node: Node) -> bool:
        return any(self._kinds[name] == Kind.DATE for name in column_names(node))

    def _refusal(self, problem: str) -> FitlineError:
        return FitlineError(f"In {self._term}, {problem}")


def _is_condition(node: Node) -> bool:
    if isinstance(node, Call) and node.function == "I":
        return all(map(_is_condition, node.arguments))
    return isinstance(node, Relation | Logical)


def _unknown_function(name: str) -> FitlineError:
    if advice := instead_of_function(name):
        return FitlineError(f"There is no function {quoted(name)}. {advice}")
    known = [*TRANSFORMS, *_FUNCTIONS]
    guess = "log" if name == "ln" else nearest(name.removeprefix("np."), known)
    hint = f"; did you mean {guess}?" if guess else "."
    return FitlineError(
        f"There is no function {quoted(name)}{hint} The functions are {', '.join(known)}. "
        "A column's name that holds brackets or signs goes in backticks."
    )
