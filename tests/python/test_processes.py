"""Forking and exiting while other threads use fusel."""

import itertools
import multiprocessing
import subprocess
import sys
import threading

import numpy as np
import pytest

import fusel

HANG_SECONDS = 300


def is_right(factor):
    x = np.arange(1_000_000)
    return np.array_equal(fusel.evaluate(f"x * {factor}", x=x), x * factor)


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_forked_workers_compile_while_a_thread_of_the_parent_does():
    done = threading.Event()

    def keep_compiling():
        for factor in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            fusel.evaluate(f"x + {factor}", x=np.ones(3))

    assert is_right(2)
    thread = threading.Thread(target=keep_compiling)
    thread.start()
    try:
        with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
            assert all(pool.map_async(is_right, range(12), chunksize=1).get(HANG_SECONDS))
    finally:
        done.set()
        thread.join()


DAEMON = """
import itertools, threading, numpy, fusel
has_compiled = threading.Event()
def keep_compiling():
    for number in itertools.count():
        fusel.evaluate(f"sin(x) + {number}", x=numpy.ones(100_000))
        has_compiled.set()
threading.Thread(target=keep_compiling, daemon=True).start()
has_compiled.wait()
"""


def test_exit_is_clean_while_a_daemon_thread_compiles():
    ended = subprocess.run(
        [sys.executable, "-c", DAEMON], capture_output=True, timeout=HANG_SECONDS, check=False
    )
    assert (ended.returncode, ended.stderr) == (0, b"")
