"""What a formula asks of a table's columns, before any row has been read."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import TypeAlias

from fitline.data.blocks import Kind
from fitline.design.absorbed import Crossing, spelled
from fitline.design.checking import check_numeric
from fitline.design.factors import (
    Category,
    Factor,
    Monomial,
    Numeric,
    factor_of,
    ordered_powers,
    product_of,
    variable_key,
)
from fitline.design.formula.syntax import (
    MOST_COLUMNS,
    OFFSET,
    Call,
    Chain,
    Literal,
    Name,
    Node,
    Relation,
    children,
    column_names,
    function_of,
    label,
    spell,
    walk,
)
from fitline.design.formula.terms import Term, check_degree, too_many_columns
from fitline.design.transforms import transform_of
from fitline.design.transforms.base import BasisColumn, Function, Variable
from fitline.text.errors import FitlineError
from fitline.text.wording import count, listing, printable, quoted

INTERCEPT = "Intercept"
Levels: TypeAlias = Mapping[str, tuple[str, ...]]
"""The levels of each categorical column and of each computed category, by `Category.column`."""
Coding: TypeAlias = tuple[tuple[Category, bool], ...]
"""A term's categories, each with whether it keeps its baseline level."""


@dataclass(frozen=True)
class Part:
    """A term under one coding. A term has several only where its main effects are absent."""

    term: int
    factors: tuple[Factor, ...]
    coding: Coding

    def width(self, levels: Levels) -> int:
        numeric = math.prod(len(f.columns) for f in self.factors if isinstance(f, Numeric))
        return numeric * math.prod(
            max(0, len(levels[c.column]) - (not full)) for c, full in self.coding
        )

    def monomials(self) -> Iterator[Monomial]:
        """The products of its numeric factors' columns, the first factor varying fastest."""
        numeric = [f.columns for f in reversed(self.factors) if isinstance(f, Numeric)]
        for columns in product(*numeric):
            yield columns[0][1] if len(columns) == 1 else product_of(m for _, m in columns)


@dataclass(frozen=True)
class Request:
    """A formula whose names are the table's own. `kinds` covers the columns that it uses.

    `offsets` are expressions that enter with a coefficient of one: the terms are fitted to the
    response less their sum. If `shrunk`, a penalty pulls the levels of each category towards zero:
    none is a baseline, and an unknown one has no effect. `absorbed` factors span the constant, so
    there is then no `intercept`.
    """

    response: Node
    terms: tuple[Term, ...]
    intercept: bool
    kinds: Mapping[str, Kind]
    offsets: tuple[Node, ...] = ()
    shrunk: bool = False
    absorbed: tuple[Crossing, ...] = ()

    @classmethod
    def of(
        cls,
        response: Node,
        terms: Sequence[Term],
        intercept: bool,
        kinds: Mapping[str, Kind],
        absorbed: tuple[Crossing, ...] = (),
    ) -> Request:
        """From terms as they are written, with any `offset()` among them."""
        fitted, offsets = [], []
        for term in terms:
            match term:
                case (Call(function, (offset,), ()),) if function == OFFSET:
                    offsets.append(offset)
                case _ if any(function_of(node) == OFFSET for node in term):
                    raise FitlineError(
                        f"Cannot read {quoted(':'.join(map(spell, term)))}. An offset takes one "
                        "expression and stands by itself, as in y ~ x + offset(log(z))."
                    )
                case _:
                    fitted.append(term)
        intercept = intercept and not absorbed
        return cls(response, tuple(fitted), intercept, kinds, tuple(offsets), absorbed=absorbed)

    def __post_init__(self) -> None:
        for expression in (self.response, *self.offsets):
            check_numeric(expression, self.kinds)
        if not self.terms and self.absorbed:
            raise FitlineError("The formula has no predictor before its |. Add one, or write C().")
        if not self.terms and not self.intercept:
            raise FitlineError("The formula leaves nothing to fit. Add a predictor, or write ~ 1.")
        self.check_width({category.column: ("", "") for category in self.categories})
        for part in self.parts:
            for monomial in part.monomials():
                highest = max((power for _, power in monomial), default=0)
                check_degree(highest, self.term_label(part.term))

    @cached_property
    def factors(self) -> dict[Node, Factor]:
        nodes = dict.fromkeys(node for term in self.terms for node in term)
        return {node: factor_of(node, self.kinds) for node in nodes}

    @cached_property
    def categories(self) -> list[Category]:
        return [factor for factor in self.factors.values() if isinstance(factor, Category)]

    @cached_property
    def computed(self) -> dict[str, Node]:
        """The expression of each computed category, by the name of its levels."""
        return {c.column: c.computed for c in self.categories if c.computed is not None}

    @cached_property
    def labelled(self) -> list[str]:
        """Whatever has levels: the categories, and the text columns that are only compared."""
        text = [name for name in self.predictor_columns if self.kinds[name] == Kind.LABEL]
        return list(dict.fromkeys([*(category.column for category in self.categories), *text]))

    @cached_property
    def numeric_columns(self) -> list[str]:
        """The predictors that enter arithmetic, if only to compute a category."""
        numeric = [node for node, factor in self.factors.items() if isinstance(factor, Numeric)]
        names = column_names(*numeric, *self.computed.values(), *self.offsets)
        return [name for name in names if self.kinds[name] != Kind.LABEL]

    def inputs_of(self, *nodes: Node) -> list[str]:
        """What some factors vary with. A computed category stands in place of its columns."""
        names = []
        for node in nodes:
            factor = self.factors.get(node)
            names += [factor.column] if isinstance(factor, Category) else column_names(node)
        return list(dict.fromkeys(names))

    def inputs_from(self, column: str) -> list[str]:
        """The inputs by which a column acts: itself, and the categories computed from it."""
        own = [column] if column in self._inputs else []
        return own + [name for name, node in self.computed.items() if column in column_names(node)]

    @cached_property
    def _inputs(self) -> set[str]:
        return set(self.inputs_of(*self.factors, *self.offsets))

    @property
    def calendar_columns(self) -> list[str]:
        """The dates of which the formula takes a part, such as the month."""
        nodes = (node for factor in self.factors for node in walk(factor))
        calls = (node for node in nodes if (found := transform_of(node)) and found.takes_date)
        return [name for name in column_names(*calls) if self.kinds[name] == Kind.DATE]

    def has_slope_in(self, column: str) -> bool:
        """Whether some coefficient is in a column's own units."""
        return any(column in _in_own_units(node) for node in (self.response, *self.factors))

    @cached_property
    def compared_labels(self) -> list[tuple[str, str]]:
        """Each text column that is compared with a label, and that label."""
        found = []
        for node in (part for factor in (*self.factors, *self.offsets) for part in walk(factor)):
            match node:
                case Relation(Name(name), _, Literal(str(text))) | Relation(
                    Literal(str(text)), _, Name(name)
                ) if self.kinds[name] == Kind.LABEL:
                    found.append((name, text))
        return found

    @property
    def written_terms(self) -> tuple[Term, ...]:
        """The terms and then the offsets, as `of` takes them."""
        return (*self.terms, *((Call(OFFSET, (offset,)),) for offset in self.offsets))

    @cached_property
    def target(self) -> Node:
        """What the terms are fitted to: the response, less any offsets."""
        if not self.offsets:
            return self.response
        return Chain((self.response, *self.offsets), ("-",) * len(self.offsets))

    @cached_property
    def variables(self) -> list[Variable]:
        numeric = (f for f in self.factors.values() if isinstance(f, Numeric))
        found = (v for f in numeric for _, m in f.columns for v, _ in ordered_powers(m))
        return list(dict.fromkeys(found))

    @cached_property
    def learned_variables(self) -> dict[str, Call | BasisColumn]:
        """Whatever needs constants from the training rows, by its spelling."""
        found: dict[str, Call | BasisColumn] = {}
        for expression in (self.target, *self.factors):
            for node in walk(expression):
                transform = transform_of(node)
                if isinstance(node, Call) and isinstance(transform, Function) and transform.learns:
                    found[spell(node)] = node
        return found | {variable_key(v): v for v in self.variables if isinstance(v, BasisColumn)}

    @cached_property
    def learning_calls(self) -> dict[str, Call]:
        """The calls that learn, by the key of their constants."""
        calls = {}
        for spelling, variable in self.learned_variables.items():
            if isinstance(variable, BasisColumn):
                # Of the calls that share a key, the last to bring a new column is the widest.
                calls[variable.key] = variable.call
            else:
                calls[spelling] = variable
        return calls

    @cached_property
    def predictor_columns(self) -> list[str]:
        return column_names(*self.factors, *self.offsets)

    @cached_property
    def absorbed_columns(self) -> list[str]:
        return list(dict.fromkeys(name for crossing in self.absorbed for name in crossing))

    @cached_property
    def input_columns(self) -> list[str]:
        """Those that a new row needs."""
        return list(dict.fromkeys([*self.predictor_columns, *self.absorbed_columns]))

    @cached_property
    def parts(self) -> list[Part]:
        """Code each term so that it adds just what earlier terms do not span, as formulaic does."""
        spanned: set[tuple[frozenset[Factor], frozenset[Category]]] = set()
        parts = []
        terms = list(enumerate(self.terms))
        if self.intercept:
            terms.insert(0, (-1, ()))
        if self.absorbed:
            spanned.add((frozenset(), frozenset()))
        for index, term in terms:
            factors = [self.factors[node] for node in term]
            categories = [f for f in factors if isinstance(f, Category)]
            if 2 ** len(categories) > MOST_COLUMNS:
                raise too_many_columns(self.term_label(index), "Cross fewer categories.")
            if self.shrunk:
                parts.append(Part(index, tuple(factors), tuple((c, True) for c in categories)))
                continue
            numeric = frozenset(f for f in factors if isinstance(f, Numeric))
            subsets = [
                frozenset(c for c, used in zip(categories, choice, strict=True) if used)
                for choice in product((True, False), repeat=len(categories))
            ]
            fresh = [subset for subset in subsets if (numeric, subset) not in spanned]
            spanned.update((numeric, subset) for subset in fresh)
            for coding in _fewest_codings(fresh):
                present = tuple(f for f in factors if isinstance(f, Numeric) or f in coding)
                parts.append(
                    Part(index, present, tuple((c, coding[c]) for c in categories if c in coding))
                )
        return parts

    def term_label(self, index: int) -> str:
        return INTERCEPT if index < 0 else ":".join(map(label, self.terms[index]))

    def text(self) -> str:
        """The formula in full, with no dot and no shorthand."""
        terms = [":".join(map(spell, term)) for term in self.written_terms]
        if not self.intercept and not self.absorbed:
            terms.insert(0, "0")
        right = " + ".join(terms) or "1"
        if self.absorbed:
            right += f" | {' + '.join(map(spelled, self.absorbed))}"
        return f"{spell(self.response)} ~ {right}"

    def check_width(self, levels: Levels) -> int:
        """Count the coefficients, and refuse too many by naming the widest term."""
        widths = [part.width(levels) for part in self.parts]
        if sum(widths) > MOST_COLUMNS:
            widest = self.parts[widths.index(max(widths))]
            sizes = [
                f"{quoted(c.column)} has at least {count(len(levels[c.column]), 'level')}"
                for c, _ in widest.coding
            ]
            factor = spelled(tuple(c.column for c, _ in widest.coding))
            remedy = (
                f"Absorb it, as in y ~ x | {printable(factor)}, leave it out, or group its levels."
            )
            detail = f"{listing(sizes)}. {remedy}" if sizes else "Use fewer terms."
            raise too_many_columns(self.term_label(widest.term), detail)
        return sum(widths)


def _in_own_units(node: Node) -> list[str]:
    transform = transform_of(node)
    if isinstance(node, Relation) or (transform is not None and transform.drops_units):
        return []
    if isinstance(node, Name):
        return [node.name]
    return [name for child in children(node) for name in _in_own_units(child)]


def _fewest_codings(subsets: Sequence[frozenset[Category]]) -> list[dict[Category, bool]]:
    """Merge by the rule that `a` and `a:b` without b's baseline span `a:b` with it."""
    codings: list[dict[Category, bool]] = []
    for subset in sorted(subsets, key=len):
        coding = dict.fromkeys(subset, False)
        while True:
            smaller = next((c for c in codings if _lacks_one_contrast(c, coding)), None)
            if smaller is None:
                break
            codings.remove(smaller)
            coding = {c: smaller.get(c, True) for c in coding}
        codings.append(coding)
    return codings


def _lacks_one_contrast(smaller: dict[Category, bool], larger: dict[Category, bool]) -> bool:
    if len(larger) != len(smaller) + 1:
        return False
    extra = larger.items() - smaller.items()
    return len(extra) == 1 and not extra.pop()[1]
