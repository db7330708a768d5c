"""Long names stay different, however they are cut."""

from functools import partial
from itertools import product

import pytest

from fitline.text.shortening import distinct, without_middle

_LONG = "with a great many words that say nothing"


@pytest.mark.parametrize("most", [9, 16, 30])
@pytest.mark.parametrize(
    "names",
    [
        [f"Score {_LONG} {a} {_LONG} {b} {_LONG}" for a, b in product("AB", "12")],
        [f"{'x' * 50}{at}{'x' * 50}" for at in range(12)],
        [f"{_LONG} {_LONG}", f"{_LONG} {_LONG} {_LONG}", _LONG],
        [f"顧客満足度の調査における質問の{word}についての回答の平均値です" for word in "価質速"],
        ["a" * size for size in range(40, 44)],
    ],
)
def test_shortened_names_differ_and_fit(names, most):
    short = distinct(names, partial(without_middle, most=most))
    assert len(set(short.values())) == len(names)
    assert max(map(len, short.values())) <= most
