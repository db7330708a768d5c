"""Every method, with and without weights, through every use.

Only public names are used, so these tests hold however the inside is arranged. To cover a new
method, add an entry to `METHODS`. Each test's id has the method's name, for `pytest -k`.
"""

import html
import json
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.linear_model import QuantileRegressor, enet_path, ridge_regression
from sklearn.metrics import r2_score, root_mean_squared_error
from sklearn.model_selection import KFold, train_test_split
from sklearn.preprocessing import StandardScaler
from statsmodels.stats.stattools import durbin_watson

import fitline
from fitline import plots

FORMULA = "y ~ a + log(b) + c + c^2 + g"
TERMS = ["Intercept", "a", "log(b)", "c", "I(c ** 2)", "g[T.q]", "g[T.r]"]

close = partial(assert_allclose, rtol=1e-7, atol=1e-9, equal_nan=False)


def random_table(size, seed):
    """Heavy tails and a level with no effect, so that each method has an answer of its own."""
    random = np.random.default_rng(seed)
    a, b, c = random.normal(5, 2, size), random.uniform(1, 50, size), random.uniform(-2, 3, size)
    g, w = np.resize(["p", "q", "r"], size), random.uniform(0.3, 4, size)
    y = 10 + a + 2 * np.log(b) + c**2 + 3 * (g == "q") + 2 * random.standard_t(3, size)
    return pd.DataFrame({"a": a, "b": b, "c": c, "g": g, "w": w, "y": y})


TABLE, NEW = random_table(60, seed=1), random_table(6, seed=2)


def design_matrix(table):
    """The columns of `TERMS`."""
    a, b, c, g = table.a, table.b, table.c, table.g
    return np.column_stack([np.ones(len(table)), a, np.log(b), c, c**2, g == "q", g == "r"])


def weights_of(table, weights):
    return np.ones(len(table)) if weights is None else table[weights].to_numpy()


# An oracle takes a table and the name of its column of weights, and gives the coefficients.


def least_squares(table, weights):
    return sm.WLS(table.y.to_numpy(), design_matrix(table), weights_of(table, weights)).fit()


def least_squares_oracle(table, weights):
    return least_squares(table, weights).params


def huber_oracle(table, weights):
    root = np.sqrt(weights_of(table, weights))

    def scale(model, residuals):
        # MASS::rlm rounds the normal's quartile, and statsmodels does not.
        return np.median(np.abs(residuals)) / 0.6745

    peer = sm.RLM(table.y.to_numpy() * root, design_matrix(table) * root[:, None])
    return peer.fit(scale_est=scale, conv="coefs", tol=1e-12, maxiter=1000).params


def quantile_oracle(table, weights):
    peer = QuantileRegressor(quantile=0.63, alpha=0, fit_intercept=False)
    return peer.fit(design_matrix(table), table.y, weights_of(table, weights)).coef_


def penalized_path(table, weights, alphas, l1_ratio):
    """scikit-learn's fits of the standardised columns, in the data's units; a row per alpha."""
    X, w = design_matrix(table)[:, 1:], weights_of(table, weights)
    scaler, mean = StandardScaler().fit(X, sample_weight=w), np.average(table.y, weights=w)
    X, y = scaler.transform(X), table.y.to_numpy() - mean
    if l1_ratio == 0:
        slopes = ridge_regression(X, np.tile(y[:, None], len(alphas)), alphas, sample_weight=w)
        slopes = np.atleast_2d(slopes)
    else:
        root = np.sqrt(w / w.mean())
        options = {"l1_ratio": l1_ratio, "alphas": alphas, "tol": 1e-13, "max_iter": 100_000}
        slopes = enet_path(X * root[:, None], y * root, **options)[1].T
    slopes = slopes / scaler.scale_
    return np.column_stack([mean - slopes @ scaler.mean_, slopes])


def penalized_oracle(table, weights, *, alpha, l1_ratio):
    return penalized_path(table, weights, np.array([alpha]), l1_ratio)[0]


def cross_validated_oracle(table, weights, *, options, l1_ratio):
    """fitline names the alphas to try, and scikit-learn's fits choose among them."""
    alphas = fitline.penalty_path(FORMULA, table, weights=weights, **options).alphas
    squared_errors = np.zeros(len(alphas))
    for train, test in folds_of(table, 10):
        predicted = penalized_path(train, weights, alphas, l1_ratio) @ design_matrix(test).T
        squared_errors += (predicted - test.y.to_numpy()) ** 2 @ weights_of(test, weights)
    best = alphas[squared_errors.argmin()]
    return penalized_oracle(table, weights, alpha=best, l1_ratio=l1_ratio)


def folds_of(table, count):
    for train, test in KFold(count, shuffle=True, random_state=0).split(table):
        yield table.iloc[train], table.iloc[test]


@dataclass(frozen=True)
class Method:
    """The options that ask for a method, its oracle, and what it gives besides coefficients."""

    options: dict
    oracle: Callable
    has_inference: bool = False
    row_columns: tuple = ()

    @property
    def is_quantile(self):
        return "quantile" in self.options

    @property
    def widest_interval(self):
        return "confidence" if self.is_quantile else "prediction"


def fixed_alpha(l1_ratio, options):
    return Method(options, partial(penalized_oracle, alpha=options["alpha"], l1_ratio=l1_ratio))


def chosen_alpha(l1_ratio, options):
    return Method(options, partial(cross_validated_oracle, options=options, l1_ratio=l1_ratio))


METHODS = {
    "ols": Method(
        {},
        least_squares_oracle,
        has_inference=True,
        row_columns=("standardized", "studentized", "leverage", "cooks_distance"),
    ),
    "ridge": fixed_alpha(0, {"method": "ridge", "alpha": 8.0}),
    "ridge_cv": chosen_alpha(0, {"method": "ridge"}),
    "lasso": fixed_alpha(1, {"method": "lasso", "alpha": 0.4}),
    "lasso_cv": chosen_alpha(1, {"method": "lasso"}),
    "elasticnet": fixed_alpha(0.7, {"method": "elasticnet", "alpha": 0.3, "l1_ratio": 0.7}),
    "elasticnet_cv": chosen_alpha(0.5, {"method": "elasticnet"}),
    "huber": Method({"method": "huber"}, huber_oracle, row_columns=("weight",)),
    "quantile": Method(
        {"method": "quantile", "quantile": 0.63}, quantile_oracle, has_inference=True
    ),
}


class Case:
    """One cell of the grid: what fitline gives, and what the oracle says it should."""

    def __init__(self, name, weights):
        self.method, self.weights = METHODS[name], weights
        self.options = self.method.options | {"weights": weights}
        self.w = weights_of(TABLE, weights)
        self.coef = self.method.oracle(TABLE, weights)
        self.fitted = self.predict(TABLE)
        self.residuals = TABLE.y.to_numpy() - self.fitted
        self.r_squared = r2_score(TABLE.y, self.fitted, sample_weight=self.w)

    def predict(self, table):
        return design_matrix(table) @ self.coef

    @cached_property
    def model(self):
        return fitline.fit(FORMULA, TABLE, **self.options)

    @cached_property
    def analysis(self):
        return fitline.analyze(FORMULA, TABLE, **self.options)


def cases(names):
    """A fixture of each of these methods, with and without weights."""
    cells = [
        pytest.param((name, weights), id=f"{name}-{'weighted' if weights else 'unweighted'}")
        for name in names
        for weights in (None, "w")
    ]
    return pytest.fixture(scope="module", params=cells)(lambda request: Case(*request.param))


case = cases(METHODS)
ols_case = cases(["ols"])
huber_case = cases(["huber"])


def held_out_rmse(oracle, weights, folds):
    """The RMSE of each fold, and of all the held-out rows together."""
    mean_squares, totals = [], []
    for train, test in folds_of(TABLE, folds):
        errors, w = test.y - design_matrix(test) @ oracle(train, weights), weights_of(test, weights)
        mean_squares.append(np.average(errors**2, weights=w))
        totals.append(w.sum())
    return np.sqrt(mean_squares), np.sqrt(np.average(mean_squares, weights=totals))


# Fitting and predicting


def test_coefficients(case):
    for model in (case.model, case.analysis.model):
        assert list(model.coef) == TERMS
        close(list(model.coef.values()), case.coef)
        close(model.table()["coef"], case.coef)
        close(model.r_squared, case.r_squared)
        assert model.n_obs == len(TABLE)
    # A coefficient that a penalty removes is zero, and not merely small.
    assert_array_equal(np.array(list(case.model.coef.values())) == 0, case.coef == 0)


def test_predictions(case):
    close(case.model.predict(NEW)["prediction"], case.predict(NEW))


def test_doubtful_rows_get_a_note_and_impossible_ones_no_prediction(case):
    rows = TABLE[:4].copy()
    rows.loc[1, "a"], rows.loc[2, "a"], rows.loc[3, "g"] = 100, np.nan, "unseen"
    predicted = case.model.predict(rows)
    close(predicted["prediction"][:2], case.predict(rows[:2]))
    assert predicted["prediction"][2:].isna().all()
    assert [bool(note) for note in predicted["note"]] == [False, True, True, True]


def test_inference_is_given_or_undefined(case):
    predicted = case.model.predict(NEW, case.method.widest_interval)
    figures = [*case.model.std_err.values(), *case.model.p_value.values()]
    figures += [*predicted["lower"], *predicted["upper"]]
    assert set(np.isfinite(figures)) == {case.method.has_inference}
    if not case.method.has_inference:
        assert any("no standard errors" in note for note in case.model.notes)


def test_inference_of_least_squares(ols_case):
    model, peer = ols_case.model, least_squares(TABLE, ols_case.weights)
    close(list(model.std_err.values()), peer.bse)
    close(list(model.p_value.values()), peer.pvalues, atol=0)
    close(list(model.conf_int().values()), peer.conf_int())
    new = peer.get_prediction(design_matrix(NEW), weights=weights_of(NEW, ols_case.weights))
    close(model.predict(NEW, "confidence")[["lower", "upper"]], new.conf_int())
    close(model.predict(NEW, "prediction")[["lower", "upper"]], new.conf_int(obs=True))


def test_held_out_rows(case):
    train, test = train_test_split(TABLE, test_size=0.25, random_state=0)
    # Folds are dealt to the training rows in the order of the table.
    coef = case.method.oracle(train.sort_index(), case.weights)
    model = fitline.fit(FORMULA, TABLE, test_size=0.25, **case.options)
    close(list(model.coef.values()), coef)
    predicted, w = design_matrix(test) @ coef, weights_of(test, case.weights)
    close(model.test["rmse"], root_mean_squared_error(test.y, predicted, sample_weight=w))


# Saving


def test_save_and_load(case, tmp_path):
    case.model.save(tmp_path / "model.json")
    loaded = fitline.load(tmp_path / "model.json")
    close(loaded.predict(NEW)["prediction"], case.predict(NEW))
    interval = case.method.widest_interval
    assert loaded.predict(NEW, interval).equals(case.model.predict(NEW, interval))
    assert loaded.to_dict() == case.model.to_dict()
    assert str(loaded) == str(case.model)


@pytest.mark.parametrize("name", METHODS)
def test_the_command_fits_a_file_and_saves_it(name, tmp_path):
    """With weights only, since each run starts a process."""
    case, table, saved = Case(name, "w"), tmp_path / "table.csv", tmp_path / "model.json"
    TABLE.to_csv(table, index=False)
    line = [sys.executable, "-m", "fitline", "fit", table, FORMULA, "--json", "--save", saved]
    line += [f"--{option.replace('_', '-')}={value}" for option, value in case.options.items()]
    run = subprocess.run(line, capture_output=True)
    assert run.returncode == 0, run.stderr
    close(list(json.loads(run.stdout)["coef"].values()), case.coef)
    close(fitline.load(saved).predict(NEW)["prediction"], case.predict(NEW))


# Choosing


def test_cross_validate(case):
    by_fold, pooled = held_out_rmse(case.method.oracle, case.weights, folds=3)
    scores = fitline.cross_validate(FORMULA, TABLE, folds=3, **case.options)
    close(scores.fold_rmse, by_fold)
    close(scores.rmse, pooled)
    assert scores.n_obs == len(TABLE)


def test_compare_scores_least_squares_and_refuses_other_methods(case):
    compare = partial(fitline.compare, [FORMULA, "y ~ a"], TABLE, folds=3, **case.options)
    if "method" in case.options:
        with pytest.raises(fitline.FitlineError, match=r"method|alpha"):
            compare()
        return
    comparison, peer = compare(), least_squares(TABLE, case.weights)
    close(comparison.cv_rmse[0], held_out_rmse(case.method.oracle, case.weights, folds=3)[1])
    close(comparison.adj_r_squared[0], peer.rsquared_adj)
    # statsmodels does not count the error variance as a parameter.
    close(comparison.aic[0], peer.aic + 2)
    assert comparison.best == FORMULA


# Checks and rows

LEAST_SQUARES_CHECKS = {
    "autocorrelation",
    "collinearity",
    "curvature",
    "influence",
    "normality",
    "overfitting",
    "sample_size",
    "unequal_variance",
}


def test_each_check_runs_or_says_why_not(case):
    checks = case.analysis.checks
    assert checks.keys() >= LEAST_SQUARES_CHECKS | {"leakage"}
    always = {"curvature", "autocorrelation"}
    always.add("influence" if case.method.is_quantile else "unequal_variance")
    for name in LEAST_SQUARES_CHECKS:
        if "method" not in case.options or name in always:
            assert checks[name].status != "not run"
        assert checks[name].summary
    assert checks["leakage"].status == "passed"


def test_a_leak_is_found(case):
    leaky = TABLE.assign(a=TABLE.y + 0.01 * TABLE.a)
    analysis = fitline.analyze(FORMULA, leaky, **case.options)
    assert analysis.checks["leakage"].status == "found"
    assert "leakage" in [finding.check for finding in analysis.findings]
    covariance = np.cov(leaky.a, leaky.y, aweights=case.w)
    correlation = covariance[0, 1] / np.sqrt(covariance.diagonal().prod())
    close(analysis.checks["leakage"].evidence["abs_r"], correlation)


def influence_of(case):
    root = np.sqrt(case.w)
    return sm.OLS(TABLE.y * root, design_matrix(TABLE) * root[:, None]).fit().get_influence()


def test_evidence_of_least_squares(ols_case):
    evidence = {name: check.evidence for name, check in ols_case.analysis.checks.items()}
    peer = influence_of(ols_case)
    close(evidence["autocorrelation"]["statistic"], durbin_watson(peer.resid))
    close(evidence["influence"]["max_cooks_distance"], peer.cooks_distance[0].max())
    close(evidence["normality"]["statistic"], stats.shapiro(peer.resid).statistic, rtol=1e-6)
    close(evidence["overfitting"]["leave_one_out_rmse"], np.sqrt(peer.ess_press / ols_case.w.sum()))


def test_rows(case):
    rows = case.analysis.rows()
    assert list(rows) == ["fitted", "residual", *case.method.row_columns]
    assert rows.index.equals(TABLE.index)
    close(rows["fitted"], case.fitted)
    close(rows["residual"], case.residuals, atol=1e-7)


def test_rows_of_least_squares(ols_case):
    rows, peer = ols_case.analysis.rows(), influence_of(ols_case)
    close(rows["standardized"], peer.resid_studentized_internal)
    close(rows["studentized"], peer.resid_studentized_external)
    close(rows["leverage"], peer.hat_matrix_diag)
    close(rows["cooks_distance"], peer.cooks_distance[0])


def test_rows_of_huber(huber_case):
    residuals = huber_case.residuals * np.sqrt(huber_case.w)
    scale = np.median(np.abs(residuals)) / 0.6745
    close(huber_case.analysis.rows()["weight"], sm.robust.norms.HuberT().weights(residuals / scale))


def test_explanation(case):
    (sentence,) = [s for s in case.analysis.explanation.sentences() if "rise of 1 in a" in s]
    stated = re.search(r"y is ([\d.]+) higher", sentence)[1]
    assert rounds_to(case.coef[1], stated)
    assert ("interval" in sentence) == case.method.has_inference


def rounds_to(value, text):
    decimals = len(text.partition(".")[2])
    return abs(float(text.replace("−", "-")) - value) <= 0.501 * 10.0**-decimals


# Plots


def drawn_series(axes):
    """The points of each line and of each scatter."""
    series = [line.get_xydata() for line in axes.lines]
    return series + [np.asarray(dots.get_offsets()) for dots in axes.collections]


def shows(figure, x, y):
    """Whether each of these points is drawn, by whatever artist and in whatever order."""
    drawn = np.concatenate([points for axes in figure.axes for points in drawn_series(axes)])
    return all(
        np.isclose(drawn, point, atol=1e-6).all(axis=1).any() for point in zip(x, y, strict=True)
    )


def test_every_kind_of_plot_that_applies_is_drawn(case):
    kinds = set(plots.kinds_of(case.analysis))
    always = {"overview", "actual", "diagnostics", "residuals"}
    if not case.method.is_quantile:
        always |= {"qq", "scale_location"}
    assert kinds - {"leverage"} == always | {"importance", "coefficients", "effects"}
    assert ("leverage" in kinds) == ("leverage" in case.method.row_columns)
    for kind in kinds:
        assert all(axes.has_data() for axes in case.analysis.plot(kind).axes)
    if "leverage" not in kinds:
        with pytest.raises(fitline.FitlineError, match="leverage"):
            case.analysis.plot("leverage")


def test_plots_show_the_fit(case):
    assert shows(case.analysis.plot("actual"), TABLE.y, case.fitted)
    assert shows(case.analysis.plot("residuals"), case.fitted, case.residuals)


def test_an_effect_is_drawn_with_its_slope(case):
    (axes,) = case.analysis.plot("effects", columns=["a"]).axes
    (curve,) = [line for line in axes.lines if line.get_linestyle() == "-"]
    x, y = curve.get_xydata().T
    close(np.diff(y) / np.diff(x), case.coef[1])


# Reports


def test_page(case, tmp_path):
    case.analysis.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    rows = [
        [html.unescape(cell) for cell in re.findall(r"<t[hd][^>]*>(.*?)</t[hd]>", row)]
        for row in re.findall(r"<tr.*?</tr>", page, re.DOTALL)
    ]
    start = [row[:2] for row in rows].index(["Term", "Estimate"])
    assert ("Std. error" in rows[start]) == case.method.has_inference
    # Those that a penalty set to zero are in a second table.
    shown = dict([row[:2] for row in rows[start:] if row[0] != "Term"][: len(TERMS)])
    for term, value in zip(TERMS, case.coef, strict=True):
        assert rounds_to(value, shown[term])
    assert "<svg" in page


def test_workbook(case, tmp_path):
    case.analysis.report(tmp_path / "report.xlsx")
    book = openpyxl.load_workbook(tmp_path / "report.xlsx", data_only=True)
    regression = {row[0]: row[1] for row in book["Regression"].values}
    close([regression[term] for term in TERMS], case.coef)
    if not case.method.is_quantile:
        close(regression["R Square"], case.r_squared)

    header, *cells = book["Rows"].values
    rows = pd.DataFrame(cells, columns=header)
    close(rows["Predicted y"], case.fitted)
    close(rows["Residual"], case.residuals, atol=1e-7)

    calculator = {row[0]: row[1] for row in book["Predict"].values}
    inputs = pd.DataFrame({name: [calculator[name]] for name in "abcg"})
    close(calculator["Prediction"], case.predict(inputs)[0])
