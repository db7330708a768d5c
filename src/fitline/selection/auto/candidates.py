"""The terms that the model may have: for each input a line, a curve, a category or seasons."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal as OneOf

import numpy as np

from fitline.data.blocks import Kind
from fitline.design.cleaning import label_counts
from fitline.design.encoder import Evaluation, codes_among
from fitline.design.factors import Category, factor_of
from fitline.design.formula.syntax import Call, Literal, Name, Node, Relation, column_names, spell
from fitline.design.formula.terms import Term
from fitline.design.grouping import computed_labels
from fitline.design.learned import Learned
from fitline.design.learning import learn_constants
from fitline.design.request import Request
from fitline.design.transforms import has_many_columns, transform_for
from fitline.design.transforms.base import Constants
from fitline.design.transforms.curves import CURVE, RAMP, warp_of
from fitline.numerics.types import Floats
from fitline.selection.auto.sample import SearchRows
from fitline.text.errors import FitlineError

Form = OneOf["line", "category", "curve", "season", "gaps", "pair"]

# How many columns all the curves may have, and all the categories. A fit costs their cube.
_CURVE_COLUMNS, _LEVEL_COLUMNS, _MOST_COLUMNS = 400, 600, 3000
_FEWEST_LEVELS, _FEWEST_GAPS, _RAMP_DEGREE = 30, 3, 3
# A line is followed this share of its range beyond the data.
_REACH = 0.25
# A value this many times the span of the middle 98% beyond it is wild.
_WILD = 10
# With fewer rows than this for each input, lines alone can fit almost anything.
_ROWS_TO_CURVE = 2
# With this many different values, so many at each end lie beyond the curve, on its line.
_MANY_VALUES, _LOOSE_ENDS = 20, 2
_WARP_POINTS = 65
# For each season: the days that make about two rounds, and the widest spacing that can show it.
_SEASONS = {"month": (640.0, 184.0), "weekday": (13.0, 4.0), "hour": (1.9, 0.6)}


@dataclass(frozen=True)
class Candidate:
    """`inputs` are what the term is of: columns, expressions of them, or seasons of a date."""

    form: Form
    inputs: tuple[Node, ...]
    term: Term


@dataclass
class Candidates:
    """Makes the terms, and their columns in the rows searched.

    Attributes
    ----------
    mains
        Every term of one input.
    ramps
        For each input, the factor by which it enters a pair.
    levels, constants, limits
        What was learned for them.
    """

    rows: SearchRows
    request: Request
    mains: list[Candidate] = field(default_factory=list)
    ramps: dict[Node, Node] = field(default_factory=dict)
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    constants: dict[str, Constants] = field(default_factory=dict)
    limits: dict[str, tuple[float, float]] = field(default_factory=dict)
    _columns: dict[Node, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: SearchRows, request: Request) -> Candidates:
        """The formula only names the inputs: its products and its bases are taken apart."""
        inputs = dict.fromkeys(
            node.arguments[0] if isinstance(node, Call) and has_many_columns(node) else node
            for node in request.factors
        )
        request = replace(request, terms=tuple((node,) for node in inputs), intercept=True)
        found = cls(rows, request, constants=dict(learn_constants(request, rows).constants))
        found._add_mains()
        return found

    @property
    def learned(self) -> Learned:
        return Learned(self.constants, limits=self.limits)

    def pair(self, first: Node, second: Node) -> Candidate:
        return Candidate("pair", (first, second), (self.ramps[first], self.ramps[second]))

    def columns(self, term: Term) -> Floats:
        """Of shape (columns, rows)."""
        first, *others = (self._columns[node] for node in term)
        for other in others:
            first = (first[:, None] * other).reshape(-1, other.shape[1])
        return first

    def ramp_columns(self, node: Node) -> Floats:
        ramp = self.ramps[node]
        if ramp not in self._columns:
            assert isinstance(ramp, Call)
            self._columns[ramp] = self._basis(ramp, self._columns[node][0])
        return self._columns[ramp]

    def shortened(self, curve: Candidate, size: int) -> Candidate:
        """A curve with only its first columns."""
        (call,), short = curve.term, CURVE.call(curve.inputs[0], size)
        self.constants[spell(short)] = {**self.constants[spell(call)], "size": size}
        self._columns[short] = self._columns[call][:size]
        return replace(curve, term=(short,))

    def _add_mains(self) -> None:
        block, factors = self.rows.block, self.request.factors
        for name in self.request.numeric_columns:
            if self.request.kinds[name] != Kind.DATE and name != self.rows.dataset.cleaning.time:
                self.limits[name] = _limits_of(block.numbers(name))
        evaluation = Evaluation(block, self.learned)
        numbers = [node for node, factor in factors.items() if not isinstance(factor, Category)]
        most_levels = max(_FEWEST_LEVELS, _LEVEL_COLUMNS // max(len(factors) - len(numbers), 1))
        curve_size = min(
            int(np.clip(1.2 * len(block) ** (1 / 3), 4, 24)), _CURVE_COLUMNS // max(len(numbers), 1)
        )
        if len(block) < _ROWS_TO_CURVE * len(factors):
            curve_size = 0
        for node in factors:
            if node in numbers:
                self._add_number(node, evaluation.variable(node), curve_size)
            else:
                self._add_category("category", node, most_levels)
        for name, gaps in self.rows.gaps.items():
            if gaps >= _FEWEST_GAPS:
                fill = Literal(self.rows.dataset.cleaning.fills[name])
                is_gap = Call("I", (Relation(Name(name), "==", fill),), ())
                self._add("gaps", Name(name), is_gap, evaluation.variable(is_gap)[None])
        if (width := sum(len(self.columns(main.term)) for main in self.mains)) > _MOST_COLUMNS:
            raise FitlineError(
                f"The candidates need {width:,} coefficients, and a model is sought among at most "
                f"{_MOST_COLUMNS:,}. Name fewer columns in the formula, or use the lasso."
            )

    def _add(self, form: Form, input_: Node, factor: Node, columns: Floats) -> None:
        self._columns[factor] = columns
        self.mains.append(Candidate(form, (input_,), (factor,)))

    def _add_number(self, node: Node, values: Floats, curve_size: int) -> None:
        distinct = np.unique(values)
        if len(distinct) < 2:
            return
        self._add("line", node, node, values[None])
        is_time = not self.limits.keys() >= set(column_names(node))
        warp = warp_of(_curved_part(values, distinct, whole=is_time))
        degree = min(_RAMP_DEGREE, len(distinct) - 1)
        self.ramps[node] = RAMP.call(node, degree)
        self.constants[spell(self.ramps[node])] = {**warp, "size": degree}
        if (size := min(curve_size, len(distinct) - 2) + 1) > 1:
            curve = CURVE.call(node, size)
            self.constants[spell(curve)] = {**warp, "size": size}
            self._add("curve", node, curve, self._basis(curve, values))
        if isinstance(node, Name) and self.request.kinds[node.name] == Kind.DATE:
            for season in _seasons_of(node, distinct):
                if season not in self.request.factors:
                    self._add_category("season", season, _FEWEST_LEVELS)

    def _add_category(self, form: Form, node: Node, most_levels: int) -> None:
        category, block = factor_of(node, self.request.kinds), self.rows.block
        assert isinstance(category, Category)
        if category.computed is None:
            labels = block.labels(category.column)
        else:
            labels = computed_labels(category.computed, block, self.constants, strict=True)
        counts = label_counts(labels)
        if len(counts) < 2:
            return
        levels = tuple(sorted(counts, key=lambda level: (-counts[level], level))[:most_levels])
        if len(levels) < len(counts):
            self.levels[category.column] = levels
        self.ramps[node] = node
        self._add(form, node, node, codes_among(labels, levels) == np.arange(len(levels))[:, None])

    def _basis(self, call: Call, values: Floats) -> Floats:
        return np.array(transform_for(call).apply(values, self.constants[spell(call)]))


def _curved_part(values: Floats, distinct: Floats, *, whole: bool) -> Floats:
    """Some rising values from the range over which a curve may bend.

    A curve is at its freest at its ends, where a row or two could bend it far.
    """
    ordered = np.sort(values)
    if not whole and len(distinct) >= _MANY_VALUES and len(values) >= 25 * _LOOSE_ENDS:
        ordered = ordered[_LOOSE_ENDS:-_LOOSE_ENDS]
    inner = distinct[(ordered[0] <= distinct) & (distinct <= ordered[-1])]
    if len(inner) < _WARP_POINTS:
        return inner
    return np.unique(
        ordered[np.linspace(0, len(ordered) - 1, _WARP_POINTS).round().astype(np.intp)]
    )


def _limits_of(values: Floats) -> tuple[float, float]:
    """Somewhat beyond the range of the values that are not wild."""
    tail = max(1, len(values) // 100)
    first, last = np.partition(values, [tail, -1 - tail])[[tail, -1 - tail]]
    if first < last and len(values) >= 10:
        reach = _WILD * (last - first)
        values = values[(first - reach <= values) & (values <= last + reach)]
    low, high = float(values.min()), float(values.max())
    return low - _REACH * (high - low), high + _REACH * (high - low)


def _seasons_of(date: Name, distinct: Floats) -> Iterator[Call]:
    span, spacing = distinct[-1] - distinct[0], np.median(np.diff(distinct))
    for season, (least_span, widest_spacing) in _SEASONS.items():
        has_times = season != "hour" or bool((distinct % 1).any())
        if span >= least_span and spacing <= widest_spacing and has_times:
            yield Call(season, (date,), ())
