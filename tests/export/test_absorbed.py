"""Absorbed effects are exported with the rules by which `predict` withholds them."""

from functools import cache

import numpy as np
import polars as pl
import pytest

import fitline
from tests.export.runners import agree


@cache
def panel(size=2400):
    """Workers move only among the firms of their own island. Each has one `height`."""
    rng = np.random.default_rng(0)
    worker = np.arange(size) % 400
    firm = [f"firm {own % 2}-{rng.integers(4)}" for own in worker]
    columns = {"worker": worker, "firm": firm, "year": rng.integers(2020, 2024, size)}
    columns |= {
        "x": rng.uniform(1, 5, size),
        "height": np.sin(worker),
        "y": rng.uniform(1, 9, size),
    }
    return pl.DataFrame(columns).with_columns(day=pl.date("year", 1, 1))


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x | firm",
        "log(y) ~ log(x) | worker + year",
        "y ~ x | worker + firm",
        "y ~ x + height | worker + day",
        "y ~ x:year + x:firm | worker^year + firm",
    ],
)
def test_absorbed_effects(run, formula, tmp_path):
    table = panel()
    fitline.fit(formula, table).save(tmp_path / "model.json")
    changes = [{"firm": "firm 1-0"}, {"firm": "new"}, {"firm": None}, {"worker": 400}, {"x": 0}]
    changes += [{"worker": None}, {"year": 2019}, {"height": 0.5}, {"day": None}, {"worker": 2}]
    rows = pl.DataFrame([table.row(0, named=True) | own for own in changes], schema=table.schema)
    agree(run, fitline.load(tmp_path / "model.json"), pl.concat([table[:40], rows]))
