"""How much of a fit each column accounts for: Shapley shares, with the fitted values as response.

For least squares these are the shares of R² that R's relaimpo calls LMG, since the fitted values
and the response project alike on any of the model's columns.
"""

from __future__ import annotations

import numpy as np

from fitline.design.formula.syntax import column_names
from fitline.numerics.types import Floats, Integers, Mask
from fitline.problem.estimate import Estimate
from fitline.problem.formula import FormulaProblem
from fitline.problem.goodness import Goodness
from fitline.problem.shapley import shapley_values

# A term with a smaller share of the fitted values' variance has been shrunk to nothing.
_NEGLIGIBLE = 1e-10
_FEWEST_PLAYED, _MOST_PLAYED = 15, 1000


def column_shares(
    problem: FormulaProblem, estimate: Estimate, goodness: Goodness, *, shrunk: bool
) -> dict[str, float]:
    """Each predictor column's share of the response's variation, the largest first.

    Beside absorbed effects, that is the variation which they leave.

    The terms of a `shrunk` fit keep the shapes that it gave them. Refitting their coefficients
    would credit a spline or a category with what the penalty took away.
    """
    design = problem.design
    # By name, so that the order of the formula cannot reach the sampled orders.
    names = sorted(design.request.predictor_columns)
    places = {name: place for place, name in enumerate(names)}
    owners = [[places[name] for name in column_names(*term)] for term in design.request.terms]
    working = np.zeros(len(design.names))
    working[estimate.kept] = estimate.working * design.response_scale
    if not names or goodness.constant_response:
        values = np.zeros(len(names))
    elif shrunk:
        values = _of_contributions(problem, working, owners, len(names))
    else:
        least_squares = goodness.df_resid is not None
        values = _of_spans(problem, None if least_squares else working, owners, len(names))
    if values.any():
        fitted = np.sqrt(values.sum() * goodness.total_weight) / design.response_scale
        # The second is R² too for least squares, and stays positive where a robust fit's is not.
        explained = goodness.explained(centered=design.spans_constant)
        if goodness.absorbs:
            explained = goodness.within_r_squared
        values *= max(explained, (fitted / np.hypot(fitted, goodness.residual)) ** 2) / values.sum()
    shares = {name: float(values[places[name]]) for name in design.request.predictor_columns}
    # Rounding must not decide between twins.
    return dict(sorted(shares.items(), key=lambda item: -float(f"{item[1]:.7g}")))


def _of_spans(
    problem: FormulaProblem, working: Floats | None, owners: list[list[int]], players: int
) -> Floats:
    """Without `working` coefficients, which may be huge and cancel, the response stands in."""
    design = problem.design
    slopes = np.flatnonzero(design.term_of >= 0)
    columns = np.r_[0, design.columns[slopes], design.encoder.response_column]
    gram = problem.moments.matrix()[np.ix_(columns, columns)]
    gram /= problem.total_weight
    means, gram = gram[0, 1:], gram[1:, 1:]
    lengths = np.sqrt(gram.diagonal()[:-1])
    if design.spans_constant:
        gram -= np.outer(means, means)
    across = gram[-1, :-1] if working is None else gram[:-1, :-1] @ working[slopes]
    return _played(gram[:-1, :-1], across, lengths, _owned(owners, design.term_of[slopes], players))


def _of_contributions(
    problem: FormulaProblem, working: Floats, owners: list[list[int]], players: int
) -> Floats:
    design = problem.design
    factor = problem.centred_factor()[int(design.spans_constant) :].T
    terms = design.term_of[design.solving_order]
    parts = np.zeros((len(owners) + 1, factor.shape[1]))
    np.add.at(parts, terms, factor * working[design.solving_order, None])
    parts = parts[:-1]  # The intercept's went last.
    variances, fitted = (parts**2).sum(axis=1), parts.sum(axis=0)
    used = np.flatnonzero(variances > _NEGLIGIBLE * (fitted @ fitted))
    # With as many terms as rows any of them would explain everything, so only the largest play.
    room = int(np.clip(problem.row_count // 2, _FEWEST_PLAYED, _MOST_PLAYED))
    played, rest = np.split(used[np.argsort(-variances[used], kind="stable")], [room])
    gram = parts[played] @ parts[played].T
    owned = _owned(owners, played, players)
    values = _played(gram, gram.sum(axis=1), np.sqrt(variances[played]), owned)
    for term in rest.tolist():
        values[owners[term]] += variances[term] / len(owners[term])
    return values


def _owned(owners: list[list[int]], terms: Integers, players: int) -> Mask:
    owned = np.zeros((len(terms), players), dtype=bool)
    for row, term in zip(owned, terms.tolist(), strict=True):
        row[owners[term]] = True
    return owned


def _played(gram: Floats, across: Floats, lengths: Floats, owned: Mask) -> Floats:
    """`across` holds the regressors' cross-products with what they explain. `gram` is used up."""
    values, playing = np.zeros(owned.shape[1]), owned.any(axis=0)
    lengths = np.where(lengths > 0, lengths, 1)
    if playing.any():
        across = across / lengths
        gram /= lengths
        gram /= lengths[:, None]
        values[playing] = shapley_values(gram, across, owned[:, playing])
    return values
