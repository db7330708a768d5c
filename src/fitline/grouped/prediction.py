"""Predicting each row by the model of its group."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fitline.data.blocks import Block, Labels
from fitline.data.groups import Groups, compacted_block
from fitline.design.encoder import codes_among
from fitline.grouped.keys import key_labels
from fitline.model.prediction import (
    Ask,
    Predicted,
    RowNotes,
    outside_range,
    predict_block,
    turned_back,
)
from fitline.numerics.stacked import rows_by_group
from fitline.numerics.types import Integers, Mask
from fitline.problem.group_sums import ranged_columns
from fitline.text.wording import printable, quoted

if TYPE_CHECKING:
    from fitline.grouped.batch import GroupBatch
    from fitline.grouped.models import GroupModels


def predict_by_group(models: GroupModels, block: Block, ask: Ask) -> Predicted:
    names = ["prediction", "lower", "upper"] if ask.interval else ["prediction"]
    values, notes = {name: np.full(len(block), np.nan) for name in names}, RowNotes(len(block))

    def enter(rows: Integers, predicted: Predicted) -> None:
        for name, column in predicted.values.items():
            values[name][rows] = column
        notes.codes[rows] = predicted.notes.codes + len(notes.texts)
        notes.texts += predicted.notes.levels

    of_row = models.keys.of_rows(block)
    _note_strangers(models, block, of_row < 0, notes)
    pending = of_row >= 0
    # A new row's weight is the business of its group's own model.
    is_weighted = ask.weights is not None or models.first.cleaning.weights is not None
    if models.batch is not None and not (ask.needs_weights and is_weighted):
        rows = np.flatnonzero(models.is_batched[of_row])
        plain, predicted = _together(models.batch, block.take(rows), of_row[rows], ask)
        enter(rows[plain], predicted)
        pending[rows[plain]] = False
    rest = np.flatnonzero(pending)
    inputs = {name: own for name, own in block.columns.items() if name not in models.wanted}
    for group, own in rows_by_group(of_row[rest]):
        rows = rest[own]
        if group in models.reasons:
            notes.codes[rows] = len(notes.texts)
            notes.texts.append(f"the group has no fit: {models.reasons[group]}")
        else:
            own_rows = compacted_block(Block(inputs, block.positions).take(rows))
            enter(rows, predict_block(models.state(group), own_rows, ask))
    return Predicted(values, _distinct(notes))


def _distinct(notes: RowNotes) -> Labels:
    """Groups repeat each other's notes, and levels must be distinct."""
    levels = tuple(dict.fromkeys(notes.texts))
    return Labels(codes_among(notes.labels(), levels), levels)


def _note_strangers(models: GroupModels, block: Block, strangers: Mask, notes: RowNotes) -> None:
    columns = {name: key_labels(models.keys.cleaning, block, name) for name in models.wanted}
    for name, labels in columns.items():
        notes.add(labels.codes < 0, f"{printable(name)} is missing")
        strangers &= labels.codes >= 0
    if not strangers.any():
        return
    groups = Groups.of([labels[strangers] for labels in columns.values()])
    shown = [
        [f"{printable(name)} {quoted(own.levels[code])}" for code in own.codes.tolist()]
        for name, own in zip(columns, groups.keys, strict=True)
        if isinstance(own, Labels)
    ]
    texts = [f"there was no {' with '.join(key)} in training" for key in zip(*shown, strict=True)]
    notes.add_each(np.flatnonzero(strangers), groups.of_row, texts)


def _together(
    batch: GroupBatch, block: Block, groups: Integers, ask: Ask
) -> tuple[Mask, Predicted]:
    """Predict the plain rows: those with every value, known levels and a defined result."""
    design, cleaning, solutions = batch.design, batch.cleaning, batch.solutions
    predictors = design.request.predictor_columns
    block = Block({n: cleaning.relabeled(n, block.columns[n]) for n in predictors}, block.positions)
    with np.errstate(all="ignore"):
        fitted, variance = solutions.predict(
            design, batch.sums, block, groups, variances=ask.interval is not None
        )
    plain = np.isfinite(fitted)
    # Whether such a value is an impossible probability is for the group's model to say.
    plain &= ~(solutions.is_binary[groups] & (np.abs(fitted - 0.5) > 0.5))
    for name, levels in design.levels.items():
        plain &= codes_among(design.labels(block, name), levels) >= 0
    for column in block.columns.values():
        if not isinstance(column, Labels):
            plain &= np.isfinite(column)
    block, groups, fitted = block.take(plain), groups[plain], fitted[plain]
    values, notes = {"prediction": fitted}, _range_notes(batch, block, groups)
    if ask.interval is not None:
        spread = solutions.sigma[groups] * np.sqrt(variance[plain] + (ask.interval == "prediction"))
        margin = spread * batch.multipliers(ask.level, groups)
        values |= {"lower": fitted - margin, "upper": fitted + margin}
    inverse = design.inverse
    if inverse is not None and inverse.steps and not ask.transformed:
        values = turned_back(inverse, values, notes, np.ones(len(block), dtype=bool))
    return plain, Predicted(values, notes.labels())


def _range_notes(batch: GroupBatch, block: Block, groups: Integers) -> RowNotes:
    notes, ranged = RowNotes(len(block)), ranged_columns(batch.cleaning)
    for name, column in block.columns.items():
        if isinstance(column, Labels):
            continue
        place, kind = ranged.index(name), batch.cleaning.wanted[name]
        lows, highs = batch.sums.lows[:, place], batch.sums.highs[:, place]
        outside = np.flatnonzero((column < lows[groups]) | (column > highs[groups]))
        if len(outside):
            found, which = np.unique(groups[outside], return_inverse=True)
            ends = zip(lows[found].tolist(), highs[found].tolist(), strict=True)
            notes.add_each(outside, which, [outside_range(name, kind, *own) for own in ends])
    return notes
