"""How `predict` takes in each column of a new row, as data for the exports to print.

A calculator needs none of this, since it offers a list of levels and a box for each number.
"""

from __future__ import annotations

import json
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from fitline.data.blocks import Kind
from fitline.data.reading.cells import LABEL_MARKERS, MARKERS
from fitline.data.reading.speller import markers_and_codes
from fitline.design.dates import days_of
from fitline.design.tracing import named_levels
from fitline.model.state import State

# No date with a year of four digits lies this many days from 1970.
_DAY_OF_GAPS = -1e7


@dataclass(frozen=True)
class Intake:
    """A number or a date is taken in as a float. A label or a code is text, and "" for a gap.

    Attributes
    ----------
    gaps
        The texts that mean a gap. Unless the column holds labels, they are in lower case.
    gap_numbers
        The numbers that do, such as -999.
    fill
        The float that stands in for a gap in numbers or dates.
    keys
        For each level, the texts or floats that have it. A gap's "" is among them if it is filled.
    is_flag
        Whether the numbers may be stored as true and false.
    is_held
        Whether the model holds the numbers within limits, so that even infinity has an answer.
    ignores_case
        Whether labels are folded, as the keys then are.
    keeps_zeros
        Whether the code 007 differs from 7.
    """

    name: str
    kind: Kind
    gaps: frozenset[str]
    gap_numbers: frozenset[float] = frozenset()
    fill: float | None = None
    keys: Mapping[str, list[str] | list[float]] = field(default_factory=dict)
    is_flag: bool = False
    is_held: bool = False
    ignores_case: bool = False
    keeps_zeros: bool = False

    @property
    def is_text(self) -> bool:
        return self.kind in (Kind.LABEL, Kind.CODE)


def intakes_of(state: State) -> list[Intake]:
    """In the order of the places that the expression's "input" and "level" steps give."""
    design = state.design
    levels = defaultdict(list, {n: list(named_levels(design, n)) for n in design.column_levels})
    for factor in state.absorbed.factors if state.absorbed else ():
        for name, labels in zip(factor.columns, zip(*factor.cells(), strict=True), strict=True):
            levels[name] += labels
    names = design.request.input_columns
    return [_intake(state, name, list(dict.fromkeys(levels[name]))) for name in names]


def _intake(state: State, name: str, levels: list[str]) -> Intake:
    kind, fill = state.cleaning.wanted[name], state.cleaning.fills.get(name)
    markers, numbers = markers_and_codes(json.loads(state.hint.get("missing", "[]")))
    if kind == Kind.LABEL:
        gaps = markers | (LABEL_MARKERS - set(state.hint.get(f"labels:{name}", "").split()))
        folds = name in state.cleaning.spellings
        return Intake(name, kind, gaps, keys=_keys(state, name, levels), ignores_case=folds)
    gaps = MARKERS.union(map(str.lower, markers))
    if kind == Kind.CODE:
        keys = _keys(state, name, levels)
        days = {key: days_of(key) for own in keys.values() for key in own}
        if not any(days.values()):
            keeps_zeros = f"zeros:{name}" in state.hint
            return Intake(name, kind, gaps, numbers, keys=keys, keeps_zeros=keeps_zeros)
        days[""] = _DAY_OF_GAPS
        dates = {
            level: [day for key in own if (day := days[key]) is not None]
            for level, own in keys.items()
        }
        return Intake(name, Kind.DATE, gaps, fill=_DAY_OF_GAPS if fill else None, keys=dates)
    extent = state.extents[name]
    return Intake(
        name,
        kind,
        gaps,
        numbers if kind == Kind.NUMBER else frozenset(),
        fill=None if fill is None else float(fill),
        keys={level: [float(level)] for level in levels},
        is_flag={extent.low, extent.high} <= {0, 1},
        is_held=name in state.design.learned.limits,
    )


def _keys(state: State, name: str, levels: list[str]) -> dict[str, list[str]]:
    cleaning, found = state.cleaning, defaultdict[str, list[str]](list)
    names = cleaning.names.get(name, {})
    texts = [*levels, *names]
    level_of = {text: cleaning.respelled(name, names.get(text, text)) for text in texts}
    if name in cleaning.spellings:
        folded = {unicodedata.normalize("NFKC", t).casefold(): own for t, own in level_of.items()}
        stems = {text.removesuffix(".") or text: own for text, own in folded.items()}
        level_of = stems | {f"{stem}.": own for stem, own in stems.items()} | folded
    if name in cleaning.fills:
        level_of[""] = str(cleaning.fills[name])
    for text, level in level_of.items():
        found[level].append(text)
    return {level: found[level] for level in dict.fromkeys([*levels, *found])}
