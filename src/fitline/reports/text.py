"""The explanation and the findings, briefly, to go under a model's summary."""

from __future__ import annotations

import re
from collections import Counter

from fitline.checks.all_checks import NEEDS_PASS, TITLES
from fitline.checks.examination import Examination
from fitline.text.display import Bullets, Heading, Paragraph, Section
from fitline.text.wording import count, printable

_MOST_EFFECTS, _MOST_PAIRS = 8, 3


def explanation_sections(examination: Examination) -> list[Section]:
    explanation = examination.explanation
    items = list(explanation.effects.values())[:_MOST_EFFECTS]
    if len(explanation.effects) > _MOST_EFFECTS:
        hidden = count(len(explanation.importance) - _MOST_EFFECTS, "more predictor")
        items.append(f"The table has {hidden}.")
    items += list(explanation.pairs.values())[:_MOST_PAIRS]
    if (untold := len(explanation.pairs) - _MOST_PAIRS) > 0:
        items.append(f"The table has {count(untold, 'more pair')}.")
    opening = " ".join(filter(None, [explanation.accuracy, explanation.ranking]))
    sections: list[Section] = [Heading("What it says"), Paragraph(opening)]
    return [*sections, Bullets(items), Paragraph(explanation.caveat)] if items else sections


def finding_sections(examination: Examination, *, shell: bool) -> list[Section]:
    """Each remedy is shown as a command if `shell`, and otherwise as a Python call."""
    items = []
    for finding in examination.findings:
        code = finding.remedy.command if shell else finding.remedy.call
        lines = [f"{finding.severity.title()}: {finding}"]
        if code:
            lines.append(code)
        items.append("\n".join(map(printable, lines)))
    sections: list[Section] = [Heading("Checks"), Paragraph(verdict(examination))]
    return [*sections, Bullets(items)] if items else sections


def verdict(examination: Examination) -> str:
    statuses = Counter(check.status for check in examination.checks.values())
    found = statuses.total() - statuses["passed"] - statuses["not run"]
    text = f"{count(statuses['passed'], 'check')} passed"
    text += f" and {found} found something." if found else "."
    skipped = skipped_checks(examination)
    if not skipped:
        return text
    if NEEDS_PASS in skipped:
        return f"{text} The residual checks need another pass over the rows: add --checks."
    single, shared = [], []
    for reason, titles in skipped.items():
        if len(titles) == 1:
            single.append(f"{titles[0].lower()} ({reason})")
        else:
            shared.append(f"{len(titles)} checks ({re.sub('^it ', 'each ', reason)})")
    return f"{text} Not run: {'; '.join(single + shared)}."


def skipped_checks(examination: Examination) -> dict[str, list[str]]:
    """The titles of the checks that were not run, by the reason."""
    titles: dict[str, list[str]] = {}
    for name, check in examination.checks.items():
        if check.status == "not run":
            titles.setdefault(check.summary, []).append(TITLES[name])
    return titles
