"""`fitline.compare`: several formulas on the same rows and the same folds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from fitline.data.reading.options import option
from fitline.data.sources import Source
from fitline.data.tables import is_pandas
from fitline.design.formula.parser import parse
from fitline.design.formula.syntax import Name, label
from fitline.methods import finding_method, method_named
from fitline.model.model import Model
from fitline.model.options import INFERENCE_OPTIONS, FitOptions, is_response_alone
from fitline.model.study import Study, open_table
from fitline.numerics.parallel import single_threaded_blas
from fitline.numerics.types import Floats, Integers
from fitline.selection.choosing import fit_choosing
from fitline.selection.cross_validation import held_out_scores
from fitline.selection.results import TabularResult, criterion_text
from fitline.text.arguments import refuse
from fitline.text.display import Paragraph, Section, Table, number
from fitline.text.errors import FitlineError, Note, warn_about
from fitline.text.wording import count, listing, quoted

_FIGURES = ("n_coef", "cv_rmse", "cv_rmse_se", "adj_r_squared", "aic", "bic")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(TabularResult):
    """Fits of several formulas. Made by `fitline.compare`.

    Attributes
    ----------
    formulas : list of str
    folds : str
    n_obs : int
        The rows that every formula can use.
    n_coef, cv_rmse, cv_rmse_se, adj_r_squared, aic, bic : ndarray
        For each formula, in the order given.
    best : str
        The formula with the least held-out error.
    recommended : str
        The one with the fewest coefficients within one standard error of the best.
    """

    formulas: list[str]
    folds: str
    n_obs: int
    n_coef: Integers
    cv_rmse: Floats
    cv_rmse_se: Floats
    adj_r_squared: Floats
    aic: Floats
    bic: Floats
    best: str
    recommended: str
    _models: list[Model]

    @property
    def models(self) -> list[Model]:
        """Each formula's model, fitted on the shared rows."""
        return list(self._models)

    def body(self) -> list[Section]:
        rows = [
            [formula, f"{size:,}", number(rmse, 6), number(se, 3), number(share)]
            + [criterion_text(value) for value in criteria]
            for formula, size, rmse, se, share, *criteria in zip(
                *self._columns().values(), strict=True
            )
        ]
        verdict = f"{self.best} has the least held-out error."
        if self.recommended != self.best:
            verdict += f" {self.recommended} is simpler, and within one standard error of it."
        is_plain = all(model.df_resid is not None for model in self._models)
        fits = "Least squares" if is_plain else "The models"
        header = ["Formula", "Coef.", "Held-out RMSE", "Std. error", "Adj. R²", "AIC", "BIC"]
        return [
            Paragraph(f"{fits} on the same {count(self.n_obs, 'row')}, by {self.folds}."),
            Table(header, rows),
            Paragraph(verdict),
        ]

    def _columns(self) -> dict[str, Any]:
        return {"formula": self.formulas} | {name: getattr(self, name) for name in _FIGURES}


def compare(formulas: Iterable[str], data: Any, **options: Any) -> Comparison:
    """Compare formulas for one response by held-out RMSE, adjusted R², AIC and BIC.

    A row that one formula cannot use or predict is left out for all of them.

    Parameters
    ----------
    formulas : sequence of str
        The response alone stands for the automatic model, which chooses afresh in each fold.
        With `method="auto"` they all do.
    data : path, glob, DataFrame, LazyFrame or dict of columns
    **options
        The folds, as in `fitline.cross_validate`; weights, cleaning and reading, as in
        `fitline.fit`.

    Returns
    -------
    Comparison
    """
    unused = ("degree", "scale", "test_size", "alpha", "l1_ratio", *INFERENCE_OPTIONS)
    listed = _checked(formulas)
    source, checked = open_table(data, FitOptions.of(options, unused))
    if not (checked.method.is_projection or checked.method.finds_terms):
        raise FitlineError(
            f"The option method does not apply here, unless it is {finding_method()}. Leave it out."
        )
    result = source.run(lambda: _compared(listed, source, checked, is_pandas(data)))
    warn_about(result._notes)
    return result


def _compared(formulas: list[str], source: Source, options: FitOptions, pandas: bool) -> Comparison:
    studies, notes = _on_shared_rows(formulas, source, options, pandas)
    models, scores = [], []
    for study in studies:
        with _naming(study.formula), single_threaded_blas:
            state = fit_choosing(replace(study, options=replace(study.options, folds=None))).state
            found, folds, _ = held_out_scores(study)
        models.append(Model(state))
        scores.append(found)
        notes += [note for note in state.record.notes if note.changes_fit]
    unscored = reduce(np.union1d, (found.unscored for found in scores))
    for index, study in enumerate(studies):
        if len(scores[index].unscored) < len(unscored):
            scores[index] = held_out_scores(study, unscored)[0]
    notes += replace(scores[0], unscored=unscored).notes(studies[0].source)
    if len({study.binding.request.intercept for study in studies}) > 1:
        text = "With no intercept R² is uncentred, and cannot be compared with the others."
        notes.append(Note(text, "remark"))
    sizes = np.array([len(model.coef) - len(model.aliased) for model in models])
    rmse = np.array([found.rmse[0] for found in scores])
    errors = np.array(
        [np.nan if studies[0].options.folds == "loo" else s.rmse_se[0] for s in scores]
    )
    best, shown = int(rmse.argmin()), [formula.strip() for formula in formulas]
    close = np.flatnonzero(rmse <= scores[best].limit(rmse[best], errors[best]))
    return Comparison(
        formulas=shown,
        folds=folds,
        n_obs=models[0].n_obs,
        n_coef=sizes,
        cv_rmse=rmse,
        cv_rmse_se=errors,
        adj_r_squared=np.array([model.adj_r_squared for model in models]),
        aic=np.array([model.aic for model in models]),
        bic=np.array([model.bic for model in models]),
        best=shown[best],
        recommended=shown[min(close, key=lambda index: (sizes[index], rmse[index]))],
        _models=models,
        _notes=tuple(dict.fromkeys(notes)),
        _pandas=pandas,
    )


def _checked(formulas: Any) -> list[str]:
    listed = (
        list(formulas) if isinstance(formulas, Iterable) and not isinstance(formulas, str) else []
    )
    if not listed or not all(isinstance(formula, str) for formula in listed):
        refuse("formulas", 'a list such as ["y ~ a", "y ~ a + b"]', formulas)
    for formula in listed:
        if not is_response_alone(formula):
            with _naming(formula):
                parse(formula)
    return listed


def _on_shared_rows(
    formulas: list[str], source: Source, options: FitOptions, pandas: bool
) -> tuple[list[Study], list[Note]]:
    if options.outliers and not options.outlier_columns:
        raise FitlineError(
            "Each formula would lose different outliers. Name columns that they all use, with "
            f"{option('outlier_columns', 'COLUMN')}."
        )
    studies = []
    for formula in formulas:
        own = options
        if is_response_alone(formula):
            own = replace(options, method=method_named(finding_method())())
        with _naming(formula):
            studies.append(Study.of(formula, source, own, pandas))
    responses = list(dict.fromkeys(label(study.binding.request.response) for study in studies))
    if len(responses) > 1:
        raise FitlineError(
            f"The formulas predict {listing([quoted(name) for name in responses])}, whose errors "
            "and likelihoods are on different scales. Give them all the same left side."
        )
    is_mixed = len({study.options.method.finds_terms for study in studies}) > 1
    if is_mixed and not isinstance(studies[0].binding.request.response, Name):
        raise FitlineError(
            f"The automatic model is scored in the column's own units, and the others in those of "
            f"{quoted(responses[0])}. Give them all the plain column."
        )
    shared = reduce(np.logical_and, (study.usable() for study in studies))
    if shared.all():
        return studies, []
    if not shared.any():
        raise FitlineError("No row is complete for every formula. Leave out the emptiest columns.")
    lost = np.flatnonzero(~shared)
    why = "a missing value" + (" or no weight" if options.weights else "")
    note = (
        f"Left out {count(len(lost), 'row')} with {why} in some formula: {source.name_rows(lost)}."
    )
    return [replace(study, within=shared) for study in studies], [Note(note)]


@contextmanager
def _naming(formula: str) -> Iterator[None]:
    try:
        yield
    except FitlineError as refusal:
        raise FitlineError(f"In {quoted(formula)}: {refusal}") from None
