"""Notes that speak for all the groups. Each group's model has its own, with the rows named."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from fitline.grouped.models import GroupModels
from fitline.grouped.survey import events_of
from fitline.grouped.tables import doubts
from fitline.text.errors import Note, NoteKind
from fitline.text.wording import count, listing, most_listed, printable

_MOST_REASONS = 5


def fits_notes(models: GroupModels) -> list[Note]:
    notes = [*models.table_notes, *_event_notes(models)]
    if models.reasons:
        rows = count(int(models.offered[list(models.reasons)].sum()), "row")
        notes.append(Note(f"No fit for {_groups(models, list(models.reasons))}, with {rows}."))
        notes += _by_text(models, models.reasons, "change")
    doubted = {group: " ".join(doubts(state)) for group, state in models.own.items()}
    is_aliased = any(len(state.estimate.aliased) for state in models.own.values())
    doubted = {group: text for group, text in doubted.items() if text}
    notes += _by_text(models, doubted, "dependency" if is_aliased else "remark")
    if predicted := models.first.design.what_is_predicted:
        notes.append(Note(printable(predicted), "remark"))
    if not models.first.goodness.intercept:
        notes.append(Note("With no intercept, R² is uncentred.", "remark"))
    return [*notes, *(note for note in models.first.record.notes if note.kind == "unit")]


def _by_text(models: GroupModels, texts: Mapping[int, str], kind: NoteKind) -> list[Note]:
    """A note for each of the first few texts, naming the groups that share it."""
    groups = defaultdict(list)
    for group, text in texts.items():
        groups[text].append(group)
    notes = []
    for text, own in list(groups.items())[:_MOST_REASONS]:
        everywhere = len(own) == len(models.keys) > 1
        notes.append(Note(f"{'Every group' if everywhere else _names(models, own)}: {text}", kind))
    if rest := [group for own in list(groups.values())[_MOST_REASONS:] for group in own]:
        where = "summary() in Python, or --json"
        notes.append(
            Note(f"There are such notes on {_groups(models, sorted(rest))} too: see {where}.", kind)
        )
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
            ("imputed", True): f"Filled {name} in {rows}, from each one's group",
            ("outlier", True): f"Left out {rows} with {name} outside the group's fences",
        }
        if own and (text := wordings.get((event, name is not None))):
            notes.append(Note(printable(f"{text}, in {_groups(models, sorted(own))}.")))
    return notes


def _groups(models: GroupModels, groups: list[int]) -> str:
    return f"{count(len(groups), 'group')} ({_names(models, groups)})"


def _names(models: GroupModels, groups: list[int]) -> str:
    return listing(list(map(models.keys.name, groups[: most_listed(len(groups))])), len(groups))
