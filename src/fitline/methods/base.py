"""What a way of fitting must do, and what it may offer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

from fitline.covariance.uncertainty import Uncertainty
from fitline.numerics.types import Floats
from fitline.problem.estimate import Estimate
from fitline.problem.formula import FormulaProblem
from fitline.problem.goodness import Goodness
from fitline.problem.projection import Projection
from fitline.problem.trials import Trial
from fitline.text.errors import Note

Trouble: TypeAlias = Literal["outliers", "overfitting"]


class RowColumn(NamedTuple):
    """A figure for each row, from its weighted residual in units of `Solution.residual_scale`."""

    title: str
    of: Callable[[Floats], Floats]


@dataclass(frozen=True, kw_only=True)
class Solution:
    """The coefficients that a method found, and whatever else it can offer.

    Attributes
    ----------
    coef, column_norms : array of shape (coefficients,)
        The reported coefficients, and the weighted norms of their columns.
    uncertainty : Uncertainty
        `Uncertainty.undefined` where the method has no standard errors.
    details : mapping
        Plain data for `Model.to_dict()`. Its "settings", if any, complete "Fitted with ...".
        A fit of a quantile gives "quantile", "pinball_loss", "pseudo_r_squared", "share_below"
        and "share_on", and is then worded and scored as one.
    projection : Projection, optional
        Offered by a fit that is a projection. It brings leverage, the analysis of variance and
        the checks of the residuals.
    residual_scale : float, optional
        The method's own measure of the residuals' spread.
    scaled_slopes : array, optional
        Offered by a method that scales the columns itself: their coefficients, but for the
        intercept's.
    resistance : callable, optional
        How much of each scaled residual the fit heeds. The checks look at that part.
    """

    estimate: Estimate
    coef: Floats
    column_norms: Floats
    goodness: Goodness
    uncertainty: Uncertainty
    details: Mapping[str, Any]
    notes: tuple[Note, ...] = ()
    projection: Projection | None = None
    residual_scale: float | None = None
    scaled_slopes: Floats | None = None
    row_columns: Mapping[str, RowColumn] = field(default_factory=dict)
    resistance: Callable[[Floats], Floats] | None = None


@dataclass(frozen=True)
class Method(ABC):
    """A way of fitting. Its fields are its options, under the names that users give them.

    Attributes
    ----------
    name, title : str
        As the value of the option `method`, and in a sentence.
    is_projection : bool
        Whether its solutions offer a projection, so that the fits of fewer rows or fewer terms
        follow from the one of all.
    takes_wide : bool
        Whether it can fit more columns than rows.
    absorbs : bool
        Whether it can fit rows from which effects were subtracted, as a formula with | asks.
    depends_on_basis : bool
        Whether other columns that span the same space would give other predictions.
    finds_terms : bool
        Whether it takes the formula as a list of candidates, and rows with gaps as they are.
    resists : str or None
        The trouble for which the checks suggest it.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    is_projection: ClassVar[bool] = False
    takes_wide: ClassVar[bool] = False
    absorbs: ClassVar[bool] = False
    depends_on_basis: ClassVar[bool] = False
    finds_terms: ClassVar[bool] = False
    resists: ClassVar[Trouble | None] = None

    @abstractmethod
    def fit(self, problem: FormulaProblem) -> Solution: ...

    def trial(self, problem: FormulaProblem) -> Trial:
        """The fit of one fold. Only its predictions are needed, which may be quicker to find."""
        return Trial.of(problem, [self.fit(problem).estimate])

    @property
    def undecided(self) -> str | None:
        """The option that is left for cross-validation to choose."""
        return None

    @property
    def predicted_quantile(self) -> float | None:
        """The quantile of the response that it predicts; None for the mean."""
        return None

    @property
    def label_columns(self) -> tuple[str, ...]:
        """The columns of labels that the fit reads beside those of the formula."""
        return ()

    @property
    def shown_options(self) -> dict[str, float]:
        """The options that tell this fit from others by the same method."""
        return {}

    @classmethod
    def suggested_options(cls, rows: int, rank: int) -> dict[str, Any] | None:
        """The options to suggest it with, for a fit of this size; None if it would not work."""
        return {}


def no_standard_errors(reason: str) -> Note:
    return Note(f"There are no standard errors or p-values: {reason}.", "caution")
