"""The one pass over the rows that every per-row figure and every residual check shares."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from fitline.data.blocks import Block, joined_blocks
from fitline.design.formula.syntax import MOST_DEGREE, Node
from fitline.design.transforms.base import BasisColumn
from fitline.model.covariance import scorer_of
from fitline.model.least_squares import Fit
from fitline.numerics.factors import invert_upper
from fitline.numerics.normality import MOST_VALUES
from fitline.numerics.rows import Rows
from fitline.numerics.sandwich import LEVERAGE_SLACK, Scorer
from fitline.numerics.types import Floats, Integers

_MOST_BENDS = 50
_EXTREMES = 20
_MOST_RANGED_COLUMNS = 5


class Bend(NamedTuple):
    """The next power of a variable: the product of two dense columns of the layout."""

    variable: Node
    power: int
    linear: int
    highest: int


class RowFigures(NamedTuple):
    """For each row used. `scaled` is the weighted residual over sigma or Huber's scale, if any."""

    positions: Integers
    fitted: Floats
    residual: Floats
    scaled: Floats
    leverage: Floats

    @classmethod
    def joined(cls, runs: list[RowFigures]) -> RowFigures:
        return cls(*map(np.concatenate, zip(*runs, strict=True)))

    def take(self, rows: Integers) -> RowFigures:
        return RowFigures(*(values[rows] for values in self))  # type: ignore[arg-type]

    @property
    def room(self) -> Floats:
        """One less the leverage, or NaN where the row alone decides its fitted value."""
        room = 1 - self.leverage
        return np.where(room < LEVERAGE_SLACK, np.nan, room)

    @property
    def standardized(self) -> Floats:
        return self.scaled / np.sqrt(self.room)

    def studentized(self, df_resid: int) -> Floats:
        """Scaled by the sigma of the other rows; undefined where those fit exactly."""
        standardized = self.standardized
        rest = df_resid - standardized**2
        return standardized * np.sqrt(
            (df_resid - 1) / np.where(rest > 1e-11 * df_resid, rest, np.nan)
        )

    def cooks_distance(self, rank: int) -> Floats:
        return self.scaled**2 * self.leverage / self.room**2 / max(rank, 1)


@dataclass(frozen=True)
class Sample:
    """Some rows with their columns. Those not `random` are there for being extreme."""

    rows: Block
    figures: RowFigures
    random: np.ndarray

    def take(self, rows: Integers) -> Sample:
        return Sample(self.rows.take(rows), self.figures.take(rows), self.random[rows])

    def __add__(self, later: Sample) -> Sample:
        return Sample(
            joined_blocks([self.rows, later.rows]),
            RowFigures.joined([self.figures, later.figures]),
            np.concatenate([self.random, later.random]),
        )


@dataclass(frozen=True)
class ResidualSums:
    """With r the scaled residuals, u the standardised fitted values and B = [u², u³, bends].

    Attributes
    ----------
    bends : B'B, then B'r in a last column; all weighted.
    bends_across : the layout's columns times B, weighted, then times r² in a last column.
    spread : cross-products of [1, u, u², log weight, r²].
    powers : the sums of r, r², r³ and r⁴.
    press : the sum of squared leave-one-out residuals, over the rows that have one.
    steps, ends : the sum of squared differences of successive r, and the first and last r.
    isolated : how many rows have leverage 1.
    """

    bends: Floats
    bends_across: Floats
    spread: Floats
    powers: Floats
    press: float
    steps: float
    ends: tuple[float, ...]
    isolated: int
    sample: Sample
    figures: list[RowFigures]


@dataclass(frozen=True)
class ResidualPass:
    """Everything that the pass needs, small enough to send to a worker."""

    encode: Callable[[Block], Rows]
    scorer: Scorer
    unit: float
    has_sigma: bool
    has_scale: bool
    has_leverage: bool
    fitted_origin: tuple[float, float]
    bends: list[Bend]
    bend_sizes: Floats
    sampling_rate: float
    ranged: list[str]

    @classmethod
    def of(cls, fit: Fit) -> ResidualPass:
        state, products = fit.state, fit.training.products
        estimate, goodness, encoder = state.estimate, state.goodness, state.design.encoder
        solution = fit.solution
        inverse = np.empty((len(estimate.kept), 0))
        if solution is not None:
            inverse = invert_upper(solution.factor.upper)
        has_sigma = solution is not None and goodness.why_no_inference is None
        root_weight = math.sqrt(goodness.total_weight)
        unit = (
            goodness.sigma
            if has_sigma
            else (goodness.residual or goodness.uncentered) / root_weight or 1.0
        )
        huber_scale = state.method.details.get("scale")
        centred = encoder.slots.has_constant
        mean = products.sums[-1] / goodness.total_weight / encoder.origin.scales()[-1] * centred
        total = goodness.centered if centred else goodness.uncentered
        spread = total * math.sqrt(max(0, np.nan_to_num(goodness.explained(centered=centred))))
        bends = _bends(fit)
        sizes = np.sqrt(products.squares / goodness.total_weight)
        numeric = [name for name in state.design.request.predictor_columns if name in state.extents]
        return cls(
            fit.training.encoding(),
            scorer_of(estimate, inverse, huber_scale or unit),
            huber_scale or unit,
            has_sigma,
            has_sigma or bool(huber_scale),
            solution is not None,
            (mean, spread / root_weight if spread > 1e-7 * total else math.inf),
            bends,
            np.array([sizes[b.linear] * sizes[b.highest] or 1.0 for b in bends]),
            1.0 if goodness.n_obs <= MOST_VALUES else 0.9 * MOST_VALUES / goodness.n_obs,
            numeric if len(numeric) <= _MOST_RANGED_COLUMNS else [],
        )

    def run(self, fit: Fit, *, keep_rows: bool) -> ResidualSums:
        return fit.training.dataset.reduce(partial(self.summarize, keep_rows), self.merge)

    def figures(self, block: Block) -> RowFigures:
        return self._figures(block, self.encode(block))[0]

    def summarize(self, keep_rows: bool, block: Block) -> ResidualSums:
        rows = self.encode(block)
        figures, r = self._figures(block, rows)
        mean, spread = self.fitted_origin
        shifted = rows.columns[-1] - rows.origin.shift[-1]
        u, squares = (shifted - figures.residual - mean) / spread, r * r
        log_weights = np.zeros(len(r)) if rows.weights is None else np.log(rows.weights)
        scatter = np.array([np.ones(len(r)), u, u * u, log_weights, squares])
        left_out = r / figures.room
        return ResidualSums(
            *self._bend_sums(rows, u, r),
            spread=np.dot(scatter, scatter.T),
            powers=np.array([r.sum(), squares.sum(), squares @ r, squares @ squares]),
            press=float(np.nansum(left_out**2)),
            steps=float(np.square(np.diff(r)).sum()),
            ends=(*r[:1], *r[-1:]),
            isolated=int(np.count_nonzero(figures.leverage > 1 - LEVERAGE_SLACK)),
            sample=self._thinned(Sample(block, figures, self._drawn(figures.positions))),
            figures=[figures] * keep_rows,
        )

    def merge(self, left: ResidualSums, right: ResidualSums) -> ResidualSums:
        step = right.ends[0] - left.ends[-1] if left.ends and right.ends else 0.0
        ends = left.ends + right.ends
        return ResidualSums(
            left.bends + right.bends,
            left.bends_across + right.bends_across,
            left.spread + right.spread,
            left.powers + right.powers,
            left.press + right.press,
            left.steps + right.steps + step**2,
            ends[:1] + ends[-1:],
            left.isolated + right.isolated,
            self._thinned(left.sample + right.sample),
            left.figures + right.figures,
        )

    def _figures(self, block: Block, rows: Rows) -> tuple[RowFigures, Floats]:
        scaled, leverage = self.scorer.residuals_and_leverages(rows)
        residual = scaled * self.unit
        if rows.weights is not None:
            residual /= np.sqrt(rows.weights)
        undefined = np.broadcast_to(np.nan, len(rows))
        figures = RowFigures(
            block.position_array(),
            rows.columns[-1] - residual,
            residual,
            scaled if self.has_scale else undefined,
            np.minimum(leverage, 1) if self.has_leverage else undefined,
        )
        return figures, scaled

    def _bend_sums(self, rows: Rows, u: Floats, r: Floats) -> tuple[Floats, Floats]:
        size = 2 + len(self.bends)
        own, across = np.zeros((size, size + 1)), np.zeros((rows.width, size + 1))
        for span, head, tail in rows.tiles(2 + len(rows.columns) + size) if self.has_sigma else ():
            extra = np.empty((size + 1, head.shape[1]))
            np.square(u[span], out=extra[0])
            np.multiply(extra[0], u[span], out=extra[1])
            for row, bend, norm in zip(extra[2:], self.bends, self.bend_sizes, strict=False):
                np.multiply(head[bend.linear] / norm, head[bend.highest], out=row)
            extra[-1] = r[span]
            root = None if rows.weights is None else np.sqrt(rows.weights[span])
            if root is not None:
                extra[:-1] *= root
            own += np.dot(extra, extra.T)[:-1]
            if root is not None:
                extra[:-1] *= root
            extra[-1] *= r[span]
            across[: len(head)] += np.dot(head, extra.T)
            if tail is not None:
                across[len(head) :] += tail.T @ extra.T
        return own, across

    def _drawn(self, positions: Integers) -> np.ndarray:
        """By a hash of the position, so that the draw does not depend on the blocks."""
        mixed = (positions.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
        return (mixed >> np.uint64(11)) < np.uint64(self.sampling_rate * 2**53)

    def _thinned(self, sample: Sample) -> Sample:
        """Keep the random rows and the extremes. The result never shares the caller's arrays."""
        figures, keep = sample.figures, sample.random.copy()
        if not keep.all():
            size = np.abs(figures.standardized if self.has_sigma else figures.residual)
            for scores in (size, figures.leverage, figures.cooks_distance(1)):
                scores = np.nan_to_num(scores)
                keep[np.argpartition(scores, -min(_EXTREMES, len(keep)))[-_EXTREMES:]] = True
            for values in (figures.fitted, *map(sample.rows.numbers, self.ranged)):
                keep[[values.argmin(), values.argmax()]] = True
        return sample.take(np.flatnonzero(keep))


def _bends(fit: Fit) -> list[Bend]:
    """For each variable that enters on its own, the power that the formula stops short of."""
    found: dict[Node, dict[int, int]] = {}
    for column, slot in enumerate(fit.state.design.encoder.slots.dense, start=1):
        if len(slot.powers) == 1:
            variable, power = slot.powers[0]
            if isinstance(variable, BasisColumn):
                if variable.degree is None:
                    continue
                power, variable = variable.degree, variable.argument
            found.setdefault(variable, {})[power] = column
    return [
        Bend(variable, max(columns) + 1, columns[1], columns[max(columns)])
        for variable, columns in found.items()
        if len(columns) == max(columns) < MOST_DEGREE
    ][:_MOST_BENDS]
