"""The rest of the tape's operations, on the terms that `arithmetic` sets."""

from __future__ import annotations

import math
from dataclasses import replace

from fitline.export.sql.arithmetic import HUGE, LEAST, ROUNDING, Arithmetic, Bounded
from fitline.export.sql.text import literal

COMPARISONS = {"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">="}
COMPARISONS |= {"equal": "=", "not_equal": "<>"}
# The exponential of these is a float with all its digits.
_LOWEST, _HIGHEST = -708, 709
# The stand-in for infinity may have been scaled down on its way.
_INFINITE = 1e250
_LOGS, _NEAR_ONE = (-745.0, 710.0), ROUNDING**2


class Functions(Arithmetic):
    """With those of `Arithmetic`, a method for each operation but the comparisons."""

    def compare(self, operation: str, a: Bounded, b: Bounded) -> Bounded:
        form = f"CAST(CASE WHEN {{0}} {COMPARISONS[operation]} {{1}} THEN 1 ELSE 0 END AS FLOAT8)"
        return replace(self.make(form, [a, b], (0.0, 1.0), 1.0), may_be_infinite=False)

    def minimum(self, a: Bounded, b: Bounded) -> Bounded:
        return self._extreme(">", a, b, (min(a.low, b.low), min(a.high, b.high)))

    def maximum(self, a: Bounded, b: Bounded) -> Bounded:
        return self._extreme("<", a, b, (max(a.low, b.low), max(a.high, b.high)))

    def _extreme(self, sign: str, a: Bounded, b: Bounded, bounds: tuple[float, float]) -> Bounded:
        otherwise = "WHEN {1} IS NOT NULL THEN" if b.constant is None else "ELSE"
        form = f"CASE WHEN {{0}} {sign} {{1}} THEN {{1}} {otherwise} {{0}} END"
        found = self.make(form, [a, b], bounds, min(a.grain, b.grain))
        if self.saturates or not (a.may_be_infinite or b.may_be_infinite):
            return found
        return self.within(found, _INFINITE)

    def unless(self, value: Bounded, doubt: Bounded) -> Bounded:
        if doubt.constant == 0:
            return value
        form = "CASE WHEN {1} <= 1 THEN {0} END"
        return self.make(form, [value, doubt], (value.low, value.high), value.grain)

    def absolute(self, a: Bounded) -> Bounded:
        return self.make("ABS({0})", [a], (0.0, a.size), a.grain)

    def floor(self, a: Bounded) -> Bounded:
        return self.make("FLOOR({0})", [a], (a.low - 1, a.high), 1.0)

    def sin(self, a: Bounded) -> Bounded:
        return self.make("SIN({0})", [a], (-1.0, 1.0), min(a.grain, 1e-20) * ROUNDING)

    def cos(self, a: Bounded) -> Bounded:
        return self.make("COS({0})", [a], (-1.0, 1.0), 1e-20 * ROUNDING)

    def sqrt(self, a: Bounded) -> Bounded:
        form = "SQRT({0})" if a.low >= 0 else "CASE WHEN {0} >= 0 THEN SQRT({0}) END"
        root = self.make(form, [a], (0.0, math.sqrt(a.size)), math.sqrt(a.least) * ROUNDING)
        return self._keeping_infinity(a, root)

    def exp(self, a: Bounded) -> Bounded:
        return self._exponential("EXP({0})", [a], f"WHEN {{0}} < {_LOWEST} THEN 0.0")

    def expm1(self, a: Bounded) -> Bounded:
        series = "WHEN ABS({0}) < 1e-5 THEN {0:1} * (2 + {0:1}) / 2"
        return self._exponential("EXP({0}) - 1", [a], f"WHEN {{0}} < -40 THEN -1.0 {series}")

    def _exponential(self, form: str, operands: list[Bounded], before: str) -> Bounded:
        """The first operand is the logarithm of the result's size."""
        arms = f"{before} WHEN {{0}} < {_HIGHEST} THEN {form}"
        infinity = f"WHEN {{0}} >= {_HIGHEST} THEN {HUGE}"
        size = max(math.exp(min(operands[0].high, _HIGHEST)), 1.0)
        return self.guarded(arms, infinity, operands, (-size, size), LEAST)

    def power(self, a: Bounded, b: Bounded) -> Bounded:
        if b.constant == 2:
            return self.multiply(a, a)
        log = self.make("LN(ABS(NULLIF({0}, 0)))", [a], _LOGS, _NEAR_ONE)
        order = Arithmetic(self.code, saturates=True).multiply(log, b)
        pole = f" WHEN {{2}} < 0 THEN {HUGE}" if self.saturates else ""
        before = (
            f"WHEN {{1}} = 0 THEN CASE WHEN {{2}} > 0 THEN 0.0 WHEN {{2}} = 0 THEN 1.0{pole} END "
            f"WHEN {{1}} < 0 AND {{2}} <> FLOOR({{2}}) THEN NULL WHEN {{0}} < {_LOWEST} THEN 0.0"
        )
        return self._exponential("POWER({1}, {2})", [order, a, b], before)

    def log(self, a: Bounded) -> Bounded:
        return self._logarithm("WHEN {0} > 0 THEN LN({0})", 0, a, _NEAR_ONE)

    def log1p(self, a: Bounded) -> Bounded:
        series = "WHEN ABS({0}) < 1e-5 THEN {0:1} * (2 - {0:1}) / 2"
        arms = f"{series} WHEN {{0}} > -1 THEN LN(1 + {{0:1}})"
        return self._logarithm(arms, -1, a, min(a.grain, _NEAR_ONE) * ROUNDING)

    def log2(self, a: Bounded) -> Bounded:
        return self._in_base(2, a)

    def log10(self, a: Bounded) -> Bounded:
        return self._in_base(10, a)

    def _logarithm(self, arms: str, pole: int, a: Bounded, grain: float) -> Bounded:
        log = self.guarded(arms, f"WHEN {{0}} = {pole} THEN -{HUGE}", [a], _LOGS, grain)
        return self._keeping_infinity(a, log)

    def _keeping_infinity(self, a: Bounded, result: Bounded) -> Bounded:
        """For a function that would make an ordinary number of the stand-in."""
        if not a.may_be_infinite:
            return result
        form = f"CASE WHEN {{0}} > {_INFINITE} THEN {HUGE} ELSE {{1}} END"
        return self.make(form, [a, result], (result.low, HUGE), result.grain)

    def _in_base(self, base: int, a: Bounded) -> Bounded:
        log = self.divide(self.log(a), self.number(math.log(base)))
        if not self.saturates:
            return log
        # This may be compared, and the quotient for 1000 is not quite 3.
        is_whole = f"ABS({{0}} - ROUND({{0}})) / (1 + ABS({{0}})) < {literal(4e-16)}"
        form = f"CASE WHEN {is_whole} THEN ROUND({{0}}) ELSE {{0}} END"
        return self.make(form, [log], (log.low - 1, log.high + 1), log.grain)
