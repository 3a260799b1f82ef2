"""Where a session's readings go as they are heard. Each sink has a thread of its own, so none can stall the worker."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from queue import SimpleQueue
from typing import TYPE_CHECKING

from macroviz.log import explain
from macroviz.outputs import jsonl
from macroviz.outputs.recording import Recording
from macroviz.session.beat_clock import BeatClock
from macroviz.tracking.events import Event

if TYPE_CHECKING:
    from macroviz.outputs.osc import OscSender

BACKLOG = 6000  # Parts that may wait for a slow sink: ten minutes, and a few megabytes.


class Sink:
    """Takes the readings of one session. Its methods are called on one thread, and may be slow.

    An error that they raise ends this sink and fails the session. `report` shows a problem that the sink outlasts.
    """

    # Both are set when a session takes the sink.
    report: Callable[[str], None]
    now_s: Callable[[], float]  # The time of what is sounding.

    def write(self, part: Recording) -> None:
        """The next readings and events. On a live source, `part.started_at` is None until there has been sound."""
        raise NotImplementedError

    def close(self) -> None:
        """Called after the last `write`, also when that failed."""


class JsonLinesSink(Sink):
    """A header at the first sound, then a line for each reading and event."""

    def __init__(self, print_lines: Callable[[Iterable[str]], None]) -> None:
        self._print_lines = print_lines
        self._has_header = False

    def write(self, part: Recording) -> None:
        if part.started_at is None:
            return
        if not self._has_header:
            header = jsonl.header(part.readings.legend, source=part.source, started_at=part.started_at)
            self._print_lines([jsonl.line(header)])
            self._has_header = True
        self._print_lines(jsonl.lines(part.readings))


class OscSink(Sink):
    """Leaves `sender` open, since one serves session after session. Says once for each outage that sending fails.

    Each beat is sent `early_s` before it is heard.
    """

    def __init__(self, sender: "OscSender", early_s: float = 0.0) -> None:
        self._sender, self._early_s = sender, early_s
        self._beats: BeatClock | None = None
        self._has_reported = False

    def write(self, part: Recording) -> None:
        if len(part.readings):
            self._beats = self._beats or BeatClock(self._sender.send_beat, self.now_s, self._early_s)
            latest = part.readings.records[-1]
            self._beats.expect(float(latest["next_beat"]), float(latest["bpm"]))
        self._sender.send(part.readings)
        if (trouble := self._sender.trouble) and not self._has_reported:
            self.report(trouble)
        self._has_reported = bool(trouble)

    def close(self) -> None:
        if self._beats:
            self._beats.close()


class SinkThread:
    """Hands parts to one sink, in order. `put` and `close` return at once."""

    def __init__(self, sink: Sink, on_failure: Callable[[str], None]) -> None:
        self._sink, self._on_failure = sink, on_failure
        self._waiting: SimpleQueue[Recording | None] = SimpleQueue()
        self._has_dropped = False
        self._thread = threading.Thread(target=self._run, name="sink", daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def put(self, part: Recording) -> None:
        """Past the backlog parts are dropped, and the sink gets a `gap` event when it has caught up."""
        if not self.running:
            return
        if self._waiting.qsize() >= (BACKLOG // 2 if self._has_dropped else BACKLOG):
            if not self._has_dropped:
                self._on_failure(f"{part.source}: an output is too slow, and is missing readings")
            self._has_dropped = True
            return
        if self._has_dropped and len(part.readings):
            self._has_dropped = False
            time_s = round(float(part.readings["time"][0]), 1)
            gap = Event("status", time_s, status="gap", text="this output was too slow, and missed readings")
            part = replace(part, readings=replace(part.readings, events=(gap, *part.readings.events)))
        self._waiting.put(part)

    def close(self) -> None:
        self._waiting.put(None)

    def join(self) -> None:
        self._thread.join()

    def _run(self) -> None:
        try:
            try:
                while (part := self._waiting.get()) is not None:
                    self._sink.write(part)
            finally:
                self._sink.close()
        except Exception as error:
            self._on_failure(explain(error, "an output"))
