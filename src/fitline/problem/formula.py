"""The first pass: from cleaned rows to a learned design and its cross-products."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar, NamedTuple, NoReturn, TypeVar

import numpy as np

from fitline.data.blocks import Block, Labels
from fitline.design.cleaning import Cleaning, RowCounts
from fitline.design.design import Design
from fitline.design.encoder import Encoder, Evaluation
from fitline.design.formula.syntax import column_names
from fitline.design.learning import learn_encoder
from fitline.design.request import Request
from fitline.design.summary import (
    Summary,
    merge_summaries,
    moments_among,
    ordered_levels,
    summarize,
)
from fitline.numerics.factors import cholesky_factor, inverse_norm, is_rounding_noise
from fitline.numerics.moments import Moments
from fitline.numerics.rows import Rows
from fitline.numerics.solver import Layout, Solved, qr_is_costly, solve, solve_triangle
from fitline.numerics.types import Floats, Integers
from fitline.problem.base import Problem
from fitline.problem.dataset import Dataset
from fitline.problem.estimate import Estimate
from fitline.problem.goodness import Goodness
from fitline.text.errors import OVERFLOW, FitlineError
from fitline.text.wording import count

if TYPE_CHECKING:
    from fitline.problem.level_effects import LevelEffects

Result = TypeVar("Result")
_WORST_CONDITION = 1e5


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
class FormulaProblem(Problem):
    """A table's rows under a formula, with all that one pass tells of them.

    `fingerprint` depends on the responses and weights of the rows used, but not on their order.
    A fold, which is fitted but never reported, has neither that, `log_weights` nor ranges.
    """

    has_rows: ClassVar[bool] = True

    dataset: Dataset
    design: Design
    moments: Moments = field()
    row_counts: RowCounts
    log_weights: float = 0.0
    fingerprint: int = 0
    level_counts: Mapping[str, Mapping[str, int]] = field(default_factory=dict)

    @classmethod
    def of(cls, request: Request, dataset: Dataset) -> FormulaProblem:
        return cls.encoded_by(learn_encoder(request, dataset), dataset)

    @classmethod
    def encoded_by(cls, encoder: Encoder, dataset: Dataset) -> FormulaProblem:
        (summary, log_weights, fingerprint), row_counts = dataset.survey(
            partial(_totals, encoder, dataset.cleaning.weights),
            partial(_merge_totals, encoder),
            responses=column_names(encoder.request.response),
        )
        design, moments = design_and_moments(encoder, summary, dataset.cleaning)
        cleaning = dataset.cleaning
        if not (row_counts.events or cleaning.names or cleaning.spellings):
            dataset = dataset.as_spotless()
        counts = summary.level_counts
        return cls(dataset, design, moments, row_counts, log_weights, fingerprint, counts)

    @property
    def layout(self) -> Layout:
        design = self.design
        responses = np.array([design.encoder.response_column])
        return Layout(design.columns[design.solving_order], responses, design.encoder.origin)

    @property
    def row_count(self) -> int:
        return self.row_counts.used

    @property
    def products(self) -> Products:
        dense = self.moments.dense
        return Products(dense[0], dense.diagonal(), dense[self.design.encoder.response_column])

    @property
    def response_mean(self) -> float:
        return self.design.response_shift + self._shifted_mean / self.design.response_scale

    @property
    def text_levels(self) -> Mapping[str, Iterable[str]]:
        """The labels of each column, where they may be words."""
        return self.design.column_levels

    @property
    def absorbed_count(self) -> int:
        """The degrees of freedom that were spent before any coefficient."""
        return 0

    def nested_count(self, clusters: Sequence[str]) -> int:
        """Those of `absorbed_count` that belong to factors which are nested in some clusters."""
        return 0

    @property
    def knows_leverage(self) -> bool:
        return True

    def indicators_beside(self, cluster: str) -> tuple[int, Callable[[Block], Floats]] | None:
        """How many orthonormal columns CR2 needs for what was absorbed, and a block's rows of them.

        None if they cannot be had.
        """
        return 0, lambda block: np.empty((len(block), 0))

    def level_effects(self, estimate: Estimate) -> LevelEffects | None:
        return None

    def estimate_from(self, solved: Solved) -> Estimate:
        return Estimate.of(self.design, solved, self.total_weight)

    def encoding(self, *, precise: bool = False, leverage: bool = False) -> Callable[[Block], Rows]:
        """With `leverage`, the rows carry what absorbed effects add to theirs."""
        encoder, weights = self.design.encoder, self.dataset.cleaning.weights
        return partial(encoder.encode, levels=self.design.levels, weights=weights, precise=precise)

    def centring(self) -> Callable[[Rows], Floats]:
        """Gives the response less its mean or, where the columns span no constant, as it is."""
        shift = self.design.response_shift
        rest = (
            self._shifted_mean / self.design.response_scale if self.design.spans_constant else 0.0
        )
        return lambda rows: rows.columns[-1] - shift - rest

    def reduce(
        self,
        summarize: Callable[[Rows], Result],
        merge: Callable[[Result, Result], Result] = operator.add,
        *,
        precise: bool = False,
    ) -> Result:
        encode = self.encoding(precise=precise)
        return self.dataset.reduce(lambda block: summarize(encode(block)), merge)

    def check_enough_rows(self) -> None:
        size = self.design.request.check_width(self.design.levels)
        if size > self.row_count:
            causes = "".join(f" {note.text}" for note in self.dataset.notes(self.row_counts))
            raise FitlineError(
                f"{count(self.row_count, 'row')} cannot identify {count(size, 'coefficient')}. Use "
                f"fewer terms or more rows.{causes}"
            )

    def estimate(self) -> Estimate:
        """The least-squares coefficients alone, which may take fewer passes than their errors."""
        layout = replace(self.layout, inference=False)
        try:
            solved = solve(layout, self.moments, _no_pass)
        except _NeedsRows:
            if qr_is_costly(self.moments, len(self.design.names)):
                solved = solve(layout, self.moments, self.reduce)
            else:
                solved = solve_triangle(layout, self.triangle(), self.total_weight)
        return self.estimate_from(solved)

    def root(self) -> Floats:
        """A small matrix with the cross-products of the predictors and the response."""
        columns = self.layout.columns
        factor = cholesky_factor(self.moments.matrix()[np.ix_(columns, columns)], len(columns))
        if len(factor.kept) == len(columns) and inverse_norm(factor.upper) < _WORST_CONDITION:
            return factor.upper
        return self.triangle()

    def centred_factor(self) -> Floats:
        """The predictors' means, above a matrix whose cross-products are their covariances."""
        columns = np.append(0, self.layout.predictors)
        gram = self.moments.matrix()[np.ix_(columns, columns)]
        return cholesky_factor(gram, len(columns)).projected[:, 1:] / np.sqrt(gram[0, 0])

    def rmse(self, sums_of_squares: Floats) -> Floats:
        """In the response's own units, from sums over the rows of this problem."""
        return np.sqrt(sums_of_squares / self.total_weight) / self.design.response_scale

    def goodness(self, rss: float, df_resid: int | None = None, *, exact: bool = False) -> Goodness:
        """Of a fit whose residuals have this sum of squares, over the rows of this problem."""
        weight, scale, mean = self.total_weight, self.design.response_scale, self._shifted_mean
        centered = math.sqrt(max(float(self.products.squares[-1]) - weight * mean**2, 0))
        uncentered = math.hypot(
            centered, math.sqrt(weight) * (mean + self.design.response_shift * scale)
        )
        ranges = map(self.row_counts.ranges.get, column_names(self.design.request.target))
        constant = all(ends is not None and ends[0] == ends[1] for ends in ranges) or bool(
            self.design.spans_constant
            and is_rounding_noise(*np.array([centered, centered, uncentered]))
        )
        exact = exact or df_resid == 0
        return Goodness(
            n_obs=self.row_count,
            df_resid=df_resid,
            intercept=self.design.request.intercept,
            total_weight=weight,
            log_weights=self.log_weights,
            residual=0.0 if exact else math.sqrt(rss) / scale,
            centered=0.0 if constant else centered / scale,
            uncentered=uncentered / scale,
            exact=exact,
            constant_response=constant,
            fingerprint=self.fingerprint,
        )

    @property
    def _shifted_mean(self) -> float:
        return float(self.products.sums[-1]) / self.total_weight


def design_and_moments(
    encoder: Encoder, summary: Summary, cleaning: Cleaning
) -> tuple[Design, Moments]:
    """The design with the levels that a pass found, and the cross-products laid out for it."""
    if not summary.moments.is_finite():
        raise FitlineError(OVERFLOW)
    design = Design(encoder, ordered_levels(summary, encoder.request.kinds, cleaning))
    return design, moments_among(encoder, summary, design.levels)


class _NeedsRows(Exception):
    pass


def _no_pass(*_: object, **__: object) -> NoReturn:
    raise _NeedsRows


def _totals(encoder: Encoder, weights: str | None, block: Block) -> _Totals:
    log_weights = 0.0 if weights is None else float(np.log(block.numbers(weights)).sum())
    bits = sum(int(column.sum()) for column in fingerprint_bits(encoder, weights, block))
    return _Totals(summarize(encoder, block, weights), log_weights, bits % 2**64)


def fingerprint_bits(encoder: Encoder, weights: str | None, block: Block) -> Sequence[Integers]:
    """Columns whose sum, modulo 2⁶⁴, is the rows' fingerprint."""
    response = encoder.request.response
    sources = [block.columns[name] for name in column_names(response)]
    if any(isinstance(column, Labels) for column in sources):
        # Text that is compared, as in I(paid == 'yes'), has no bits of its own.
        sources = [Evaluation(block, encoder.learned).variable(response)]
    responses = [np.asarray(column, np.float64).view(np.uint64) for column in sources]
    if weights is not None:
        # A product of folded bits ties each weight to its own row.
        own = block.numbers(weights).view(np.uint64)
        responses = [(y ^ (y >> 31)) * (own ^ (own >> 31) | 1) for y in responses]
    return responses


def _merge_totals(encoder: Encoder, left: _Totals, right: _Totals) -> _Totals:
    return _Totals(
        merge_summaries(encoder, left.summary, right.summary),
        left.log_weights + right.log_weights,
        (left.fingerprint + right.fingerprint) % 2**64,
    )
