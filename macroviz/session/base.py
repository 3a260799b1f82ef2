"""What every session has: a history, a position in it, markers, track edits and sinks."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import count

from macroviz.audio.meter import Meter
from macroviz.log import explain
from macroviz.model.legend import STATES, title
from macroviz.model.scorer import Model
from macroviz.outputs.recording import Recording
from macroviz.outputs.text import clock, time_of_day
from macroviz.session.history import History, Moment
from macroviz.session.markers import Edits, Stored, edited, save_edits
from macroviz.session.sinks import Sink, SinkThread
from macroviz.session.track_edits import delete_edit, save_edit
from macroviz.session.vector_log import VectorLog
from macroviz.tracking.corrections import TrackEdit
from macroviz.tracking.events import Event
from macroviz.tracking.readings import Readings

_STATE_DETAILS = {"speech": "Someone is speaking", "noise": "Sound, but not music", "silence": "Nothing to hear"}


class Session:
    """As it stands this is a reopened journal; files and live sources add sound. Any number can run at once.

    The history belongs to the thread that calls `poll`, which also takes the messages out of `hints` and `errors`.
    `failed` becomes true, and stays so, when the source, the analysis or a sink has failed.
    """

    can_play = False
    is_live = False

    def __init__(self, name: str, history: History, started_at: float | None = None) -> None:
        self.name, self.history, self.started_at = name, history, started_at
        self.key = ""  # What its markers and track edits are stored under; empty if they are not.
        self.vectors = VectorLog()
        self.hints = deque(_notices(history.events))
        self.errors: deque[str] = deque()
        self.failed = False
        self.undone: list[TrackEdit] = []  # What `redo` would do again, the next last.
        self._chosen_s: float | None = None
        self._sinks: dict[Sink, SinkThread] = {}  # Replaced and never changed, as the worker reads it meanwhile.
        self._removed_sinks: list[SinkThread] = []
        self._saving = ThreadPoolExecutor(1, "saving")  # One thread keeps the edits in order.
        self._closing = threading.Thread(target=self._close, name="closing", daemon=False)  # Quitting waits for it.

    @property
    def is_audible(self) -> bool:
        """Whether it is played aloud."""
        return False

    @property
    def now_s(self) -> float:
        """The time of what is sounding."""
        return self.history.end_s

    @property
    def position_s(self) -> float:
        """The time that is shown."""
        return self.now_s if self._chosen_s is None else self._chosen_s

    @property
    def is_at_now(self) -> bool:
        """Whether what is shown is what is sounding."""
        return self._chosen_s is None

    @property
    def length_s(self) -> float:
        """How much the timeline spans."""
        return self.history.end_s

    @property
    def playing(self) -> bool:
        return False

    @property
    def finished(self) -> bool:
        """Whether a queue should move on."""
        return False

    @property
    def analysing(self) -> bool:
        """Whether a part that could be exported is still to come."""
        return False

    @property
    def incomplete(self) -> bool:
        """Whether the analysis broke off, so that an export would lack a part."""
        return False

    @property
    def has_lost_sink(self) -> bool:
        return not all(thread.running for thread in self._sinks.values())

    @property
    def markers(self) -> list[Event]:
        return [event for event in self.history.events if event.type == "marker"]

    @property
    def meter(self) -> Meter:
        return Meter()

    @property
    def trouble(self) -> str:
        """What is wrong, for as long as it is."""
        return ""

    @property
    def caption(self) -> str:
        return f"AT {self._when()}"

    @property
    def clock_text(self) -> str:
        return f"{clock(self.position_s)} / {clock(self.length_s)}"

    def poll(self) -> None:
        """Takes what the worker has found into the history."""

    def moment(self) -> Moment:
        """At the position."""
        return self._settled_moment(self.position_s, "No reading", "Nothing was heard here")

    def sounding_moment(self) -> Moment:
        """What is being heard, also while the user looks back."""
        return self.moment()

    def seek(self, time_s: float) -> None:
        self._chosen_s = max(time_s, 0.0) if time_s < self.now_s else None

    def return_to_now(self) -> None:
        self._chosen_s = None

    def toggle(self) -> None:
        """Starts or stops the sound."""

    def retune(self, model: Model, tempo_range: tuple[float, float] | None) -> None:
        """Takes another model or tempo range into use, where that is possible."""

    def mark(self) -> Event:
        """Drops a marker at the position, unless there is one, and returns it."""
        time_s = round(self.position_s, 1)
        if there := [marker for marker in self.markers if marker.time == time_s]:
            return there[0]
        taken = {marker.text for marker in self.markers}
        name = next(name for number in count(len(taken) + 1) if (name := f"Marker {number}") not in taken)
        self.history.add(marker := Event("marker", time_s, text=name))
        self._keep_new_marker(marker)
        return marker

    def restore_markers(self, stored: Stored) -> None:
        """Shows the markers of earlier runs, and keeps later edits beside them."""
        self.key = stored.key
        self.history.replace_events(edited(self.history.events, stored.edits))
        if stored.trouble:
            self.errors.append(stored.trouble)

    def edit_markers(self, edits: Edits) -> None:
        """Adds, renames and deletes markers, and stores that in the background."""
        self.history.replace_events(edited(self.history.events, edits))
        self._store("marker", partial(save_edits, self.key, edits))

    def edit_tracks(self, edit: TrackEdit) -> None:
        self.undone.clear()
        self._add_edit(edit)

    def undo(self) -> None:
        """Takes back the last edit of the tracks, if there is one. It may be from an earlier run."""
        corrections = self.history.corrections
        if corrections.edits:
            self.undone.append(corrections.edits[-1])
            self.history.correct(replace(corrections, edits=corrections.edits[:-1]))
            self._store("edit", partial(delete_edit, self.key, self.undone[-1]))

    def redo(self) -> None:
        if self.undone:
            self._add_edit(self.undone.pop())

    def recording(self) -> Recording:
        return Recording(self.history.readings(), self.name, self.started_at, corrections=self.history.corrections)

    def add_sink(self, sink: Sink) -> None:
        """It gets what is heard from now on, until it is removed or the session closes."""
        sink.report, sink.now_s = self.errors.append, lambda: self.now_s
        self._sinks = self._sinks | {sink: SinkThread(sink, self._fail)}

    def remove_sink(self, sink: Sink) -> None:
        """It still gets what is waiting for it, and is then closed."""
        if thread := self._sinks.get(sink):
            self._sinks = {other: its for other, its in self._sinks.items() if other is not sink}
            self._removed_sinks.append(thread)
            thread.close()

    def close(self) -> None:
        """Returns at once. The source is released and the sinks finish in the background."""
        if self._closing.ident is None:
            self._closing.start()

    def wait_closed(self, timeout_s: float | None = None) -> bool:
        """After `close`: whether everything has been written."""
        self._closing.join(timeout_s)
        return not self._closing.is_alive()

    def _release(self) -> None:
        """Lets go of the source. Nothing is sent afterwards."""

    def _close(self) -> None:
        try:
            self._release()
        finally:
            for sink in self._sinks:
                self.remove_sink(sink)
            for thread in self._removed_sinks:
                thread.join()
            self._saving.shutdown()

    def _take_in(self, parts: Sequence[Readings]) -> None:
        if parts:
            readings = parts[0] if len(parts) == 1 else Readings.concatenate(parts)
            self.history.extend(readings)
            self.vectors.add(readings)
            self.hints += _notices(readings.events)

    def _send(self, readings: Readings) -> None:
        part = Recording(readings, self.name, self.started_at)
        for thread in self._sinks.values():
            thread.put(part)

    def _fail(self, message: str) -> None:
        self.errors.append(message)
        self.failed = True

    def _keep_new_marker(self, marker: Event) -> None:
        self._store("marker", partial(save_edits, self.key, {marker.time: marker.text}))

    def _add_edit(self, edit: TrackEdit) -> None:
        corrections = self.history.corrections
        self.history.correct(replace(corrections, edits=(*corrections.edits, edit)))
        self._store("edit", partial(save_edit, self.key, edit))

    def _store(self, what: str, save: Callable[[], None]) -> None:
        def try_to_save() -> None:
            try:
                save()
            except Exception as error:
                self.errors.append(f"The {what} is not saved. {explain(error)}")

        if self.key and self._closing.ident is None:
            self._saving.submit(try_to_save)
        else:
            self.errors.append(f"The {what} is not saved, and lasts only while this stays open")

    def _when(self) -> str:
        return time_of_day(self.started_at + self.position_s) if self.started_at else clock(self.position_s)

    def _settled_moment(self, time_s: float, word: str, detail: str = "") -> Moment:
        settled = self.history.settled
        if (section := settled.section_at(time_s)) is None:
            return self._moment(self.history, time_s, word, detail)
        record, track = self.history.record_at(time_s), settled.track_at(time_s)
        return Moment(self.history, time_s, record, *_state_words(section.state), section, track)

    @staticmethod
    def _moment(history: History, time_s: float, word: str, detail: str = "", *, is_live: bool = False) -> Moment:
        """From the reading alone. `word` and `detail` are for when there is none at that time."""
        record = history.record_at(time_s)
        words = (word, detail) if record is None else _state_words(STATES[record["state"]])
        return Moment(history, time_s, record, *words, is_live=is_live)


def _state_words(state: str) -> tuple[str, str]:
    return (title(state), _STATE_DETAILS[state]) if state in _STATE_DETAILS else ("", "")


def _notices(events: Sequence[Event]) -> list[str]:
    return [event.text for event in events if event.status == "notice" and event.text]
