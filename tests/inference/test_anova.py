import numpy as np
import pandas as pd
import pytest

import fitline
from tests.support import close


def agrees(table, expected, figures=("df", "f", "p_value")):
    found = table.loc[[term.replace("x:a", "a:x") for term in expected["term"]]]
    for name in figures:
        close(found[name], expected[name], rtol=1e-7)


def test_type_3_is_cars_under_contrasts_that_sum_to_zero(unbalanced, from_r):
    analysis = fitline.analyze("y ~ a * b + a * x + z", unbalanced, weights="w")
    agrees(analysis.anova(type=3), from_r["type_3"])


@pytest.mark.parametrize("kind", [2, 3])
def test_robust_errors_reach_every_term(unbalanced, from_r, kind):
    analysis = fitline.analyze("y ~ a * b + a * x + z", unbalanced, cov="HC3")
    agrees(analysis.anova(type=kind), from_r[f"type_{kind}_hc3"])


@pytest.mark.parametrize("names", [{}, {"p": "z", "u": "y"}, {"q": "a", "w": "b"}], ids=str)
def test_type_3_with_an_empty_cell_is_emmeans_whatever_the_baselines(unbalanced, from_r, names):
    table = fitline.analyze("y ~ a * gappy + x", unbalanced.replace(names), weights="w").anova(3)
    agrees(table, from_r["type_3_empty_cell"], ("df", "p_value"))


def test_clusters_reach_the_table_and_the_nested_test(cases):
    data = pd.read_csv(cases / "statistics/anova_clustered.csv")
    analysis = fitline.analyze("score ~ arm", data, cluster="school", cov="HC1")
    for kind in (1, 2, 3):
        arm = analysis.anova(kind).loc["arm"]
        close([arm.f, arm.df, arm.df_den, arm.p_value], [3.3727, 2, 29, 0.0482048], rtol=2e-5)
    test = fitline.f_test(fitline.fit("score ~ 1", data), analysis.model)
    close(test, [3.3727, 2, 29, 0.0482048], rtol=2e-5)


@pytest.mark.parametrize(
    ("small", "large", "weights", "key"),
    [
        ("a * b", "a * b + x + z", "w", "nested_hc1"),
        ("a * b + I(x + z)", "a * b + x + z", "w", "nested_sum_hc1"),
        ("0 + treated + x + I(2 * z)", "treated + x + z", None, "nested_origin_hc1"),
    ],
)
def test_nested_models_are_compared_by_the_larger_ones_errors(
    unbalanced, from_r, small, large, weights, key
):
    models = (
        fitline.fit(f"y ~ {f}", unbalanced, weights=weights, cov="HC1") for f in (small, large)
    )
    test = fitline.f_test(*models)
    close([test.statistic, test.p_value], from_r[key], rtol=1e-7)


def test_a_nested_test_does_not_drop_the_smaller_models_errors(unbalanced):
    small = fitline.fit("y ~ x", unbalanced, cluster="school")
    with pytest.raises(fitline.FitlineError, match="same cov and cluster"):
        fitline.f_test(small, fitline.fit("y ~ x + z", unbalanced))


def test_a_term_that_the_clusters_cannot_test_has_no_p_value(unbalanced):
    table = fitline.analyze("y ~ x + C(school)", unbalanced, cluster="school").anova()
    assert np.isnan(table.p_value["C(school)"])
    assert table.p_value["x"] < 0.001
