import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fitline.numerics.parallel import merge_pairwise
from fitline.numerics.quantiles import quantiles, sorted_quantiles
from tests.support import close

SHARES = [0, 0.001, 0.25, 0.5, 0.75, 1]


def in_blocks(values, size, passes):
    def run(summarize, merge):
        passes.append(1)
        starts = range(0, len(values) or 1, size)
        return merge_pairwise((summarize([values[at : at + size]]) for at in starts), merge)

    return run


@pytest.mark.parametrize("size", [997, 20_000, 10**6])
@pytest.mark.parametrize("shape", ["random", "rising", "falling", "half tied", "gappy"])
def test_long_columns_get_exact_quantiles_in_two_passes(shape, size):
    values = np.random.default_rng(0).standard_cauchy(60_001)
    values = {
        "random": values,
        "rising": np.sort(values),
        "falling": -np.sort(values),
        "half tied": values.clip(0),
        "gappy": np.where(np.arange(len(values)) < 25_000, np.nan, values),
    }[shape]
    passes = []
    (found,) = quantiles(in_blocks(values, size, passes), SHARES)
    close(found, np.nanquantile(values, SHARES), rtol=1e-14)
    assert len(passes) <= 2


@given(st.lists(st.integers(-9, 9), min_size=1), st.integers(1, 9))
def test_short_columns_take_one_pass(values, size):
    values, passes = np.array(values, dtype=float), []
    expected = np.quantile(values, SHARES)
    close(quantiles(in_blocks(values, size, passes), SHARES)[0], expected, atol=1e-14)
    close(sorted_quantiles(np.sort(values), SHARES), expected, atol=1e-14)
    assert len(passes) == 1


def test_an_empty_column_has_no_quantiles():
    assert np.isnan(quantiles(in_blocks(np.full(5, np.nan), 2, []), SHARES)[0]).all()
