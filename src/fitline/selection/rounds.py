"""The training rows of each fold: merged from one pass, or learned afresh where that matters."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from itertools import accumulate, pairwise
from typing import NoReturn, TypeVar

import numpy as np

from fitline.data.blocks import Block, Labels
from fitline.design.design import Design
from fitline.design.encoder import Encoder
from fitline.design.learning import constants_matter, learn_encoder
from fitline.design.screen import Tally
from fitline.design.summary import (
    Summary,
    merge_summaries,
    moments_among,
    ordered_levels,
    summarize,
)
from fitline.model.cleaning import check_letter_case
from fitline.model.estimate import Estimate
from fitline.model.study import Study
from fitline.model.training import Training
from fitline.model.wide import WideTraining, train_wide
from fitline.numerics.factors import merge_triangles, triangle_of
from fitline.numerics.moments import Moments
from fitline.numerics.rows import Rows
from fitline.numerics.scoring import all_but_each, moments_by_part
from fitline.numerics.solver import qr_is_costly, solve, solve_triangle
from fitline.numerics.types import Floats, Integers, Mask
from fitline.selection.folds import Folds, make_folds
from fitline.text.errors import OVERFLOW, FitlineError, Note

Result = TypeVar("Result")
_MOST_SUMMARY_CELLS = 2**26


@dataclass(frozen=True)
class Round:
    """One fold's training rows.

    Attributes
    ----------
    part : int
        The part of the rows that it is tested on.
    triangle : callable
        Gives R of the columns of `training.problem`; the folds share a pass for it where they can.
    held : Moments or None
        Of the test rows in the same layout, where one pass gave them.
    """

    part: int
    training: Training
    triangle: Callable[[], Floats]
    held: Moments | None = None

    @classmethod
    def alone(cls, part: int, training: Training) -> Round:
        factor = partial(triangle_of, columns=training.problem.columns)
        return cls(part, training, partial(training.row_pass, factor, merge_triangles))

    def least_squares(self) -> Estimate:
        """From the cross-products if they suffice, and otherwise from the triangle."""
        training, weight = self.training, self.training.total_weight
        problem = replace(training.problem, inference=False)
        try:
            solution = solve(problem, training.moments, _no_pass)
        except _NeedsRows:
            if self.triangle_is_costly:
                solution = solve(problem, training.moments, training.row_pass)
            else:
                solution = solve_triangle(problem, self.triangle(), weight)
        return Estimate.of(training.design, solution, weight)

    @property
    def triangle_is_costly(self) -> bool:
        return qr_is_costly(self.training.moments, len(self.training.design.names))


class _NeedsRows(Exception):
    pass


def _no_pass(*_: object, **__: object) -> NoReturn:
    raise _NeedsRows


class Rounds:
    """Iterates over the folds of a study. `whole` is trained on all of their rows."""

    def __init__(self, study: Study, folds: Folds | None = None, *, wide: bool = False) -> None:
        self.study, self._wide = study, wide
        self.folds = folds or make_folds(study, study.usable())
        usable = self.folds.part >= 0
        cells = self.folds.parts * len(study.binding.request.terms) ** 2
        self._learns = learns_from_rows(study, usable)
        self._shared = not (wide or cells > _MOST_SUMMARY_CELLS or self._learns)
        self.whole = self._summarize(usable) if self._shared else self._relearned(-1, None)

    def __iter__(self) -> Iterator[Round]:
        folds = self.folds
        if not self._shared:
            for part in folds.tested:
                with naming_fold(folds, part):
                    yield self._relearned(part, folds.training_rows(part))
            return
        whole = self.whole.training
        encoder = whole.design.encoder
        merged = self._for_training(self._summaries, partial(merge_summaries, encoder))
        for part, summary in zip(folds.tested, merged, strict=True):
            levels = ordered_levels(summary, encoder.request.kinds)
            same = levels == whole.design.levels
            training = replace(
                whole,
                dataset=replace(whole.dataset, chosen=folds.training_rows(part)),
                design=whole.design if same else Design(encoder, levels),
                moments=moments_among(encoder, summary, levels),
                tally=_untouched(summary.moments.count),
            )
            if same:
                held = moments_among(encoder, self._summaries[part], levels)
                yield Round(part, training, partial(self._training_triangle, part), held)
            else:
                yield Round.alone(part, training)

    @property
    def notes(self) -> list[Note]:
        return row_notes(self.study, self.whole.training)

    def _relearned(self, part: int, rows: Mask | None) -> Round:
        study = self.study
        if rows is not None and not (self._learns or study.binding.request.categories):
            whole = self.whole.training
            if isinstance(whole, WideTraining):
                return Round.alone(part, whole.among(rows, self.folds.part >= 0))
        return Round.alone(part, train_wide(study, rows) if self._wide else study.train(rows))

    def _summarize(self, usable: Mask) -> Round:
        study, folds = self.study, self.folds
        dataset, request = study.cleaned(), study.binding.request
        encoder, screen = learn_encoder(request, dataset), dataset.screen
        work = partial(_summaries, folds.part, encoder, screen.weights)
        merge = partial(merge_summaries, encoder)
        if usable.all() and not (screen.names or screen.spellings):
            dataset, tally = dataset.as_spotless(), _untouched(len(usable))
            found = dataset.reduce(work, partial(merge_parts, merge))
        else:
            found, tally = dataset.survey(work, partial(merge_parts, merge))
        self._summaries = [found[part] for part in range(folds.parts)]
        total = reduce(merge, self._summaries)
        if not total.moments.is_finite():
            raise FitlineError(OVERFLOW)
        design = Design(encoder, ordered_levels(total, request.kinds))
        check_letter_case(design.levels, study.options)
        moments = moments_among(encoder, total, design.levels)
        training = Training(dataset, design, moments, tally, 0.0, 0)
        return Round(-1, training, lambda: reduce(merge_triangles, self._triangles))

    @cached_property
    def _triangles(self) -> list[Floats]:
        whole = self.whole.training
        factor = partial(_triangle, whole.encoding(), whole.problem.columns)
        found = whole.dataset.reduce(
            partial(_per_part, self.folds.part, factor), partial(merge_parts, merge_triangles)
        )
        return [found[part] for part in range(self.folds.parts)]

    @cached_property
    def _training_triangles(self) -> list[Floats]:
        return list(self._for_training(self._triangles, merge_triangles))

    def _training_triangle(self, part: int) -> Floats:
        return self._training_triangles[part - self.folds.in_time]

    def _for_training(
        self, parts: list[Result], merge: Callable[[Result, Result], Result]
    ) -> Iterator[Result]:
        return accumulate(parts[:-1], merge) if self.folds.in_time else all_but_each(parts, merge)


def learns_from_rows(study: Study, usable: Mask) -> bool:
    """Whether the fit depends on something learned, which each fold must then learn for itself."""
    options, request = study.options, study.binding.request
    if options.outliers or options.outlier_columns:
        return True
    if constants_matter(request, penalized=options.penalized):
        return True
    if options.impute is None:
        return False
    return not np.array_equal(
        replace(study, options=replace(options, impute=None)).usable(), usable
    )


def row_notes(study: Study, training: Training) -> list[Note]:
    return [*study.source.notes(), *study.binding.notes, *training.dataset.notes(training.tally)]


@contextmanager
def naming_fold(folds: Folds, part: int) -> Iterator[None]:
    try:
        yield
    except FitlineError as refusal:
        number = part + 1 - folds.in_time
        raise FitlineError(f"In the training rows of fold {number}: {refusal}") from None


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


def _per_part(parts: Integers, work: Callable[[Block], Result], block: Block) -> dict[int, Result]:
    return {part: work(rows) for part, rows in by_part(parts, block)}


def merge_parts(
    merge: Callable[[Result, Result], Result], left: dict[int, Result], right: dict[int, Result]
) -> dict[int, Result]:
    return left | {k: merge(left[k], new) if k in left else new for k, new in right.items()}


def _summaries(
    parts: Integers, encoder: Encoder, weights: str | None, block: Block
) -> dict[int, Summary]:
    if encoder.request.categories:
        return {part: summarize(encoder, rows, weights) for part, rows in by_part(parts, block)}
    found = moments_by_part(encoder.encode(block, {}, weights), parts[block.position_array()])
    return {part: Summary({}, {}, moments) for part, moments in found.items()}


def _triangle(encode: Callable[[Block], Rows], columns: Integers, block: Block) -> Floats:
    return triangle_of(encode(block), columns)


def _untouched(rows: int) -> Tally:
    return Tally(rows, rows, {}, {})
