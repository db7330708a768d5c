"""The fits of groups tell what each method has, and pass on its doubts."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fitline
from tests.grouped.test_agreement import table
from tests.support import close


def test_a_quantile_is_named_and_has_its_own_figures():
    data = table(2, 45)
    fits = fitline.fit_by("y ~ x", data, by="g", method="quantile", quantile=0.9)
    assert "for the 90th percentile" in " ".join(str(fits).split())
    assert "Pseudo-R²" in str(fits)
    assert "Sigma" not in str(fits)
    assert fits.to_dict()["quantile"] == 0.9
    assert any("fewer than 5 can lie beyond" in note for note in fits.notes)

    def loss(errors):
        return np.maximum(0.9 * errors, -0.1 * errors).mean(axis=-1)

    x, y = data.filter(g=1).select("x", "y").to_numpy().T
    # An optimum passes through two rows, and that of a constant through one.
    i, j = np.triu_indices(len(x), 1)
    slopes = (y[i] - y[j]) / (x[i] - x[j])
    least = loss(y - y[i, None] - slopes[:, None] * (x - x[i, None])).min()
    summary = fits.summary().drop("g", "n_rows", "n_obs", "note")
    expected = {"pseudo_r_squared": 1 - least / loss(y - y[:, None]).min(), "pinball_loss": least}
    assert summary.row(1, named=True) == pytest.approx(expected)


def test_what_was_held_out_or_chosen_is_shown():
    fits = fitline.fit_by("y ~ x", table(2), by="g", method="ridge", alpha=3, test_size=0.25)
    assert "60 training rows" in str(fits)
    assert "Test RMSE" in str(fits)
    assert fits.summary()["alpha"].to_list() == [3, 3]
    chosen = fitline.fit_by("y ~ x", table(2), by="g", degree="auto")
    assert any("optimistic" in note for note in chosen.notes)


def test_each_group_absorbs_its_own_effects(tmp_path):
    # NA is a place in the second group only, and row 0 is alone in its level.
    places = pl.Series(["US", "EU", "UK", "NA"])
    data = table(2).with_columns(k=pl.col("k") % (3 + pl.col("g")))
    data = data.with_columns(k=places.gather(data["k"]).scatter(0, "FR"))
    fits = fitline.fit_by("y ~ x | k", data, by="g")
    assert any("1 row alone in an absorbed level" in note for note in fits.notes)
    assert not any("uncentred" in note for note in fits.notes)
    fits.save(tmp_path / "fits.json")
    for group in (0, 1):
        rows = data[1:].filter(g=group)
        columns = np.column_stack([rows["x"], rows["k"].to_dummies()])
        coef = np.linalg.lstsq(columns, rows["y"])[0]
        close(fits[group].coef["x"], coef[0])
        close(fitline.load(tmp_path / "fits.json").predict(rows)["prediction"], columns @ coef)


def test_a_period_finds_its_group_after_loading(tmp_path):
    frame = table(2).to_pandas()
    frame["g"] = pd.period_range("2020-01", periods=2, freq="M")[frame["g"]]
    fits = fitline.fit_by("y ~ x", frame, by="g")
    fits.save(tmp_path / "fits.json")
    month = pd.Period("2020-02")
    assert fitline.load(tmp_path / "fits.json")[month].coef == fits[month].coef
