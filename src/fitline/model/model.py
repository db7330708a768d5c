"""The fitted model that users hold."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fitline.data.output import PathLike
from fitline.data.sources import open_source
from fitline.data.tables import keyed_table, plain_table, square_table
from fitline.model.options import read_options
from fitline.model.prediction import Ask
from fitline.model.prediction_tables import lazy_predictions, prediction_table
from fitline.model.saving import save_state
from fitline.model.state import State
from fitline.model.summary import equation_text, summary_dict, summary_sections
from fitline.model.weights import check_pairing
from fitline.numerics.cluster import is_dask
from fitline.numerics.distributions import FTest
from fitline.text.arguments import check_level
from fitline.text.display import Section
from fitline.text.errors import FitlineError, warn_about
from fitline.text.habits import KnowsHabits
from fitline.text.result import Result

if TYPE_CHECKING:
    from fitline.model.hypothesis import Hypothesis


@dataclass(frozen=True, eq=False, repr=False)
class Model(Result, KnowsHabits):
    """A fitted linear model: immutable, small, and holding none of the training rows.

    Made by `fitline.fit` or `fitline.load`. Printing it gives the summary. A figure that is
    undefined is NaN, and `notes` says why.
    """

    _state: State

    @property
    def formula(self) -> str:
        """The formula in full, with `.` and `*` written out."""
        return self._state.design.request.text()

    @property
    def coef(self) -> dict[str, float]:
        """Each term's coefficient, in the data's own units."""
        return self._state.by_term(self._state.coef)

    @property
    def std_err(self) -> dict[str, float]:
        """Each coefficient's standard error."""
        return self._column("std_err")

    @property
    def t(self) -> dict[str, float]:
        """Each coefficient divided by its standard error."""
        return self._column("t")

    @property
    def p_value(self) -> dict[str, float]:
        """Each coefficient's two-sided p-value against zero."""
        return self._column("p_value")

    @property
    def scaled_coef(self) -> dict[str, float] | None:
        """The coefficients of the scaled columns, if the fit had the option `scale`."""
        scaled = self._state.record.scaled_coef
        return None if scaled is None else self._state.by_term(scaled)

    @property
    def aliased(self) -> list[str]:
        """The terms that the data cannot identify."""
        return [term for term, value in self.coef.items() if math.isnan(value)]

    @property
    def n_obs(self) -> int:
        """The number of rows fitted."""
        return self._state.goodness.n_obs

    @property
    def df_resid(self) -> int | None:
        """Rows less coefficients and absorbed effects; None unless the fit is least squares."""
        return self._state.goodness.df_resid

    @property
    def sigma(self) -> float:
        """The residual standard error."""
        return self._state.goodness.sigma

    @property
    def r_squared(self) -> float:
        """The share of variation explained: about the mean, or about zero with no intercept."""
        return self._state.goodness.r_squared

    @property
    def adj_r_squared(self) -> float:
        """R² adjusted for the number of coefficients."""
        return self._state.goodness.adj_r_squared

    @property
    def within_r_squared(self) -> float:
        """The share explained of what absorbed effects leave; NaN if the formula has no `|`."""
        return self._state.goodness.within_r_squared

    @property
    def absorbed(self) -> dict[str, int]:
        """The number of levels of each factor after the formula's `|`."""
        return {} if self._state.absorbed is None else self._state.absorbed.sizes

    @property
    def f(self) -> FTest | None:
        """The test that every coefficient but the intercept is zero."""
        return self._state.uncertainty.overall

    @property
    def log_likelihood(self) -> float:
        """The Gaussian log-likelihood."""
        return self._state.goodness.log_likelihood

    @property
    def aic(self) -> float:
        """Akaike's criterion. As in R, the error variance counts as a parameter."""
        return self._state.goodness.information_criterion(2)

    @property
    def bic(self) -> float:
        """The Bayesian information criterion, counted like `aic`."""
        return self._state.goodness.information_criterion(math.log(self.n_obs))

    @property
    def train(self) -> dict[str, float] | None:
        """`r_squared`, `mae`, `mse` and `rmse` on the training rows, given a `test_size`.

        The fit of a quantile adds `pinball_loss` and `share_below`, which are the ones to judge by.
        """
        return dict(self._state.record.metrics.get("train", {})) or None

    @property
    def test(self) -> dict[str, float] | None:
        """The same figures on the held-out rows."""
        return dict(self._state.record.metrics.get("test", {})) or None

    @property
    def equation(self) -> str:
        """The fitted equation, with enough digits to reproduce the fit."""
        return equation_text(self._state)

    @property
    def notes(self) -> list[str]:
        """What was left out or changed, and why any figure is undefined."""
        return [note.text for note in self._state.record.notes]

    def conf_int(self, level: float | None = None) -> dict[str, tuple[float, float]]:
        """Each coefficient's confidence interval.

        Parameters
        ----------
        level : float, optional
            By default the fit's own, which is 0.95 unless it was set.
        """
        lower, upper = self._column("lower", level), self._column("upper", level)
        return {term: (lower[term], upper[term]) for term in lower}

    def table(self, level: float | None = None) -> Any:
        """One row per term, with `coef`, `std_err`, `t`, `p_value`, `lower` and `upper`.

        Where the coefficients have degrees of freedom of their own, as under CR2, `df` follows.

        Returns
        -------
        DataFrame
            pandas, indexed by term, if the model was fitted on pandas; otherwise Polars.
        """
        columns = self._state.coefficient_columns(self._level(level))
        terms = self._state.design.names
        return keyed_table({"term": terms, **columns}, pandas=self._state.record.pandas)

    def absorbed_effects(self) -> Any:
        """The effect of each level of the factors after the formula's `|`.

        With the coefficients they give the predictions, as `equation` shows. The largest factor
        takes the constant, so only differences between levels that rows connect have a meaning.

        Returns
        -------
        DataFrame
            `factor`, `level` and `estimate`.
        """
        if self._state.absorbed is None:
            raise FitlineError(
                "The model absorbs no effects. Name factors after a |: y ~ x | firm."
            )
        return plain_table(self._state.absorbed.columns(), pandas=self._state.record.pandas)

    def covariance(self) -> Any:
        """The covariance matrix of the coefficients, with a row and a column for each term.

        Returns
        -------
        DataFrame
            Square, so that `to_numpy()` gives the matrix. pandas, indexed by term, if the model was
            fitted on pandas; otherwise Polars, with its rows in the order of its columns.
        """
        state = self._state
        root = np.full((len(state.coef), 1), np.nan)
        if state.uncertainty.root is not None:
            root = state.estimate.reported(state.uncertainty.root)
            root[np.isnan(state.uncertainty.std_err)] = np.nan
        return square_table(state.design.names, root @ root.T, pandas=state.record.pandas)

    def hypothesis(self, hypothesis: str | Sequence[str], level: float | None = None) -> Hypothesis:
        """Test linear restrictions on the coefficients, by the model's own standard errors.

        Parameters
        ----------
        hypothesis : str or list of str
            Such as `"jc = univ"` or `"2*a + b = 1"`, with the names that `coef` has. Several are
            tested together.
        level : float, optional

        Returns
        -------
        Hypothesis
            With `estimate`, `std_err`, `lower`, `upper`, `f` and `p_value`.
        """
        from fitline.model.hypothesis import hypothesis_test

        return hypothesis_test(self._state, hypothesis, self._level(level))

    def predict(
        self,
        data: Any,
        interval: str | None = None,
        *,
        level: float | None = None,
        transformed: bool = False,
        mean: bool = False,
        weights: Any = None,
        **reading: Any,
    ) -> Any:
        """Predict new rows, whose columns are matched by name.

        Parameters
        ----------
        data : path, DataFrame, LazyFrame or dict
            A dict of single values or a pandas Series is one row; a list of dicts is several.
        interval : {"confidence", "prediction"}, optional
            For the mean of such rows, or for one new observation. A quantile has only the first.
        level : float, optional
        transformed : bool, default False
            With a response such as `log(y)`, predict `log(y)` rather than `y`.
        mean : bool, default False
            With such a response, predict the mean of `y`, by Duan's smearing, and not its median.
        weights : float, sequence or str, optional
            The new rows' inverse variances, for a prediction interval or such a mean: one for all,
            one for each, or a column. By default they are found as the model's own were.
        **reading
            The file options of `fitline.fit`.

        Returns
        -------
        DataFrame
            One row per input row: `prediction`, `lower` and `upper` if asked for, and `note`,
            which is empty unless there is a reason to doubt the row or it has no prediction.
            pandas input gives pandas, with its index; Dask gives Dask; other input gives Polars.
        """
        ask = Ask.of(self._state, interval, level, transformed, mean, weights)
        check_pairing(data, weights)
        options = read_options(reading)
        if is_dask(data):
            return lazy_predictions(self._state, data, ask, options)
        source = open_source(data, options, self._state.hint)
        table = prediction_table(self._state, source, ask)
        warn_about(source.notes())
        return table

    def forecast(
        self,
        ahead: int,
        data: Any = None,
        interval: str | None = "widest",
        *,
        level: float | None = None,
        transformed: bool = False,
        mean: bool = False,
        **reading: Any,
    ) -> Any:
        """Predict the next times, at the data's own spacing.

        They follow the table's latest row that has a response, even if that row was held out.

        Parameters
        ----------
        ahead : int
            How many steps of the time column: the option `time`, or else the model's one date.
        data : dict, DataFrame or path, optional
            The other predictors, each with one value for all steps or one for each.
        interval : {"widest", "prediction", "confidence", None}, default "widest"
            "widest" is the prediction interval or, for a quantile, the confidence interval.
        level, transformed, mean, **reading
            As in `predict`.

        Returns
        -------
        DataFrame
            The time, `prediction`, `lower`, `upper` and `note`: pandas if the model was fitted on
            pandas, and otherwise Polars.

        Raises
        ------
        FitlineError
            If there is no time column, its spacing is irregular, or a predictor is not supplied.
        """
        from fitline.model.forecast import forecast_table

        interval = self._state.widest_interval if interval == "widest" else interval
        ask = Ask.of(self._state, interval, level, transformed, mean)
        return forecast_table(self._state, ahead, data, ask, read_options(reading))

    def inverse(
        self, measured: Any, *, replicates: int = 1, weights: Any = None, level: float | None = None
    ) -> Any:
        """Calibration: the value of the one predictor at which the model gives a measured value.

        Parameters
        ----------
        measured : float or sequence of float
            One value for each sample, in the response's own units: `y`, even for `log(y) ~ x`.
        replicates : int, default 1
            How many readings each value is the mean of.
        weights : float or sequence of float, optional
            The weight of one reading of each sample. Weights such as `1/x^2` or `1/y^2` need
            none: they are worked out at the estimate or at the measured value.
        level : float, optional

        Returns
        -------
        DataFrame
            The measured value, `estimate`, `std_err` by the delta method, `lower` and `upper` by
            inverting the prediction interval (Fieller's, for a line), and `note`.

        Raises
        ------
        FitlineError
            If the curve is not monotone over the rows fitted, or could be flat.
        """
        from fitline.model.calibration import Calibration

        calibration = Calibration.of(self._state, replicates, self._level(level))
        return plain_table(
            calibration.of_values(measured, weights), pandas=self._state.record.pandas
        )

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, for `fitline.load` or `fitline predict`."""
        save_state(self._state, path)

    def body(self) -> list[Section]:
        return summary_sections(self._state)

    def _public(self) -> dict[str, Any]:
        return summary_dict(self._state)

    def _level(self, level: float | None) -> float:
        return self._state.record.level if level is None else check_level(level)

    def _column(self, name: str, level: float | None = None) -> dict[str, float]:
        return self._state.by_term(self._state.coefficient_columns(self._level(level))[name])
