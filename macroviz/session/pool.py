"""Doing the same work on many files, in a process for each core."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from macroviz.errors import MacrovizError

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_WORKERS = 61  # Windows allows no more.
_QUEUED_PER_WORKER = 4

_work: Callable[[Any], Any]  # In a worker process, what it does with each item.


@contextmanager
def in_workers(
    work: Callable[..., Result], items: Sequence[Item], jobs: int | None, *, ordered: bool = True
) -> Iterator[Iterator[Result]]:
    """`work(item, threads=...)` for each item, in their order or as they finish. Leaving early stops the workers.

    `jobs` is the number of busy threads in all, by default one for each core. `work` is sent to each worker once.
    """
    jobs = jobs or (len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1)
    workers = min(jobs, len(items), _MOST_WORKERS)
    if workers <= 1:
        yield (work(item, threads=jobs) for item in items)
        return
    # A forked worker starts with the engine imported and the model loaded. Only Linux forks safely.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(workers, context, _start_worker, (partial(work, threads=jobs // workers),)) as pool:
        try:
            # Not `pool.map`: it cancels on the way out, and a pool that then loses its workers prints a traceback.
            futures = (pool.submit(_do_in_worker, item) for item in items)
            if ordered:
                coming = deque(futures)
                yield (coming.popleft().result() for _ in items)
            else:
                yield _as_they_finish(futures, workers * _QUEUED_PER_WORKER)
        except BrokenExecutor as error:
            raise MacrovizError("a worker was killed, perhaps for want of memory; try fewer --jobs") from error
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


def _as_they_finish(futures: Iterator[Future[Result]], at_once: int) -> Iterator[Result]:
    """Taking a future from `futures` submits it, so only `at_once` are held however many there are."""
    running = set(islice(futures, at_once))
    while running:
        done, running = wait(running, return_when=FIRST_COMPLETED)
        running.update(islice(futures, len(done)))
        yield from (future.result() for future in done)


def _start_worker(work: Callable[[Any], Any]) -> None:
    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    global _work
    _work = work
    # The terminal's signals reach every process. The parent alone answers them, by terminating its workers.
    for name in "SIGINT", "SIGHUP", "SIGBREAK":
        if number := getattr(signal, name, None):
            signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _do_in_worker(item: Any) -> Any:
    def unwind(*_: object) -> None:
        """Removes a half-written export on the way out, which a second signal must not interrupt."""
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, unwind)
    with suppress(KeyboardInterrupt):
        try:
            return _work(item)
        finally:
            if signal.getsignal(signal.SIGTERM) is unwind:
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # Only with the traceback gone is a `with` block unwound that was interrupted just as it was being entered.
    gc.collect()
    os._exit(1)
