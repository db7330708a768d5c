"""A difference in differences gets a sentence. In a balanced panel it is one of four means."""

import re

import numpy as np
import polars as pl
import pytest

import fitline
from tests.panels.panels import panel

TABLE = (
    panel()
    .with_columns(treated=pl.col("worker") % 3 == 0, after=pl.col("year") > 2003)
    .with_columns(y=pl.col("y") + 5 * pl.col("treated") * pl.col("after"), odd=pl.col("worker") % 2)
    .with_columns(arm=pl.when("treated").then(pl.lit("new")).otherwise(pl.lit("control")))
    .with_columns(size=(pl.col("y") / 20).exp())
)


def of_means(table):
    means = table.group_by("treated", "after").agg(pl.col("y").mean()).rows()
    return sum(mean if treated == after else -mean for treated, after, mean in means)


def stated(formula):
    explanation = fitline.analyze(formula, TABLE, cluster="worker").explanation
    assert not explanation.effects
    assert "need not be causes" in explanation.caveat
    found = re.findall(r"(?:is|,) ([\d.]+)%? (higher|lower)", explanation.ranking)
    return [float(size) * (1 if way == "higher" else -1) for size, way in found]


@pytest.mark.parametrize("terms", ["treated * after", "treated:after", "arm * after"])
def test_two_groups_and_two_periods(terms):
    assert stated(f"y ~ {terms} | worker + year") == pytest.approx([of_means(TABLE)], rel=2e-3)


def test_a_log_response_is_told_in_percent():
    expected = 100 * np.expm1(of_means(TABLE) / 20)
    assert stated("log(size) ~ arm * after | worker + year") == pytest.approx([expected], rel=2e-3)


def test_a_triple_difference():
    expected = of_means(TABLE.filter(odd=1)) - of_means(TABLE.filter(odd=0))
    found = stated("y ~ treated * after * odd | worker + year^odd")
    assert found == pytest.approx([expected], rel=5e-3)


def test_an_event_study_gives_its_extremes():
    year = pl.col("year")
    each = [
        of_means(TABLE.filter(year.is_in([2001, later])).with_columns(after=year == later))
        for later in range(2002, 2007)
    ]
    found = stated("y ~ treated * C(year) | worker + year")
    assert found == pytest.approx([max(each), min(each)], rel=5e-3)
