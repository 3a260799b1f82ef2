"""What fits after whatever is playing. The Listen view shows it as a tab."""

from collections.abc import Sequence

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent

from macroviz.gui.library.track_list import Entry, TrackList
from macroviz.gui.library.watcher import Watcher
from macroviz.gui.library.wording import describe
from macroviz.gui.window import Window
from macroviz.library.catalogue import Catalogue
from macroviz.library.matching import Match, Seed, fits_next
from macroviz.session.base import Session

MATCHES = 20
NOTHING_FITS = "No track in the library is near enough in key and tempo."
OTHER_MODEL = "The library was analysed with another model, so it cannot be compared with this."

_LAG_S = 2.0  # Hindsight is not brought up to date with every reading.
_LEAST_S = 8.0
_LONGEST_TRACK_S = 15 * 60  # A longer file is taken for a mix.
_UPDATE_MS = 3000


def match_entries(matches: Sequence[Match]) -> list[Entry]:
    return [
        Entry(match.track.name, match.reason, str(match.track.path), match.track.id, tuple(describe(match.track)))
        for match in matches
    ]


def playing_seed(session: Session | None, catalogue: Catalogue) -> Seed | None:
    """The present track of a session. A file of one track that is in the library counts with its corrections."""
    if not session:
        return None
    history, now_s = session.history, min(session.position_s, session.history.end_s)
    path = getattr(session, "path", None)
    if path and session.length_s < _LONGEST_TRACK_S and (row := catalogue.row_of_file(path)) is not None:
        return Seed.of_row(catalogue, row)
    track = history.settled.track_at(now_s - _LAG_S) or history.settled.track_at(now_s)
    if not track or track.end - track.start < _LEAST_S:
        return None
    if (vector := session.vectors.between(track.start, track.end)) is None:
        return None
    model = history.legend.model_hash
    return Seed(model, vector, track.bpm, track.key, track.energy, track.weights, is_heard=True, title=track.title)


class FitsNext(TrackList):
    """It never starts playback, which would end the listening. Its tracks can be dragged to a DJ program."""

    def __init__(self, window: Window) -> None:
        super().__init__("Fits next", can_play=False)
        self._window = window
        self._watcher = Watcher.of(window, self)
        self._watcher.changed.connect(self._show_matches)
        self._timer = QTimer(self, interval=_UPDATE_MS)
        self._timer.timeout.connect(self._show_matches)
        self.played.connect(self._show_in_library)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._watcher.refresh()
        self._timer.start()
        self._show_matches()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._timer.stop()

    def _show_matches(self) -> None:
        if not self.isVisible() or (self.is_aimed_at() and self.entries):
            return
        catalogue, matches = self._watcher.catalogue, []
        if not len(catalogue):
            empty = "Add your music in the Library view, and the tracks that mix well after this one appear here."
            empty = self._watcher.trouble or (empty if self._watcher.is_loaded else "Opening the library…")
        elif (seed := playing_seed(self._window.controller.session, catalogue)) is None:
            empty = "Waiting for a few seconds of music."
        else:
            matches = fits_next(catalogue, seed, MATCHES)
            empty = NOTHING_FITS if seed.model in catalogue.models else OTHER_MODEL
        self.show_entries(match_entries(matches), empty)

    def _show_in_library(self, line: int) -> None:
        track_id = self.entry(line).track_id
        self._window.show_view("Library")
        self._window.view("Library").reveal(track_id)  # type: ignore[attr-defined]
