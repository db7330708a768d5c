import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def table():
    """Gaps in `gappy`; in `g`, a baseline that one row holds; in `h`, ordinary levels."""
    random, size = np.random.default_rng(3), 83
    frame = pd.DataFrame(
        {
            "a": random.normal(50, 10, size),
            "b": random.lognormal(size=size) * 1000,
            "h": random.choice(["p", "q", "r"], size),
            "w": random.uniform(0.5, 2, size),
            "site": random.integers(0, 14, size),
            "day": random.permutation(size),
        }
    )
    frame["y"] = frame.a / 5 + frame.b / 900 + 2 * (frame.h == "q") + random.normal(size=size)
    frame["gappy"] = frame.b.mask(random.uniform(size=size) < 0.2)
    frame["g"] = frame.h.mask(frame.index == 17, "lone")
    return frame
