"""What the checks return."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from fitline.text.invocation import Invocation

# With this for each check, well-behaved data draws a false warning about one time in twenty.
SIGNIFICANCE = 0.01
TOO_MANY_LEVELS = "it needs leverages, which take too long with so many absorbed levels"
NO_ROOM = "it needs more rows than coefficients"
NOT_LEAST_SQUARES = "it applies to least squares only"


@dataclass(frozen=True)
class Remedy:
    """What to do about a finding.

    Attributes
    ----------
    advice : str
        In words.
    command, call : str or None
        The whole changed fit, ready to run in a shell or in Python. There is no command for a
        table given in memory, and neither unless a change was tried and found to help.
    """

    advice: str
    command: str | None = None
    call: str | None = None

    @classmethod
    def of(cls, advice: str, changed: Invocation) -> Remedy:
        return cls(advice, changed.command(), changed.call())


@dataclass(frozen=True)
class Finding:
    """One reason to doubt a model.

    Attributes
    ----------
    check : str
        The name of the check that found it.
    severity : {"warning", "note"}
        A warning means that some of the results may mislead; a note, that they still stand.
    seen, matters : str
        What was seen, and what it does to the results.
    evidence : dict
        The figures behind it.
    remedy : Remedy
    plain : str
        Why to take care, in one sentence for a reader who knows no statistics.
    """

    check: str
    severity: Literal["warning", "note"]
    seen: str
    matters: str
    evidence: Mapping[str, Any]
    remedy: Remedy
    plain: str

    def __str__(self) -> str:
        return f"{self.seen} {self.matters} {self.remedy.advice}"


@dataclass(frozen=True)
class Check:
    """The outcome of one check.

    Attributes
    ----------
    status : {"passed", "found", "not run"}
    summary : str
        The evidence in a few words, or why the check could not run.
    evidence : dict
    size : float
        How large the fault is, found or not, on the check's own scale. A remedy must shrink it.
    """

    status: Literal["passed", "found", "not run"]
    summary: str
    evidence: Mapping[str, Any] = field(default_factory=dict)
    finding: Finding | None = field(default=None, repr=False)
    size: float = field(default=math.nan, repr=False, compare=False)

    @property
    def warns(self) -> bool:
        return self.finding is not None and self.finding.severity == "warning"

    @classmethod
    def not_run(cls, reason: str, evidence: Mapping[str, Any] | None = None) -> Check:
        return cls("not run", reason, evidence or {})

    def found(
        self, name: str, seen: str, matters: str, advice: str, *, plain: str, serious: bool = True
    ) -> Check:
        """`advice` is what stands if no change is found that helps."""
        severity: Literal["warning", "note"] = "warning" if serious else "note"
        finding = Finding(name, severity, seen, matters, self.evidence, Remedy(advice), plain)
        return replace(self, status="found", finding=finding)

    def remedied(self, remedy: Remedy) -> Check:
        assert self.finding is not None
        return replace(self, finding=replace(self.finding, remedy=remedy))


def findings_in(checks: Mapping[str, Check]) -> list[Finding]:
    """Warnings first."""
    found = [check.finding for check in checks.values() if check.finding is not None]
    return sorted(found, key=lambda finding: finding.severity != "warning")
