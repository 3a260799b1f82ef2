"""What long work shares: the cores, the feature cache and the progress report."""

import hashlib
import signal
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import joblib
import platformdirs
from threadpoolctl import threadpool_limits

from macroviz.errors import AudioError, TrainingError
from macroviz.training.data.corpus import Track

T = TypeVar("T")
CACHE_BYTES = 4 << 30
_MEASURING_CODE = (
    "features/*.py audio/decode.py audio/pcm.py training/augment.py training/corpus.py training/effects.py "
    "training/examples.py training/excerpts.py training/synthetic.py training/windows.py tracking/gate.py"
)


@cache
def code_digest() -> str:
    """Changes with any code that decides the features of a track."""
    package = Path(__file__).parents[1]
    paths = sorted(path for pattern in _MEASURING_CODE.split() for path in package.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The main process answers Ctrl-C, and stops the workers.
    threadpool_limits(1)


def _measure(function: Callable[..., T], code: str, *arguments: Any) -> T:
    return function(*arguments)


def _or_complaint(function: Callable[..., T], *arguments: Any) -> T | str:
    try:
        return function(*arguments)
    except AudioError as error:
        return str(error)


@dataclass
class Workers:
    """`progress` gets the stage's name and the share of all work done; `skip` gets a line for each unusable file."""

    jobs: int | None = None
    progress: Callable[[str, float], None] = lambda stage, done: None
    skip: Callable[[str], None] = lambda message: None
    cache_folder: Path = field(default_factory=lambda: platformdirs.user_cache_path("macroviz", appauthor=False))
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
        backend = {"backend": "threading"} if threads else {"initializer": _start_worker}
        pool = joblib.Parallel(self.jobs or -1, return_as="generator", **backend)
        for done, result in enumerate(pool(joblib.delayed(function)(*call) for call in calls), 1):
            if counted:
                self.advance(done / len(calls))
            yield result

    def per_track(self, function: Callable[..., T], calls: Sequence[tuple]) -> Iterator[tuple[Track, T]]:
        """Like `run`, for calls whose first argument is a track. Those that cannot be read are left out."""
        for call, result in zip(calls, self.run(_or_complaint, [(function, *call) for call in calls]), strict=True):
            if isinstance(result, str):
                self.skip(result)
            else:
                yield call[0], result

    def cached(self, function: Callable[..., T]) -> Callable[..., T]:
        """`function`, with each result saved as it is made, and kept until its arguments or the feature code change."""
        try:
            memory = joblib.Memory(self.cache_folder, verbose=0)
            memory.reduce_size(CACHE_BYTES)
        except OSError as error:
            raise TrainingError(f"{self.cache_folder}: cannot hold the feature cache: {error.strerror}") from error
        return partial(memory.cache(_measure), function, code_digest())
