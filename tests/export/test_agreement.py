"""The exports give what `predict` gives, and no number where it gives none."""

import datetime as dt
from functools import cache

import numpy as np
import polars as pl
import pytest

import fitline
from tests import test_grid as grid
from tests.export.runners import agree
from tests.reports import models

NUMBERS = [None, np.nan, np.inf, -np.inf, 0, 1, -1, 3, 1000, -1000, 1e-7, 740, -740]
NUMBERS += [5e-324, 1e-310, 1e-200, -1e-160, 1e20, 1e200, -1e200]
LABELS = [None, "", "NA", "unseen", " b\t", "B", "b\r\n"]
DAYS = [None, dt.date(2024, 2, 29), dt.date(1969, 12, 31), dt.date(2100, 3, 1), dt.date(2026, 4, 1)]
MOMENTS = [None, dt.datetime(2026, 1, 31, 23), dt.datetime(2026, 3, 1, 0, 0, 1, 500_000)]
EDGES = {pl.Float64: NUMBERS, pl.String: LABELS, pl.Date: DAYS, pl.Datetime: MOMENTS}
EDGES[pl.Int64] = [None, 0, 5, -4, 40]


def with_edges(model, frame):
    """The rows, then the last with each awkward value in each of the model's columns."""
    used = [name for name in frame.columns if name in model.formula.partition("~")[2]]
    frame = frame.select(used or frame.columns[:1])
    last = frame.row(-1, named=True)
    rows = [last | {n: value} for n in used for value in EDGES[frame.schema[n].base_type()]]
    return pl.concat([frame, pl.DataFrame(rows, schema=frame.schema)])


@cache
def fitted(formula, **options):
    return fitline.fit(formula, models.table(), **options)


@cache
def of_grid(method, weights):
    return fitline.fit(grid.FORMULA, grid.TABLE, weights=weights, **grid.METHODS[method].options)


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("method", grid.METHODS)
def test_the_grid(run, method, weights):
    model = of_grid(method, weights)
    agree(run, model, with_edges(model, pl.from_pandas(grid.NEW)))


@pytest.mark.parametrize("name", models.CASES)
def test_the_calculators_cases(run, name):
    formula, options, changes = models.CASES[name]
    model, table = fitted(formula, **options), models.table().select(*models.TYPICAL)
    rows = pl.DataFrame([models.TYPICAL | change for change in [*changes, {}]], schema=table.schema)
    agree(run, model, with_edges(model, pl.concat([table[:20], rows])))


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ 1",
        "y ~ 0 + z",
        "y ~ code + I(code / 4) : x + I(1 / code)",
        "y ~ pmax(log(x), 1) + pmin(1 / z, 2) + I(log(w) > 0)",
        "y ~ I(1 / (1 + exp(-z))) + exp(-1 / x) + I(w / x)",
        "y ~ pmax(log(exp(z)), 1) + sin(w * x)",
        "y ~ I(x ** z) + I(2 ** w) + I(w ** -2)",
        "y ~ cut(log10(x), c(-Inf, 0.5, 3)) + I(log2(w) >= 0) + log1p(x)",
        "y ~ I(g == 'unseen' | z > 0) + I(h != 'u')",
        "y ~ C(day) + x",
        "y ~ 0 + g:h:C(code)",
        "y ~ x + g + h + I(g == 'b' & h == 'u') + g:h",
        "exp(y / 9) ~ z",
        "I(y ** 3) ~ z",
        "log1p(y) ~ z",
        "day ~ x + quarter(moment) + I(moment > '2026-03-01')",
    ],
)
def test_arithmetic_at_its_limits(run, formula):
    model = fitted(formula)
    agree(run, model, with_edges(model, models.table()[:20]))
