"""Where code that was written for scikit-learn's classes relies on more than fit and predict."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn import linear_model as peers
from sklearn.metrics import make_scorer, mean_absolute_error
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut
from sklearn.utils import get_tags

import fitline
from tests.support import close

NAMES = ["LinearRegression", "Ridge", "Lasso", "ElasticNet", "RidgeCV", "LassoCV"]
ALPHAS = [1000, 30, 1, 0.01]
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(60, 4))
Y = X @ [2, -1, 0.5, 0] + RANDOM.normal(size=60)
WEIGHTS = RANDOM.uniform(0.2, 3, 60)
GROUPS = RANDOM.integers(0, 7, 60)


@pytest.fixture(scope="module")
def large_sparse():
    matrix = sparse.random_array((1200, 4000), density=0.01, rng=0, format="csr")
    return matrix, matrix @ np.arange(4000).clip(0, 5)[::-1] + 1


@pytest.fixture
def routing():
    with config_context(enable_metadata_routing=True):
        yield


@pytest.mark.parametrize("name", NAMES)
def test_they_are_scikit_learns_classes_but_claim_no_array_api(name):
    ours = getattr(fitline, name)()
    assert isinstance(ours, getattr(peers, name))
    assert not get_tags(ours).array_api_support


def test_ransac_knows_how_many_rows_a_line_needs():
    spoiled = Y + 50 * (np.arange(60) % 10 == 0)
    ours, theirs = (
        peers.RANSACRegressor(home.LinearRegression(), random_state=0).fit(X, spoiled)
        for home in (fitline, peers)
    )
    close(ours.estimator_.coef_, theirs.estimator_.coef_)


@pytest.mark.parametrize("name", ["Lasso", "ElasticNet"])
def test_check_input_is_taken(name):
    ours = getattr(fitline, name)(0.1).fit(X, Y, check_input=False)
    close(ours.coef_, getattr(peers, name)(0.1, tol=1e-13).fit(X, Y).coef_, 1e-8)


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("Ridge", "solver", "nonsense"),
        ("Ridge", "alpha", [1, -1]),
        ("Ridge", "alpha", []),
        ("Ridge", "alpha", np.inf),
        ("Lasso", "selection", "nonsense"),
        ("Lasso", "alpha", np.nan),
        ("ElasticNet", "max_iter", -1),
        ("RidgeCV", "gcv_mode", "nonsense"),
        ("LassoCV", "eps", 0),
        ("LassoCV", "alphas", 0),
        ("LinearRegression", "n_jobs", 1.5),
        # Equal to the default, True, but of another type.
        ("LinearRegression", "fit_intercept", 1.0),
    ],
)
def test_a_bad_parameter_is_refused_every_time_also_after_a_good_fit(name, parameter, value):
    estimator = getattr(fitline, name)().fit(X, Y).set_params(**{parameter: value})
    for _ in range(2):
        with pytest.raises(fitline.FitlineError, match=parameter):
            estimator.fit(X, Y)


@pytest.mark.parametrize("name", ["Lasso", "ElasticNet"])
def test_warm_start_on_large_sparse_input(name, large_sparse):
    ours, theirs = (getattr(home, name)(0.005, warm_start=True) for home in (fitline, peers))
    cold_steps = theirs.fit(*large_sparse).n_iter_
    assert ours.fit(*large_sparse).n_iter_ == cold_steps
    assert ours.fit(*large_sparse).n_iter_ == theirs.fit(*large_sparse).n_iter_ < cold_steps


def test_a_large_sparse_frame_keeps_its_names(large_sparse):
    matrix, y = large_sparse
    frame = pd.DataFrame(matrix.toarray()).add_prefix("x").astype(pd.SparseDtype(float, 0))
    assert list(fitline.Ridge().fit(frame, y).feature_names_in_) == list(frame)


@pytest.mark.usefixtures("routing")
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["unweighted", "weighted"])
@pytest.mark.parametrize(
    ("name", "options", "errors"),
    [
        ("LassoCV", {"alphas": 8, "tol": 1e-13}, "mse_path_"),
        ("RidgeCV", {"alphas": ALPHAS}, "best_score_"),
        ("RidgeCV", {"alphas": [*ALPHAS, 0]}, "best_score_"),
    ],
)
def test_groups_reach_the_splitter(name, options, errors, weights):
    ours = getattr(fitline, name)(cv=GroupKFold(3), **options).fit(X, Y, weights, groups=GROUPS)
    theirs = getattr(peers, name)(cv=GroupKFold(3), **options).fit(X, Y, weights, groups=GROUPS)
    for attribute in ("alpha_", "coef_", errors):
        close(getattr(ours, attribute), getattr(theirs, attribute), 1e-7)


@pytest.mark.usefixtures("routing")
def test_groups_reach_the_splitter_on_large_sparse_input(large_sparse):
    ours, theirs = (
        home.RidgeCV([1, 10], cv=GroupKFold(2)).fit(*large_sparse, groups=np.arange(1200) % 5)
        for home in (fitline, peers)
    )
    close(ours.best_score_, theirs.best_score_)


@pytest.mark.usefixtures("routing")
@pytest.mark.parametrize("cv", [None, 3])
@pytest.mark.parametrize("requested", [True, False])
def test_weights_reach_the_scorer_as_it_requests(cv, requested):
    scorer = make_scorer(mean_absolute_error, greater_is_better=False)
    options = {"cv": cv, "scoring": scorer.set_score_request(sample_weight=requested)}
    ours, theirs = (home.RidgeCV(ALPHAS, **options).fit(X, Y, WEIGHTS) for home in (fitline, peers))
    close(ours.best_score_, theirs.best_score_)


@pytest.mark.parametrize("name", ["RidgeCV", "LassoCV"])
def test_groups_that_would_go_unused_are_refused(name):
    with pytest.raises(fitline.FitlineError, match="groups only through metadata routing"):
        getattr(fitline, name)(cv=GroupKFold(3)).fit(X, Y, groups=GROUPS)
    with config_context(enable_metadata_routing=True), pytest.raises(TypeError, match="groups"):
        getattr(fitline, name)(cv=3).fit(X, Y, groups=GROUPS)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "options",
    [
        {"cv": LeaveOneOut()},
        {"cv": LeaveOneOut(), "scoring": "r2"},
        {"cv": KFold(12)},
        {"cv": 7},
        {"cv": 12, "alphas": [1, 0]},
    ],
    ids=repr,
)
def test_ridge_cv_refuses_r_squared_of_one_row(options):
    with pytest.raises(fitline.FitlineError, match="undefined for every alpha"):
        fitline.RidgeCV(**options).fit(X[:12], Y[:12])


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_ridge_cv_refuses_r_squared_of_one_row_on_large_sparse_input(large_sparse):
    with pytest.raises(fitline.FitlineError, match="undefined for every alpha"):
        fitline.RidgeCV(cv=[(np.arange(1, 1200), np.array([0]))]).fit(*large_sparse)


def test_ridge_cv_leaves_one_out_by_squared_error():
    ours = fitline.RidgeCV(ALPHAS, cv=LeaveOneOut(), scoring="neg_mean_squared_error").fit(X, Y)
    theirs = peers.RidgeCV(ALPHAS).fit(X, Y)
    assert ours.alpha_ == theirs.alpha_ != ALPHAS[0]
    close(ours.best_score_, theirs.best_score_)
