"""A fit with a ridge penalty for each term, and the posterior covariance of its coefficients."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fitline.numerics.shrinkage import Shrinkage
from fitline.numerics.types import Floats
from fitline.problem.estimate import Estimate
from fitline.problem.formula import FormulaProblem
from fitline.problem.goodness import Goodness

# Even the least penalty leaves up to this share of the squares of an exact fit.
_LEFT_BY_PENALTY = 1e-17


class Shrunken(NamedTuple):
    """`root` is that of the working coefficients' covariance, in units of sigma."""

    estimate: Estimate
    goodness: Goodness
    root: Floats
    column_norms: Floats


def shrunken_fit(problem: FormulaProblem, strengths: Sequence[float]) -> Shrunken:
    """A term's strength is how many rows' worth of its own variation its penalty amounts to."""
    design, weight, rows = problem.design, problem.total_weight, problem.row_count
    columns = np.append(design.columns[1:], design.encoder.response_column)
    moments = problem.moments.matrix()
    means = moments[0, columns] / weight
    gram = moments[np.ix_(columns, columns)] - weight * np.outer(means, means)
    sizes = np.bincount(design.term_of[1:], minlength=len(strengths))
    fit = Shrinkage(gram[:-1, :-1], gram[-1, :-1], gram[-1, -1], rows, sizes, np.zeros(len(sizes)))
    fit = fit.with_penalties(np.asarray(strengths) * fit.squares / rows)

    residual = np.zeros(design.width)
    residual[columns], residual[0] = np.append(-fit.coef, 1), means[:-1] @ fit.coef - means[-1]
    root = np.zeros((len(columns),) * 2)
    root[0, 0], root[0, 1:], root[1:, 1:] = weight**-0.5, -fit.root @ means[:-1], fit.root.T
    rss = float(problem.sums_of_squares(residual[:, None])[0])
    goodness = problem.goodness(rss, exact=bool(rss <= _LEFT_BY_PENALTY * gram[-1, -1]))
    df = max(rows - 1 - float(fit.effective_df.sum()), 1.0)
    estimate = Estimate.of_residual(design, residual)
    return Shrunken(estimate, replace(goodness, effective_df=df), root, _reported_norms(problem))


def _reported_norms(problem: FormulaProblem) -> Floats:
    """About those of the reported columns, which differ from the working ones by their origin."""
    design, origin = problem.design, problem.design.encoder.origin
    norms = np.sqrt(problem.moments.matrix().diagonal())
    dense = slice(1, 1 + len(origin.shift))
    norms[dense] = norms[dense] / origin.scales() + np.abs(origin.shift) * norms[0]
    return norms[design.columns]
