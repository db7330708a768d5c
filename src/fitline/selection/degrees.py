"""Line or curve: training and held-out error at each degree of a polynomial."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from fitline.data.blocks import Block
from fitline.design.formula.syntax import MOST_DEGREE
from fitline.model.options import INFERENCE_OPTIONS, METHOD_OPTIONS, FitOptions
from fitline.model.powers import curved_predictors, polynomial_size
from fitline.model.study import Study
from fitline.numerics.parallel import single_threaded_blas
from fitline.numerics.types import Floats, Integers
from fitline.problem.degrees import fits_by_degree
from fitline.problem.estimate import Estimate
from fitline.problem.trials import Trial
from fitline.selection.folds import make_folds
from fitline.selection.results import TabularResult
from fitline.selection.rounds import Rounds
from fitline.selection.scores import score
from fitline.text.arguments import check_whole
from fitline.text.display import Heading, Paragraph, Section, Table, number
from fitline.text.errors import FitlineError, Note, warn_about
from fitline.text.wording import count

_HIGHEST = 15
# Unless a degree is asked for, the sweep stops before this many terms.
_MOST_TERMS = 300
# A fold in time must have enough before it for this degree, or it would rule out every curve.
_EARLY_DEGREE = 5


@dataclass(frozen=True, eq=False, repr=False)
class DegreeSweep(TabularResult):
    """The errors of polynomials of each degree. Made by `fitline.sweep_degrees`.

    Attributes
    ----------
    formula, folds : str
        What was fitted, and how it was cross-validated.
    n_obs : int
    degrees, n_coef : ndarray of int
    train_rmse, cv_rmse, cv_rmse_se : ndarray
        For each degree. `cv_rmse` is NaN where some fold has too few rows for it.
    best : int
        The degree with the least held-out error.
    degree : int
        The recommended one: the lowest within one standard error of the best.
    """

    formula: str
    folds: str
    n_obs: int
    degrees: Integers
    n_coef: Integers
    train_rmse: Floats
    cv_rmse: Floats
    cv_rmse_se: Floats
    best: int
    degree: int
    _fits: list[Estimate]

    @property
    def chosen_rmse(self) -> float:
        """The held-out error at `degree`."""
        return float(self.cv_rmse[self.degrees.tolist().index(self.degree)])

    def curves(self, x: Any, *, transformed: bool = False) -> Floats:
        """Each degree's fitted curve, for a formula with one numeric predictor.

        Parameters
        ----------
        x : sequence of numbers
            Values of the predictor's column; dates count days since 1970-01-01.
        transformed : bool, default False
            With a response such as `log(y)`, give `log(y)` rather than `y`.

        Returns
        -------
        ndarray of shape (degrees, len(x))
        """
        design = self._fits[0].design
        request, values = design.request, np.asarray(x, dtype=np.float64).ravel()
        name, *others = request.predictor_columns
        if others or request.labelled or request.offsets:
            raise FitlineError("Curves need a formula with one numeric predictor and no other.")
        with np.errstate(all="ignore"):
            rows = design.new_rows(Block({name: values}, range(len(values))))
            curves = np.array([fit.predict(rows) for fit in self._fits])
        inverse = design.inverse
        return curves if transformed or inverse is None else inverse(curves)

    def body(self) -> list[Section]:
        marks = {self.best: "least error", self.degree: "recommended"}
        rows = [
            [
                str(degree),
                f"{size:,}",
                number(train, 6),
                number(held, 6),
                number(se, 3),
                marks.get(degree, ""),
            ]
            for degree, size, train, held, se in zip(*self._columns().values(), strict=True)
        ]
        why = "it has the least held-out error of those scored"
        if self.degree != self.best:
            why = f"it is the lowest within one standard error of the best, degree {self.best}"
        header = ["Degree", "Coefficients", "Training RMSE", "Held-out RMSE", "Std. error", ""]
        return [
            Heading(self.formula),
            Paragraph(f"Polynomials on {count(self.n_obs, 'row')}, by {self.folds}."),
            Table(header, rows, text_columns=(5,)),
            Paragraph(f"Degree {self.degree} is recommended: {why}."),
        ]

    def _columns(self) -> dict[str, Any]:
        names = ("n_coef", "train_rmse", "cv_rmse", "cv_rmse_se")
        return {"degree": self.degrees} | {name: getattr(self, name) for name in names}


def sweep_degrees(
    formula: str, data: Any, *, max_degree: int | None = None, **options: Any
) -> DegreeSweep:
    """Cross-validate polynomials of each degree, and recommend one.

    Parameters
    ----------
    formula : str
        With the predictors listed plainly. Each degree adds the powers and products of the
        numeric ones; categories stay as they are.
    data : path, glob, DataFrame, LazyFrame or dict of columns
    max_degree : int, optional
        By default 15, or the last with at most 300 terms. Too few rows also end the sweep.
    **options
        The folds, as in `fitline.cross_validate`; weights, cleaning and reading, as in
        `fitline.fit`. Rows held out by `test_size` play no part.

    Returns
    -------
    DegreeSweep

    Examples
    --------
    >>> import fitline
    >>> x = list(range(30))
    >>> fitline.sweep_degrees("y ~ x", {"x": x, "y": [v * v for v in x]}).degree
    2
    """
    if max_degree is not None:
        max_degree = check_whole("max_degree", max_degree, 1, MOST_DEGREE)
    unused = ("degree", "scale", *METHOD_OPTIONS, *INFERENCE_OPTIONS)
    result = Study.run(
        formula, data, FitOptions.of(options, unused), lambda study: sweep_study(study, max_degree)
    )
    warn_about(result._notes)
    return result


def sweep_study(study: Study, max_degree: int | None = None) -> DegreeSweep:
    """Sweep a study of degree one."""
    predictors, usable = len(curved_predictors(study.binding.request)), study.usable()
    folds, asked = make_folds(study, usable), max_degree or _HIGHEST
    rows = int(np.count_nonzero(usable))
    most = rows - 1
    if max_degree is None:
        most = min(most, max(_MOST_TERMS, polynomial_size(predictors, 1)))
    top = max((d for d in range(1, asked + 1) if polynomial_size(predictors, d) <= most), default=1)
    with single_threaded_blas:
        rounds = Rounds(study.of_degree(top), folds)
        whole = rounds.whole
        fits, train_rmse = fits_by_degree(whole, top)
        # Past the number of different values, a higher degree has nothing to add.
        top = max(1, len({len(fit.kept) for fit in fits}))
        trials = rounds.trials(lambda fold: Trial.of(fold, fits_by_degree(fold, top)[0]))
        early = _too_early(trials, top) if folds.in_time else []
        scores = score(rounds, {p: t for p, t in trials.items() if p not in early})
    best, simplest = scores.choose()
    notes = [*rounds.notes, *scores.notes(study.source)]
    if early:
        folds_left = count(len(early), "fold")
        text = f"Left out the first {folds_left}: too little came before to fit a curve."
        notes.append(Note(text, "remark"))
    if len(unscored := np.flatnonzero(np.isnan(scores.rmse)) + 1):
        text = f"From degree {unscored[0]} there is no score: some fold has too few different rows."
        notes.append(Note(text, "change" if unscored[0] == simplest + 2 else "remark"))
    if top < asked:
        why = "the rows cannot identify a higher one"
        if top == len(fits) and most < polynomial_size(predictors, top + 1) < rows:
            why = f"the next has {count(polynomial_size(predictors, top + 1), 'term')}"
        notes.append(Note(f"The sweep ends at degree {top}: {why}.", "remark"))
    return DegreeSweep(
        formula=study.formula,
        folds=folds.description,
        n_obs=whole.row_count,
        degrees=np.arange(1, top + 1),
        n_coef=np.array([len(fit.kept) for fit in fits[:top]]),
        train_rmse=train_rmse[:top],
        cv_rmse=scores.rmse,
        cv_rmse_se=scores.rmse_se,
        best=best + 1,
        degree=simplest + 1,
        _fits=fits[:top],
        _notes=tuple(notes),
        _pandas=study.pandas,
    )


def _too_early(trials: dict[int, Trial], top: int) -> list[int]:
    """The first folds in time, up to half of them, that cannot identify the lower degrees."""

    def reach(trial: Trial) -> int:
        lacking = [
            len(trial.deficient[k].aliased) if k in trial.deficient else 0 for k in range(top)
        ]
        return lacking.count(lacking[0])

    reaches = {part: reach(trial) for part, trial in trials.items()}
    needed = min(_EARLY_DEGREE, sorted(reaches.values())[len(reaches) // 2])
    return [part for part, degree in reaches.items() if degree < needed]
