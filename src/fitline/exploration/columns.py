"""What is known of each column: its figures, and enough to draw it without the rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

from fitline.data.blocks import Kind
from fitline.numerics.types import Floats, Integers


class FlaggedRows(NamedTuple):
    """How many rows, and the lines or index labels of the first hundred."""

    total: int
    first: list[Any]


class Histogram(NamedTuple):
    """Counts of every row; as in NumPy, only the last bin includes its right edge."""

    edges: Floats
    counts: Integers


class NormalPlot(NamedTuple):
    """Up to 200 sorted values against normal scores; a stream's are those of its sample."""

    scores: Floats
    values: Floats


class Shapiro(NamedTuple):
    """`n` values were tested: a seeded sample if the column has more."""

    w: float
    p_value: float
    n: int


@dataclass(frozen=True)
class Distribution:
    """The figures of a numeric column; dates count in days since 1970. NaN is undefined.

    Attributes
    ----------
    std, skew
        The sample standard deviation and the adjusted skewness, as in pandas and Excel.
    fences
        1.5 IQR beyond the quartiles; None for a 0/1 or mostly constant column.
    whiskers
        The least and greatest value inside the fences.
    outlier_values
        Up to fifty from each end.
    """

    mean: float
    std: float
    min: float
    q1: float
    median: float
    q3: float
    max: float
    skew: float
    shapiro: Shapiro
    fences: tuple[float, float] | None
    outliers: FlaggedRows
    whiskers: tuple[float, float]
    outlier_values: Floats
    histogram: Histogram
    normal_plot: NormalPlot


@dataclass(frozen=True)
class ColumnSummary:
    """One column.

    Attributes
    ----------
    count
        Rows with a usable value.
    unusable, unusable_cells
        Rows with stray text or an infinity among numbers, and the first few such cells.
    n_levels, levels
        The number of different values and the counts of the hundred commonest, commonest first:
        for text with up to 100,000 labels and whole numbers with up to 20 values. Otherwise
        None and empty.
    distribution
        None for text, and for a column with no values.
    """

    name: str
    kind: Kind
    count: int
    missing: FlaggedRows
    unusable: FlaggedRows
    unusable_cells: list[str]
    is_whole: bool
    is_identifier: bool
    n_levels: int | None
    levels: dict[str, int]
    distribution: Distribution | None

    @property
    def type(self) -> str:
        if not self.count:
            return "empty"
        if self.kind == Kind.LABEL:
            return "text" if self.is_identifier else "category"
        return "integer" if self.kind == Kind.NUMBER and self.is_whole else self.kind.value


class TargetByLevel(NamedTuple):
    """The target at each of a category's hundred commonest levels, the highest mean first.

    `eta` is the correlation ratio: the root of the share of the variation that lies between them.
    """

    levels: list[str]
    counts: Integers
    means: Floats
    stds: Floats
    eta: float


class Correlation(NamedTuple):
    """Over the `n` rows that have both values; Spearman's used `spearman_n` of them."""

    column: str
    against: str
    n: int
    pearson: float
    pearson_p: float
    spearman: float
    spearman_p: float
    spearman_n: int
