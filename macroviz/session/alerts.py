"""Noticing that a station has gone quiet or away, and that it is back."""

import time
from collections import deque
from dataclasses import dataclass
from typing import Literal

from macroviz.features.grid import WINDOW_S
from macroviz.model.legend import NOISE
from macroviz.outputs.recording import Recording
from macroviz.outputs.text import clock
from macroviz.session.sinks import Sink
from macroviz.tracking.events import Event

ALERT_AFTER_S = 30
# A broadcast chain with nothing on it still hisses or hums, so dead air is seldom digital silence.
_DEAD_AIR_DB = -60.0
_DEAD_AIR_NOISE_DB = -45.0
_NOTICES_KEPT = 10
_WORDS = {"dead_air": "dead air", "outage": "no connection"}


@dataclass(frozen=True)
class Trouble:
    kind: Literal["dead_air", "outage"]
    began_at: float  # Unix time.

    @property
    def lasted_s(self) -> float:
        return max(time.time() - self.began_at, 0.0)

    @property
    def words(self) -> str:
        return _WORDS[self.kind]

    @property
    def text(self) -> str:
        return f"{self.words} for {clock(self.lasted_s)}"


class Watch(Sink):
    """Keeps `trouble` up to date from a station's readings. `alerts` is for one other thread to call."""

    def __init__(self, alert_after_s: float = ALERT_AFTER_S) -> None:
        self.alert_after_s = alert_after_s
        self.trouble: Trouble | None = None
        self.alert: Trouble | None = None  # The trouble for which an alert stands.
        self.back: tuple[float, str] | None = None  # The Unix time at which the last alert ended, and what it had been.
        self.notices: deque[str] = deque(maxlen=_NOTICES_KEPT)  # Such as why it plays silently.
        self._heard_at = time.time()

    def write(self, part: Recording) -> None:
        self.notices += [event.text for event in part.readings.events if event.status == "notice" and event.text]
        records = part.readings.records
        if len(records):
            self._heard_at = time.time()
            level_db, state = records["level_db"][-1], records["state"][-1]
            if level_db >= (_DEAD_AIR_NOISE_DB if state == NOISE else _DEAD_AIR_DB):
                self.trouble = None
            elif not self.trouble or self.trouble.kind != "dead_air":
                self.trouble = Trouble("dead_air", self._heard_at - WINDOW_S)
        elif any(event.status in ("lost", "failed") for event in part.readings.events):
            self.trouble = Trouble("outage", self._heard_at)

    def alerts(self, now_s: float) -> list[Event]:
        """A `dead_air` or `outage` status once the trouble has lasted, and `back` once it is over. Each comes once."""
        trouble, standing = self.trouble, self.alert
        if trouble and trouble != standing and (standing or trouble.lasted_s >= self.alert_after_s):
            self.alert = trouble
            return [_status(trouble.kind, trouble.text, now_s, trouble)]
        if standing and not trouble:
            self.alert, self.back = None, (time.time(), standing.text)
            return [_status("back", f"back after {standing.text}", now_s, standing)]
        return []


def _status(status: str, text: str, now_s: float, trouble: Trouble) -> Event:
    return Event("status", round(now_s, 1), round(max(now_s - trouble.lasted_s, 0.0), 1), status=status, text=text)
