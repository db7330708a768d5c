"""The first pass: from screened rows to a learned design and its cross-products."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from fitline.data.blocks import Block
from fitline.design.design import Design
from fitline.design.encoder import Encoder
from fitline.design.formula.syntax import column_names
from fitline.design.learning import learn_encoder
from fitline.design.request import Request
from fitline.design.screen import Tally
from fitline.design.summary import (
    Summary,
    merge_summaries,
    moments_among,
    ordered_levels,
    summarize,
)
from fitline.model.dataset import Dataset
from fitline.numerics.factors import cholesky_factor
from fitline.numerics.moments import Moments
from fitline.numerics.rows import Rows
from fitline.numerics.solver import Problem, Solution, solve
from fitline.numerics.types import Floats
from fitline.text.errors import OVERFLOW, FitlineError
from fitline.text.wording import count

Result = TypeVar("Result")


class _Totals(NamedTuple):
    summary: Summary
    log_weights: float
    fingerprint: int


class Products(NamedTuple):
    """Weighted sums of each dense column of the layout: alone, squared, and times y."""

    sums: Floats
    squares: Floats
    with_response: Floats


@dataclass(frozen=True)
class Training:
    """Training rows with all that one pass tells of them.

    `fingerprint` depends on the responses and weights of the rows used, but not on their order.
    """

    dataset: Dataset
    design: Design
    moments: Moments
    tally: Tally
    log_weights: float
    fingerprint: int

    @property
    def products(self) -> Products:
        dense = self.moments.dense
        return Products(dense[0], dense.diagonal(), dense[self.design.encoder.response_column])

    @property
    def total_weight(self) -> float:
        return float(self.moments.dense[0, 0])

    def centred_factor(self) -> Floats:
        """The predictors' means, above a matrix whose cross-products are their covariances."""
        columns = np.append(0, self.problem.predictors)
        gram = self.moments.matrix()[np.ix_(columns, columns)]
        return cholesky_factor(gram, len(columns)).projected[:, 1:] / np.sqrt(gram[0, 0])

    @property
    def problem(self) -> Problem:
        design = self.design
        responses = np.array([design.encoder.response_column])
        return Problem(design.columns[design.solving_order], responses, design.encoder.origin)

    def encoding(self, *, precise: bool = False) -> Callable[[Block], Rows]:
        encoder, weights = self.design.encoder, self.dataset.screen.weights
        return partial(encoder.encode, levels=self.design.levels, weights=weights, precise=precise)

    def row_pass(
        self,
        summarize: Callable[[Rows], Result],
        merge: Callable[[Result, Result], Result],
        *,
        precise: bool = False,
    ) -> Result:
        return self.dataset.reduce(
            partial(_encoded, self.encoding(precise=precise), summarize), merge
        )

    def solve(self) -> Solution:
        rows, size = self.tally.used, self.design.request.check_width(self.design.levels)
        if size > rows:
            causes = "".join(f" {note.text}" for note in self.dataset.notes(self.tally))
            raise FitlineError(
                f"{count(rows, 'row')} cannot identify {count(size, 'coefficient')}. Use fewer "
                f"terms or more rows.{causes}"
            )
        return solve(self.problem, self.moments, self.row_pass)


def train(request: Request, dataset: Dataset) -> Training:
    encoder = learn_encoder(request, dataset)
    (summary, log_weights, fingerprint), tally = dataset.survey(
        partial(_totals, encoder, dataset.screen.weights), partial(_merge_totals, encoder)
    )
    if not summary.moments.is_finite():
        raise FitlineError(OVERFLOW)
    design = Design(encoder, ordered_levels(summary, request.kinds))
    moments = moments_among(encoder, summary, design.levels)
    screen = dataset.screen
    if not (tally.events or screen.names or screen.spellings):
        dataset = dataset.as_spotless()
    return Training(dataset, design, moments, tally, log_weights, fingerprint)


def _encoded(
    encode: Callable[[Block], Rows], summarize: Callable[[Rows], Result], block: Block
) -> Result:
    return summarize(encode(block))


def _totals(encoder: Encoder, weights: str | None, block: Block) -> _Totals:
    log_weights = 0.0 if weights is None else float(np.log(block.numbers(weights)).sum())
    responses = [block.numbers(n).view(np.uint64) for n in column_names(encoder.request.response)]
    if weights is not None:
        # A product of folded bits ties each weight to its own row.
        own = block.numbers(weights).view(np.uint64)
        responses = [(y ^ (y >> 31)) * (own ^ (own >> 31) | 1) for y in responses]
    bits = sum(int(column.sum()) for column in responses)
    return _Totals(summarize(encoder, block, weights), log_weights, bits % 2**64)


def _merge_totals(encoder: Encoder, left: _Totals, right: _Totals) -> _Totals:
    return _Totals(
        merge_summaries(encoder, left.summary, right.summary),
        left.log_weights + right.log_weights,
        (left.fingerprint + right.fingerprint) % 2**64,
    )
