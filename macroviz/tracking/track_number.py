"""The number of the track that is playing."""

import math

from macroviz.tracking.boundaries import SHORTEST_TRACK_S
from macroviz.tracking.events import Event
from macroviz.tracking.step import Step
from macroviz.tracking.track_change import TrackChange

_SURE = 0.88  # The probability of a change that moves the number on.
_POSSIBLE = 0.25  # Enough, when the genre changes too. A change is over once the probability falls below it.
_GENRE_WAITS_S = 10.0  # A change of genre may be noticed before the change of track seems possible.


class TrackNumber:
    """Moves on when another track comes in, and when music starts after something else. One serves a whole stream.

    A change of genre counts too, unless all else says that it is still the same recording.
    """

    def __init__(self, first: int, change: TrackChange) -> None:
        self._number = first - 1
        self._change = change
        self._music_began_s: float | None = None
        self._began_s = -math.inf
        self._moved_s = -math.inf
        self._possible_s = -math.inf  # When a change that has not been counted last seemed possible.
        self._genre_began_s = -math.inf
        self._genre_noticed_s = -math.inf
        self._counted = False  # Whether the change under way has been.

    def start_music(self, began_s: float) -> None:
        self._music_began_s = began_s

    def step(self, step: Step) -> None:
        if self._music_began_s is not None:
            self._move_on(step, self._music_began_s)
            self._music_began_s = None
        elif (began_s := self._new_track(step)) is not None:
            self._move_on(step, max(began_s, self._began_s + 1))
            step.track_began_s = self._began_s

    def _new_track(self, step: Step) -> float | None:
        """When it began, if this step notices one."""
        probability = self._change.probability
        too_soon = step.time_s - self._moved_s < SHORTEST_TRACK_S
        if probability < _POSSIBLE:
            self._counted = False
        elif too_soon or (self._counted and self._change.middle_s < self._began_s + SHORTEST_TRACK_S):
            self._counted = True
        else:
            self._possible_s = step.time_s
            if probability > _SURE and step.sounds_like_music:
                return self._change.middle_s
        if step.genre_began_s is not None:
            self._genre_began_s, self._genre_noticed_s = step.genre_began_s, step.time_s
        is_recent = step.time_s - self._genre_noticed_s < _GENRE_WAITS_S
        if is_recent and self._began_s + SHORTEST_TRACK_S <= self._genre_began_s <= self._possible_s:
            return self._genre_began_s
        return None

    def _move_on(self, step: Step, began_s: float) -> None:
        self._number += 1
        self._began_s = round(began_s, 1)
        self._moved_s = step.time_s
        self._counted = True
        step.reading["track"] = self._number
        if self._number > 1:
            step.events.append(Event("track", step.time_s, self._began_s, number=self._number))
