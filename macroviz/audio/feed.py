"""One connection to a source, filling a ring buffer from a thread of its own."""

import threading
from collections import deque

from macroviz.audio.playback.speaker import Volume
from macroviz.audio.ring import Ring
from macroviz.audio.sources import Source

LEAD_S = 0.042  # At 44.1 and 48 kHz, the engine's resampler needs up to this much sound past the end of a window.


class Feed:
    """Subclasses provide `_fill`. Nothing that others call ever waits for the source.

    A feed is never reopened: after a failure the listener makes a new one from `source`.
    """

    opening_s: float  # How long it may take to deliver its first sound.
    patience_s: float  # How long it may then deliver none.

    def __init__(self, source: Source) -> None:
        self.source = source
        self.name = source.name  # Becomes the device's or the station's own.
        self.sample_rate = 0
        self.ring: Ring | None = None
        self.live = True  # False once it is known to be a recording, which has an end and a clock of its own.
        self.titles: deque[tuple[int, str]] = deque()  # With the frames at which they begin.
        self.notices: deque[str] = deque()
        self.error: Exception | None = None  # Any but an AudioError is unexpected, and the listener reports it so.
        self._closed = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._run, name="feed", daemon=True).start()

    @property
    def present(self) -> int:
        """The number of frames that have sounded so far."""
        raise NotImplementedError

    @property
    def over(self) -> bool:
        """No more will sound. Unless there is an `error`, the recording has ended."""
        raise NotImplementedError

    def wait(self, frame: int) -> None:
        """Until `frame` has sounded, or for a fraction of a second."""
        raise NotImplementedError

    def set_volume(self, volume: Volume | None) -> None:
        """From now on it is played at `volume` or, with None, holds no output device. Inputs are never played."""

    def close(self) -> None:
        self._closed.set()

    def discard(self) -> None:
        """After `close`, frees its sound. A feed is part of reference cycles, which may not be collected for days."""
        self.ring = self.error = None

    def _fill(self) -> None:
        raise NotImplementedError

    def _run(self) -> None:
        try:
            self._fill()
        except Exception as error:
            self.error = error
