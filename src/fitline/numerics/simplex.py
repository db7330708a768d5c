"""The exact optimum of a quantile regression, by Barrodale and Roberts's simplex.

A vertex passes through the rows of a basis. An edge lets one of them go, above or below, and is
followed past other rows for as long as the loss falls.
"""

from __future__ import annotations

import numpy as np

from fitline.numerics.interior_point import nearness
from fitline.numerics.pinball import ROUNDING, Program, Vertex
from fitline.numerics.types import Floats, Integers
from fitline.text.errors import FitlineError

_PIVOTS_PER_INVERSE = 25
_MOST_SLACK = 1e5
_UNSETTLED = (
    "Quantile regression could not reach its optimum: the columns are too nearly dependent, or "
    "the values or weights differ too much in size. Use fewer terms, or correct the extreme rows."
)


def optimal_vertices(program: Program, tau: float, start: Floats, tilt: Floats) -> list[Vertex]:
    """The optimum with the least `tilt @ coef` and, if that is another, the one with the most."""
    simplex = _Simplex(program, tau, nearness(program, tau, start))
    lowest, highest = simplex.descend(tilt), simplex.descend(-tilt)
    is_same = np.abs(highest.coef - lowest.coef) <= lowest.error + highest.error
    return [lowest] if is_same.all() else [lowest, highest]


class _Simplex:
    def __init__(self, program: Program, tau: float, scores: Floats) -> None:
        self._program, self._tau = program, tau
        self._masses = np.ones(len(program)) @ program.magnitudes
        self._basis = _independent_rows(program, scores, self._masses)
        self._slack = ROUNDING
        self._invert()

    def descend(self, tilt: Floats) -> Vertex:
        """Pivot until no edge lowers the loss, and no level edge lowers `tilt @ coef`."""
        visited = set[int]()
        while self._slack < _MOST_SLACK * ROUNDING:
            vertex = self._vertex()
            residuals, _ = self._program.residuals(vertex)
            edge = self._best_edge(residuals, tilt)
            if edge is None:
                return vertex
            self._pivot(residuals, *edge)
            basis = hash(np.sort(self._basis).tobytes())
            if basis in visited:
                # Only rounding leads in a circle, so more of it must count as a tie.
                self._slack *= 4
                visited.clear()
            visited.add(basis)
        raise FitlineError(_UNSETTLED)

    def _invert(self) -> None:
        self._rows, self._updates = self._program.dense(self._basis), 0
        # Rows of like size, or the heaviest would take every pivot.
        sizes = (np.abs(self._rows) / self._masses).max(axis=1)
        try:
            self._inverse = np.linalg.inv(self._rows / sizes[:, None]) / sizes
        except np.linalg.LinAlgError:
            raise FitlineError(_UNSETTLED) from None

    def _through(self, values: Floats) -> tuple[Floats, Floats]:
        """The coefficients that give the basis these values, and a bound on their rounding."""
        coef = self._inverse @ values
        coef += self._inverse @ (values - self._rows @ coef)
        sizes = np.abs(self._inverse) @ (np.abs(self._rows) @ np.abs(coef))
        # Where the inverse should hold a zero, it may hold rounding.
        sizes += 1e-9 * (sizes @ self._masses) / self._masses
        return coef, self._slack * sizes

    def _vertex(self) -> Vertex:
        coef, error = self._through(self._program.y[self._basis])
        return Vertex(coef, self._inverse @ self._program.jitter[self._basis], error)

    def _best_edge(self, residuals: Floats, tilt: Floats) -> tuple[int, float, float] | None:
        """The place in the basis to leave, the way the fit moves there, and how fast loss falls."""
        signs = self._tau - (residuals < 0)
        signs[self._basis] = 0
        pulls = (signs @ self._program.X) @ self._inverse
        lengths = self._masses @ np.abs(self._inverse)
        falls = np.array([pulls - (1 - self._tau), -pulls - self._tau])
        rounding = self._slack * lengths
        gains = np.where(falls > rounding, falls, 0)
        if not gains.any():
            leans = np.outer([-1, 1], tilt @ self._inverse)
            gains = np.where((falls >= -rounding) & (leans > 0), leans, 0)
        if not gains.any():
            return None
        down, place = divmod(int((gains / lengths).argmax()), len(lengths))
        return place, -1.0 if down else 1.0, float(falls[down, place] - rounding[place])

    def _pivot(self, residuals: Floats, place: int, way: float, fall: float) -> None:
        values = np.zeros(len(self._basis))
        values[place] = way
        direction, error = self._through(values)
        rates = self._program.X @ direction
        rates[np.abs(rates) <= self._program.magnitudes @ error] = 0
        rates[self._basis] = 0
        entering = _last_crossed(residuals, rates, fall)
        self._basis[place], self._updates = entering, self._updates + 1
        if self._updates >= min(_PIVOTS_PER_INVERSE, len(self._basis) // 10):
            self._invert()
            return
        self._rows[place] = self._program.dense(self._basis[[place]])[0]
        shares = self._rows[place] @ self._inverse
        column = self._inverse[:, place] / shares[place]
        self._inverse -= np.outer(column, shares)
        self._inverse[:, place] = column


def _last_crossed(residuals: Floats, rates: Floats, fall: float) -> int:
    """The row at which the loss stops falling: each that is crossed slows it by its own rate."""
    with np.errstate(over="ignore"):
        speeds = rates / residuals
    ahead = np.flatnonzero(speeds > 0)
    if not len(ahead):
        raise FitlineError(_UNSETTLED)
    times, size = -speeds[ahead], 64
    while True:
        first = np.argpartition(times, min(size, len(ahead)) - 1)[:size]
        rows = ahead[first[np.argsort(times[first])]]
        stop = int(np.searchsorted(np.cumsum(np.abs(rates[rows])), fall))
        if stop < len(rows) or size >= len(ahead):
            return int(rows[min(stop, len(rows) - 1)])
        size *= 16


def _independent_rows(program: Program, scores: Floats, masses: Floats) -> Integers:
    """A basis: in order of their scores, the rows that earlier ones do not span."""
    size, order = len(masses), np.argsort(-scores)
    chosen, spanned = list[int](), np.zeros((size, size))
    # A row that adds little would make a basis that is hard to invert, so it is a last resort.
    for least in (1e-5, 1e-13):
        for start in range(0, len(order), 256):
            batch = order[start : start + 256]
            rows = program.dense(batch) / masses
            rows /= np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-300)
            rows -= rows @ spanned[: len(chosen)].T @ spanned[: len(chosen)]
            while len(new := np.flatnonzero(np.einsum("ij,ij->i", rows, rows) > least**2)):
                row = rows[new[0]] - spanned @ rows[new[0]] @ spanned
                spanned[len(chosen)] = row = row / np.linalg.norm(row)
                chosen.append(batch[new[0]])
                if len(chosen) == size:
                    return np.array(chosen)
                batch, rows = batch[new[1:]], rows[new[1:]]
                rows -= np.outer(rows @ row, row)
    raise FitlineError(_UNSETTLED)
