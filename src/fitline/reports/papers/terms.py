"""The rows of a table of models: which coefficients share one, and what it is called."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fitline.design.design import Coefficient, Design
from fitline.design.factors import Category, Monomial
from fitline.design.formula.syntax import Name, column_names
from fitline.design.request import INTERCEPT
from fitline.design.transforms.base import BasisColumn
from fitline.text.errors import FitlineError
from fitline.text.wording import listing, nearest, quoted

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_RAISED = str.maketrans("0123456789", SUPERSCRIPTS)
# In an expression: a name in backticks, some quoted text, or a name that is not a function's.
_TOKEN = re.compile(r"""`([^`]*)`|'[^']*'|"[^"]*"|(?<![\w.])([^\W\d][\w.]*+)(?!\()""")


class Piece(NamedTuple):
    """One factor of a coefficient: a column or an expression, with its power or its level."""

    subject: str
    is_column: bool = True
    power: int = 1
    level: str | None = None
    baseline: str | None = None


@dataclass
class TermRow:
    """`entries` has, by model, a coefficient's index, or a word in place of several.

    `spellings` are what the models call it, and `terms` the formulas' terms that it belongs to.
    """

    pieces: tuple[Piece, ...]
    spellings: list[str] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)
    entries: dict[int, int | str] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        """Those that pick this row and no other."""
        return [*self.spellings, Labeller({}).row(self)]

    @property
    def families(self) -> list[str]:
        """The names that pick it together with the other levels or columns of its term."""
        if any(piece.level is not None for piece in self.pieces):
            return [*self.terms, ":".join(piece.subject for piece in self.pieces)]
        return self.terms


class Labeller:
    """Applies the user's labels, and remembers which have been of no use."""

    def __init__(self, labels: Mapping[str, str]) -> None:
        self._labels, self.unused = labels, dict(labels)

    def name(self, *spellings: str) -> str | None:
        for spelling in spellings:
            if spelling in self._labels:
                self.unused.pop(spelling, None)
                return self._labels[spelling]
        return None

    def subject(self, text: str, is_column: bool = True) -> str:
        """A column's label, or an expression with its columns' labels in it."""

        def relabelled(token: re.Match[str]) -> str:
            column = token[1] or token[2]
            return token[0] if column is None else self.subject(column)

        return self.name(text) or (text if is_column else _TOKEN.sub(relabelled, text))

    def row(self, row: TermRow, *, with_baselines: bool = False) -> str:
        pieces = (self._piece(piece, with_baselines) for piece in row.pieces)
        built = " × ".join(pieces) or INTERCEPT
        return self.name(*row.spellings, built) or built

    def rows(self, rows: Sequence[TermRow]) -> list[str]:
        """Where the models code a category differently, its rows name their baselines."""
        codings = Counter(subject for subject, _ in baselines_of(rows))
        return [
            self.row(row, with_baselines=any(codings[p.subject] > 1 for p in row.pieces))
            for row in rows
        ]

    def _piece(self, piece: Piece, with_baseline: bool) -> str:
        text = self.subject(piece.subject, piece.is_column)
        if piece.level is None:
            return text if piece.power == 1 else text + str(piece.power).translate(_RAISED)
        text = self.name(f"{piece.subject}: {piece.level}") or f"{text}: {piece.level}"
        return f"{text} (vs {piece.baseline})" if with_baseline and piece.baseline else text


def term_rows(designs: Sequence[Design]) -> list[TermRow]:
    """In order of appearance, but with each term's rows together."""
    rows: dict[frozenset[Piece], TermRow] = {}
    for model, design in enumerate(designs):
        for pieces, spelling, term, entry in _entries(design):
            key = frozenset(pieces)
            if isinstance(entry, int) and key in rows and model in rows[key].entries:
                # The same column twice, such as x^2 and I(x*x): each keeps its own row.
                pieces = (Piece(spelling),)
                key = frozenset([*pieces, Piece("")])
            row = rows.setdefault(key, TermRow(pieces))
            row.spellings.append(spelling)
            row.terms.append(term)
            row.entries[model] = entry
    families: dict[str, list[TermRow]] = {INTERCEPT: []}
    for row in rows.values():
        families.setdefault(row.families[-1], []).append(row)
    return [row for family in families.values() for row in family]


def baselines_of(rows: Sequence[TermRow]) -> dict[tuple[str, str | None], Piece]:
    """Each category with each baseline that it has; None where every level has a coefficient."""
    pieces = (piece for row in rows for piece in row.pieces if piece.level is not None)
    return {(piece.subject, piece.baseline): piece for piece in pieces}


def chosen_rows(rows: Sequence[TermRow], terms: Sequence[str]) -> list[TermRow]:
    names = [[*row.names, *row.families] for row in rows]
    chosen: list[int] = []
    for term in terms:
        found = [index for index, own in enumerate(names) if term in own]
        if not found:
            guess = nearest(term, (name for own in names for name in own))
            hint = "" if guess is None else f" Did you mean {quoted(guess)}?"
            known = list(dict.fromkeys(quoted(row.terms[0]) for row in rows))
            raise FitlineError(
                f"No model has the term {quoted(term)}.{hint} The terms are {listing(known)}."
            )
        chosen += found
    return [rows[index] for index in dict.fromkeys(chosen)]


def _entries(design: Design) -> Iterator[tuple[tuple[Piece, ...], str, str, int | str]]:
    request = design.request
    # The coefficients of a curve that the model chose, its straight part too, say nothing singly.
    bases = [v.call for v in request.variables if isinstance(v, BasisColumn) and request.shrunk]
    curves = [column_names(*term) for term in request.terms if any(n in bases for n in term)]
    for index, coefficient in enumerate(design.coefficients):
        term = coefficient.slot.part.term
        columns = [] if term < 0 else column_names(*request.terms[term])
        if columns in curves and (len(columns) > 1 or not coefficient.cell):
            name = ":".join(columns)
            yield tuple(map(Piece, columns)), name, name, "curve" if len(columns) == 1 else "Yes"
        else:
            pieces = tuple(_pieces(design, coefficient))
            yield pieces, coefficient.name, request.term_label(term), index


def _pieces(design: Design, coefficient: Coefficient) -> Iterator[Piece]:
    """Follow the coefficient's name, since levels and names may hold colons of their own."""
    part, places, rest = coefficient.slot.part, iter(coefficient.cell), coefficient.name
    for factor in part.factors:
        if isinstance(factor, Category):
            levels, full = design.levels[factor.column], dict(part.coding)[factor]
            level, baseline = levels[next(places)], levels[design.baselines[factor]]
            spelling = f"{factor.label}[{'' if full else 'T.'}{level}]"
            is_column = factor.computed is None
            yield Piece(factor.column, is_column, level=level, baseline=None if full else baseline)
        else:
            fitting = (own for own in factor.columns if rest.startswith(own[0]))
            spelling, monomial = max(fitting, key=lambda own: len(own[0]))
            yield _numeric_piece(spelling, monomial)
        rest = rest[len(spelling) + 1 :]


def _numeric_piece(spelling: str, monomial: Monomial) -> Piece:
    match list(monomial):
        case [(Name(name), power)]:
            return Piece(name, power=power)
    return Piece(spelling, is_column=False)
