"""Classical, heteroskedasticity-robust, clustered and Newey-West covariances, as in R."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from fitline.data.blocks import Block
from fitline.model.estimate import Estimate, fitted_coordinates
from fitline.model.statistics import FTest, Goodness, Uncertainty
from fitline.model.study import Study
from fitline.model.training import Training
from fitline.numerics.rows import Rows
from fitline.numerics.sandwich import ClusterScores, LaggedScores, Meat, Scorer, row_meat
from fitline.numerics.solver import Solution
from fitline.numerics.types import Floats
from fitline.numerics.variance import QuadraticForm, row_lengths
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import count, listing, printable

# A robust standard error below this share of the classical one is rounding.
_NOISE = 1e-6
_FEW_CLUSTERS = 20


class _Sandwich(NamedTuple):
    """`middle` is in orthonormal coordinates and in units of sigma², so classically it is I."""

    cov: str
    description: str
    middle: Floats
    df: int
    why_undefined: str
    isolated_rows: Floats | None = None


def scorer_of(estimate: Estimate, inverse: Floats, unit: float) -> Scorer:
    """Score rows with residuals in multiples of `unit`; `inverse` is that of the factor R."""
    encoder = estimate.design.encoder
    residual = estimate.in_layout(-estimate.working / unit)
    residual[encoder.response_column] = 1 / (encoder.origin.scales()[-1] * unit)
    return Scorer(QuadraticForm(estimate.in_layout(inverse)), residual)


def uncertainty_of(
    study: Study,
    training: Training,
    solution: Solution,
    estimate: Estimate,
    goodness: Goodness,
    inverse: Floats,
) -> tuple[Uncertainty, list[Note]]:
    size, sigma, df = len(estimate.sizes), goodness.sigma, int(goodness.df_resid or 0)
    if reason := goodness.why_no_inference or (None if inverse.size else "nothing is estimable"):
        return Uncertainty.undefined(size, reason), []
    effects = fitted_coordinates(solution, estimate)[int(goodness.intercept) :] / sigma
    reported = estimate.reported(inverse)
    classical = row_lengths(reported)
    if study.options.cov in (None, "classical") and study.binding.cluster is None:
        test = (
            FTest.of(effects @ effects / len(effects), len(effects), df) if len(effects) else None
        )
        return Uncertainty("classical", "", sigma * classical, sigma * inverse, None, df, test), []

    sandwich, notes = _sandwich(study, training, scorer_of(estimate, inverse, sigma), df)
    variances, directions = np.linalg.eigh(sandwich.middle)
    half = directions * np.sqrt(np.where(variances > _NOISE**2, variances, 0))
    robust, blind = row_lengths(reported @ half), None
    undefined = robust <= _NOISE * classical
    if sandwich.isolated_rows is not None:
        blind = inverse @ sandwich.isolated_rows.T
        undefined |= row_lengths(reported @ sandwich.isolated_rows.T) > 1e-7 * classical
    robust[undefined] = np.nan
    if np.isnan(robust).all():
        return Uncertainty.undefined(size, sandwich.why_undefined, sandwich.cov), []
    if undefined.any():
        terms = listing([estimate.design.names[index] for index in np.flatnonzero(undefined)])
        notes.append(f"The standard error of {terms} is undefined: {sandwich.why_undefined}.")
    test, tested = None, sandwich.middle[len(half) - len(effects) :, len(half) - len(effects) :]
    if len(effects) and blind is None and np.linalg.eigvalsh(tested)[0] > _NOISE**2:
        wald = effects @ np.linalg.solve(tested, effects)
        test = FTest.of(wald / len(effects), len(effects), sandwich.df)
    elif len(effects):
        notes.append(f"The overall F test is undefined: {sandwich.why_undefined}.")
    root = sigma * inverse @ half
    found = Uncertainty(
        sandwich.cov, sandwich.description, sigma * robust, root, blind, sandwich.df, test
    )
    return found, [Note(printable(text), changes_fit=False) for text in notes]


def _sandwich(
    study: Study, training: Training, scorer: Scorer, df: int
) -> tuple[_Sandwich, list[str]]:
    cov, cluster, size = study.options.cov, study.binding.cluster, training.tally.used
    run, encode = training.dataset.reduce, training.encoding()
    if cluster is not None:
        scores = run(partial(_cluster_scores, scorer, encode, cluster), operator.add)
        groups = len(scores.clusters)
        factor = groups / max(groups - 1, 1) * (1 if cov == "HC0" else (size - 1) / df)
        found = count(groups, "cluster")
        why = f"{cluster} has {found}, too few to show this variation beside the model's terms"
        description = f"standard errors clustered by {cluster} ({found})"
        caution = f"With only {found}, clustered standard errors tend to be too small."
        middle = scores.matrix(scorer) * factor * (groups > 1)
        notes = [caution] * (groups < _FEW_CLUSTERS)
        return _Sandwich("cluster", description, middle, groups - 1, why), notes
    power = {"HC2": 1, "HC3": 2}.get(str(cov), 0)
    meat = run(partial(_row_meat, scorer, encode, power), operator.add)
    why, isolated = "the residuals that it rests on are all zero", None
    if len(meat.isolated):
        rows = study.source.name_rows(meat.isolated)
        why = f"{rows} {'has' if len(meat.isolated) == 1 else 'have'} leverage 1"
        isolated = meat.isolated_rows
    if cov == "HAC":
        lags = study.options.lags
        lags = math.floor(4 * (size / 100) ** (2 / 9)) if lags is None else lags
        if lags >= size:
            raise FitlineError(f"{count(size, 'row')} cannot have {lags} lags. Choose fewer.")
        middle = run(partial(_lagged_scores, scorer, encode, lags), operator.add).total
        description = f"Newey-West standard errors ({count(lags, 'lag')})"
    else:
        middle = meat.matrix(scorer) * (size / df if cov == "HC1" else 1)
        description = f"{cov} robust standard errors"
    return _Sandwich(str(cov), description, middle, df, why, isolated), []


def _row_meat(scorer: Scorer, encode: Callable[[Block], Rows], power: int, block: Block) -> Meat:
    return row_meat(scorer, encode(block), block.positions, power)


def _cluster_scores(
    scorer: Scorer, encode: Callable[[Block], Rows], cluster: str, block: Block
) -> ClusterScores:
    labels = block.labels(cluster)
    return ClusterScores.of(scorer, encode(block), labels.codes, labels.levels)


def _lagged_scores(
    scorer: Scorer, encode: Callable[[Block], Rows], lags: int, block: Block
) -> LaggedScores:
    return LaggedScores.of(scorer, encode(block), lags)
