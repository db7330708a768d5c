"""`fitline.cross_validate`: how well a model predicts rows that it has not seen."""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fitline.design.formula.syntax import Name, label
from fitline.model.fit import Fit
from fitline.model.holdout import prediction_errors, unfenced
from fitline.model.options import INFERENCE_OPTIONS, FitOptions
from fitline.model.study import Study
from fitline.numerics.parallel import single_threaded_blas
from fitline.numerics.types import Floats, Integers
from fitline.problem.projection import Projection
from fitline.problem.trials import Trial
from fitline.selection.choosing import fit_choosing
from fitline.selection.folds import LEAVE_ONE_OUT, Folds, check_enough_rows, make_folds
from fitline.selection.leave_one_out import leave_one_out
from fitline.selection.results import TabularResult
from fitline.selection.rounds import Rounds, learns_from_rows, naming_fold
from fitline.selection.scores import Scores, score
from fitline.text.display import Heading, Paragraph, Section, Table, number
from fitline.text.errors import Note, warn_about
from fitline.text.wording import count

_SHOWN_FOLDS = 30
_OF_QUANTILES = ("pinball_loss", "share_below")
_NO_ROWS = np.arange(0)


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(TabularResult):
    """The errors of a model on held-out rows. Made by `fitline.cross_validate`.

    Attributes
    ----------
    formula, method, folds : str
        What was fitted, and how it was cross-validated.
    n_obs, n_unscored : int
        The held-out rows that were scored, and those that had no prediction.
    rmse, mse, r_squared : float
        Over all the scored rows together.
    rmse_se : float
        The standard error of `rmse`, from its variation among the folds.
    fold_n_obs, fold_rmse, fold_r_squared : ndarray
        For each fold, as `cross_val_score` gives them. Leave-one-out has one entry for all rows.
    pinball_loss, share_below : float or None
        For the fit of a quantile, which is judged by these and not by squares.
    fold_pinball_loss, fold_share_below : ndarray or None
    """

    formula: str
    method: str
    folds: str
    n_obs: int
    n_unscored: int
    rmse: float
    rmse_se: float
    mse: float
    r_squared: float
    fold_n_obs: Integers
    fold_rmse: Floats
    fold_r_squared: Floats
    pinball_loss: float | None = None
    share_below: float | None = None
    fold_pinball_loss: Floats | None = None
    fold_share_below: Floats | None = None

    def body(self) -> list[Section]:
        rmse = number(self.rmse, 6)
        if not math.isnan(self.rmse_se):
            rmse += f" (std. error {number(self.rmse_se, 3)})"
        totals = [("Held-out RMSE", rmse), ("Held-out R²", number(self.r_squared))]
        titles = ["RMSE", "R²"]
        if self.pinball_loss is not None:
            titles = ["Pinball loss", "Share below"]
            totals = [
                ("Held-out pinball loss", number(self.pinball_loss, 6)),
                ("Held-out rows below the fit", f"{self.share_below:.1%}"),
            ]
        name = self.method[0].upper() + self.method[1:]
        sections: list[Section] = [
            Heading(self.formula),
            Paragraph(f"{name}, scored on {count(self.n_obs, 'row')} by {self.folds}."),
        ]
        if 1 < len(self.fold_rmse) <= _SHOWN_FOLDS:
            rows = [
                [str(fold), f"{size:,}", number(error, 6), number(share)]
                for fold, size, error, share in zip(*self._columns().values(), strict=True)
            ]
            sections.append(Table(["Fold", "Rows", *titles], rows))
        return [*sections, Table((), totals, text_columns=(0, 1))]

    def _columns(self) -> dict[str, Any]:
        names = ("rmse", "r_squared") if self.pinball_loss is None else _OF_QUANTILES
        figures = {name: getattr(self, f"fold_{name}") for name in ("n_obs", *names)}
        return {"fold": np.arange(1, len(self.fold_rmse) + 1), **figures}


def cross_validate(formula: str, data: Any, **options: Any) -> CrossValidation:
    """Score a model on rows that it was not fitted to.

    Whatever the fit learns, it learns in each fold from that fold's training rows: levels, fills,
    fences, scales, and an automatic degree or penalty.

    Parameters
    ----------
    formula : str
    data : path, glob, DataFrame, LazyFrame or dict of columns
    folds : int or "loo", default 10
        "loo" is exact leave-one-out.
    split : {"shuffled", "consecutive", "time"}, default "shuffled"
        The folds of scikit-learn's `KFold(shuffle=True)`, `KFold` and `TimeSeriesSplit`.
    seed : int, default 0
        As `random_state` in `KFold`.
    groups : str, optional
        A column whose values are never split across folds, as in `GroupKFold`.
    time : str, optional
        A column of dates or numbers. Each fold is tested on a model of the rows before it.
    **options
        The method, degree, weights, cleaning and reading options of `fitline.fit`.

    Returns
    -------
    CrossValidation

    Examples
    --------
    >>> import fitline
    >>> points = {"x": [1, 2, 3, 4, 5], "y": [2, 4, 5, 4, 5]}
    >>> round(fitline.cross_validate("y ~ x", points, folds="loo").rmse, 4)
    1.2068
    """
    checked = FitOptions.for_formula(formula, options, ("test_size", *INFERENCE_OPTIONS))
    result = Study.run(formula, data, checked, _cross_validated)
    warn_about(result._notes)
    return result


def _cross_validated(study: Study) -> CrossValidation:
    scores, folds, notes = held_out_scores(study)
    notes += scores.notes(study.source)
    response = study.binding.request.response
    if not isinstance(response, Name) and not study.options.method.finds_terms:
        notes.append(Note(f"Errors are in units of {label(response)}.", "remark"))
    rmse, deviation = float(scores.rmse[0]), scores.deviation
    rows, errors, deviations = scores.rows, scores.fold_rmse[:, 0], scores.deviations
    if folds == LEAVE_ONE_OUT:
        rows, errors, deviations = rows.sum(keepdims=True), scores.rmse, np.array([deviation])
    of_quantile: dict[str, Any] = {}
    if (tau := study.options.method.predicted_quantile) is not None:
        for name in _OF_QUANTILES:
            pooled, each = scores.of_quantile(tau, name)
            each = np.array([pooled]) if folds == LEAVE_ONE_OUT else each
            of_quantile |= {name: pooled, f"fold_{name}": each}
    return CrossValidation(
        formula=study.formula,
        method=_describe(study.options),
        folds=folds,
        n_obs=int(rows.sum()),
        n_unscored=len(scores.unscored),
        rmse=rmse,
        rmse_se=math.nan if folds == LEAVE_ONE_OUT else float(scores.rmse_se[0]),
        mse=rmse * rmse,
        r_squared=1 - (rmse / deviation) ** 2 if deviation else math.nan,
        fold_n_obs=rows,
        fold_rmse=errors,
        fold_r_squared=1 - (errors / np.where(deviations > 0, deviations, np.nan)) ** 2,
        **of_quantile,
        _notes=tuple(notes),
        _pandas=study.pandas,
    )


def held_out_scores(study: Study, ignored: Integers = _NO_ROWS) -> tuple[Scores, str, list[Note]]:
    """The scores, the folds in words, and notes. `ignored` rows are trained on but not scored."""
    options, usable = study.options, study.usable()
    method = options.method
    with single_threaded_blas:
        shortcut = options.folds == "loo" and method.is_projection and not options.undecided
        if shortcut and not learns_from_rows(study, usable):
            check_enough_rows(study, int(usable.sum()))
            problem = study.problem()
            scores = leave_one_out(study, Projection.of(problem), ignored)
            return scores, LEAVE_ONE_OUT, study.notes(problem)
        if method.finds_terms:
            return _scores_of_found(study, make_folds(study, usable), ignored)
        rounds = Rounds(study, make_folds(study, usable))
        if options.undecided:
            folds = rounds.folds
            trials = {part: _trial_of(_refitted(study, folds, part)) for part in folds.tested}
        else:
            if not method.takes_wide:
                rounds.whole.check_enough_rows()
            trials = rounds.trials(method.trial)
        scores = score(rounds, trials, ignored)
    return scores, rounds.folds.description, rounds.notes


def _scores_of_found(
    study: Study, folds: Folds, ignored: Integers
) -> tuple[Scores, str, list[Note]]:
    """Each fold has terms and a response of its own, so its model predicts the held-out rows."""
    errors = []
    for part in folds.tested:
        fit, tested = _refitted(study, folds, part), folds.part == part
        tested[ignored] = False
        rows = unfenced(fit.problem.dataset, tested)
        errors.append(rows.reduce(partial(prediction_errors, fit.state), operator.add).checked())
    dataset = study.cleaned()
    notes = [*study.source.notes(), *study.binding.notes]
    return Scores.of(errors), folds.description, notes + dataset.notes(dataset.survey(len, max)[1])


def _refitted(study: Study, folds: Folds, part: int) -> Fit:
    """A fit from scratch, with its own inner cross-validation."""
    # The inner folds are as many as by default, which a fold with few groups can afford.
    inner = replace(study.options, folds=None)
    with naming_fold(folds, part):
        return fit_choosing(replace(study, options=inner, within=folds.training_rows(part)))


def _trial_of(fit: Fit) -> Trial:
    return Trial.of(fit.problem, [fit.state.estimate])


def _describe(options: FitOptions) -> str:
    title = options.method.title
    if options.undecided:
        return f"{title} with {options.undecided} chosen in each fold"
    settings = {"degree": options.degree, **options.method.shown_options}
    given = [f"{key} = {value:g}" for key, value in settings.items() if value is not None]
    return f"{title} with {' and '.join(given)}" if given else title
