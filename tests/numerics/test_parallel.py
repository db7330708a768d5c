import subprocess
import sys
import threading
import time

import pytest

from fitline.numerics.parallel import map_in_order, merge_pairwise


def test_results_come_in_order_and_passes_can_nest():
    def total(size):
        time.sleep(0.002 * (size % 3))
        return sum(map_in_order(abs, range(size)))

    assert list(map_in_order(total, range(12))) == [n * (n - 1) // 2 for n in range(12)]


def test_the_merge_tree_is_fixed():
    assert merge_pairwise("abcde", "({}{})".format) == "(((ab)(cd))e)"


def test_no_work_outlives_a_failed_pass():
    started, running = threading.Event(), set()

    def work(item):
        if item == 0:
            started.wait(5)
            raise ZeroDivisionError
        running.add(item)
        started.set()
        time.sleep(0.05)
        running.remove(item)

    with pytest.raises(ZeroDivisionError):
        list(map_in_order(work, range(100), threads=2))
    assert started.is_set()
    assert not running


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_forked_child_starts_threads_of_its_own():
    script = """
import os, signal
from fitline.numerics.parallel import map_in_order
list(map_in_order(abs, range(50)))
if os.fork() == 0:
    signal.alarm(20)
    print(sum(map_in_order(abs, range(5))), flush=True)
    os._exit(0)
os.wait()
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout == "10\n"


def test_a_pass_that_is_collected_as_garbage_leaves_its_threads_working():
    script = """
import gc, threading, time
from fitline.numerics.parallel import map_in_order
cycle = [map_in_order(time.sleep, [0.01] * 9, threads=2)]
cycle.append(cycle)
next(cycle[0])
del cycle
gc.collect()
for thread in set(threading.enumerate()) - {threading.current_thread()}:
    thread.join(0.2)
print(sum(map_in_order(abs, range(5), threads=2)))
"""
    line = [sys.executable, "-c", script]
    assert subprocess.run(line, capture_output=True, text=True, timeout=60).stdout == "10\n"
