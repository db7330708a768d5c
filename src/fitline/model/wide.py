"""Training on more columns than rows, where the rows are smaller than their cross-products."""

from __future__ import annotations

import operator
from dataclasses import dataclass, replace

import numpy as np

from fitline.design.design import Design
from fitline.design.learning import learn_encoder
from fitline.model.study import Study
from fitline.model.training import Products, Training
from fitline.numerics.rows import Rows
from fitline.numerics.types import Floats, Mask
from fitline.text.errors import OVERFLOW, FitlineError

# Cross-products of fewer terms than this cost nothing, however few the rows.
_MANY_TERMS = 200


@dataclass(frozen=True)
class WideTraining(Training):
    """`matrix` holds the weighted rows in the encoder's layout.

    `moments` covers only the categories.
    """

    matrix: Floats

    @property
    def products(self) -> Products:
        dense = self.matrix[:, : self.design.encoder.response_column + 1]
        return Products(dense[:, 0] @ dense, (dense**2).sum(axis=0), dense[:, -1] @ dense)

    def centred_factor(self) -> Floats:
        scaled = self.matrix / np.sqrt(self.total_weight)
        roots, columns = scaled[:, 0], scaled[:, self.problem.predictors]
        means = roots @ columns
        return np.vstack([means, columns - np.outer(roots, means)])

    @property
    def total_weight(self) -> float:
        return float(self.matrix[:, 0] @ self.matrix[:, 0])

    def among(self, chosen: Mask, usable: Mask) -> WideTraining:
        """The `chosen` positions' rows under the same design; `usable` marks those held now."""
        dataset = replace(self.dataset, chosen=chosen)
        return replace(self, dataset=dataset, matrix=self.matrix[chosen[usable]])


def is_wide(study: Study) -> bool:
    terms = len(study.binding.request.terms)
    return terms > _MANY_TERMS and terms > study.usable().sum()


def train_wide(study: Study, chosen: Mask | None = None) -> WideTraining:
    request = study.binding.request
    dataset = study.cleaned(chosen)
    # Training on the categories alone finds their levels and accounts for the rows.
    labels = tuple((n,) for n, factor in request.factors.items() if factor in request.categories)
    narrow = study.train_on(replace(request, terms=labels, intercept=True), dataset)
    request.check_width(narrow.design.levels)
    training = replace(narrow, design=Design(learn_encoder(request, dataset), narrow.design.levels))
    with np.errstate(all="ignore"):
        matrix = np.concatenate(training.row_pass(_weighted_tiles, operator.add))
        if not np.isfinite(np.einsum("ij,ij->", matrix, matrix)):
            raise FitlineError(OVERFLOW)
    return WideTraining(**vars(training), matrix=matrix)


def _weighted_tiles(rows: Rows) -> list[Floats]:
    roots = np.ones(len(rows)) if rows.weights is None else np.sqrt(rows.weights)
    return [(tile.dense() * roots[tile.span]).T for tile in rows.tiles()]
