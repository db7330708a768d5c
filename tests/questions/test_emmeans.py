"""Means, pairs and slopes against R's emmeans; `emmeans.R` makes the data and the values."""

from pathlib import Path

import pytest

import fitline
from tests.support import CutSource, close, read_json

HERE = Path(__file__).parent
CASES = read_json(HERE / "emmeans.json")
pytestmark = pytest.mark.filterwarnings("ignore::fitline.FitlineWarning")


def answer(case, data):
    cov = case["cov"] and case["cov"][0]
    analysis = fitline.analyze(case["formula"][0], data, weights="w", cov=cov)
    kind, options = case["kind"][0], {"by": case["by"], "at": case["at"] or None}
    if kind == "means":
        options["transformed"] = case["transformed"][0]
    column = case["column"][0] if kind == "slopes" else case["column"]
    return getattr(analysis, kind)(column, **options)


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['kind']} {case['formula']}")
def test_agrees_with_emmeans(case):
    table, kind = answer(case, HERE / "trial.csv"), case["kind"][0]
    ours = [
        tuple(f"{value:g}" if isinstance(value, float) else value for value in row)
        for row in table.select(list(case["labels"])).rows()
    ]
    theirs = list(zip(*case["labels"].values(), strict=True))
    if kind == "pairs":
        assert ours == theirs
    assert sorted(ours) == sorted(theirs)
    table = table[[ours.index(row) for row in theirs]]
    for name in ("estimate", "std_err"):
        close(table[name], case[name], rtol=1e-7)
    for name in ("lower", "upper"):
        # R's qtukey stops at four decimals.
        close(table[name], case[name], rtol=1e-7, atol=1e-4 if kind == "pairs" else 1e-8)
    if kind != "means":
        close(table["p_value"], case["p_value"], rtol=1e-6, atol=1e-7)
    assert ["not estimable" in note for note in table["note"]] == [
        value is None for value in case["estimate"]
    ]


@pytest.mark.parametrize("case", [CASES[2], CASES[8]], ids=["two values", "nested"])
def test_blocks_do_not_matter(case):
    close(answer(case, CutSource(HERE / "trial.csv", 7))["estimate"], case["estimate"], rtol=1e-9)
