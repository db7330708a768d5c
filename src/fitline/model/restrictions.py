"""Reading linear restrictions on the coefficients, such as "jc = univ" or "2*a + b = 1"."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fitline.data.blocks import Block
from fitline.design.expressions import evaluate
from fitline.design.formula.parser import parse_expression
from fitline.design.formula.syntax import Call, column_names, walk
from fitline.numerics.types import Floats
from fitline.text.errors import FitlineError
from fitline.text.wording import listing, nearest, quoted

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_SIGNS = "-+*/()=,"
_EXAMPLE = 'Write sums and multiples of coefficients, such as "a = b" or "2*a + b = 1".'


class Restriction(NamedTuple):
    """That `multiples @ coefficients + constant` is zero."""

    text: str
    multiples: Floats
    constant: float


def restrictions(texts: Sequence[str], names: Sequence[str]) -> list[Restriction]:
    """Commas divide restrictions; `a = b = 0` is two, and `a - b` alone is equal to zero."""
    spellings = _spellings(names)
    found = []
    for text in texts:
        for equation in _split(list(_tokens(text, spellings)), ","):
            sides = [side for side in _split(equation, "=") if side]
            if not sides or equation[0].text == "=" or equation[-1].text == "=":
                raise _unreadable(text)
            if len(sides) == 1:
                sides.append([_Token("0", None)])
            found += [_restriction(text, *pair, len(names)) for pair in pairwise(sides)]
    return found


class _Token(NamedTuple):
    text: str
    coefficient: int | None


def _spellings(names: Sequence[str]) -> dict[str, int]:
    """Each name as printed and, where that is no other's, in a few looser forms."""
    loose: dict[str, set[int]] = {}
    for index, name in enumerate(names):
        tight = re.sub(r" ([-+*/,]|\*\*) ", r"\1", name).replace("**", "^")
        bare_power = re.sub(r"^I\((\w+\^\d+)\)$", r"\1", tight)
        forms = {name, name.replace("[T.", "["), tight, bare_power}
        if level := re.fullmatch(r"[^:]*\[(?:T\.)?([^\d:][^:]*)\]", name):
            forms.add(level[1])
        for form in forms | {form.casefold() for form in forms}:
            loose.setdefault(form, set()).add(index)
    unique = {form: indices.pop() for form, indices in loose.items() if len(indices) == 1}
    return unique | {name: index for index, name in enumerate(names)}


def _tokens(text: str, spellings: dict[str, int]) -> Iterator[_Token]:
    # Names hold brackets, signs and spaces, so the longest that fits is taken first.
    names = sorted((name for name in spellings if name in text), key=len, reverse=True)
    plain = [
        re.escape(name) + r"(?![\w.\[:^])" for name in names if not re.fullmatch(_NUMBER, name)
    ]
    pattern = "|".join(["`[^`]+`", *plain, _NUMBER, f"[{_SIGNS}]", rf"[^{_SIGNS}\s]+"])
    for word in re.findall(pattern, text):
        name = word.strip("`")
        if re.fullmatch(f"{_NUMBER}|[{_SIGNS}]", word):
            yield _Token(word, None)
        elif (index := spellings.get(name, spellings.get(name.casefold()))) is not None:
            yield _Token(word, index)
        else:
            printed = list({index: name for name, index in spellings.items()}.values())
            guess = nearest(name, printed)
            hint = f"Did you mean {quoted(guess)}?" if guess else f"They are {listing(printed)}."
            raise FitlineError(f"In {quoted(text)}, {quoted(name)} is no coefficient. {hint}")


def _split(tokens: list[_Token], sign: str) -> list[list[_Token]]:
    runs: list[list[_Token]] = [[]]
    for token in tokens:
        if token.text == sign:
            runs.append([])
        else:
            runs[-1].append(token)
    return runs


def _restriction(text: str, left: list[_Token], right: list[_Token], size: int) -> Restriction:
    (first, offset), (second, target) = _linear(text, left, size), _linear(text, right, size)
    if not (first - second).any():
        raise FitlineError(f"{quoted(text)} says nothing of any coefficient. {_EXAMPLE}")
    shown = " = ".join(_spaced(side) for side in (left, right))
    return Restriction(shown, first - second, offset - target)


def _linear(text: str, tokens: list[_Token], size: int) -> tuple[Floats, float]:
    """Find the multiples by evaluating at zero and at each unit vector; one more point checks."""
    words = [t.text if t.coefficient is None else f"`{t.coefficient}`" for t in tokens]
    try:
        node = parse_expression(" ".join(words))
    except FitlineError:
        raise _unreadable(text) from None
    if any(isinstance(part, Call) for part in walk(node)):
        raise _unreadable(text)
    used = column_names(node)
    check = 1.7 + np.arange(len(used))
    points = np.column_stack([np.zeros(len(used)), np.eye(len(used)), check])
    with np.errstate(all="ignore"):
        found = evaluate(
            node, Block(dict(zip(used, points, strict=True)), range(len(used) + 2)), {}
        )
        constant, *units, checked = np.broadcast_to(found, len(used) + 2)
        slopes = np.array(units) - constant
        slack = 1e-9 * (abs(constant) + np.abs(slopes) @ check)
        if not abs(checked - constant - slopes @ check) <= slack:
            raise FitlineError(f"{quoted(text)} is not linear in the coefficients. {_EXAMPLE}")
    multiples = np.zeros(size)
    multiples[[int(name) for name in used]] = slopes
    return multiples, float(constant)


def _spaced(tokens: list[_Token]) -> str:
    shown = "".join(f" {t.text} " if t.text in "+-" else t.text for t in tokens)
    return re.sub(r"(^|[(*/]) - ", r"\1-", shown).strip()


def _unreadable(text: str) -> FitlineError:
    return FitlineError(f"Cannot read the hypothesis {quoted(text)}. {_EXAMPLE}")
