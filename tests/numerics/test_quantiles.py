import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fitline.numerics import quantiles as module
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


@pytest.mark.parametrize("seed", range(8))
def test_brackets_that_hold_too_much_are_narrowed_again(seed, monkeypatch):
    monkeypatch.setattr(module, "_SKETCH_POINTS", 32)
    monkeypatch.setattr(module, "_WINDOW_POINTS", 64)
    rng, passes = np.random.default_rng(seed), []
    values = rng.standard_cauchy(20_000).round(seed + 1).clip(-1 if seed % 2 else -np.inf)
    (found,) = quantiles(in_blocks(np.sort(values) if seed % 3 else values, 700, passes), SHARES)
    close(found, np.quantile(values, SHARES), rtol=1e-13)
    assert len(passes) > 2 or seed < 3


def test_a_bracket_that_ends_in_most_of_the_rows_still_narrows(monkeypatch):
    monkeypatch.setattr(module, "_SKETCH_POINTS", 32)
    monkeypatch.setattr(module, "_WINDOW_POINTS", 32)
    values = np.append(np.zeros(50_000), np.random.default_rng(0).random(2000))
    shares = [0.96, 0.9616, 0.97]
    close(quantiles(in_blocks(values, 9000, []), shares)[0], np.quantile(values, shares))


@given(st.lists(st.integers(-9, 9), min_size=1), st.integers(1, 9))
def test_short_columns_take_one_pass(values, size):
    values, passes = np.array(values, dtype=float), []
    expected = np.quantile(values, SHARES)
    close(quantiles(in_blocks(values, size, passes), SHARES)[0], expected, atol=1e-14)
    close(sorted_quantiles(np.sort(values), SHARES), expected, atol=1e-14)
    assert len(passes) == 1


def test_an_empty_column_has_no_quantiles():
    assert np.isnan(quantiles(in_blocks(np.full(5, np.nan), 2, []), SHARES)[0]).all()
