"""The path of a penalised fit's coefficients, and the penalty that cross-validates best."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fitline.methods import all_methods
from fitline.methods.penalties import Penalty
from fitline.model.options import INFERENCE_OPTIONS, FitOptions
from fitline.model.study import Study
from fitline.numerics.parallel import single_threaded_blas
from fitline.numerics.types import Floats
from fitline.problem.penalized import Penalized
from fitline.selection.results import TabularResult
from fitline.selection.rounds import Rounds
from fitline.selection.scores import Scores, score
from fitline.text.arguments import refuse
from fitline.text.display import Heading, Paragraph, Section, Table, number, plain_number
from fitline.text.errors import FitlineError, Note, warn_about
from fitline.text.wording import count, listing

_POINTS = 100
_MOST_ALPHAS = 10_000
_MOST_EXTENSIONS = 5
# The share of the training RMSE that a penalty must cost for weaker ones to be tried: if the
# grid's last alpha is the best, and if an earlier one is.
_ANY_COST, _CLEAR_COST = 1e-6, 5e-3
_SHOWN_ALPHAS = 12
_SHOWN_TERMS = 40


@dataclass(frozen=True, eq=False, repr=False)
class PenaltyPath(TabularResult):
    """A penalised fit at each strength of the penalty. Made by `fitline.penalty_path`.

    Attributes
    ----------
    formula, method, scale, folds : str
        `scale` is that of the columns that the penalty acts on: "standard", "minmax" or "none".
    l1_ratio : float
    n_obs : int
    alphas : ndarray
        From the strongest to the weakest.
    terms : list of str
        Without the intercept.
    coef, scaled_coef : ndarray of shape (alphas, terms)
        In the data's own units, and on the scale that is penalised.
    intercept, train_rmse, cv_rmse, cv_rmse_se : ndarray
        For each alpha.
    alpha : float
        The one with the least held-out error, which `fitline.fit` uses.
    alpha_1se : float
        The strongest within one standard error of it, which `alpha="1se"` asks for.
    """

    formula: str
    method: str
    l1_ratio: float
    scale: str
    folds: str
    n_obs: int
    alphas: Floats
    terms: list[str]
    coef: Floats
    scaled_coef: Floats
    intercept: Floats
    train_rmse: Floats
    cv_rmse: Floats
    cv_rmse_se: Floats
    alpha: float
    alpha_1se: float
    _penalty: Penalty

    @property
    def chosen_alpha(self) -> float:
        """The one that a fit takes: `alpha`, or `alpha_1se` if it was asked for."""
        return self.alpha_1se if self._penalty.prefers_simpler else self.alpha

    @property
    def chosen_rmse(self) -> float:
        """The held-out error at `chosen_alpha`."""
        return float(self.cv_rmse[self.alphas.tolist().index(self.chosen_alpha)])

    def body(self) -> list[Section]:
        best, simple = (self.alphas.tolist().index(a) for a in (self.alpha, self.alpha_1se))
        marks = {simple: "within one std. error", best: "least error"}
        spaced = np.linspace(0, len(self.alphas) - 1, _SHOWN_ALPHAS).round().astype(int).tolist()
        used = np.count_nonzero(self.coef, axis=1)
        rows = [
            [
                number(self.alphas[i]),
                f"{used[i]:,}",
                number(self.train_rmse[i], 6),
                number(self.cv_rmse[i], 6),
                number(self.cv_rmse_se[i], 3),
                marks.get(i, ""),
            ]
            for i in sorted({*spaced, *marks})
        ]
        chosen = sorted(marks, reverse=True)
        largest = np.argsort(-np.abs(self.scaled_coef[best]), kind="stable")[:_SHOWN_TERMS]
        terms = [
            [self.terms[term], *(number(self.coef[i, term], 5) for i in chosen)]
            for term in np.sort(largest).tolist()
        ]
        name = self._penalty.title.capitalize()
        for option, value in self._penalty.mixture.items():
            name += f" ({option} = {value:g})"
        header = ["Alpha", "Terms", "Training RMSE", "Held-out RMSE", "Std. error", ""]
        sections: list[Section] = [
            Heading(self.formula),
            Paragraph(
                f"{name} on {count(self.n_obs, 'row')}, at {count(len(self.alphas), 'alpha')}, by "
                f"{self.folds}. The penalty acts on {self._penalty.scale_in_words}; the "
                "coefficients are in the data's own units."
            ),
            Table(header, rows, text_columns=(5,)),
            Table(["Term", *(f"alpha = {plain_number(self.alphas[i], 4)}" for i in chosen)], terms),
        ]
        if hidden := len(self.terms) - len(terms):
            sections.append(Paragraph(f"{count(hidden, 'smaller term')}: see coef, or --json."))
        return sections

    def _public(self) -> dict[str, Any]:
        public = super()._public()
        for name in ("coef", "scaled_coef"):
            public[name] = dict(zip(self.terms, public[name].T, strict=True))
        return public

    def _columns(self) -> dict[str, Any]:
        errors = {name: getattr(self, name) for name in ("train_rmse", "cv_rmse", "cv_rmse_se")}
        return {"alpha": self.alphas, "n_terms": np.count_nonzero(self.coef, axis=1), **errors}


def penalty_path(
    formula: str, data: Any, method: str = "lasso", *, alphas: Any = None, **options: Any
) -> PenaltyPath:
    """Fit a penalised model at many strengths, and cross-validate each.

    Parameters
    ----------
    formula : str
    data : path, glob, DataFrame, LazyFrame or dict of columns
    method : {"lasso", "ridge", "elasticnet"}, default "lasso"
    alphas : sequence of float, optional
        By default 100, falling from one that leaves nothing; more if a weaker one does better.
    **options
        `l1_ratio`, `scale`, `degree`, weights, cleaning and reading, as in `fitline.fit`; the
        folds, as in `fitline.cross_validate`. Rows held out by `test_size` play no part.

    Returns
    -------
    PenaltyPath
    """
    options["method"] = method
    checked = FitOptions.of(options, ("alpha", *INFERENCE_OPTIONS))
    penalty = checked.method
    if not isinstance(penalty, Penalty):
        names = [each.name for each in all_methods() if issubclass(each, Penalty)]
        refuse("method", listing(names, last="or"), penalty.name)
    grid = None if alphas is None else _checked_alphas(alphas)
    result = Study.run(formula, data, checked, lambda study: path_of(Rounds(study), penalty, grid))
    warn_about(result._notes)
    return result


def path_of(rounds: Rounds, penalty: Penalty, alphas: Floats | None = None) -> PenaltyPath:
    study, problem = rounds.study, rounds.whole
    with single_threaded_blas:
        whole = Penalized(problem, penalty.scale)
        if alphas is None:
            alphas, scores = _search(rounds, penalty, whole)
        else:
            scores = _scores(rounds, penalty, alphas)
        scaled = penalty.path(whole, alphas)
        train_rmse = problem.rmse(problem.sums_of_squares(whole.residuals(scaled)))
    best, simplest = scores.choose()
    notes = [*rounds.notes, *scores.notes(study.source)]
    if best == len(alphas) - 1 > 0:
        text = "The weakest penalty tried did best, so a penalty may not help on these rows."
        notes.append(Note(text, "remark"))
    elif best == 0 < len(alphas) - 1:
        text = "The strongest penalty tried did best, so the predictors may not help on these rows."
        notes.append(Note(text, "remark"))
    slopes = whole.slopes(scaled)
    return PenaltyPath(
        formula=study.formula,
        method=penalty.name,
        l1_ratio=penalty.l1_share,
        scale=penalty.scale,
        folds=rounds.folds.description,
        n_obs=problem.row_count,
        alphas=alphas,
        terms=problem.design.names[-len(slopes) :],
        coef=slopes.T + 0.0,
        scaled_coef=whole.in_formula_order(scaled).T + 0.0,
        intercept=whole.intercepts(slopes),
        train_rmse=train_rmse,
        cv_rmse=scores.rmse,
        cv_rmse_se=scores.rmse_se,
        alpha=float(alphas[best]),
        alpha_1se=float(alphas[simplest]),
        _penalty=penalty,
        _notes=tuple(notes),
        _pandas=study.pandas,
    )


def _scores(rounds: Rounds, penalty: Penalty, alphas: Floats) -> Scores:
    return score(rounds, rounds.trials(lambda fold: penalty.trial(fold, alphas)))


def _search(rounds: Rounds, penalty: Penalty, whole: Penalized) -> tuple[Floats, Scores]:
    """Score scikit-learn's grid, and carry it on until no weaker penalty can do better.

    It starts where nothing is left of the coefficients, so no stronger one can.
    """
    largest, span = penalty.alpha_range(whole)
    alphas = (largest or 1.0) * np.geomspace(1, span, _POINTS)
    scores = _scores(rounds, penalty, alphas)
    # The search also ends at an alpha so small that the fit cannot converge.
    with suppress(FitlineError):
        for _ in range(_MOST_EXTENSIONS):
            if not _weaker_may_win(penalty, whole, alphas[-1], scores):
                break
            weaker = alphas[-1] * np.geomspace(1, 1e-3, _POINTS // 2)[1:]
            both = np.hstack([scores.fold_rmse, _scores(rounds, penalty, weaker).fold_rmse])
            alphas, scores = np.append(alphas, weaker), replace(scores, fold_rmse=both)
    shown = _POINTS if scores.choose()[0] < _POINTS - 1 else len(alphas)
    return alphas[:shown], replace(scores, fold_rmse=scores.fold_rmse[:, :shown])


def _weaker_may_win(penalty: Penalty, whole: Penalized, alpha: float, scores: Scores) -> bool:
    """Whether the last alpha scored still holds the fit back from that with no penalty.

    The held-out error cannot tell: with nearly dependent columns, such as a year and its square,
    it lies flat or rises over several powers of ten before it falls again.
    """
    problem = whole.problem
    last_is_best = scores.choose()[0] == len(scores.rmse) - 1
    if not last_is_best and problem.row_count < 2 * len(problem.design.names):
        # With so few rows, what the penalty holds back is noise.
        return False
    scaled = penalty.path(whole, alpha * np.geomspace(1, 1e-9, 4))
    rmse = problem.rmse(problem.sums_of_squares(whole.residuals(scaled)))
    least_cost = (_ANY_COST if last_is_best else _CLEAR_COST) * rmse[0] + 1e-9 * scores.deviation
    return bool(rmse[0] - rmse.min() > least_cost)


def _checked_alphas(alphas: Any) -> Floats:
    try:
        values = np.unique(np.asarray(alphas, dtype=np.float64))[::-1]
    except (TypeError, ValueError):
        values = np.zeros(0)
    if not len(values) or not (values[-1] > 0 and values[0] < np.inf):
        refuse("alphas", "numbers above 0", alphas)
    if len(values) > _MOST_ALPHAS:
        raise FitlineError(f"There are more than {_MOST_ALPHAS:,} alphas. Use fewer.")
    return values
