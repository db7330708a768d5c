"""Trying the candidates for each finding, so that only a change that helps is offered."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from fitline.checks.candidates import candidates
from fitline.checks.changes import Change
from fitline.checks.excerpt import Excerpt
from fitline.checks.inspection import Inspection
from fitline.design.formula.syntax import Name
from fitline.methods import finding_method
from fitline.model.fit import Fit
from fitline.model.options import FitOptions, is_response_alone
from fitline.model.study import Study
from fitline.numerics.normality import MOST_VALUES
from fitline.text.display import plain_number
from fitline.text.errors import FitlineError
from fitline.text.invocation import Invocation

# The share of a finding's size that may be left, if the warning goes and if it stays.
_LEFT_IF_CURED, _LEFT_OTHERWISE = 0.75, 0.5
# Held-out error has a floor, the noise, so a smaller fall in its square is a clear one.
_LEFT_OF_ERROR = 0.9
_LEFT_TO_BUILD_ON, _MOST_CHANGES = 0.9, 4
_MOST_CANDIDATES, _MOST_FOR_WIDE, _WIDE = 7, 2, 200
# Rows per coefficient stay as they are under a penalty; what it mends is the held-out error.
_MEASURED_BY = {"sample_size": "overfitting"}
# A change that brings one of these has only traded one fault for a worse one.
_WORSE = {"leakage", "leverage", "signal"}
# Mending the mean may uncover faults that it hid. No other remedy may bring a new warning.
_OF_THE_MEAN = {"season", "curvature", "lack_of_fit"}
_MOST_ADDED_ERROR, _FEWEST_ROWS_KEPT = 1.1, 0.9
_AS_GOOD = 1.02


class Cure(NamedTuple):
    """A changed fit that was tried, and that helps."""

    advice: str
    invocation: Invocation


class _Outcome(NamedTuple):
    """`size` is what is left of the finding, or NaN if the change switched its check off."""

    change: Change
    after: Inspection
    size: float
    cures: bool
    helps: bool
    warnings: int


class Remedies:
    """Refits a small table as it is, and a large one on the sample that the checks drew."""

    def __init__(
        self, invocation: Invocation, seen: Inspection, refit: Callable[[Study], Fit]
    ) -> None:
        method = seen.fit.study.options.method
        if is_response_alone(invocation.formula):
            invocation = invocation.changed(seen.fit.study.formula, method=method.name)
        self._invocation, self._seen, self._refit = invocation, seen, refit
        self._is_small = seen.fit.problem.row_counts.offered <= MOST_VALUES
        self._tried: dict[str, Inspection | None] = {}

    def cures(self) -> dict[str, Cure]:
        """By the name of the check, for those findings that some change helps."""
        cures: dict[str, Cure] = {}
        if self._seen.fit.problem.absorbed_count and not self._is_small:
            # In a sample of a panel's rows, most would be alone in their level.
            return cures
        for name, check in self._seen.checks.items():
            if check.finding is not None and (change := self._best(name)):
                cures[name] = Cure(change.advice, self._changed(self._invocation, change))
        if change := self._automatic_model():
            first = self._seen.findings[0]
            name = next(n for n, check in self._seen.checks.items() if check.finding is first)
            cures[name] = Cure(change.advice, self._changed(self._invocation, change))
        return cures

    def _automatic_model(self) -> Change | None:
        """Where there are several findings, the automatic model, if it cures all the warnings."""
        seen, options = self._seen, self._seen.fit.study.options
        if len(seen.findings) < 2 or not seen.warned or not options.method.is_projection:
            return None
        change = Change("", options={"method": finding_method(), "degree": None, "scale": None})
        after = self._trial(change)
        if after is None or after.warned:
            return None
        if "autocorrelation" in seen.warned and after.checks["autocorrelation"].finding:
            # The automatic model may only note it, which is no cure.
            return None
        found = after.fit.state.method.details["left_out"]
        rmse, plain = found["rmse"], found["least_squares_rmse"] or np.inf
        if isinstance(seen.fit.state.design.request.response, Name) and self._unchanged:
            plain = self._unchanged.checks["overfitting"].evidence.get("leave_one_out_rmse", plain)
        if rmse > _AS_GOOD * plain:
            return None
        advice = "Use the automatic model, which leaves no warning"
        if _AS_GOOD * rmse < plain < np.inf:
            advice += (
                f" and cuts the held-out error from {plain_number(plain)} to {plain_number(rmse)}"
            )
        return replace(change, advice=f"{advice}. It gives no p-values.")

    def _best(self, name: str) -> Change | None:
        """The change that leaves the fewest warnings; None if nothing clearly helps.

        Where no one change cures the finding, the edit that shrinks it most is built on.
        """
        start: _Outcome | None = None
        helpful: list[_Outcome] = []
        for _ in range(_MOST_CHANGES):
            outcomes = self._outcomes(name, start)
            helpful += [each for each in outcomes if each.helps]
            edits = [each for each in outcomes if each.change.edits_formula]
            if not edits or any(each.cures for each in helpful):
                break
            size = _size(self._unchanged, name) if start is None else start.size
            closer = [each for each in edits if each.size < _LEFT_TO_BUILD_ON * size]
            if not closer:
                break
            start = min(closer, key=lambda each: each.size)
        if not helpful:
            return None
        return min(helpful, key=lambda each: (not each.cures, each.warnings)).change

    def _outcomes(self, name: str, start: _Outcome | None) -> list[_Outcome]:
        seen = self._seen if start is None else start.after
        finding = seen.checks[name].finding
        if finding is None:
            return []
        most = _MOST_FOR_WIDE if len(seen.fit.state.coef) > _WIDE else _MOST_CANDIDATES
        outcomes = []
        for candidate in islice(candidates(seen, finding), most):
            change = candidate if start is None else start.change.then(candidate)
            after = self._trial(change)
            if after is None or name not in after.checks or self._does_harm(name, after):
                continue
            outcomes.append(outcome := self._judged(name, change, after))
            if outcome.helps and outcome.cures and not outcome.warnings:
                break
        return outcomes

    def _judged(self, name: str, change: Change, after: Inspection) -> _Outcome:
        check, size = after.checks[name], _size(after, name)
        # Other errors, or a penalty, turn a warning into a note by allowing for the fault.
        cures = check.finding is None or (self._seen.checks[name].warns and not check.warns)
        if change.errors_only:
            helps = cures and bool(np.isfinite(after.fit.state.uncertainty.std_err).any())
        else:
            left = _LEFT_IF_CURED if cures else _LEFT_OTHERWISE
            if _MEASURED_BY.get(name, name) == "overfitting":
                left = _LEFT_OF_ERROR
            helps = size < left * _size(self._unchanged, name)
        return _Outcome(change, after, size, cures, helps, self._warnings_left(after))

    def _warnings_left(self, after: Inspection) -> int:
        """A warning that another method only silences is still there."""
        left = 0
        for name, check in after.checks.items():
            silenced = after.space is None and check.status != "passed"
            left += check.warns or (silenced and self._seen.checks.get(name, check).warns)
        return left

    def _does_harm(self, name: str, after: Inspection) -> bool:
        if not self._is_small:
            # A sample leaves rare levels with one row or none, so only the finding is compared.
            return False
        if name == "leakage":
            # Without the leak, the model may well be poor.
            return False
        old, new = self._seen.fit.state, after.fit.state
        found = {f.check for f in after.findings} - {f.check for f in self._seen.findings}
        if name == "collinearity" and new.goodness.sigma > _MOST_ADDED_ERROR * old.goodness.sigma:
            return True
        if new.uncertainty.cov != old.uncertainty.cov:
            # Truer errors may well show that there is no signal.
            found.discard("signal")
        warned = after.warned - self._seen.warned - {"signal"}
        return (
            bool(found & _WORSE)
            or (bool(warned) and name not in _OF_THE_MEAN)
            or new.goodness.n_obs < _FEWEST_ROWS_KEPT * old.goodness.n_obs
            or len(new.estimate.aliased) > len(old.estimate.aliased)
        )

    @cached_property
    def _unchanged(self) -> Inspection | None:
        """What the trials are compared with: the same rows, fitted as asked."""
        return self._seen if self._is_small else self._trial(Change(""))

    def _trial(self, change: Change) -> Inspection | None:
        """None if the changed fit is refused."""
        trial = self._changed(self._trial_base, change)
        key = trial.call()
        if key not in self._tried:
            try:
                options = FitOptions.of(trial.options)
                fit = Study.run(trial.formula, self._rows, options, self._refit, absorbs=True)
                self._tried[key] = Inspection.of(fit, read_rows=True, keep_rows=False)
            except FitlineError:
                self._tried[key] = None
        return self._tried[key]

    def _changed(self, invocation: Invocation, change: Change) -> Invocation:
        if "degree" in invocation.options and change.edits_formula:
            invocation = self._written_out(invocation)
        return change.applied_to(invocation)

    def _written_out(self, invocation: Invocation) -> Invocation:
        """With `degree` written into the formula, so that an edit to it means what it says."""
        spent = ["degree", "folds", "split"] if invocation.options.get("degree") == "auto" else []
        formula = self._seen.fit.state.design.request.text()
        return invocation.changed(formula, **dict.fromkeys(["degree", *spent]))

    @cached_property
    def _trial_base(self) -> Invocation:
        # Weights that were given as a sequence are a column of the open table by now.
        base = self._invocation.changed(weights=self._seen.fit.study.options.weights)
        if self._is_small:
            return base
        # The sample's rows are cleaned already, and a dot would read the other columns again.
        done = ["impute", "outliers", "outlier_columns", "test_size"]
        if not self._seen.fit.study.options.undecided:
            done.append("groups")
        return self._written_out(base).changed(**dict.fromkeys(done))

    @cached_property
    def _rows(self) -> Excerpt:
        fit, sums = self._seen.fit, self._seen.sums
        if self._is_small:
            return Excerpt(fit.study.source)
        rows, wanted = fit.problem.dataset.sample, fit.problem.dataset.cleaning.wanted
        if sums is not None:
            # The extreme rows would distort every check but the one that is about them.
            keep = sums.sample.random | self._seen.checks["influence"].warns
            rows, wanted = sums.sample.rows.take(keep), self._seen.shared.wanted
        return Excerpt(fit.study.source, rows.position_array(), (wanted, rows))


def _size(seen: Inspection | None, name: str) -> float:
    check = None if seen is None else seen.checks.get(_MEASURED_BY.get(name, name))
    return np.nan if check is None else check.size
