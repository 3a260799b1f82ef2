"""`macroviz monitor` on several stations at once."""

import json
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from macroviz.audio.playback.speaker import Volume
from macroviz.audio.sources import Radio
from macroviz.cli.console import complain
from macroviz.model.scorer import Model
from macroviz.outputs import jsonl
from macroviz.outputs.recording import Recording
from macroviz.outputs.reports import numbered
from macroviz.session.alerts import Watch
from macroviz.session.following import Follower
from macroviz.session.sinks import Sink
from macroviz.session.station_journals import StationJournalSink

_POLL_S = 0.2

Show = Callable[[Iterable[str]], None]


@dataclass(frozen=True)
class Options:
    """`show` prints JSON lines, and is None when none are wanted."""

    model: Model
    tempo_range: tuple[float, float] | None
    volume: Volume | None
    duration_s: float
    folder: Path | None
    keep_days: int
    alert_after_s: float
    show: Show | None


class _SourceLinesSink(Sink):
    """JSON lines that each have `source`. A station that cannot be opened has status lines and no header."""

    def __init__(self, source: str, show: Show) -> None:
        self._source, self._show = source, show
        self._has_header = False

    def write(self, part: Recording) -> None:
        if not self._has_header and part.started_at is not None:
            self._has_header = True
            header = jsonl.header(part.readings.legend, source=self._source, started_at=part.started_at)
            self._show([jsonl.line(header | {"name": part.source})])
        self._show(_with_source(jsonl.lines(part.readings), self._source))


class SideBySide:
    """`stations` gives each one's name for journals and reports, or "" for the one that it gives itself."""

    def __init__(self, stations: Mapping[Radio, str], options: Options) -> None:
        self._options = options
        self._told: dict[str, str] = {}
        self.followers: dict[str, Follower] = {}  # By the address that their lines have as `source`.
        for source, (radio, name) in zip(numbered(radio.name for radio in stations), stations.items(), strict=True):
            self.followers[source] = Follower(
                radio,
                options.model,
                partial(self._new_sinks, source, radio, name),
                watch=Watch(options.alert_after_s),
                tempo_range=options.tempo_range,
                duration_s=options.duration_s,
            )
        next(iter(self.followers.values())).set_volume(options.volume)

    @property
    def failed(self) -> bool:
        return any(one.has_failed or one.session.failed for one in self.followers.values())

    def follow(self, reader_left: threading.Event) -> None:
        """Until the time is up, the reader has left, or not one station could be opened."""
        followers = self.followers.values()
        while not reader_left.wait(_POLL_S):
            for source, follower in self.followers.items():
                self._tell_news(source, follower)
            if all(follower.is_done for follower in followers) or all(follower.has_failed for follower in followers):
                return

    def _tell_news(self, source: str, follower: Follower) -> None:
        alerts = follower.poll()
        if follower.cause and follower.cause != self._told.get(source):
            complain(f"{source}: {follower.cause}; trying again")
        self._told[source] = follower.cause
        for alert in alerts:
            complain(f"{source}: {alert.text}")
        for messages in follower.watch.notices, follower.errors:
            while messages:
                complain(messages.popleft())
        if alerts and self._options.show:
            self._options.show(_with_source((jsonl.line(alert.to_json()) for alert in alerts), source))

    def _new_sinks(self, source: str, radio: Radio, name: str) -> list[Sink]:
        options = self._options
        sinks: list[Sink] = [_SourceLinesSink(source, options.show)] if options.show else []
        if options.folder:
            sinks.append(StationJournalSink(options.folder, radio, name=name, keep_days=options.keep_days))
        return sinks


def _with_source(lines: Iterable[str], source: str) -> Iterable[str]:
    ending = f', "source": {json.dumps(source)}}}'
    return (line.removesuffix("}") + ending for line in lines)
