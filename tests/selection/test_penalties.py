import tracemalloc

import numpy as np
import pandas as pd
import pytest
from formulaic import model_matrix
from sklearn import linear_model as peers
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import fitline
from tests.support import CutSource, close, values

TIGHT = {"tol": 1e-13, "max_iter": 1_000_000}
PEERS = {"ridge": peers.Ridge, "lasso": peers.Lasso, "elasticnet": peers.ElasticNet}


@pytest.mark.parametrize("scale", [None, "minmax", "none"])
@pytest.mark.parametrize("method", list(PEERS))
@pytest.mark.parametrize("right", ["a + b + h", "a + I(a ** 2) + w * h", "0 + h + w"])
def test_fits_agree_with_scikit_learn(table, right, method, scale):
    X, intercept = model_matrix(right, table), not right.startswith("0")
    X = X.drop(columns="Intercept", errors="ignore")
    spans = {None: X.std(ddof=0), "minmax": X.max() - X.min(), "none": 1}[scale]
    peer = PEERS[method](0.05, fit_intercept=intercept, **TIGHT).fit(X / spans, table.y)
    model = fitline.fit(
        f"y ~ {right}", CutSource(table, 20), method=method, alpha=0.05, scale=scale
    )
    close([model.coef[name] for name in X], peer.coef_ / spans, 1e-6)
    close(model.coef.get("Intercept", 0), peer.intercept_, 1e-6)
    close(model.predict(table)["prediction"], peer.predict(X / spans), 1e-6)
    if intercept:
        close(model.r_squared, peer.score(X / spans, table.y), 1e-6)


@pytest.mark.parametrize(
    ("scale", "scaler"), [("standard", StandardScaler), ("minmax", MinMaxScaler)]
)
def test_scaled_coefficients_are_the_penalised_ones(table, scale, scaler):
    peer = peers.Ridge(5).fit(scaler().fit_transform(table[["a", "b"]]), table.y)
    model = fitline.fit("y ~ a + b", table, method="ridge", alpha=5, scale=scale)
    close(model.scaled_coef, [peer.intercept_, *peer.coef_])


@pytest.mark.parametrize("method", list(PEERS))
def test_weights(table, method):
    X = StandardScaler().fit_transform(table[["a", "b"]], sample_weight=table.w)
    peer = PEERS[method](0.3, **TIGHT).fit(X, table.y, sample_weight=table.w)
    model = fitline.fit("y ~ a + b", table, method=method, alpha=0.3, weights="w")
    close(model.predict(table).prediction, peer.predict(X), 1e-8)


@pytest.mark.parametrize("method", ["ridge", "lasso"])
def test_units_do_not_matter(table, method):
    moved = table.assign(a=table.a * 1e-170, b=table.b + 1.7e9, y=table.y * 1e100, flat=0.1)
    plain = fitline.fit("y ~ a + b + w", table, method=method).predict(table).prediction
    model = fitline.fit("y ~ a + b + w + flat", moved, method=method)
    close(model.predict(moved).prediction / 1e100, plain, 1e-8)
    assert model.coef["flat"] == 0


def test_the_path_scales_each_fold_by_its_own_rows(table):
    columns, alphas = ["a", "b", "w"], [1, 0.1, 0.01]
    path = fitline.penalty_path("y ~ a + b + w", table, alphas=alphas, folds=5)
    for index, alpha in enumerate(alphas):
        steps = make_pipeline(StandardScaler(), peers.Lasso(alpha, **TIGHT))
        cv = KFold(5, shuffle=True, random_state=0)
        errors = table.y - cross_val_predict(steps, table[columns], table.y, cv=cv)
        close(path.cv_rmse[index], np.sqrt(np.mean(errors**2)))
        fitted = steps.fit(table[columns], table.y).predict(table[columns])
        close(path.scaled_coef[index], steps[-1].coef_, 1e-8)
        close(path.intercept[index] + table[columns] @ path.coef[index], fitted)
        close(path.train_rmse[index], np.sqrt(np.mean((table.y - fitted) ** 2)))


def test_a_strong_signal_is_not_held_back_by_the_grid(table):
    steep = table.assign(y=table.y + 1e4 * table.a)
    close(fitline.fit("y ~ a + b", steep, method="lasso").coef["b"], 1 / 900, 0.15)


@pytest.mark.parametrize("method", list(PEERS))
def test_more_columns_than_rows(method):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(5, 2, size=(30, 260))).add_prefix("x")
    data = X.assign(g=np.tile(["p", "q"], 15), y=3 * X.x0 + random.normal(size=30))
    X["g"] = data.g == "q"
    steps = make_pipeline(StandardScaler(), PEERS[method](0.2, **TIGHT))
    model = fitline.fit("y ~ .", data, method=method, alpha=0.2)
    close(model.predict(data).prediction, steps.fit(X, data.y).predict(X), 1e-7)
    errors = data.y - cross_val_predict(steps, X, data.y, cv=KFold(3))
    path = fitline.penalty_path(
        "y ~ .", data, method, alphas=[9, 0.2], folds=3, split="consecutive"
    )
    close(path.cv_rmse[1], np.sqrt(np.mean(errors**2)), 1e-7)


def test_wide_folds_share_their_rows_and_skip_incomplete_ones():
    data = pd.DataFrame(np.random.default_rng(1).normal(size=(25, 230))).add_prefix("x")
    data.loc[4, "x9"] = np.nan
    X, y = data.dropna().drop(columns="x0"), data.dropna().x0
    errors = y - cross_val_predict(make_pipeline(MinMaxScaler(), peers.Ridge(2)), X, y, cv=KFold(3))
    options = {"method": "ridge", "alpha": 2, "scale": "minmax", "folds": 3, "split": "consecutive"}
    close(fitline.cross_validate("x0 ~ .", data, **options).rmse, np.sqrt(np.mean(errors**2)))


def test_wide_tables_need_no_square_matrix():
    random = np.random.default_rng(0)
    data = {f"x{index}": random.normal(size=12) for index in range(2000)}
    fitline.fit("x0 ~ x1", data, method="ridge", alpha=1)
    tracemalloc.start()
    fitline.fit("x0 ~ .", data, method="ridge", alpha=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 2000**2 / 2


@pytest.mark.parametrize("method", [*PEERS, "huber"])
def test_models_save_and_predict_with_no_inference(table, method, tmp_path):
    model = fitline.fit("y ~ a + b + h", table, method=method, test_size=0.2)
    model.save(tmp_path / "model.json")
    loaded = fitline.load(tmp_path / "model.json")
    assert str(loaded) == str(model)
    predicted = loaded.predict(table, "prediction")
    close(predicted.prediction, model.predict(table).prediction, 0)
    assert predicted.lower.isna().all()
    assert np.isnan(values(loaded.p_value)).all()
    assert loaded.df_resid is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 1}, "alpha only applies to .*ridge.*not to least squares"),
        ({"method": "lasso", "alpha": 0}, "above 0"),
        ({"method": "lasso", "l1_ratio": 0.5}, "only applies"),
        ({"method": "ridge", "cov": "HC3"}, "cov only applies to .*ols.*not to ridge"),
        ({"method": "ridge", "alpha": 1, "folds": 5}, "only applies"),
        ({"method": "magic"}, "ols, ridge"),
        ({"method": "rid ge"}, "ols, ridge"),
    ],
)
def test_refusals(table, options, message):
    with pytest.raises(fitline.FitlineError, match=message):
        fitline.fit("y ~ a", table, **options)


@pytest.mark.parametrize("scale", ["standard", "minmax"])
@pytest.mark.parametrize("method", list(PEERS))
def test_a_constant_column_keeps_the_coefficient_that_was_penalised(table, method, scale):
    span = table.a.std(ddof=0) if scale == "standard" else np.ptp(table.a)
    scaled = np.column_stack([table.a / span, np.ones(len(table))])
    peer = PEERS[method](0.05, fit_intercept=False, **TIGHT).fit(scaled, table.y + 50)
    shifted = table.assign(k=3.0, y=table.y + 50)
    model = fitline.fit("y ~ 0 + a + k", shifted, method=method, alpha=0.05, scale=scale)
    close(values(model.scaled_coef), peer.coef_, 1e-6)


@pytest.mark.parametrize("others", [1, 250], ids=["tall", "wide"])
@pytest.mark.parametrize(("level", "spread"), [(2.0, 0), (0.1, 0), (1234.567, 0), (1e7, 1)])
def test_spreads_beside_categories_that_stand_for_the_intercept(level, spread, others):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(15, others))).add_prefix("x")
    X["k"] = level + spread * rng.normal(size=15)
    table = X.assign(g=list("aabcc") * 3, y=5 + rng.normal(size=15))
    model = fitline.fit("y ~ 0 + .", table, method="ridge", alpha=3, scale="standard")
    span = X.k.std(ddof=0) if spread else level
    close(model.scaled_coef["k"] / model.coef["k"], span, 1e-7)
    if not spread:
        X = X.join(pd.get_dummies(table.g, dtype=float))
        scaled = (X / X.std(ddof=0)).assign(k=1.0)
        peer = peers.Ridge(3, fit_intercept=False).fit(scaled, table.y)
        close(model.coef["k"], peer.coef_[others] / level, 1e-7)
