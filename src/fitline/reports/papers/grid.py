"""Laying out the figures of several models as one grid."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fitline.design.formula.syntax import Name, Node, label
from fitline.effects.phrases import capitalized
from fitline.model.state import State
from fitline.reports.papers.cells import Cell, Line, Numeral, PaperGrid, estimate_cells, share_cell
from fitline.reports.papers.terms import Labeller, TermRow, baselines_of, chosen_rows, term_rows
from fitline.text.display import plain_number
from fitline.text.wording import count, listing

_KINDS_OF_ERRORS = {
    "classical": "Classical",
    "cluster": "Clustered",
    "CR2": "Clustered (CR2)",
    "nid": "Sandwich (nid)",
}
# A saved model names its clusters only in its description of the errors.
_CLUSTERS = re.compile(r"(?:clustered by|(?<=\)) and) (.+?) \([\d,]+ clusters?\)")
_SHARES = ["R²", "R² (uncentred)", "Adjusted R²", "Within R²", "Pseudo-R²", "Held-out R²"]


@dataclass(frozen=True)
class SideBySide:
    """The models by the names of their columns. `stars` are p-values, from the largest down."""

    states: Mapping[str, State]
    stars: Sequence[float]
    digits: int | None
    labeller: Labeller

    def grid(self, terms: Sequence[str] | None) -> PaperGrid:
        rows = term_rows([state.design for state in self.states.values()])
        shown = rows if terms is None else chosen_rows(rows, terms)
        responses = self._line(
            "Dependent variable", lambda s: self._told(s.design.request.response)
        )
        footnotes = [
            self._legend(),
            *self._about_errors(),
            self._baselines(shown),
            self._left_out(rows, shown),
        ]
        return PaperGrid(
            head=[["", *self.states], responses],
            estimates=list(self._estimates(shown)),
            foot=[line for line in (*self._settings(), *self._statistics()) if any(line[1:])],
            footnotes=list(filter(None, footnotes)),
        )

    def _estimates(self, rows: Sequence[TermRow]) -> Iterator[Line]:
        states = list(self.states.values())
        columns = [state.coefficient_columns(state.record.level) for state in states]

        def cells(model: int, entry: int | str) -> tuple[Cell, Cell]:
            if isinstance(entry, str):
                return entry, ""
            coef, std_err, p = (
                float(columns[model][n][entry]) for n in ("coef", "std_err", "p_value")
            )
            stars = sum(p < limit for limit in self.stars)
            estimate, error = estimate_cells(coef, std_err, stars, self.digits)
            return estimate, error if has_errors(states[model]) else ""

        for row, name in zip(rows, self.labeller.rows(rows), strict=True):
            pairs = (cells(model, row.entries.get(model, "")) for model in range(len(states)))
            estimates, errors = zip(*pairs, strict=True)
            yield [name, *estimates]
            if any(errors):
                yield ["", *errors]

    def _settings(self) -> Iterator[Line]:
        states = self.states.values()
        absorbed = [{frozenset(own): own for own in s.design.request.absorbed} for s in states]
        for key, columns in {k: own for each in absorbed for k, own in each.items()}.items():
            name = " × ".join(map(self.labeller.subject, columns))
            yield [f"{name} fixed effects", *("Yes" if key in own else "No" for own in absorbed)]
        if any(state.goodness.df_resid is None for state in states):
            yield self._line("Method", lambda state: capitalized(state.method.name))
        yield self._line("Quantile", lambda state: _setting(state.quantile))
        yield self._line("Penalty (alpha)", lambda s: _setting(s.method.details.get("alpha")))
        yield self._line("L1 ratio", lambda state: _setting(state.method.details.get("l1_ratio")))
        yield self._line("Weights", lambda state: self._told(state.cleaning.weighting))
        yield self._line("Offset", lambda s: " + ".join(map(self._told, s.design.request.offsets)))
        if any(map(has_errors, states)):
            yield self._line("Standard errors", _kind_of_errors)
            yield self._line("Clustered by", self._clusters)

    def _statistics(self) -> Iterator[Line]:
        yield self._line("Observations", lambda s: Numeral(s.goodness.n_obs, 0, grouped=True))
        shares = [_shares(state) for state in self.states.values()]
        for name in sorted({name for own in shares for name in own}, key=_SHARES.index):
            yield [name, *(share_cell(s[name], self.digits) if name in s else "" for s in shares)]

    def _clusters(self, state: State) -> str:
        names = _CLUSTERS.findall(state.uncertainty.description)
        return ", ".join(map(self.labeller.subject, names))

    def _legend(self) -> str:
        if not any(map(has_errors, self.states.values())):
            return ""
        stars = [f"{'*' * (k + 1)} p < {limit:g}" for k, limit in enumerate(self.stars)]
        return "Standard errors in parentheses." + (f" {', '.join(stars)}." if stars else "")

    def _about_errors(self) -> Iterator[str]:
        said = defaultdict(list)
        for name, state in self.states.items():
            uncertainty = state.uncertainty
            if not has_errors(state):
                said[
                    f"no standard errors, since {uncertainty.reason or 'they are undefined'}"
                ].append(name)
            elif "(" in uncertainty.description:
                # It has counts of clusters or of lags, for which the row had no room.
                said[uncertainty.description].append(name)
        for text, names in said.items():
            everywhere = len(names) == len(self.states)
            yield f"{capitalized(text)}." if everywhere else f"{', '.join(names)}: {text}."

    def _baselines(self, rows: Sequence[TermRow]) -> str:
        found: dict[str, list[str]] = defaultdict(list)
        for piece in baselines_of(rows).values():
            if piece.baseline is not None:
                found[self.labeller.subject(piece.subject, piece.is_column)].append(piece.baseline)
        told = [f"{' or '.join(levels)} for {name}" for name, levels in found.items()]
        return f"Reference level{'s' * (len(told) > 1)}: {'; '.join(told)}." if told else ""

    def _left_out(self, rows: Sequence[TermRow], shown: Sequence[TermRow]) -> str:
        kept, hidden = set(map(id, shown)), defaultdict(list)
        for row in rows:
            if id(row) not in kept:
                hidden[row.families[-1]].append(row)
        told = [self._family(own) for own in hidden.values()]
        return f"Included but not shown: {listing(told)}." if told else ""

    def _family(self, rows: Sequence[TermRow]) -> str:
        names = [self.labeller.row(row) for row in rows]
        if len(rows) == 1:
            return names[0]
        subjects = (self.labeller.subject(p.subject, p.is_column) for p in rows[0].pieces)
        has_levels = any(piece.level is not None for piece in rows[0].pieces)
        name = (
            " × ".join(subjects) if has_levels else self.labeller.subject(rows[0].terms[0], False)
        )
        return f"{name} ({count(len(rows), 'coefficient')})"

    def _told(self, node: Node | None) -> str:
        return "" if node is None else self.labeller.subject(label(node), isinstance(node, Name))

    def _line(self, name: str, cell: Callable[[State], Cell]) -> Line:
        return [name, *map(cell, self.states.values())]


def has_errors(state: State) -> bool:
    return not np.isnan(state.uncertainty.std_err).all()


def _kind_of_errors(state: State) -> str:
    """In brief: a footnote has the whole description."""
    if not has_errors(state):
        return "None"
    kind = state.uncertainty.description.partition("standard errors")[0].strip()
    kind = kind or state.uncertainty.cov
    return _KINDS_OF_ERRORS.get(kind, kind)


def _shares(state: State) -> dict[str, float | None]:
    """The measures of fit that the model's own summary gives."""
    goodness, details = state.goodness, state.method.details
    if state.quantile is not None:
        return {"Pseudo-R²": details["pseudo_r_squared"]}
    if "left_out" in details:
        return {"Held-out R²": details["left_out"]["r_squared"]}
    shares: dict[str, float | None] = {
        "R²" if goodness.is_centred else "R² (uncentred)": goodness.r_squared
    }
    if goodness.df_resid:
        shares["Adjusted R²"] = goodness.adj_r_squared
    if goodness.absorbs:
        shares["Within R²"] = goodness.within_r_squared
    return shares


def _setting(value: float | None) -> str:
    return "" if value is None else plain_number(value, 4)
