"""Outside truths and small helpers that many tests share."""

import json
import math
import subprocess
import sys
from fractions import Fraction

import numpy as np

from fitline.data.blocks import Block
from fitline.data.sources import Source, open_source
from fitline.numerics.parallel import map_in_order

NIST_SETS = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
NIST_SETS += [f"Wampler{k}" for k in range(1, 6)]
R_MODELS = [
    "airquality_missing",
    "cars_no_intercept",
    "cars_poly_orthogonal",
    "cars_poly_raw",
    "chickweight_cluster",
    "lakehuron_newey_west",
    "mtcars_basic",
    "mtcars_rank_deficient",
    "mtcars_weighted",
    "prestige_factor",
    "prestige_interaction",
    "stackloss",
    "trees_log",
    "warpbreaks_interaction",
]


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def values(by_term):
    return np.array(list(by_term.values()), dtype=float)


def close(actual, expected, rtol=1e-9, atol=0.0):
    """None and NaN both mean undefined, and must be in the same places."""
    actual = values(actual) if isinstance(actual, dict) else np.asarray(actual, dtype=float)
    expected = values(expected) if isinstance(expected, dict) else np.asarray(expected, dtype=float)
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=rtol, atol=atol)


def correct_digits(found, certified):
    """NIST's log relative error, at its worst."""
    errors = (abs(Fraction(f) / Fraction(c) - 1) for f, c in zip(found, certified, strict=True))
    return -math.log10(max(*errors, 1e-16))


def exact_fit(columns, response, weights=None):
    """Least squares in rational arithmetic: coefficients, standard errors and RSS."""
    columns = [[Fraction(value) for value in column] for column in columns]
    response = [Fraction(value) for value in response]
    weights = [1] * len(response) if weights is None else [Fraction(w) for w in weights]
    size = len(columns)

    def dot(a, b):
        return sum(w * x * y for w, x, y in zip(weights, a, b, strict=True))

    moments = [dot(column, response) for column in columns]
    rows = [
        [*(dot(a, b) for b in columns), moments[i], *(Fraction(i == j) for j in range(size))]
        for i, a in enumerate(columns)
    ]
    for i in range(size):
        rows[i] = [value / rows[i][i] for value in rows[i]]
        for j in set(range(size)) - {i}:
            rows[j] = [a - rows[j][i] * b for a, b in zip(rows[j], rows[i], strict=True)]
    coef = [row[size] for row in rows]
    rss = dot(response, response) - sum(b * m for b, m in zip(coef, moments, strict=True))
    variance = rss / (len(response) - size)
    errors = [math.sqrt(variance * rows[i][size + 1 + i]) for i in range(size)]
    return [float(b) for b in coef], errors, float(rss)


class CutSource(Source):
    """A table cut into blocks of `size` rows, sampled from its head like a stream."""

    def __init__(self, data, size):
        self.inner, self.size, self.passes = open_source(data), size, 0
        self.kinds, self.row_noun = self.inner.kinds, self.inner.row_noun

    def _blocks(self, wanted):
        for whole in self.inner.map(wanted, lambda block: block):
            for start in range(0, max(1, len(whole)), self.size):
                cut = slice(start, start + self.size)
                yield Block({n: c[cut] for n, c in whole.columns.items()}, whole.positions[cut])

    def map(self, wanted, work):
        self.passes += 1
        with self.naming_rows():
            yield from map_in_order(work, self._blocks(wanted))

    def sample(self, wanted):
        return next(self._blocks(wanted))

    def row_count(self):
        return self.inner.row_count()

    def row_ids(self, positions):
        return self.inner.row_ids(positions)

    def originals(self):
        return self.inner.originals()


def command(*arguments, **options):
    """Run `fitline` in a process of its own."""
    line = [sys.executable, "-m", "fitline", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, encoding="utf-8", check=False, **options)
