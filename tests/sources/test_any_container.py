"""The container does not matter: each gives the fit of the true rows, or the same refusal."""

import datetime as dt
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fitline
from tests.sources.containers import NAMES, held_in
from tests.support import close

COLUMNS = ["g", "code", "when", "x", "y"]
FORMULA = "y ~ x + when + g + C(code)"
START = dt.date(2020, 1, 1)


class Table:
    """`rows` are the cells as written, and `true` what each means, or None if it is no data."""

    def __init__(self, size, seed):
        rng = np.random.default_rng(seed)
        x, days = rng.uniform(1, 9, size).round(2), rng.integers(0, 12, size)
        y = (20 + 2 * x + rng.normal(size=size)).round(2)
        g, code = rng.choice(["north", "south"], size), rng.choice(["7", "8"], size)
        when = [START + dt.timedelta(int(day)) for day in days]
        self.true = [list(row) for row in zip(g, code, when, x, y, strict=True)]
        self.rows = [[str(cell) for cell in row] for row in self.true]
        self.options, self.refusal = {}, None

    def write(self, rows, column, form):
        for row in rows:
            self.rows[row][column] = form(self.true[row][column])

    def blank(self, rows, column, marker):
        for row in rows:
            self.rows[row][column], self.true[row][column] = marker, None

    def insert(self, row, cells):
        self.rows.insert(row, cells)
        self.true.insert(row, None)

    def sums(self, start, stop):
        return [f"{sum(row[k] for row in self.true[start:stop]):.2f}" for k in (3, 4)]

    def expected(self):
        rows = [row for row in self.true if row and None not in row]
        g, code, when, x, y = zip(*rows, strict=True)
        dummies = [np.equal(c, level) for c in (g, code) for level in sorted(set(c))[1:]]
        days = [(day - START).days for day in when]
        matrix = np.column_stack([np.ones(len(y)), x, days, *dummies])
        return len(y), np.linalg.lstsq(matrix, y)[0][1:3]


def words_at_first(table, at):
    table.blank(range(at // 2 + 1), 3, "pending")
    table.refusal, table.options = "not a number", {"missing": "pending"}


def empty_at_first(table, at):
    table.blank(range(min(at, len(table.rows) - 20)), 3, "")


def late_marker(table, at):
    table.blank([at], 3, "***")


def na_among_words(table, at):
    table.blank([at], 0, "NA")


def sentinel(table, at):
    table.blank([at], 3, "-999")
    table.refusal, table.options = "holds -999", {"missing": -999}


def late_currency(table, at):
    table.write([at], 4, "${}".format)


def percent_then_fraction(table, at):
    table.write(range(len(table.rows)), 3, "{}%".format)
    table.write([at], 3, lambda x: str(x / 100))
    table.refusal, table.options = "are in '%', but not", None


def two_decimal_marks(table, at):
    late = range(max(at, 5), len(table.rows))
    table.write(late, 3, lambda x: f"{x:.3f}".replace(".", ","))
    table.refusal, table.options = "decimals or groups thousands", {"decimal": ","}


def one_clue_to_the_date_order(table, at):
    table.true[at][2] = dt.date(2020, 1, 25)
    table.write(range(len(table.rows)), 2, lambda day: day.strftime("%d/%m/%Y"))


def padded_twin_code(table, at):
    for row in (at, at - 1):
        table.rows[row][1] = table.true[row][1] = "007"


def repeated_header(table, at):
    table.insert(at, COLUMNS)


def grand_total(table, at):
    table.insert(len(table.rows) * (at % 2), ["합계", "", "", *table.sums(0, None)])


def lone_subtotal(table, at):
    stop = min(max(at, 25), len(table.rows) - 5)
    table.insert(stop, ["", "", "", *table.sums(stop // 3, stop)])
    table.refusal, table.options = "has subtotals", {"totals": "drop"}


def footnote(table, at):
    table.insert(len(table.rows), ["Source: a survey", "", "", "", ""])


ODDITIES = [
    *(words_at_first, empty_at_first, late_marker, na_among_words, sentinel, late_currency),
    *(percent_then_fraction, two_decimal_marks, one_clue_to_the_date_order, padded_twin_code),
    *(repeated_header, grand_total, lone_subtotal, footnote),
]


@pytest.fixture(scope="module")
def containers(unavailable):
    try:
        import dask
    except ImportError:
        unavailable("needs the extra 'dask'")
    with dask.config.set(scheduler="synchronous"):
        yield NAMES


@pytest.mark.parametrize("oddity", ODDITIES)
@settings(max_examples=4)
@given(size=st.sampled_from([2600, 40]), seed=st.integers(0, 99), data=st.data())
def test_an_oddity_at_any_depth(containers, tmp_path, oddity, size, seed, data):
    table = Table(size, seed)
    oddity(table, size - 1 - data.draw(st.integers(0, size - 3), label="rows after it"))
    cuts = data.draw(st.lists(st.integers(0, size), min_size=1, max_size=3), label="cuts")
    refusals = set()
    for container in containers:
        held = held_in(container, COLUMNS, table.rows, cuts, tmp_path)
        if table.refusal:
            with pytest.raises(fitline.FitlineError, match=table.refusal) as refusal:
                fitline.fit(FORMULA, held)
            refusals.add(re.split(" in (?:line|row)", str(refusal.value))[0])
        if table.options is not None:
            model, (rows, slopes) = fitline.fit(FORMULA, held, **table.options), table.expected()
            assert model.n_obs == rows, container
            close([model.coef["x"], model.coef["when"]], slopes, 1e-7)
    assert len(refusals) <= 1
