"""The two tables of the fits: a row for each coefficient of each group, and one for each group."""

from __future__ import annotations

import importlib.util
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from fitline.data.blocks import Labels
from fitline.data.tables import text_series
from fitline.grouped.models import GroupModels
from fitline.model.state import State
from fitline.numerics.parallel import map_in_order
from fitline.numerics.types import Integers
from fitline.text.errors import Note

Columns = dict[str, Any]
_GROUPS_PER_TASK = 4096


def coefficient_columns(models: GroupModels, level: float) -> tuple[Integers, Columns]:
    """The group of each row, and `term` with the columns of `Model.table`."""
    groups: list[Integers] = []
    terms: list[Integers] = []
    parts: list[Columns] = []
    codes: dict[str, int] = {}

    def add(members: Integers, names: list[str], columns: Columns) -> None:
        groups.append(np.repeat(members, len(names)))
        terms.append(np.tile([codes.setdefault(name, len(codes)) for name in names], len(members)))
        parts.append({name: column.ravel() for name, column in columns.items()})

    if (batch := models.batch) is not None:
        # The p-values of many groups take long enough to share among the cores.
        shares = np.array_split(batch.members, 1 + len(batch.members) // _GROUPS_PER_TASK)
        tested = map_in_order(partial(batch.coefficient_columns, level), shares)
        for members, columns in zip(shares, tested, strict=True):
            add(members, batch.design.names, columns)
    for group, state in models.own.items():
        add(np.array([group]), state.design.names, state.coefficient_columns(level))
    if any("df" in part for part in parts):
        # Only fits of a group's own rows have this column, so there is a part for each.
        for part, state in zip(parts, models.own.values(), strict=True):
            part.setdefault("df", np.where(np.isnan(part["std_err"]), np.nan, state.uncertainty.df))
    of_row = np.concatenate(groups)
    order = np.argsort(of_row, kind="stable")
    figures = {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}
    return of_row[order], {"term": Labels(np.concatenate(terms)[order], tuple(codes)), **figures}


def summary_columns(models: GroupModels) -> Columns:
    """A row for every group, with or without a fit."""
    size = len(models.keys)
    columns = {"n_rows": models.offered, "n_obs": np.zeros(size, np.int64)}
    if (batch := models.batch) is not None:
        solved, at = batch.solutions, models.is_batched[:-1]
        columns["n_obs"][at] = batch.sums.counts[at]
        columns["r_squared"] = np.where(at, solved.r_squared, np.nan)
        columns["sigma"] = np.where(at, solved.sigma, np.nan)
    texts = dict(models.reasons)
    for group, state in models.own.items():
        columns["n_obs"][group] = state.goodness.n_obs
        for name, value in _figures(state).items():
            if name not in columns:
                columns[name] = np.full(size, np.nan)
            columns[name][group] = value
        texts[group] = " ".join(note.text for note in doubts(models, state))
    levels = {text: code for code, text in enumerate(dict.fromkeys(["", *texts.values()]))}
    notes = np.zeros(size, dtype=np.intp)
    notes[list(texts)] = [levels[text] for text in texts.values()]
    return {**columns, "note": Labels(notes, tuple(levels))}


def _figures(state: State) -> dict[str, Any]:
    """Those that the model's own summary gives, and any penalty, which its rows may have chosen."""
    goodness, details = state.goodness, state.method.details
    if state.quantile is None:
        figures = {"r_squared": goodness.r_squared, "sigma": goodness.sigma}
        tested = ("r_squared", "rmse")
    else:
        figures = {name: details[name] for name in ("pseudo_r_squared", "pinball_loss")}
        tested = ("pinball_loss", "share_below")
    if goodness.absorbs:
        figures["within_r_squared"] = goodness.within_r_squared
    if state.record.metrics:
        figures |= {f"test_{name}": state.record.metrics["test"][name] for name in tested}
    if "alpha" in details:
        figures["alpha"] = details["alpha"]
    return figures


def doubts(models: GroupModels, state: State) -> list[Note]:
    """What a group's notes say of its figures, leaving aside the table and the rows left out."""
    return [
        note
        for note in state.record.notes
        if note.kind in ("change", "dependency", "caution") and note not in models.table_notes
    ]


def keyed(
    models: GroupModels, groups: Integers, columns: Mapping[str, Any], *, pandas: bool
) -> Any:
    """A frame with the keys of `groups` in front. A key that shares a column's name is renamed."""
    keys = models.keys
    pandas = pandas and importlib.util.find_spec("pandas") is not None
    whole = {}
    for name, labels in keys.labels.items():
        shown = name
        while shown in columns or (shown != name and shown in keys.labels):
            shown += "_group"
        own = keys.originals.get(name)
        if own is not None and hasattr(own, "iloc") == pandas:
            whole[shown] = own.array.take(groups) if pandas else own.gather(groups)
        else:
            values = keys.column(name)
            whole[shown] = labels[groups] if values.dtype == object else values[groups]
    whole |= columns
    if pandas:
        import pandas as pd

        return pd.DataFrame({name: as_array(column) for name, column in whole.items()})
    import polars as pl

    series = {name: text_series(c) if isinstance(c, Labels) else c for name, c in whole.items()}
    return pl.DataFrame(series, nan_to_null=True)


def as_array(column: Any) -> Any:
    if isinstance(column, Labels):
        return np.array(column.levels, dtype=object)[column.codes]
    return column
