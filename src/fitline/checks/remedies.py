"""Changes to a fit that address a finding, each ready to run."""

from __future__ import annotations

from dataclasses import dataclass

from fitline.checks.findings import Remedy
from fitline.data.blocks import Kind
from fitline.design.formula.parser import parse
from fitline.design.formula.syntax import Call, Name, Node, column_names, spell
from fitline.model.state import State
from fitline.text.invocation import Invocation

_ROWS_TO_FOLD = 30
_CLASSICAL = {"cov": None, "cluster": None, "lags": None}


@dataclass(frozen=True)
class Remedies:
    state: State
    invocation: Invocation

    def with_errors(self, advice: str, **options: str) -> Remedy:
        return Remedy.of(advice, self.invocation.changed(None, **_CLASSICAL | options))

    def with_method(self, advice: str, method: str) -> Remedy:
        rows, rank = self.state.goodness.n_obs, len(self.state.estimate.kept)
        if method == "huber" and rows < 3 * rank + 3:
            # Too few rows would be left with any weight.
            return Remedy("Check the rows that fit worst for typing errors.")
        # Nor can so few be cross-validated, to choose a penalty.
        alpha = 1.0 if method == "ridge" and rows < _ROWS_TO_FOLD else None
        changes = {**_CLASSICAL, "method": method, "alpha": alpha, "l1_ratio": None}
        return Remedy.of(advice, self._base().changed(None, **changes))

    def with_term(self, advice: str, term: str) -> Remedy:
        base = self._base()
        return Remedy.of(advice, base.changed(f"{base.formula} + {term}"))

    def with_powers(self, variable: Node, *powers: int) -> Remedy:
        base = spell(variable) if isinstance(variable, Name | Call) else f"I({spell(variable)})"
        terms = " + ".join(f"{base}^{power}" for power in dict.fromkeys(powers))
        return self.with_term(f"Add {terms}.", terms)

    def without_column(self, advice: str, name: str) -> Remedy:
        base, terms = self._base(), self.state.design.request.terms
        gone = [":".join(map(spell, term)) for term in terms if name in column_names(*term)]
        if len(gone) == len(terms):
            return Remedy(advice)
        sought = [column for column in self.state.screen.fences if column != name]
        options = {"outlier_columns": sought} if "outlier_columns" in base.options else {}
        return Remedy.of(advice, base.changed(" - ".join([base.formula, *gone]), **options))

    def with_log_response(self) -> Remedy | None:
        """None unless the response is a plain column of positive numbers."""
        response, base = self.state.design.request.response, self._base()
        if not isinstance(response, Name) or self.state.screen.wanted[response.name] != Kind.NUMBER:
            return None
        if self.state.extents[response.name].low <= 0:
            return None
        logged, typed = f"log({spell(response)})", base.formula
        right = typed.partition("~")[2] if typed.count("~") == 1 else spell(parse(typed).predictors)
        return Remedy.of(
            f"Try {logged} as the response.", base.changed(f"{logged} ~ {right.strip()}")
        )

    def _base(self) -> Invocation:
        """With `degree` written into the formula, so that an edit to it means what it says."""
        if "degree" not in self.invocation.options:
            return self.invocation
        return self.invocation.changed(self.state.design.request.text(), degree=None, folds=None)
