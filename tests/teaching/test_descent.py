import json
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from fitline import FitlineError, FitlineWarning
from fitline.teaching import gradient_descent, running
from tests.support import CutSource, close, command, exact_fit

X, Y = [1, 2, 3, 4, 5], [2, 4, 5, 4, 5]
MODES = ["batch", "mini-batch", "stochastic"]


@pytest.fixture(scope="module")
def cars(auto_mpg):
    return pd.read_csv(auto_mpg, na_values="?").dropna()


def test_unscaled_auto_mpg_reaches_the_exact_fit(auto_mpg, cars):
    descent = gradient_descent("mpg ~ .", auto_mpg)
    predictors = " + ".join(cars.columns.drop(["mpg", "name"]))
    peer = smf.ols(f"mpg ~ {predictors}", cars).fit()
    assert descent.converged
    close(descent.coef, peer.params[list(descent.coef)], 1e-8)
    close(descent.loss, peer.ssr / peer.nobs)
    assert (np.diff(descent.losses) <= 1e-12).all()


@pytest.mark.parametrize(
    "formula",
    ["mpg ~ 0 + origin + weight", "mpg ~ 0 + weight", "mpg ~ 1", "mpg ~ weight + I(weight ** 2)"],
)
@pytest.mark.parametrize("mode", MODES)
def test_every_mode_converges_with_its_defaults(cars, formula, mode):
    descent, peer = gradient_descent(formula, cars, mode=mode), smf.ols(formula, cars).fit()
    fitted = peer.model.exog @ [descent.coef[name] for name in peer.params.index]
    assert descent.converged
    spread = np.sqrt(np.mean(cars.mpg**2)) if "0 +" in formula else np.std(cars.mpg)
    assert np.sqrt(np.mean((fitted - peer.fittedvalues) ** 2)) <= descent.tol * spread + 1e-9
    close(descent.loss, np.mean((fitted - cars.mpg) ** 2))


@pytest.mark.parametrize("scale", ["none", "standard"])
@pytest.mark.parametrize(("mode", "size"), [("batch", 130), ("mini-batch", 8), ("stochastic", 1)])
def test_the_path_is_that_of_the_textbook_loop(mode, size, scale):
    rng = np.random.default_rng(1)
    x = rng.normal(1, [1, 2], (130, 2))
    y = x @ [2, -1] + 5 + rng.normal(size=130)
    settings = {"batch_size": size} if mode == "mini-batch" else {"mode": mode}
    descent = gradient_descent(
        x, y, learning_rate=0.01, max_iter=20, tol=0, scale=scale, seed=3, **settings
    )
    centre, spread = (x.mean(0), x.std(0)) if scale == "standard" else (np.zeros(2), 1)
    columns = np.column_stack([np.ones(130), (x - centre) / spread])
    theta, shuffler, step = np.array([y.mean() * centre.any(), 0, 0]), np.random.default_rng(3), 0
    for epoch in range(1, 21):
        for rows in np.split(shuffler.permutation(130), range(size, 130, size)):
            gradient = 2 * (columns[rows] @ theta - y[rows]) @ columns[rows] / size
            theta -= 0.01 / (1 + descent.decay * step) * gradient
            step += 1
        slopes = theta[1:] / spread
        close(descent.path[epoch], [theta[0] - slopes @ centre, *slopes])
        close(descent.losses[epoch], np.mean((columns @ theta - y) ** 2))
    close(descent.loss_at(descent.path), descent.losses)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("scale", ["none", "standard"])
@pytest.mark.parametrize("formula", ["y ~ x", "y ~ I(x / 1000)"])
def test_the_rate_named_on_divergence_works(cases, formula, mode, scale):
    data = cases / "gradient_descent.csv"
    with pytest.raises(FitlineError, match="diverges") as refusal:
        gradient_descent(formula, data, mode=mode, scale=scale, learning_rate=50)
    rate = float(re.search(r"learning_rate=([^, ]+)", str(refusal.value))[1])
    scale = "standard" if 'scale="standard"' in str(refusal.value) else scale
    assert gradient_descent(formula, data, mode=mode, scale=scale, learning_rate=rate).converged


@pytest.mark.parametrize("rate", [1, 1.001])
def test_slow_divergence_is_not_taken_for_stopping_short(rate):
    with pytest.raises(FitlineError, match=r"learning_rate=0\.25 .* max_iter=37"):
        gradient_descent(X, Y, learning_rate=rate, max_iter=5)


@pytest.mark.parametrize("settings", [{"scale": "none"}, {"learning_rate": 1e-15}, {"max_iter": 3}])
def test_stopping_short_is_never_success(cases, settings):
    with pytest.warns(FitlineWarning, match="did not converge"):
        descent = gradient_descent("y ~ x", cases / "gradient_descent.csv", **settings)
    assert not descent.converged
    assert "NOT converged" in str(descent)


@pytest.mark.parametrize(("shift", "unit"), [(0, 1), (1.7e9, 1), (0, 1e-200), (0, 1e200)])
def test_units_and_origin_do_not_matter(cases, shift, unit):
    table = pd.read_csv(cases / "gradient_descent.csv")
    x, y = table.x * unit + shift, table.y + shift
    descent = gradient_descent(x, y)
    intercept, slope = exact_fit([[1] * 40, table.x + shift], y)[0]
    close([descent.intercept, descent.slope * unit], [intercept, slope])


def test_a_term_that_repeats_another_gets_no_number():
    descent = gradient_descent(np.column_stack([X, np.multiply(X, 2)]), Y)
    close(descent.coef, [2.2, 0.6, np.nan])


def test_rows_too_many_to_hold_are_read_each_epoch(monkeypatch, cars):
    monkeypatch.setattr(running, "_MOST_HELD_CELLS", 10)
    source = CutSource(cars, 100)
    descent = gradient_descent("mpg ~ weight", source, mode="stochastic", tol=0.01)
    assert descent.converged
    assert source.passes > descent.n_iter


def test_the_seed_decides_the_path():
    first, again, other = (gradient_descent(X, Y, batch_size=2, seed=s) for s in (1, 1, 2))
    assert first.to_dict() == again.to_dict()
    assert first.path[1].tolist() != other.path[1].tolist()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mode": "adam"}, "mode must be"),
        ({"learning_rate": 0}, "above 0"),
        ({"mode": "batch", "batch_size": 2}, "only applies"),
        ({"learning_rte": 1}, "Did you mean learning_rate"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(FitlineError, match=message):
        gradient_descent(X, Y, **settings)


def test_the_commands(cases):
    given = cases / "gradient_descent.csv", "y ~ x"
    assert "y = 32.6659 + 0.117661 × x" in command("worked-line", *given).stdout
    grid = command("grid-search", *given, "--slopes", "-1:1:0.02", "--metric", "mse", "--json")
    assert json.loads(grid.stdout)["slope"] == 0.12
    short = command("gradient-descent", *given, "--max-iter", 3, "--json")
    assert (short.returncode, json.loads(short.stdout)["converged"]) == (1, False)
    assert "did not converge" in short.stderr
