"""An input, system audio or a station, followed as it sounds and saved to a journal."""

import math
import threading
import time

from macroviz.audio.meter import Meter
from macroviz.audio.playback.speaker import Volume
from macroviz.audio.sources import Device, Radio, SystemAudio
from macroviz.model.scorer import Model
from macroviz.outputs.text import clock
from macroviz.session.base import Session
from macroviz.session.history import History, Moment
from macroviz.session.journals import Keeper
from macroviz.session.listener import Listener
from macroviz.tracking.events import Event
from macroviz.tracking.readings import Readings

_FIRST_SPAN_S, _SPAN_GROWTH = 60.0, 1.2
_WORDS = {
    "connecting": ("Connecting", "Waiting for the first sound"),
    "lost": ("Source lost", "Trying again by itself"),
    "failed": ("No source", "Space tries again"),
    "ended": ("Ended", "The stream has finished"),
    "stopped": ("Stopped", "Space listens again"),
}


class LiveSession(Session):
    """Seeking only looks back; listening goes on. Stopping and starting leaves a gap in the one history."""

    can_play = True
    is_live = True

    def __init__(
        self,
        source: Device | SystemAudio | Radio,
        model: Model,
        tempo_range: tuple[float, float] | None,
        volume: Volume,
        *,
        journalling: bool,
    ) -> None:
        super().__init__(source.name, History(model.legend))
        self.source, self.is_audible = source, isinstance(source, Radio)
        self.keeper = Keeper(on_trouble=self.errors.append, enabled=journalling)
        self._model, self._tempo_range, self._volume = model, tempo_range, volume
        self._listen()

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
        return self.listener.status in ("ended", "failed")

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
        super().poll()
        if self.listener.status == "listening":
            self.name = self.listener.name

    def moment(self) -> Moment:
        if self._chosen_s is not None:
            return super().moment()
        if words := _WORDS.get(self.listener.status):
            return Moment(self.history, self.now_s, None, *words)
        return self._moment(self.history, self.now_s, "Warming up", "A reading takes 3 s of sound")

    def toggle(self) -> None:
        if self.playing:
            self.listener.stop()
        else:
            self._listen()

    def retune(self, model: Model, tempo_range: tuple[float, float] | None) -> None:
        """The model stays, since a history and a journal hold the readings of only one."""
        self._tempo_range = tempo_range
        if self.playing:
            self.listener.stop()
            self._listen()

    def mark(self) -> Event:
        marker = super().mark()
        self.keeper.keep(Readings.empty(self.history.legend, [marker]), self.name, self.started_at)
        return marker

    def close(self) -> None:
        def finish() -> None:
            self.listener.stop()
            self.keeper.close()

        threading.Thread(target=finish, name="closing").start()  # Not a daemon: quitting waits for the journal.

    def _listen(self) -> None:
        start_s = 0.0 if self.started_at is None else max(time.time() - self.started_at, self.now_s)
        self.listener: Listener = Listener(
            self.source,
            model=self._model,
            on_readings=self._heard,
            tempo_range=self._tempo_range,
            volume=self._volume,
            start_s=round(start_s, 1),
        )
        self.listener.start()

    def _heard(self, readings: Readings) -> None:
        """On the listener's thread, so that the journal does not depend on the window's."""
        if self.started_at is None and self.listener.status == "listening":
            self.started_at = self.listener.started_at
        self.arriving.append(readings)
        self.keeper.keep(readings, self.listener.name, self.started_at)
