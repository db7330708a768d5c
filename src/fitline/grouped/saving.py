"""The fits as one saved model: that of one group, with all the groups in the part `groups`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fitline.data.blocks import Kind, Labels
from fitline.data.sources.held import AsRead
from fitline.design.cleaning import Cleaning
from fitline.grouped.batch import GroupBatch
from fitline.grouped.keys import Keys
from fitline.grouped.models import GroupModels
from fitline.model.options import FitOptions
from fitline.model.saving.schema import content_of, state_from
from fitline.model.saving.time_axis import axis_from, saved_axis
from fitline.model.state import State
from fitline.problem.group_solving import GroupSolutions
from fitline.problem.group_sums import GroupSums
from fitline.problem.shared_design import without_origin
from fitline.text.errors import Note

# Each key, and the field of `GroupSums` that it fills, with its type.
_SUMS = {
    "n_obs": ("counts", np.int64),
    "origins": ("origins", np.float64),
    "lows": ("lows", np.float64),
    "highs": ("highs", np.float64),
    "sum_log_weights": ("log_weights", np.float64),
    "level_counts": ("level_counts", np.int64),
}


def content_of_models(models: GroupModels) -> dict[str, Any]:
    by, content = models.keys.cleaning, content_of(models.first)
    content["parts"]["groups"] = {
        "by": [
            {
                "name": name,
                "kind": models.keys.kinds[name],
                "read_as": by.wanted[name],
                "codes": by.names.get(name),
                "spellings": by.spellings.get(name),
                "levels": tuple(labels.levels),
                "level_of_group": labels.codes,
            }
            for name, labels in models.keys.labels.items()
        ],
        "n_rows": models.offered,
        "notes": _saved_notes(models.table_notes),
        "summed": models.batch and _saved_batch(models.batch),
        "models": {str(group): content_of(state) for group, state in models.own.items()},
        "reasons": {str(group): reason for group, reason in models.reasons.items()},
    }
    return content


def models_from(saved: Mapping[str, Any]) -> GroupModels:
    parts = dict(saved["parts"])
    part = parts.pop("groups")
    first, keys = state_from({**saved, "parts": parts}), _keys(part["by"])
    return GroupModels(
        keys=keys,
        offered=np.array(part["n_rows"], dtype=np.int64),
        batch=part["summed"] and _batch(part["summed"], first, len(keys)),
        own=dict(sorted((int(group), state_from(own)) for group, own in part["models"].items())),
        reasons=dict(sorted((int(group), why) for group, why in part["reasons"].items())),
        table_notes=_notes(part["notes"]),
    )


def _keys(columns: list[dict[str, Any]]) -> Keys:
    by = Cleaning(
        wanted={c["name"]: Kind(c["read_as"]) for c in columns},
        names={c["name"]: c["codes"] for c in columns if c["codes"]},
        spellings={c["name"]: c["spellings"] for c in columns if c["spellings"]},
    )
    labels = {c["name"]: Labels(np.array(c["level_of_group"]), tuple(c["levels"])) for c in columns}
    return Keys(by, labels, {c["name"]: Kind(c["kind"]) for c in columns})


def _saved_batch(batch: GroupBatch) -> dict[str, Any]:
    """Only the members' sums: those of a group that was too small would give its rows away."""
    sums, is_member = batch.sums.take(batch.members), np.isin(batch.marked[:, 0], batch.members)
    return {
        "groups": batch.members,
        **{key: getattr(sums, field) for key, (field, _) in _SUMS.items()},
        "cross_products": sums.grams[:, *np.triu_indices(batch.design.width)],
        "fingerprints": [f"{own:x}" for own in sums.fingerprints.tolist()],
        "times": {str(group): saved_axis(axis) for group, axis in batch.time_axes.items()},
        "left_out": batch.events[batch.members],
        "named_rows": batch.marked[is_member],
        "row_ids": [batch.ids[at] for at in np.flatnonzero(is_member).tolist()],
        "row_noun": batch.as_read.row_noun,
        "notes": _saved_notes(batch.as_read.notes),
    }


def _batch(saved: Mapping[str, Any], first: State, size: int) -> GroupBatch:
    design, members = without_origin(first.design), np.array(saved["groups"], dtype=np.intp)

    def spread(values: Any, dtype: type) -> Any:
        own: Any = np.array(values, dtype=dtype)
        whole: Any = np.zeros((size, *own.shape[1:]), dtype=dtype)
        whole[members] = own
        return whole

    grams = np.empty((size, design.width, design.width))
    rows, columns = np.triu_indices(design.width)
    grams[:, rows, columns] = grams[:, columns, rows] = spread(saved["cross_products"], np.float64)
    sums = GroupSums(
        grams=grams,
        fingerprints=spread([int(own, 16) for own in saved["fingerprints"]], np.uint64),
        **{field: spread(saved[key], dtype) for key, (field, dtype) in _SUMS.items()},
    )
    record, notes = first.record, _notes(saved["notes"])
    return GroupBatch(
        formula=record.formula,
        options=FitOptions(level=record.level, degree=first.method.details.get("degree")),
        pandas=record.pandas,
        as_read=AsRead(first.cleaning.wanted, saved["row_noun"], record.conventions, notes),
        design=design,
        cleaning=first.cleaning,
        sums=sums,
        solutions=GroupSolutions.of(design, sums),
        members=members,
        time_axes={int(group): axis_from(axis) for group, axis in saved["times"].items()},
        events=spread(saved["left_out"], np.int64),
        marked=np.array(saved["named_rows"], dtype=np.int64).reshape(-1, 2),
        ids=saved["row_ids"],
    )


def _saved_notes(notes: Sequence[Note]) -> list[dict[str, str]]:
    return [{"text": note.text, "kind": note.kind} for note in notes]


def _notes(saved: list[dict[str, Any]]) -> list[Note]:
    return [Note(note["text"], note["kind"]) for note in saved]
