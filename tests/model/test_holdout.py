"""Test rows respect groups and time."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupShuffleSplit, train_test_split

import fitline
from fitline import FitlineError
from fitline.cli.app import app


@pytest.fixture(scope="module")
def panel():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"firm": rng.integers(0, 15, 120), "year": rng.integers(2000, 2012, 120)})
    table["x"] = rng.normal(size=120)
    return table.assign(y=table.x + rng.normal(size=120))


def check_held_out(model, table, test):
    train = table.drop(test.index)
    peer = LinearRegression().fit(train[["x"]], train.y)
    assert (model.n_obs, model.test["n_obs"]) == (len(train), len(test))
    assert model.test["r_squared"] == pytest.approx(peer.score(test[["x"]], test.y))


def test_noise_in_batches_scores_nothing(cases):
    path = cases / "statistics" / "holdout_groups.csv"
    model = fitline.fit("y ~ .", path, method="ridge", groups="batch", test_size=0.25)
    assert model.test["r_squared"] < 0.05
    text = " ".join(str(model).split())
    assert "cross-validation, grouped by batch" in text
    assert "Held out for testing: 6 of the 24 groups in batch (36 rows)" in text


@pytest.mark.filterwarnings("ignore::fitline.FitlineWarning")
@pytest.mark.parametrize("option", ["groups", "cluster"])
def test_groups_are_those_of_scikit_learn(panel, option):
    splitter = GroupShuffleSplit(1, test_size=0.3, random_state=4)
    _, test = next(splitter.split(panel, groups=panel.firm))
    model = fitline.fit("y ~ x", panel, test_size=0.3, seed=4, **{option: "firm"})
    check_held_out(model, panel, panel.iloc[test])


def test_a_number_of_rows_is_made_up_of_whole_groups(panel):
    table = panel.assign(firm=np.arange(120) // 8)
    sizes = [
        fitline.fit("y ~ x", table, groups="firm", test_size=n).test["n_obs"] for n in (16, 17)
    ]
    assert sizes == [16, 24]


@pytest.mark.filterwarnings("ignore::fitline.FitlineWarning")
@pytest.mark.parametrize("others", [{}, {"cluster": "firm"}])
def test_the_latest_moments_are_held_out_whole(panel, others, tmp_path):
    first = panel.year.sort_values().iloc[-30]
    test = panel[panel.year >= first]
    assert len(test) > 30
    model = fitline.fit("y ~ x", panel, time="year", test_size=0.25, **others)
    check_held_out(model, panel, test)
    model.save(tmp_path / "model.json")
    text = " ".join(str(fitline.load(tmp_path / "model.json")).split())
    assert f"the latest {len(test)} rows by year" in text


@pytest.mark.parametrize("split", ["time", "consecutive"])
def test_the_last_rows(panel, split):
    check_held_out(fitline.fit("y ~ x", panel, split=split, test_size=20), panel, panel[-20:])


@pytest.mark.filterwarnings("ignore::fitline.FitlineWarning")
def test_clusters_are_split_on_request_or_where_each_has_a_coefficient(panel):
    _, test = train_test_split(panel, test_size=0.25, random_state=0)
    options = {"cluster": "firm", "test_size": 0.25}
    check_held_out(fitline.fit("y ~ x", panel, split="shuffled", **options), panel, test)
    assert fitline.fit("y ~ x + C(firm)", panel, **options).test["n_obs"] == 30


def test_choices_see_only_the_earlier_rows(panel):
    earlier = panel[panel.year < panel.year.sort_values().iloc[-30]]
    for choose in (fitline.penalty_path, fitline.sweep_degrees):
        found = choose("y ~ x", panel, time="year", test_size=0.25)
        np.testing.assert_allclose(found.cv_rmse, choose("y ~ x", earlier, time="year").cv_rmse)


def test_the_command_selects_without_the_held_out_groups(cases):
    path = str(cases / "statistics" / "holdout_groups.csv")
    arguments = ["select", path, "y ~ .", "--groups", "batch", "--test-size", "0.25", "--json"]
    model = json.loads(CliRunner().invoke(app, arguments).stdout)["model"]
    assert model["test"]["n_obs"] == 36
    assert model["test"]["r_squared"] < 0


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x", {"groups": "firm"}, "groups only applies with a test_size"),
        ("y ~ x", {"folds": 3, "test_size": 0.2}, "folds only applies where"),
        ("y ~ C(firm)", {"groups": "firm", "test_size": 0.2}, "could predict no test row"),
        ("y ~ x", {"groups": "firm", "test_size": 0.95}, "none of the 15 groups in 'firm'"),
        ("y ~ x", {"groups": "one", "test_size": 0.2}, "Split the rows in another way"),
        ("y ~ x", {"time": "one", "test_size": 0.2}, "gives no order"),
        ("y ~ x", {"groups": "gappy", "test_size": 0.2}, "splits the rows, but has no value"),
    ],
)
def test_refusals(panel, formula, options, message):
    table = panel.assign(one=1, gappy=panel.firm.where(panel.index > 0))
    with pytest.raises(FitlineError, match=message):
        fitline.fit(formula, table, **options)
