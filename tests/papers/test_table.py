"""What a table of models holds. Its figures are statsmodels' own, rounded."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import fitline
from fitline import FitlineError, FitlineWarning
from fitline.reports.papers.cells import estimate_cells, share_cell
from tests.support import command


@pytest.fixture(scope="module")
def cars(auto_mpg):
    return pd.read_csv(auto_mpg, na_values="?").dropna()


def lines(table):
    """By label; the line of errors beneath `x` is `(x)`."""
    rows = table.to_dict()["rows"]
    labels = [row[0] or f"({above[0]})" for above, row in zip([[""], *rows], rows, strict=False)]
    assert len(set(labels)) == len(labels)
    return {label: row[1:] for label, row in zip(labels, rows, strict=True)}


def footnotes(table):
    return " ".join(table.to_dict()["footnotes"])


def test_figures_and_stars(cars):
    formula = "mpg ~ acceleration + cylinders + horsepower + displacement + origin"
    table = fitline.table(
        [fitline.fit(formula, cars), fitline.analyze(formula, cars, cov="HC3")],
        stars=True,
        digits=4,
    )
    found, seen = lines(table), set()
    for column, cov in enumerate(["nonrobust", "HC3"]):
        peer = smf.ols(formula, cars).fit(cov_type=cov, use_t=True)
        for term, p in peer.pvalues.items():
            label = term.replace("[T.", ": ").removesuffix("]")
            stars = "***" if p < 0.01 else "**" if p < 0.05 else "*" if p < 0.1 else ""
            assert found[label][column] == f"{peer.params[term]:.4f}{stars}"
            assert found[f"({label})"][column] == f"({peer.bse[term]:.4f})"
            seen.add(stars)
    assert len(seen) > 2
    assert found["R²"] == [f"{peer.rsquared:.4f}"] * 2
    assert found["Adjusted R²"] == [f"{peer.rsquared_adj:.4f}"] * 2
    assert found["Observations"] == ["392", "392"]
    assert found["Standard errors"] == ["Classical", "HC3 robust"]
    assert "* p < 0.1, ** p < 0.05, *** p < 0.01" in footnotes(table)
    assert "Reference level: Europe for origin." in footnotes(table)
    assert "*" not in str(fitline.table(fitline.fit(formula, cars)))


@pytest.mark.parametrize(
    ("estimate", "std_err", "digits", "expected"),
    [
        (1.23456, 0.5, None, ["1.235", "(0.500)"]),
        (-0.0076766, 0.000257, None, ["-0.00768", "(0.00026)"]),
        (0.0004, 0.12, None, ["0.00040", "(0.120)"]),
        (1.23456, 0.034, 2, ["1.23", "(0.03)"]),
        (-0.006, 0.0021, 2, ["-0.0060", "(0.0021)"]),
        (1.5e-6, 2.8e-7, None, ["1.50e-06", "(2.80e-07)"]),
        (3e15, 2e13, None, ["3.00e+15", "(2.00e+13)"]),
        (1234.6, 20.2, 0, ["1235", "(20)"]),
        (2.0, np.nan, None, ["2.000", "(–)"]),
    ],
)
def test_rounding(estimate, std_err, digits, expected):
    assert list(map(str, estimate_cells(estimate, std_err, 0, digits))) == expected


def test_an_imperfect_fit_is_not_rounded_to_one():
    assert str(share_cell(0.99996, None)) == "0.99996"


def test_absorbed_effects(cars):
    models = [
        fitline.fit("mpg ~ weight", cars),
        fitline.fit("mpg ~ weight | year + origin", cars, cluster=["year", "cylinders"]),
    ]
    table = fitline.table(models, labels={"year": "Year"})
    found = lines(table)
    full, effects = (smf.ols(f"mpg ~ {x}C(year) + origin", cars).fit() for x in ("weight + ", ""))
    assert found["Within R²"] == ["", f"{1 - full.ssr / effects.ssr:.3f}"]
    assert found["Year fixed effects"] == found["origin fixed effects"] == ["No", "Yes"]
    assert found["Standard errors"] == ["Classical", "Clustered"]
    assert found["Clustered by"] == ["", "Year, cylinders"]
    assert any(note.startswith("(2): With only 5 clusters") for note in table.notes)


def test_rows_are_shared_only_where_they_mean_the_same(cars):
    formulas = [
        "mpg ~ origin * weight + weight^2",
        "log(mpg) ~ weight * C(origin) + I(weight^2)",
        "mpg ~ C(origin, baseline='USA') + log(weight)",
    ]
    labels = {"weight": "Mass", "mpg": "MPG", "Intercept": "Constant"}
    found = lines(fitline.table([fitline.fit(f, cars) for f in formulas], labels=labels))
    filled = {label: [bool(cell) for cell in row] for label, row in found.items()}
    assert found["Dependent variable"] == ["MPG", "log(MPG)", "MPG"]
    assert filled["Constant"] == [True, True, True]
    for label in ("Mass²", "origin: Japan (vs Europe)", "origin: USA (vs Europe) × Mass"):
        assert filled[label] == [True, True, False]
    assert filled["origin: Japan (vs USA)"] == filled["log(Mass)"] == [False, False, True]


def test_terms_are_chosen_and_the_rest_named(cars):
    model = fitline.fit("mpg ~ weight + C(year) + C(origin)", cars)
    table = fitline.table([model], terms=["origin", "weight"], labels={"origin: USA": "American"})
    assert list(lines(table))[2:8:2] == ["origin: Japan", "American", "weight"]
    assert "not shown: Intercept and year (12 coefficients)." in footnotes(table)
    with pytest.warns(FitlineWarning, match="is called 'wieght'"):
        fitline.table([model], labels={"wieght": "Mass"})


def test_nothing_is_invented(cars):
    cars = cars.assign(twice=2 * cars["weight"])
    models = {
        "Lasso": fitline.fit("mpg ~ weight + acceleration", cars, method="lasso", alpha=2),
        "Huber": fitline.fit("mpg ~ weight", cars, method="huber"),
        "Auto": fitline.fit("mpg ~ weight + year", cars, method="auto"),
        "Median": fitline.fit("mpg ~ weight", cars, method="quantile"),
        "Aliased": fitline.fit("mpg ~ weight + twice", cars),
    }
    table = fitline.table(models, stars=True)
    found = lines(table)
    assert [bool(cell) for cell in found["(weight)"]] == [False, False, False, True, True]
    assert [cell.endswith("*") for cell in found["weight"]] == [False, False, False, True, True]
    assert (found["acceleration"][0], found["year"][2]) == ("0", "curve")
    assert found["twice"][4] == "not estimable"
    assert (found["R²"][3], found["Quantile"][3]) == ("", "0.5")
    assert "Lasso: no standard errors, since a penalty" in footnotes(table)
    assert "p <" not in footnotes(fitline.table(models["Huber"], stars=True))


def test_groups_are_columns(cars):
    found = lines(fitline.table(fitline.fit_by("mpg ~ weight", cars, by="origin")))
    assert found["()"] == ["Europe", "Japan", "USA"]
    assert found["Observations"] == ["68", "79", "245"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": []}, "no models"),
        ({"models": pd.DataFrame({"x": [1]})}, "Each model must be"),
        ({"models": ["absent.json"]}, "Cannot read the model"),
        ({"terms": ["wieght"]}, "Did you mean 'weight'"),
        ({"terms": []}, "terms must be"),
        ({"digits": -1}, "digits must be"),
        ({"stars": [5]}, "stars must be"),
        ({"labels": ["Mass"]}, "labels must be"),
    ],
)
def test_refusals(cars, options, message):
    with pytest.raises(FitlineError, match=message):
        fitline.table(**{"models": [fitline.fit("mpg ~ weight", cars)], **options})


def test_the_command(cars, tmp_path):
    models = [fitline.fit(f"mpg ~ weight + {x}", cars) for x in ("I(year >= 1976)", "origin")]
    for name, model in zip(["a.json", "b=c.json"], models, strict=True):
        model.save(tmp_path / name)
    labels = {"I(year >= 1976)": "Late, or x=1"}
    flags = ["--stars", "--digits", 2, "--labels", "I(year >= 1976)=Late, or x=1"]
    run = command("table", "First=a.json", "b=c.json", *flags, "--json", cwd=tmp_path)
    named = dict(zip(["First", "(2)"], models, strict=True))
    assert (
        json.loads(run.stdout)
        == fitline.table(named, stars=True, digits=2, labels=labels).to_dict()
    )
    assert "Late, or x=1" in run.stdout
    assert command("table", "a.json", "-o", "t.tex", cwd=tmp_path).returncode == 0
    assert "\\toprule" in (tmp_path / "t.tex").read_text()
    assert ".tex or .md" in command("table", "a.json", "-o", "t.pdf", cwd=tmp_path).stderr
