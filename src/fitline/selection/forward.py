"""`fitline.forward_select`: add terms one at a time, for as long as they earn their place."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from fitline.design.factors import Category, Numeric
from fitline.design.formula.syntax import MOST_COLUMNS, column_names
from fitline.design.request import INTERCEPT, Request
from fitline.model.least_squares import fit_least_squares
from fitline.model.model import Model
from fitline.model.options import FOLD_OPTIONS, METHOD_OPTIONS, FitOptions, check_whole, choose
from fitline.model.study import Study
from fitline.model.summary import summary_sections
from fitline.model.training import Training
from fitline.model.wide import WideTraining, is_wide, train_wide
from fitline.numerics.factors import cholesky_factor, inverse_norm, is_rounding_noise
from fitline.numerics.parallel import single_threaded_blas
from fitline.numerics.types import Floats, Integers
from fitline.selection.methods import optimism, with_notes
from fitline.selection.results import Result
from fitline.selection.rounds import Round
from fitline.text.display import UNDEFINED, Heading, Paragraph, Section, Table, number
from fitline.text.errors import FitlineError, Note, warn_about
from fitline.text.wording import count, listing

# What is left of a column beside those chosen is rounding below this share of its length.
_RESOLUTION = 1e-11
_WORST_CONDITION = 1e5


@dataclass(frozen=True, eq=False, repr=False)
class ForwardSelection(Result):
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
            [str(step), term, f"{size:,}", number(rmse, 6)]
            + [f"{value:.1f}" if math.isfinite(value) else UNDEFINED for value in criteria]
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


class _Step(NamedTuple):
    term: int
    size: int
    rss: float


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
        choice, so their score is fair.

    Returns
    -------
    ForwardSelection
    """
    criterion = choose("criterion", criterion, ("bic", "aic"))
    limit = (
        MOST_COLUMNS if max_terms is None else check_whole("max_terms", max_terms, 1, MOST_COLUMNS)
    )
    checked = FitOptions.of(options, (*METHOD_OPTIONS, *FOLD_OPTIONS))
    if checked.degree == "auto":
        raise FitlineError("Selection chooses among the powers itself. Give the highest degree.")
    result = Study.run(formula, data, checked, lambda study: _selected(study, criterion, limit))
    warn_about(result.model._state.record.notes)
    return result


def _selected(study: Study, criterion: str, limit: int) -> ForwardSelection:
    request = study.binding.request
    if request.categories and not request.intercept:
        raise FitlineError("Selection among categories needs an intercept. Take out the 0 or - 1.")
    with single_threaded_blas:
        training = train_wide(study) if is_wide(study) else study.train()
        rows = training.tally.used
        penalties = {"aic": 2.0, "bic": math.log(rows)}
        start, *steps = _steps(training, penalties[criterion], limit)
        chosen = _narrowed(request, [step.term for step in steps])
        study = replace(study.asking(chosen), formula=chosen.text())
        fit = fit_least_squares(study, study.train_on(chosen, training.dataset))
    notes = [optimism("The terms were")]
    if rows < 2 * len(training.design.names):
        text = (
            f"With {count(len(training.design.names), 'candidate coefficient')} for "
            f"{count(rows, 'row')}, many will fit by chance. The lasso is safer."
        )
        notes.append(Note(text, changes_fit=False))
    state = with_notes(fit, notes).state
    sizes, rss = np.array([[step.size, step.rss] for step in (start, *steps)]).T
    lengths = np.sqrt(rss) / training.design.encoder.origin.scales()[-1]
    stages = [
        replace(state.goodness, residual=length, df_resid=rows - int(size))
        for size, length in zip(sizes, lengths, strict=True)
    ]
    labels = list(map(request.term_label, range(len(request.terms))))
    selected = [labels[step.term] for step in steps]
    return ForwardSelection(
        study.formula,
        criterion,
        selected,
        [name for name in labels if name not in selected],
        sizes.astype(int),
        lengths / math.sqrt(state.goodness.total_weight),
        np.array([stage.information_criterion(penalties["aic"]) for stage in stages]),
        np.array([stage.information_criterion(penalties["bic"]) for stage in stages]),
        Model(state),
        _notes=state.record.notes,
        _pandas=study.pandas,
    )


def _steps(training: Training, penalty: float, limit: int) -> Iterator[_Step]:
    """Gram-Schmidt on a small matrix with the rows' cross-products; the first step adds no term."""
    design, rows, work = training.design, training.tally.used, _root(training)
    terms, lengths = design.term_of[design.solving_order], np.linalg.norm(work, axis=0)
    raw = training.problem.raw_lengths(lengths, training.total_weight)
    floors = np.maximum(_RESOLUTION * lengths, 1e-15 * raw)[:-1]
    waiting = {term: np.flatnonzero(terms == term) for term in np.unique(terms).tolist()}
    needs = _prerequisites(design.request)
    term, size, basis = -1, 0, _basis(work, waiting.get(-1, terms[:0]), floors)
    for _ in range(limit + 1):
        waiting.pop(term, None)
        for _ in range(2):
            work -= basis @ (basis.T @ work)
        size, rss = size + basis.shape[1], float(work[:, -1] @ work[:, -1])
        exact = rss <= (1e-13 * lengths[-1]) ** 2
        exact |= bool(is_rounding_noise(np.sqrt([rss]), lengths[-1:], raw[-1:])[0])
        yield _Step(term, size, 0.0 if exact else rss)
        squares = np.einsum("ij,ij->j", work, work)[:-1]
        useful = squares > floors**2
        gains = (work[:, -1] @ work[:, :-1]) ** 2 / np.where(useful, squares, np.inf)
        # A term that adds nothing holds up no other.
        waiting = {t: own for t, own in waiting.items() if useful[own].any()}
        changes = {}
        for candidate, own in {} if exact else waiting.items():
            if needs[candidate].isdisjoint(waiting):
                gain, added = gains[own[0]], 1
                if len(own) > 1:
                    effects = work[:, -1] @ _basis(work, own, floors)
                    gain, added = effects @ effects, len(effects)
                if size + added < rows:
                    changes[candidate] = (
                        rows * math.log(max(1 - gain / rss, 1e-16)) + penalty * added
                    )
        if min(changes.values(), default=0) >= 0:
            return
        term = min(changes, key=changes.__getitem__)
        basis = _basis(work, waiting[term], floors)


def _root(training: Training) -> Floats:
    columns = training.problem.columns
    if isinstance(training, WideTraining):
        return training.matrix[:, columns]
    factor = cholesky_factor(training.moments.matrix()[np.ix_(columns, columns)], len(columns))
    if len(factor.kept) == len(columns) and inverse_norm(factor.upper) < _WORST_CONDITION:
        return factor.upper
    return Round.alone(-1, training).triangle()


def _basis(work: Floats, columns: Integers, floors: Floats) -> Floats:
    """An orthonormal basis of what is left of some columns, without what is only rounding."""
    if not len(columns):
        return work[:, :0].copy()
    scaled = work[:, columns] / np.maximum(floors[columns], 1e-300)
    basis, upper, _ = linalg.qr(scaled, mode="economic", pivoting=True)
    return basis[:, np.abs(upper.diagonal()) > 1]


def _prerequisites(request: Request) -> list[set[int]]:
    """For each term, those that must enter first, so that its columns keep their meaning."""
    indexes = range(len(request.terms))
    factors = [[request.factors[node] for node in term] for term in request.terms]
    labels = [{f for f in own if isinstance(f, Category)} for own in factors]
    numbers = [{f for f in own if isinstance(f, Numeric)} for own in factors]
    powers: list[list[dict[Any, int]]] = [[] for _ in indexes]
    for part in request.parts[request.intercept :]:
        powers[part.term] += map(dict, part.monomials())
    # A term that keeps a baseline spans its margin, and later terms are coded to rely on that.
    full = {part.term for part in request.parts if any(keeps for _, keeps in part.coding)}

    def within(low: int, high: int) -> bool:
        return labels[low] <= labels[high] and all(
            any(all(k <= top.get(v, 0) for v, k in own.items()) for top in powers[high])
            for own in powers[low]
        )

    def precedes(low: int, high: int) -> bool:
        spans = low in full and low < high and numbers[low] == numbers[high]
        return spans or (within(low, high) and not within(high, low))

    simple = [
        len(own) == 1 and max(sum(p.values()) for p in ps) <= 1
        for own, ps in zip(factors, powers, strict=True)
    ]
    return [set() if simple[i] else {j for j in indexes if precedes(j, i)} for i in indexes]


def _narrowed(request: Request, chosen: list[int]) -> Request:
    terms = tuple(request.terms[index] for index in sorted(chosen))
    if not terms and not request.intercept:
        raise FitlineError("No term predicts better than zero. Try the formula with an intercept.")
    used = column_names(request.response, *(node for term in terms for node in term))
    return replace(request, terms=terms, kinds={name: request.kinds[name] for name in used})
