"""A recursive-descent parser for the closed formula grammar. Nothing is ever evaluated as code."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import NamedTuple, NoReturn

from fitline.design.formula.lacking import RANDOM_EFFECTS
from fitline.design.formula.syntax import (
    MOST_NESTING,
    Call,
    Chain,
    Dot,
    Formula,
    Literal,
    Logical,
    Name,
    Negation,
    Node,
    Power,
    Relation,
    Vector,
)
from fitline.text.errors import FitlineError
from fitline.text.wording import printable, quoted

_LONGEST_FORMULA = 500_000
# Between two letters, as in R&D, an & belongs to the word.
_WORD_CHARACTER = r"""(?:[^\s~+\-*/:^(),=`'"<>!&|\[\]]|(?<=[^\W\d])&(?=[^\W\d]))"""
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_TOKEN = re.compile(
    rf"""(?P<number>(?>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)(?!{_WORD_CHARACTER}))
    |(?P<word>{_WORD_CHARACTER}+)
    |(?P<name>`(?:[^`]|``)*+`)
    |(?P<text>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")
    |(?P<mark>[<>!=]=|&&|\|\||[<>!&|\[\]])
    |(?P<sign>\*\*|::|\S)""",
    re.VERBOSE | re.DOTALL,
)
_TRUTH = {"True": True, "TRUE": True, "T": True, "true": True}
_TRUTH |= {"False": False, "FALSE": False, "F": False, "false": False}
_INFINITY = ("Inf", "inf", "np.inf")
_LOGICAL = ("&", "&&", "|", "||")


class _Token(NamedTuple):
    kind: str
    text: str
    start: int


def parse(text: str) -> Formula:
    """Parse `response ~ predictors`, and any `| absorbed factors` after that."""
    if not isinstance(text, str):
        raise FitlineError(
            f'The formula must be text such as "y ~ x", not a {type(text).__name__}. '
            "It comes before the data."
        )
    if "~" not in text:
        raise FitlineError(
            f"The formula {quoted(text)} has no ~. Put the response on its left and the "
            'predictors on its right, as in "y ~ x", or "y ~ ." for all other columns.'
        )
    parser = _Parser(text)
    response = parser.sum()
    parser.expect("~")
    parser.active = ("|",)
    predictors = parser.sum()
    absorbed = parser.sum() if parser.take("|") else None
    if absorbed is not None and parser.token.text in ("|", "~"):
        parser.fail("there are no instruments, and one | comes before all the absorbed factors.")
    parser.end()
    return Formula(response, predictors, absorbed)


def split_at_bar(text: str) -> tuple[str, str]:
    """A formula as it was typed: up to its last predictor, and any ` | factors` after that."""
    if "|" not in text or "~" not in text:
        return text, ""
    parser = _Parser(text)
    parser.sum()
    parser.expect("~")
    parser.active = ("|",)
    parser.sum()
    before, after = text[: parser.token.start], text[parser.token.start :]
    return before.rstrip(), after and f" {after}"


def parse_expression(text: str) -> Node:
    """Parse one side of a formula."""
    parser = _Parser(text)
    node = parser.sum()
    parser.end()
    return node


class _Parser:
    def __init__(self, text: str) -> None:
        if len(text) > _LONGEST_FORMULA:
            raise FitlineError(
                f"The formula is longer than {_LONGEST_FORMULA:,} characters. "
                "Write . for all other columns."
            )
        self.text = text
        self.tokens = [_Token(m.lastgroup or "", m[0], m.start()) for m in _TOKEN.finditer(text)]
        self.tokens.append(_Token("end", "", len(text)))
        self.at = 0
        self.depth = 0
        # A mark is part of a name, as in `weight [kg]`, except where it is listed here.
        self.active: tuple[str, ...] = ()

    @property
    def token(self) -> _Token:
        return self.tokens[self.at]

    def fail(self, problem: str) -> NoReturn:
        start = self.token.start
        before = ("…" if start > 40 else "") + printable(self.text[max(0, start - 40) : start])
        after = printable(self.text[start : start + 30])
        raise FitlineError(
            f"Cannot read the formula at character {start + 1}: {problem}\n"
            f"  {before}{after}\n  {' ' * len(before)}^"
        )

    def expected(self, what: str) -> NoReturn:
        if self.token.text in ("`", "'", '"'):
            self.fail(f"this {self.token.text} is never closed.")
        if self.token.text == "::":
            self.fail("write the function without its package, as in ns(x, 3).")
        if self.token.text == "=":
            self.fail("to compare, write == inside I(), as in I(x == 1).")
        found = (
            "the formula ends" if self.token.kind == "end" else f"found {quoted(self.token.text)}"
        )
        self.fail(f"expected {what}, but {found}.")

    def is_sign(self) -> bool:
        return self.token.kind == "sign" or self.token.text in self.active

    def take(self, *signs: str) -> str | None:
        if not self.is_sign() or self.token.text not in signs:
            return None
        self.at += 1
        return self.tokens[self.at - 1].text

    def expect(self, sign: str) -> None:
        if not self.take(sign):
            self.expected(f"'{sign}'")

    def end(self) -> None:
        if self.token.kind != "end":
            self.expected("+ or another operator")

    def nested(self, inner: Callable[[], Node], *marks: str) -> Node:
        outer, self.active = self.active, tuple({*self.active, *marks})
        self.depth += 1
        if self.depth > MOST_NESTING:
            self.fail(f"this term is nested more than {MOST_NESTING} deep. Flatten it.")
        node = inner()
        self.depth -= 1
        self.active = outer
        return node

    def chain(self, operand: Callable[[], Node], *signs: str) -> Node:
        operands, operators = [operand()], []
        while sign := self.take(*signs):
            operators.append(sign)
            operands.append(operand())
        return Chain(tuple(operands), tuple(operators)) if operators else operands[0]

    def condition(self) -> Node:
        """Comparisons and what joins them, in one frame: deep formulas must fit Python's stack."""
        either: list[list[Node]] = [[]]
        while True:
            node = self.sum()
            if sign := self.take(*_COMPARISONS):
                node = Relation(node, sign, self.sum())
                if self.token.text in _COMPARISONS:
                    self.fail("compare two things at a time, as in I(1 < x & x < 2).")
            either[-1].append(node)
            if self.take("|", "||"):
                either.append([])
            elif not self.take("&", "&&"):
                return _joined([_joined(both, "&") for both in either], "|")

    def sum(self) -> Node:
        return self.chain(lambda: self.chain(self.interaction, "*", "/"), "+", "-")

    def interaction(self) -> Node:
        return self.chain(self.signed, ":")

    def signed(self) -> Node:
        if sign := self.take("-", "+"):
            operand = self.nested(self.signed)
            return Negation(operand) if sign == "-" else operand
        base = self.primary()
        return Power(base, self.nested(self.signed)) if self.take("^", "**") else base

    def primary(self) -> Node:
        if self.take("("):
            inside_call = "&" in self.active
            node = self.nested(self.condition if inside_call else self.sum, "|", "||")
            if self.token.text in ("|", "||"):
                self.fail(RANDOM_EFFECTS[0].lower() + RANDOM_EFFECTS[1:])
            self.expect(")")
            return node
        first = self.token
        if first.text == "[" and "&" in self.active:
            return self.nested(self.bracketed_list, "]")
        if self.is_sign() or first.kind == "end":
            self.expected("a column name")
        self.at += 1
        if first.kind == "name":
            return Name(first.text[1:-1].replace("``", "`"))
        if first.kind == "text":
            return Literal(re.sub(r"\\(.)", r"\1", first.text[1:-1], flags=re.DOTALL))
        # Words in a row are one name: a shell would run backticks typed in double quotes.
        last = first
        while self.token.kind in ("word", "number", "mark") and not self.is_sign():
            last = self.token
            self.at += 1
        words = self.text[first.start : last.start + len(last.text)]
        if last is first and first.kind == "number":
            return self.number(words)
        if self.take("("):
            return self.nested(lambda: self.call(words), *_COMPARISONS, *_LOGICAL)
        return Dot() if words == "." else Name(words)

    def number(self, digits: str) -> Literal:
        value = float(digits)
        if not math.isfinite(value):
            self.at -= 1
            self.fail("this number is too large.")
        return Literal(int(value) if digits.isdigit() else value)

    def bracketed_list(self) -> Vector:
        self.at += 1
        items: list[Node] = []
        while not self.take("]"):
            if items and not self.take(","):
                self.expected("']'")
            items.append(self.sum())
        return _vector(items) or self.fail("a list holds only numbers, or text in quotes.")

    def call(self, function: str) -> Call | Vector:
        arguments: list[Node] = []
        keywords: list[tuple[str, Node]] = []
        while not self.take(")"):
            if (arguments or keywords) and not self.take(","):
                self.expected("')'")
            if self.token.kind == "word" and self.tokens[self.at + 1].text == "=":
                key = self.token.text
                self.at += 2
                value = self.condition()
                if isinstance(value, Name):
                    value = Literal(_TRUTH.get(value.name, value.name))
                keywords.append((key, value))
            else:
                arguments.append(self.condition())
        vector = _vector(arguments) if function == "c" and not keywords else None
        return vector or Call(function, tuple(arguments), tuple(keywords))


def _joined(operands: list[Node], sign: str) -> Node:
    return Logical(tuple(operands), (sign,) * (len(operands) - 1)) if operands[1:] else operands[0]


def _vector(items: list[Node]) -> Vector | None:
    """None unless every item is a constant."""
    values: list[int | float | str] = []
    for item in items:
        match item:
            case Literal(value):
                values.append(value)
            case Negation(Literal(int() | float() as number)):
                values.append(-number)
            case Name(name) | Negation(Name(name)) if name in _INFINITY:
                values.append(math.inf if isinstance(item, Name) else -math.inf)
            case _:
                return None
    return Vector(tuple(values))
