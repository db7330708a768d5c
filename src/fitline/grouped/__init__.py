"""`fitline.fit_by`: the same formula, fitted to each group of a table's rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fitline.data.sources import Source
from fitline.data.sources.objects import is_instance
from fitline.data.tables import is_pandas
from fitline.design.formula.parser import parse
from fitline.grouped.fits import Fits
from fitline.grouped.fitting import fit_groups
from fitline.grouped.keys import Keys
from fitline.model.options import FitOptions
from fitline.model.study import open_table
from fitline.numerics.types import Integers
from fitline.text.arguments import refuse
from fitline.text.errors import FitlineError, warn_about


def fit_by(formula: str, data: Any, by: str | Sequence[str], **options: Any) -> Fits:
    """Fit a linear model to each group of rows.

    Each group gets what `fitline.fit` gives for its rows alone, or that fit's reason for refusing.

    Parameters
    ----------
    formula : str
        As for `fitline.fit`. A `.` leaves out the columns `by`.
    data : path, glob, DataFrame, LazyFrame or dict of columns
    by : str or list of str
        The column, or columns, whose values make the groups.
    **options
        Those of `fitline.fit`. Whatever is learned from the rows, such as a fill, a fence or a
        spline's knots, each group learns from its own.

    Returns
    -------
    Fits

    Raises
    ------
    FitlineError
        If the input is unusable, or no group can be fitted.

    Warns
    -----
    FitlineWarning
        For groups that have no fit, and rows that were left out.

    Examples
    --------
    >>> import fitline
    >>> data = {"g": list("aaabbb"), "x": [1, 2, 3, 1, 2, 3], "y": [2, 5, 5, 9, 8, 4]}
    >>> fitline.fit_by("y ~ x", data, by="g")["b"].equation
    'y = 12 - 2.5 * x'
    """
    fits = fits_of(formula, data, by, options)
    warn_about(fits._notes)
    return fits


def fits_of(formula: str, data: Any, by: str | Sequence[str], keywords: dict[str, Any]) -> Fits:
    names: list[Any] = list(by) if isinstance(by, list | tuple) else [by]
    if not names or not all(isinstance(name, str) for name in names):
        refuse("by", "the name of a column of the table, or a list of names", type(by))
    options = FitOptions.for_formula(formula, keywords)
    if options.method.finds_terms:
        raise FitlineError(
            f"The {options.method.title} would give each group other terms, which one table cannot "
            'compare. Write a formula such as "y ~ x", with another method; or fit all the rows '
            "together, with the groups' column as a candidate."
        )
    parse(formula)
    source, options = open_table(data, options)
    pandas = is_pandas(data)
    models, members = source.run(lambda: fit_groups(formula, source, names, options, pandas))
    keys = replace(models.keys, originals=_originals(data, source, models.keys, members))
    return Fits(replace(models, keys=keys), source)


def _originals(data: Any, source: Source, keys: Keys, members: Integers) -> dict[str, Any]:
    """The keys in a frame's own types, from a row of each group. Text is kept as it was tidied."""
    if not (is_pandas(data) or is_instance(data, "polars", "DataFrame")):
        return {}
    rows, found = source.frame_rows(members), {}
    for name in keys.labels.keys() - {*keys.cleaning.names, *keys.cleaning.spellings}:
        place = list(source.kinds).index(name)
        column = data.iloc[:, place] if is_pandas(data) else data.to_series(place)
        if not str(column.dtype).lower().startswith(("str", "object", "large_string")):
            found[name] = column.iloc[rows] if is_pandas(data) else column.gather(rows)
    return found
