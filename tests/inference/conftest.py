from pathlib import Path

import pandas as pd
import pytest

from tests.support import read_json


@pytest.fixture(scope="session")
def unbalanced():
    return pd.read_csv(Path(__file__).with_name("unbalanced.csv"))


@pytest.fixture(scope="session")
def from_r():
    """As expected.R writes them."""
    return read_json(Path(__file__).with_name("expected.json"))
