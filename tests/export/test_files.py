"""What is written, for small models and for large ones, and what is refused."""

import ast
import sqlite3
import sys
from contextlib import closing
from functools import cache

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import fitline
from fitline.data.reading.cells import PADDING
from fitline.export import runtime
from tests.export.runners import agree
from tests.support import command

LINE = {"x": [0, 1, 2, 3], "y": [1, 3.5, 4.5, 7]}


@cache
def large(name):
    rng, size = np.random.default_rng(0), 4000
    table = pl.DataFrame({f"x{k}": rng.normal(size=size) for k in range(60)})
    table = table.with_columns(
        y=rng.uniform(1, 2, size), g=pl.Series([f"it's {row % 2000}" for row in range(size)])
    )
    terms = {
        "levels": "g + x0",
        "splines": " + ".join(f"ns(x{k}, 4)" for k in range(60)),
        "recurrence": "poly(x0, 12) + curve(x1, 30) + cut(sin(9 * x2), 200)",
    }
    rows = pl.concat([table[:20], table[:2].with_columns(g=pl.Series(["new", None]))])
    return fitline.fit(f"log(y) ~ {terms[name]}", table), rows


@pytest.mark.parametrize("name", ["levels", "splines", "recurrence"])
def test_large_models(run, name):
    agree(run, *large(name))


@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_units_do_not_matter(run, unit):
    x, z, noise = np.random.default_rng(0).uniform(1, 2, (3, 30))
    table = pl.DataFrame({"x": x * unit, "z": z / unit, "y": (x + z + noise) * unit})
    agree(run, fitline.fit("y ~ x * z + x^2", table), table)


def test_the_command_writes_a_short_query_for_a_table_in_a_schema(tmp_path):
    fitline.fit("y ~ x", LINE).save(tmp_path / "model.json")
    run = command("export", "model.json", "-o", "score.sql", "--table", "main.new", cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    query = (tmp_path / "score.sql").read_text("utf-8")
    assert len(query) < 700
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE new AS SELECT 10 AS x, 'old' AS prediction")
        ((x, old, new),) = database.execute(query)
        assert (x, old) == (10, "old")
        assert_allclose(new, 1.15 + 1.9 * 10)
        database.execute("ALTER TABLE new RENAME x TO z")
        with pytest.raises(sqlite3.OperationalError, match="no such column"):
            database.execute(query)


def test_the_python_file_needs_only_the_standard_library(tmp_path):
    large("recurrence")[0].export(tmp_path / "score.py")
    nodes = list(ast.walk(ast.parse((tmp_path / "score.py").read_bytes())))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {node.names[0].name for node in nodes if isinstance(node, ast.Import)}
    assert {"math"} <= {name.partition(".")[0] for name in modules} <= sys.stdlib_module_names
    assert runtime.PADDING == PADDING


@pytest.mark.parametrize(
    ("name", "table", "message"),
    [
        ("score.txt", "data", "end its name in .sql or .py"),
        ("nowhere/score.sql", "data", "folder does not exist"),
        ("score.sql", "", "the name of a table"),
        ("score.sql", "a\0b", "cannot spell"),
        ("score.py", "cars", "Only SQL reads a table"),
    ],
)
def test_refusals(tmp_path, name, table, message):
    with pytest.raises(fitline.FitlineError, match=message):
        fitline.fit("y ~ x", LINE).export(tmp_path / name, table)
    assert not list(tmp_path.iterdir())


def test_groups_are_exported_one_at_a_time(run, tmp_path):
    table = pl.DataFrame({"x": [*range(8)], "y": [1, 3, 4, 9, 2, 1, 5, 0], "g": [*"aaaabbbb"]})
    fits = fitline.fit_by("y ~ x", table, by="g")
    agree(run, fits["b"], table)
    with pytest.raises(fitline.FitlineError, match=r"fits\[group\]\.export"):
        fits.export(tmp_path / "all.sql")
