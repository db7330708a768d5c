"""The design that serves all groups, where no group would learn another from its own rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from fitline.data.blocks import Block, Labels
from fitline.design.cleaning import Cleaning
from fitline.design.design import Design
from fitline.design.encoder import Encoder
from fitline.design.learning import learn_encoder
from fitline.design.polynomials import round_quartiles
from fitline.design.request import Request
from fitline.design.response import needs_range
from fitline.design.summary import Summary, merge_summaries, ordered_levels, summarize
from fitline.design.transforms import transform_for
from fitline.numerics.rows import Origin
from fitline.numerics.types import Mask
from fitline.problem.dataset import Dataset
from fitline.text.errors import UnusableRows

Result = TypeVar("Result")
# Past this many columns, every group's cross-products take more room than they save time.
_WIDEST = 40
# In interquartile ranges from the median.
_FAR = 5


class _UsualRows(NamedTuple):
    """Rows to choose the working basis on. A few far groups would make it suit no group at all."""

    sample: Block

    @classmethod
    def of(cls, sample: Block) -> _UsualRows:
        usual = np.ones(len(sample), dtype=bool)
        for column in sample.columns.values():
            if not isinstance(column, Labels):
                first, middle, third = round_quartiles(column)
                usual &= (np.abs(column - middle) <= _FAR * (third - first)) | (first == third)
        return cls(sample.take(usual) if usual.any() else sample)

    def reduce(
        self, summarize: Callable[[Block], Result], merge: Callable[[Result, Result], Result]
    ) -> Result:
        return summarize(self.sample)


def shared_design(request: Request, dataset: Dataset) -> Design | None:
    """None if the formula learns from the rows, or is too wide. Categories take a pass."""
    calls = request.learning_calls.values()
    if any(transform_for(call).reads_rows(call) for call in calls) or needs_range(request.response):
        return None
    encoder, cleaning = learn_encoder(request, _UsualRows.of(dataset.sample)), dataset.cleaning
    design = Design(encoder, {})
    if request.labelled:
        find_levels = partial(_levels_in, encoder, cleaning)
        found = dataset.source.reduce(
            cleaning.wanted, find_levels, partial(merge_summaries, encoder)
        )
        design = Design(encoder, ordered_levels(found, request.kinds, cleaning))
    if max(design.width, sum(map(len, design.levels.values()))) > _WIDEST:
        return None
    design = without_origin(design)
    # One group's extreme values can make the shared basis overflow. That is refused here.
    design.expanded(np.zeros((len(design.names), 1)))
    return design if design.names else None


def without_origin(design: Design) -> Design:
    """Each group shifts the columns by an origin of its own."""
    origin = Origin(np.zeros_like(design.encoder.origin.shift))
    return Design(replace(design.encoder, origin=origin), design.levels)


def without_refused(work: Callable[[Block], Result], block: Block) -> tuple[Result, Mask]:
    """Work on the rows that a fit would not refuse, and say which those are."""
    accepted, rest = np.ones(len(block), dtype=bool), block
    while True:
        try:
            return work(rest), accepted
        except UnusableRows as refusal:
            accepted &= ~np.isin(block.position_array(), refusal.positions)
            rest = block.take(accepted)


def _levels_in(encoder: Encoder, cleaning: Cleaning, block: Block) -> Summary:
    return without_refused(lambda rows: summarize(encoder, cleaning.apply(rows)[0], None), block)[0]
