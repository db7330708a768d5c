"""One file and one line of registration make a method that works everywhere."""

import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from sklearn.model_selection import KFold
from statsmodels.robust.norms import TukeyBiweight

import fitline
from fitline import methods
from tests.model import bisquare
from tests.support import close

FORMULA = "y ~ x + g"
OPTIONS = {"method": "bisquare", "cutoff": 4.0}
# statsmodels divides the median by 0.67449 where we, like R, take 0.6745.
TOLERANCE = 1e-4


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(sys.modules, "fitline.methods.bisquare", bisquare)
    monkeypatch.setitem(methods._HOMES, "bisquare", "bisquare.Bisquare")


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    x, g = random.uniform(0, 10, 120), random.choice(["a", "b"], 120)
    y = 5 + 2 * x + 3 * (g == "b") + random.normal(size=120)
    y[::15] += 25
    return pd.DataFrame({"x": x, "g": g, "y": y})


def peer(table):
    return smf.rlm(FORMULA, table, M=TukeyBiweight(4.0)).fit(tol=1e-12, conv="coefs")


def test_it_fits_saves_and_predicts(table, tmp_path):
    fitline.fit(FORMULA, table, **OPTIONS).save(tmp_path / "model.json")
    model = fitline.load(tmp_path / "model.json")
    close(model.predict(table)["prediction"], peer(table).fittedvalues, TOLERANCE)
    assert "Bisquare regression on 120 rows, with a cutoff of 4.0." in str(model)


def test_it_cross_validates(table):
    errors = [
        table["y"][test] - peer(table.iloc[train]).predict(table.iloc[test])
        for train, test in KFold(4, shuffle=True, random_state=0).split(table)
    ]
    found = fitline.cross_validate(FORMULA, table, folds=4, **OPTIONS)
    close(found.rmse, np.sqrt(np.mean(np.concatenate(errors) ** 2)), TOLERANCE)


def test_its_own_column_reaches_the_rows_and_the_reports(table, tmp_path):
    analysis = fitline.analyze(FORMULA, table, **OPTIONS)
    assert np.allclose(analysis.rows()["weight"], peer(table).weights, atol=TOLERANCE)
    analysis.report(tmp_path / "report.html")
    assert "Bisquare regression" in (tmp_path / "report.html").read_text("utf-8")
    analysis.report(tmp_path / "report.xlsx")
    book = openpyxl.load_workbook(tmp_path / "report.xlsx")
    assert any("Bisquare weight" in row for sheet in book for row in sheet.values)


def test_its_option_is_refused_for_other_methods(table):
    with pytest.raises(fitline.FitlineError, match=r"cutoff only applies to .*bisquare"):
        fitline.fit(FORMULA, table, cutoff=4.0)
    with pytest.raises(fitline.FitlineError, match="Did you mean cutoff"):
        fitline.fit(FORMULA, table, method="bisquare", cutof=4.0)
