"""`gradient_descent`: walk downhill on the mean squared error, and keep the whole path."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from fitline.model.model import Model
from fitline.numerics.types import Floats
from fitline.problem.landscape import Landscape
from fitline.teaching.inputs import exact_fit, notes_of, regression_of, response_of, study_of
from fitline.teaching.printing import aligned, comparison, elided, figure
from fitline.teaching.running import Settings, descend
from fitline.text.display import Code, Heading, Paragraph, Section, Table
from fitline.text.errors import FitlineError, Note, warn_about
from fitline.text.result import Result
from fitline.text.wording import count

_MOST_PATH_COLUMNS = 4


@dataclass(frozen=True, eq=False, repr=False)
class GradientDescent(Result):
    """A descent from start to finish. Printing it shows the steps beside the exact fit.

    Attributes
    ----------
    converged : bool
        Whether the last of `gaps` is within `tol`.
    terms : list of str
        The coefficients that were moved: for a line, `["Intercept", "x"]`.
    path : ndarray of shape (n_iter + 1, len(terms))
        The coefficients in the data's own units, at the start and after each epoch.
    losses : ndarray of shape (n_iter + 1,)
        The mean squared error at each row of `path`.
    gaps : ndarray of shape (n_iter + 1,)
        The root mean square distance of the fitted values from those of the exact fit, as a
        share of the spread of y.
    exact_loss : float
        The mean squared error of the exact fit.
    mode, learning_rate, batch_size, tol, scale, seed
        The settings used, with the defaults filled in.
    decay : float
        Step t, counted from 0, used the rate `learning_rate / (1 + decay * t)`.
    y_name : str
    n : int
        The number of rows used.
    exact : Model
        The least-squares fit.
    notes : list of str
    """

    converged: bool
    terms: list[str]
    path: Floats
    losses: Floats
    gaps: Floats
    exact_loss: float
    mode: str
    learning_rate: float
    decay: float
    batch_size: int
    tol: float
    scale: str
    seed: int
    y_name: str
    n: int
    exact: Model
    _notes: list[Note]
    _land: Landscape
    _DERIVED = ("converged", "n_iter", "coef", "exact_coef", "loss")
    _OMITTED = ("exact",)

    @property
    def coef(self) -> dict[str, float]:
        """Where the descent ended; NaN for a term that the data cannot identify."""
        reached = dict(zip(self.terms, self.path[-1].tolist(), strict=True))
        return {term: reached.get(term, np.nan) for term in self.exact.coef}

    @property
    def exact_coef(self) -> dict[str, float]:
        """The coefficients of the least-squares fit."""
        return self.exact.coef

    @property
    def intercept(self) -> float:
        """The fitted value where every predictor is zero."""
        return self.coef.get("Intercept", 0.0)

    @property
    def slope(self) -> float:
        """The coefficient of the only predictor."""
        slopes = [value for term, value in self.coef.items() if term != "Intercept"]
        if len(slopes) != 1:
            raise FitlineError("This model has no single slope. See coef.")
        return slopes[0]

    @property
    def loss(self) -> float:
        """The mean squared error at the end."""
        return float(self.losses[-1])

    @property
    def n_iter(self) -> int:
        """The number of epochs, or passes over the rows."""
        return len(self.path) - 1

    def loss_at(self, coef: Any) -> Floats:
        """The mean squared error of any coefficients, for drawing the surface under the path.

        Parameters
        ----------
        coef : array of shape (..., len(terms))
            In the data's own units.
        """
        coef, land = np.array(coef, dtype=np.float64, ndmin=1), self._land
        if coef.shape[-1] != len(self.terms):
            raise FitlineError(f"Give one coefficient for each of {', '.join(self.terms)}.")
        return land.losses(land.gaps(land.from_own_units(coef)))

    def body(self) -> list[Section]:
        verdict = "converged in" if self.converged else "NOT converged after"
        epochs, exact = count(self.n_iter, "epoch"), self.exact_coef
        rows = {term: [figure(value), figure(exact[term])] for term, value in self.coef.items()}
        rows["mean squared error"] = [figure(self.loss), figure(self.exact_loss)]
        return [
            Heading(f"{self.mode.capitalize()} gradient descent: {verdict} {epochs}"),
            *self._method(),
            Heading("The descent, in the data's own units"),
            self._history(),
            Paragraph(
                "The gap is how far the fitted values are from those of the exact fit, as a share "
                f"of the spread of {self.y_name}. The descent stops at a gap of {self.tol:g}."
            ),
            Heading("Where it ended"),
            comparison(["gradient descent", "least squares"], rows),
        ]

    def _method(self) -> list[Section]:
        land, rows = self._land, count(self.n, "row")
        shuffles = f"Each epoch shuffles the {rows} (seed {self.seed}) and takes one step"
        batches = {
            "batch": f"Each epoch is one step, which averages over all {rows}.",
            "mini-batch": f"{shuffles} for every {self.batch_size:,} of them.",
            "stochastic": f"{shuffles} for each.",
        }
        start = "Every coefficient starts at zero."
        if self.scale == "standard" and self.terms[0] == "Intercept":
            start = (
                "Each predictor is first standardised, to mean 0 and standard deviation 1, and the "
                f"descent starts from the flat line at the mean of {self.y_name}."
            )
        elif self.scale == "standard":
            start = f"Each column is first divided by its root mean square. {start}"
        rate = f"{self.learning_rate:.12g}"
        if self.decay:
            rate += f" / (1 + {figure(self.decay, 12)} × steps taken), so that the noise dies away"
        lines = [
            f"gradient    = 2 × mean((fitted − {self.y_name}) × column)",
            "coefficient ← coefficient − rate × gradient",
            f"rate        = {rate}",
        ]
        if self.scale == "standard" and len(self.terms) <= _MOST_PATH_COLUMNS:
            for term, centre, spread in zip(self.terms, land.centres, land.spreads, strict=True):
                if term == "Intercept":
                    continue
                if centre:
                    term = f"({term} {'−' if centre > 0 else '+'} {figure(abs(centre), 10)})"
                lines.append(f"column      = {term} / {figure(spread, 10)}")
        return [Paragraph(f"{start} {batches[self.mode]}"), Code(lines)]

    def _history(self) -> Table:
        shown = self.terms if len(self.terms) <= _MOST_PATH_COLUMNS else []

        def row(epoch: int) -> list[str]:
            values = [*self.path[epoch, : len(shown)], self.losses[epoch]]
            return [f"{epoch:,}", *map(figure, values), f"{self.gaps[epoch]:.1e}"]

        rows = aligned(elided(row, len(self.path), first=8, most=15))
        return Table(["epoch", *shown, "mean squared error", "gap"], rows, text_columns=())


def gradient_descent(
    x: Any,
    y: Any,
    *,
    mode: str | None = None,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    max_iter: int | None = None,
    tol: float | None = None,
    scale: str | bool | None = "standard",
    seed: int = 0,
    **options: Any,
) -> GradientDescent:
    """Minimise the mean squared error by steps against its gradient.

    Parameters
    ----------
    x, y
        Two sequences, a matrix and a sequence, or a formula and a table.
    mode : {"batch", "mini-batch", "stochastic"}, optional
        Whether a step uses all rows, some or one. By default "batch", unless `batch_size` is given.
    learning_rate : float, optional
        By default a safe one, from the curvature of the loss. Mini-batch and stochastic descent
        start at this rate and lower it as they go.
    batch_size : int, optional
        For mini-batches. By default 32; fewer for a small table and more for a large one.
    max_iter : int, optional
        The most epochs. By default 200,000 for batch descent, and otherwise from 10,000 for a
        small table down to 30 for a large one.
    tol : float, optional
        Stop when the fitted values are this close to the exact fit's, as a share of the spread of
        y. By default 1e-11 for batch descent and otherwise 0.001.
    scale : {"standard", "none"}, default "standard"
        Whether to standardise the columns first. False and None also mean "none". The results are
        in the data's own units either way.
    seed : int, default 0
        Shuffles the rows.
    **options
        The cleaning and file options of `fitline.fit`.

    Returns
    -------
    GradientDescent

    Raises
    ------
    FitlineError
        If the descent diverges. The message names a rate that has been tried and works.

    Warns
    -----
    FitlineWarning
        If it has not converged after `max_iter` epochs.

    Examples
    --------
    >>> from fitline.teaching import gradient_descent
    >>> descent = gradient_descent([1, 2, 3, 4, 5], [2, 4, 5, 4, 5])
    >>> descent.converged, round(descent.slope, 9), round(descent.intercept, 9)
    (True, 0.6, 2.2)
    """
    settings = Settings.of(
        mode=mode,
        learning_rate=learning_rate,
        batch_size=batch_size,
        max_iter=max_iter,
        tol=tol,
        scale=scale,
        seed=seed,
    )
    fit = exact_fit(study_of(x, y, options, own=list(vars(settings))))
    terms, regression = regression_of(fit)
    run, shortfall = descend(regression, settings)
    state = fit.state
    own = [] if shortfall is None else [Note(shortfall)]
    warn_about([*state.record.notes, *own])
    return GradientDescent(
        converged=run.converged,
        terms=terms,
        path=run.land.in_own_units(run.path),
        losses=run.land.losses(run.gaps),
        gaps=run.gaps,
        exact_loss=0.0 if state.goodness.exact else float(run.land.losses(np.zeros(1))[0]),
        mode=settings.mode,
        learning_rate=run.rate,
        decay=run.decay,
        batch_size=run.batch_size,
        tol=settings.tol,
        scale=settings.scale,
        seed=settings.seed,
        y_name=response_of(fit),
        n=state.goodness.n_obs,
        exact=Model(state),
        _notes=notes_of(fit) + own,
        _land=run.land,
    )
