"""Other tools' names lead to ours, and what they lead to works."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import fitline
from fitline.text import habits
from tests.support import close

FORMULA = "y ~ x + z"


@pytest.fixture(scope="module")
def names():
    """All that the advice speaks of."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(40, 3)), columns=["x", "y", "z"])
    data["g"] = ["a", "b"] * 20
    return {
        "fitline": fitline,
        "formula": FORMULA,
        **dict.fromkeys(["data", "new", "rows_of_group"], data),
        "group": "a",
        "X": data[["x", "z"]],
        "y": data["y"],
    }


HOLDERS = {
    "Model": ("model", "fitline.fit(formula, data)"),
    "Line": ("model", "fitline.line(data['x'], y)"),
    "Analysis": ("analysis", "fitline.analyze(formula, data)"),
    "Fits": ("fits", "fitline.fit_by(formula, data, by='g')"),
    "Ridge": ("estimator", "fitline.Ridge().fit(X, y)"),
}


def advice_of(holder):
    advice = {}
    for habit in habits.OURS:
        try:
            getattr(holder, habit)
        except AttributeError as error:
            advice[habit] = str(error).partition("In fitline, use ")[2]
    return advice


@pytest.mark.parametrize("kind", HOLDERS)
def test_all_advice_works(kind, names, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name, making = HOLDERS[kind]
    rows = names["data"][::2] if kind == "Fits" else names["data"]
    names = {**names, name: eval(making, names), "smaller": fitline.fit("y ~ 1", rows)}
    advice = advice_of(names[name])
    assert {"params", "bse", "pvalues", "resid", "fittedvalues", "get_prediction"} < set(advice)
    for code in set(advice.values()):
        eval(code, names)
    assert advice_of(copy.copy(names[name])) == advice
    if kind != "Analysis":
        assert advice_of(pickle.loads(pickle.dumps(names[name]))) == advice


def test_the_advice_gives_what_the_habit_gives(names):
    names = {**names, "model": fitline.fit(FORMULA, names["data"])}
    peer, advice = smf.ols(FORMULA, names["data"]).fit(), advice_of(names["model"])
    shared = "params bse tvalues pvalues resid fittedvalues rsquared rsquared_adj nobs scale llf"
    for habit in [*shared.split(), "mse_resid", "fvalue", "f_pvalue", "df_model"]:
        close(eval(advice[habit], names), getattr(peer, habit))


def test_other_missing_names_are_as_ever(names):
    model = fitline.fit(FORMULA, names["data"])
    assert not hasattr(model, "params")
    with pytest.raises(AttributeError, match=r"^'Model' object has no attribute 'nonsense'$"):
        _ = model.nonsense
    with pytest.raises(AttributeError, match=r"no attribute 'coef_'$"):
        _ = fitline.Ridge().coef_
    auto = fitline.AutoRegression().fit(names["X"], names["y"])
    assert eval(advice_of(auto)["coef_"], {"estimator": auto}) == auto.model_.coef


def test_a_type_checker_still_sees_misspellings(tmp_path, unavailable):
    (tmp_path / "use.py").write_text(
        "from fitline.text.habits import KnowsHabits\nKnowsHabits().ceof"
    )
    line = [sys.executable, "-m", "mypy", "--follow-imports=skip", habits.__file__, "use.py"]
    run = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    if "No module named mypy" in run.stderr:
        unavailable("mypy is not installed")
    assert 'has no attribute "ceof"' in run.stdout


def test_covariance_has_labels(names):
    data = names["data"].rename(columns={"z": "term"})
    peer = smf.ols("y ~ x + term", data).fit().cov_params()
    found = fitline.fit("y ~ x + term", data).covariance()
    pd.testing.assert_frame_equal(found, peer, check_names=False)
    found = fitline.fit("y ~ x + term", data.to_dict("list")).covariance()
    assert found.columns == list(peer.columns)
    close(np.diag(found), np.diag(peer))
    close(found[0, 1], peer.iloc[0, 1])
