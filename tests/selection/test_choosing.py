import json

import numpy as np
import pytest
import statsmodels.formula.api as smf
from click.testing import CliRunner

import fitline
from fitline.cli.app import app
from tests.support import CutSource, close


def test_formulas_are_compared_on_the_same_rows(table):
    formulas, complete = ["y ~ a", "y ~ a + gappy + h"], table.dropna()
    found = fitline.compare(formulas, table)
    peers = [smf.ols(formula, complete).fit() for formula in formulas]
    close(found.adj_r_squared, [peer.rsquared_adj for peer in peers])
    close(found.aic, [peer.aic + 2 for peer in peers])
    close(found.bic, [peer.bic + np.log(len(complete)) for peer in peers])
    close(found.cv_rmse, [fitline.cross_validate(formula, complete).rmse for formula in formulas])
    assert found.best == found.recommended == formulas[1]


@pytest.mark.parametrize("folds", ["loo", 83])
def test_a_row_that_one_formula_cannot_predict_is_scored_for_none(table, folds):
    found = fitline.compare(["y ~ a", "y ~ a + g"], table, folds=folds)
    errors = np.delete(smf.ols("y ~ a", table).fit().get_influence().resid_press, 17)
    close(found.cv_rmse[0], np.sqrt(np.mean(errors**2)))
    assert "row 17" in found.notes[-1]


@pytest.mark.parametrize(
    ("formulas", "message"),
    [("y ~ a", "a list"), (["y ~ a", "log(y) ~ a"], "same left side"), (["y ~ q"], "In 'y ~ q'")],
)
def test_comparisons_that_are_refused(table, formulas, message):
    with pytest.raises(fitline.FitlineError, match=message):
        fitline.compare(formulas, table)


@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_forward_selection_takes_the_steps_of_refitting(table, criterion):
    def value(terms):
        formula = "y ~ " + " + ".join(["1", *terms])
        return getattr(smf.wls(formula, table, weights=table.w).fit(), criterion)

    waiting, chosen, steps = ["day", "h", "a", "C(site)", "b"], [], [value([])]
    source = CutSource(table, 30)
    found = fitline.forward_select(
        f"y ~ {' + '.join(waiting)}", source, criterion=criterion, weights="w"
    )
    while (best := min((value([*chosen, term]), term) for term in waiting))[0] < steps[-1] - 1e-9:
        chosen.append(best[1])
        steps.append(best[0])
    assert found.selected == chosen
    close(np.diff(getattr(found, criterion)), np.diff(steps))
    close(getattr(found.model, criterion), getattr(found, criterion)[-1])
    assert "optimistic" in found.model.notes[-1]


def test_parts_enter_before_their_products(table):
    curved = table.assign(y=table.y + table.a * table.w, twin=2 * table.b)
    found = fitline.forward_select("y ~ a + w + b + twin + h", curved, degree=2)
    assert found.selected.index("a:w") > max(map(found.selected.index, "aw"))
    assert not found.model.aliased
    close(found.model.bic, found.bic[-1])


def test_selection_among_more_columns_than_rows_stops_at_an_exact_fit():
    random = np.random.default_rng(0)
    data = {f"x{index}": random.normal(size=40) for index in range(220)}
    data["y"] = 5 * data["x7"] - 2 * data["x99"]
    assert fitline.forward_select("y ~ .", data).selected == ["x7", "x99"]


def test_noise_selects_nothing():
    found = fitline.forward_select("y ~ x", {"x": [1, 2, 3, 4] * 5, "y": [1, -1, -1, 1] * 5})
    assert (found.formula, found.rejected) == ("y ~ 1", ["x"])


@pytest.mark.parametrize(
    ("line", "key"),
    [
        (["cross-validate", "mpg ~ .", "--folds", "4", "--degree", "2"], "rmse"),
        (["degrees", "mpg ~ horsepower", "--max-degree", "4"], "train_rmse"),
        (["compare", "mpg ~ horsepower", "mpg ~ weight", "--folds", "loo"], "bic"),
        (["select", "mpg ~ .", "--max-terms", "2"], "model"),
        (["path", "mpg ~ .", "--method", "ridge", "--alphas", "1,10"], "scaled_coef"),
        (["fit", "mpg ~ .", "--method", "elastic-net", "--alpha", ".1", "--scale", "none"], "coef"),
    ],
)
def test_commands(auto_mpg, line, key):
    line = [line[0], str(auto_mpg), *line[1:]]
    printed, as_json = (CliRunner().invoke(app, line + more) for more in ([], ["--json"]))
    assert "mpg ~" in printed.stdout
    assert "Left out 6 rows" in printed.stderr
    assert "Left out" not in printed.stdout
    assert json.loads(as_json.stdout)[key]


def test_results_have_tables_of_the_callers_kind(table):
    for data, module in [(table, "pandas"), (table.to_dict("list"), "polars")]:
        for result in (
            fitline.cross_validate("y ~ a", data),
            fitline.sweep_degrees("y ~ a", data, max_degree=2),
            fitline.penalty_path("y ~ a", data, alphas=[1]),
            fitline.compare(["y ~ a"], data),
            fitline.forward_select("y ~ a", data),
        ):
            assert type(result.table()).__module__.startswith(module)
            assert "<table>" in result._repr_html_()


def test_a_short_first_fold_in_time_does_not_rule_out_curves():
    years = np.repeat(np.arange(2000, 2020), 5)
    data = {"year": years, "y": (years - 2000) ** 2 + np.random.default_rng(0).normal(size=100)}
    sweep = fitline.sweep_degrees("y ~ year", data, time="year")
    assert sweep.degree == 2
    assert "too little came before" in sweep.notes[0]


def test_formulas_are_compared_under_weights_given_as_an_array(table):
    complete = table.dropna()
    weights = np.random.default_rng(0).uniform(0.5, 2, len(complete))
    found = fitline.compare(["y ~ a", "y ~ a + b"], complete, weights=weights)
    peers = [smf.wls(formula, complete, weights=weights).fit() for formula in found.formulas]
    close(found.adj_r_squared, [peer.rsquared_adj for peer in peers])


def test_selected_terms_are_not_called_a_polynomial_of_the_degree_offered():
    # The errors are orthogonal to every cubic, so no power beyond the first can enter.
    table = {"x": [-2, -1, 0, 1, 2], "y": [-19, -14, 6, 6, 21]}
    model = fitline.forward_select("y ~ x", table, degree=3).model
    assert model.coef == pytest.approx({"Intercept": 0, "x": 10})
    assert "polynomial" not in str(model)
    assert "degree" not in model.to_dict()["method"]
