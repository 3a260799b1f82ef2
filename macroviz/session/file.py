"""A file that plays while it is analysed ahead."""

import threading
from collections import deque
from pathlib import Path

from macroviz.audio.files.decode import AudioFile
from macroviz.audio.meter import Meter
from macroviz.audio.playback.player import FilePlayer
from macroviz.audio.playback.speaker import Volume
from macroviz.errors import MacrovizError
from macroviz.features.grid import WINDOW_S
from macroviz.model.scorer import Model
from macroviz.session.base import Session
from macroviz.session.history import History, Moment
from macroviz.tracking.analyzer import Analyzer
from macroviz.tracking.readings import Readings

_RUN_UP_S = 15.0  # Before a seek's target, for the genre and the tempo to settle.
_PREVIEW_S = 120.0
_NEAR_S = 10.0  # The main pass covers this much sooner than a second one could start.


class _Pass:
    """Analyses a stretch of the file into `arriving`, on a thread of its own."""

    def __init__(self, session: "FileSession", arriving: deque[Readings], start_s: float, end_s: float) -> None:
        self.arriving, self.start_s, self.end_s = arriving, start_s, end_s
        self.notices: list[str] = []
        self.error = ""
        self.stopped = self.done = False
        job = session.path, session.model, session.tempo_range
        threading.Thread(target=self._run, args=job, name="analysis", daemon=True).start()

    def _run(self, path: Path, model: Model, tempo_range: tuple[float, float] | None) -> None:
        try:
            with AudioFile(path) as file:
                self.notices = file.notices
                analyzer = Analyzer(file.sample_rate, model=model, start_s=self.start_s, tempo_range=tempo_range)
                time_s = self.start_s
                for block in file.blocks(start_s=self.start_s):
                    if self.stopped or time_s > self.end_s:
                        return
                    self.arriving.append(analyzer.push(block))
                    time_s += len(block) / file.sample_rate
                self.arriving.append(analyzer.finish())
        except MacrovizError as error:
            self.error = str(error)
        finally:
            self.done = True


class FileSession(Session):
    """A seek past what is analysed starts a second pass there, whose readings serve until the main pass arrives."""

    can_play = True
    is_audible = True

    def __init__(self, path: Path, model: Model, tempo_range: tuple[float, float] | None, volume: Volume) -> None:
        super().__init__(path.name, History(model.legend))
        self.path, self.model, self.tempo_range = path, model, tempo_range
        self.player = FilePlayer(path, volume)
        self.player.play()
        self._preview: tuple[_Pass, History] | None = None
        self._analysing = True
        self._start_analysis()

    @property
    def now_s(self) -> float:
        return self.player.position_s

    @property
    def length_s(self) -> float:
        return max(self.history.end_s, (self.player.duration_s or 0) if self._analysing else 0)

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
    def meter(self) -> Meter:
        return self.player.meter

    @property
    def trouble(self) -> str:
        return self.player.error or self.player.notice

    @property
    def caption(self) -> str:
        return "NOW" if self.playing else "ENDED" if self.finished else "PAUSED"

    def poll(self) -> None:
        done = self._main.done  # Read first: then all that it found is in `arriving`.
        super().poll()
        if done and self._analysing:
            self._analysing = False
            self.hints += [f"{self.name}: {notice}" for notice in self._main.notices]
            self.errors += filter(None, [self._main.error])
        self._keep_preview()

    def history_now(self) -> History:
        return self._preview[1] if self._preview else self.history

    def moment(self) -> Moment:
        # The first window's reading stands for the three seconds that it covers.
        time_s = max(self.now_s if self._analysing else min(self.now_s, self.history.end_s), WINDOW_S)
        return self._moment(self.history_now(), time_s, "Analysing" if self._analysing else "No reading")

    def seek(self, time_s: float) -> None:
        self.player.seek(min(time_s, self.length_s or time_s))
        self._keep_preview()

    def toggle(self) -> None:
        if self.playing:
            self.player.pause()
        else:
            self.player.play()

    def retune(self, model: Model, tempo_range: tuple[float, float] | None) -> None:
        """The sound goes on, and the markers stay."""
        self._stop_analysis()
        markers = [event for event in self.history.events if event.type == "marker"]
        self.model, self.tempo_range = model, tempo_range
        self.history = History.of(Readings.empty(model.legend, markers))
        self._analysing = True
        self._start_analysis()

    def close(self) -> None:
        self._stop_analysis()
        self.player.close()

    def _start_analysis(self) -> None:
        self.arriving = deque()
        self._main: _Pass = _Pass(self, self.arriving, 0.0, float("inf"))

    def _stop_analysis(self) -> None:
        self._main.stopped = True
        self._drop_preview()

    def _drop_preview(self) -> None:
        if self._preview:
            self._preview[0].stopped, self._preview = True, None

    def _keep_preview(self) -> None:
        now_s = self.now_s
        if not self._analysing or now_s <= self.history.end_s:
            self._drop_preview()
            return
        if self._preview and not self._preview[0].start_s + WINDOW_S <= now_s <= self._preview[0].end_s:
            self._drop_preview()
        if not self._preview and now_s > self.history.end_s + _NEAR_S:
            start_s = round(max(now_s - _RUN_UP_S, 0), 1)
            self._preview = _Pass(self, deque(), start_s, now_s + _PREVIEW_S), History(self.model.legend)
        if self._preview:
            second, history = self._preview
            while second.arriving:
                history.extend(second.arriving.popleft())
