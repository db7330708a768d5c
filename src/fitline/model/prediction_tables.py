"""A table's predictions as a frame of its own kind."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from fitline.data.blocks import Kind, joined_labels
from fitline.data.reading.options import ReadOptions
from fitline.data.sources import Source, open_source
from fitline.data.tables import text_series
from fitline.model.prediction import Ask, predictions
from fitline.model.state import State
from fitline.numerics.cluster import without_rows
from fitline.numerics.parallel import single_threaded_blas
from fitline.text.errors import warn_about


def prediction_table(state: State, source: Source, ask: Ask) -> Any:
    with single_threaded_blas:
        blocks = source.run(lambda: list(predictions(state, source, ask)))
    columns = {name: np.concatenate([b.values[name] for b in blocks]) for name in blocks[0].values}
    notes = text_series(joined_labels([block.notes for block in blocks]))
    return source.table({**columns, "note": notes})


def lazy_predictions(state: State, frame: Any, ask: Ask, options: ReadOptions) -> Any:
    """For a Dask frame, partition by partition."""
    options = replace(options, totals="keep")
    hint = state.hint | _conventions(state, frame, options)

    def predict(partition: Any) -> Any:
        source = open_source(partition, replace(options, scheduler=None), hint)
        return prediction_table(state, source, ask)

    return frame.map_partitions(predict, meta=predict(without_rows(frame)))


def _conventions(state: State, frame: Any, options: ReadOptions) -> dict[str, str]:
    """How numbers and dates that are held as text are written, which takes all of the frame."""
    empty = open_source(without_rows(frame), replace(options, scheduler=None), state.hint)
    texts = {str(name) for name, dtype in frame.dtypes.items() if dtype.kind in "OU"}
    wanted = {
        empty.column(name): state.cleaning.wanted[name]
        for name in state.design.request.input_columns
        if empty.column(name) in texts and state.cleaning.wanted[name] != Kind.LABEL
    }
    if not wanted:
        return {}
    source = open_source(frame, options, state.hint)
    source.run(lambda: source.reduce(wanted, len, max))
    warn_about(source.notes())
    return source.conventions()
