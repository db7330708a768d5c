"""`fitline.explore`: what a table holds, before any model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from fitline.data.blocks import Kind
from fitline.data.sources import Source, open_source
from fitline.data.tables import is_pandas
from fitline.exploration.describing import describe
from fitline.exploration.result import Exploration
from fitline.model.learned_cleaning import kept_columns
from fitline.model.options import FitOptions, read_options
from fitline.numerics.parallel import single_threaded_blas
from fitline.text.errors import FitlineError, warn_about
from fitline.text.wording import quoted

__all__ = ["Exploration", "explore"]

_MOST_NUMERIC = 2000


def explore(
    data: Any,
    target: str | None = None,
    *,
    drop: str | Sequence[str] | None = None,
    seed: int = 0,
    **reading: Any,
) -> Exploration:
    """Describe each column of a table, and how the columns move together.

    Parameters
    ----------
    data : path, glob, DataFrame, LazyFrame or dict of columns
    target : str, optional
        The column to be predicted. The others are ranked by their correlation with it.
    drop : str or list of str, optional
        Columns to leave out.
    seed : int, default 0
        For the figures that come from a sample; the notes say which do.
    **reading
        The file options, such as `sheet` and `missing`, as in `fitline.fit`.

    Returns
    -------
    Exploration
        With the tables `columns`, `correlations` and `matrix`, and `hints`.

    Examples
    --------
    >>> import fitline
    >>> found = fitline.explore({"x": [1, 2, 3, 4, 5], "y": [2, 4, 5, 4, 5]}, target="y")
    >>> round(found.correlations["pearson"][0], 3)
    0.775
    """
    reading["duplicates"] = reading.get("duplicates") or "rename"
    source = open_source(data, read_options(reading, beside=("target", "drop", "seed")))
    options = FitOptions.of({"drop": drop, "seed": seed})
    found = source.run(lambda: _explored(source, target, options, is_pandas(data)))
    warn_about(source.notes())
    return found


def _explored(source: Source, target: str | None, options: FitOptions, pandas: bool) -> Exploration:
    names, target = kept_columns(source, options, target)
    kinds = {name: source.kinds[name] for name in names}
    if target is not None and kinds[target] == Kind.LABEL:
        raise FitlineError(
            f"The target {quoted(target)} holds text. Name a column of numbers, or no target."
        )
    if (width := sum(kind != Kind.LABEL for kind in kinds.values())) > _MOST_NUMERIC:
        raise FitlineError(
            f"The table has {width:,} numeric columns, and at most {_MOST_NUMERIC:,} can be "
            "explored together. Leave some out with drop."
        )
    with single_threaded_blas:
        return describe(source, kinds, target, options.seed, pandas)
