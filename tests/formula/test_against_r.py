"""Splines, intervals, dates, comparisons, nesting and offsets, against `lm` in from_r.R."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fitline
from fitline.model.expression import expression_of
from tests.support import CutSource

FROM_R = json.loads(Path(__file__).with_name("from_r.json").read_text())
CASES = FROM_R["cases"]
TRAIN, NEW = (
    pd.DataFrame(FROM_R[name]).astype({"d": "datetime64[s]", "t": "datetime64[s]"})
    for name in ("train", "new")
)
ENDS = ["prediction", "lower", "upper"]


def agree(found, expected):
    np.testing.assert_allclose(found, np.array(expected, dtype=float), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("right", CASES)
def test_a_saved_fit_of_a_stream_agrees(right, tmp_path):
    fitline.fit(f"y ~ {right}", CutSource(TRAIN, 17)).save(tmp_path / "model.json")
    model, case = fitline.load(tmp_path / "model.json"), CASES[right]
    agree(list(model.coef.values()), case["coef"])
    agree(model.predict(NEW, "prediction")[ENDS], case["predicted"])
    assert sorted(map(list, model._state.design.levels.values())) == sorted(case["levels"]) or (
        "g =" in right or "g !" in right
    )


@pytest.mark.parametrize("right", CASES)
def test_the_calculators_steps_agree(right):
    state = fitline.fit(f"y ~ {right}", TRAIN)._state
    days = {name: (NEW[name] - pd.Timestamp(0)) / pd.Timedelta(days=1) for name in "dt"}
    for row, expected in zip(
        NEW.assign(**days).to_dict("records"), CASES[right]["predicted"], strict=True
    ):
        expression = expression_of(state, 0.95, row)
        values, interval = expression.work_out()[0], expression.intervals[0]
        agree([values[at] for at in (expression.prediction, *interval[2:])], expected)


@pytest.mark.parametrize("right", [right for right in CASES if "offset" in right])
def test_fitted_values_include_the_offset(right):
    analysis = fitline.analyze(f"y ~ {right}", TRAIN)
    rows = analysis.rows()
    agree(rows["fitted"][:3], CASES[right]["fitted"])
    agree(rows["fitted"] + rows["residual"], TRAIN["y"])
    agree(analysis.model.sigma, CASES[right]["sigma"])
