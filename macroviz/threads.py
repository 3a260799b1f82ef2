"""How the engine uses threads: two of its own at most, and none of BLAS'."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)
_lock, _limit = threading.Lock(), ExitStack()
_users = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Our matrices are small, and BLAS' pool would double the work and slow the decoder.

    The limit is the whole process', so the last thread to leave gives the caller's own setting back.
    """
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


def run_shared(jobs: Sequence[Callable[[], None]], other_thread: Executor | None) -> None:
    """Runs each job once, and returns when all are done. `other_thread` takes the next one whenever it is free."""
    waiting = iter(jobs)

    def work() -> None:
        for job in waiting:
            job()

    helping = other_thread.submit(work) if other_thread else None
    work()
    if helping and not helping.cancel():
        helping.result()
