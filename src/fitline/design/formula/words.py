"""A formula's expression as words, for a reader who knows no notation."""

from __future__ import annotations

from fitline.design.formula.syntax import (
    Call,
    Chain,
    Name,
    Node,
    Power,
    column_names,
    function_of,
    spell,
)
from fitline.text.wording import listing

_LOGARITHMS = {"log": "", "log2": "base-2 ", "log10": "base-10 "}
_FUNCTIONS: dict[str | None, str] = {
    **{name: f"the {base}logarithm of {{}}" for name, base in _LOGARITHMS.items()},
    **{part: f"the {part} of {{}}" for part in ("year", "quarter", "month", "weekday", "hour")},
    "I": "{}",
    "C": "{}",
    "log1p": "the logarithm of 1 + {}",
    "sqrt": "the square root of {}",
    "exp": "the exponential of {}",
    "abs": "the size of {}",
    "center": "centred {}",
    "scale": "standardised {}",
    "cut": "the band of {}",
}


def in_words(node: Node) -> str:
    """Write "the square root of area" or "cost / units"."""
    match node:
        case Name(name):
            return name
        case Call(_, (argument, *_)) if function_of(node) in _FUNCTIONS:
            is_transparent = _FUNCTIONS[function_of(node)] == "{}"
            inner = in_words(argument) if is_transparent else _operand(argument)
            return _FUNCTIONS[function_of(node)].format(inner)
        case Call():
            return f"a value worked out from {listing(column_names(node))}"
        case Chain((first, *rest), operators):
            later = (f"{sign} {_operand(own)}" for sign, own in zip(operators, rest, strict=True))
            return " ".join([_operand(first), *later])
        case Power(base, exponent):
            return f"{_operand(base)} to the power {_operand(exponent)}"
    return spell(node)


def _operand(node: Node) -> str:
    return f"({in_words(node)})" if isinstance(node, Chain | Power) else in_words(node)
