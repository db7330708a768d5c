"""What each term adds and how it overlaps the others, all from the factor: no row is read."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from fitline.design.formula.syntax import column_names
from fitline.numerics.factors import qr_factor, solve_upper
from fitline.numerics.types import Floats, Integers, Mask
from fitline.numerics.variance import row_norms
from fitline.problem.projection import Projection


class Addition(NamedTuple):
    """Orthonormal bases of what a term adds, and of what the terms that contain it add after it."""

    own: Floats
    later: Floats


class TermSpace:
    """The columns and the fit of a least-squares model, in orthonormal coordinates."""

    def __init__(self, projection: Projection) -> None:
        self._projection, self._design = projection, projection.problem.design
        self._aliased = projection.estimate.aliased
        self._fitted = projection.effects()
        self._slopes = slice(int(projection.goodness.intercept), None)
        if projection.goodness.intercept:
            # The mean is in every model compared, and would only swamp the rest.
            self._fitted[0] = 0

    def hypotheses(self, kind: int) -> list[Addition]:
        """For each term, what it adds to the terms that its test allows for.

        In type 1 those are the earlier ones, and in type 2 all that do not contain it. In type 3
        they are all the others, with the effects of categories summing to zero.
        """
        term_of, terms = self._design.term_of, [set(term) for term in self._design.request.terms]
        nothing = np.zeros((len(self._fitted), 0))
        if kind == 1:
            bases = self._bases(self._columns(term_of), term_of)
            return [Addition(bases.get(index, nothing), nothing) for index in range(len(terms))]
        found = []
        for index, term in enumerate(terms):
            later = np.isin(term_of, [i for i, other in enumerate(terms) if term < other])
            own = term_of == index
            if not later.any() and not len(self._aliased):
                found.append(Addition(self._basis_of(own), nothing))
                continue
            stages = own + 2 * later
            columns = self._columns(stages)
            if kind == 3:
                sum_coded = self._design.sum_coded(np.flatnonzero(later))
                columns[:, later] = self._projection.reported_columns @ sum_coded
                stages[later] = 0
            bases = self._bases(columns, stages)
            found.append(Addition(bases.get(1, nothing), bases.get(2, nothing)))
        return found

    def effects_along(self, basis: Floats) -> Floats:
        """The fit's coordinate along each column of a basis."""
        return self._fitted @ basis

    def length_along(self, basis: Floats) -> float:
        """The length of the part of the fit that lies in the span of an orthonormal basis."""
        return float(row_norms(self.effects_along(basis)[None])[0])

    def inflation_by_term(self) -> dict[str, list[Any]]:
        """As R's car::vif: GVIF, which is VIF for a term of one column, and GVIF^(1 / 2df)."""
        request, term_of = self._design.request, self._design.term_of
        groups = {i: np.flatnonzero(term_of == i) for i in range(len(request.terms))}
        groups = {i: columns for i, columns in groups.items() if len(columns)}
        logs = _log_inflations(self._projection.reported_columns[self._slopes], groups)
        sizes = [len(columns) for columns in groups.values()]
        with np.errstate(over="ignore"):
            return {
                "term": [request.term_label(index) for index in groups],
                "df": sizes,
                "gvif": np.exp(logs).tolist(),
                "gvif_adjusted": np.exp(logs / (2 * np.array(sizes))).tolist(),
            }

    def inflation_by_column(self) -> dict[str, float]:
        """GVIF^(1 / df) of each column's own terms: the overlap that the formula did not cause."""
        request, groups = self._design.request, dict[str, list[int]]()
        for index, term in enumerate(self._design.term_of.tolist()):
            names = column_names(*request.terms[term]) if term >= 0 else []
            if len(names) == 1:
                groups.setdefault(names[0], []).append(index)
        logs = _log_inflations(
            self._working[self._slopes], {n: np.array(at) for n, at in groups.items()}
        )
        return {
            n: math.exp(log / len(at)) for (n, at), log in zip(groups.items(), logs, strict=True)
        }

    @cached_property
    def _working(self) -> Floats:
        return self._projection.solved.factor.projected[:, np.argsort(self._design.solving_order)]

    def _basis_of(self, dropped: Mask) -> Floats:
        """What is lost by setting some estimated coefficients to zero."""
        rows = self._projection.readout[np.setdiff1d(np.flatnonzero(dropped), self._aliased)]
        return np.linalg.qr((rows / row_norms(rows)[:, None])[::-1].T)[0]

    def _columns(self, stages: Integers) -> Floats:
        """The working column is better conditioned, and will do if all it leans on is in."""
        expansion = self._design.expansion
        usable = [stages[list(needs)].max() <= stages[at] for at, needs in enumerate(expansion)]
        return np.where(usable, self._working, self._projection.reported_columns)

    def _bases(self, columns: Floats, stages: Integers) -> dict[int, Floats]:
        """Add the columns stage by stage, and give an orthonormal basis of what each stage adds."""
        order = np.argsort(stages, kind="stable")
        norms = row_norms(columns.T)[order]
        matrix = columns[:, order] / np.where(norms, norms, 1)
        triangle = np.asarray(np.linalg.qr(matrix, mode="r"))
        # With a dependency, the factor's own rounding is what a dependent column is left with.
        rounding = 1e6 if len(self._aliased) else 0.0
        kept = qr_factor(triangle, len(order), np.full(len(order), rounding)).kept
        basis, added = np.linalg.qr(matrix[:, kept])[0], stages[order[kept]]
        return {stage: basis[:, added == stage] for stage in np.unique(added).tolist()}


def _log_inflations(centred: Floats, groups: Mapping[Any, Integers]) -> Floats:
    """The log of det(C[g, g]) det(inv(C)[g, g]) for each group g, where C = centred' centred."""
    if not groups:
        return np.empty(0)
    used = np.concatenate(list(groups.values()))
    owners = np.repeat(np.arange(len(groups)), list(map(len, groups.values())))[np.argsort(used)]
    upper = centred[:, np.sort(used)]
    upper /= row_norms(upper.T)
    if linalg.bandwidth(upper)[0]:
        upper = np.asarray(np.linalg.qr(upper, mode="r"))
    upper = upper[: len(used)]
    # The other columns give the same figure as a group's own, and may be far fewer.
    sides = [owners == group for group in range(len(groups))]
    sides = [own if 2 * own.sum() <= len(own) else ~own for own in sides]
    needed = np.flatnonzero(np.any(sides, axis=0))
    inverse = solve_upper(upper, np.arange(len(used))[:, None] == needed, transposed=True)
    logs = [_log_volume(upper[:, own]) + _log_volume(inverse[:, own[needed]]) for own in sides]
    return np.maximum(logs, 0)


def _log_volume(columns: Floats) -> float:
    return 2 * float(np.log(np.abs(np.diagonal(np.linalg.qr(columns, mode="r")))).sum())
