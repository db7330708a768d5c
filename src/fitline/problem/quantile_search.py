"""Quantile regression in passes: a sample gives a pilot fit, and only the rows near it are kept."""

from __future__ import annotations

import math
import operator
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from fitline.numerics.band import Band, Run, misplaced
from fitline.numerics.factors import inverse_norm, invert_upper
from fitline.numerics.merging import Merge, by_place
from fitline.numerics.parallel import single_threaded_blas
from fitline.numerics.pinball import Program, Vertex, pinball
from fitline.numerics.rows import Rows, Tile
from fitline.numerics.simplex import optimal_vertices
from fitline.numerics.solver import Solved
from fitline.numerics.types import Floats, Integers
from fitline.numerics.variance import QuadraticForm
from fitline.problem.base import Problem

_FEWEST_SAMPLED = 1500
# The band reaches this many standard errors of the pilot to each side.
_REACH = 4
# Past this squared condition number, the columns are made orthonormal first.
_WORST_CONDITION = 1e9
_MOST_DENSE_COLUMNS = 40
_MOST_GUARDS = 12


class Optimum(NamedTuple):
    """Coefficients of the chosen columns as the rows hold them, with a bound on their rounding."""

    coef: Floats
    error: Floats
    is_unique: bool


def quantile_fits(
    problem: Problem, solved: Solved, taus: Sequence[float], penalties: Floats | None = None
) -> list[Optimum]:
    """The exact fit of each of some nearby quantiles, on the predictors that least squares kept.

    With `penalties`, it is on all the predictors, and the loss gains `penalties @ abs(coef)`.
    Of many optima, the same one is chosen whatever the order and the blocks of the rows.
    """
    with single_threaded_blas:
        search = _Search(problem, solved, penalties)
        if not len(search.tilt):
            return [Optimum(np.zeros(0), np.zeros(0), is_unique=True) for _ in taus]
        return [search.optimum(vertices) for vertices in search.vertices(taus)]


@dataclass(frozen=True)
class _Reader:
    """Makes `Run`s of rows. `turn` takes the program's coefficients to those of `columns`."""

    columns: Integers
    response: int
    leverage: QuadraticForm
    turn: Floats | None

    def runs(self, rows: Rows) -> Iterator[tuple[Run, Floats]]:
        """Each with its rows' weights. The jitter is the same in every pass over a block."""
        seed = zlib.crc32(np.ascontiguousarray(rows.columns[-1][:64]).tobytes())
        jitter = np.random.default_rng([seed, len(rows)]).random(len(rows)) - 0.5
        weights = np.ones(len(rows)) if rows.weights is None else rows.weights
        lengths = np.sqrt(np.maximum(self.leverage.of_rows(rows.weighted(None)), 0)) * weights
        for tile in rows.tiles(4 * len(rows.origin.shift), by_columns=True):
            program = Program(
                self._matrix(tile), tile.head[self.response].copy(), jitter[tile.span]
            )
            if rows.weights is not None:
                program = program.weighted(weights[tile.span])
            yield Run(program, lengths[tile.span]), weights[tile.span]

    def _matrix(self, tile: Tile) -> Any:
        if tile.tail is None or len(self.columns) <= _MOST_DENSE_COLUMNS:
            matrix = tile.dense()[self.columns].T
        else:
            both = [sparse.csr_array(tile.head.T), sparse.csr_array(tile.tail)]
            matrix = sparse.hstack(both, format="csr")[:, self.columns]
        return matrix if self.turn is None else matrix @ self.turn


class _Search:
    def __init__(self, problem: Problem, solved: Solved, penalties: Floats | None) -> None:
        self._problem, layout = problem, problem.layout
        upper, kept = solved.factor.upper, solved.factor.kept
        inverse = invert_upper(upper)
        root = np.zeros((len(problem.moments.matrix()), len(kept)))
        root[layout.predictors[kept]] = inverse
        # The lowest fit on average, with a lean to settle what that leaves open. Orthonormal
        # coordinates do not depend on the columns' origins or units.
        lean = np.append(1, 1e-3 * np.random.default_rng(0).random(len(kept)))[:-1]
        columns, turn, self._fixed = layout.predictors[kept], None, []
        self.tilt, self._least_squares = lean @ upper, solved.coef.high[:, 0]
        if penalties is not None:
            columns, self._least_squares = layout.predictors, np.zeros(len(penalties))
            self.tilt = lean @ solved.factor.projected[:, : len(columns)]
            self._fixed = [_penalty_rows(penalties)]
        elif inverse_norm(upper) > _WORST_CONDITION:
            turn, self.tilt, self._least_squares = inverse, lean, upper @ self._least_squares
        self._reader = _Reader(columns, int(layout.responses[0]), QuadraticForm(root), turn)
        self._rank, self._count = max(len(kept), 1), problem.moments.count
        self._sampled = max(_FEWEST_SAMPLED, math.sqrt(self._rank) * self._count ** (2 / 3))

    def vertices(self, taus: Sequence[float]) -> list[list[Vertex]]:
        """For each quantile, as `optimal_vertices` gives them. All share one band."""
        if self._count <= 4 * self._sampled:
            whole = Program.stacked(self._reduce(lambda run, _: [run.program]) + self._fixed)
            return [self._solve(whole, tau) for tau in taus]
        sample, counts = self._sample()
        small = Program.stacked([sample.program.weighted(counts), *self._fixed])
        pilot, reach, guards = self._solve(small, taus[0])[0], self._reach(taus), list[Vertex]()
        while True:
            band = Band.around(pilot, sample, counts, reach, guards)
            program = self._gather(band)
            found = [self._solve(program, tau, pilot.coef) for tau in taus]
            tried = [vertex for vertices in found for vertex in vertices]
            wrong = self._reduce(partial(_count_misplaced, band, tried))
            if not wrong.any():
                return found
            if wrong.max() <= 2 * reach and len(guards) < _MOST_GUARDS:
                guards += compress(tried, wrong)
            else:
                # Quantiles to either side follow the residuals' spread, where that is uneven.
                reach *= 1.5
                tau, apart = taus[0], reach / self._count
                sides = max(tau - apart, tau / 100), min(tau + apart, 1 - (1 - tau) / 100)
                guards = [self._solve(small, side)[0] for side in sides]

    def optimum(self, vertices: list[Vertex]) -> Optimum:
        (coef, _, error), turn = vertices[0], self._reader.turn
        coef = np.where(np.abs(coef) <= error / 4, 0, coef)
        if turn is not None:
            coef, error = turn @ coef, np.abs(turn) @ error
        return Optimum(coef, error, is_unique=len(vertices) == 1)

    def _solve(self, program: Program, tau: float, start: Floats | None = None) -> list[Vertex]:
        if start is None:
            # An outlier can leave least squares further off than no fit at all.
            starts = (self._least_squares, 0 * self._least_squares)
            start = min(starts, key=lambda b: pinball(program.y - program.X @ b, tau).sum())
        return optimal_vertices(program, tau, start, self.tilt)

    def _reach(self, taus: Sequence[float]) -> float:
        """In rows, to each side of the pilot, which is of the first quantile."""
        share, tau = self._rank / self._sampled, taus[0]
        apart = max(abs(other - tau) for other in taus)
        return (_REACH * (math.sqrt(tau * (1 - tau) * share) + share) + apart) * self._count

    def _reduce(self, summarize: Callable[[Run, Floats], Any], merge: Merge = operator.add) -> Any:
        reader = self._reader

        def of_block(rows: Rows) -> list[Any]:
            parts = [summarize(*run) for run in reader.runs(rows)] if len(rows) else []
            return [reduce(merge, parts)] if parts else []

        def merged(left: list[Any], right: list[Any]) -> list[Any]:
            return [merge(left[0], right[0])] if left and right else left or right

        return self._problem.reduce(of_block, merged)[0]

    def _sample(self) -> tuple[Run, Floats]:
        """With how many rows each stands for. Heavy rows and rare levels are drawn more often."""
        by_length = self._sampled / math.sqrt(self._problem.total_weight * self._rank)
        drawn = self._reduce(partial(_drawn, by_length, self._sampled / self._rank / 2))
        programs, lengths, counts = zip(*drawn, strict=True)
        return Run(Program.stacked(programs), np.concatenate(lengths)), np.concatenate(counts)

    def _gather(self, band: Band) -> Program:
        """The rows in the band, and the two sums of the others."""
        kept, sums = self._reduce(partial(_split, band), by_place(operator.add))
        summed = Program(sums[:, :-2], sums[:, -2], sums[:, -1])
        return Program.stacked([*kept, summed, *self._fixed])


def _penalty_rows(penalties: Floats) -> Program:
    """At any quantile, the losses of r and of -r add up to |r|."""
    rows = np.diag(penalties)[penalties > 0]
    jitter = np.random.default_rng(0).random(2 * len(rows)) - 0.5
    return Program(np.vstack([rows, -rows]), np.zeros(len(jitter)), jitter)


def _drawn(
    by_length: float, by_leverage: float, run: Run, weights: Floats
) -> list[tuple[Program, Floats, Floats]]:
    weights = np.maximum(weights, 1e-300)
    chances = run.lengths * np.maximum(by_length, by_leverage * run.lengths / weights)
    # The jitter's later digits are as random as its first, and independent of them.
    rows = np.flatnonzero(run.program.jitter / weights * 2**16 % 1 < chances)
    return [(run.program.take(rows), run.lengths[rows], 1 / np.minimum(chances[rows], 1))]


def _split(band: Band, run: Run, _: Floats) -> tuple[list[Program], Floats]:
    below, above = band.outside(run)
    return [run.program.take(np.flatnonzero(~(below | above)))], run.program.sums([below, above])


def _count_misplaced(band: Band, vertices: list[Vertex], run: Run, _: Floats) -> Integers:
    sides = band.outside(run)
    return np.array([np.count_nonzero(misplaced(run.program, v, *sides)) for v in vertices])
