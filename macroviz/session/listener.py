"""Following a source as it sounds: one worker joins its feed to an Analyzer, and outlasts its failures.

Three kinds of time meet here. Frames count the samples of one connection from 0, at its own rate. Names in `_s` are
seconds on the readings' clock, which runs on through reconnections. Unix time ties that clock to the wall, which is how
sound that never arrived is noticed: the readings then skip ahead, and a fresh Analyzer starts after the gap.
"""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from macroviz.audio.feed import LEAD_S, Feed
from macroviz.audio.meter import Meter, measure
from macroviz.audio.playback.speaker import Volume
from macroviz.audio.sources import Radio, Source
from macroviz.errors import AudioError, MacrovizError
from macroviz.features.grid import HOP_S, WINDOW_S
from macroviz.log import explain
from macroviz.model.scorer import Model
from macroviz.tracking.analyzer import Analyzer
from macroviz.tracking.events import Event
from macroviz.tracking.readings import Readings

RETRY_S = (1.0, 1.0, 2.0, 3.0, 5.0)  # Before each try in a row. The last repeats.
_STEADY_S = 10.0  # A connection that lasts this long starts the back-off afresh.
_LATE_S = 0.5  # Sound that is this late, and stays so, has a hole in it.
_CATCH_UP_S = 0.25  # Late sound that was only held up arrives within this time.
_STOP_S = 1.5  # How long stopping waits for the worker.
_LONGEST_WAIT_S = 0.5  # A longer wait for the feed means that this process was held up, not the feed.
_DRIFT = 1e-3  # Seconds per second. A sound card's clock is closer to the computer's than this.


class Listener:
    """Calls `on_readings` from its worker thread, with titles and news of the source among the events.

    `status` is `connecting`, then `listening` or `lost` in turn, and at last `ended` (a recording), `failed` (it
    could not be opened at all, or met an unexpected error) or `stopped`. Each change but the first and the last is also
    a status event, as are `gap` and `notice`. The text of `listening` is the name of the device or station.

    The clock reads `start_s` at the first sound and keeps time through gaps. Files and radio are played at `volume`,
    or not at all if it is None. Inputs and system audio never are. The worker waits for `step_s` of sound at a time:
    longer steps delay the readings, and cost much less processor time. It and `tempo_range` may be changed at any time.
    """

    def __init__(
        self,
        source: Source,
        *,
        model: Model,
        on_readings: Callable[[Readings], None],
        tempo_range: tuple[float, float] | None = None,
        volume: Volume | None = None,
        start_s: float = 0.0,
        last_track: int = 0,
        step_s: float = HOP_S,
        vectors: bool = False,
    ) -> None:
        self.source = source
        self.name = source.name
        self.title = ""
        self.status = "connecting"
        self.error: MacrovizError | None = None  # Why it is lost or has failed.
        self.started_at = time.time() - start_s  # The Unix time of 0 s. It is final by the first `on_readings`.
        self.last_track = last_track  # The number of the latest track. After a gap the next one begins.
        self.step_s = step_s
        self.tempo_range = tempo_range
        self._model, self._on_readings, self._volume = model, on_readings, volume
        self._vectors = vectors
        self._analysed_s = start_s
        self._clock: tuple[float, float] | None = None  # A time of the readings, and the Unix time at which it was.
        self._feed: Feed | None = None
        self._stopping = threading.Event()
        self._worker = threading.Thread(target=self._run, name="listener", daemon=True)

    def start(self) -> None:
        self._worker.start()

    def stop(self) -> None:
        """Returns at once whatever state the source is in, and after the last call of `on_readings`."""
        self._stopping.set()
        if feed := self._feed:
            feed.close()
        if self._worker.is_alive() and threading.current_thread() is not self._worker:
            self._worker.join(_STOP_S)

    def set_volume(self, volume: Volume | None) -> None:
        """With None it holds no output device, and listening goes on."""
        self._volume = volume
        if feed := self._feed:
            feed.set_volume(volume)

    @property
    def running(self) -> bool:
        return self._worker.is_alive()

    @property
    def has_opened(self) -> bool:
        """Whether the source has given sound, which may be a moment before any of it is heard."""
        feed = self._feed
        return self._clock is not None or bool(feed and feed.ring and feed.ring.written)

    @property
    def position_s(self) -> float:
        """The time of what is sounding now."""
        if self._clock is None or self.status in ("ended", "failed", "stopped"):
            return self._analysed_s
        time_s, moment = self._clock
        return time_s + max(time.time() - moment, 0.0)

    @property
    def meter(self) -> Meter:
        feed = self._feed
        if feed and feed.ring and self.status == "listening":
            return measure(feed.ring, feed.sample_rate, at=feed.present)
        return Meter()

    def _run(self) -> None:
        try:
            self._connect_until_over()
        except Exception as error:
            self.error = MacrovizError(explain(error, self.name))
            self._change("failed", str(self.error))

    def _connect_until_over(self) -> None:
        source, failures = self.source, 0
        while not self._stopping.is_set():
            feed = self._feed = _feed_for(source, self._volume)
            began = time.monotonic()
            try:
                feed.set_volume(self._volume)  # It may have changed while the feed was being made.
                feed.start()
                self._follow(feed)
                break
            except MacrovizError as error:
                self.error = error
            finally:
                feed.close()
            if self._clock is None or not feed.live or not isinstance(self.error, AudioError):
                self._change("failed", str(self.error))
                return
            if self.status != "lost":
                self._change("lost", str(self.error))
            if feed.present and time.monotonic() - began > _STEADY_S:
                failures = 0
            self._stopping.wait(RETRY_S[min(failures, len(RETRY_S) - 1)])
            source, failures = feed.source, failures + 1
            feed.discard()
        self._change("stopped" if self._stopping.is_set() else "ended", self.name)

    def _follow(self, feed: Feed) -> None:
        """Returns at the end of a recording or when stopped, and raises when the feed fails."""
        if not self._await(feed, 0, 1, feed.opening_s):
            return
        assert feed.ring
        rate = feed.sample_rate  # Frames per second.
        cursor = 0  # The first frame that is not analysed yet.
        if self._clock is None:
            self._clock = self._analysed_s, time.time() - feed.present / rate
            self.started_at = self._clock[1] - self._analysed_s
        else:
            self._skip_to(time.time() - self.started_at - feed.present / rate)
        analyzer, base_s = self._analyzer(rate), self._analysed_s  # `base_s` is the time of frame 0.
        self.name, self.error = feed.name, None
        self._change("listening", feed.name)
        due = 0  # The frame that completes the next reading. There is no use in waking before it.
        while self._await(feed, cursor, max(due, cursor + round(LEAD_S * rate)), feed.patience_s):
            first, block = feed.ring.read(cursor, feed.present)
            is_late = feed.live and self._lateness_s(base_s + feed.present / rate) > _LATE_S
            if is_late:
                self._stopping.wait(_CATCH_UP_S)
                if self._lateness_s(base_s + feed.present / rate) <= _LATE_S:
                    continue
            # Sound is missing: the source never sent it, or the ring buffer lost it while this thread was held up.
            if is_late or first != cursor:
                cursor, gap_began_s = feed.present - round(LEAD_S * rate), self._analysed_s
                self._skip_to(time.time() - self.started_at if is_late else base_s + cursor / rate)
                analyzer, base_s = self._analyzer(rate), self._analysed_s - cursor / rate
                self._tell("gap", f"{self._analysed_s - gap_began_s:.1f} s of sound were missed")
                continue
            cursor += len(block)
            self._analysed_s = base_s + cursor / rate
            self._keep_time(base_s + feed.present / rate)
            if analyzer.tempo_range != self.tempo_range:
                analyzer.tempo_range = self.tempo_range
            readings = analyzer.push(block)
            if len(readings):
                self.last_track = int(np.fmax.reduce(readings.records["track"], initial=self.last_track))
                due = round((readings.records["time"][-1] + self.step_s + LEAD_S - base_s) * rate)
            self._deliver(readings, self._news(feed, cursor))
        if not self._stopping.is_set():
            if cursor < WINDOW_S * rate:
                raise AudioError(f"{feed.name}: is shorter than the {WINDOW_S:.0f} s that a reading needs")
            self._deliver(analyzer.finish(), self._news(feed, cursor))

    def _await(self, feed: Feed, cursor: int, frame: int, patience_s: float) -> bool:
        """Whether there is sound past `cursor`, having waited for `frame`."""
        waited_s = 0.0
        while not self._stopping.is_set():
            over = feed.over
            if feed.present >= frame and not (over and feed.error):
                return True
            if over and feed.error:
                raise feed.error
            if over:
                return feed.present > cursor
            if waited_s > patience_s:
                raise AudioError(f"{feed.name}: no sound has arrived for {patience_s:.0f} s")
            began = time.monotonic()
            feed.wait(frame)
            waited_s += min(time.monotonic() - began, _LONGEST_WAIT_S)
        return False

    def _analyzer(self, sample_rate: int) -> Analyzer:
        return Analyzer(
            sample_rate,
            model=self._model,
            start_s=self._analysed_s,
            first_track=self.last_track + 1,
            tempo_range=self.tempo_range,
            vectors=self._vectors,
        )

    def _skip_to(self, time_s: float) -> None:
        """Moves the clock forward, to the next step of the readings' grid."""
        self._analysed_s = math.ceil(max(time_s, self._analysed_s) / HOP_S) * HOP_S
        self._clock = self._analysed_s, time.time()

    def _lateness_s(self, present_s: float) -> float:
        """How far the newest sound, which is of `present_s`, lags behind the wall clock."""
        return self.position_s - present_s

    def _keep_time(self, present_s: float) -> None:
        """Follow the source's clock where it runs ahead or merely drifts, but not where sound goes missing."""
        assert self._clock
        now = time.time()
        live = self._feed is not None and self._feed.live
        slowest_s = self._clock[0] + (now - self._clock[1]) * (1 - _DRIFT) if live else present_s
        self._clock = max(present_s, slowest_s), now

    def _news(self, feed: Feed, cursor: int) -> list[Event]:
        """The feed's notices, and the titles that begin before frame `cursor`."""
        now_s = round(self._analysed_s, 1)
        events = [
            Event("status", now_s, status="notice", text=feed.notices.popleft()) for _ in range(len(feed.notices))
        ]
        while feed.titles and feed.titles[0][0] <= cursor:
            title = feed.titles.popleft()[1]
            if title != self.title:
                self.title = title
                events.append(Event("title", now_s, text=title))
        return events

    def _deliver(self, readings: Readings, events: list[Event]) -> None:
        if events:
            readings = replace(readings, events=(*readings.events, *events))
        if (len(readings) or readings.events) and not self._stopping.is_set():
            self._on_readings(readings)

    def _change(self, status: str, text: str) -> None:
        self.status = status
        self._tell(status, text)

    def _tell(self, status: str, text: str) -> None:
        time_s = self.position_s if status == "lost" else self._analysed_s
        self._deliver(Readings.empty(self._model.legend), [Event("status", round(time_s, 1), status=status, text=text)])


def _feed_for(source: Source, volume: Volume | None) -> Feed:
    """Each kind is imported when it is needed: HTTP and TLS are slow to load."""
    if isinstance(source, Path):
        from macroviz.audio.playback.paced import FileFeed

        return FileFeed(source, volume)
    if isinstance(source, Radio):
        from macroviz.audio.radio.station import RadioFeed

        return RadioFeed(source, volume)
    from macroviz.audio.capture.input_feed import CaptureFeed

    return CaptureFeed(source)
