import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import linear_model
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_info, threadpool_limits

from fitline import FitlineError, LinearRegression
from tests.support import NIST_SETS, close, correct_digits, exact_fit, read_json


def problem(size, width, targets=None, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(size, width)) + rng.uniform(-3, 3, width)
    shape = () if targets is None else (targets,)
    y = X @ rng.normal(size=(width, *shape)) + rng.normal(size=(size, *shape))
    return X, y, rng.uniform(0, 2, size)


@pytest.mark.parametrize("positive", [False, True])
def test_check_estimator(positive):
    results = check_estimator(LinearRegression(positive=positive), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50


def nist_matrix(reference, name):
    certified = read_json(reference / "nist/certified.json")[name]
    table = pd.read_csv(reference / f"nist/{name}.csv", dtype=str).map(float)
    y, X = table.pop("y").to_numpy(), table.to_numpy(float)
    return certified, X ** np.arange(1, (certified["degree"] or 1) + 1), y


@pytest.mark.parametrize("name", NIST_SETS)
def test_nist(reference, name):
    certified, X, y = nist_matrix(reference, name)
    fit = LinearRegression(fit_intercept=certified["intercept"]).fit(X, y)
    found = [fit.intercept_] * certified["intercept"] + list(fit.coef_)
    assert correct_digits(found, certified["coef"]) >= (7 if name == "Filip" else 12)


@pytest.mark.parametrize(("name", "digits"), [("Longley", 10), ("Filip", 6), ("Wampler1", 8)])
def test_partial_fit_has_the_accuracy_of_qr(reference, name, digits):
    certified, X, y = nist_matrix(reference, name)
    fit = LinearRegression()
    for start in range(0, len(y), 7):
        fit.partial_fit(X[start : start + 7], y[start : start + 7])
    assert correct_digits([fit.intercept_, *fit.coef_], certified["coef"]) >= digits


@given(
    st.sampled_from([(30, 4), (5, 12), (9, 9), (8, 7), (2100, 9), (1, 3)]),
    st.sampled_from([None, 1, 3]),
    st.booleans(),
    st.booleans(),
    st.booleans(),
    st.sampled_from(["C", "F", "strided", "sparse", "frame"]),
)
def test_same_as_scikit_learn(shape, targets, intercept, weighted, repeated, form):
    X, y, weights = problem(*shape, targets)
    weights = weights if weighted else None
    if repeated:
        X[:, -1] = 3 * X[:, 0] - X[:, 1]
    theirs = linear_model.LinearRegression(fit_intercept=intercept).fit(X, y, weights)
    given = {
        "C": X,
        "F": np.asfortranarray(X),
        "strided": np.repeat(X, 2, axis=1)[:, ::2],
        "sparse": sparse.csc_matrix(X),
        "frame": pd.DataFrame(X).add_prefix("x"),
    }[form]
    ours = LinearRegression(fit_intercept=intercept).fit(given, y, weights)
    if shape[0] > 1 or not (intercept and weighted):
        assert ours.rank_ == theirs.rank_
        close(ours.coef_, theirs.coef_, 1e-7, 1e-9)
        close(ours.intercept_, theirs.intercept_, 1e-7, 1e-9)
    close(ours.singular_, theirs.singular_, 1e-7, 1e-7)
    close(ours.predict(given), theirs.predict(X), 1e-7, 1e-9)


@pytest.mark.parametrize("intercept", [True, False])
def test_positive(intercept):
    X, y, weights = problem(60, 8, 2)
    options = {"positive": True, "fit_intercept": intercept}
    theirs = linear_model.LinearRegression(**options).fit(X, y, weights)
    ours = LinearRegression(**options).fit(X, y, weights)
    assert (theirs.coef_ == 0).any()
    close(ours.coef_, theirs.coef_, atol=1e-10)
    close(ours.intercept_, theirs.intercept_)


@pytest.mark.parametrize("units", [1e-200, 1e-9, 1e9, 1e200])
@pytest.mark.parametrize("size", [30, 3000])
def test_units_do_not_matter(units, size):
    X, y, _ = problem(size, 8)
    scales = np.array([units, 1, 1 / units, 1, 1, 1, 1, 1])
    expected = linear_model.LinearRegression().fit(X, y)
    fit = LinearRegression().fit(X * scales, y)
    close(fit.coef_ * scales, expected.coef_)
    close(fit.intercept_, expected.intercept_)


def test_wide_fit_keeps_small_columns_beside_huge_ones():
    X, y, _ = problem(6, 10)
    X[:, 0] *= 1e12
    close(LinearRegression().fit(X, y).predict(X), y, 1e-8)


@pytest.mark.parametrize("dtype", ["float32", "int64", "uint8", "bool"])
def test_other_types_are_widened(dtype):
    X, y, _ = problem(9000, 8)
    X = (np.abs(X * 20).round() * (X.mean(axis=0) < X)).astype(dtype)
    expected = linear_model.LinearRegression().fit(X.astype(float), y)
    fit = LinearRegression().fit(X, y)
    close(fit.coef_, expected.coef_)
    close(fit.predict(X), expected.predict(X.astype(float)), atol=1e-10)


@pytest.mark.parametrize(
    "name", ["sparse_scales", "single_precision", "mixed_scales", "epoch_seconds"]
)
def test_cases_dense_and_sparse(cases, name):
    (case,) = [case for case in read_json(cases / "cases.json") if case["name"] == name]
    table = pd.read_csv(cases / case["file"])
    X = table[list(case["expect"]["coef"])[1:]]
    for matrix in (X, sparse.csr_array(X.to_numpy())):
        fit = LinearRegression().fit(matrix, table["y"])
        close([fit.intercept_, *fit.coef_], case["expect"]["coef"])


def test_large_sparse_matrix_in_mixed_units():
    rng = np.random.default_rng(0)
    units = 10.0 ** rng.integers(-3, 4, 3100)
    X = sparse.random_array((12_000, 3100), density=0.003, random_state=rng, format="csr")
    coef = rng.normal(size=3100)
    fit = LinearRegression().fit(X @ sparse.diags_array(units), X @ coef + 5)
    assert fit.route_ == "iterative"
    close(fit.coef_ * units, coef, atol=1e-7)


@pytest.mark.parametrize(
    ("unit", "offset", "iterated"), [(1, 0, True), (1e-12, 0, False), (1, 1e5, False)]
)
def test_one_hot_columns_are_iterated_unless_another_is_out_of_scale(unit, offset, iterated):
    rng = np.random.default_rng(0)
    indicators = np.eye(12)[rng.integers(0, 12, (15_000, 25))].reshape(15_000, -1)
    X, weights = np.column_stack([rng.normal(size=15_000), indicators]), rng.uniform(1, 2, 15_000)
    y = X @ rng.normal(size=301) + rng.normal(size=15_000)
    expected = linear_model.LinearRegression().fit(X, y, weights).coef_
    X[:, 0] = X[:, 0] * unit + offset
    fit = LinearRegression().fit(sparse.csr_array(X), y, weights)
    close(fit.coef_ * np.r_[unit, np.ones(300)], expected, atol=1e-8)
    assert (fit.route_ == "iterative") == iterated


def test_series_in_another_order_is_refused():
    X, y, weights = problem(20, 2)
    X, y, weights = pd.DataFrame(X), pd.Series(y), pd.Series(weights)
    with pytest.raises(FitlineError, match="y has the index labels of X in another order"):
        LinearRegression().fit(X, y.sort_values())
    with pytest.raises(FitlineError, match="sample_weight has the index labels"):
        LinearRegression().fit(X, y, weights.sort_values())


def test_nan_is_located():
    X, y, _ = problem(5000, 3)
    X[4321, 2] = np.nan
    with pytest.raises(FitlineError, match="NaN, first in row 4321, column 2"):
        LinearRegression().fit(X, y)


def test_in_a_grid_search():
    X, y, _ = problem(80, 3)
    grid = {"linearregression__fit_intercept": [False, True]}
    ours, theirs = (
        GridSearchCV(make_pipeline(StandardScaler(), estimator()), grid).fit(X, y)
        for estimator in (LinearRegression, linear_model.LinearRegression)
    )
    close(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])


def test_arrays_are_neither_changed_nor_kept():
    arrays = problem(50_000, 3)
    for array in arrays:
        array.flags.writeable = False
    assert len(pickle.dumps(LinearRegression(copy_X=False).fit(*arrays))) < 3000


def test_concurrent_fits_give_the_same_bits_and_leave_blas_as_it_was():
    X, y, _ = problem(200_000, 12)
    expected = LinearRegression(n_jobs=1).fit(X, y).coef_
    with threadpool_limits(3, user_api="blas"):
        before = threadpool_info()
        with ThreadPoolExecutor(4) as pool:
            fits = list(pool.map(lambda _: LinearRegression().fit(X, y), range(12)))
        assert threadpool_info() == before
    assert all(np.array_equal(fit.coef_, expected) for fit in fits)


@given(st.lists(st.integers(1, 39), max_size=5, unique=True), st.booleans())
def test_any_batches_give_the_fit_of_all_rows(cuts, begin_with_fit):
    X, y, weights = problem(40, 3)
    X[:, 0] += 1e9
    fit = LinearRegression()
    for index, rows in enumerate(np.split(np.arange(40), sorted(cuts))):
        add = fit.fit if begin_with_fit and index == 0 and len(rows) > 3 else fit.partial_fit
        add(X[rows], y[rows], weights[rows])
    close([fit.intercept_, *fit.coef_], exact_fit([[1] * 40, *X.T], y, weights)[0], 1e-10)


def test_batches_with_nothing_in_them():
    X, y, _ = problem(40, 3)
    fit = (
        LinearRegression()
        .partial_fit(X, -y, np.zeros(40))
        .partial_fit(X, y)
        .partial_fit(X[:0], y[:0])
    )
    close(fit.coef_, linear_model.LinearRegression().fit(X, y).coef_)
