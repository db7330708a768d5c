"""What the checks return."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from fitline.text.invocation import Invocation


@dataclass(frozen=True)
class Remedy:
    """What to do about a finding.

    Attributes
    ----------
    advice : str
        In words.
    command, call : str or None
        The whole changed fit, ready to run in a shell or in Python. There is no command for a
        table given in memory, and neither where only better data can help.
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
    """

    check: str
    severity: Literal["warning", "note"]
    seen: str
    matters: str
    evidence: Mapping[str, Any]
    remedy: Remedy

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
    """

    status: Literal["passed", "found", "not run"]
    summary: str
    evidence: Mapping[str, Any] = field(default_factory=dict)
    finding: Finding | None = field(default=None, repr=False)

    @classmethod
    def not_run(cls, reason: str, evidence: Mapping[str, Any] | None = None) -> Check:
        return cls("not run", reason, evidence or {})

    def found(
        self, name: str, seen: str, matters: str, remedy: Remedy, *, serious: bool = True
    ) -> Check:
        finding = Finding(
            name, "warning" if serious else "note", seen, matters, self.evidence, remedy
        )
        return Check("found", self.summary, self.evidence, finding)
