"""`GradientDescentRegressor`: gradient descent as a scikit-learn estimator."""

from __future__ import annotations

import warnings
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from fitline.estimators.base import LinearEstimator
from fitline.numerics.parallel import single_threaded_blas
from fitline.problem.arrays.given import TrainingArrays
from fitline.problem.arrays.memory import ArrayProblem
from fitline.problem.landscape import Regression, check_width
from fitline.teaching.running import Settings, descend
from fitline.text.errors import FitlineError, FitlineWarning


class StoppedShortWarning(ConvergenceWarning, FitlineWarning):  # type: ignore[misc]
    """The descent ran out of epochs. A filter for either library's warning catches it."""


class GradientDescentRegressor(LinearEstimator):
    """Least squares by batch, mini-batch or stochastic gradient descent.

    Divergence raises a `FitlineError` that names a rate that works. Stopping short gives a
    `ConvergenceWarning`.

    Parameters
    ----------
    mode, learning_rate, batch_size, max_iter, tol, scale
        As in `fitline.teaching.gradient_descent`.
    fit_intercept : bool, default True
    random_state : int, RandomState or None, default 0
        Shuffles the rows.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
    intercept_ : float
        Both in the data's own units.
    converged_ : bool
    n_iter_ : int
        The number of epochs.
    learning_rate_ : float
        The rate of the first step.
    loss_curve_ : ndarray of shape (n_iter_ + 1,)
        The mean squared error at the start and after each epoch.
    coef_path_ : ndarray of shape (n_iter_ + 1, n_features)
    intercept_path_ : ndarray of shape (n_iter_ + 1,)

    Examples
    --------
    >>> from fitline import GradientDescentRegressor
    >>> model = GradientDescentRegressor().fit([[1], [2], [3], [4], [5]], [2, 4, 5, 4, 5])
    >>> model.converged_, model.coef_.round(9)
    (True, array([0.6]))
    """

    def __init__(
        self,
        *,
        mode: str | None = None,
        learning_rate: float | None = None,
        batch_size: int | None = None,
        max_iter: int | None = None,
        tol: float | None = None,
        scale: str | bool | None = "standard",
        fit_intercept: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.mode = mode
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.tol = tol
        self.scale = scale
        self.fit_intercept = fit_intercept
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        self
        """
        settings = self._settings()
        data = self._single_target(self._training_arrays(X, y, sample_weight))
        check_width(data.X.shape[1])
        run, shortfall = descend(self._regression(data), settings)
        path, lead = run.land.in_own_units(run.path), int(self.fit_intercept)
        self.coef_path_ = path[:, lead:]
        self.intercept_path_ = path[:, 0] if lead else np.zeros(len(path))
        self.coef_, self.intercept_ = path[-1, lead:].copy(), float(self.intercept_path_[-1])
        self.loss_curve_, self.learning_rate_ = run.land.losses(run.gaps), run.rate
        self.n_iter_, self.converged_ = run.epochs, run.converged
        if shortfall is not None:
            warnings.warn(shortfall, StoppedShortWarning, stacklevel=2)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _settings(self) -> Settings:
        if not isinstance(self.fit_intercept, bool | np.bool_):
            raise FitlineError(f"fit_intercept must be True or False, not {self.fit_intercept!r}.")
        seed = self.random_state
        if seed is None or isinstance(seed, np.random.RandomState):
            seed = check_random_state(seed).randint(2**31 - 1)
        return Settings.of(
            mode=self.mode,
            learning_rate=self.learning_rate,
            batch_size=self.batch_size,
            max_iter=self.max_iter,
            tol=self.tol,
            scale=self.scale,
            seed=seed,
        )

    def _regression(self, data: TrainingArrays) -> Regression:
        problem = ArrayProblem.of(*data[:3], intercept=bool(self.fit_intercept))
        with single_threaded_blas:
            if not problem.moments.is_finite():
                data.refuse_non_finite()
            return Regression.of_arrays(problem)
