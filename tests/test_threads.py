"""Jobs that two threads share."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from macroviz.threads import run_shared


def test_a_busy_thread_is_not_waited_for():
    done, release = [], threading.Event()
    with ThreadPoolExecutor(1) as other_thread:
        other_thread.submit(release.wait)
        run_shared([partial(done.append, number) for number in range(5)], other_thread)
        release.set()
    assert done == [0, 1, 2, 3, 4]


def test_an_error_on_the_other_thread_reaches_the_caller():
    both = threading.Barrier(2, timeout=20)

    def job():
        both.wait()
        if threading.current_thread() is not threading.main_thread():
            raise ZeroDivisionError

    with ThreadPoolExecutor(1) as other_thread, pytest.raises(ZeroDivisionError):
        run_shared([job, job], other_thread)
