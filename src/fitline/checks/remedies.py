"""Changes to a fit that address a finding, each ready to run."""

from __future__ import annotations

from dataclasses import dataclass

from fitline.checks.findings import Remedy
from fitline.data.blocks import Kind
from fitline.design.formula.parser import parse
from fitline.design.formula.syntax import Call, Name, Node, column_names, spell
from fitline.methods import all_methods, method_named, options_of
from fitline.methods.base import Trouble
from fitline.model.state import State
from fitline.text.invocation import Invocation

_CLASSICAL = {"cov": None, "cluster": None, "lags": None}


@dataclass(frozen=True)
class Remedies:
    state: State
    invocation: Invocation

    def with_errors(self, advice: str, **options: str) -> Remedy:
        return Remedy.of(advice, self.invocation.changed(None, **_CLASSICAL | options))

    def with_method(self, advice: str, trouble: Trouble) -> Remedy:
        """Fit by the first method that resists this trouble, and that the rows are enough for."""
        rows, rank = self.state.goodness.n_obs, len(self.state.estimate.kept)
        base = self._base()
        current = dict.fromkeys(options_of(method_named(base.options.get("method"))))
        for method in all_methods():
            options = method.suggested_options(rows, rank)
            if method.resists == trouble and options is not None:
                changes = {**current, "method": method.name, **options}
                return Remedy.of(advice, base.changed(None, **changes))
        return Remedy("Check the rows that fit worst for typing errors.")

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
        sought = [column for column in self.state.cleaning.fences if column != name]
        options = {"outlier_columns": sought} if "outlier_columns" in base.options else {}
        return Remedy.of(advice, base.changed(" - ".join([base.formula, *gone]), **options))

    def with_log_response(self) -> Remedy | None:
        """None unless the response is a plain column of positive numbers."""
        response, base = self.state.design.request.response, self._base()
        if (
            not isinstance(response, Name)
            or self.state.cleaning.wanted[response.name] != Kind.NUMBER
        ):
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
