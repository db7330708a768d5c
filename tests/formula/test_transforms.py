"""A new transform needs only its class and a line in the registry.

tests/reports takes the same one through both calculators.
"""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import fitline
from fitline.design.transforms import TRANSFORMS
from tests.formula.hinges import Hinges
from tests.support import CutSource, close

RNG = np.random.default_rng(0)
DATA = pd.DataFrame({name: RNG.uniform(1, 9, 200) for name in "xzw"})
DATA["y"] = np.sin(DATA["x"]) + DATA["z"] + RNG.normal(0, 0.1, 200)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(TRANSFORMS, "hinges", Hinges())


def by_hand(rows, training=DATA):
    knots = np.linspace(training["x"].min(), training["x"].max(), 4)[:3]
    hinges = [np.maximum(rows["x"] - knot, 0) for knot in knots]
    return np.column_stack([np.ones(len(rows)), *hinges, rows["z"]])


def test_it_fits_and_predicts_from_what_it_learned():
    model = fitline.fit("y ~ hinges(x, 3) + z", DATA)
    peer = sm.OLS(DATA["y"], by_hand(DATA)).fit()
    assert list(model.coef)[1:4] == [f"hinges(x, 3)[{k}]" for k in (1, 2, 3)]
    close(model.coef, peer.params)
    found, expected = model.predict(DATA[:5], "prediction"), peer.get_prediction(by_hand(DATA[:5]))
    close(found[["lower", "upper"]], expected.conf_int(obs=True))
    assert "where hinges(x, 3)[2] = max(x - 3.6" in model.equation


def test_it_is_saved_and_loaded(tmp_path):
    model = fitline.fit("y ~ hinges(scale(x), 3) * z + hinges(scale(x), 2):w", DATA)
    model.save(tmp_path / "model.json")
    loaded = fitline.load(tmp_path / "model.json")
    assert str(loaded) == str(model)
    assert loaded.predict(DATA, "prediction").equals(model.predict(DATA, "prediction"))


def test_it_takes_its_columns_place_in_a_dot_and_stands_only_as_a_predictor():
    assert "x" not in fitline.fit("y ~ . + hinges(x, 3)", DATA).coef
    with pytest.raises(fitline.FitlineError, match="only stand as a predictor"):
        fitline.fit("y ~ log(hinges(x, 3))", DATA)


def test_it_is_checked_and_explained(tmp_path):
    analysis = fitline.analyze("y ~ hinges(x, 3)", DATA)
    assert "The effect of x is curved" in str(analysis)
    analysis.report(tmp_path / "report.html")


def test_polynomials_of_one_argument_share_their_columns():
    for right in ("poly(x, 2):z + poly(x, 3):w", "poly(x, 3):w + poly(x, 2):z"):
        assert fitline.fit(f"y ~ {right}", DATA).equation.count("where poly(x)[") == 3


def test_calls_share_their_passes():
    def passes(right):
        source = CutSource(DATA, 50)
        fitline.fit(f"y ~ {right}", source)
        return source.passes

    assert passes("poly(x, 2) + hinges(z, 2) + scale(w)") == passes("poly(x, 2) + z + w")
