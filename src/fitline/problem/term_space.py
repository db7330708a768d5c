"""What each term adds and how it overlaps the others, all from the factor: no row is read."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from fitline.design.formula.syntax import column_names
from fitline.numerics.distributions import FTest
from fitline.numerics.factors import invert_upper, qr_factor
from fitline.numerics.types import Floats, Integers, Mask
from fitline.numerics.variance import row_norms
from fitline.problem.projection import Projection


class TermSpace:
    """The columns and the fit of a least-squares model, in orthonormal coordinates."""

    def __init__(self, projection: Projection) -> None:
        self._projection, self._design = projection, projection.problem.design
        self._aliased = projection.estimate.aliased
        self._fitted = projection.effects()
        if projection.goodness.intercept:
            # The mean is in every model compared, and would only swamp the rest.
            self._fitted[0] = 0

    def anova(self, kind: int) -> dict[str, list[Any]]:
        """Type 1 adds the terms in order; type 2 adds each to all that do not contain it."""
        request, term_of = self._design.request, self._design.term_of
        terms = [set(term) for term in request.terms]
        if kind == 1:
            gains = self._gains(np.ones(len(term_of), dtype=bool), term_of)
        else:
            gains = {}
            for index, term in enumerate(terms):
                later = np.isin(term_of, [i for i, other in enumerate(terms) if term < other])
                own = term_of == index
                if later.any() or len(self._aliased):
                    gains[index] = self._gains(~later, own.astype(np.intp)).get(1, (0, 0.0))
                else:
                    gains[index] = int(own.sum()), self.loss_without(own)
        goodness, rows = self._projection.goodness, []
        df_resid = int(goodness.df_resid or 0)
        for index in range(len(terms)):
            df, length = gains.get(index, (0, 0.0))
            f = p_value = math.nan
            if df and goodness.why_no_inference is None:
                f, _, _, p_value = FTest.of((length / goodness.sigma) ** 2 / df, df, df_resid)
            squares = length * length if df else math.nan
            rows.append((request.term_label(index), df, squares, squares / (df or 1), f, p_value))
        squares = goodness.residual * goodness.residual
        rows.append(
            ("Residuals", df_resid, squares, squares / (df_resid or math.nan), math.nan, math.nan)
        )
        names = ("term", "df", "sum_sq", "mean_sq", "f", "p_value")
        return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))

    def loss_without(self, dropped: Mask) -> float:
        """The length of the fit that is lost by setting some estimated coefficients to zero."""
        rows = self._projection.readout[np.setdiff1d(np.flatnonzero(dropped), self._aliased)]
        basis = np.linalg.qr((rows / row_norms(rows)[:, None])[::-1].T)[0]
        return float(row_norms((self._fitted @ basis)[None])[0])

    def inflation_by_term(self) -> dict[str, list[Any]]:
        """As R's car::vif: GVIF, which is VIF for a term of one column, and GVIF^(1 / 2df)."""
        request, term_of = self._design.request, self._design.term_of
        groups = {i: np.flatnonzero(term_of == i) for i in range(len(request.terms))}
        groups = {i: columns for i, columns in groups.items() if len(columns)}
        logs = _log_inflations(self._projection.reported_columns[1:], groups)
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
        logs = _log_inflations(self._working[1:], {n: np.array(at) for n, at in groups.items()})
        return {
            n: math.exp(log / len(at)) for (n, at), log in zip(groups.items(), logs, strict=True)
        }

    @cached_property
    def _working(self) -> Floats:
        return self._projection.solved.factor.projected[:, np.argsort(self._design.solving_order)]

    def _gains(self, included: Mask, stages: Integers) -> dict[int, tuple[int, float]]:
        """Add the included columns stage by stage; give each stage's rank and length of fit."""
        chosen = np.flatnonzero(included)
        chosen = chosen[np.argsort(stages[chosen], kind="stable")]
        columns = []
        for index in chosen.tolist():
            # The working column is better conditioned, and will do if what it leans on is in.
            needs = list(self._design.expansion[index])
            usable = included[needs].all() and (stages[needs] <= stages[index]).all()
            columns.append(
                (self._working if usable else self._projection.reported_columns)[:, index]
            )
        matrix = np.array([*columns, self._fitted])
        norms = row_norms(matrix)
        triangle = np.linalg.qr(matrix.T / np.where(norms, norms, 1), mode="r")
        # With a dependency, the factor's own rounding is what a dependent column is left with.
        rounding = 1e6 if len(self._aliased) else 0.0
        factor = qr_factor(np.asarray(triangle), len(chosen), np.full(len(norms), rounding))
        effects, kept = factor.projected[:, -1], stages[chosen[factor.kept]]
        return {
            stage: (
                int((kept == stage).sum()),
                float(np.linalg.norm(effects[kept == stage]) * norms[-1]),
            )
            for stage in np.unique(kept).tolist()
        }


def _log_inflations(centred: Floats, groups: Mapping[Any, Integers]) -> Floats:
    """The log of det(C[g, g]) det(inv(C)[g, g]) for each group g, where C = centred' centred."""
    if not groups:
        return np.empty(0)
    columns = centred[:, np.concatenate(list(groups.values()))]
    upper = np.asarray(np.linalg.qr(columns / row_norms(columns.T), mode="r"))
    inverse, logs, start = invert_upper(upper), [], 0
    for group in groups.values():
        own = slice(start, start := start + len(group))
        logs.append(_log_volume(upper[:, own]) + _log_volume(inverse[own].T))
    return np.maximum(logs, 0)


def _log_volume(columns: Floats) -> float:
    return 2 * float(np.log(np.abs(np.diagonal(np.linalg.qr(columns, mode="r")))).sum())
