"""The lasso and the elastic net, solved exactly by an active-set method.

Coordinate descent crawls on correlated columns and stops at a tolerance that depends on units.
Here each step solves for the columns in use, and the last leaves only rounding in the conditions
for a minimum.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import lapack

from fitline.numerics.factors import EPSILON, solve_upper
from fitline.numerics.ridge import Squares, Wide
from fitline.numerics.types import Floats, Integers
from fitline.text.errors import FitlineError

_FEWEST_ENTERING = 10
_FEWEST_REUSED = 48
_LEAST_PIVOT = 1e-11
# After this many full steps on the same columns, what is left is their conditioning.
_MOST_POLISHES = 8


def largest_alpha(squares: Squares, l1_ratio: float, *, positive: bool = False) -> float:
    """The least alpha at which every coefficient is zero."""
    pulls = squares.targets if positive else np.abs(squares.targets)
    return float(pulls.max(initial=0)) / (squares.weight * l1_ratio)


def elastic_path(
    squares: Squares, l1: Floats, l2: Floats, *, response: int = 0, positive: bool = False
) -> tuple[Floats, int]:
    """Minimise `|y - Xb|²/2 + l1 |b|₁ + l2 |b|²/2` for each pair, best given in falling order.

    Returns the coefficients, of shape (columns, pairs), and the number of steps taken.
    """
    search = _Search(squares, response, positive)
    path, reached = np.empty((squares.size, len(l1))), np.abs(search.target).max(initial=0)
    for index, (absolute, squared) in enumerate(zip(l1.tolist(), l2.tolist(), strict=True)):
        # Among many columns, a leap would let in far more than the rows can hold.
        while isinstance(squares, Wide) and (reached := reached / 2) > absolute > 0:
            search.settle(reached, squared)
        search.settle(absolute, squared)
        path[:, index], reached = search.coef, absolute
    return path, search.steps


class _Newton:
    """Solves among some columns, keeping the factor of those that the last call began with too."""

    def __init__(self, squares: Squares) -> None:
        self.squares, self.ridge = squares, 0.0
        self.columns: Integers = np.arange(0)
        self.upper = np.empty((0, 0))

    def solve(self, columns: Integers, ridge: float, right: Floats) -> Floats:
        squares = self.squares
        if isinstance(squares, Wide) and ridge and len(columns) > 2 * len(squares.matrix):
            chosen = squares.columns[columns]
            kernel = chosen.T @ chosen
            upper = _factor(kernel, ridge, kernel.diagonal().copy())
            return (right - chosen @ lapack.dpotrs(upper, right @ chosen)[0]) / ridge
        shared = min(len(columns), len(self.columns)) * (ridge == self.ridge)
        differ = (columns[:shared] != self.columns[:shared]).nonzero()[0]
        shared = int(differ[0]) if len(differ) else shared
        if shared == len(columns):
            upper = self.upper[:shared, :shared]
        elif shared < _FEWEST_REUSED:
            gram = squares.between(columns, columns)
            upper = _factor(gram, ridge, gram.diagonal().copy())
        else:
            new, upper = (
                squares.between(columns[shared:], columns),
                np.zeros((len(columns),) * 2, order="F"),
            )
            top = upper[:shared, :shared] = self.upper[:shared, :shared]
            side = upper[:shared, shared:] = solve_upper(top, new[:, :shared].T, transposed=True)
            corner = new[:, shared:]
            upper[shared:, shared:] = _factor(corner - side.T @ side, ridge, corner.diagonal())
        self.columns, self.ridge, self.upper = columns, ridge, upper
        return lapack.dpotrs(upper, right)[0]


def _factor(gram: Floats, ridge: float, sizes: Floats) -> Floats:
    """Overwrites `gram`. If it is singular, steps are long in the directions that are free."""
    diagonal = gram.diagonal() + ridge
    for damping in (0, _LEAST_PIVOT, 1e-8, 1e-4, 1):
        gram.flat[:: len(gram) + 1] = diagonal + damping * sizes
        upper, failed = lapack.dpotrf(gram.T, clean=False)
        if not failed and (damping or (upper.diagonal() ** 2 > _LEAST_PIVOT * sizes).all()):
            break
    return upper


class _Search:
    def __init__(self, squares: Squares, response: int, positive: bool) -> None:
        self.squares, self.positive, self.newton = squares, positive, _Newton(squares)
        self.target = squares.targets[:, response].copy()
        self.norms = np.sqrt(squares.squares[: squares.size])
        self.response_length = np.sqrt(squares.squares[squares.size + response])
        self.coef, self.pull, self.steps = np.zeros(squares.size), self.target, 0
        # The columns in use, in the order in which they entered.
        self.used: Integers = np.arange(0)

    def settle(self, l1: float, l2: float) -> None:
        blocked, polishes = False, 0
        for _ in range(1000 + 50 * len(self.coef)):
            coef, gradient = self.coef, self.pull - l2 * self.coef
            sizes, active = np.abs(coef), self.used
            terms = self.norms * (self.response_length + self.norms @ sizes) + l2 * sizes + l1
            noise = 16 * EPSILON * terms
            signs = np.sign(np.where(coef, coef, gradient))
            slope = gradient - l1 * signs
            excess = (gradient if self.positive else np.abs(gradient)) - l1 - noise
            excess[active] = 0
            entering = active[:0] if blocked else self._entering(excess, len(active), l2)
            if not (len(entering) or blocked) and (np.abs(slope[active]) <= noise[active]).all():
                return
            columns, step = self._direction(active, entering, signs, slope, l2)
            blocked = self._move(columns, step, signs[columns], l1, l2)
            polishes = 0 if blocked or len(columns) > len(active) else polishes + 1
            self.used, self.steps = columns[self.coef[columns] != 0], self.steps + 1
            if polishes > _MOST_POLISHES:
                return
        raise FitlineError(
            "The penalised fit did not converge, because the columns are nearly dependent and the "
            "penalty is tiny beside them. Use a larger alpha, or scale the columns."
        )

    def _entering(self, excess: Floats, used: int, l2: float) -> Integers:
        entering = (excess > 0).nonzero()[0]
        room = max(_FEWEST_ENTERING, used)
        if isinstance(self.squares, Wide) and not l2:
            room = max(1, min(room, (len(self.squares.matrix) - used) // 2))
        if len(entering) <= room:
            return entering
        return entering[np.argsort(-excess[entering] / self.norms[entering])[:room]]

    def _direction(
        self, active: Integers, entering: Integers, signs: Floats, slope: Floats, l2: float
    ) -> tuple[Integers, Floats]:
        """Newton's step, without any newcomer that it would move against its own gradient."""
        while len(columns := np.concatenate([active, entering])):
            step = self.newton.solve(columns, l2, slope[columns])
            agrees = step[len(active) :] * signs[entering] > 0
            if agrees.all():
                return columns, step
            entering = entering[agrees]
        return columns, np.zeros(0)

    def _move(self, columns: Integers, step: Floats, signs: Floats, l1: float, l2: float) -> bool:
        """Take as much of the step as changes no sign; return whether a zero stopped it."""
        start = self.coef[columns]
        crossing = (start + step) * signs < 0
        if not crossing.any():
            self._place(columns, start + step)
            return False
        shares = np.full(len(step), np.inf)
        shares[crossing] = -start[crossing] / step[crossing]
        first = shares.min()
        cautious = np.where(shares <= first, 0, start + first * step)
        self._place(columns, cautious)
        if crossing.sum() > 1:
            # Dropping them all at once usually does better, and saves a solve for each.
            before, pull = self._objective(l1, l2), self.pull
            self._place(columns, np.where(crossing, 0, start + step))
            if not self._objective(l1, l2) < before:
                self.coef[columns], self.pull = cautious, pull
        return True

    def _place(self, columns: Integers, values: Floats) -> None:
        self.coef[columns] = values
        self.pull = self.target - self.squares.times(self.coef)

    def _objective(self, l1: float, l2: float) -> float:
        coef = self.coef
        return float(coef @ (l2 * coef - self.target - self.pull) / 2 + l1 * np.abs(coef).sum())


def duality_gap(
    squares: Squares, coef: Floats, l1: float, l2: float, response: int, *, positive: bool
) -> float:
    """A bound on how far the objective is above its minimum; zero with no `l1`."""
    if not l1:
        return 0.0
    target, total = squares.targets[:, response], squares.squares[squares.size + response]
    gradient = target - squares.times(coef) - l2 * coef
    share = l1 / max(l1, (gradient if positive else np.abs(gradient)).max())
    left = total - coef @ (target + gradient)
    gap = (1 - share) ** 2 * left / 2 + l1 * np.abs(coef).sum() - share * coef @ gradient
    return max(float(gap), 0.0)
