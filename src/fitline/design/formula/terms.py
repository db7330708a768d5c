"""The algebra of terms: from a formula's right side to the list of terms that it means."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from fitline.design.formula.syntax import (
    MOST_COLUMNS,
    MOST_DEGREE,
    Call,
    Chain,
    Dot,
    Literal,
    Name,
    Negation,
    Node,
    Power,
    spell,
)
from fitline.text.errors import FitlineError
from fitline.text.wording import quoted

Term: TypeAlias = tuple[Node, ...]
"""The factors that are multiplied, in the order written."""
_TermSet: TypeAlias = dict[frozenset[Node], Term]
_MOST_PRODUCTS = 30 * MOST_COLUMNS


class Terms(NamedTuple):
    intercept: bool
    terms: tuple[Term, ...]


def expand(right: Node, dot: Sequence[str], is_category: Callable[[Node], bool]) -> Terms:
    """List the terms in R's order: main effects, then pairs, and so on, each as first written."""
    expander = _Expander(dot, is_category)
    terms: _TermSet = {}
    expander.add(right, terms, removing=False)
    return Terms(expander.intercept, tuple(sorted(terms.values(), key=len)))


def too_many_columns(term: str, detail: str) -> FitlineError:
    return FitlineError(
        f"The term {quoted(term)} takes the model past the limit of {MOST_COLUMNS:,} "
        f"coefficients. {detail}"
    )


def check_degree(degree: float, term: str) -> None:
    if degree > MOST_DEGREE:
        raise FitlineError(
            f"The term {quoted(term)} has degree {degree:g}, past the limit of {MOST_DEGREE}. "
            "Use a lower degree."
        )


class _Expander:
    def __init__(self, dot: Sequence[str], is_category: Callable[[Node], bool]) -> None:
        self.dot, self.is_category = dot, is_category
        self.intercept = True
        self.products = 0

    def add(self, node: Node, terms: _TermSet, *, removing: bool) -> None:
        match node:
            case Literal(0 | 1 as value):
                self.intercept = bool(value) != removing
            case Negation(operand):
                self.add(operand, terms, removing=not removing)
            case Chain(_, ("+" | "-", *_)) if removing:
                self.intercept, found = self.removed_sum(node)
                for key in found:
                    terms.pop(key, None)
            case _:
                for key, term in self.terms_of(node).items():
                    if removing:
                        terms.pop(key, None)
                    else:
                        terms.setdefault(key, term)
                self.check_size(len(terms), node)

    def removed_sum(self, node: Chain) -> tuple[bool, _TermSet]:
        """In `- (a + 1)` the 1 removes the intercept."""
        before, self.intercept = self.intercept, False
        found = self.terms_of(node)
        return before and not self.intercept, found

    def terms_of(self, node: Node) -> _TermSet:
        terms: _TermSet = {}
        match node:
            case Name() | Call():
                return _keyed([(node,)])
            case Dot():
                return _keyed((Name(name),) for name in self.dot)
            case Power():
                return self.power(node)
            case Chain(operands, ("+" | "-", *_) as signs):
                for sign, operand in zip(("+", *signs), operands, strict=True):
                    self.add(operand, terms, removing=sign == "-")
                return terms
            case Chain(operands, signs):
                terms = self.terms_of(operands[0])
                for sign, operand in zip(signs, operands[1:], strict=True):
                    terms = self.combined(terms, sign, self.terms_of(operand), node)
                return terms
            case Literal(str(name)):
                remedy = f"Put a column's name in backticks: {spell(Name(name))}."
            case Literal():
                remedy = (
                    "Only 0 and 1 stand alone in a formula. Put arithmetic inside I(), as in "
                    f"I(2 * x), and a column's name in backticks: `{spell(node)}`."
                )
            case _:
                remedy = f"For arithmetic write I({spell(node)})."
        raise FitlineError(f"{quoted(spell(node))} is not a term. {remedy}")

    def combined(self, left: _TermSet, sign: str, right: _TermSet, node: Node) -> _TermSet:
        if sign == ":":
            return self.crossed(left, right, node)
        if sign == "*":
            return _keyed(
                [*left.values(), *right.values(), *self.crossed(left, right, node).values()]
            )
        # The right is nested in all the factors of the left together.
        outer = tuple(dict.fromkeys(factor for term in left.values() for factor in term))
        return _keyed([*left.values(), *self.crossed(_keyed([outer]), right, node).values()])

    def power(self, node: Power) -> _TermSet:
        base = node.base
        if isinstance(base, Name | Call) and not self.is_category(base):
            return _keyed([(base if node.exponent == Literal(1) else Call("I", (node,)),)])
        if isinstance(base, Chain) and any(isinstance(part, Literal) for part in base.operands):
            raise FitlineError(
                f"In {quoted(spell(node))} the power would cross terms, not multiply numbers. "
                f"For arithmetic write I({spell(node)})."
            )
        order = node.exponent.value if isinstance(node.exponent, Literal) else None
        if not isinstance(order, int) or order < 1:
            raise FitlineError(
                f"In {quoted(spell(node))} the power counts interactions, so it must be a whole "
                "number from 1. For arithmetic, put it inside I()."
            )
        check_degree(order, spell(node))
        terms = singles = self.terms_of(base)
        for _ in range(min(order, len(singles)) - 1):
            terms = self.crossed(terms, singles, node)
        return terms

    def crossed(self, left: _TermSet, right: _TermSet, node: Node) -> _TermSet:
        terms: _TermSet = {}
        for first in left.values():
            self.products += len(right) * (1 + len(first) // MOST_DEGREE)
            for second in right.values():
                term = tuple(dict.fromkeys(first + second))
                terms.setdefault(frozenset(term), term)
            self.check_size(len(terms), node)
        return terms

    def check_size(self, size: int, node: Node) -> None:
        if size > MOST_COLUMNS or self.products > _MOST_PRODUCTS:
            raise too_many_columns(spell(node), "Use fewer columns or fewer interactions.")


def _keyed(terms: Iterable[Term]) -> _TermSet:
    keyed: _TermSet = {}
    for term in terms:
        keyed.setdefault(frozenset(term), term)
    return keyed
