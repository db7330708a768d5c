"""The same answers from a real cluster of worker processes on loopback."""

import json
import os
import socket
import time

import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model

import fitline
from tests.support import close, command

distributed = pytest.importorskip("distributed", reason="needs the extra 'dask'")
dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")

FORMULA = "y ~ a * g + poly(b, 3)"


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **settings) as cluster,
        distributed.Client(cluster) as c,
    ):
        yield c


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 12_000))
    g = np.sort(rng.choice(list("pqrs"), 12_000))[::-1]
    frame = pd.DataFrame({"a": a + 50, "b": b, "g": g, "y": 2 * a + b**2 + noise})
    frame.loc[[5, 7000, 11_999], "a"] = np.nan
    return frame.assign(w=rng.uniform(0.5, 2, 12_000), site=rng.integers(0, 40, 12_000))


def partitioned(frame, cuts=(0, 0, 1, 4000, 4000, 9000)):
    bounds = zip((0, *cuts), (*cuts, len(frame)), strict=True)
    return dd.from_delayed([dask.delayed(frame[a:b]) for a, b in bounds], meta=frame[:0])


@pytest.mark.parametrize(
    "options",
    [
        {"weights": "w"},
        {"cov": "HAC", "lags": 5},
        {"cluster": "site"},
        {"cov": "HC3", "impute": "median", "outliers": "iqr", "test_size": 0.2, "scale": "minmax"},
    ],
    ids=str,
)
def test_fit_agrees_with_memory(client, table, options):
    found, expected = (
        fitline.fit(FORMULA, data, **options) for data in (partitioned(table), table)
    )
    close(found.coef, expected.coef, 1e-10, 1e-11)
    close(found.std_err, expected.std_err, 1e-10)
    assert found.notes == expected.notes
    if expected.test:
        close(found.test, expected.test, 1e-10)


def test_other_functions_agree_with_memory(client, table):
    found, expected = (fitline.analyze("y ~ a + b", data) for data in (partitioned(table), table))
    assert list(map(str, found.findings)) == list(map(str, expected.findings))
    found, expected = (
        fitline.cross_validate("y ~ a + g", data) for data in (partitioned(table), table)
    )
    close(found.rmse, expected.rmse, 1e-10)


def test_predict_stays_lazy(client, table):
    model = fitline.fit(FORMULA, table)
    found = model.predict(partitioned(table), "prediction")
    assert isinstance(found, dd.DataFrame)
    pd.testing.assert_frame_equal(
        found.compute(), model.predict(table, "prediction"), check_dtype=False
    )


def test_predict_reads_text_as_the_whole_frame_shows_it(client):
    model = fitline.fit("y ~ x", {"x": [1, 2, 3], "y": [2, 4, 6]})

    def in_two(*cells):
        return dd.from_pandas(pd.DataFrame({"x": cells}), npartitions=2)

    found = model.predict(in_two("1,5", "2,25", "1,250", "2,125")).compute()
    close(found["prediction"], [3, 4.5, 2.5, 4.25])
    with pytest.raises(fitline.FitlineError, match=r"in .g., but not in rows 0 and 1"):
        model.predict(in_two("1 kg", "2 kg", "3 g", "4 g")).compute()


def test_a_bad_value_is_named_by_its_row(client, table):
    broken = table.assign(b=table["b"].mask(table.index == 9500, np.inf))
    with pytest.raises(fitline.FitlineError, match="'b' is infinite in row 9500"):
        fitline.fit("y ~ b", partitioned(broken))


def test_rows_in_another_order_on_each_pass_are_refused_only_where_it_matters(client, table):
    shuffling = partitioned(table).map_partitions(lambda rows: rows.sample(frac=1), meta=table[:0])
    found, expected = (fitline.fit("y ~ a", data, cov="HC3") for data in (shuffling, table))
    close(found.std_err, expected.std_err, 1e-10)
    with pytest.raises(fitline.FitlineError, match="unique key, or call persist"):
        fitline.fit("y ~ a", shuffling, test_size=0.3)
    with pytest.raises(fitline.FitlineError, match="another order"):
        fitline.cross_validate("y ~ b", shuffling, groups="site", folds=3)
    with pytest.raises(fitline.FitlineError, match="Pass the Dask frame"):
        fitline.fit("y ~ a", {"y": shuffling["y"], "a": shuffling["a"]})


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.assign(g=t["g"].mask(t.index < 6000)),
        lambda t: t.assign(g=t["g"].mask(t.index < 50, "1")),
    ],
    ids=["blank at first", "numbers at first"],
)
def test_the_first_partition_alone_does_not_type_a_column(client, table, change):
    data = change(table)
    close(fitline.fit("y ~ g", partitioned(data)).coef, fitline.fit("y ~ g", data).coef, 1e-10)


def test_unknown_categories_are_sorted_as_pandas_sorts_them(client, table):
    found, expected = (
        fitline.fit("y ~ g", data.astype({"g": "category"})) for data in (partitioned(table), table)
    )
    assert list(found.coef) == list(expected.coef)


def test_arrays_in_the_estimator(client, table):
    rows = table.dropna()
    X, y, w = rows[["a", "b"]], rows["y"], rows["w"].to_numpy()
    expected = linear_model.LinearRegression().fit(X.to_numpy(), y, w)
    lazy = da.from_array(X.to_numpy(), chunks=((0, 5000, 0, len(X) - 5000), 1))
    fit = fitline.LinearRegression().fit(lazy, da.from_array(y.to_numpy(), chunks=700), w)
    close([fit.intercept_, *fit.coef_], [expected.intercept_, *expected.coef_], 1e-10)
    close(fit.predict(lazy).compute(), expected.predict(X.to_numpy()), atol=1e-10)
    frame = partitioned(rows)
    fit = fitline.LinearRegression().fit(frame[["a", "b"]], frame[["y", "site"]], frame["w"])
    close(fit.coef_[0], expected.coef_, 1e-10)
    assert list(fit.feature_names_in_) == ["a", "b"]
    assert fit.predict(frame[["a", "b"]]).compute().shape == (len(X), 2)
    with pytest.raises(fitline.FitlineError, match="contains NaN"):
        fitline.LinearRegression().fit(da.from_array(table[["a"]].to_numpy()), table["y"])


def test_the_command_uses_a_running_cluster(client, table, tmp_path):
    for index in range(3):
        table[index * 4000 : (index + 1) * 4000].to_csv(tmp_path / f"part-{index}.csv", index=False)
    arguments = ("fit", tmp_path / "*.csv", FORMULA, "--json")
    with distributed.get_task_stream(client) as stream:
        found = command(*arguments, "--scheduler", client.scheduler.address)
    expected = command(*arguments)
    assert len(stream.data) >= 3
    close(*(json.loads(run.stdout)["coef"] for run in (found, expected)), 1e-10, 1e-11)
    assert found.stderr == expected.stderr


def test_an_unreachable_scheduler_is_a_clear_error(auto_mpg):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        run = command("fit", auto_mpg, "mpg ~ .", "--scheduler", address, timeout=60)
    assert run.returncode == 1
    assert run.stderr.startswith(f"Error: Cannot reach a Dask scheduler at '{address}'")


def test_a_killed_worker_changes_nothing(client, table, tmp_path):
    marker = tmp_path / "killed"

    def dying(frame):
        if len(frame) and frame.index[0] == 9000 and not marker.exists():
            time.sleep(0.2)
            marker.touch()
            os._exit(1)
        return frame

    expected = fitline.fit("y ~ a * g", partitioned(table))
    found = fitline.fit("y ~ a * g", partitioned(table).map_partitions(dying, meta=table[:0]))
    assert marker.exists()
    assert found.to_dict() == expected.to_dict()


def test_folders_are_columns_on_the_workers_too(client, table, tmp_path):
    for year, rows in ((2023, table[:300]), (2024, table[300:700].assign(y=lambda t: t["y"] + 5))):
        (tmp_path / f"year={year}").mkdir()
        rows.to_parquet(tmp_path / f"year={year}" / "rows.parquet")
    found = fitline.fit("y ~ year", tmp_path / "*" / "*", scheduler=client.scheduler.address)
    close(found.coef["year"], table["y"][300:700].mean() + 5 - table["y"][:300].mean())


def test_stored_fractions_beside_percentages_are_refused(client):
    parts = [pd.DataFrame({"x": ["6.29%", "7%", "9%"]}), pd.DataFrame({"x": [0.0629, 0.08]})]
    parts = [part.astype(object).assign(y=np.arange(len(part))) for part in parts]
    with dask.config.set({"dataframe.convert-string": False}):
        data = dd.from_delayed(list(map(dask.delayed, parts)), meta=parts[0][:0])
    with pytest.raises(fitline.FitlineError, match="are in '%', but not in rows 3 and 4"):
        fitline.fit("y ~ x", data)


def test_effects_are_absorbed_on_a_cluster(client, table):
    panel = table.assign(person=table.index % 6000)
    spread, whole = (
        fitline.fit("y ~ a + g | person + site", data, weights="w", cluster="site")
        for data in (partitioned(panel), panel)
    )
    assert spread.n_obs == whole.n_obs < len(panel) - 3
    assert spread.std_err == pytest.approx(whole.std_err, rel=1e-9)
