"""Notes that speak for all the groups. Each group's model has its own, with the rows named."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from fitline.grouped.models import GroupModels
from fitline.grouped.survey import events_of
from fitline.grouped.tables import doubts
from fitline.text.errors import Note
from fitline.text.wording import count, listing, most_listed, printable

_MOST_REASONS = 5


def fits_notes(models: GroupModels) -> list[Note]:
    notes = [*models.table_notes, *_event_notes(models)]
    if models.reasons:
        rows = count(int(models.offered[list(models.reasons)].sum()), "row")
        notes.append(Note(f"No fit for the {rows} of {_groups(models, list(models.reasons))}."))
        notes += _shared(models, ((group, Note(why)) for group, why in models.reasons.items()))
    own = models.own.items()
    notes += _shared(models, ((group, n) for group, state in own for n in doubts(models, state)))
    if predicted := models.first.design.what_is_predicted(models.first.quantile):
        notes.append(Note(printable(predicted), "remark"))
    if not models.first.goodness.is_centred and models.first.quantile is None:
        notes.append(Note("With no intercept, R² is uncentred.", "remark"))
    return [*notes, *(note for note in models.first.record.notes if note.kind == "unit")]


def _shared(models: GroupModels, found: Iterable[tuple[int, Note]]) -> list[Note]:
    """The first few different notes, each naming the groups that have it."""
    groups = defaultdict(list)
    for group, note in found:
        groups[note].append(group)
    notes, listed = [], list(groups.items())
    for note, own in listed[:_MOST_REASONS]:
        where = "In every group" if len(own) == len(models.keys) > 1 else _in_groups(models, own)
        notes.append(Note(f"{where}: {note.text}", note.kind))
    if rest := listed[_MOST_REASONS:]:
        others = _groups(models, sorted({group for _, own in rest for group in own}))
        text = f"See summary() in Python, or --json, for more notes on {others}."
        notes.append(Note(text, "change" if any(n.changes_fit for n, _ in rest) else "caution"))
    return notes


def _event_notes(models: GroupModels) -> list[Note]:
    """What the cleaning did, over all the groups that have a fit."""
    totals: dict[tuple[str, str | None], dict[int, int]] = defaultdict(dict)
    if (batch := models.batch) is not None:
        for key, counts in zip(events_of(batch.cleaning), batch.events.T, strict=True):
            own = batch.members[counts[batch.members] > 0]
            totals[key].update(zip(own.tolist(), counts[own].tolist(), strict=True))
    for group, state in models.own.items():
        for record in state.record.rows:
            totals[record["event"], record["column"]][group] = record["count"]
    gaps = [name for (event, name), own in totals.items() if event == "missing" and name and own]
    notes = []
    for (event, name), own in totals.items():
        rows = count(sum(own.values()), "row")
        wordings = {
            ("missing", False): f"Left out {rows} with no value for {listing(gaps, last='or')}",
            ("zero weight", False): f"Left out {rows} with weight zero",
            ("singleton", False): f"Left out {rows} alone in an absorbed level (singletons)",
            ("imputed", True): f"Filled {name} in {rows}, from each one's group",
            ("outlier", True): f"Left out {rows} with {name} outside the group's fences",
        }
        if own and (text := wordings.get((event, name is not None))):
            notes.append(Note(printable(f"{text}, in {_groups(models, sorted(own))}."), "rows"))
    return notes


def _groups(models: GroupModels, groups: list[int]) -> str:
    return f"{count(len(groups), 'group')}: {_names(models, groups)}"


def _in_groups(models: GroupModels, groups: list[int]) -> str:
    return f"In {'group' if len(groups) == 1 else 'groups'} {_names(models, groups)}"


def _names(models: GroupModels, groups: list[int]) -> str:
    return listing(list(map(models.keys.name, groups[: most_listed(len(groups))])), len(groups))
