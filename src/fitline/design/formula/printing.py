"""Sums, products and powers as the fitted equation writes them."""

from __future__ import annotations

from collections.abc import Iterable

from fitline.design.formula.syntax import Call, Name, Node, spell

ALL_DIGITS = 17


def signed_sum(terms: Iterable[tuple[float, str]], digits: int) -> list[str]:
    """Write "2", "- 0.5 * x", ...; an empty name stands for a constant."""
    pieces: list[str] = []
    for value, name in terms:
        text = repr(abs(value)) if digits >= ALL_DIGITS else f"{abs(value):.{digits}g}"
        if name:
            text = name if text == "1" else f"{text} * {name}"
        if pieces:
            pieces.append(f"- {text}" if value < 0 else f"+ {text}")
        else:
            pieces.append(f"-{text}" if value < 0 else text)
    return pieces or ["0"]


def as_factor(node: Node) -> str:
    return spell(node) if isinstance(node, Name | Call) else f"({spell(node)})"


def raised(factor: str, power: int) -> str:
    return factor if power == 1 else f"{factor}**{power}"
