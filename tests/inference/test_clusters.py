import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import fitline
from fitline.covariance import clustered
from tests.support import CutSource, close, command, read_json

FORMULA = "y ~ treated + a + x + z"


def placebo(random, clusters, treated, size=8):
    cluster = np.repeat(np.arange(clusters), size)
    noise = random.normal(size=clusters)[cluster] + random.normal(size=len(cluster))
    x = random.normal(size=len(cluster))
    return pd.DataFrame({"g": cluster, "d": 1.0 * (cluster < treated), "x": x, "y": x + noise})


@pytest.mark.parametrize("block", [1000, 11])
@pytest.mark.parametrize("weights", [None, "w"])
def test_few_clusters_get_clubsandwichs_cr2(unbalanced, from_r, weights, block, tmp_path):
    expected = from_r["cr2_weighted" if weights else "cr2"]
    shuffled = CutSource(unbalanced.sample(frac=1, random_state=0), block)
    fitted = fitline.fit(FORMULA, shuffled, cluster="school", weights=weights)
    fitted.save(tmp_path / "m.json")
    for model in (fitted, fitline.load(tmp_path / "m.json")):
        for name in ("std_err", "df", "p_value"):
            close(model.table()[name], expected[name], rtol=1e-8)
        one, joint = model.hypothesis("2*x = z"), model.hypothesis("q = r = z = 0")
        close([one.estimate, one.std_err, one.lower, one.upper], expected["one"], rtol=1e-8)
        close([joint.f, joint.df_den, joint.p_value], expected["joint"], rtol=1e-8)
        close(model.predict(unbalanced.iloc[[0, 3]], "confidence").lower, expected["lower"], 1e-8)
        assert "CR2" in str(model)
        assert "Bell-McCaffrey" in str(model)
    term = fitline.analyze(FORMULA, unbalanced, cluster="school", weights=weights).anova().loc["a"]
    close([term.f, term.df_den, term.p_value], expected["term"], rtol=1e-8)


def test_cr2_beside_a_dummy_for_each_cluster(unbalanced, from_r):
    table = fitline.fit("y ~ x + C(school)", unbalanced, cluster="school").table()
    close(table.loc["x", ["std_err", "df"]], from_r["cr2_dummies"], rtol=1e-8)
    assert table.std_err.drop("x").isna().all()


def test_hc1_is_always_statas(unbalanced, from_r):
    model = fitline.fit("y ~ treated + x + z", unbalanced, cluster="school", cov="HC1")
    close(model.std_err, from_r["stata"])


@pytest.mark.parametrize("formula", ["y ~ d + x", "y ~ x + C(g)"])
def test_many_even_clusters_keep_statas_errors(formula):
    data = placebo(np.random.default_rng(0), 80, 40)
    peer = smf.ols(formula, data).fit(cov_type="cluster", cov_kwds={"groups": data.g}, use_t=True)
    model = fitline.fit(formula, data, cluster="g")
    close([model.std_err["x"], model.p_value["x"]], [peer.bse["x"], peer.pvalues["x"]], rtol=1e-7)


@pytest.mark.parametrize("too_large", [False, True])
def test_one_treated_cluster_gets_no_error(cases, monkeypatch, too_large):
    if too_large:
        monkeypatch.setattr(clustered, "_MOST_CELLS", 0)
    model = fitline.fit(
        "sales ~ promo", cases / "statistics/one_treated_cluster.csv", cluster="shop"
    )
    assert np.isnan([model.std_err["promo"], model.p_value["promo"]]).all()
    assert np.isnan(model.hypothesis("promo = 1").p_value)
    assert model.hypothesis("Intercept = 0").std_err > 0
    assert "single cluster" in " ".join(model.notes)


@pytest.mark.parametrize(("clusters", "treated"), [(20, 2), (20, 5), (200, 3)])
def test_a_placebo_is_seldom_significant(clusters, treated):
    random = np.random.default_rng(1)
    fits = (
        fitline.fit("y ~ d + x", placebo(random, clusters, treated, 4), cluster="g")
        for _ in range(250)
    )
    assert np.mean([model.p_value["d"] < 0.05 for model in fits]) <= 0.07


def test_past_the_size_limit_few_treated_clusters_get_few_degrees_of_freedom(monkeypatch):
    monkeypatch.setattr(clustered, "_MOST_CELLS", 0)
    data = placebo(np.random.default_rng(0), 200, 3)
    model = fitline.fit("y ~ d + x", data, cluster="g")
    close(model.table().df, [199, 2, 199], rtol=0.1)
    close(model.hypothesis("x = 0").p_value, model.p_value["x"], rtol=1e-6)
    assert model.hypothesis("d = x").df_den == model.table().df["d"]
    with pytest.raises(fitline.FitlineError, match="would take too long"):
        fitline.fit("y ~ d + x", data, cluster="g", cov="CR2")


def test_a_saved_model_holds_no_cluster_whose_rows_could_be_recovered(unbalanced, tmp_path):
    model = fitline.fit(FORMULA, unbalanced[2:], cluster="school")
    model.save(tmp_path / "m.json")
    assert read_json(tmp_path / "m.json")["parts"]["degrees_of_freedom"]["clusters"] is None
    assert str(fitline.load(tmp_path / "m.json")) == str(model)


@pytest.mark.parametrize("block", [1000, 11])
def test_two_way_clusters(unbalanced, from_r, block):
    model = fitline.fit(
        "y ~ treated + x + z", CutSource(unbalanced, block), cluster=["school", "week"]
    )
    close(model.std_err, from_r["two_way"])


def test_the_command_takes_cluster_twice(unbalanced, tmp_path):
    unbalanced.to_csv(tmp_path / "d.csv", index=False)
    done = command("fit", tmp_path / "d.csv", "y ~ x", "--cluster", "school", "--cluster", "week")
    assert "school (14 clusters) and week (25 clusters)" in " ".join(done.stdout.split())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cluster": ["school", "week", "a"]}, "one or two columns"),
        ({"cluster": ["school", "week"], "cov": "CR2"}, "one cluster column"),
        ({"cov": "CR2"}, "add cluster"),
        ({"cov": "HAC", "time": "a"}, "holds text"),
    ],
)
def test_refusals(unbalanced, options, words):
    with pytest.raises(fitline.FitlineError, match=words):
        fitline.fit("y ~ x", unbalanced, **options)


@pytest.mark.parametrize("block", [1000, 11])
def test_newey_west_follows_the_date_in_any_order_of_rows(cases, block):
    data = pd.read_csv(cases / "statistics/hac_unsorted.csv", parse_dates=["date"])
    for rows in (data, data.sort_values("date")):
        model = fitline.fit("demand ~ rate + date", CutSource(rows, block), cov="HAC")
        close(model.std_err["rate"], 0.165797, rtol=5e-6)


@pytest.mark.parametrize("block", [1000, 11])
def test_repeated_times_get_driscoll_and_kraays_errors(unbalanced, from_r, block):
    data = CutSource(unbalanced, block)
    model = fitline.fit("y ~ treated + x + z", data, cov="HAC", time="week", lags=3)
    close(model.std_err, from_r["driscoll_kraay"])


def test_a_dummy_for_one_period_gets_no_error(unbalanced):
    model = fitline.fit("y ~ x + C(week)", unbalanced, cov="HAC", time="week")
    assert model.std_err["x"] > 0
    assert np.isnan(model.std_err["Intercept"])
