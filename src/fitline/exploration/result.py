"""What `explore` returns."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from fitline.data.tables import keyed_table
from fitline.exploration.columns import ColumnSummary, Correlation, TargetByLevel
from fitline.exploration.printing import column_sections, correlation_sections
from fitline.numerics.types import Floats
from fitline.text.display import Section, titled_list
from fitline.text.errors import Note
from fitline.text.result import Result

_FIGURES = ("mean", "std", "min", "q1", "median", "q3", "max", "skew")


@dataclass(frozen=True, repr=False, eq=False)
class Exploration(Result):
    """A table described column by column. Print it, or take its tables.

    Attributes
    ----------
    n_rows : int
    target : str or None
    summaries : dict of str to ColumnSummary
        Every column in order, with what it takes to draw it.
    numeric : list of str
        The columns of numbers or dates that have values; the order of `pearson`.
    pearson : array
        Their correlations, each over the rows that have both values.
    ranked : list of Correlation
        Each numeric column against the target or, with none, the ten closest pairs.
    by_category : dict of str to TargetByLevel
        The target's mean at each level of each category; empty with no target.
    sample : dict of str to array
        The numeric columns in a thousand seeded rows, and in the rows that hold their extremes.
    hints : list of str
        What deserves a look before fitting.
    notes : list of str
        What reading left out, and which figures come from a sample.
    """

    n_rows: int
    target: str | None
    summaries: dict[str, ColumnSummary]
    numeric: list[str]
    pearson: Floats
    ranked: list[Correlation]
    by_category: dict[str, TargetByLevel]
    sample: dict[str, Floats]
    hints: list[str]
    _notes: list[Note]
    _pandas: bool

    @property
    def columns(self) -> Any:
        """A table with a row of figures for each column. Dates count in days since 1970."""
        rows = [_figures(summary) for summary in self.summaries.values()]
        figures = {key: [row[key] for row in rows] for key in rows[0]}
        return keyed_table({"column": list(self.summaries), **figures}, pandas=self._pandas)

    @property
    def correlations(self) -> Any:
        """A table of Pearson's and Spearman's correlations with p-values, strongest first."""
        figures = {key: [getattr(row, key) for row in self.ranked] for key in Correlation._fields}
        return keyed_table(figures, pandas=self._pandas)

    @property
    def matrix(self) -> Any:
        """A table of Pearson's correlation for each pair of numeric columns."""
        key = "column"
        while key in self.numeric:
            key += "_"
        figures = dict(zip(self.numeric, self.pearson, strict=True))
        return keyed_table({key: self.numeric, **figures}, pandas=self._pandas)

    def body(self) -> list[Section]:
        return [
            *column_sections(self.n_rows, list(self.summaries.values())),
            *correlation_sections(self.target, self.ranked, self.numeric, self.pearson),
            *titled_list("Hints", self.hints),
        ]

    def _public(self) -> dict[str, Any]:
        matrix = (dict(zip(self.numeric, row, strict=True)) for row in self.pearson.tolist())
        return {
            "n_rows": self.n_rows,
            "target": self.target,
            "columns": {n: _figures(s) | _details(s) for n, s in self.summaries.items()},
            "correlations": [row._asdict() for row in self.ranked],
            "matrix": dict(zip(self.numeric, matrix, strict=True)),
            "hints": self.hints,
        }


def _figures(summary: ColumnSummary) -> dict[str, Any]:
    spread = summary.distribution
    return {
        "type": summary.type,
        "count": summary.count,
        "missing": summary.missing.total,
        "unusable": summary.unusable.total,
        "n_levels": summary.n_levels,
        **{key: getattr(spread, key, math.nan) for key in _FIGURES},
        "outliers": spread.outliers.total if spread else None,
        "shapiro_w": spread.shapiro.w if spread else math.nan,
        "shapiro_p": spread.shapiro.p_value if spread else math.nan,
    }


def _details(summary: ColumnSummary) -> dict[str, Any]:
    spread = summary.distribution
    return {
        "shapiro_n": spread.shapiro.n if spread else None,
        "fences": spread.fences if spread else None,
        "outlier_rows": spread.outliers.first if spread else [],
        "missing_rows": summary.missing.first,
        "unusable_rows": summary.unusable.first,
        "levels": summary.levels,
    }
