"""Following a station for as long as it takes. Each has its own session, so one's failure never touches another."""

import math
import time
from collections import deque
from collections.abc import Callable

from macroviz.audio.playback.speaker import Volume
from macroviz.audio.sources import Radio
from macroviz.features.grid import HOP_S
from macroviz.model.scorer import Model
from macroviz.session.alerts import Watch
from macroviz.session.live import LiveSession
from macroviz.session.sinks import Sink
from macroviz.tracking.events import Event

MOST_FOLLOWED = 64
RETRY_S = (2.0, 5.0, 10.0, 30.0)  # Before each try in a row at a station that could not be opened. The last repeats.
# With the second that a journal waits, this stays within the 2 s that a crash may cost.
_STEP_S = 0.5


class Follower:
    """A session outlasts outages by itself. This also tries again when it could not start, or met an unexpected error.

    `new_sinks` is called for each session. `poll` must be called a few times a second.
    """

    def __init__(
        self,
        radio: Radio,
        model: Model,
        new_sinks: Callable[[], list[Sink]],
        *,
        watch: Watch,
        tempo_range: tuple[float, float] | None = None,
        duration_s: float = math.inf,
    ) -> None:
        self.radio, self.watch = radio, watch
        self.cause = ""  # Why there is no sound, for as long as there is none.
        self._has_started = False
        self.errors: deque[str] = deque()  # Of its sinks.
        self._model, self._tempo_range, self._new_sinks = model, tempo_range, new_sinks
        self._volume: Volume | None = None
        self._deadline = time.monotonic() + duration_s
        self._failures = 0
        self._retry_at: float | None = None
        self._start(duration_s)

    @property
    def has_failed(self) -> bool:
        """Whether it has never given sound, and could not be opened or its time is up."""
        return not self._has_started and self.session.started_at is None and bool(self.cause or self.is_done)

    @property
    def is_done(self) -> bool:
        """Whether the time is up, or the address was a recording that has ended."""
        if self.session.started_at is None or self._retry_at is not None:
            return time.monotonic() > self._deadline
        return self.session.time_is_up or self.session.listener.status == "ended"

    def set_volume(self, volume: Volume | None) -> None:
        self._volume = volume
        self.session.set_volume(volume)

    def poll(self) -> list[Event]:
        """The alerts that are new."""
        session = self.session
        self._has_started |= session.started_at is not None
        self.errors += [session.errors.popleft() for _ in range(len(session.errors))]
        if session.listener.status != "connecting":
            self.cause = session.trouble.removeprefix(f"{self.radio.name}: ").removeprefix(f"{session.name}: ")
        if self._retry_at is None and session.finished and session.listener.status == "failed":
            session.close()
            self._retry_at = time.monotonic() + RETRY_S[min(self._failures, len(RETRY_S) - 1)]
            self._failures += 1
        elif self._retry_at is not None and self._retry_at < time.monotonic() < self._deadline:
            self._retry_at = None
            self._start(max(self._deadline - time.monotonic(), HOP_S))
        return self.watch.alerts(self.session.now_s)

    def close(self) -> None:
        """Returns at once; the session finishes its journal in the background."""
        self.session.close()

    def _start(self, until_s: float) -> None:
        self.session = LiveSession(
            self.radio,
            self._model,
            self._tempo_range,
            self._volume,
            sinks=[self.watch, *self._new_sinks()],
            keep_history=False,
            until_s=until_s,
            step_s=_STEP_S,
        )
