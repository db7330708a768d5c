"""The problem of every fold, from one pass: each part is summarised once, and then merged."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from itertools import accumulate, pairwise
from typing import TypeVar

import numpy as np

from fitline.data.blocks import Block, Labels
from fitline.design.cleaning import RowCounts
from fitline.design.encoder import Encoder
from fitline.design.learning import learn_encoder
from fitline.design.request import Request
from fitline.design.summary import Summary, merge_summaries, moments_among, summarize
from fitline.numerics.factors import merge_triangles, triangle_of
from fitline.numerics.merging import by_key
from fitline.numerics.moments import Moments
from fitline.numerics.scoring import all_but_each, moments_by_part
from fitline.numerics.types import Floats, Integers, Mask
from fitline.problem.dataset import Dataset
from fitline.problem.formula import FormulaProblem, design_and_moments

Result = TypeVar("Result")


@dataclass(frozen=True)
class Fold(FormulaProblem):
    """Some parts of a `Split`. `held` is of the part that they are tested on, in their layout."""

    shared_triangle: Callable[[], Floats] = field(kw_only=True)
    held: Moments | None = field(kw_only=True)

    def triangle(self, columns: Integers | None = None) -> Floats:
        return self.shared_triangle() if columns is None else super().triangle(columns)


class Split:
    """Rows in parts, under one encoder. `whole` is the problem of them all.

    `parts` holds the part of each position, or -1. `in_time` trains each fold on the parts before
    its own, rather than on all the others.
    """

    def __init__(
        self, request: Request, dataset: Dataset, parts: Integers, *, in_time: bool
    ) -> None:
        self._parts, self._in_time = parts, in_time
        self._encoder = learn_encoder(request, dataset)
        self._merge = partial(merge_summaries, self._encoder)
        cleaning = dataset.cleaning
        work = partial(_summaries, parts, self._encoder, cleaning.weights)
        if parts.min() >= 0 and not (cleaning.names or cleaning.spellings):
            dataset, row_counts = dataset.as_spotless(), RowCounts.untouched(len(parts))
            found = dataset.reduce(work, by_key(self._merge))
        else:
            found, row_counts = dataset.survey(work, by_key(self._merge))
        self._summaries = [found[part] for part in sorted(found)]
        design, moments = design_and_moments(
            self._encoder, reduce(self._merge, self._summaries), cleaning
        )
        self.whole = Fold(
            dataset,
            design,
            moments,
            row_counts,
            shared_triangle=lambda: reduce(merge_triangles, self._triangles),
            held=None,
        )

    def folds(self, training_rows: Callable[[int], Mask]) -> Iterator[tuple[int, FormulaProblem]]:
        """Each part that is tested, with the problem of its training rows."""
        merged = self._for_training(self._summaries, self._merge)
        for part, summary in enumerate(merged, start=int(self._in_time)):
            dataset = replace(self.whole.dataset, chosen=training_rows(part))
            design, moments = design_and_moments(self._encoder, summary, dataset.cleaning)
            row_counts = RowCounts.untouched(moments.count)
            if design.levels != self.whole.design.levels:
                yield part, FormulaProblem(dataset, design, moments, row_counts)
                continue
            fold = Fold(
                dataset,
                self.whole.design,
                moments,
                row_counts,
                shared_triangle=partial(self._training_triangle, part),
                held=moments_among(self._encoder, self._summaries[part], design.levels),
            )
            yield part, fold

    @cached_property
    def _triangles(self) -> list[Floats]:
        parts, encode, columns = self._parts, self.whole.encoding(), self.whole.layout.columns

        def factor(block: Block) -> dict[int, Floats]:
            return {k: triangle_of(encode(rows), columns) for k, rows in by_part(parts, block)}

        found = self.whole.dataset.reduce(factor, by_key(merge_triangles))
        return [found[part] for part in sorted(found)]

    @cached_property
    def _training_triangles(self) -> list[Floats]:
        return list(self._for_training(self._triangles, merge_triangles))

    def _training_triangle(self, part: int) -> Floats:
        return self._training_triangles[part - self._in_time]

    def _for_training(
        self, parts: list[Result], merge: Callable[[Result, Result], Result]
    ) -> Iterator[Result]:
        return accumulate(parts[:-1], merge) if self._in_time else all_but_each(parts, merge)


def by_part(parts: Integers, block: Block) -> Iterator[tuple[int, Block]]:
    """A block's rows in each part that has some."""
    own = parts[block.position_array()]
    order = np.argsort(own, kind="stable")
    own = own[order]
    # One gather for each column, then views: a gather for each part would reread the column.
    columns = {
        name: column[order] if isinstance(column, Labels) else column.take(order, mode="wrap")
        for name, column in block.columns.items()
    }
    positions = block.position_array()[order]
    starts = np.flatnonzero(np.diff(own, prepend=-1) > 0).tolist()
    for start, stop in pairwise([*starts, len(own)]):
        if own[start] >= 0:
            cut = {name: column[start:stop] for name, column in columns.items()}
            yield int(own[start]), Block(cut, positions[start:stop])


def _summaries(
    parts: Integers, encoder: Encoder, weights: str | None, block: Block
) -> dict[int, Summary]:
    if encoder.request.labelled:
        return {part: summarize(encoder, rows, weights) for part, rows in by_part(parts, block)}
    found = moments_by_part(encoder.encode(block, {}, weights), parts[block.position_array()])
    return {part: Summary({}, {}, moments) for part, moments in found.items()}
