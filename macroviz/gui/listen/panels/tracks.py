"""The list of tracks, each with its settled style, tempo, key and energy."""

from bisect import bisect_right

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from macroviz.gui import theme, wording
from macroviz.gui.listen.panels.moment_list import MomentList, draw_dot
from macroviz.outputs.text import clock, time_of_day
from macroviz.session.base import Session
from macroviz.tracking.hindsight import Track

_NONE_YET = "Each piece of music will be listed here, with its tempo, key and energy."
_NEVER_FOLLOWED = "This journal was made before macroviz followed tracks. Its genres are under Changes."
_MOST_ENERGY = 10


class TrackList(MomentList[Track]):
    """Newest first while listening live, and otherwise in playing order."""

    def __init__(self) -> None:
        super().__init__("Tracks")
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.in_camelot = True
        self._started_at: float | None = None

    def show_session(self, session: Session) -> None:
        history, self._started_at = session.history, session.started_at
        tracks = history.settled.tracks if history.has_tracks else []
        self.empty_words = _NEVER_FOLLOWED if history.settled.tracks else _NONE_YET
        self.show_items(tracks, newest_first=session.is_live, two_lines=any(track.title for track in tracks))
        self.follow(bisect_right(tracks, session.position_s + 0.05, key=self.time_of) - 1)

    def time_of(self, item: Track) -> float:
        return item.start

    def words_of(self, item: Track) -> list[str]:
        when = clock(item.start) + (f" ({time_of_day(self._started_at + item.start)})" if self._started_at else "")
        blend = f", after a blend of {item.blend:.0f} s" if item.blend >= 1 else ""
        length = f"From {when} for {clock(item.end - item.start)}{blend}"
        return [f"Track {item.number}", item.title, wording.track_facts(item), length]

    def draw_item(self, painter: QPainter, line: QRectF, item: Track, pixels: float) -> None:
        """Where tracks have titles, those get the first line and the figures the second."""
        last = self.items[-1]
        draw_dot(painter, line, theme.tint(item.weights), pixels)
        line.adjust(1.8 * pixels, 0, 0, 0)
        for text, widest in (str(item.number), str(last.number)), (clock(item.start), clock(last.start)):
            width = theme.text_width(widest, pixels)
            theme.draw_text(painter, _left(line, width + 1), text, pixels, theme.MUTED, theme.RIGHT)
            line.adjust(width + 0.8 * pixels, 0, 0, 0)
        size, color = pixels, theme.TEXT
        if self.has_second_line:
            theme.draw_text(painter, line, item.title or f"Track {item.number}", pixels)
            line.translate(0, 1.25 * pixels)
            size, color = 0.88 * pixels, theme.MUTED
        if item.energy is not None:
            bar = QRectF(line.right() - 3.4 * pixels, line.center().y() - 0.25 * pixels, 3.4 * pixels, 0.5 * pixels)
            theme.draw_bar(painter, bar, item.energy / _MOST_ENERGY, theme.ENERGY)
        line.adjust(0, 0, -4.1 * pixels, 0)
        for text in wording.key_text(item.key, in_camelot=self.in_camelot), f"{item.bpm:.0f}" if item.bpm else "":
            theme.draw_text(painter, line, text, size, color, theme.RIGHT)
            line.adjust(0, 0, -2.9 * size, 0)
        theme.draw_text(
            painter, line.adjusted(0, 0, 0.6 * size, 0), wording.label_text(wording.label_of(item)), size, color
        )


def _left(box: QRectF, width: float) -> QRectF:
    return QRectF(box.x(), box.y(), width, box.height())
