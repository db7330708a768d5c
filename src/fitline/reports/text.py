"""The explanation and the findings, briefly, to go under a model's summary."""

from __future__ import annotations

from fitline.checks.all_checks import NEEDS_PASS, TITLES
from fitline.checks.examination import Examination
from fitline.text.display import Bullets, Heading, Paragraph, Section
from fitline.text.wording import count, printable

_MOST_EFFECTS = 8


def explanation_sections(examination: Examination) -> list[Section]:
    explanation = examination.explanation
    items = list(explanation.effects.values())[:_MOST_EFFECTS]
    if len(explanation.effects) > _MOST_EFFECTS:
        hidden = count(len(explanation.importance) - _MOST_EFFECTS, "more predictor")
        items.append(f"The table has {hidden}.")
    opening = " ".join(filter(None, [explanation.accuracy, explanation.ranking]))
    sections: list[Section] = [Heading("What it says"), Paragraph(opening)]
    return [*sections, Bullets(items), Paragraph(explanation.caveat)] if items else sections


def finding_sections(examination: Examination, *, shell: bool) -> list[Section]:
    """Each remedy is shown as a command if `shell`, and otherwise as a Python call."""
    items = []
    for finding in examination.findings:
        code = finding.remedy.command if shell else finding.remedy.call
        lines = [f"{finding.severity.title()}: {finding}", *filter(None, [code])]
        items.append("\n".join(map(printable, lines)))
    sections: list[Section] = [Heading("Checks"), Paragraph(verdict(examination))]
    return [*sections, Bullets(items)] if items else sections


def verdict(examination: Examination) -> str:
    checks = examination.checks.values()
    passed = sum(check.status == "passed" for check in checks)
    skipped = [check.summary for check in checks if check.status == "not run"]
    found = len(checks) - passed - len(skipped)
    text = f"{count(passed, 'check')} passed" + (f" and {found} found something." if found else ".")
    if not skipped:
        return text
    if NEEDS_PASS in skipped:
        return f"{text} The residual checks need another pass over the rows: add --checks."
    reasons = [
        f"{TITLES[name].lower()} ({check.summary})"
        for name, check in examination.checks.items()
        if check.status == "not run" and skipped.count(check.summary) == 1
    ]
    reasons += [
        f"{skipped.count(s)} checks ({s.replace('it ', 'each ', 1) if s.startswith('it ') else s})"
        for s in dict.fromkeys(skipped)
        if skipped.count(s) > 1
    ]
    return f"{text} Not run: {'; '.join(reasons)}."
