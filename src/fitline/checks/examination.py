"""A fit with everything that was found out about it: what reports and plots are made from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitline.checks.findings import Check, Finding, Remedy, findings_in
from fitline.checks.fingerprint import Fingerprint
from fitline.checks.held_out import held_out_sample
from fitline.checks.inspection import Inspection
from fitline.checks.remedies import Remedies
from fitline.checks.residuals import ResidualPass, ResidualSums, RowFigures, Sample
from fitline.effects.accuracy import Misses
from fitline.effects.explanation import Explanation, explain
from fitline.model.fit import Fit
from fitline.model.reported import reported_rows
from fitline.model.study import Study
from fitline.problem.term_space import TermSpace
from fitline.text.invocation import Invocation


@dataclass(frozen=True)
class Examination:
    """`space` is None unless the fit is a projection, and `sums` unless the rows were read again.

    `sums.sample` holds all the rows used, or about 4,500 at random and the extreme ones.
    Whatever reads the table again calls `check_unchanged` first. `cures` holds the changed fit
    behind each remedy that has one, by the name of its check.
    """

    invocation: Invocation
    fit: Fit
    space: TermSpace | None
    shared: ResidualPass
    sums: ResidualSums | None
    checks: dict[str, Check]
    explanation: Explanation
    held_out: Sample | None
    fingerprint: Fingerprint | None
    cures: dict[str, Invocation]

    @classmethod
    def of(
        cls,
        invocation: Invocation,
        fit: Fit,
        refit: Callable[[Study], Fit],
        *,
        read_rows: bool,
        keep_rows: bool,
        editable: bool,
    ) -> Examination:
        """`editable` says that the caller holds the table, and may change it afterwards."""
        seen = Inspection.of(fit, read_rows=read_rows, keep_rows=keep_rows)
        space, shared, sums, checks, cures = seen.space, seen.shared, seen.sums, {**seen.checks}, {}
        for name, (advice, changed) in Remedies(invocation, seen, refit).cures().items():
            checks[name] = checks[name].remedied(Remedy.of(advice, changed))
            cures[name] = changed
        held_out = held_out_sample(fit) if read_rows else None
        fingerprint = Fingerprint.of(fit) if editable else None
        explanation = explain(fit, _misses(fit, shared, sums, held_out))
        return cls(
            invocation, fit, space, shared, sums, checks, explanation, held_out, fingerprint, cures
        )

    def check_unchanged(self) -> None:
        if self.fingerprint is not None:
            self.fingerprint.check()

    @property
    def findings(self) -> list[Finding]:
        return findings_in(self.checks)

    def cure_for(self, finding: Finding) -> Invocation | None:
        return next(
            (c for name, c in self.cures.items() if self.checks[name].finding is finding), None
        )

    def all_rows(self) -> RowFigures:
        """Every row's figures: those kept from the shared pass, or read again from the file."""
        if self.sums is not None and self.sums.figures:
            return RowFigures.joined(self.sums.figures)
        self.check_unchanged()
        return RowFigures.joined(list(self.fit.problem.dataset.map(self.shared.figures)))

    def row_columns(self, figures: RowFigures) -> dict[str, Any]:
        """The per-row table, less the rows' names."""
        state = self.fit.state
        fitted, residual = reported_rows(state, figures.fitted, figures.residual)
        columns = {"fitted": fitted, "residual": residual}
        for name, column in self.fit.solution.row_columns.items():
            columns[name] = column.of(figures.scaled)
        if not self.shared.has_leverage:
            return columns
        if state.goodness.exact:
            columns["residual"] = np.zeros(len(figures.residual))
        return columns | {
            "standardized": figures.standardized,
            "studentized": figures.studentized(int(state.goodness.df_resid or 1)),
            "leverage": figures.leverage,
            "cooks_distance": figures.cooks_distance(state.rank),
        }


def _misses(
    fit: Fit, shared: ResidualPass, sums: ResidualSums | None, held_out: Sample | None
) -> Misses:
    left_out = tested = None
    if sums is not None and shared.has_sigma and (rows := fit.state.goodness.n_obs - sums.isolated):
        left_out = shared.unit * (sums.press / rows) ** 0.5
    if held_out is not None and held_out.random.any():
        tested, weights = held_out.figures.residual, fit.state.cleaning.weights
        if weights is not None:
            tested = tested * np.sqrt(held_out.rows.numbers(weights))
        tested = tested[held_out.random]
    return Misses(left_out, tested)
