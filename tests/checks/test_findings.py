"""Seeded simulations: faults are found, sound data is left alone, and remedies run."""

import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.signal import lfilter

import fitline
from fitline.checks.remedies import Remedies
from fitline.cli.app import app

ANSCOMBE_X = [10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5]
ANSCOMBE = [
    (ANSCOMBE_X, [8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68], []),
    (ANSCOMBE_X, [9.14, 8.14, 8.74, 8.77, 9.26, 8.10, 6.13, 3.10, 9.13, 7.26, 4.74], ["curvature"]),
    (
        ANSCOMBE_X,
        [7.46, 6.77, 12.74, 7.11, 7.81, 8.84, 6.08, 5.39, 8.15, 6.42, 5.73],
        ["influence"],
    ),
    (
        [8] * 7 + [19] + [8] * 3,
        [6.58, 5.76, 7.71, 8.84, 8.47, 7.04, 5.25, 12.50, 5.56, 7.91, 6.89],
        ["leverage"],
    ),
]


def simulate(fault, seed, size=200):
    rng = np.random.default_rng(seed)
    a, b, c, noise = rng.normal(size=(4, size))
    extra = {}
    if fault == "curvature":
        noise += 0.4 * c**2
    elif fault == "unequal_variance":
        noise *= np.exp(0.4 * a)
    elif fault == "normality":
        noise = rng.exponential(size=size)
    elif fault == "autocorrelation":
        noise = lfilter([1], [1, -0.45], noise)
    elif fault == "collinearity":
        b = a + 0.2 * b
    elif fault == "influence":
        a[7], noise[7] = 7, -14
    elif fault in ("overfitting", "sample_size"):
        extra = {
            f"z{j}": rng.normal(size=size)
            for j in range(size // 2 if fault == "overfitting" else size // 4)
        }
    y = 30 + 2 * a - b + noise
    if fault == "leakage":
        extra = {"copy": y + 0.03 * rng.normal(size=size)}
    return {"y": y, "a": a, "b": b, "c": c, **extra}


def found(data, formula="y ~ .", **options):
    return [finding.check for finding in fitline.analyze(formula, data, **options).findings]


FAULTS = ["curvature", "unequal_variance", "normality", "autocorrelation", "collinearity"]
FAULTS += ["influence", "overfitting", "sample_size", "leakage"]


def size_for(fault):
    return 40 if fault in ("overfitting", "sample_size") else 200


@pytest.mark.parametrize("fault", FAULTS)
def test_planted_faults_are_found(fault, monkeypatch):
    # Trying penalties is most of the time, and is no part of finding.
    monkeypatch.setattr(Remedies, "cures", lambda _: {})
    assert sum(fault in found(simulate(fault, seed, size_for(fault))) for seed in range(40)) >= 36


@pytest.mark.parametrize(("size", "runs"), [(50, 200), (5_000, 40), (500_000, 10)])
def test_sound_data_is_rarely_warned_about(size, runs):
    assert sum(bool(found(simulate(None, seed, size))) for seed in range(runs)) <= runs / 10


def test_a_tiny_fault_in_many_rows_does_not_matter():
    data = simulate(None, 0, 500_000)
    data["y"] += 0.02 * data["a"] ** 2
    check = fitline.analyze("y ~ .", data).checks["curvature"]
    assert check.evidence["p_value"] < 1e-10
    assert check.status == "passed"


def test_intervals_cover_what_they_claim():
    rng, hits = np.random.default_rng(0), []
    # Each run has 60 separate groups, so its hits are all but independent.
    groups, new = np.repeat(np.arange(60), 3), {"g": np.arange(60), "x": np.full(60, 0.5)}
    for _ in range(150):
        x = rng.normal(size=180)
        model = fitline.fit(
            "y ~ x + C(g)", {"g": groups, "x": x, "y": groups + x + rng.normal(size=180)}
        )
        mean = new["g"] + new["x"]
        for kind, truth in (("confidence", mean), ("prediction", mean + rng.normal(size=60))):
            bounds = model.predict(new, kind)
            hits.append((bounds["lower"].to_numpy() < truth) & (truth < bounds["upper"].to_numpy()))
    coverage = np.reshape(hits, (150, 2, 60)).mean(axis=(0, 2))
    assert np.all((coverage >= 0.94) & (coverage <= 0.96))


@pytest.mark.parametrize(("x", "y", "verdict"), ANSCOMBE)
def test_anscombe(x, y, verdict):
    assert found({"x": x, "y": y}) == verdict


@pytest.mark.parametrize("column", ["y", "c", "hidden"])
def test_sorted_rows_raise_no_alarm_about_time(column):
    table = pd.DataFrame(simulate("curvature", 0, 400)).assign(
        hidden=np.random.default_rng(1).normal(size=400)
    )
    table["y"] += table["hidden"]
    analysis = fitline.analyze("y ~ a + b + c", table.sort_values(column))
    check = analysis.checks["autocorrelation"]
    assert check.evidence["statistic"] < 1.8
    assert f"sorted by {column}" in check.summary
    assert "autocorrelation" not in [finding.check for finding in analysis.findings]


@pytest.mark.parametrize("name", ["year", "x"])
def test_a_trend_over_time_does(name):
    data = simulate("autocorrelation", 0) | {name: np.arange(200)}
    assert "autocorrelation" in found(data)


def test_checks_that_cannot_run_say_why():
    checks = fitline.analyze("y ~ x", {"x": [1, 2, 3, 4], "y": [2, 4, 6, 8]}).checks
    assert checks["normality"].status == "not run"
    assert "exact" in checks["normality"].summary
    assert "two predictors" in checks["collinearity"].summary


@pytest.mark.parametrize("fault", [*FAULTS, "grouping", "auto"])
def test_every_printed_remedy_runs(fault, tmp_path, auto_mpg):
    path, formula, options = tmp_path / "my $data.csv", "y ~ .", []
    table = pd.DataFrame(simulate(fault, 1, size_for(fault))).rename(columns={"c": "c (m²)"})
    if fault == "grouping":
        table["firm"] = np.arange(200) // 5
        table["y"] += 2 * np.sin(table["firm"] ** 2)
        formula = "y ~ a + b"
    table.to_csv(path, index=False)
    if fault == "auto":
        path, formula, options = (
            auto_mpg,
            "mpg ~ .",
            ["--impute", "median", "--cov", "HC1", "--drop", "name"],
        )
    printed = CliRunner().invoke(app, ["fit", str(path), formula, *options]).stdout
    commands = [line for line in printed.splitlines() if line.startswith("    fitline ")]
    calls = [f.remedy.call for f in fitline.analyze(formula, path).findings if f.remedy.call]
    assert commands
    assert calls
    for command in commands:
        result = CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False)
        assert result.exit_code == 0
    for call in calls:
        assert isinstance(eval(call), fitline.Model)


@pytest.mark.parametrize("fault", ["curvature", "collinearity", "leakage"])
def test_a_changed_formula_cures_its_finding(fault):
    data = simulate(fault, 2)
    remedy = fitline.analyze("y ~ .", data).checks[fault].finding.remedy
    assert eval(remedy.call.replace(".fit(", ".analyze(")).checks[fault].status == "passed"


def test_every_finding_names_a_check():
    x, y, _ = ANSCOMBE[3]
    analysis = fitline.analyze("y ~ x", {"x": x, "y": y})
    assert analysis.checks["leverage"].finding == analysis.findings[0]
    table = simulate("grouping", 1) | {"firm": np.arange(200) // 5}
    table["y"] += 2 * np.sin(table["firm"] ** 2)
    analysis = fitline.analyze("y ~ a + b", table)
    assert analysis.checks["grouping"].finding in analysis.findings
