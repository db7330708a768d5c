"""A change to a fit that might cure a finding."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from fitline.design.formula.parser import parse, split_at_bar
from fitline.design.formula.syntax import spell
from fitline.effects.phrases import capitalized
from fitline.text.invocation import Invocation
from fitline.text.wording import listing


@dataclass(frozen=True)
class Change:
    """Terms to take out and put in, another response, and options, of which None removes one.

    `errors_only` marks other standard errors: they leave the residuals as they are, and cure a
    finding by allowing for it.
    """

    advice: str
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    response: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    errors_only: bool = False

    @property
    def edits_formula(self) -> bool:
        return bool(self.added or self.removed or self.response)

    def then(self, later: Change) -> Change:
        """Both changes as one. The first is one that edits the formula."""
        added = (*(term for term in self.added if term not in later.removed), *later.added)
        removed = (*self.removed, *(term for term in later.removed if term not in self.added))
        response, steps = later.response or self.response, []
        if response:
            steps.append(f"use {response} as the response")
        if removed:
            steps.append(f"leave out {listing(removed)}")
        if added:
            steps.append(f"add {' + '.join(added)}")
        advice = f"{capitalized(', and '.join(steps))}."
        if not later.edits_formula:
            advice += f" {later.advice}"
        options = {**self.options, **later.options}
        return Change(advice, added, removed, response, options, later.errors_only)

    def applied_to(self, invocation: Invocation) -> Invocation:
        formula, absorbed = split_at_bar(invocation.formula)
        if self.response is not None:
            typed = formula.count("~") == 1
            right = formula.partition("~")[2] if typed else spell(parse(formula).predictors)
            formula = f"{self.response} ~ {right.strip()}"
        formula = " + ".join([" - ".join([formula, *self.removed]), *self.added])
        return invocation.changed(formula + absorbed, **self.options)
