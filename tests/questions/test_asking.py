"""Derivatives, Tukey's distribution, awkward questions, and the command and the reports."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import studentized_range

import fitline
from fitline import FitlineError
from fitline.design.tape import OPERATIONS
from fitline.numerics.dual import Dual, derivative_of
from fitline.numerics.studentized_range import range_quantile, range_tail
from tests.support import CutSource, close, command, read_json

TRIAL = Path(__file__).parent / "trial.csv"
pytestmark = pytest.mark.filterwarnings("ignore::fitline.FitlineWarning")


@pytest.fixture(scope="module")
def trial():
    return pd.read_csv(TRIAL)


@pytest.mark.parametrize("name", sorted(set(OPERATIONS) - {"unless"}))
def test_whatever_a_transform_may_use_has_a_derivative(name):
    operation, x = getattr(np, name), np.array([0.3, 0.7, 2.2])

    def function(x):
        return operation(*[x, x * x + 0.1][: operation.nin]) * 1.0

    expected = (function(x + 1e-6) - function(x - 1e-6)) / 2e-6
    close(derivative_of(function(Dual.variable(x))), expected, rtol=1e-7, atol=1e-9)


def test_at_a_kink_the_slope_is_the_mean_of_the_two_sides():
    x = Dual.variable(np.array([0.0, 1.0, 2.0]))
    close(derivative_of(np.maximum(np.maximum(x, 1), 1)), [0, 0.5, 1])


@pytest.mark.parametrize(("k", "df"), [(3, 1), (4, 2.5), (30, 12), (100, 3), (5, 5000)])
def test_studentized_range(k, df):
    q = np.array([0.5, 3, 6, 12.0])
    close(range_tail(q, k, np.full(4, df)), studentized_range.sf(q, k, df), rtol=1e-6, atol=1e-9)
    close(studentized_range.sf(range_quantile(0.95, k, np.array([df])), k, df), [0.05], rtol=1e-6)


@pytest.mark.parametrize("unit", [1, 1e-9, 1e12])
def test_the_average_slope_is_exact_in_any_units(trial, unit):
    data = trial.assign(x=trial.x * unit)
    analysis = fitline.analyze("y ~ log(x) + x^2 + x:z + c * x", CutSource(data, 9), weights="w")
    derivatives = {"log(x)": 1 / data.x, "x": 1, "x:z": data.z}
    model = analysis.model
    derivatives |= {name: 2 * data.x for name in model.coef if "2" in name}
    derivatives |= {name: data.c == "yes" for name in model.coef if "yes" in name and "x" in name}
    row = np.array([np.mean(derivatives.get(name, 0)) for name in model.coef])
    found = analysis.slopes("x")
    close(found["estimate"], [row @ list(model.coef.values())])
    close(found["std_err"], [np.sqrt(row @ model.covariance() @ row)])


@pytest.mark.parametrize("unit", [1, 1e12])
def test_twins_have_no_slope(trial, unit):
    data = trial.assign(x=trial.x * unit, twin=trial.x * unit * 2)
    found = fitline.analyze("y ~ x + twin", data).slopes("x")
    assert np.isnan(found["estimate"][0])
    assert "not estimable" in found["note"][0]


def test_many_categories_make_no_large_grid():
    rng = np.random.default_rng(0)
    data = {f"g{k}": rng.choice(list("abcdef"), 500) for k in range(25)}
    analysis = fitline.analyze("y ~ .", data | {"y": rng.normal(size=500)})
    coef = analysis.model.coef
    others = sum(value / 6 for name, value in coef.items() if name[0] == "g" and name[:3] != "g0[")
    close(analysis.means("g0")["estimate"][0], coef["Intercept"] + others)


def test_without_standard_errors_there_are_still_estimates(trial):
    analysis = fitline.analyze("y ~ a + x", trial, method="huber")
    found = analysis.pairs("a")
    close(found["estimate"][0], -analysis.model.coef["a[T.q]"])
    assert found["p_value"].isna().all()
    assert found["note"][0].startswith("no interval")


def test_names_and_values_as_users_write_them(trial):
    data = trial.assign(
        note=trial.a, day=pd.Timestamp("2024-01-01") + pd.to_timedelta(trial.index, "D")
    )
    analysis = fitline.analyze("y ~ note + C(k) + day", data)
    found = analysis.means("C(k)", by="NOTE", at={"k": [5, 10.0], "day": "2030-01-01"})
    assert list(found.columns[:4]) == ["k", "note_2", "day", "estimate"]
    assert list(found.iloc[1, :3]) == ["10", "p", "2030-01-01"]
    assert set(found["note"]) == {"day is outside the training range"}


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda a: a.means("b"), "not a predictor"),
        (lambda a: a.means([]), "Name the column"),
        (lambda a: a.means("a", by="a"), "both compared and in by"),
        (lambda a: a.means("a", at={"x": "big"}), "must be a number"),
        (lambda a: a.means("a", at={"a": "t"}), "not a level"),
        (lambda a: a.pairs("x"), "only one value"),
        (lambda a: a.slopes("a"), "is a category"),
        (lambda a: a.report("r.html", mean="a"), "no question 'mean'"),
        (lambda a: a.report("r.html", at={"x": 1}), "at applies"),
    ],
)
def test_refusals(trial, ask, message):
    with pytest.raises(FitlineError, match=message):
        ask(fitline.analyze("y ~ a + x", trial))


def test_the_command_agrees_with_emmeans():
    case = read_json(TRIAL.with_name("emmeans.json"))[3]
    asked = ["y ~ a * x + b + c", "--weights", "w", "--means", "a | b, c", "--at", "x=2,7"]
    rows = json.loads(command("fit", TRIAL, *asked, "--json").stdout)["means"]
    close(sorted(row["estimate"] for row in rows), sorted(case["estimate"]))
    assert "Adjusted means of y by a, b, c and x" in command("fit", TRIAL, *asked).stdout


def test_reports_hold_the_answers_as_text_and_say_how_to_get_them_again(trial, tmp_path):
    import openpyxl

    data = trial.assign(a=trial.a.replace({"p": "=1+1", "q": "<i>"}))
    data.to_csv(tmp_path / "trial.csv", index=False)
    analysis = fitline.analyze("y ~ a + x", tmp_path / "trial.csv")
    for name in ("r.html", "r.xlsx"):
        analysis.report(tmp_path / name, means="a", at={"x": 2})
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "&lt;i&gt;" in page.split('id="questions"')[1].split("</section>")[0]
    assert "--means a --at x=2 -o r.html" in page
    cells = list(openpyxl.load_workbook(tmp_path / "r.xlsx")["Questions"].iter_rows())[2:6]
    assert (cells[1][0].value, cells[1][0].data_type) == ("=1+1", "s")
    new = {"a": [row[0].value for row in cells], "x": [2] * 4}
    close([row[2].value for row in cells], analysis.model.predict(new)["prediction"])


def test_the_command_tests_terms_and_hypotheses(trial):
    import statsmodels.formula.api as smf
    from statsmodels.stats.anova import anova_lm

    peer = smf.ols("y ~ C(c, Sum) * x + z", trial).fit()
    asked = ["--anova", 3, "--hypothesis", "z = 1", "--hypothesis", "c[T.yes]:x = 0"]
    found = json.loads(command("fit", TRIAL, "y ~ c * x + z", *asked, "--json").stdout)
    close(found["anova"][1]["f"], anova_lm(peer, typ=3)["F"]["x"])
    joint = peer.f_test((np.eye(5)[[4, 3]], [1, 0]))
    close(found["hypothesis"]["p_value"], joint.pvalue)
    close(found["hypothesis"]["rows"][0]["p_value"], peer.t_test("z = 1").pvalue)


@pytest.mark.parametrize(
    "terms",
    [
        "a * ns(x, df=4)",
        "bs(log(x), df=5) + z",
        "x + pmax(x - 4.005, 0) + offset(log(x) * z)",
        "x * cut(x, 3) + I((x > 5.005) * x^2)",
    ],
)
def test_slopes_and_means_are_those_of_the_predictions(trial, terms):
    analysis = fitline.analyze(f"y ~ {terms}", trial)

    def predicted(rows):
        return analysis.model.predict(rows)["prediction"].to_numpy()

    rise = predicted(trial.assign(x=trial.x + 1e-5)) - predicted(trial.assign(x=trial.x - 1e-5))
    close(analysis.slopes("x")["estimate"], [rise.mean() / 2e-5], rtol=1e-7)
    rows = pd.DataFrame({"a": list("pqrs") * 2, "x": [2] * 4 + [7] * 4, "z": trial.z.mean()})
    means = predicted(rows).reshape(2, 4).mean(axis=1)
    close(analysis.means("x", at={"x": [2, 7]})["estimate"], means)
    close(analysis.pairs("x", at={"x": [2, 7]})["estimate"], [means[0] - means[1]])


@pytest.mark.parametrize("name", ["x", "cut(x,3)"])
def test_a_computed_category_has_means(trial, name):
    found = fitline.analyze("y ~ cut(x, 3)", trial).means(name)
    close(found["estimate"], trial.y.groupby(pd.cut(trial.x, 3), observed=True).mean())


def test_the_inverse_allows_for_an_offset(trial):
    model = fitline.fit("y ~ x + offset(log(x))", trial)
    close(model.inverse(model.predict({"x": 4.0})["prediction"])["estimate"], [4])


def test_a_value_that_the_curve_jumps_over_has_no_inverse():
    x = np.arange(10.0)
    model = fitline.fit("y ~ x + I(x > 4.5)", {"x": x, "y": x + 10 * (x > 4.5)})
    close(model.inverse([3, 9, 16])["estimate"], [3, None, 6])
