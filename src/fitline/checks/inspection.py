"""A fit with its checks, before any remedy is sought."""

from __future__ import annotations

from dataclasses import dataclass

from fitline.checks.all_checks import run_checks
from fitline.checks.findings import Check, Finding, findings_in
from fitline.checks.residual_view import ResidualView
from fitline.checks.residuals import ResidualPass, ResidualSums
from fitline.model.fit import Fit
from fitline.problem.term_space import TermSpace
from fitline.text.errors import FitlineError


@dataclass(frozen=True)
class Inspection:
    """`residuals` is None where they were not read, or are only rounding."""

    fit: Fit
    space: TermSpace | None
    shared: ResidualPass
    sums: ResidualSums | None
    residuals: ResidualView | None
    checks: dict[str, Check]

    @classmethod
    def of(cls, fit: Fit, *, read_rows: bool, keep_rows: bool) -> Inspection:
        projection = fit.solution.projection
        space = None if projection is None else TermSpace(projection)
        shared, sums, residuals = ResidualPass.of(fit), None, None
        if read_rows:
            dated = shared.with_dates(fit)
            try:
                shared, sums = dated, dated.run(fit, keep_rows=keep_rows)
            except FitlineError:
                # A fault in a date that the model does not use is no reason to refuse it.
                if dated is shared:
                    raise
                sums = shared.run(fit, keep_rows=keep_rows)
            # Of a quantile's residuals only the signs mean anything, and they may be too few.
            no_signs = fit.state.quantile is not None and shared.resistance is None
            if fit.state.goodness.why_no_inference is None and sums.powers[1] > 0 and not no_signs:
                residuals = ResidualView(fit, shared, sums)
        return cls(fit, space, shared, sums, residuals, run_checks(fit, space, sums, residuals))

    @property
    def findings(self) -> list[Finding]:
        return findings_in(self.checks)

    @property
    def warned(self) -> set[str]:
        """The names of the checks that warn."""
        return {name for name, check in self.checks.items() if check.warns}
