"""Acting on the beat. Readings come only ten times a second, and late, so the beats that they foretell need a clock."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from statistics import median

_COMPARISONS = 31  # Three seconds of them. A player's position jitters by a block of the sound card.
_JUMP_S = 0.1  # A position this far from where it should be has been paused or moved.
_STALE_S = 1.0  # With no reading for this long, the music is no longer being followed.
_STILL_OWED_S = 0.04  # A beat that turns out to have just passed is better late than missing.


class BeatClock:
    """Calls `on_beat` from a thread of its own, `early_s` before each beat is heard.

    `now_s` gives the time that is sounding, on the readings' clock.
    """

    def __init__(self, on_beat: Callable[[], None], now_s: Callable[[], float], early_s: float = 0.0) -> None:
        self._on_beat, self._now_s, self._early_s = on_beat, now_s, early_s
        # These moments are on `perf_counter`, as the monotonic clock has steps of 16 ms on Windows.
        self._origins: deque[float] = deque(maxlen=_COMPARISONS)  # When the readings' clock read 0.
        self._origin = self._told_at = self._last_beat = -math.inf
        self._beat = self._period_s = math.nan
        self._closed = False
        self._changed = threading.Condition()
        threading.Thread(target=self._run, name="beat", daemon=True).start()

    def expect(self, beat_s: float, bpm: float) -> None:
        """Beats fall at `beat_s` and at this tempo from it. NaN stops them. To be called for every reading."""
        with self._changed:
            origin = self._present_origin()
            if abs(origin - self._origin) > _JUMP_S:
                self._origins.clear()
            self._origins.append(origin)
            self._origin, self._told_at = median(self._origins), time.perf_counter()
            self._beat, self._period_s = self._origin + beat_s - self._early_s, 60 / bpm
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def _present_origin(self) -> float:
        return -self._now_s() + time.perf_counter()

    def _run(self) -> None:
        with self._changed:
            while not self._closed:
                now = time.perf_counter()
                if math.isnan(self._beat + self._period_s) or now > self._told_at + _STALE_S:
                    self._changed.wait()
                    continue
                # Each reading moves the beats a little. One within half a period of the last is that same beat.
                earliest = max(now - _STILL_OWED_S, self._last_beat + self._period_s / 2)
                due = self._beat + math.ceil((earliest - self._beat) / self._period_s) * self._period_s
                if due > now:
                    self._changed.wait(due - now)
                    continue
                self._last_beat = due
                if abs(self._present_origin() - self._origin) <= _JUMP_S:
                    self._on_beat()
