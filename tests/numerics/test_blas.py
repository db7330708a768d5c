"""BLAS is held to one thread during a fit, and is the caller's again afterwards."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import scipy.linalg  # noqa: F401  (Loads the second BLAS before any limit is set.)
from threadpoolctl import ThreadpoolController, threadpool_info, threadpool_limits

import fitline
from fitline.data.reading import delimited
from fitline.numerics import blas
from fitline.numerics.parallel import map_in_order, single_threaded_blas


def limits(_=None):
    return {info["num_threads"] for info in threadpool_info() if info["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def two_threads():
    """As in a fresh process: more than one thread, and no Python thread in control."""
    libraries = ThreadpoolController().select(user_api="blas").lib_controllers
    before = [library.get_num_threads() for library in libraries]

    def set_to(counts):
        for library, threads in zip(libraries, counts, strict=True):
            library.set_num_threads(threads)
            if hasattr(library, "clear_controlling_thread"):
                library.clear_controlling_thread(force=True)

    set_to([2] * len(libraries))
    if limits() != {2}:
        pytest.skip("BLAS cannot be given two threads")
    yield
    set_to(before)


@pytest.fixture
def other_thread():
    """Calls a function on one thread that stays alive, as a server's does."""
    with ThreadPoolExecutor(1) as pool:
        yield lambda function: pool.submit(function).result()


def test_overlapping_holds_end_with_the_last(other_thread):
    other_thread(single_threaded_blas.__enter__)
    with single_threaded_blas:
        other_thread(single_threaded_blas.__exit__)
        assert limits() == {1}
    assert limits() == other_thread(limits) == {2}


def test_the_callers_limit_works_after_a_fit_on_another_thread(other_thread):
    other_thread(lambda: fitline.fit("y ~ x", {"x": [1, 2, 3, 4], "y": [2, 4, 5, 4]}))
    with threadpool_limits(1, user_api="blas"):
        assert limits() == {1}
    assert limits() == {2}


def test_a_limit_that_the_caller_sets_during_a_fit_stands():
    if any(info["internal_api"] == "mkl" for info in threadpool_info()):
        pytest.skip("MKL may refuse more threads than there are cores")
    with single_threaded_blas:
        threadpool_limits(3, user_api="blas")
    assert limits() == {3}


def test_a_suspended_pass_holds_nothing():
    results = map_in_order(abs, range(-50, 0))
    assert next(results) == 50
    assert limits() == {2}


@pytest.mark.parametrize("use", ["fit", "predict"])
def test_a_refusal_that_is_kept_holds_nothing(use, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "SMALLEST_PIECE", 1 << 14)
    monkeypatch.setattr(delimited, "LARGEST_PIECE", 1 << 14)
    lines = [f"{row % 17},{row % 5}" for row in range(200_000)]
    lines[20_000] = "1x7,3"
    (path := tmp_path / "typo.csv").write_text("\n".join(["x,y", *lines]))
    model = fitline.fit("y ~ x", {"x": [1, 2, 3, 4], "y": [2, 4, 5, 4]})
    with pytest.raises(fitline.FitlineError, match="1x7") as refusal:
        fitline.fit("y ~ x", path) if use == "fit" else model.predict(path)
    assert refusal.tb is not None
    assert limits() == {2}


def test_workers_are_held():
    with single_threaded_blas:
        assert list(map_in_order(limits, range(6))) == [{1}] * 6


def test_a_limit_that_is_per_thread_is_held_and_restored_in_each(other_thread, monkeypatch):
    class Limit(threading.local):
        threads = 8

    limit = Limit()
    mkl = SimpleNamespace(
        get_num_threads=lambda: limit.threads,
        set_num_threads=lambda threads: setattr(limit, "threads", threads),
    )
    monkeypatch.setattr(blas, "_libraries", lambda: blas._Libraries([], [mkl]))
    other_thread(single_threaded_blas.__enter__)
    with single_threaded_blas:
        other_thread(single_threaded_blas.__exit__)
        assert (limit.threads, other_thread(mkl.get_num_threads)) == (1, 8)
        assert list(map_in_order(lambda _: limit.threads, range(6))) == [1] * 6
    assert limit.threads == 8


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_during_a_fit_is_not_held(other_thread):
    other_thread(single_threaded_blas.__enter__)
    if (child := os.fork()) == 0:
        os._exit(min(limits()))
    other_thread(single_threaded_blas.__exit__)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 2
