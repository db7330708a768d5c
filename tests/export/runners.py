"""Running an export on a Polars frame. Each runner gives the predictions, with NaN for none."""

import datetime as dt
import runpy
import sqlite3
from contextlib import closing
from decimal import Decimal

import numpy as np
import polars as pl
from numpy.testing import assert_allclose

_TYPES = {pl.Float64: "FLOAT8", pl.Int64: "BIGINT", pl.Int32: "INTEGER", pl.String: "TEXT"}
_TYPES |= {pl.Boolean: "BOOLEAN", pl.Date: "DATE", pl.Datetime: "TIMESTAMP", pl.Decimal: "NUMERIC"}


def agree(run, model, frame, **options):
    expected = model.predict(frame)["prediction"].to_numpy()
    assert np.isfinite(expected).any()
    unit = np.nanmedian(np.abs(expected))
    assert_allclose(run(model, frame, **options), expected, rtol=1e-9, atol=1e-12 * unit)


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def _create(frame, table):
    columns = (f"{quoted(n)} {_TYPES[kind.base_type()]}" for n, kind in frame.schema.items())
    return f"CREATE TEMPORARY TABLE {quoted(table)} ({', '.join(columns)})"


def _answers(cursor, frame):
    """Rows may come in any order, but each once and with just one more column."""
    assert [column[0] for column in cursor.description] == [*frame.columns, "prediction"]
    rows = sorted((row[0], row[-1]) for row in cursor.fetchall())
    assert [place for place, _ in rows] == list(range(len(frame)))
    return _floats([value for _, value in rows])


def _floats(values):
    assert all(value is None or (type(value) is float and np.isfinite(value)) for value in values)
    return np.array(values, dtype=float)


def _numbered(frame):
    return frame.select(pl.int_range(pl.len()).alias("row id")).hstack(frame)


def in_python(model, frame, folder, table="data"):
    model.export(folder / "score.py")
    predict = runpy.run_path(str(folder / "score.py"))["predict"]
    return _floats([predict(row) for row in frame.iter_rows(named=True)])


def query(model, folder, table):
    model.export(folder / "score.sql", table=table)
    return (folder / "score.sql").read_bytes().decode()


def in_sqlite(model, frame, folder, table="data"):
    frame = _numbered(frame)
    rows = [
        [str(c) if isinstance(c, dt.date | Decimal) else c for c in row] for row in frame.rows()
    ]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(_create(frame, table))
        marks = ", ".join("?" * frame.width)
        database.executemany(f"INSERT INTO {quoted(table)} VALUES ({marks})", rows)
        return _answers(database.execute(query(model, folder, table)), frame)


def in_duckdb(model, frame, folder, table="data"):
    import duckdb

    frame = _numbered(frame)
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.from_arrow(frame.to_arrow()).to_table("given")
        database.execute(f"ALTER TABLE given RENAME TO {quoted(table)}")
        return _answers(database.execute(query(model, folder, table)), frame)


def in_postgresql(connection, model, frame, folder, table="data"):
    frame = _numbered(frame)
    with connection.transaction(force_rollback=True), connection.cursor() as cursor:
        cursor.execute(_create(frame, table))
        with cursor.copy(f"COPY {quoted(table)} FROM STDIN") as copy:
            for row in frame.rows():
                copy.write_row(row)
        cursor.execute(f"ANALYZE {quoted(table)}")
        return _answers(cursor.execute(query(model, folder, table)), frame)
