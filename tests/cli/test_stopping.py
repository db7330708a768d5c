"""A full disk or a signal ends the command with no traceback, and leaves no file behind."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import polars as pl
import pytest

import fitline

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and signals")

_FITLINE = [sys.executable, "-m", "fitline"]
_PREDICT = ["predict", "model.json", "rows.csv"]
_FIT = ["fit", "rows.csv", "y ~ x"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with rows.csv, model.json and the temporary folder."""
    x, y = np.random.default_rng(0).normal(size=(2, 2000))
    pl.DataFrame({"x": x, "y": y}).write_csv(tmp_path / "rows.csv")
    fitline.fit("y ~ x", {"x": x, "y": y}).save(tmp_path / "model.json")
    (tmp_path / "temporary").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    # Unbuffered output would hide a second failure, as Python exits.
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    return tmp_path


def complaint(words, folder, **options):
    before = set(folder.rglob("*"))
    run = subprocess.run(
        [*_FITLINE, *words], stderr=subprocess.PIPE, text=True, check=False, **options
    )
    assert run.returncode == 1, run.stderr
    assert set(folder.rglob("*")) == before
    return run.stderr


@pytest.mark.parametrize(
    "words",
    [
        [*_PREDICT, "-o", "out.csv"],
        [*_PREDICT, "-o", "out.parquet"],
        ["clean", "rows.csv", "-o", "out.xlsx"],
        ["clean", "rows.csv", "-o", "out.json"],
        ["report", "rows.csv", "y ~ x", "-o", "out.xlsx"],
        ["explore", "rows.csv", "-o", "out.html"],
        [*_FIT, "--save", "out.json"],
        [*_FIT, "--plot", "out.png"],
        [*_FIT, "--plot", "out.pdf"],
    ],
    ids=lambda words: f"{words[0]} {words[-1]}",
)
def test_an_output_on_a_full_disk(words, folder):
    (folder / words[-1]).symlink_to("/dev/full")
    said = complaint(words, folder)
    assert said == f"Error: Cannot write {words[-1]}: No space left on device.\n"


@pytest.mark.parametrize("words", [_PREDICT, _FIT, [*_FIT, "--json"]], ids=" ".join)
def test_standard_output_on_a_full_disk(words, folder):
    with open("/dev/full", "wb") as full:
        said = complaint(words, folder, stdout=full)
    assert said == "Error: Cannot write standard output: No space left on device.\n"


def test_help_on_a_full_disk(folder):
    with open("/dev/full", "wb") as full:
        assert complaint(["--help"], folder, stdout=full) == "Error: No space left on device.\n"


@pytest.mark.parametrize(
    "words",
    [_PREDICT, [*_PREDICT, "-o", "out.parquet"], ["report", "rows.csv", "y ~ x", "-o", "out.xlsx"]],
    ids=" ".join,
)
def test_no_room_for_temporary_files(words, folder):
    def limit_files():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    assert complaint(words, folder, preexec_fn=limit_files, env=environment) == (
        "Error: Cannot write temporary files: File too large. Set TMPDIR to a folder with room "
        "for them.\n"
    )


def test_a_reader_that_has_seen_enough_gets_no_complaint(folder):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        assert complaint(_PREDICT, folder, stdout=pipe) == ""


def stop_when(process, folder, pattern, stop):
    while not list(folder.rglob(pattern)):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)
    process.send_signal(stop)
    try:
        assert process.wait(timeout=60) == 128 + stop
    finally:
        process.kill()
    assert process.stderr.read() == b""


@pytest.mark.parametrize(
    ("output", "begun"), [("out.csv", "*.partial.csv"), ("out.xlsx", "tmp*")], ids=["csv", "xlsx"]
)
def test_sigterm_while_writing(output, begun, folder):
    pl.concat([pl.read_csv("rows.csv")] * 500).write_csv("many.csv")
    (folder / output).write_text("old")
    before = set(folder.rglob("*"))
    line = [*_FITLINE, "predict", "model.json", "-", "-o", output]
    with (
        open("many.csv", "rb") as rows,
        subprocess.Popen(line, stdin=rows, stderr=subprocess.PIPE) as process,
    ):
        stop_when(process, folder, begun, signal.SIGTERM)
    assert set(folder.rglob("*")) == before
    assert (folder / output).read_text() == "old"


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_while_standard_input_is_copied(name, folder):
    stop = getattr(signal, name)
    with subprocess.Popen(
        [*_FITLINE, "fit", "-", "y ~ x"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),
    ) as process:
        # More than a pipe holds, so the copying has begun once this returns.
        process.stdin.write(b"x,y\n" + b"1,2\n" * 100_000)
        process.stdin.flush()
        stop_when(process, folder, "fitline-*", stop)
    assert not list((folder / "temporary").iterdir())


def test_a_stop_that_a_library_turns_into_its_own_error():
    program = """
import signal
from fitline.cli.signals import unwinding_when_stopped

with unwinding_when_stopped():
    try:
        signal.raise_signal(signal.SIGTERM)
    except SystemExit:
        raise RuntimeError("panic")
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (run.returncode, run.stderr) == (128 + signal.SIGTERM, b"")
