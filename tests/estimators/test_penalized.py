import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn import linear_model as peers
from sklearn.model_selection import KFold, ShuffleSplit, TimeSeriesSplit
from sklearn.utils.estimator_checks import check_estimator

import fitline
from tests.support import close, exact_fit

TIGHT = {"tol": 1e-13, "max_iter": 1_000_000}
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
SHAPES = [(80, 6), (20, 45)]


def problem(size, width, weighted=False):
    random = np.random.default_rng(width)
    X = (random.normal(size=(size, width)) + random.normal(size=(size, 1))) * random.uniform(
        0.3, 3, width
    )
    y = X[:, :3] @ [2, -1, 0.5] + random.normal(size=size) + 7
    return X + 2, y, random.uniform(0.2, 3, size) if weighted else None


def agree(ours, theirs, *names):
    for name in ("coef_", "intercept_", *names):
        close(getattr(ours, name), getattr(theirs, name), 1e-6, 1e-7)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        fitline.Ridge(),
        fitline.Lasso(),
        fitline.ElasticNet(),
        fitline.RidgeCV(),
        fitline.LassoCV(alphas=10),
    ],
    ids=repr,
)
def test_scikit_learns_checks(estimator):
    check_estimator(estimator)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("options", [{}, {"fit_intercept": False}, {"positive": True}])
@pytest.mark.parametrize(("name", "alpha"), [("Ridge", 3), ("Lasso", 0.05), ("ElasticNet", 0.05)])
def test_fits_agree_with_scikit_learn(name, alpha, options, weighted, shape):
    data = problem(*shape, weighted)
    ours = getattr(fitline, name)(alpha, **options).fit(*data)
    if name == "Ridge" and "positive" in options:
        # scikit-learn's own positive ridge stops early; its elastic net has the same minimum.
        total = len(data[1]) if data[2] is None else data[2].sum()
        theirs = peers.ElasticNet(alpha / total, l1_ratio=1e-12, **options, **TIGHT)
    else:
        theirs = getattr(peers, name)(alpha, **options, **TIGHT)
    agree(ours, theirs.fit(*data))


@pytest.mark.parametrize("targets", [1, 2])
@pytest.mark.parametrize("name", ["Ridge", "Lasso", "RidgeCV"])
def test_columns_of_targets(name, targets):
    X, y, _ = problem(60, 5)
    Y = np.column_stack([y, X[:, 4] - y])[:, :targets]
    theirs = getattr(peers, name)(**TIGHT if name == "Lasso" else {}).fit(X, Y)
    ours = getattr(fitline, name)().fit(X, Y)
    agree(ours, theirs)
    close(ours.predict(X), theirs.predict(X), 1e-6)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {"store_cv_results": True},
        {"fit_intercept": False},
        {"scoring": "neg_mean_absolute_error", "store_cv_results": True},
        {"cv": 4},
        {"cv": ShuffleSplit(3, test_size=0.3, random_state=0)},
        {"cv": 3, "scoring": "neg_mean_absolute_error"},
    ],
)
def test_ridge_cv(options, weighted, shape):
    data, alphas = problem(*shape, weighted), [0.01, 1, 30, 1000]
    ours, theirs = (home.RidgeCV(alphas, **options).fit(*data) for home in (fitline, peers))
    agree(ours, theirs, "alpha_", "best_score_", *["cv_results_"] * ("store_cv_results" in options))


def test_an_alpha_for_each_target():
    X, y, _ = problem(60, 5)
    Y = np.column_stack([y, np.sin(np.arange(60))])
    ours, theirs = (home.RidgeCV(alpha_per_target=True).fit(X, Y) for home in (fitline, peers))
    agree(ours, theirs, "alpha_", "best_score_")
    agree(fitline.Ridge([0, 9]).fit(X, Y), peers.Ridge(np.array([0, 9])).fit(X, Y))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("cv", [None, KFold(3, shuffle=True, random_state=1), TimeSeriesSplit(2)])
def test_lasso_cv(cv, weighted, shape):
    data, options = problem(*shape, weighted), {"cv": cv, "alphas": 12, "eps": 0.01}
    theirs = peers.LassoCV(**options, **TIGHT).fit(*data)
    agree(fitline.LassoCV(**options).fit(*data), theirs, "alpha_", "alphas_", "mse_path_")


def test_a_tiny_ridge_on_nearly_equal_columns_is_exact():
    random = np.random.default_rng(0)
    a = random.normal(size=40) * 1e4
    X, y, root = (
        np.column_stack([a, a + random.normal(size=40) * 1e-4]),
        random.normal(size=40),
        2**-12,
    )
    columns = [[1] * 40 + [0, 0], [*X[:, 0], root, 0], [*X[:, 1], 0, root]]
    close(fitline.Ridge(root**2).fit(X, y).coef_, exact_fit(columns, [*y, 0, 0])[0][1:], 1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_the_lasso_meets_its_optimality_conditions_on_awkward_columns(seed):
    random = np.random.default_rng(seed)
    size = [15, 200][seed % 2]
    base = random.normal(size=(size, 12)) * 10.0 ** random.integers(-3, 4, 12)
    dummies = np.eye(4)[random.integers(0, 4, size)]
    X = np.column_stack([base, base[:, :3], base[:, 3] + base[:, 4], dummies, np.ones(size)])
    y = (base / base.std(axis=0))[:, :6].sum(axis=1) + dummies[:, 0] + random.normal(size=size)
    alpha = 10.0 ** -(seed // 2)
    model = fitline.Lasso(alpha).fit(X, y)
    pull, used = (X - X.mean(axis=0)).T @ (y - model.predict(X)) / size, model.coef_ != 0
    assert (np.abs(pull) <= alpha * (1 + 1e-4)).all()
    close(pull[used], alpha * np.sign(model.coef_[used]), 1e-4)


@pytest.mark.parametrize("shape", [(400, 150), (90, 300)])
def test_a_path_with_many_columns_in_use(shape):
    X, y, _ = problem(*shape)
    options = {"alphas": 15, "cv": 2, "eps": 0.003}
    theirs = peers.LassoCV(**options, tol=1e-11, max_iter=100_000).fit(X, y)
    close(fitline.LassoCV(**options).fit(X, y).mse_path_, theirs.mse_path_, 1e-6)


@pytest.mark.parametrize("order", "CF")
def test_leave_one_out_on_many_rows(order):
    X, y, weights = problem(6000, 9, weighted=True)
    data = np.asarray(X, order=order), y, weights
    ours, theirs = (home.RidgeCV(store_cv_results=True).fit(*data) for home in (fitline, peers))
    agree(ours, theirs, "cv_results_")


@pytest.mark.parametrize("name", ["Ridge", "Lasso", "ElasticNet", "RidgeCV"])
def test_wide_data_needs_no_square_matrix(name):
    X, y, _ = problem(30, 6000)
    estimator = getattr(fitline, name)()
    tracemalloc.start()
    estimator.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2


@pytest.mark.parametrize("shape", [(30_000, 150), (1200, 4000)])
def test_sparse_input(shape):
    X = sparse.random_array(shape, density=0.01, rng=0, format="csr")
    y = X @ np.arange(shape[1]).clip(0, 5)[::-1] + 1
    agree(*(home.Lasso(0.005, tol=1e-9).fit(X, y) for home in (fitline, peers)))


@pytest.mark.parametrize(
    "estimator",
    [fitline.Ridge(-1), fitline.Lasso("big"), fitline.ElasticNet(l1_ratio=2), fitline.RidgeCV([0])],
)
def test_bad_parameters_are_refused(estimator):
    with pytest.raises(fitline.FitlineError, match=r"alpha|l1_ratio"):
        estimator.fit(*problem(10, 3))


def test_leave_one_out_for_a_row_that_decides_its_own_fit():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(60, 2)), np.eye(60)[0] * 1e9])
    y = X[:, 0] + rng.normal(size=60)
    fit = fitline.RidgeCV(store_cv_results=True).fit(X, y)
    refits = [peers.Ridge(alpha).fit(X[1:], y[1:]) for alpha in fit.alphas]
    close(fit.cv_results_[0], [(y[0] - refit.predict(X[:1])[0]) ** 2 for refit in refits], 1e-7)
    close(fitline.RidgeCV().fit(X, y).best_score_, -fit.cv_results_.mean(axis=0).min())
