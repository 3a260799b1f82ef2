"""When sections begin, and the transitions between them, as they are noticed."""

from macroviz.features.grid import WINDOW_S
from macroviz.model.legend import MUSIC, STATES, Legend
from macroviz.tracking.columns import NO_NAME
from macroviz.tracking.events import Event

_SHORTEST_SECTION_S = 0.5
_UNNAMED_AFTER_S = 4 * WINDOW_S  # Music with no genre by then is announced as plain music.
_UNNAMED_MUSIC = (MUSIC, NO_NAME)


class Transitions:
    """`since` is when the current section began. Labels are (state, genre), as a genre may have a state's name."""

    def __init__(self, legend: Legend, start_s: float) -> None:
        self.since = self._start_s = round(start_s, 1)
        self._legend = legend
        self._label: tuple[int, int] | None = None

    def begin_section(self, began_s: float) -> None:
        self.since = round(max(began_s, self.since + _SHORTEST_SECTION_S), 1)

    def announce(self, time_s: float, state: int, genre: int = NO_NAME) -> list[Event]:
        """The transition, if this is one. The first section has none, however late or often it is named."""
        before, after = self._label, (state, genre)
        if after == before:
            return []
        if after == _UNNAMED_MUSIC and (not before or before[0] == MUSIC or time_s - self.since <= _UNNAMED_AFTER_S):
            return []
        self._label = after
        named_late = before == _UNNAMED_MUSIC and state == MUSIC
        if not before or named_late or self.since == self._start_s:
            return []
        return [Event("transition", time_s, min(self.since, time_s), self._name(*before), self._name(*after))]

    def _name(self, state: int, genre: int) -> str:
        return STATES[state] if genre == NO_NAME else self._legend.genres[genre]
