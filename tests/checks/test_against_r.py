import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.anova import anova_lm

import fitline
from fitline.numerics.normality import shapiro_wilk
from tests.support import R_MODELS, CutSource, close, read_json


@pytest.fixture(params=[(name, block) for name in R_MODELS for block in (1000, 13)], ids=str)
def pair(request, reference):
    name, block = request.param
    r = read_json(reference / f"r/{name}.json")
    source = CutSource(reference / r["data"], block)
    return r, fitline.analyze(r["formula"], source, weights=r["weights"])


def test_every_figure(pair):
    r, analysis = pair
    rows = analysis.rows()
    names = {"residual": "residuals", "standardized": "rstandard", "studentized": "rstudent"}
    for ours in ("fitted", "residual", "standardized", "studentized", "cooks_distance"):
        close(rows[ours], r[names.get(ours, ours)], 1e-8, 1e-12)
    close(rows["leverage"], r["hat"], 1e-8)
    total = r["n"] + len(r["dropped_rows"])
    assert rows["line"].to_list() == [i + 2 for i in range(total) if i not in r["dropped_rows"]]

    for kind in (1, 2):
        table = analysis.anova(kind)
        # R leaves a term that adds nothing out of its sequential table.
        table = table.filter(table["df"] > 0) if kind == 1 else table
        for ours, theirs in {"df": "df", "sum_sq": "sum_sq", "f": "f", "p_value": "p"}.items():
            close(table[ours], [row[theirs] for row in r[f"anova_type{kind}"]], 1e-8)
    for key in ("df", "gvif", "gvif_adjusted") if r["vif"] else ():
        close(analysis.vif()[key], [row[key] for row in r["vif"]], 1e-8)

    evidence = {name: check.evidence for name, check in analysis.checks.items()}
    for check, key, rtol in [
        ("curvature", "reset", 1e-8),
        ("unequal_variance", "breusch_pagan", 1e-8),
        ("normality", "shapiro", 1e-6),
    ]:
        if r[key]:
            found = evidence[check]
            close([found["statistic"], found["p_value"]], [r[key]["statistic"], r[key]["p"]], rtol)
    if classical := r["breusch_pagan_unstudentized"]:
        close(evidence["unequal_variance"]["unstudentized"], classical["statistic"], 1e-8)
    if r["durbin_watson"]:
        close(evidence["autocorrelation"]["statistic"], r["durbin_watson"], 1e-8)
    if "reset" in (r.get("not_recorded") or {}) and "saturated" in r["not_recorded"]["reset"]:
        assert analysis.checks["curvature"].status == "not run"


def test_unadjusted_forms(reference):
    r = read_json(reference / "r/chickweight_cluster.json")
    groups = r["cluster"]["groups"]
    model = fitline.fit(r["formula"], reference / r["data"], cluster="Chick", cov="HC0")
    close(
        model.std_err, np.array(r["cluster"]["std_err_unadjusted"]) * (groups / (groups - 1)) ** 0.5
    )


@pytest.mark.parametrize("size", [3, 4, 5, 6, 11, 12, 200, 5000])
def test_shapiro_wilk_agrees_with_scipy(size):
    sample = np.random.default_rng(size).gamma(30, size=size)
    close(shapiro_wilk(sample), stats.shapiro(sample), 2e-5)


@pytest.fixture(scope="module")
def panel():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=1500), "w": rng.uniform(0.5, 2, 1500)})
    table = table.assign(g=rng.integers(0, 80, 1500), site=rng.integers(0, 120, 1500))
    return table.assign(
        y=table["x"] + table["g"] / 9 + rng.normal(size=1500) * (1 + table["x"] ** 2)
    )


@pytest.mark.parametrize("formula", ["y ~ x + w", "y ~ x + C(g)", "y ~ 0 + x + C(g)"])
@pytest.mark.parametrize("cov", ["HC0", "HC3", "HAC", "cluster"])
def test_robust_errors_flow_into_every_figure(panel, formula, cov):
    ours = {"cluster": {"cluster": "site", "cov": "HC1"}, "HAC": {"cov": cov, "lags": 9}}
    ours = ours.get(cov, {"cov": cov})
    theirs = {"cluster": {"groups": panel["site"]}, "HAC": {"maxlags": 9}}.get(cov)
    model = fitline.fit(formula, CutSource(panel, 211), weights="w", **ours)
    peer = smf.wls(formula, panel, weights=panel["w"]).fit(
        cov_type=cov, cov_kwds=theirs, use_t=True
    )
    terms = list(model.coef)
    close(model.std_err, peer.bse[terms], 1e-8)
    close(model.p_value, peer.pvalues[terms], 1e-6)
    close(list(model.conf_int().values()), peer.conf_int().loc[terms], 1e-7)
    close(model.covariance(), peer.cov_params().loc[terms, terms], 1e-7, 1e-12)
    tested = np.eye(len(terms))[int("Intercept" in terms) :]
    close(model.f.statistic, peer.f_test(tested).fvalue, 1e-7)
    found = model.predict(panel.head(5), "confidence")
    close(
        (found["upper"] - found["lower"]) / 2 / stats.t.ppf(0.975, model.f.df_den),
        peer.get_prediction(panel.head(5)).se_mean,
        1e-8,
    )


def test_leverage_with_many_levels_and_the_pandas_index(panel):
    table = panel.set_index(panel.index.map("r{}".format))
    rows = fitline.analyze("y ~ x * C(g)", table).rows()
    peer = smf.ols("y ~ x * C(g)", table).fit().get_influence()
    assert rows.index.equals(table.index)
    close(rows["leverage"], peer.hat_matrix_diag, 1e-8)
    close(rows["cooks_distance"], peer.cooks_distance[0], 1e-7)


def test_anova_does_not_depend_on_the_origin(panel):
    table = panel.assign(x=np.round(panel["x"] * 8), h=panel["g"] % 3)
    expected = anova_lm(smf.ols("y ~ x + I(x**2) + w + x:w", table).fit())["sum_sq"]
    moved = fitline.analyze("y ~ x + x^2 + w + x:w", table.assign(x=table["x"] + 1.7e9))
    close(moved.anova(1)["sum_sq"], expected, 1e-8)


def test_standardized_coefficients(panel):
    scores = (panel - panel.mean()) / panel.std()
    expected = smf.ols("y ~ x + w", scores).fit().params[1:]
    close(fitline.analyze("y ~ x + w", panel).standardized_coef, expected)


@pytest.mark.parametrize(
    ("small", "large"), [("x", "x + w"), ("x", "x + I(x**2)"), ("g", "C(g)"), ("I(x + w)", "x + w")]
)
def test_nested_f_test(panel, small, large):
    expected = anova_lm(*(smf.ols(f"y ~ {right}", panel).fit() for right in (small, large))).iloc[1]
    found = fitline.f_test(*(fitline.fit(f"y ~ {right}", panel) for right in (large, small)))
    close(found, expected[["F", "df_diff", "df_resid", "Pr(>F)"]], 1e-7)


def test_f_test_refuses_other_rows_and_unnested_models(panel):
    small = fitline.fit("y ~ x", panel[1:])
    for other, words in [
        (fitline.fit("y ~ x + w", panel), r"different rows \(1,499 and 1,500\)"),
        (fitline.fit("y ~ x + w", panel[:-1]), "different rows"),
        (fitline.fit("y ~ exp(x) + w", panel[1:]), "not nested"),
        (fitline.fit("w ~ x + g", panel[1:]), "different responses"),
    ]:
        with pytest.raises(fitline.FitlineError, match=words):
            fitline.f_test(small, other)


def test_f_test_refuses_weights_on_other_rows(panel):
    other = fitline.fit("y ~ x + g", panel.assign(w=panel["w"].to_numpy()[::-1]), weights="w")
    with pytest.raises(fitline.FitlineError, match="or weights"):
        fitline.f_test(fitline.fit("y ~ x", panel, weights="w"), other)


def test_results_do_not_change_when_the_data_does():
    rng = np.random.default_rng(0)
    data = {"x": rng.normal(size=50), "y": rng.normal(size=50)}
    untouched = fitline.analyze("y ~ x", {name: column.copy() for name, column in data.items()})
    analysis = fitline.analyze("y ~ x", data)
    data["x"][:] = data["y"][:] = 0
    assert analysis.rows().equals(untouched.rows())
    assert analysis.to_dict() == untouched.to_dict()
    assert analysis.anova().equals(untouched.anova())


def test_huber_weights(reference):
    r = read_json(reference / "r/stackloss.json")
    analysis = fitline.analyze(r["formula"], reference / r["data"], method="huber")
    close(analysis.rows()["weight"], r["huber"]["weights"], 1e-7)
    assert "least squares only" in analysis.checks["normality"].summary
