"""Short lines, pure noise, replicates and yes/no responses."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

import fitline
from fitline.reports.content import trust_in
from tests.support import close


@pytest.mark.parametrize("size", [5, 7, 10, 20])
def test_a_true_line_on_few_points_is_rarely_warned_of(size):
    rng, warned = np.random.default_rng(size), 0
    for run in range(300):
        x = [np.arange(size), rng.normal(size=size), 1.6 ** np.arange(size)][run % 3]
        y = 3 + 2 * x / x.std() + 0.4 * rng.normal(size=size)
        warned += bool(fitline.analyze("y ~ x", {"x": x, "y": y}).findings)
    assert warned <= 30


def test_a_typing_error_among_ten_points_is_still_found():
    rng, x, found = np.random.default_rng(0), np.arange(10), 0
    for run in range(40):
        y = 2 * x + rng.normal(size=10) + 10 * (x == run % 10)
        found += fitline.analyze("y ~ x", {"x": x, "y": y}).checks["influence"].warns
    assert found >= 36


@pytest.mark.parametrize("size", [12, 300])
@pytest.mark.parametrize("options", [{}, {"method": "huber"}, {"method": "ridge", "alpha": 1}])
def test_pure_noise_is_told_from_a_relation(size, options):
    rng, flagged = np.random.default_rng(1), 0
    for _ in range(20):
        x, noise = rng.normal(size=(2, size))
        analysis = fitline.analyze("y ~ x", {"x": x, "y": noise}, **options)
        assert trust_in(analysis._examination).tone != "good"
        flagged += analysis.checks["signal"].status == "found"
    assert flagged >= 16
    real = fitline.analyze("y ~ x", {"x": x, "y": 3 * x + noise}, **options)
    assert real.checks["signal"].status == "passed"


@pytest.mark.parametrize("weights", [None, "w"])
def test_lack_of_fit_is_the_test_against_a_mean_for_each_value(weights):
    rng, x = np.random.default_rng(0), np.repeat([1, 2, 4, 6, 8, 10], [3, 3, 2, 4, 3, 1])
    data = pd.DataFrame({"x": x, "y": x + (x == 4) + rng.normal(0, 0.1, 16)})
    data["w"] = rng.uniform(1, 3, 16) if weights else 1.0
    peer = anova_lm(*(smf.wls(f, data, weights=data.w).fit() for f in ("y ~ x", "y ~ C(x)")))
    check = fitline.analyze("y ~ x", data, weights=weights).checks["lack_of_fit"]
    ours = [check.evidence[key] for key in ("statistic", "df_num", "df_den", "p_value")]
    close(ours, peer.iloc[1][["F", "df_diff", "df_resid", "Pr(>F)"]], 1e-8)
    assert check.warns
    data["y"] -= x == 4
    assert fitline.analyze("y ~ x", data).checks["lack_of_fit"].status == "passed"


@pytest.mark.parametrize("kind", [bool, int])
def test_a_yes_no_response(kind, tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    analysis = fitline.analyze(
        "y ~ x", {"x": x, "y": (x + rng.normal(size=400) > 2.4).astype(kind)}
    )
    assert "linear probability model" in " ".join(analysis.notes)
    assert not {"normality", "influence"} & {finding.check for finding in analysis.findings}
    assert "huber" not in str(analysis).casefold()
    analysis.model.save(tmp_path / "model.json")
    notes = fitline.load(tmp_path / "model.json").predict({"x": [-2.0, 1.0]})["note"].to_list()
    assert "outside 0 to 1" in notes[0]
    assert not notes[1]


def test_two_labels_are_compared_with_one_of_them():
    data = {"x": range(8), "paid": ["no", "no", "yes", "no", "yes", "no", "yes", "yes"]}
    with pytest.raises(fitline.FitlineError, match=r"I\(paid == "):
        fitline.fit("paid ~ x", data)
    analysis = fitline.analyze("I(paid == 'yes') ~ x", data)
    assert "linear probability model" in " ".join(analysis.notes)
    close(analysis.model.coef["x"], 5 / 42)


def test_shares_from_0_to_1_are_not_yes_or_no():
    model = fitline.fit("y ~ x", {"x": [1, 2, 3, 4, 5], "y": [0, 0, 0.999, 1, 1]})
    assert "probability" not in " ".join(model.notes)
