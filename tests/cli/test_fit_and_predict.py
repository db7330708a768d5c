import contextlib
import io
import json
import os
import subprocess
import sys

import pandas as pd
import pytest
import statsmodels.formula.api as smf

import fitline
from tests.support import close, command


@pytest.fixture(scope="module")
def saved(auto_mpg, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.json"
    run = command("fit", auto_mpg, "mpg ~ .", "--save", path)
    assert run.returncode == 0
    return path, run


def test_results_go_to_stdout_and_notes_to_stderr(saved):
    _, run = saved
    assert "392 of 398 rows" in run.stdout
    assert "What it says" in run.stdout
    assert "Left out" not in run.stdout
    assert [line[:14] for line in run.stderr.splitlines()] == ["Note: Left out"] * 2


def test_json_is_the_models_dictionary_and_the_same_bits_in_every_process(auto_mpg):
    formula = "mpg ~ weight * year * origin + I(weight * acceleration)"
    first, second = (
        command(
            "fit", auto_mpg, formula, "--json", env=os.environ | {"PYTHONHASHSEED": seed}
        ).stdout
        for seed in "12"
    )
    assert first == second
    assert json.loads(first).items() >= fitline.fit(formula, auto_mpg).to_dict().items()
    assert {"findings", "explanation"} <= json.loads(first).keys()


def test_a_saved_model_predicts_in_a_new_process(saved, auto_mpg):
    run = command("predict", saved[0], auto_mpg, "--interval", "prediction", "--level", "0.9")
    written, given = (pd.read_csv(f, dtype=str) for f in (io.StringIO(run.stdout), auto_mpg))
    assert list(written) == [*given, "prediction", "lower", "upper", "note"]
    assert written[list(given)].equals(given)
    peer = smf.ols(fitline.load(saved[0]).formula, pd.read_csv(auto_mpg, na_values="?")).fit()
    answered = written[written["note"].isna()]
    close(answered[["lower", "upper"]], peer.get_prediction().conf_int(obs=True, alpha=0.1), 1e-8)
    assert "No prediction for 6 rows" in run.stderr


def test_predict_from_stdin_as_json_keeps_a_clashing_column(tmp_path):
    fitline.line([1, 2, 3], [2, 4, 6]).save(tmp_path / "line.json")
    run = command("predict", tmp_path / "line.json", "-", "--json", input="X,note\n2,=1+1\n")
    (row,) = json.loads(run.stdout)
    assert (row["note_input"], row["prediction"], row["note"]) == ("=1+1", 4, None)


def test_a_late_fault_writes_nothing(saved, auto_mpg, tmp_path):
    lines = auto_mpg.read_text().splitlines()
    (tmp_path / "new.csv").write_text("\n".join([*lines, lines[1].replace("3504", "35o4")]))
    for output in ([], ["-o", tmp_path / "out.csv"]):
        run = command("predict", saved[0], tmp_path / "new.csv", *output)
        assert (run.returncode, run.stdout) == (1, "")
        assert "line 400 ('35o4')" in run.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["new.csv"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["mpg ~ wieght"], "Did you mean 'weight'?"),
        (["mpg ~ .", "--cov", "HC9"], "cov must be"),
        (["mpg ~ .", "--save", "DATA"], "also an input"),
    ],
)
def test_refusals_have_no_traceback(auto_mpg, tmp_path, arguments, words):
    data = tmp_path / "cars.csv"
    data.write_bytes(auto_mpg.read_bytes())
    run = command("fit", data, *(data if word == "DATA" else word for word in arguments))
    assert (run.returncode, run.stdout) == (1, "")
    assert run.stderr.startswith("Error: ")
    assert words in run.stderr
    assert data.read_bytes() == auto_mpg.read_bytes()


def test_help_and_version():
    assert command("--version").stdout == f"fitline {fitline.__version__}\n"
    assert 'fitline fit cars.csv "mpg ~ ."' in command("fit", "--help").stdout


def test_a_plain_fit_loads_no_heavy_library(auto_mpg):
    line = [sys.executable, "-X", "importtime", "-m", "fitline", "fit", str(auto_mpg), "mpg ~ ."]
    report = subprocess.run(line, capture_output=True, encoding="utf-8", check=True).stderr
    loaded = {row.rpartition("|")[2].strip() for row in report.splitlines()}
    assert "polars" in loaded
    assert not loaded & {"sklearn", "pandas", "matplotlib", "scipy.stats", "dask", "jinja2"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_markup_as_typed(tmp_path):
    import pty

    (tmp_path / "t.csv").write_text("y,[red]x[/red]\n1,1\n3,2\n2,3\n5,4\n")
    ours, theirs = pty.openpty()
    line = [sys.executable, "-m", "fitline", "fit", str(tmp_path / "t.csv"), "y ~ ."]
    with subprocess.Popen(line, stdout=theirs, env=os.environ | {"TERM": "xterm"}):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert b"\x1b[1m" in shown
    assert b"\n[red]x[/red] " in shown


def test_an_unused_column_with_an_infinity_is_passed_through(tmp_path):
    model, rows, output = (tmp_path / name for name in ("m.json", "rows.csv", "out.parquet"))
    fitline.fit("y ~ x", {"x": [1, 2, 3], "y": [2, 4, 6]}).save(model)
    rows.write_text("x,ratio\n1,0.5\n2,inf\n3,2\n")
    command("predict", model, rows, "-o", output)
    assert pd.read_parquet(output)["ratio"].astype(float).tolist() == [0.5, float("inf"), 2]
