"""Running gradient descent: its settings, their defaults, when it stops and what it may claim."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import ROUND_DOWN, Context
from functools import cached_property, partial
from numbers import Real
from typing import Any

import numpy as np

from fitline.numerics.parallel import single_threaded_blas
from fitline.numerics.types import Floats
from fitline.problem.landscape import Landscape, Regression
from fitline.teaching.printing import figure
from fitline.teaching.steps import Epochs, batch_descent, mini_batch_descent, stochastic_descent
from fitline.text.arguments import check_whole, choose, refuse
from fitline.text.errors import FitlineError
from fitline.text.wording import count

_MOST_HISTORY_CELLS = 50_000_000
_MOST_HELD_CELLS = 2**25
_DEFAULT_ROW_VISITS = 20_000_000
_BLOWN_UP = 1e4


@dataclass(frozen=True)
class Settings:
    """See `gradient_descent` for the meaning of each. None stands for a default."""

    mode: str
    learning_rate: float | None
    batch_size: int | None
    max_iter: int | None
    tol: float
    scale: str
    seed: int

    @classmethod
    def of(
        cls,
        *,
        mode: Any,
        learning_rate: Any,
        batch_size: Any,
        max_iter: Any,
        tol: Any,
        scale: Any,
        seed: Any,
    ) -> Settings:
        if batch_size is not None:
            batch_size = check_whole("batch_size", batch_size, 1, 10**9)
        if mode is None:
            mode = "batch" if batch_size is None else "mini-batch"
        mode = choose("mode", mode, ("batch", "mini_batch", "stochastic")).replace("_", "-")
        if batch_size is not None and mode != "mini-batch":
            raise FitlineError(f"batch_size only applies to mini-batch descent, not to {mode}.")
        if learning_rate is not None and not (
            isinstance(learning_rate, Real) and 0 < float(learning_rate) < math.inf
        ):
            refuse("learning_rate", "a number above 0", learning_rate)
        if tol is None:
            tol = 1e-11 if mode == "batch" else 1e-3
        if not (isinstance(tol, Real) and 0 <= float(tol) < 1):
            refuse("tol", "a number from 0 to below 1", tol)
        if isinstance(scale, bool | np.bool_):
            scale = "standard" if scale else "none"
        return cls(
            mode=mode,
            learning_rate=None if learning_rate is None else float(learning_rate),
            batch_size=batch_size,
            max_iter=None if max_iter is None else check_whole("max_iter", max_iter, 1, 10**7),
            tol=float(tol),
            scale=choose("scale", scale, ("standard", "none")),
            seed=check_whole("seed", seed, 0, 2**32 - 1),
        )


@dataclass(frozen=True)
class Trajectory:
    """`path` and `gaps` begin with the starting point and have one more entry for each epoch."""

    land: Landscape
    path: Floats
    gaps: Floats
    rate: float
    decay: float
    batch_size: int
    converged: bool
    diverged: bool

    @property
    def epochs(self) -> int:
        return len(self.gaps) - 1


def descend(regression: Regression, settings: Settings) -> tuple[Trajectory, str | None]:
    """Return the run, with a warning if it stopped short. Divergence is refused."""
    with single_threaded_blas, np.errstate(all="ignore"):
        descent = _Descent(regression, settings)
        run = descent.run(settings.learning_rate)
        if run.diverged:
            raise FitlineError(
                f"Gradient descent diverges at a learning rate of {run.rate:g}: each step "
                f"overshoots, so the loss never settles. {descent.remedy()}"
            )
        return run, None if run.converged else descent.shortfall(run)


class _Descent:
    def __init__(self, regression: Regression, settings: Settings) -> None:
        self.regression, self.settings = regression, settings
        self.land = Landscape.of(regression, scaled=settings.scale == "standard")
        self.batch_size = _batch_size(settings, regression.row_count)
        self.max_iter = _max_iter(settings, regression.row_count, len(self.land.start))

    def run(self, rate: float | None) -> Trajectory:
        land, rate = self.land, rate or self.safe_rate
        path, gaps = np.empty((self.max_iter + 1, len(land.start))), np.empty(self.max_iter + 1)
        path[0], gaps[0] = land.start, land.gaps(land.start)
        first_gap = max(gaps[0], 1)
        for epoch, theta in enumerate(self._epochs(rate), start=1):
            path[epoch], gaps[epoch] = theta, land.gaps(theta)
            converged = gaps[epoch] <= self.settings.tol
            diverged = not gaps[epoch] < _BLOWN_UP * first_gap  # NaN too.
            if converged or diverged or epoch == self.max_iter:
                break
        if not (converged or diverged):
            # Too few epochs may have passed for a rate that is too large to blow up.
            if self.settings.mode == "batch":
                diverged = rate * land.extreme_eigenvalues[1] >= 1 - 1e-12
            else:
                diverged = gaps[epoch] > 2 * first_gap and rate > self.safe_rate
        return Trajectory(
            land=land,
            path=path[: epoch + 1].copy(),
            gaps=gaps[: epoch + 1].copy(),
            rate=rate,
            decay=self._decay(rate),
            batch_size=self.batch_size,
            converged=bool(converged),
            diverged=bool(diverged),
        )

    def _epochs(self, rate: float) -> Epochs:
        land, decay = self.land, self._decay(rate)
        if self.settings.mode == "batch":
            return batch_descent(land.gram, land.target @ land.factor, land.start, rate)
        rates = (rate / (1 + decay * step) for step in itertools.count())
        rng = np.random.default_rng(self.settings.seed)
        if self.batch_size == 1:
            return stochastic_descent(self._blocks, land.start, rates, rng)
        return mini_batch_descent(self._blocks, land.start, rates, self.batch_size, rng)

    def _decay(self, rate: float) -> float:
        """A falling rate lets the noise of sampling die away. Batch descent has no such noise."""
        if self.settings.mode == "batch":
            return 0.0
        least, greatest = self.land.extreme_eigenvalues
        return min(rate, 0.5 / greatest) * max(least, greatest / 1000)

    def _blocks(self) -> Iterable[tuple[Floats, Floats]]:
        """All rows as one block where they fit in memory, and otherwise read again."""
        fits = self.regression.row_count * len(self.land.start) <= _MOST_HELD_CELLS
        tables = [self._held] if fits else self._read()
        return ((table[:, :-1], table[:, -1]) for table in tables)

    def _read(self) -> Iterable[Floats]:
        mean_weight = self.regression.total_weight / self.regression.row_count
        return self.regression.map_rows(partial(self.land.table, mean_weight=mean_weight))

    @cached_property
    def _held(self) -> Floats:
        # Filled in place, since joining the blocks would hold every row twice.
        whole, filled = np.empty((self.regression.row_count, len(self.land.start) + 1)), 0
        for table in self._read():
            whole[filled : filled + len(table)] = table
            filled += len(table)
        return whole

    @cached_property
    def safe_rate(self) -> float:
        """Half the rate at which the steepest direction would diverge, as a round number."""
        least, greatest = self.land.extreme_eigenvalues
        if self.settings.mode != "batch":
            # One unusual row makes its batch steeper than the whole.
            squared_norms = (np.einsum("ij,ij->i", X, X) for X, _ in self._blocks())
            greatest += max(each.max(initial=0) for each in squared_norms) / self.batch_size
        # In a round bowl that rate would arrive in one step, and leave no path to look at.
        rate = 0.5 / max(greatest, 2 * least) * (1 + 1e-9)
        return float(Context(2, ROUND_DOWN).create_decimal(rate))

    def remedy(self) -> str:
        """Name a rate only after trying it."""
        rate, trial = self.safe_rate, self.run(None)
        use = f"Use learning_rate={rate:g} (--learning-rate {rate:g})"
        if trial.converged:
            return f"{use}, which converges in {count(trial.epochs, 'epoch')}."
        if self.settings.max_iter is not None:
            trial = _Descent(self.regression, replace(self.settings, max_iter=None)).run(None)
            if trial.converged:
                return f"{use} with max_iter={trial.epochs}, which converges."
        stable = f"rate of {rate:g} is stable, but too slow to arrive in {trial.epochs:,} epochs."
        if self.settings.scale == "none":
            scaled = _Descent(self.regression, replace(self.settings, scale="standard"))
            return (
                f'Scale the columns with scale="standard" (--scale standard). {scaled.remedy()} '
                f"Unscaled, a {stable}"
            )
        return f"A {stable}"

    def shortfall(self, run: Trajectory) -> str:
        least, greatest = self.land.extreme_eigenvalues
        if self.settings.scale == "none" and greatest > 1000 * least:
            advice = 'Unscaled columns make the loss a long, narrow valley: use scale="standard".'
        elif self.settings.learning_rate is not None and run.rate < self.safe_rate / 2:
            advice = f"Raise max_iter, or raise learning_rate towards {self.safe_rate:g}."
        elif greatest > 1000 * least:
            advice = (
                "Columns that nearly repeat each other make the loss a long, narrow valley: raise "
                "max_iter, drop such a column, or write powers with poly()."
            )
        else:
            advice = "Raise max_iter or tol."
        return (
            f"Gradient descent did not converge in {count(run.epochs, 'epoch')}: its gap from the "
            f"exact fit is {figure(run.gaps[-1], 3)}, and tol is {self.settings.tol:g}. {advice}"
        )


def _batch_size(settings: Settings, rows: int) -> int:
    if settings.mode == "batch":
        return rows
    if settings.mode == "stochastic":
        return 1
    # Small tables still get several batches, and large ones a few thousand at most.
    usual = min(math.ceil(rows / 4), max(32, min(rows // 1000, 1024)))
    return min(settings.batch_size or usual, rows)


def _max_iter(settings: Settings, rows: int, width: int) -> int:
    most = _MOST_HISTORY_CELLS // width
    if settings.max_iter is not None:
        if settings.max_iter > most:
            refuse(
                "max_iter", f"at most {most:,}, to keep this history in memory", settings.max_iter
            )
        return settings.max_iter
    if settings.mode == "batch":
        return min(200_000, most // 4)
    return min(max(_DEFAULT_ROW_VISITS // rows, 30), 10_000, most // 4)
