"""Setting out the working for a line, with enough digits that each step can be redone from them."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from fitline.data.blocks import Kind
from fitline.numerics.types import Floats
from fitline.teaching.printing import DIGITS, aligned, elided, figure, operand, straight_line
from fitline.text.display import Code, Heading, Paragraph, Section, Table
from fitline.text.wording import count

if TYPE_CHECKING:
    from fitline.teaching.worked import WorkedLine

_MOST_DIGITS = 15
_SHORT_DIGITS = 12
_LINE_WIDTH = 90
_OPENING_NEGATIVE = re.compile(r"^\((-[\d.e+-]+)\)")


class _Variable(NamedTuple):
    """x or y. The working calls it `symbol`: its `letter`, or u or v if it has a new origin."""

    letter: str
    symbol: str
    name: str
    values: Floats
    origin: float
    is_date: bool

    def as_given(self, index: int) -> str:
        return Kind.DATE.show(self.values[index]) if self.is_date else _in_full(self.values[index])

    def from_origin(self, index: int) -> float:
        if self.is_date:
            return float(self.values[index] - self.origin)
        return _decimal_difference(self.values[index], self.origin)

    def in_equation(self) -> str:
        if self.is_date:
            return f"(days from {Kind.DATE.show(self.origin)} to {self.name})"
        return f"({_less(self.name, self.origin)})" if self.origin else self.name


class Working:
    """The figures of the working, each as it is printed."""

    def __init__(self, line: WorkedLine) -> None:
        self.line, self.n = line, line.n
        self.x = "u" if line.x_origin else "x"
        self.y = "v" if line.y_origin else "y"
        self.variables = (
            _Variable("x", self.x, line.x_name, line.x, line.x_origin, line.x_is_date),
            _Variable("y", self.y, line.y_name, line.y, line.y_origin, line.y_is_date),
        )
        self.moved = [variable for variable in self.variables if variable.origin]
        sums, centred = line.sums, line.centred_sums
        self.means = sums["x"] / line.n, sums["y"] / line.n
        exact = {
            **{f"Σ{name}": total for name, total in sums.items()},
            **{f"S{name}": total for name, total in centred.items()},
            "numerator": line.n * centred["xy"],
            "denominator": line.n * centred["xx"],
            "x_mean": self.means[0],
            "y_mean": self.means[1],
            "x_sd": line.x_sd,
            "y_sd": line.y_sd,
            "r": line.r,
            "b": line.slope,
            "a": self.means[1] - line.slope * self.means[0] if self.moved else line.intercept,
        }
        # A sum that cancels to nothing but rounding is zero.
        x_size, y_size = (math.sqrt(sums[name] / line.n) for name in ("xx", "yy"))
        sizes = {"x_mean": x_size, "Σx": line.n * x_size, "y_mean": y_size, "Σy": line.n * y_size}
        sizes |= {"a": y_size, "Σxy": line.n * x_size * y_size}
        noise = [name for name, size in sizes.items() if abs(exact[name]) < 1e-14 * size]
        if abs(line.r) < 1e-14:
            noise += ["Sxy", "numerator", "r", "b"]
        self.exact = exact | dict.fromkeys(noise, 0.0)
        self.answers = {name: figure(self.exact[name]) for name in "ab"}
        # The leading digits of a mean such as 2021.67 cancel when it is taken from each value.
        extra = {f"{c}_mean": _cancelling(exact[f"{c}_mean"], exact[f"{c}_sd"]) for c in "xy"}
        for digits in range(DIGITS, _MOST_DIGITS + 1):
            self.digits = digits
            self.shown = {k: self._text(v, extra.get(k, 0)) for k, v in self.exact.items()}
            if self._can_be_redone():
                break

    def sections(self) -> list[Section]:
        return [
            *self._introduction(),
            *self._by_sums(),
            *self._by_means(),
            *self._by_correlation(),
            *self._conclusion(),
        ]

    def _text(self, value: float, extra: int = 0) -> str:
        """In full if that is short, as sums of typed values are; otherwise rounded."""
        short = figure(value, _SHORT_DIGITS - 1)
        in_full = math.isfinite(value) and abs(float(short) - value) <= 4e-15 * abs(value)
        return short if in_full else figure(value, min(self.digits + extra, _MOST_DIGITS))

    def _can_be_redone(self) -> bool:
        v, n = {k: float(t) for k, t in self.shown.items() if math.isfinite(self.exact[k])}, self.n
        denominator = n * v["Σxx"] - v["Σx"] ** 2
        if not denominator > 0:
            return False
        slopes = [
            (n * v["Σxy"] - v["Σx"] * v["Σy"]) / denominator,
            v["numerator"] / v["denominator"],
        ]
        slopes += [v["Sxy"] / v["Sxx"], v.get("r", 0) * v["y_sd"] / v["x_sd"]]
        intercepts = [(v["Σy"] - v["b"] * v["Σx"]) / n, v["y_mean"] - v["b"] * v["x_mean"]]
        scales = {"a": self.line.y_sd, "b": self.line.y_sd / self.line.x_sd}
        for name, values in (("b", slopes), ("a", intercepts)):
            for value in values:
                # An answer of zero has no digits to match, so nearly zero will do.
                nearly_zero = self.exact[name] == 0 and abs(value) <= 1e-6 * scales[name]
                if not nearly_zero and figure(value) != self.answers[name]:
                    return False
        return True

    def _step(self, name: str, formula: str, *filled: str) -> list[str]:
        """One calculation: on a line if it fits, or else with its equals signs in a column."""
        operands = {key: operand(text) for key, text in self.shown.items()}
        formula = formula.format(x=self.x, y=self.y)
        parts = [formula, *(part.format(n=self.n, **operands) for part in filled)]
        parts = [_OPENING_NEGATIVE.sub(r"\1", part) for part in parts]
        whole = " = ".join([name, *parts])
        if len(whole) <= _LINE_WIDTH:
            return [whole]
        return [f"{' ' * len(name) if i else name} = {part}" for i, part in enumerate(parts)]

    def _introduction(self) -> list[Section]:
        text = f"The line {self.y} = a + b × {self.x} has intercept a and slope b."
        if named := [f"{v.letter} is {v.name}" for v in self.variables if v.letter != v.name]:
            text += f" Here {' and '.join(named)}."
        for v in self.moved:
            if v.is_date:
                since = Kind.DATE.show(v.origin)
                text += f" {v.letter} is a date, so {v.symbol} counts the days since {since}."
            else:
                text += (
                    f" {v.letter} is far from zero and its squares would be very long, so the "
                    f"working uses {v.symbol} = {_less(v.letter, v.origin)}, which leaves the "
                    "slope as it is."
                )
        if self.digits > DIGITS:
            text += (
                f" Long figures are carried to {self.digits} digits, so that the answers are right "
                f"to {DIGITS}."
            )
        title = f"The least-squares line through {count(self.n, 'point')}"
        return [Heading(title), Paragraph(text)]

    def _point(self, index: int) -> list[float]:
        return [variable.from_origin(index) for variable in self.variables]

    def _table(
        self, header: list[str], cells: Callable[[int], list[str]], totals: list[str]
    ) -> Table:
        kept = len(self.line.x)

        def row(index: int) -> list[str]:
            place = index if 2 * index < kept else index - self.n
            return [str(index + 1), *cells(place)]

        rows = aligned([*elided(row, self.n), ["Σ", *totals]])
        return Table(["point", *header], rows, text_columns=())

    def _products(self, x: float, y: float) -> list[str]:
        return [self._text(value) for value in (x, y, x * x, y * y, x * y)]

    def _by_sums(self) -> list[Section]:
        x, y, given = self.x, self.y, [variable.letter for variable in self.moved]

        def cells(index: int) -> list[str]:
            as_given = [variable.as_given(index) for variable in self.moved]
            return as_given + self._products(*self._point(index))

        totals = [""] * len(given) + [self.shown[f"Σ{name}"] for name in self.line.sums]
        slope = self._step(
            "b",
            "(n Σ{x}{y} − Σ{x} Σ{y}) / (n Σ{x}² − (Σ{x})²)",
            "({n} × {Σxy} − {Σx} × {Σy}) / ({n} × {Σxx} − {Σx}²)",
            "{numerator} / {denominator}",
            "{b}",
        )
        intercept = self._step(
            "a", "(Σ{y} − b Σ{x}) / n", "({Σy} − {b} × {Σx}) / {n}", self.answers["a"]
        )
        return [
            Heading("1. By the sums"),
            self._table([*given, x, y, f"{x}²", f"{y}²", f"{x}{y}"], cells, totals),
            Code([*slope, *intercept]),
        ]

    def _by_means(self) -> list[Section]:
        x, y = self.x, self.y
        # The reader subtracts the means as they are printed, so the table does too.
        printed = [float(self.shown[name]) for name in ("x_mean", "y_mean")]
        unrounded = partial(math.isclose, rel_tol=1e-14)

        def cells(index: int) -> list[str]:
            point = self._point(index)
            read = [float(self._text(value)) for value in point]
            dx, dy = map(_decimal_difference, read, printed)
            if not all(map(unrounded, [*read, *printed], [*point, *self.means])):
                return [figure(v, self.digits) for v in (dx, dy, dx * dx, dy * dy, dx * dy)]
            return self._products(dx, dy)

        means = [
            *self._step(f"mean({x})", "Σ{x} / n", "{Σx} / {n}", "{x_mean}"),
            *self._step(f"mean({y})", "Σ{y} / n", "{Σy} / {n}", "{y_mean}"),
        ]
        totals = ["0", "0", *(self.shown[f"S{name}"] for name in self.line.centred_sums)]
        slope = self._step("b", "Σ(d{x} d{y}) / Σd{x}²", "{Sxy} / {Sxx}", self.answers["b"])
        return [
            Heading("2. By the means"),
            Code(means),
            Paragraph(
                f"Measure each point from the means: d{x} = {x} − mean({x}) and "
                f"d{y} = {y} − mean({y})."
            ),
            self._table([f"d{x}", f"d{y}", f"d{x}²", f"d{y}²", f"d{x} d{y}"], cells, totals),
            Code([*slope, *self._intercept_from_means()]),
        ]

    def _intercept_from_means(self) -> list[str]:
        filled = "{y_mean} − {b} × {x_mean}"
        return self._step("a", "mean({y}) − b × mean({x})", filled, self.answers["a"])

    def _by_correlation(self) -> list[Section]:
        heading, x, y = Heading("3. By the correlation"), self.x, self.y
        if math.isnan(self.line.r):
            return [heading, Paragraph("y never varies, so its correlation with x is undefined.")]
        root = f"√({{}} / {self.n - 1})".format
        steps = [
            *self._step(f"s_{x}", "√(Σd{x}² / (n − 1))", root("{Sxx}"), "{x_sd}"),
            *self._step(f"s_{y}", "√(Σd{y}² / (n − 1))", root("{Syy}"), "{y_sd}"),
            *self._step(
                "r", "Σ(d{x} d{y}) / √(Σd{x}² × Σd{y}²)", "{Sxy} / √({Sxx} × {Syy})", "{r}"
            ),
            *self._step("b", "r × s_{y} / s_{x}", "{r} × {y_sd} / {x_sd}", self.answers["b"]),
            *self._intercept_from_means(),
        ]
        return [heading, Code(steps)]

    def _conclusion(self) -> list[Section]:
        line = self.line
        # Where the two terms largely cancel, as with calendar years, each needs more digits.
        size = max(abs(self.exact["a"]), abs(line.slope * self.means[0]))
        extra = _cancelling(size, line.y_sd)
        a, b = (figure(self.exact[name], min(DIGITS + extra, _MOST_DIGITS)) for name in "ab")
        if not self.moved:
            return [Heading("The line"), Code([straight_line(line.y_name, a, b, line.x_name)])]
        x, y = (variable.in_equation() for variable in self.variables)
        since = ", with dates as days since 1970-01-01" if line.x_is_date or line.y_is_date else ""
        return [
            Heading("The line"),
            Code([straight_line(y, a, b, x)]),
            Paragraph(f"Multiplied out, which takes more digits{since}:"),
            Code([line.exact.equation.replace(" * ", " × ").replace(" - ", " − ")]),
        ]


def _cancelling(value: float, spread: float) -> int:
    """How many leading digits of a value lie above its spread."""
    return int(math.log10(abs(value) / spread)) if abs(value) > spread > 0 else 0


def _in_full(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _less(name: str, origin: float) -> str:
    return f"{name} {'−' if origin > 0 else '+'} {_in_full(abs(origin))}"


def _decimal_difference(value: float, origin: float) -> float:
    """Subtracting the decimals that were typed keeps 1700000000.1 − 1700000000 at 0.1."""
    return float(Decimal(repr(float(value))) - Decimal(repr(origin)))
