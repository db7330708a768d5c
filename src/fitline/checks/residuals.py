"""The one pass over the rows that every per-row figure and every residual check shares."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from fitline.checks.series import Series
from fitline.data.blocks import Block, Kind, joined_blocks
from fitline.data.sources.base import Wanted
from fitline.design.formula.syntax import column_names
from fitline.model.fit import Fit
from fitline.numerics.draws import lots_of
from fitline.numerics.normality import MOST_VALUES
from fitline.numerics.rows import Rows
from fitline.numerics.sandwich import LEVERAGE_SLACK, Scorer
from fitline.numerics.types import Floats, Integers
from fitline.problem.next_powers import NextPower, added_sums, next_powers
from fitline.problem.projection import scorer_of

_EXTREMES = 20
_MOST_RANGED_COLUMNS = 5


class RowFigures(NamedTuple):
    """For each row used. `scaled` is the weighted residual over sigma or the method's scale."""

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
    """With r the scaled residuals, capped if the method caps them, and u the standardised fit.

    Attributes
    ----------
    added, added_across : as `added_sums` gives them.
    spread : cross-products of [1, u, u², log weight, r²].
    powers : the sums of r, r², r³ and r⁴.
    press : the sum of squared leave-one-out residuals, over the rows that have one.
    steps, ends : the sum of squared differences of successive r, and the first and last r.
    series : r by time, if there is a time column.
    isolated : how many rows have leverage 1.
    """

    added: Floats
    added_across: Floats
    spread: Floats
    powers: Floats
    press: float
    steps: float
    ends: tuple[float, ...]
    series: Series | None
    isolated: int
    sample: Sample
    figures: list[RowFigures]


@dataclass(frozen=True)
class ResidualPass:
    """Everything that the pass needs, small enough to send to a worker.

    `has_room` says that least squares could fit the same columns. `time` puts the residuals in
    order and `date` gives their seasons; either may be a column that the model does not use.
    """

    encode: Callable[[Block], Rows]
    centred_response: Callable[[Rows], Floats]
    response: Callable[[Block], Floats]
    scorer: Scorer
    unit: float
    has_sigma: bool
    has_scale: bool
    has_leverage: bool
    fitted_deviation: float
    next_powers: list[NextPower]
    sampling_rate: float
    ranged: list[str]
    has_room: bool
    resistance: Callable[[Floats], Floats] | None
    wanted: Wanted
    time: str | None
    date: str | None = None

    @classmethod
    def of(cls, fit: Fit) -> ResidualPass:
        state, solution, goodness = fit.state, fit.solution, fit.state.goodness
        has_sigma = solution.projection is not None and goodness.why_no_inference is None
        has_leverage = solution.projection is not None and fit.problem.knows_leverage
        scale = goodness.sigma if has_sigma else solution.residual_scale
        root_weight = math.sqrt(goodness.total_weight)
        unit = scale or (goodness.residual or goodness.uncentered) / root_weight or 1.0
        centred = state.design.spans_constant
        total = goodness.centered if centred else goodness.uncentered
        explained = goodness.explained(centered=centred)
        if goodness.within is not None:
            total, explained = goodness.within, goodness.within_r_squared
        # A resistant fit may leave more than the total, and any scale will do for u.
        spread = total * math.sqrt(abs(np.nan_to_num(explained)))
        weight = solution.row_columns.get("weight")
        numeric = [name for name in state.design.request.predictor_columns if name in state.extents]
        size = goodness.n_obs
        has_room = size > state.rank and not state.design.request.shrunk
        return cls(
            encode=fit.problem.encoding(leverage=True),
            centred_response=fit.problem.centring(),
            response=state.design.response,
            scorer=scorer_of(state.estimate, unit, solution.projection),
            unit=unit,
            has_sigma=has_sigma and has_leverage,
            has_scale=bool(scale),
            has_leverage=has_leverage,
            fitted_deviation=spread / root_weight if spread > 1e-7 * total else math.inf,
            next_powers=next_powers(fit.problem) if has_room else [],
            sampling_rate=1.0 if size <= MOST_VALUES else 0.9 * MOST_VALUES / size,
            ranged=numeric if len(numeric) <= _MOST_RANGED_COLUMNS else [],
            has_room=has_room,
            resistance=solution.resistance if weight is None else weight.of,
            wanted=state.cleaning.wanted,
            time=state.cleaning.time,
        )

    def with_dates(self, fit: Fit) -> ResidualPass:
        """The pass with the table's date, for the checks that follow time."""
        source = fit.study.source
        dropped = set(map(source.column, fit.study.options.drop))
        kinds = source.glimpse(self.wanted)[1]
        dates = [name for name in kinds if kinds[name] == Kind.DATE and name not in dropped]
        responses = column_names(fit.state.design.request.response)
        dates = [name for name in dates if name not in responses]
        if not dates:
            return self
        date = min(dates, key=lambda name: (name != self.time, name not in self.wanted))
        time = self.time or (date if len(dates) == 1 else None)
        return replace(self, wanted={date: Kind.DATE, **self.wanted}, time=time, date=date)

    def run(self, fit: Fit, *, keep_rows: bool) -> ResidualSums:
        dataset = fit.problem.dataset
        if extra := self.wanted.keys() - dataset.cleaning.wanted:
            optional = dataset.cleaning.optional | extra
            cleaning = replace(dataset.cleaning, wanted=self.wanted, optional=optional)
            dataset = replace(dataset, cleaning=cleaning)
        return dataset.reduce(partial(self.summarize, keep_rows), self.merge)

    def capped(self, scaled: Floats) -> Floats:
        """The residuals as a resistant method counts them: its outliers would hide all else."""
        return scaled if self.resistance is None else scaled * self.resistance(scaled)

    def figures(self, block: Block) -> RowFigures:
        return self._figures(block, self.encode(block))[0]

    def summarize(self, keep_rows: bool, block: Block) -> ResidualSums:
        rows = self.encode(block)
        figures, scaled = self._figures(block, rows)
        r = self.capped(scaled)
        u, squares = (self.centred_response(rows) - figures.residual) / self.fitted_deviation, r * r
        added = (np.zeros(0), np.zeros(0))
        if self.has_room:
            added = added_sums(self.next_powers, rows, u, r)
        log_weights = np.zeros(len(r)) if rows.weights is None else np.log(rows.weights)
        scatter = np.array([np.ones(len(r)), u, u * u, log_weights, squares])
        left_out = scaled / figures.room
        return ResidualSums(
            *added,
            spread=np.dot(scatter, scatter.T),
            powers=np.array([r.sum(), squares.sum(), squares @ r, squares @ squares]),
            press=float(np.nansum(left_out**2)),
            steps=float(np.square(np.diff(r)).sum()),
            ends=(*r[:1], *r[-1:]),
            series=None if self.time is None else Series.of(block.times(self.time), r),
            isolated=int(np.count_nonzero(figures.leverage > 1 - LEVERAGE_SLACK)),
            sample=self._thinned(
                Sample(block, figures, lots_of(figures.positions) < self.sampling_rate)
            ),
            figures=[figures] if keep_rows else [],
        )

    def merge(self, left: ResidualSums, right: ResidualSums) -> ResidualSums:
        step = right.ends[0] - left.ends[-1] if left.ends and right.ends else 0.0
        ends = left.ends + right.ends
        return ResidualSums(
            left.added + right.added,
            left.added_across + right.added_across,
            left.spread + right.spread,
            left.powers + right.powers,
            left.press + right.press,
            left.steps + right.steps + step**2,
            ends[:1] + ends[-1:],
            left.series and right.series and left.series + right.series,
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
            self.response(block) - residual,
            residual,
            scaled if self.has_scale else undefined,
            np.minimum(leverage, 1) if self.has_leverage else undefined,
        )
        return figures, scaled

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
