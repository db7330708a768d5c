"""More columns than rows, where the rows are smaller than their cross-products."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from fitline.design.design import Design
from fitline.design.formula.syntax import column_names
from fitline.design.learning import learn_encoder
from fitline.design.request import Request
from fitline.numerics.ridge import Squares, Wide
from fitline.numerics.rows import Rows
from fitline.numerics.types import Floats, Integers, Mask
from fitline.problem.dataset import Dataset
from fitline.problem.formula import FormulaProblem, Products
from fitline.text.errors import OVERFLOW, FitlineError


@dataclass(frozen=True)
class WideProblem(FormulaProblem):
    """`matrix` holds the weighted rows. `moments` covers only the categories."""

    matrix: Floats = field(kw_only=True)

    @classmethod
    def of(cls, request: Request, dataset: Dataset) -> WideProblem:
        # A pass over the categories alone finds their levels and accounts for the rows.
        labels = tuple(
            (node,)
            for node, factor in request.factors.items()
            if factor in request.categories or set(column_names(node)) & set(request.labelled)
        )
        narrow = FormulaProblem.of(replace(request, terms=labels, intercept=True), dataset)
        request.check_width(narrow.design.levels)
        whole = replace(
            narrow, design=Design(learn_encoder(request, dataset), narrow.design.levels)
        )
        with np.errstate(all="ignore"):
            matrix = np.concatenate(whole.reduce(_weighted_tiles))
            if not np.isfinite(np.einsum("ij,ij->", matrix, matrix)):
                raise FitlineError(OVERFLOW)
        return cls(**vars(whole), matrix=matrix)

    @property
    def products(self) -> Products:
        dense = self.matrix[:, : self.design.encoder.response_column + 1]
        return Products(dense[:, 0] @ dense, (dense**2).sum(axis=0), dense[:, -1] @ dense)

    def centred_factor(self) -> Floats:
        scaled = self.matrix / np.sqrt(self.total_weight)
        roots, columns = scaled[:, 0], scaled[:, self.layout.predictors]
        means = roots @ columns
        return np.vstack([means, columns - np.outer(roots, means)])

    @property
    def total_weight(self) -> float:
        return float(self.matrix[:, 0] @ self.matrix[:, 0])

    def among(self, chosen: Mask, usable: Mask) -> WideProblem:
        """The `chosen` positions' rows under the same design; `usable` marks those held now."""
        dataset = replace(self.dataset, chosen=chosen)
        return replace(self, dataset=dataset, matrix=self.matrix[chosen[usable]])

    def root(self) -> Floats:
        return self.matrix[:, self.layout.columns]

    def squares_of(self, columns: Integers, size: int, *, centre: bool) -> tuple[Squares, Floats]:
        roots, matrix, weight = self.matrix[:, 0], self.matrix[:, columns], self.total_weight
        means = roots @ matrix / weight
        if centre:
            matrix -= np.outer(roots, means)
            matrix *= np.abs(matrix).max(axis=0) > 1e-13 * np.abs(means) * roots.max()
        return Wide(matrix, size, weight, roots if centre else None), means

    def sums_of_squares(self, combinations: Floats) -> Floats:
        return ((self.matrix @ combinations) ** 2).sum(axis=0)


def _weighted_tiles(rows: Rows) -> list[Floats]:
    roots = np.ones(len(rows)) if rows.weights is None else np.sqrt(rows.weights)
    return [(tile.dense() * roots[tile.span]).T for tile in rows.tiles()]
