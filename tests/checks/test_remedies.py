"""A remedy that is printed runs, keeps the fit's options, and shrinks its finding."""

import html
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import fitline
from fitline.cli.app import app
from tests.support import CutSource

pytestmark = pytest.mark.filterwarnings("ignore::fitline.FitlineWarning")

FORMULAS = {
    "airquality": ["Ozone ~ .", "Ozone ~ Temp"],
    "auto-mpg": ["mpg ~ .", "mpg ~ horsepower", "mpg ~ weight + C(origin)"],
    "boston": ["MEDV ~ .", "MEDV ~ LSTAT", "MEDV ~ RM + LSTAT"],
    "cars": ["dist ~ .", "speed ~ ."],
    "chickweight": ["weight ~ .", "weight ~ Time", "weight ~ Time + C(Diet)"],
    "lakehuron": ["level ~ ."],
    "land-price": ["harga ~ ."],
    "mtcars": ["mpg ~ .", "mpg ~ wt + hp", "am ~ wt"],
    "prestige": ["prestige ~ .", "prestige ~ income + education"],
    "stackloss": ["stack.loss ~ ."],
    "trees": ["Volume ~ ."],
    "warpbreaks": ["breaks ~ .", "breaks ~ wool * tension"],
}
# The published figure by which a finding that stays must have fallen.
FIGURES = {
    "curvature": "statistic",
    "lack_of_fit": "statistic",
    "influence": "max_cooks_distance",
    "unequal_variance": "statistic",
}


def followed(finding, data=None):
    return eval(
        finding.remedy.call.replace(".fit(", ".analyze("), {"fitline": fitline, "data": data}
    )


def calls(analysis):
    return {f.check: f.remedy.call for f in analysis.findings if f.remedy.call}


@pytest.mark.parametrize(("table", "formula"), [(t, f) for t in FORMULAS for f in FORMULAS[t]])
def test_first_remedies_end_within_five_steps(reference, table, formula):
    analysis = fitline.analyze(formula, reference / f"data/{table}.csv")
    for _ in range(5):
        before = next((f for f in analysis.findings if f.remedy.call), None)
        if before is None:
            break
        analysis = followed(before)
        after = next((f for f in analysis.findings if f.check == before.check), None)
        if after is not None and after.severity == before.severity:
            figure = FIGURES[before.check]
            assert after.evidence[figure] < before.evidence[figure]
    assert calls(analysis) == {}


def test_growth_by_diet_gets_an_interaction(reference):
    analysis = fitline.analyze("weight ~ Time + C(Diet)", reference / "data/chickweight.csv")
    assert "Time:C(Diet)" in calls(analysis)["curvature"]


def curved(size=300):
    rng = np.random.default_rng(0)
    x, z, noise = rng.normal(size=(3, size))
    noise[5] = 15
    extra = {"g": rng.integers(0, 40, size), "w": rng.uniform(0.8, 1.2, size)}
    return pd.DataFrame({"x": x, "z": z, "y": x + z + 2 * x * z + noise, **extra})


def test_remedies_keep_every_option():
    analysis = fitline.analyze("y ~ x + z", curved(), cluster="g", weights="w", level=0.9)
    assert "x:z" in calls(analysis)["curvature"].replace("z:x", "x:z")
    for call in calls(analysis).values():
        assert 'cluster="g"' in call
        assert 'weights="w"' in call
        assert "level=0.9" in call
    assert "huber" in calls(fitline.analyze("y ~ x * z", curved()))["influence"]
    clustered = fitline.analyze("y ~ x * z", curved(), cluster="g")
    assert clustered.checks["influence"].finding.remedy.call is None


@pytest.mark.parametrize("options", [{"method": "huber"}, {"method": "ridge", "alpha": 30}])
def test_another_method_does_not_hide_a_curve(options):
    data = curved().assign(y=lambda d: d.y - 2 * d.x * d.z)
    assert fitline.analyze("y ~ x + z", data, **options).checks["curvature"].status == "passed"
    data["y"] += data["z"] ** 2
    finding = fitline.analyze("y ~ x + z", data, **options).checks["curvature"].finding
    assert "z^2" in finding.remedy.call
    assert followed(finding, data).checks["curvature"].status == "passed"


def test_huber_is_not_offered_for_a_row_that_steers_it_too():
    x = np.append(np.linspace(0, 1, 39), 30)
    y = np.append(2 * x[:-1] + np.random.default_rng(0).normal(0, 0.1, 39), 0)
    assert "huber" not in calls(fitline.analyze("y ~ x", {"x": x, "y": y})).get("influence", "")
    assert fitline.analyze("y ~ x", {"x": x, "y": y}, method="huber").checks["influence"].finding


def test_trials_do_not_read_a_large_table_again():
    passes = []
    for formula in ("y ~ x * z", "y ~ x + z"):
        source = CutSource(curved(30_000), 7000)
        analysis = fitline.analyze(formula, source, cluster="g")
        passes.append(source.passes)
    assert "x:z" in calls(analysis)["curvature"].replace("z:x", "x:z")
    assert passes[0] == passes[1]


def test_a_remedy_in_a_report_writes_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data, page = curved(), tmp_path / "out.html"
    data.to_csv("data.csv", index=False)
    for table in ("data.csv", data):
        fitline.analyze("y ~ x + z", table).report(page)
        text = page.read_text("utf-8")
        code = html.unescape(re.search(r"What to do:.*?<code>(.*?)</code>", text, re.DOTALL)[1])
        page.unlink()
        if table is data:
            eval(code)
        else:
            assert CliRunner().invoke(app, shlex.split(code)[1:]).exit_code == 0
        assert 'id="check-curvature"' in text
        assert 'id="check-curvature"' not in page.read_text("utf-8")


def test_a_predictor_that_spans_powers_of_ten_is_logged():
    rng = np.random.default_rng(0)
    x = 10 ** rng.uniform(0, 5, 80)
    data = {"x": x, "y": np.log(x) - 3 + rng.normal(0, 0.3, 80)}
    analysis = fitline.analyze("y ~ x", data, cov="HC3")
    assert analysis.checks["curvature"].finding.remedy.advice == "Use log(x) in place of x."
