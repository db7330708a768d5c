"""`fitline.forward_select`: add terms one at a time, for as long as they earn their place."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fitline.design.formula.syntax import MOST_COLUMNS, column_names
from fitline.design.request import INTERCEPT, Request
from fitline.model.fit import fit_as_asked
from fitline.model.model import Model
from fitline.model.options import METHOD_OPTIONS, FitOptions
from fitline.model.study import Study
from fitline.model.summary import summary_sections
from fitline.numerics.parallel import single_threaded_blas
from fitline.numerics.types import Floats, Integers
from fitline.problem.formula import FormulaProblem
from fitline.problem.stepwise import forward_steps
from fitline.selection.choosing import optimism
from fitline.selection.results import TabularResult, criterion_text
from fitline.text.arguments import check_whole, choose
from fitline.text.display import Heading, Paragraph, Section, Table, number
from fitline.text.errors import FitlineError, Note, warn_about
from fitline.text.wording import count, listing


@dataclass(frozen=True, eq=False, repr=False)
class ForwardSelection(TabularResult):
    """The terms that were chosen, and their model. Made by `fitline.forward_select`.

    Attributes
    ----------
    formula : str
        Of the chosen model.
    criterion : str
    selected, rejected : list of str
        The terms in the order in which they entered, and the others.
    n_coef, train_rmse, aic, bic : ndarray
        Before any term, and after each.
    model : Model
        Fitted on the rows that are complete for every candidate.
    """

    formula: str
    criterion: str
    selected: list[str]
    rejected: list[str]
    n_coef: Integers
    train_rmse: Floats
    aic: Floats
    bic: Floats
    model: Model

    def body(self) -> list[Section]:
        rows = [
            [str(step), term, f"{size:,}", number(rmse, 6), *map(criterion_text, criteria)]
            for step, term, size, rmse, *criteria in zip(*self._columns().values(), strict=True)
        ]
        total = count(len(self.selected) + len(self.rejected), "term")
        outcome = f"Chose {len(self.selected):,} of {total}."
        if self.rejected:
            outcome += f" Not chosen: {listing(self.rejected)}."
        return [
            Heading(f"Forward selection by {self.criterion.upper()}"),
            Table(["Step", "Added", "Coefficients", "Training RMSE", "AIC", "BIC"], rows, (0, 1)),
            Paragraph(outcome),
            *summary_sections(self.model._state),
        ]

    def _columns(self) -> dict[str, Any]:
        added = [INTERCEPT if self.n_coef[0] else "", *self.selected]
        figures = {name: getattr(self, name) for name in ("n_coef", "train_rmse", "aic", "bic")}
        return {"step": np.arange(len(added)), "term": added, **figures}

    def _public(self) -> dict[str, Any]:
        return super()._public() | {"model": self.model.to_dict()}


def forward_select(
    formula: str, data: Any, *, criterion: str = "bic", max_terms: int | None = None, **options: Any
) -> ForwardSelection:
    """Choose among a formula's terms by adding, at each step, the one that helps most.

    A category enters whole, and a power or an interaction only after its parts.

    Parameters
    ----------
    formula : str
        The candidates, such as `"mpg ~ ."`.
    data : path, glob, DataFrame, LazyFrame or dict of columns
    criterion : {"bic", "aic"}, default "bic"
        Selection stops when no term lowers it. "aic" keeps more terms, as R's `step` does.
    max_terms : int, optional
    **options
        As in `fitline.fit`, for least squares. Rows held out by `test_size` play no part in the
        choice, so their score is fair; `groups`, `time` and `split` say which they are.

    Returns
    -------
    ForwardSelection
    """
    criterion = choose("criterion", criterion, ("bic", "aic"))
    limit = (
        MOST_COLUMNS if max_terms is None else check_whole("max_terms", max_terms, 1, MOST_COLUMNS)
    )
    checked = FitOptions.of(options, (*METHOD_OPTIONS, "folds"))
    if checked.degree == "auto":
        raise FitlineError("Selection chooses among the powers itself. Give the highest degree.")
    checked.check_splits_are_used()
    result = Study.run(formula, data, checked, lambda study: _selected(study, criterion, limit))
    warn_about(result.model._state.record.notes)
    return result


def _selected(study: Study, criterion: str, limit: int) -> ForwardSelection:
    request = study.binding.request
    if request.categories and not request.intercept:
        raise FitlineError("Selection among categories needs an intercept. Take out the 0 or - 1.")
    with single_threaded_blas:
        problem = study.problem(wide=study.is_wide())
        rows, candidates = problem.row_count, len(problem.design.names)
        notes = [optimism("The terms were")]
        if rows < 2 * candidates:
            text = (
                f"With {count(candidates, 'candidate coefficient')} for {count(rows, 'row')}, "
                "many will fit by chance. The lasso is safer."
            )
            notes.append(Note(text, "remark"))
        penalties = {"aic": 2.0, "bic": math.log(rows)}
        start, *steps = forward_steps(problem, penalties[criterion], limit)
        chosen = _narrowed(request, [step.term for step in steps])
        # The degree only offered candidates: the chosen terms need not be such a polynomial.
        options = replace(study.options, degree=None)
        study = replace(study.asking(chosen), formula=chosen.text(), options=options)
        state = fit_as_asked(study, FormulaProblem.of(chosen, problem.dataset), notes=notes).state
    sizes, residuals = np.array([[step.rank, step.residual] for step in (start, *steps)]).T
    stages = [
        replace(state.goodness, residual=step.residual, df_resid=rows - step.rank)
        for step in (start, *steps)
    ]
    labels = list(map(request.term_label, range(len(request.terms))))
    selected = [labels[step.term] for step in steps]
    return ForwardSelection(
        formula=study.formula,
        criterion=criterion,
        selected=selected,
        rejected=[name for name in labels if name not in selected],
        n_coef=sizes.astype(int),
        train_rmse=residuals / math.sqrt(state.goodness.total_weight),
        aic=np.array([stage.information_criterion(penalties["aic"]) for stage in stages]),
        bic=np.array([stage.information_criterion(penalties["bic"]) for stage in stages]),
        model=Model(state),
        _notes=state.record.notes,
        _pandas=study.pandas,
    )


def _narrowed(request: Request, chosen: list[int]) -> Request:
    terms = tuple(request.terms[index] for index in sorted(chosen))
    if not terms and not request.intercept:
        raise FitlineError("No term predicts better than zero. Try the formula with an intercept.")
    used = column_names(request.target, *(node for term in terms for node in term))
    return replace(request, terms=terms, kinds={name: request.kinds[name] for name in used})
