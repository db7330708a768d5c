"""What the automatic model chooses, on tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest

import fitline
from tests.support import CutSource, close


def inputs(size, seed=0, width=4):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.uniform(-2, 2, (size, width)), columns=list("abcdefgh")[:width])
    return table.assign(kind=random.choice(["p", "q", "r"], size)), random


def forms(model):
    return {row["column"]: row["form"] for row in model.to_dict()["method"]["choices"]}


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def bent(table):
    return 2 * np.sin(2 * table.a) + table.b + table.a * table.c + 2 * (table.kind == "q")


@pytest.fixture(scope="module")
def curved():
    table, random = inputs(800)
    return table.assign(y=bent(table) + random.normal(0, 0.3, len(table)))


@pytest.fixture(scope="module")
def model(curved):
    return fitline.fit("y", curved)


def test_finds_the_curve_the_line_the_category_and_the_pair(model):
    found, new = forms(model), inputs(2000, seed=1)[0]
    assert (found["a"], found["b"], found["d"]) == ("a smooth curve", "a straight line", "left out")
    assert found["kind"] == "a category of 3 levels"
    assert "a pair" in (found.get("a with c"), found.get("c with a"))
    assert rms(model.predict(new).prediction - bent(new)) < 0.1


def test_the_response_alone_is_short_for_all_columns(curved, model):
    assert fitline.fit("y ~ .", curved, method="auto").coef == model.coef
    assert set(forms(fitline.fit("y ~ a + b", curved, method="auto"))) == {"a", "b"}
    with pytest.raises(fitline.FitlineError, match="has no ~"):
        fitline.fit("y = a + b", curved)
    with pytest.raises(fitline.FitlineError, match="no column 'yy'"):
        fitline.fit("yy", curved)


def test_a_straight_line_stays_straight():
    bends = 0
    for seed in range(60):
        table, random = inputs(150, seed, width=6)
        table["y"] = 20 + 2 * table.a - table.b + random.normal(size=len(table))
        formula = fitline.fit("y", table).formula
        bends += "curve" in formula or ":" in formula or not formula.startswith("y ~")
    assert bends < 6


def test_an_exact_line_is_found_exactly():
    table = inputs(50)[0].assign(y=lambda t: 3 + 2 * t.a)
    close(
        fitline.fit("y", table).predict({"a": 1.5, **table.iloc[0, 1:5]})["prediction"], [6], 1e-6
    )


def test_a_log_response_is_predicted_as_a_mean():
    table, random = inputs(6000)
    median = np.exp(2 + table.a + 0.5 * table.b)
    model = fitline.fit("y", table.assign(y=median * random.lognormal(0, 0.8, len(table))))
    assert model.formula.startswith("log(y) ~")
    close(model.predict(table).prediction.mean(), median.mean() * np.exp(0.32), rtol=0.06)


def test_intervals_follow_the_spread():
    def drawn(size, seed):
        table, random = inputs(size, seed)
        return table.assign(y=3 * table.a + (table.a + 2.3) * random.standard_t(5, size))

    new = drawn(9000, 1).sort_values("a")
    found = fitline.fit("y", drawn(3000, 0)).predict(new, "prediction")
    covered = ((found.lower < new.y) & (new.y < found.upper)).to_numpy()
    assert all(0.93 < third.mean() < 0.97 for third in np.array_split(covered, 3))


@pytest.mark.parametrize("effect", [0, 3])
def test_intervals_hold_where_few_predictions_differ(effect):
    table, random = inputs(600)
    table = table.assign(y=effect * (table.kind == "q") + random.normal(size=600)).sort_values("y")
    found = fitline.fit("y ~ kind", table, method="auto").predict(table, "prediction")
    close(found.upper - found.lower, np.full(600, 2 * 1.96), rtol=0.2)
    assert fitline.analyze("y ~ kind", table, method="auto").checks["curvature"].status == "passed"


def test_units_and_origin_do_not_matter(curved, model):
    moved = curved.assign(a=curved.a * 1e6 + 1e12, b=curved.b * 1e-9, y=curved.y * 1e200)
    close(
        fitline.fit("y", moved).predict(moved).prediction / 1e200,
        model.predict(curved).prediction,
        0,
        1e-5,
    )


def test_blocks_do_not_matter_past_the_sample_either():
    table, random = inputs(24_000)
    table["y"] = bent(table) + random.normal(size=len(table))
    whole, cut = fitline.fit("y", table), fitline.fit("y", CutSource(table, 5000))
    assert cut.n_obs == len(table)
    close(cut.coef, whole.coef, rtol=1e-6, atol=1e-8)


def test_every_new_row_gets_a_prediction(curved, model):
    rows = pd.concat([curved[:1]] * 4, ignore_index=True)
    rows.loc[0, "a"], rows.loc[1, "b"], rows.loc[2, "kind"], rows.loc[3, "kind"] = (
        np.nan,
        1e9,
        "z",
        None,
    )
    found = model.predict(rows, "prediction")
    assert (found[["prediction", "lower", "upper"]].abs() < 15).all().all()
    assert found.note.str.len().min() > 0
    usual = model.predict(curved[:1], "prediction")
    assert found.upper[2] - found.lower[2] > 2 * (usual.upper[0] - usual.lower[0])


def test_gaps_that_mean_something_get_an_effect(curved):
    hidden = np.arange(len(curved)) % 5 == 0
    table = curved.assign(d=curved.d.mask(hidden), y=curved.y + 5 * hidden)
    model = fitline.fit("y", table)
    assert model.n_obs == len(table)
    assert rms(model.predict(table).prediction - table.y) < 0.35


def test_a_wild_value_in_training_does_not_flatten_its_line(curved):
    table = curved.copy()
    table.loc[0, "b"] = 1e9
    assert rms((fitline.fit("y", table).predict(curved).prediction - curved.y)[1:]) < 0.35


def test_thousands_of_rare_levels_are_shrunk_or_pooled(curved):
    random = np.random.default_rng(0)
    table = pd.concat([curved] * 4, ignore_index=True)
    table["shop"] = random.integers(0, 1500, len(table)).astype(str)
    table["y"] = table.b + random.normal(size=len(table))
    found = fitline.fit("y ~ b + C(shop)", table, method="auto").predict(table)
    assert rms(found.prediction - table.b) < 0.2


def test_weights_decide_between_rows():
    table, random = inputs(400)
    table["w"] = np.where(np.arange(400) % 2, 1e-4, 1.0)
    table["y"] = table.a + random.normal(size=400) * 0.1 / np.sqrt(table.w)
    found = fitline.fit("y", table, weights="w").predict(table, "prediction")
    assert rms(found.prediction - table.a) < 0.03
    close((found.upper - found.lower)[[0, 1]], [0.39, 39], rtol=0.3)


def test_noise_that_only_tells_groups_apart_is_not_trusted(cases):
    table = cases / "statistics/holdout_groups.csv"
    model = fitline.fit("y", table, groups="batch")
    assert model.to_dict()["method"]["left_out"]["r_squared"] < 0.3
    assert fitline.cross_validate("y", table, groups="batch", folds=4).r_squared < 0.1


def test_a_saved_model_predicts_and_prints_alike(curved, tmp_path):
    table = curved.assign(y=np.exp(curved.y / 3), b=curved.b.mask(curved.b > 1.5))
    model, new = fitline.fit("y", table), table[:50].assign(a=np.linspace(-9, 9, 50), kind="z")
    model.save(tmp_path / "m.json")
    loaded = fitline.load(tmp_path / "m.json")
    assert str(loaded) == str(model)
    pd.testing.assert_frame_equal(
        loaded.predict(new, "prediction"), model.predict(new, "prediction")
    )


def test_there_are_no_p_values(model):
    assert np.isnan(list(model.p_value.values())).all()
    with pytest.raises(fitline.FitlineError, match="chose its own terms"):
        model.hypothesis("b = 0")


def test_cross_validation_chooses_afresh_and_scores_in_the_columns_units(curved):
    from sklearn.model_selection import KFold

    table, errors = curved.assign(y=np.exp(curved.y / 3)), []
    for train, test in KFold(3, shuffle=True, random_state=0).split(table):
        predicted = fitline.fit("y", table.iloc[train]).predict(table.iloc[test]).prediction
        errors.append(rms(predicted - table.y.iloc[test]))
    close(fitline.cross_validate("y", table, folds=3).fold_rmse, errors, rtol=1e-6)
    comparison = fitline.compare(["y ~ .", "y"], table, folds=3)
    assert comparison.best == "y"
    close(comparison.cv_rmse[1], rms(errors), rtol=1e-2)


def test_the_plain_error_beside_it_is_leave_one_out(curved, model):
    plain = model.to_dict()["method"]["left_out"]["least_squares_rmse"]
    close(plain, fitline.cross_validate("y ~ .", curved, folds="loo").rmse, rtol=2e-3)


@pytest.mark.parametrize("y", [np.full(40, 3.0), np.random.default_rng(5).normal(size=40)])
def test_with_nothing_to_find_it_predicts_about_the_mean(y):
    table = inputs(40)[0].assign(y=y, same=1.0)
    found = fitline.analyze("y", table).model.predict(table, "prediction")
    close(found.prediction, np.full(40, y.mean()), atol=0.6 * y.std() + 1e-12)


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("y", {"degree": 2}, "chooses its own curves"),
        ("y", {"cov": "HC3"}, "only applies to"),
        ("y", {"folds": 5}, "nor folds"),
        ("y ~ a + offset(b)", {"method": "auto"}, "offset"),
    ],
)
def test_refusals(curved, formula, options, words):
    with pytest.raises(fitline.FitlineError, match=words):
        fitline.fit(formula, curved, **options)


def test_it_is_the_first_remedy_for_several_findings(auto_mpg):
    first = fitline.analyze("mpg ~ .", auto_mpg).findings[0]
    assert first.remedy.command.endswith("--method auto")
    assert fitline.analyze("mpg ~ .", auto_mpg, method="auto").findings == []


def test_its_checks_find_a_leak_a_typing_error_and_noise(curved):
    def found(table):
        return {finding.check: finding for finding in fitline.analyze("y", table).findings}

    assert "- copy" in found(curved.assign(copy=curved.y * 2))["leakage"].remedy.call
    assert found(curved.assign(y=curved.y.mask(curved.index == 7, 60)))["influence"].evidence == {
        "rows": [7]
    }
    assert "signal" in found(curved.assign(y=np.random.default_rng(0).normal(size=len(curved))))


def test_rows_that_are_predicted_at_the_floor_are_no_misses():
    table, random = inputs(400)
    table["y"] = np.maximum(2 + 3 * table.a + 2 * table.b + random.normal(0, 0.3, 400), 0)
    assert fitline.analyze("y", table).checks["curvature"].status == "passed"


def test_a_rare_yes_is_no_typing_error():
    table, random = inputs(500)
    table["y"] = (table.a + random.normal(0, 0.05, 500) > 1.5) * 1.0
    table.loc[table.a.idxmin(), "y"] = 1
    assert fitline.analyze("y", table).checks["influence"].finding is None


def test_a_pair_does_not_rest_on_a_few_rows():
    table, random = inputs(300)
    table["kind"] = ["rare"] * 4 + ["usual"] * 296
    table["y"] = table.a * (1 + 12 * (table.kind == "rare")) + random.normal(0, 1, 300)
    assert "a pair" not in forms(fitline.fit("y", table)).values()


def test_rows_that_are_left_out_are_not_counted_as_filled(curved):
    table = curved.copy()
    table.loc[:9, "b"], table.loc[:3, "y"] = np.nan, np.nan
    with pytest.warns(fitline.FitlineWarning) as caught:
        fitline.fit("y", table)
    assert any(" in 6 rows: rows 4, 5" in str(each.message) for each in caught)


def test_weights_leave_a_column_of_their_own_name_alone(curved):
    table, weights = curved.rename(columns={"a": "(weights)"}), np.linspace(1, 2, len(curved))
    found = fitline.fit("y ~ `(weights)`", table, weights=weights).coef["(weights)"]
    close(found, np.polyfit(curved.a, curved.y, 1, w=weights**0.5)[0], 1e-9)
