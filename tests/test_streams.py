"""A file that streams gives what the same rows give in memory, whatever comes last."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import polars as pl
import pytest

import fitline
from fitline.data.blocks import Kind
from fitline.data.reading import delimited
from fitline.data.sources import open_source, passes
from tests.support import close

SIZE = 30_000


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, SIZE))
    count = rng.integers(0, 9, SIZE).astype(float)
    g = rng.choice(["p", "q", "r"], SIZE)
    count[-2], g[-40:], b[-1] = 2.5, "a", np.nan
    columns = {"a": a + 1e3, "b": b, "count": count, "g": g, "y": a + b * b + count + noise}
    return pl.DataFrame(columns | {"y": np.nan_to_num(columns["y"])}, nan_to_null=True)


@pytest.fixture
def path(frame, tmp_path, monkeypatch):
    """A level, a ? and a decimal first appear in the last of many pieces, and nothing is kept."""
    monkeypatch.setattr(passes, "KEPT_BYTES", 0)
    monkeypatch.setattr(delimited, "SMALLEST_PIECE", 1 << 16)
    monkeypatch.setattr(delimited, "LARGEST_PIECE", 1 << 18)
    counts = pl.col("count").cast(pl.String).str.strip_suffix(".0")
    frame.with_columns(counts).write_csv(tmp_path / "rows.csv", null_value="?")
    assert len(list(open_source(tmp_path / "rows.csv").map({"a": Kind.NUMBER}, len))) > 5
    return tmp_path / "rows.csv"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cov": "HC3"},
        {"cov": "HAC"},
        {"impute": "median", "outliers": "iqr", "test_size": 0.3, "scale": "minmax"},
        {"degree": 3},
        {"method": "lasso"},
        pytest.param({"method": "huber"}, id="huber"),
    ],
    ids=str,
)
def test_fits(frame, path, options):
    found, expected = (fitline.fit("y ~ .", data, **options) for data in (path, frame))
    assert (list(found.coef), found.n_obs) == (list(expected.coef), expected.n_obs)
    close(found.r_squared, expected.r_squared, 1e-10)
    close(found.coef, expected.coef, 1e-9, 1e-10)
    close(found.std_err, expected.std_err, 1e-10)
    close(found.predict(path)["prediction"], expected.predict(frame)["prediction"], 1e-9, 1e-9)


def test_everything_else(frame, path):
    found, expected = (fitline.analyze("y ~ .", data) for data in (path, frame))
    assert list(map(str, found.findings)) == list(map(str, expected.findings))
    close(found.rows()["leverage"], expected.rows()["leverage"], 1e-10)
    close(*(fitline.cross_validate("y ~ .", data).rmse for data in (path, frame)), 1e-10)
    close(*(fitline.explore(data).columns["median"] for data in (path, frame)), 0)
    close(*(fitline.clean(data, impute="median", outliers="iqr")["b"] for data in (path, frame)), 0)


def test_a_file_that_changes_between_passes(path):
    source = open_source(path)

    def append_once_read(fraction):
        if fraction == 1:
            with path.open("a") as file:
                file.write("1,1,1,p,1\n")

    source.on_progress = append_once_read
    with pytest.raises(fitline.FitlineError, match="changed while it was being read"):
        fitline.fit("y ~ a", source, cov="HC3")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_leaves_no_partial_output(frame, tmp_path):
    fitline.fit("y ~ a + g", frame).save(tmp_path / "model.json")
    pl.concat([frame] * 100).write_parquet(tmp_path / "many.parquet")
    before = set(os.listdir(tmp_path))
    line = [
        sys.executable,
        "-m",
        "fitline",
        "predict",
        "model.json",
        "many.parquet",
        "-o",
        "out.csv",
    ]
    with subprocess.Popen(line, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and set(os.listdir(tmp_path)) == before:
            time.sleep(0.005)
        process.send_signal(signal.SIGINT)
        complaints = process.communicate()[1]
    assert process.returncode == 130
    assert "Traceback" not in complaints
    assert set(os.listdir(tmp_path)) == before
