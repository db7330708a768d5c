import os
from functools import partial

import pytest

from tests.export import runners
from tests.reports.conftest import new_transform  # noqa: F401


@pytest.fixture(scope="session")
def postgresql(unavailable):
    address = os.environ.get("FITLINE_POSTGRES")
    if not address:
        unavailable("set FITLINE_POSTGRES to the connection string of a PostgreSQL for tests")
    import psycopg

    with psycopg.connect(address, autocommit=True) as connection:
        yield connection


@pytest.fixture(params=["python", "sqlite", "duckdb", "postgresql"])
def run(request, tmp_path):
    """Exports a model and runs it on a frame, in each of the four places."""
    runner = getattr(runners, f"in_{request.param}")
    if request.param == "postgresql":
        runner = partial(runner, request.getfixturevalue("postgresql"))
    runner = partial(runner, folder=tmp_path)
    runner.place = request.param
    return runner
