"""Everything that a fitted model knows, as plain immutable data."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from fitline.covariance.uncertainty import Uncertainty
from fitline.data.blocks import Block, Kind
from fitline.data.reading.cells import LABEL_MARKERS
from fitline.design.cleaning import Cleaning
from fitline.design.design import Design
from fitline.model.error_model import ErrorModel
from fitline.model.smearing import Smear
from fitline.numerics.distributions import t_multiplier, two_sided_p
from fitline.numerics.types import Floats
from fitline.numerics.variance import row_norms
from fitline.problem.combinations import Combinations
from fitline.problem.estimate import Estimate
from fitline.problem.goodness import Goodness
from fitline.text.errors import FitlineError, Note
from fitline.text.wording import percentile

if TYPE_CHECKING:
    from fitline.design.spacing import Spacing
    from fitline.model.prediction import Ask, Predicted
    from fitline.problem.level_effects import LevelEffects


@dataclass(frozen=True)
class Extent:
    """A numeric column's training range, and round values near its quartiles."""

    low: float
    high: float
    typical: tuple[float, float, float]


@dataclass(frozen=True)
class TimeAxis:
    """The time column, and how it goes on; `spacing` is None if it is irregular."""

    column: str
    kind: Kind
    spacing: Spacing | None


@dataclass(frozen=True)
class MethodRecord:
    """How the coefficients were found, with the settings or the solver's own record."""

    name: str
    details: Mapping[str, Any]


@dataclass(frozen=True)
class Record:
    """What is reported about a fit but plays no part in predicting.

    Attributes
    ----------
    rows_offered : int
        The training rows, before any were left out.
    rows : list of dict
        Each thing that happened to rows: `event`, `column`, `count` and the first row `ids`.
    digits : int
        The significant digits that the equation needs.
    conventions : mapping
        The decimal mark and date order of the training file, to settle those of new files.
    metrics : mapping
        For "train" and "test", if the rows were split: `r_squared`, `mae`, `mse` and `rmse`.
    commonest : mapping
        The level of each categorical column that has the most rows. Older saved models lack it.
    time_axis : TimeAxis, optional
        None with no time column, and in older saved models.
    """

    formula: str
    level: float
    notes: tuple[Note, ...]
    rows_offered: int
    rows: list[dict[str, Any]]
    digits: int
    conventions: Mapping[str, str]
    pandas: bool
    scale: str | None = None
    scaled_coef: Floats | None = None
    metrics: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    commonest: Mapping[str, str] = field(default_factory=dict)
    time_axis: TimeAxis | None = None


class ByGroup(Protocol):
    """Models that predict in a state's place, each the rows of its own group."""

    @property
    def wanted(self) -> Mapping[str, Kind]:
        """The columns that tell a row's group."""

    @property
    def hint(self) -> Mapping[str, str]: ...

    def predict_block(self, block: Block, ask: Ask) -> Predicted: ...


@dataclass(frozen=True)
class State:
    cleaning: Cleaning
    estimate: Estimate
    coef: Floats
    goodness: Goodness
    uncertainty: Uncertainty
    extents: Mapping[str, Extent]
    method: MethodRecord
    record: Record
    by_group: ByGroup | None = None
    error_model: ErrorModel | None = None
    absorbed: LevelEffects | None = None
    smear: Smear | None = None

    @property
    def design(self) -> Design:
        return self.estimate.design

    @property
    def quantile(self) -> float | None:
        """The one that was fitted, if the model predicts a quantile and not the mean."""
        return self.method.details.get("quantile")

    @property
    def widest_interval(self) -> str:
        """A quantile tells nothing of where one new row may fall."""
        return "prediction" if self.quantile is None else "confidence"

    @property
    def needs_smear(self) -> bool:
        """Whether a fitted mean is turned back to a median, so that the mean takes `smear`."""
        has_own_mean = self.error_model is not None
        return self.design.way_back.curved and self.quantile is None and not has_own_mean

    def centre(self, mean: str = "average", *, turned_back: bool = False) -> str:
        """What is predicted, in words: `mean`, or a percentile."""
        if self.quantile is None:
            return mean
        inverse = self.design.inverse if turned_back else None
        return percentile(self.quantile if inverse is None else inverse.quantile(self.quantile))

    def predicted(self, name: str) -> str:
        """Write the response's name as "rent", or as "the median of rent"."""
        if self.quantile is None:
            return name
        inverse = self.design.inverse
        is_column = inverse is not None and name == inverse.column
        return f"the {self.centre(turned_back=is_column)} of {name}"

    @cached_property
    def error_unit(self) -> float:
        """Variances are in units of its square, lest they overflow. It is sigma if there is one."""
        root = self.uncertainty.root
        if self.goodness.sigma > 0 or root is None:
            return self.goodness.sigma
        errors = row_norms(root) * self.estimate.sizes[self.estimate.kept]
        return float(np.median(errors[errors > 0])) * self.goodness.total_weight**0.5

    @property
    def rank(self) -> int:
        """How many parameters were estimated, absorbed effects included."""
        df_resid = self.goodness.df_resid
        return len(self.estimate.kept) if df_resid is None else self.goodness.n_obs - df_resid

    @cached_property
    def typical_levels(self) -> dict[str, str]:
        """Each categorical column's commonest level or, if that is not known, its baseline."""
        return {**self.design.baseline_levels, **self.record.commonest}

    @cached_property
    def hint(self) -> dict[str, str]:
        """How to read new rows: as the training table was read, NA being a label if it was."""
        hint = dict(self.record.conventions)
        known: dict[str, Iterable[str]] = dict(self.design.column_levels)
        for factor in self.absorbed.factors if self.absorbed else ():
            known |= factor.texts()
        for name, levels in known.items():
            labels = LABEL_MARKERS.intersection([*levels, *self.cleaning.names.get(name, ())])
            hint[f"labels:{name}"] = " ".join(sorted(labels))
        return hint if self.by_group is None else {**hint, **self.by_group.hint}

    @cached_property
    def combinations(self) -> Combinations:
        uncertainty = self.uncertainty
        root = None if uncertainty.root is None else uncertainty.root / self.error_unit
        # Classically, the variance of the mean is the reciprocal of the total weight.
        least = 0.0 if uncertainty.cov == "classical" else 1e-14 / self.goodness.total_weight
        centre = None if self.absorbed is None else self.absorbed.centre
        return Combinations(self.estimate, root, uncertainty.unknown_directions, least, centre)

    def refuse_absorbed(self, what: str) -> None:
        """For whatever needs the level of the response, which absorbed effects take up."""
        if self.absorbed is not None:
            raise FitlineError(
                f"A model with absorbed effects gives no {what}. If the factors have few levels, "
                "fit them as categories, such as C(firm)."
            )

    def coefficient_columns(self, level: float) -> dict[str, Floats]:
        std_err, df = self.uncertainty.std_err, self.uncertainty.coef_df
        columns = tested_columns(self.coef, std_err, df, t_multiplier(level, df))
        if self.uncertainty.freedom is not None:
            columns["df"] = np.where(np.isnan(std_err), np.nan, df)
        return columns

    def by_term(self, values: Floats) -> dict[str, float]:
        return dict(zip(self.design.names, np.asarray(values).tolist(), strict=True))


def tested_columns(coef: Floats, std_err: Floats, df: Any, multiplier: Any) -> dict[str, Floats]:
    """The columns of a table of coefficients; an interval is `multiplier` errors to each side."""
    margin, t = multiplier * std_err, coef / std_err
    return {
        "coef": coef.copy(),
        "std_err": std_err.copy(),
        "t": t,
        "p_value": two_sided_p(t, df),
        "lower": coef - margin,
        "upper": coef + margin,
    }
