"""The checks that look at residuals. Each needs both a small p-value and an effect that matters."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from fitline.checks.findings import Check, Remedy
from fitline.checks.ordering import Sorting, sortings
from fitline.checks.remedies import Remedies
from fitline.checks.residuals import ResidualPass, ResidualSums
from fitline.checks.statistics import (
    Gain,
    breusch_pagan,
    gain_from,
    skew_and_kurtosis,
    spread_by_fit,
)
from fitline.design.formula.syntax import MOST_DEGREE, Name, column_names, label, spell
from fitline.model.fit import Fit
from fitline.numerics.distributions import two_sided_p
from fitline.numerics.normality import MOST_VALUES, shapiro_wilk
from fitline.numerics.sandwich import LEVERAGE_SLACK
from fitline.numerics.types import Integers
from fitline.text.display import p_statement, plain_number
from fitline.text.wording import count

# With this for each check, well-behaved data draws a false warning about one time in twenty.
SIGNIFICANCE = 0.01
_CURVED_SHARE = 0.01
_VARIANCE_VARIATION = 0.2
_SKEW, _KURTOSIS = 0.6, 1.0
_CORRELATION = 0.15
_COOKS_DISTANCE = 1.0
_OUTLIER_SHARE = 0.02
_CLUSTERS = 20


class ResidualChecks:
    """For a least-squares fit that has a sigma."""

    def __init__(
        self, fit: Fit, shared: ResidualPass, sums: ResidualSums, remedies: Remedies
    ) -> None:
        self._fit, self._shared, self._sums, self._remedies = fit, shared, sums, remedies
        self._state, self._source = fit.state, fit.study.source
        self._size, self._rank = fit.state.goodness.n_obs, len(fit.state.estimate.kept)
        self._df = self._size - self._rank
        self._across = shared.scorer.basis.root.T @ sums.added_across

    @cached_property
    def curvature(self) -> Check:
        reset = gain_from(self._sums, self._across, [0, 1], self._df)
        gains = {
            power: gain
            for place, power in enumerate(self._shared.next_powers, start=2)
            if (gain := gain_from(self._sums, self._across, [place], self._df))
        }
        if reset is None and not gains:
            return Check.not_run("no curve can be added: too few rows or different fitted values")
        best = max(gains, key=lambda power: gains[power].share, default=None)
        evidence: dict[str, object] = {} if reset is None else {**reset.test._asdict()}
        summary = [] if reset is None else [f"RESET {p_statement(reset.test.p_value)}"]
        if best is not None:
            evidence |= {"variable": label(best.variable), "variable_share": gains[best].share}
        check = Check("passed", "".join(summary) or "no power of a predictor helps", evidence)

        def is_curved(gain: Gain | None, tries: int) -> bool:
            limit = SIGNIFICANCE / 2 / tries
            return gain is not None and gain.test.p_value < limit and gain.share >= _CURVED_SHARE

        matters = "Predictions are too high in places and too low in others."
        if best is not None and is_curved(gains[best], len(gains)):
            gain = gains[best]
            seen = (
                f"The effect of {label(best.variable)} bends more than the model allows: a further "
                f"power would remove {gain.share:.0%} of the unexplained variation "
                f"({p_statement(gain.test.p_value)})."
            )
            return check.found(
                "curvature", seen, matters, self._remedies.with_powers(best.variable, best.power)
            )
        if reset is None or not is_curved(reset, 1):
            return check
        seen = (
            f"The residuals curve against the fitted values, by {reset.share:.0%} of the "
            f"unexplained variation ({summary[0]})."
        )
        remedy = self._remedies.with_log_response()
        if best is not None and (remedy is None or len(gains) == 1):
            remedy = self._remedies.with_powers(
                best.variable, best.power, min(best.power + 1, MOST_DEGREE)
            )
        return check.found("curvature", seen, matters, remedy or Remedy("Try an interaction."))

    @cached_property
    def variance(self) -> Check:
        state = self._state
        standard = state.cleaning.weights is None and state.design.spans_constant
        tests = {
            "Breusch-Pagan": breusch_pagan(self._sums, self._across) if standard else None,
            "against the fitted values,": spread_by_fit(self._sums),
        }
        ran = {name: test for name, test in tests.items() if test is not None}
        if not ran:
            return Check.not_run("the fitted values or the sizes of the residuals do not vary")
        failed = [
            name
            for name, test in ran.items()
            if test.p_value < SIGNIFICANCE / len(ran) and test.variation >= _VARIANCE_VARIATION
        ]
        name, (first, test) = (failed or list(ran))[0], next(iter(ran.items()))
        summary = f"{name} {p_statement(ran[name].p_value)}"
        evidence = {
            "test": "Breusch-Pagan" if first == "Breusch-Pagan" else "score"
        } | test._asdict()
        check = Check("passed", summary, evidence)
        if not failed:
            return check
        seen = f"Some rows scatter much more than others ({summary})."
        if state.uncertainty.cov == "classical":
            matters = "The standard errors, p-values and intervals are unreliable."
            remedy = self._remedies.with_errors("Use robust standard errors.", cov="HC3")
            return check.found("unequal_variance", seen, matters, remedy)
        matters = "The standard errors allow for it, but prediction intervals do not."
        remedy = self._remedies.with_log_response() or Remedy("Weight rows by inverse variance.")
        return check.found("unequal_variance", seen, matters, remedy, serious=False)

    @cached_property
    def normality(self) -> Check:
        sample = self._sums.sample
        drawn = np.flatnonzero(sample.random)[:MOST_VALUES]
        w, p = shapiro_wilk(sample.figures.scaled[drawn])
        if self._df < 3 or math.isnan(w):
            return Check.not_run("it needs at least three residual degrees of freedom")
        skew, kurtosis = skew_and_kurtosis(self._sums)
        summary = f"Shapiro-Wilk {p_statement(p)}"
        if len(drawn) < self._size:
            summary += f" on a sample of {len(drawn):,}"
        summary += f", skew {skew:.2f}, excess kurtosis {kurtosis:.2f}"
        evidence = {"statistic": w, "p_value": p, "skew": skew, "excess_kurtosis": kurtosis}
        check = Check("passed", summary, evidence)
        if p >= SIGNIFICANCE or (abs(skew) < _SKEW and abs(kurtosis) < _KURTOSIS):
            return check
        rest = sample.figures.scaled[np.setdiff1d(drawn, self._outliers)]
        if len(self._outliers) == 1 and self._size < 20:
            return Check.not_run("one outlier accounts for the shape of so few residuals", evidence)
        if len(self._outliers) and shapiro_wilk(rest)[1] >= SIGNIFICANCE:
            return Check("passed", f"{summary}; normal apart from the outliers", evidence)
        shape = (
            "are lopsided"
            if abs(skew) >= _SKEW
            else "have heavy tails"
            if kurtosis > 0
            else "are not bell-shaped"
        )
        matters = "Prediction intervals will not have their stated coverage"
        matters += (
            ", though the coefficients' intervals hold."
            if self._df > 100
            else ", nor may p-values."
        )
        remedy = self._remedies.with_log_response() if skew >= _SKEW else None
        if remedy is None and kurtosis < 0:
            remedy = Remedy("Look for a category that the model leaves out.")
        remedy = remedy or self._remedies.with_method(
            "Try a fit that resists outliers.", "outliers"
        )
        return check.found("normality", f"The residuals {shape} ({summary}).", matters, remedy)

    @cached_property
    def autocorrelation(self) -> Check:
        from scipy.special import ndtr

        statistic = self._sums.steps / float(self._sums.powers[1])
        correlation, size = 1 - statistic / 2, self._size
        evidence = {"statistic": statistic, "correlation": correlation}
        if self._df < 8:
            return Check.not_run("it needs at least eight residual degrees of freedom", evidence)
        # Fitting alone pulls the correlation below zero, by up to rank / size.
        excess = max(correlation, -correlation - self._rank / size, 0)
        check = Check("passed", f"Durbin-Watson {statistic:.2f}", evidence)
        if excess < _CORRELATION or 2 * ndtr(-excess * math.sqrt(size)) >= SIGNIFICANCE:
            return check
        cause = self._sorted_by()
        if cause is not None:
            return self._sorted(check, cause)
        alike = "similar" if correlation > 0 else "opposite"
        seen = f"Neighbouring rows have {alike} residuals ({check.summary})."
        if self._state.uncertainty.cov in ("HAC", "cluster"):
            matters, remedy = "The standard errors allow for it.", Remedy("Nothing more is needed.")
            return check.found("autocorrelation", seen, matters, remedy, serious=False)
        matters = "If the rows are in time order, the standard errors and p-values are unreliable."
        remedy = self._remedies.with_errors("Use Newey-West standard errors.", cov="HAC")
        return check.found("autocorrelation", seen, matters, remedy)

    @cached_property
    def influence(self) -> Check:
        figures = self._sums.sample.figures
        cooks = np.nan_to_num(figures.cooks_distance(self._rank))
        flagged = np.union1d(np.flatnonzero(cooks > _COOKS_DISTANCE), self._outliers)
        alone = figures.positions[figures.leverage > 1 - LEVERAGE_SLACK]
        evidence = {
            "max_cooks_distance": float(cooks.max()),
            "rows": list(self._source.row_ids(figures.positions[flagged])),
            "leverage_one": list(self._source.row_ids(alone)),
        }
        check = Check("passed", f"largest Cook's distance {plain_number(cooks.max(), 2)}", evidence)
        if len(flagged):
            rows, one = self._source.name_rows(figures.positions[flagged]), len(flagged) == 1
            steering = cooks.max() > _COOKS_DISTANCE / 2
            verb = ("pulls", "pull") if steering else ("lies", "lie")
            what = "the fit far from where the rest put it" if steering else "far from the fit"
            seen = f"{rows[0].upper()}{rows[1:]} {verb[not one]} {what} ({check.summary})."
            matters = "The coefficients" if steering else "The standard errors"
            matters += f" rest heavily on {count(len(flagged), 'row')}."
            advice = "Check for a typing error, or use a fit that resists outliers."
            return check.found(
                "influence", seen, matters, self._remedies.with_method(advice, "outliers")
            )
        if not len(alone):
            return check
        rows = self._source.name_rows(alone, self._sums.isolated)
        seen = f"The fit is forced through {rows} (leverage 1)."
        matters = "A coefficient rests on a single row, and nothing can check it."
        return check.found(
            "leverage", seen, matters, Remedy("Gather more rows like it, or merge rare levels.")
        )

    @cached_property
    def _outliers(self) -> Integers:
        """The sampled rows that are too far out to be chance, and that inflate sigma."""
        figures = self._sums.sample.figures
        share = np.nan_to_num(figures.standardized**2 / self._df)
        # Where the other rows fit exactly, the studentised residual is infinite.
        t = np.sqrt((self._df - 1) * share / np.maximum(1 - share, 1e-15))
        rare = two_sided_p(t, self._df - 1) * self._size < SIGNIFICANCE / 2
        return np.flatnonzero(rare & (share >= _OUTLIER_SHARE))

    def _sorted_by(self) -> Sorting | None:
        """The column, other than time, whose order may be all that neighbours have in common."""
        request = self._state.design.request
        found = sortings(self._source, dict(self._state.cleaning.wanted))
        if any(sorting.is_time for sorting in found):
            return None
        responses = column_names(request.response)
        for sorting in sorted(found, key=lambda s: (s.column not in responses, -s.groups)):
            name = sorting.column
            if name in responses:
                return sorting
            if name in self._state.design.levels:
                continue
            if not sorting.is_counter or (name in request.kinds and self.curvature.finding):
                return sorting
        return None

    def _sorted(self, check: Check, cause: Sorting) -> Check:
        name, state = cause.column, self._state
        summary = f"{check.summary}, but the rows are sorted by {name}, so it says nothing of time"
        dropped = map(self._source.column, self._fit.study.options.drop)
        if name in state.cleaning.wanted or name in dropped:
            return Check.not_run(summary, check.evidence)
        seen = f"The rows are sorted by {name}, and their residuals follow it."
        matters = "The model leaves it out, so the rows are less independent than it assumes."
        if cause.groups >= _CLUSTERS:
            remedy = self._remedies.with_errors(f"Cluster the errors by {name}.", cluster=name)
        else:
            remedy = self._remedies.with_term(f"Add {name}.", spell(Name(name)))
        return Check("passed", summary, check.evidence).found(
            "grouping", seen, matters, remedy, serious=False
        )
