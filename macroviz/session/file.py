"""A file that plays while it is analysed ahead."""

import threading
from pathlib import Path

from macroviz.audio.meter import Meter
from macroviz.audio.playback.player import FilePlayer
from macroviz.audio.playback.speaker import Volume
from macroviz.features.grid import HOP_S, WINDOW_S
from macroviz.log import explain
from macroviz.model.scorer import Model
from macroviz.session.analysis_pass import AnalysisPass
from macroviz.session.base import Session
from macroviz.session.history import STALE_S, History, Moment
from macroviz.session.sinks import Sink
from macroviz.session.vector_log import VectorLog
from macroviz.tracking.readings import Readings

_RUN_UP_S = 15.0  # Before a seek's target, for the genre and the tempo to settle.
_PREVIEW_S = 120.0
_NEAR_S = 10.0  # The main pass covers this much sooner than a second one could start.
_WAKE_LATE_S = 0.002  # Waking just before a reading is due would mean waking twice.


class FileSession(Session):
    """A seek past what is analysed starts a second pass there, whose readings serve until the main pass arrives.

    Sinks get each reading once, when it is heard: not when it is analysed, and not if a seek skips it.
    """

    can_play = True

    def __init__(self, path: Path, model: Model, tempo_range: tuple[float, float] | None, volume: Volume) -> None:
        super().__init__(path.name, History(model.legend))
        self.path, self.model, self.tempo_range = path, model, tempo_range
        self.player = FilePlayer(path, volume)
        self.player.play()
        self._preview: tuple[AnalysisPass, History] | None = None
        self._main = AnalysisPass(path, model, tempo_range)
        self._analysing = True
        self._closed = threading.Event()
        self._sender = threading.Thread(target=self._send_as_heard, name="sending", daemon=True)

    @property
    def is_audible(self) -> bool:
        return True

    @property
    def now_s(self) -> float:
        return self.player.position_s

    @property
    def length_s(self) -> float:
        return max(self.history.end_s, (self.player.duration_s or 0) if self._analysing or self.incomplete else 0)

    @property
    def playing(self) -> bool:
        return self.player.playing

    @property
    def finished(self) -> bool:
        return self.player.finished

    @property
    def analysing(self) -> bool:
        return self._analysing

    @property
    def incomplete(self) -> bool:
        return bool(self._main.error)

    @property
    def meter(self) -> Meter:
        return self.player.meter

    @property
    def trouble(self) -> str:
        return self._main.error or self.player.error or self.player.notice

    @property
    def caption(self) -> str:
        return "NOW" if self.playing else "ENDED" if self.finished else "PAUSED"

    def poll(self) -> None:
        done = self._main.done  # Read first: then all that it found can be taken.
        self._take_in(self._main.take())
        if done and self._analysing:
            self._analysing = False
            self.history.settle_afresh()  # So that the window shows just what its exports and `analyze` give.
            self.hints += [f"{self.name}: {notice}" for notice in self._main.notices]
            if self._main.error:
                self._fail(self._main.error)
        self._keep_preview()

    def moment(self) -> Moment:
        whole = not self._analysing and not self.incomplete
        # The first window's reading stands for the three seconds that it covers.
        time_s = max(min(self.now_s, self.history.end_s) if whole else self.now_s, WINDOW_S)
        word = "Analysis failed" if self.incomplete else "Analysing" if self._analysing else "No reading"
        return self._moment(self._preview[1], time_s, word) if self._preview else self._settled_moment(time_s, word)

    def seek(self, time_s: float) -> None:
        self.player.seek(min(time_s, self.length_s or time_s))
        self._keep_preview()

    def toggle(self) -> None:
        if self.playing:
            self.player.pause()
        else:
            self.player.play()

    def retune(self, model: Model, tempo_range: tuple[float, float] | None) -> None:
        """The sound goes on, and the markers and track edits stay."""
        self._stop_analysis()
        self.model, self.tempo_range = model, tempo_range
        corrections = self.history.corrections
        self.history = History.of(Readings.empty(model.legend, self.markers))
        self.history.correct(corrections)
        self.vectors = VectorLog()
        self._main = AnalysisPass(self.path, model, tempo_range)
        self._analysing = True

    def add_sink(self, sink: Sink) -> None:
        super().add_sink(sink)
        if self._sender.ident is None:
            self._sender.start()

    def close(self) -> None:
        self._closed.set()
        self._stop_analysis()
        self.player.close()
        super().close()

    def _send_as_heard(self) -> None:
        sent_s = float("-inf")
        try:
            while not self._closed.wait(HOP_S - self.now_s % HOP_S + _WAKE_LATE_S if self.playing else HOP_S / 2):
                now_s, preview = self.now_s, self._preview
                if not self.playing:
                    continue
                has_jumped = not -HOP_S < now_s - sent_s < 2 * STALE_S
                after_s = now_s - HOP_S if has_jumped else sent_s
                heard = self._main.between(after_s, now_s) or (preview[0].between(after_s, now_s) if preview else [])
                for readings in heard:
                    sent_s = float(readings["time"][-1])
                    self._send(readings)
        except Exception as error:
            self._fail(explain(error, self.name))

    def _stop_analysis(self) -> None:
        self._main.stop()
        self._drop_preview()

    def _drop_preview(self) -> None:
        if self._preview:
            self._preview[0].stop()
            self._preview = None

    def _keep_preview(self) -> None:
        now_s = self.now_s
        if not self._analysing or now_s <= self.history.end_s:
            self._drop_preview()
            return
        if self._preview and not self._preview[0].start_s + WINDOW_S <= now_s <= self._preview[0].end_s:
            self._drop_preview()
        if not self._preview and now_s > self.history.end_s + _NEAR_S:
            start_s = round(max(now_s - _RUN_UP_S, 0), 1)
            second = AnalysisPass(self.path, self.model, self.tempo_range, start_s, now_s + _PREVIEW_S)
            self._preview = second, History(self.model.legend)
        if self._preview:
            second, history = self._preview
            for readings in second.take():
                history.extend(readings)
