"""`alpha="1se"`, against glmnet's rule applied to scikit-learn's errors."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LassoCV

import fitline
from tests.support import close, command

OPTIONS = {"method": "lasso", "scale": "none", "folds": 5, "split": "consecutive"}


def test_the_rule(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(100, 6)), columns=list("abcdef"))
    data = X.assign(y=X["a"] + 0.3 * X["b"] + rng.normal(size=100))
    peer = LassoCV(cv=5, tol=1e-10).fit(X, data["y"])
    means, errors = peer.mse_path_.mean(axis=1), peer.mse_path_.std(axis=1, ddof=1) / np.sqrt(5)
    expected = peer.alphas_[means <= (means + errors)[means.argmin()]].max()
    assert expected > 1.5 * peer.alpha_

    model = fitline.fit("y ~ .", data, alpha="1se", **OPTIONS)
    close(model.to_dict()["method"]["alpha"], expected)
    assert "within one standard error" in " ".join(str(model).split())
    data.to_csv(tmp_path / "t.csv", index=False)
    flags = [word for name, value in OPTIONS.items() for word in (f"--{name}", value)]
    run = command("fit", tmp_path / "t.csv", "y ~ .", "--alpha", "1se", *flags, "--json")
    close(json.loads(run.stdout)["method"]["alpha"], expected)

    scores = [fitline.cross_validate("y ~ .", data, alpha=a, **OPTIONS) for a in ("1se", None)]
    assert scores[0].rmse != scores[1].rmse
    with pytest.raises(fitline.FitlineError, match='alpha must be "1se" or a number'):
        fitline.fit("y ~ .", data, alpha="2se", **OPTIONS)
