"""Running gradient descent: its settings, their defaults, when it stops and what it may claim."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import ROUND_DOWN, Context
from functools import cached_property, partial
from numbers import Real
from typing import Any

import numpy as np

from fitline.blocks import Floats
from fitline.errors import FitlineError
from fitline.model.options import check_whole, choose, refuse
from fitline.numerics.parallel import single_threaded_blas
from fitline.teaching.landscape import Landscape, Regression
from fitline.teaching.printing import figure
from fitline.teaching.steps import batch_epochs, rate_decay, shuffled_epochs
from fitline.wording import count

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
            mode,
            None if learning_rate is None else float(learning_rate),
            batch_size,
            None if max_iter is None else check_whole("max_iter", max_iter, 1, 10**7),
            float(tol),
            choose("scale", scale, ("standard", "none")),
            check_whole("seed", seed, 0, 2**32 - 1),
        )


@dataclass(frozen=True)
class Run:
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


def descend(regression: Regression, settings: Settings) -> tuple[Run, str | None]:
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
        rows, width = regression.row_count, len(self.land.start)
        # Small tables still get several batches, and large ones a few thousand at most.
        usual = min(-(-rows // 4), max(32, min(rows // 1000, 1024)))
        sizes = {"batch": rows, "mini-batch": settings.batch_size or usual, "stochastic": 1}
        self.batch_size, self.exact_steps = (
            min(rows, sizes[settings.mode]),
            settings.mode == "batch",
        )
        most = _MOST_HISTORY_CELLS // width
        ample = 200_000 if self.exact_steps else min(max(_DEFAULT_ROW_VISITS // rows, 30), 10_000)
        self.max_iter = settings.max_iter or min(ample, most // 4)
        if self.max_iter > most:
            refuse("max_iter", f"at most {most:,}, to keep this history in memory", self.max_iter)

    def tables(self) -> Iterable[Floats]:
        """All rows as one table where they fit in memory, and otherwise block by block."""
        if self.regression.row_count * len(self.land.start) > _MOST_HELD_CELLS:
            return self._read()
        return self._held

    def _read(self) -> Iterable[Floats]:
        mean_weight = self.regression.total_weight / self.regression.row_count
        return self.regression.map_rows(partial(self.land.table, mean_weight=mean_weight))

    @cached_property
    def _held(self) -> list[Floats]:
        whole, filled = np.empty((self.regression.row_count, len(self.land.start) + 1)), 0
        for table in self._read():
            whole[filled : filled + len(table)] = table
            filled += len(table)
        return [whole]

    @cached_property
    def safe_rate(self) -> float:
        """Half the rate at which the steepest direction would diverge, as a round number."""
        least, greatest = self.land.curvatures
        if not self.exact_steps:
            # One unusual row makes its batch steeper than the whole.
            lengths = (np.einsum("ij,ij->i", t[:, :-1], t[:, :-1]) for t in self.tables())
            greatest += max(squares.max(initial=0) for squares in lengths) / self.batch_size
        # In a round bowl that rate would arrive in one step, and leave no path to look at.
        rate = 0.5 / max(greatest, 2 * least) * (1 + 1e-9)
        return float(Context(2, ROUND_DOWN).create_decimal(rate))

    def run(self, rate: float | None) -> Run:
        land, tol, rate = self.land, self.settings.tol, rate or self.safe_rate
        paths, gaps, taken = [land.start[None]], [land.gaps(land.start[None])], 0
        if self.exact_steps:
            epochs, decay = batch_epochs(land, rate), 0.0
        else:
            epochs = shuffled_epochs(land, self.tables, rate, self.batch_size, self.settings.seed)
            decay = rate_decay(land, rate)
        worst = max(gaps[0][0], 1)
        converged, diverged = False, False
        while not (converged or diverged or taken == self.max_iter):
            path = next(epochs)[: self.max_iter - taken]
            found = land.gaps(path)
            ends = np.flatnonzero((found <= tol) | ~(found < _BLOWN_UP * worst))
            if len(ends):
                path, found = path[: ends[0] + 1], found[: ends[0] + 1]
                converged = bool(found[-1] <= tol)
                diverged = not converged
            paths.append(path)
            gaps.append(found)
            taken += len(path)
        if not (converged or diverged):
            # Too few epochs may have passed for a rate that is too large to blow up.
            unstable = rate * land.curvatures[1] >= 1 - 1e-12
            diverged = (
                unstable if self.exact_steps else gaps[-1][-1] > 2 * worst and rate > self.safe_rate
            )
        whole = np.concatenate(paths), np.concatenate(gaps)
        return Run(land, *whole, rate, decay, self.batch_size, converged, bool(diverged))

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

    def shortfall(self, run: Run) -> str:
        least, greatest = self.land.curvatures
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
