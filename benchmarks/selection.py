"""Cross-validation, penalties, the degree sweep and Huber regression beside scikit-learn."""

import numpy as np
from sklearn import linear_model
from sklearn.model_selection import KFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import fitline
from benchmarks.estimator import ESTIMATORS
from benchmarks.harness import Job
from benchmarks.tables import arrays, frame

FOLDS = KFold(10, shuffle=True, random_state=0)
RMSE = "neg_root_mean_squared_error"


def correlated(size, width, seed):
    """Neighbouring columns correlate at 0.8, and a fifth of them matter."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((size, width))
    for column in range(1, width):
        X[:, column] = 0.8 * X[:, column - 1] + 0.6 * X[:, column]
    used = min(width // 5, size // 10)
    return X, X[:, : 5 * used : 5] @ rng.normal(size=used) + rng.standard_normal(size)


def side_by_side(name, X, y, answer, rtol, **options):
    contenders = {
        label: lambda home=home: answer(getattr(home, name)(**options).fit(X, y))
        for label, home in [("fitline", fitline), ("scikit-learn", linear_model)]
    }
    return Job(f"{name}, {X.shape[0]:,} × {X.shape[1]:,}", contenders, rtol=rtol)


def folds_job(size, width):
    X, y = arrays(size, width, seed=11)
    table = frame(X, y)
    contenders = {"fitline": lambda: fitline.cross_validate("y ~ .", table).fold_rmse} | {
        name: lambda make=make: -cross_val_score(make(), X, y, cv=FOLDS, scoring=RMSE)
        for name, make in ESTIMATORS.items()
        if name != "fitline"
    }
    return Job(f"10-fold cross-validation, {size:,} × {width}", contenders)


def folds():
    yield folds_job(500_000, 50)
    yield folds_job(400_000, 43)


def penalties():
    X, y = correlated(500_000, 50, seed=12)
    # At its default tolerance, scikit-learn's lasso has about two digits.
    yield side_by_side("LassoCV", X, y, lambda model: model.coef_, 1e-2)
    yield side_by_side("RidgeCV", X, y, lambda model: model.best_score_, 1e-9)
    for name in ("Ridge", "Lasso"):
        yield side_by_side(name, X, y, lambda model: model.coef_, 1e-2, alpha=0.01)


def broad():
    for shape in [(400, 10), (5000, 500), (200, 5000)]:
        X, y = correlated(*shape, seed=13)
        yield side_by_side("LassoCV", X, y, lambda model: model.coef_, 5e-2)
        yield side_by_side("RidgeCV", X, y, lambda model: model.best_score_, 1e-9)


def degrees():
    rng = np.random.default_rng(14)
    X = rng.uniform(1, 5, (100_000, 1))
    y = np.sin(X[:, 0]) + rng.normal(0, 0.15, len(X))
    table = frame(X, y)

    def pipelines():
        errors = []
        for degree in range(1, 16):
            steps = StandardScaler(), PolynomialFeatures(degree), linear_model.LinearRegression()
            found = cross_validate(make_pipeline(*steps), X, y, cv=FOLDS, scoring=RMSE)
            errors.append(np.sqrt(np.mean(found["test_score"] ** 2)))
        return errors

    contenders = {
        "fitline": lambda: fitline.sweep_degrees("y ~ x0", table).cv_rmse,
        "scikit-learn": pipelines,
    }
    yield Job("Degrees 1 to 15 in 10 folds, 100,000 rows", contenders, rtol=1e-4)


def huber():
    X, y = correlated(200_000, 10, seed=15)
    y[::20] += 15
    table = frame(X, y)
    contenders = {
        "fitline": lambda: list(fitline.fit("y ~ .", table, method="huber").coef.values())[1:],
        "scikit-learn": lambda: linear_model.HuberRegressor().fit(X, y).coef_,
    }
    # The two estimate the scale of the residuals differently.
    yield Job("Huber, 200,000 × 10", contenders, rtol=1e-2)


JOBS = [folds, penalties, broad, degrees, huber]
