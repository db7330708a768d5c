"""The ordinary fit of a group's own rows: for any option, and for whatever a batch cannot clear."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from fitline.data.blocks import Kind
from fitline.data.sources import Source
from fitline.data.sources.held import AsRead, HeldRows
from fitline.fitting import fit_study
from fitline.grouped.gathering import gathered, most_held_rows, rows_of_group
from fitline.grouped.keys import Keys
from fitline.model.state import State
from fitline.model.study import Study
from fitline.numerics.parallel import single_threaded_blas
from fitline.numerics.types import Integers
from fitline.text.errors import FitlineError


def own_fits(
    study: Study, as_read: AsRead, keys: Keys, groups: Integers, offered: Integers
) -> dict[int, State | str]:
    """Each group's state, or the reason that its fit was refused."""
    found: dict[int, State | str] = {}
    with single_threaded_blas:
        for group, own in _studies(study, as_read, keys, groups, offered):
            try:
                split = own if own.options.test_size is None else own.holding_out()
                found[group] = fit_study(split).state
            except FitlineError as refusal:
                found[group] = str(refusal)
            study.source.report_progress(len(found) / len(groups))
    return dict(sorted(found.items()))


def columns_read(study: Study) -> dict[str, Kind]:
    """Those of the formula and its options."""
    source, wanted = study.source, dict(study.binding.cleaning.wanted)
    if study.options.groups is not None:
        name = source.column(study.options.groups)
        wanted.setdefault(name, Kind.LABEL if source.kinds[name] is Kind.LABEL else Kind.CODE)
    return wanted


def _studies(
    study: Study, as_read: AsRead, keys: Keys, groups: Integers, offered: Integers
) -> Iterator[tuple[int, Study]]:
    source, wanted = study.source, columns_read(study)
    is_small = offered[groups] <= most_held_rows(wanted)
    small = groups[is_small]
    for group, block in gathered(source, wanted, keys, small, offered[small]):
        ids = partial(_row_ids, source, block.position_array())
        held = HeldRows(replace(block, positions=range(len(block))), ids, as_read)
        yield group, replace(study, source=held)
    # A group that is too large to hold is read from the table on each pass.
    for group in groups[~is_small].tolist():
        yield group, replace(study, within=rows_of_group(source, keys, group))


def _row_ids(source: Source, in_table: Integers, positions: Integers) -> Any:
    return source.row_ids(in_table[positions])
