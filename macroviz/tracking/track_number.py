"""The number of the track that is playing."""

from macroviz.tracking.events import Event
from macroviz.tracking.step import Step


class TrackNumber:
    """Moves on when music starts after something else, and at a change of genre. One serves a whole stream."""

    def __init__(self, first: int) -> None:
        self._number = first - 1
        self._music_began_s: float | None = None

    def start_music(self, began_s: float) -> None:
        self._music_began_s = began_s

    def step(self, step: Step) -> None:
        step.track_began_s = step.genre_began_s
        began_s = step.track_began_s if self._music_began_s is None else self._music_began_s
        self._music_began_s = None
        if began_s is None:
            return
        self._number += 1
        step.reading["track"] = self._number
        if self._number > 1:
            step.events.append(Event("track", step.time_s, round(began_s, 1), number=self._number))
