"""`LinearRegression` beside the other estimators."""

import numpy as np
import polars_ds.linear_models
import sklearn.linear_model
import statsmodels.api as sm
from scipy import sparse
from sklearn.preprocessing import OneHotEncoder

import fitline
from benchmarks.harness import Job
from benchmarks.tables import arrays, frame, slopes

ESTIMATORS = {
    "fitline": fitline.LinearRegression,
    "scikit-learn": sklearn.linear_model.LinearRegression,
}
try:
    import sklearnex.linear_model

    ESTIMATORS["intelex"] = sklearnex.linear_model.LinearRegression
except ImportError:  # It exists for x86-64 only.
    pass


def estimators(*data, **options):
    return {
        name: lambda make=make: make(**options).fit(*data).coef_
        for name, make in ESTIMATORS.items()
    }


def tuned(*data):
    fit = sklearn.linear_model.LinearRegression(tol=1e-16).fit
    return {"scikit-learn tol=1e-16": lambda: fit(*data).coef_}


def polars_ds_fits(X, y):
    """Its default rank gate returns null for columns far from zero, so it is turned off."""
    table = frame(X, y)
    fit = polars_ds.lin_reg(*table.columns[:-1], target="y", add_bias=True, singular_x_tol=0)
    return {
        "polars-ds": lambda: table.select(fit).item().to_numpy()[:-1],
        "polars-ds LR": lambda: polars_ds.linear_models.LR(has_bias=True).fit(X, y).coeffs(),
    }


def shape_jobs(size, width):
    X, y = arrays(size, width)
    truth = slopes(X, y)
    for order in "CF":
        X = np.asarray(X, order=order)
        contenders = estimators(X, y) | polars_ds_fits(X, y)
        if order == "F":
            contenders["statsmodels"] = lambda X=X: sm.OLS(y, sm.add_constant(X)).fit().params[1:]
        floors = {"X.T @ X": lambda X=X: X.T @ X}
        yield Job(f"{size:,} × {width}, {order} order", contenders, truth, floors=floors)


def narrow():
    for shape in [(100, 3), (5_000_000, 1), (2_000_000, 5), (1_000_000, 20)]:
        yield from shape_jobs(*shape)


def broad():
    for shape in [(500_000, 100), (50_000, 500)]:
        yield from shape_jobs(*shape)


def other_inputs():
    for shape in [(3_000, 12), (40_000, 8), (300_000, 37)]:
        X, y = arrays(*shape, seed=1)
        yield Job(f"{shape[0]:,} × {shape[1]}", estimators(X, y), slopes(X, y))
    X, y = arrays(700_000, 14, seed=2)
    rng = np.random.default_rng(2)
    weights, many = rng.uniform(0.5, 2, len(y)), y[:, None] + rng.standard_normal((len(y), 12))
    for name, data in {
        "float32": (X.astype(np.float32), y.astype(np.float32)),
        "int32": ((X * 100).astype(np.int32), y),
        "strided": (np.repeat(X, 2, axis=1)[:, ::2], y),
        "weights": (X, y, weights),
        "12 responses": (X, many),
        "pandas": (frame(X, y).drop("y").to_pandas(), y),
    }.items():
        truth = slopes(np.asarray(data[0]), *data[1:])
        yield Job(f"700,000 × 14, {name}", estimators(*data), truth, rtol=1e-4)
    yield Job("700,000 × 14, positive", estimators(X, y, positive=True))


def hard_inputs():
    X, y = arrays(400_000, 12, seed=3)
    X[:, 1] = X[:, 0] + 1e-7 * X[:, 1]
    yield Job("400,000 × 12, ill-conditioned", estimators(X, y) | tuned(X, y), slopes(X, y), 1e-4)
    X[:, 1] = X[:, 0]
    shortest = np.linalg.lstsq(X - X.mean(axis=0), y - y.mean())[0]
    yield Job("400,000 × 12, a repeated column", estimators(X, y), shortest)


def wide_and_sparse():
    X, y = arrays(400, 4_000, seed=4)
    yield Job(
        "400 × 4,000",
        estimators(X, y),
        np.linalg.lstsq(X - X.mean(axis=0), y - y.mean(), rcond=1e-9)[0],
    )
    rng = np.random.default_rng(5)
    shapes = [(500_000, 300, 0.02), (300_000, 3000, 0.003), (200_000, 20_000, 0.001)]
    for size, width, density in shapes:
        X = sparse.random_array((size, width), density=density, random_state=rng, format="csr")
        yield sparse_job(f"{size:,} × {width:,}, sparse", X, rng)
    X = OneHotEncoder().fit_transform(rng.integers(0, 14, (400_000, 20)))
    yield sparse_job("400,000 × 280, one-hot", X, rng, is_singular=True)


def sparse_job(name, X, rng, *, is_singular=False):
    y = X @ rng.normal(size=X.shape[1]) + rng.standard_normal(X.shape[0])
    contenders = estimators(X, y)
    contenders.pop("intelex", None)  # It hands sparse input to scikit-learn.
    if not is_singular:
        return Job(name, contenders | tuned(X, y))
    centred = X.toarray() - X.mean(axis=0).A1
    inverse = np.linalg.pinv(centred.T @ centred, rcond=1e-9)
    return Job(name, contenders, inverse @ (centred.T @ (y - y.mean())))


def predicting():
    X, y = arrays(10_000_000, 6, seed=6)
    fits = {name: make().fit(X[:1000], y[:1000]) for name, make in ESTIMATORS.items()}
    for rows in (X[:1], X):
        calls = {name: lambda fit=fit, rows=rows: fit.predict(rows) for name, fit in fits.items()}
        yield Job(f"Predict {len(rows):,} × 6", calls)


JOBS = [narrow, broad, other_inputs, hard_inputs, wide_and_sparse, predicting]
