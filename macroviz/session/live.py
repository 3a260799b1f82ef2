"""An input, system audio, a station or a file in real time, followed as it sounds."""

import math
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import replace

from macroviz.audio.meter import Meter
from macroviz.audio.playback.speaker import Volume
from macroviz.audio.sources import Device, Source, SystemAudio
from macroviz.features.grid import HOP_S
from macroviz.model.scorer import Model
from macroviz.outputs.text import clock
from macroviz.session.base import Session
from macroviz.session.history import History, Moment
from macroviz.session.listener import Listener
from macroviz.session.sinks import Sink
from macroviz.session.store import live_key
from macroviz.tracking.events import Event
from macroviz.tracking.readings import Readings

_FIRST_SPAN_S = 60.0
_SPAN_GROWTH = 1.2
_LAST_READING_S = 0.5  # How long after `until_s` the reading for that very moment may still come.
_WORDS = {
    "connecting": ("Connecting", "Waiting for the first sound"),
    "lost": ("Source lost", "Trying again by itself"),
    "failed": ("No source", "Space tries again"),
    "ended": ("Ended", "The stream has finished"),
    "stopped": ("Stopped", "Space listens again"),
}


class LiveSession(Session):
    """Listens from the moment that it is made. Seeking only looks back, and stopping and starting leaves a gap.

    Files and radio are played at `volume`, or not at all if it is None. Without `keep_history` the readings go only to
    the sinks, memory stays flat, and `poll` need not be called. No reading later than `until_s` is passed on.
    Readings come in steps of `step_s`; a station that nobody watches costs much less at 0.5 s.
    """

    can_play = True
    is_live = True

    def __init__(
        self,
        source: Source,
        model: Model,
        tempo_range: tuple[float, float] | None = None,
        volume: Volume | None = None,
        *,
        sinks: Iterable[Sink] = (),
        keep_history: bool = True,
        until_s: float = math.inf,
        step_s: float = HOP_S,
    ) -> None:
        super().__init__(source.name, History(model.legend))
        self.source = source
        self._model, self._tempo_range, self._volume = model, tempo_range, volume
        self._keep_history = keep_history
        self._until_s = until_s
        self._step_s = step_s
        self._has_last_reading = False
        self._arriving: deque[Readings] = deque()
        for sink in sinks:
            self.add_sink(sink)
        self._listen(0.0, last_track=0)

    @property
    def is_audible(self) -> bool:
        return self._volume is not None and not isinstance(self.source, Device | SystemAudio)

    @property
    def step_s(self) -> float:
        return self._step_s

    @step_s.setter
    def step_s(self, step_s: float) -> None:
        self._step_s = self.listener.step_s = step_s

    @property
    def now_s(self) -> float:
        return self.listener.position_s

    @property
    def length_s(self) -> float:
        """Grows in steps, so that the timeline stands still between them."""
        steps = math.ceil(math.log(max(self.now_s + 1, _FIRST_SPAN_S) / _FIRST_SPAN_S, _SPAN_GROWTH))
        return _FIRST_SPAN_S * _SPAN_GROWTH**steps

    @property
    def playing(self) -> bool:
        return self.listener.status in ("connecting", "listening", "lost")

    @property
    def finished(self) -> bool:
        return self.listener.status in ("ended", "failed") and not self.listener.running

    @property
    def time_is_up(self) -> bool:
        """Whether `until_s` has been reached."""
        return self._has_last_reading or self.now_s > self._until_s + _LAST_READING_S

    @property
    def meter(self) -> Meter:
        return self.listener.meter

    @property
    def trouble(self) -> str:
        return str(self.listener.error or "") if self.listener.status in ("lost", "failed") else ""

    @property
    def caption(self) -> str:
        return "NOW" if self._chosen_s is None else f"AT {self._when()} · N FOR NOW"

    @property
    def clock_text(self) -> str:
        return clock(self.now_s) + ("  live" if self.listener.status == "listening" else "")

    def poll(self) -> None:
        self._take_in([self._arriving.popleft() for _ in range(len(self._arriving))])

    def moment(self) -> Moment:
        return self.sounding_moment() if self._chosen_s is None else super().moment()

    def sounding_moment(self) -> Moment:
        if words := _WORDS.get(self.listener.status):
            return Moment(self.history, self.now_s, None, *words)
        return self._moment(self.history, self.now_s, "Warming up", "A reading takes 3 s of sound", is_live=True)

    def toggle(self) -> None:
        if self.playing:
            self.listener.stop()
        else:
            self._resume()

    def set_volume(self, volume: Volume | None) -> None:
        """Only one session can sound at a time, so give the others None first."""
        self._volume = volume
        self.listener.set_volume(volume)

    def go_on_with(self, source: Source) -> None:
        """Follows the next source of a queue, on the same clock and into the same sinks."""
        self.listener.stop()
        self.source = source
        self._listen(math.ceil(self.now_s / HOP_S) * HOP_S, self.listener.last_track)

    def retune(self, model: Model, tempo_range: tuple[float, float] | None) -> None:
        """The model stays, since a history and a journal hold the readings of only one."""
        self._tempo_range = self.listener.tempo_range = tempo_range

    def _keep_new_marker(self, marker: Event) -> None:
        """It goes into the journal, and so travels with it."""
        self._send(Readings.empty(self.history.legend, [marker]))
        if self.history.edits:  # The store may say that a marker at this very time was deleted.
            super()._keep_new_marker(marker)

    def _release(self) -> None:
        self.listener.stop()

    def _resume(self) -> None:
        start_s = 0.0 if self.started_at is None else max(time.time() - self.started_at, self.now_s)
        self._listen(start_s, self.listener.last_track)

    def _listen(self, start_s: float, last_track: int) -> None:
        self.listener: Listener = Listener(
            self.source,
            model=self._model,
            on_readings=self._heard,
            tempo_range=self._tempo_range,
            volume=self._volume,
            start_s=round(start_s, 1),
            last_track=last_track,
            step_s=self._step_s,
            vectors=self._keep_history,
        )
        self.listener.start()

    def _heard(self, readings: Readings) -> None:
        """On the listener's thread, so that the sinks do not depend on the one that polls."""
        if self._has_last_reading:
            return
        if self.listener.status == "listening":
            self.name = self.listener.name
            if self.started_at is None:
                self.started_at = self.listener.started_at
                self.key = live_key(self.name, self.started_at)
        self.failed |= self.listener.status == "failed"
        times = readings["time"]
        is_last = bool(len(times) and times[-1] > self._until_s - HOP_S / 2)
        if is_last:
            readings = replace(readings, records=readings.records[times < self._until_s + HOP_S / 2])
        if self._keep_history:
            self._arriving.append(readings)
        self._send(readings)
        self._has_last_reading = is_last
