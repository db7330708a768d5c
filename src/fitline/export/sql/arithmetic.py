"""Arithmetic that no database can fail on, with NULL for NaN.

PostgreSQL raises an error on overflow, on underflow and outside a function's domain. So each value
carries bounds, and an operation is guarded wherever its operands' bounds do not prove it safe.

SQL has no portable infinity. It is NULL where it could only make the prediction infinite. Where it
may yet be absorbed, as in max(log(0), 1), an operation `saturates`, and `HUGE` stands in for it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from fitline.export.code import ATOM, PRODUCT, SUM, Coder, Snippet
from fitline.export.sql.text import literal

HUGE = 1e300
LEAST = math.ulp(0.0)
ROUNDING = 2.0**-54
_OVERFLOW, _UNDERFLOW = 1e308, 1e-320


@dataclass(frozen=True)
class Bounded:
    """A float from `low` to `high`, or NULL. Its code is plain text only for a constant.

    Any sum of such floats is either zero or at least the least of their `grain`s in size.
    """

    code: Snippet | str
    low: float
    high: float
    grain: float
    may_be_infinite: bool = False

    @classmethod
    def of(cls, value: float) -> Bounded:
        if math.isnan(value):
            return cls(literal(value), -1.0, 1.0, 1.0)
        grain = 1.0 if value.is_integer() else math.ulp(value)
        return cls(literal(value), value, value, grain)

    @property
    def size(self) -> float:
        return max(-self.low, self.high)

    @property
    def constant(self) -> float | None:
        return self.low if isinstance(self.code, str) and self.low == self.high else None

    @property
    def least(self) -> float:
        """Its least size but for zero."""
        return max(self.grain, self.low, -self.high)


@dataclass(frozen=True)
class Arithmetic:
    code: Coder
    saturates: bool

    def make(
        self,
        form: str,
        operands: Sequence[Bounded],
        bounds: tuple[float, float],
        grain: float,
        binding: int = ATOM,
    ) -> Bounded:
        code = self.code(form, *(operand.code for operand in operands), binding=binding)
        infinite = self.saturates and any(operand.may_be_infinite for operand in operands)
        return Bounded(code, *bounds, max(grain, LEAST), infinite)

    def guarded(
        self,
        arms: str,
        infinity: str,
        operands: Sequence[Bounded],
        bounds: tuple[float, float],
        grain: float,
    ) -> Bounded:
        """A CASE of some `arms`, and of the arm for `infinity` if it saturates."""
        if not self.saturates:
            return self.make(f"CASE {arms} END", operands, bounds, grain)
        size = max(HUGE, -bounds[0], bounds[1])
        found = self.make(f"CASE {arms} {infinity} END", operands, (-size, size), grain)
        return replace(found, may_be_infinite=True)

    def number(self, value: float) -> Bounded:
        if not math.isinf(value):
            return Bounded.of(value)
        if not self.saturates:
            return Bounded.of(math.nan)
        return replace(Bounded.of(math.copysign(HUGE, value)), may_be_infinite=True)

    def within(self, a: Bounded, most: float) -> Bounded:
        if a.size <= most:
            return a
        arms = f"WHEN ABS({{0}}) <= {literal(most)} THEN {{0}}"
        bounds = max(a.low, -most), min(a.high, most)
        return self.guarded(arms, f"ELSE SIGN({{0}}) * {HUGE}", [a], bounds, a.grain)

    def sum(self, *terms: Bounded) -> Bounded:
        terms = self._addable(terms)
        code = self.code.sum([term.code for term in terms], " " * 6)
        low, high = sum(term.low for term in terms), sum(term.high for term in terms)
        infinite = any(term.may_be_infinite for term in terms)
        return Bounded(code, low, high, min(term.grain for term in terms), infinite)

    def add(self, a: Bounded, b: Bounded) -> Bounded:
        if b.constant is not None and b.constant < 0:
            return self.subtract(a, self.number(-b.constant))
        a, b = self._addable([a, b])
        bounds = a.low + b.low, a.high + b.high
        return self.make("{0} + {1:1}", [a, b], bounds, _grain_of_sum(a, b), SUM)

    def subtract(self, a: Bounded, b: Bounded) -> Bounded:
        if b.constant is not None and b.constant < 0:
            return self.add(a, self.number(-b.constant))
        a, b = self._addable([a, b])
        bounds = a.low - b.high, a.high - b.low
        return self.make("{0} - {1:1}", [a, b], bounds, _grain_of_sum(a, b), SUM)

    def negative(self, a: Bounded) -> Bounded:
        return self.make("-{0:2}", [a], (-a.high, -a.low), a.grain, PRODUCT)

    def multiply(self, a: Bounded, b: Bounded) -> Bounded:
        if b.constant is not None:
            return self._scaled("{0:1} * {1}", a, b, b.constant)
        may_underflow = a.least * b.least < _UNDERFLOW and max(a.least, b.least) < 1
        if may_underflow and max(a.size, b.size) < 1e100:
            a, b, may_underflow = self._coarse(a, 1e-140), self._coarse(b, 1e-140), False
        ends = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
        low, high = 0.0 if a.code is b.code else min(ends), max(ends)
        grain = _grain_of_product(a.grain, b.grain)
        if max(-low, high) <= _OVERFLOW and not may_underflow:
            return self.make("{0:1} * {1:2}", [a, b], (low, high), grain, PRODUCT)
        arms = f"WHEN ABS({{0}}) < {HUGE} / (1 + ABS({{1}})) THEN {{0:1}} * {{1:2}}"
        if may_underflow:
            order = "LN(ABS(NULLIF({0}, 0))) + LN(ABS(NULLIF({1}, 0)))"
            arms = f"WHEN {order} < -690 THEN 0.0 {arms}"
        infinity = f"ELSE SIGN({{0}}) * SIGN({{1}}) * {HUGE}"
        return self.guarded(arms, infinity, [a, b], (max(low, -HUGE), min(high, HUGE)), grain)

    def divide(self, a: Bounded, b: Bounded) -> Bounded:
        if b.constant:
            return self._scaled("{0:1} / {1}", a, b, 1 / b.constant)
        size, least = a.size / b.least, a.least / max(b.size, 1)
        if size <= _OVERFLOW and least >= _UNDERFLOW and not self.saturates:
            form = "{0:1} / NULLIF({1}, 0)"
            return self.make(form, [a, b], (-size, size), least * ROUNDING, PRODUCT)
        by_zero = f"SIGN(NULLIF({{0}}, 0)) * {HUGE}" if self.saturates else "NULL"
        order = "LN(ABS(NULLIF({0}, 0))) - LN(ABS({1}))"
        arms = (
            f"WHEN {{1}} = 0 THEN {by_zero} WHEN {order} < -690 THEN 0.0 "
            f"WHEN {{0}} = 0 OR {order} < 690 THEN {{0:1}} / {{1:2}}"
        )
        infinity = f"ELSE SIGN({{0}}) * SIGN({{1}}) * {HUGE}"
        return self.guarded(arms, infinity, [a, b], (-HUGE, HUGE), LEAST)

    def _scaled(self, form: str, a: Bounded, b: Bounded, factor: float) -> Bounded:
        size = abs(factor)
        if 0 < size < 1 and a.least * size < _UNDERFLOW:
            a = self._coarse(a, 10.0 ** math.ceil(-300 - math.log10(size)))
        low, high = sorted([a.low * factor, a.high * factor])
        grain = _grain_of_product(a.grain, size) if size else 1.0
        if max(-low, high) <= _OVERFLOW:
            return self.make(form, [a, b], (low, high), grain, PRODUCT)
        arms = f"WHEN ABS({{0}}) < {literal(HUGE / size)} THEN {form}"
        infinity = f"ELSE SIGN({{0}}) * {math.copysign(HUGE, factor)}"
        return self.guarded(arms, infinity, [a, b], (max(low, -HUGE), min(high, HUGE)), grain)

    def _coarse(self, a: Bounded, step: float) -> Bounded:
        """Rounds what is far below `step` to zero, so that a product cannot underflow."""
        grain = step * ROUNDING
        if a.least >= grain:
            return a
        form = f"{{0}} + {literal(step)} - {literal(step)}"
        return self.make(form, [a], (a.low - step, a.high + step), grain, SUM)

    def _addable(self, terms: Sequence[Bounded]) -> tuple[Bounded, ...]:
        if sum(term.size for term in terms) <= _OVERFLOW:
            return tuple(terms)
        return tuple(self.within(term, HUGE) for term in terms)


def _grain_of_sum(a: Bounded, b: Bounded) -> float:
    """Adding a constant rounds away whatever is far below it."""
    return max(min(a.grain, b.grain), abs(a.constant or b.constant or 0) * ROUNDING)


def _grain_of_product(a: float, b: float) -> float:
    return min(a * b * ROUNDING, 1.0)
