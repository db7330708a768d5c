import numpy as np
import pytest
from sklearn import linear_model as peers
from sklearn import model_selection as splitters
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fitline
from fitline import FitlineError
from tests.support import CutSource, close

SHUFFLED = splitters.KFold(5, shuffle=True, random_state=4)


def peer_rmse(model, table, columns, cv, **more):
    scoring = "neg_root_mean_squared_error"
    return -splitters.cross_val_score(
        model, table[columns], table.y, cv=cv, scoring=scoring, **more
    )


def refitted(formula, table, cv, **options):
    """The pooled RMSE and the rows scored, from a fresh fit for each fold."""
    errors = np.empty(len(table))
    for train, test in cv.split(table):
        model = fitline.fit(formula, table.iloc[train], **options)
        errors[test] = table.y.iloc[test] - model.predict(table.iloc[test]).prediction
    known = ~np.isnan(errors)
    weights = table[options["weights"]][known] if "weights" in options else None
    return np.sqrt(np.average(errors[known] ** 2, weights=weights)), known.sum()


@pytest.mark.parametrize(
    ("options", "cv"),
    [
        ({"seed": 4}, SHUFFLED),
        ({"split": "consecutive"}, splitters.KFold(5)),
        ({"split": "time"}, splitters.TimeSeriesSplit(5)),
        ({"time": "day"}, splitters.TimeSeriesSplit(5)),
        ({"groups": "site"}, splitters.GroupKFold(5)),
    ],
)
def test_folds_are_scikit_learns(table, options, cv):
    # Versions of scikit-learn order groups of equal size differently.
    table = table.assign(site=np.repeat(np.arange(12), [*range(1, 12), 17]))
    found = fitline.cross_validate("y ~ a + b", table, folds=5, **options)
    table = table.sort_values("day") if "time" in options else table
    more = {"groups": table.site} if "groups" in options else {}
    model = peers.LinearRegression()
    close(found.fold_rmse, peer_rmse(model, table, ["a", "b"], cv, **more))
    shares = splitters.cross_val_score(model, table[["a", "b"]], table.y, cv=cv, **more)
    close(found.fold_r_squared, shares)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ a + g", {}),
        ("y ~ a * g + b", {"weights": "w"}),
        ("y ~ a + gappy + g", {"impute": "median"}),
        ("y ~ a + gappy", {"impute": "mean", "outliers": "iqr"}),
        ("y ~ a + I(2 * a) + h:C(site)", {}),
        ("y ~ 0 + center(a) + poly(b, 2)", {}),
        ("y ~ poly(a, 3)", {}),
        ("y ~ poly(a, 3)", {"method": "lasso", "alpha": 0.1}),
        ("y ~ a + b + g", {"method": "ridge", "alpha": 9, "scale": "minmax"}),
        ("y ~ a + b + g", {"method": "elasticnet", "alpha": 0.1, "weights": "w"}),
        pytest.param("y ~ a + b", {"method": "huber"}, id="huber"),
        ("y ~ a + b", {"method": "ridge", "seed": 4}),
        ("y ~ b", {"degree": "auto", "seed": 4}),
    ],
)
def test_it_equals_refitting_each_fold(table, formula, options):
    rmse, scored = refitted(formula, table, SHUFFLED, **options)
    found = fitline.cross_validate(formula, CutSource(table, 30), folds=5, **options | {"seed": 4})
    close(found.rmse, rmse)
    assert (found.n_obs, found.n_unscored) == (scored, len(table) - scored)


def test_imputation_and_scaling_match_a_pipeline(table):
    steps = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), peers.Ridge(20))
    options = {"impute": "median", "method": "ridge", "alpha": 20, "folds": 5, "seed": 4}
    found = fitline.cross_validate("y ~ a + gappy", table, **options)
    close(found.fold_rmse, peer_rmse(steps, table, ["a", "gappy"], SHUFFLED))


def test_incomplete_rows_are_left_out_before_the_folds_are_made(table):
    with pytest.warns(fitline.FitlineWarning, match="no value for gappy"):
        found = fitline.cross_validate("y ~ gappy", table, folds=5, seed=4)
    close(found.fold_rmse, peer_rmse(peers.LinearRegression(), table.dropna(), ["gappy"], SHUFFLED))


@pytest.mark.parametrize(
    ("formula", "options"),
    [("y ~ a + g", {"weights": "w"}), ("y ~ far", {}), ("y ~ gappy", {"impute": "median"})],
)
def test_leave_one_out(table, formula, options):
    table = table.assign(far=table.a.mask(table.index == 3, 1e9))[:24]
    rmse, scored = refitted(formula, table, splitters.LeaveOneOut(), **options)
    found = fitline.cross_validate(formula, CutSource(table, 7), folds="loo", **options)
    close(found.rmse, rmse)
    assert (found.n_obs, found.n_unscored) == (scored, 24 - scored)


def test_near_perfect_fits_and_extreme_units(table):
    expected = fitline.cross_validate("y ~ a + b", table).rmse
    steep = table.assign(y=table.y + 1e5 * table.a, b=table.b + 1.7e9)
    close(fitline.cross_validate("y ~ a + b", steep).rmse, expected, 1e-8)
    huge = table.assign(y=table.y * 1e200, a=table.a * 1e-100)
    close(fitline.cross_validate("y ~ a + b", huge).rmse, expected * 1e200)


@pytest.mark.parametrize("options", [{}, {"method": "lasso", "alpha": 0.1}])
def test_one_pass_finds_the_rows_and_one_sums_every_fold(table, options):
    source = CutSource(table, 40)
    fitline.cross_validate("y ~ a + b + h", source, **options)
    assert source.passes == 2


def test_rows_of_one_moment_stay_together(table):
    found = fitline.cross_validate("y ~ a", table.assign(t=table.index // 30), time="t", folds=4)
    assert found.fold_n_obs.tolist() == [30, 23]


def test_a_dot_leaves_out_the_groups(table):
    dotted = fitline.cross_validate("y ~ .", table[["y", "a", "h"]], groups="h")
    close(dotted.rmse, fitline.cross_validate("y ~ a", table, groups="h").rmse)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ a", {"folds": 1}, "folds must be"),
        ("y ~ a", {"folds": 84}, "there are 83"),
        ("y ~ a", {"groups": "h", "folds": 4}, "groups in 'h'"),
        ("y ~ a", {"groups": "gappy"}, "no value in rows"),
        ("y ~ a", {"groups": "h", "time": "day"}, "Choose one"),
        ("y ~ a", {"time": "h"}, "dates or numbers"),
        ("y ~ a", {"test_size": 0.2}, "does not apply"),
        ("y ~ a + h", {"groups": "h"}, "No held-out row"),
        ("y ~ a * C(day)", {}, "cannot identify"),
    ],
)
def test_refusals(table, formula, options, message):
    with pytest.raises(FitlineError, match=message):
        fitline.cross_validate(formula, table, **options)
