"""The training rows of each fold: merged from one pass, or learned afresh where that matters."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from fitline.design.learning import constants_matter
from fitline.model.learned_cleaning import check_letter_case
from fitline.model.study import Study
from fitline.numerics.types import Mask
from fitline.problem.folds import Split
from fitline.problem.formula import FormulaProblem
from fitline.problem.trials import Trial
from fitline.problem.wide import WideProblem
from fitline.selection.folds import Folds, make_folds
from fitline.text.errors import FitlineError, Note

_MOST_SUMMARY_CELLS = 2**26


class Rounds:
    """Iterates over the tested parts of a study, each with the problem of its training rows.

    `whole` is the problem of all the rows.
    """

    def __init__(self, study: Study, folds: Folds | None = None) -> None:
        self.study = study
        self.folds = folds or make_folds(study, study.usable())
        request, self._usable = study.binding.request, self.folds.part >= 0
        self._learns = learns_from_rows(study, self._usable)
        self._wide = study.options.method.takes_wide and study.is_wide()
        self._split: Split | None = None
        cells = self.folds.parts * len(request.terms) ** 2
        if self._wide or self._learns or cells > _MOST_SUMMARY_CELLS:
            self.whole = study.problem(wide=self._wide)
        else:
            parts, in_time = self.folds.part, self.folds.in_time
            self._split = Split(request, study.cleaned(), parts, in_time=in_time)
            self.whole = self._split.whole
            check_letter_case(self.whole.design.column_levels, study.options)

    def __iter__(self) -> Iterator[tuple[int, FormulaProblem]]:
        if self._split is not None:
            yield from self._split.folds(self.folds.training_rows)
            return
        for part in self.folds.tested:
            with naming_fold(self.folds, part):
                yield part, self._relearned(self.folds.training_rows(part))

    @property
    def notes(self) -> list[Note]:
        return self.study.notes(self.whole)

    def trials(self, trial: Callable[[FormulaProblem], Trial]) -> dict[int, Trial]:
        found = {}
        for part, problem in self:
            with naming_fold(self.folds, part):
                found[part] = trial(problem)
        return found

    def _relearned(self, rows: Mask) -> FormulaProblem:
        same_design = not (self._learns or self.study.binding.request.labelled)
        if same_design and isinstance(self.whole, WideProblem):
            return self.whole.among(rows, self._usable)
        return self.study.problem(rows, wide=self._wide)


def learns_from_rows(study: Study, usable: Mask) -> bool:
    """Whether the fit depends on something learned, which each fold must then learn for itself."""
    options, request = study.options, study.binding.request
    if options.outliers or options.outlier_columns:
        return True
    if constants_matter(request, penalized=options.method.depends_on_basis):
        return True
    if options.impute is None:
        return False
    return not np.array_equal(
        replace(study, options=replace(options, impute=None)).usable(), usable
    )


@contextmanager
def naming_fold(folds: Folds, part: int) -> Iterator[None]:
    try:
        yield
    except FitlineError as refusal:
        number = part + 1 - folds.tested.start
        raise FitlineError(f"In the training rows of fold {number}: {refusal}") from None
