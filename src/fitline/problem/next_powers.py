"""The powers that a formula stops short of, and the sums that tell what adding them would gain."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fitline.design.formula.syntax import MOST_DEGREE, Node
from fitline.design.transforms.base import BasisColumn
from fitline.numerics.rows import Rows
from fitline.numerics.types import Floats
from fitline.problem.formula import FormulaProblem

_MOST_POWERS = 50


class NextPower(NamedTuple):
    """The product of two dense columns of the layout, whose typical size is `size`."""

    variable: Node
    power: int
    linear: int
    highest: int
    size: float


def next_powers(problem: FormulaProblem) -> list[NextPower]:
    """One for each variable that enters on its own, with all its lower powers."""
    found: dict[Node, dict[int, int]] = {}
    for column, slot in enumerate(problem.design.encoder.slots.dense, start=1):
        if len(slot.powers) == 1:
            variable, power = slot.powers[0]
            if isinstance(variable, BasisColumn):
                if variable.degree is None:
                    continue
                power, variable = variable.degree, variable.argument
            found.setdefault(variable, {})[power] = column
    sizes, powers = np.sqrt(problem.products.squares / problem.total_weight), []
    for variable, columns in found.items():
        degree = max(columns)
        if len(columns) == degree < MOST_DEGREE:
            linear, highest = columns[1], columns[degree]
            size = float(sizes[linear] * sizes[highest]) or 1.0
            powers.append(NextPower(variable, degree + 1, linear, highest, size))
    return powers[:_MOST_POWERS]


def added_sums(powers: list[NextPower], rows: Rows, u: Floats, r: Floats) -> tuple[Floats, Floats]:
    """Weighted sums for B = [u², u³, powers] and the weighted residuals r.

    The first is B'B, with B'r in a last column. The second is the layout's columns times B, then
    times r, and times r² in a last column.
    """
    size = 2 + len(powers)
    own, across = np.zeros((size, size + 1)), np.zeros((rows.width, size + 2))
    for span, head, tail in rows.tiles(2 + len(rows.columns) + size):
        extra = np.empty((size + 2, head.shape[1]))
        np.square(u[span], out=extra[0])
        np.multiply(extra[0], u[span], out=extra[1])
        for row, power in zip(extra[2:], powers, strict=False):
            np.multiply(head[power.linear] / power.size, head[power.highest], out=row)
        extra[-2] = r[span]
        np.square(r[span], out=extra[-1])
        root = None if rows.weights is None else np.sqrt(rows.weights[span])
        if root is not None:
            extra[:-2] *= root
        own += np.dot(extra[:-1], extra[:-1].T)[:-1]
        if root is not None:
            extra[:-1] *= root
        across[: len(head)] += np.dot(head, extra.T)
        if tail is not None:
            across[len(head) :] += tail.T @ extra.T
    return own, across
