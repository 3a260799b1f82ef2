"""What long work shares: the cores, the feature cache and the progress report."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import joblib
from threadpoolctl import threadpool_limits

from macroviz.errors import AudioError, TrainingError
from macroviz.log import explain
from macroviz.training.data.corpus import Track
from macroviz.training.feature_cache import FeatureCache

T = TypeVar("T")


@cache
def _parent_pipe() -> tuple[Any, Any]:
    """Its reading and writing ends. Only this process has the second, so the pipe closes however the process ends."""
    return multiprocessing.Pipe(duplex=False)


def _start_worker(from_parent: Connection) -> None:
    def leave_with_parent() -> None:
        with suppress(EOFError, OSError):
            from_parent.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The main process answers Ctrl-C, and stops the workers.
    threadpool_limits(1)
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _or_complaint(function: Callable[..., T], track: Track, *arguments: Any) -> T | str:
    """A file that cannot be read is only skipped. Any other error ends the work, and names the file."""
    try:
        return function(track, *arguments)
    except AudioError as error:
        return str(error)
    except Exception as error:
        raise TrainingError(explain(error, track.path)) from error


@dataclass
class Workers:
    """`progress` gets the stage's name and the share of all work done; `skip` gets a line for each unusable file."""

    jobs: int | None = None
    progress: Callable[[str, float], None] = lambda stage, done: None
    skip: Callable[[str], None] = lambda message: None
    cache: FeatureCache = field(default_factory=FeatureCache)
    _stage: tuple[str, float, float] = ("", 0.0, 0.0)

    def begin(self, stage: str, until: float) -> None:
        """Starts a stage, at whose end `until` of all work is done."""
        self._stage = stage, self._stage[2], until
        self.advance(0)

    def advance(self, share: float) -> None:
        stage, start, end = self._stage
        self.progress(stage, start + (end - start) * share)

    def run(
        self, function: Callable[..., T], calls: Sequence[tuple], *, threads: bool = False, counted: bool = True
    ) -> Iterator[T]:
        """`function(*call)` for each call, on all cores, in order. If `counted`, that is the whole of the stage."""
        processes = {"initializer": _start_worker, "initargs": _parent_pipe()[:1]}
        backend = {"backend": "threading"} if threads else processes
        pool = joblib.Parallel(self.jobs or -1, return_as="generator", **backend)
        try:
            for done, result in enumerate(pool(joblib.delayed(function)(*call) for call in calls), 1):
                if counted:
                    self.advance(done / len(calls))
                yield result
        except BrokenExecutor as error:
            explain(error)  # The log gets what joblib knows of the cause.
            raise TrainingError("a worker was killed, perhaps for want of memory; try fewer --jobs") from error

    def per_track(self, function: Callable[..., T], calls: Sequence[tuple]) -> Iterator[tuple[Track, T]]:
        """Like `run`, for calls whose first argument is a track. Those that cannot be read are left out."""
        for call, result in zip(calls, self.run(_or_complaint, [(function, *call) for call in calls]), strict=True):
            if isinstance(result, str):
                self.skip(result)
            else:
                yield call[0], result

    def cached(self, function: Callable[..., T]) -> Callable[..., T]:
        """`function` behind the feature cache."""
        return self.cache.cached(function)
