import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def unavailable():
    """Skip for want of something outside Python; `.ci/run` provides it all, so there it fails."""
    return pytest.fail if os.environ.get("FITLINE_NO_SKIPS") else pytest.skip


@pytest.fixture(scope="session")
def reference(unavailable):
    """The folder of NIST's, R's and the tutorials' answers."""
    folder = os.environ.get("FITLINE_REFERENCE_DATA")
    if not folder:
        unavailable("set FITLINE_REFERENCE_DATA to the folder of reference data")
    return Path(folder)


@pytest.fixture(scope="session")
def cases():
    """The folder of small tables that other tools get wrong."""
    return Path(__file__).parent / "cases"


@pytest.fixture(scope="session")
def auto_mpg():
    return Path(__file__).parent.parent / "examples" / "auto-mpg.csv"
