"""What the window is showing, apart from how it is drawn."""

from collections import deque

from macroviz.audio.meter import Meter
from macroviz.gui import wording
from macroviz.model.legend import MUSIC, STATES, title
from macroviz.model.scorer import Model
from macroviz.outputs.recording import Recording
from macroviz.outputs.text import clock, time_of_day
from macroviz.session.history import History, Moment
from macroviz.tracking.events import Event
from macroviz.tracking.readings import Readings


class Session:
    """A history with a position in it. As it stands this is a reopened journal; files and live sources add sound.

    Other threads only append to `arriving`, `hints` and `errors`. All else belongs to the thread that calls `poll`.
    """

    can_play = False
    is_live = False
    is_audible = False

    def __init__(self, name: str, history: History, started_at: float | None = None) -> None:
        self.name, self.history, self.started_at = name, history, started_at
        self.arriving: deque[Readings] = deque()
        self.hints = deque(_notices(history.events[:1]))
        self.errors: deque[str] = deque()
        self._chosen_s: float | None = None

    @property
    def now_s(self) -> float:
        """The time of what is sounding."""
        return self.history.end_s

    @property
    def position_s(self) -> float:
        """The time that is shown."""
        return self.now_s if self._chosen_s is None else self._chosen_s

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
        if parts := [self.arriving.popleft() for _ in range(len(self.arriving))]:
            readings = parts[0] if len(parts) == 1 else Readings.concatenate(parts)
            self.history.extend(readings)
            self.hints += _notices(readings.events)

    def moment(self) -> Moment:
        return self._moment(self.history, self.position_s, "No reading", "Nothing was heard here")

    def history_now(self) -> History:
        """Where the readings at `now_s` are."""
        return self.history

    def seek(self, time_s: float) -> None:
        self._chosen_s = max(time_s, 0.0) if time_s < self.now_s else None

    def return_to_now(self) -> None:
        self._chosen_s = None

    def toggle(self) -> None:
        """Starts or stops the sound."""

    def retune(self, model: Model, tempo_range: tuple[float, float] | None) -> None:
        """Takes another model or tempo range into use, where that is possible."""

    def mark(self) -> Event:
        number = 1 + sum(event.type == "marker" for event in self.history.events)
        self.history.add(marker := Event("marker", round(self.position_s, 1), text=f"Marker {number}"))
        return marker

    def recording(self) -> Recording:
        return Recording(self.history.readings(), self.name, self.started_at)

    def close(self) -> None:
        """Returns at once."""

    def _when(self) -> str:
        return time_of_day(self.started_at + self.position_s) if self.started_at else clock(self.position_s)

    @staticmethod
    def _moment(history: History, time_s: float, *without_reading: str) -> Moment:
        """`without_reading` is the word and the detail for when there is none at that time."""
        record = history.record_at(time_s)
        if record is None:
            return Moment(history, time_s, None, *without_reading)
        if record["state"] == MUSIC:
            return Moment(history, time_s, record, "")
        return Moment(history, time_s, record, title(STATES[record["state"]]), wording.STATE_DETAILS[record["state"]])


def _notices(events: list[Event] | tuple[Event, ...]) -> list[str]:
    return [event.text for event in events if event.status == "notice" and event.text]
