"""The list of changes: of genre, style and character, with markers and news of the source."""

from bisect import bisect_right

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from macroviz.features.grid import WINDOW_S
from macroviz.gui import theme
from macroviz.gui.listen.changes import Change, changes_of
from macroviz.gui.listen.panels.moment_list import MomentList, draw_dot
from macroviz.outputs.text import clock, time_of_day
from macroviz.session.base import Session


class ChangeList(MomentList[Change]):
    """Newest first while listening live, and otherwise in playing order."""

    def __init__(self) -> None:
        super().__init__("Changes")
        self.empty_words = "Changes of genre, style and character will be listed here, with your markers."
        self._session: Session
        self._seen: tuple = ()

    def show_session(self, session: Session) -> None:
        self._session, history, settled = session, session.history, session.history.settled
        latest = [(section.start, section.style, section.label) for section in settled.sections[-3:]]
        seen = history, len(history.events), history.edits, len(settled.sections), len(settled.tracks), latest
        if seen != self._seen:
            self._seen = seen
            two_lines = bool(session.started_at or any(track.title for track in settled.tracks))
            changes = changes_of(history, is_live=session.is_live)
            self.show_items(changes, newest_first=session.is_live, two_lines=two_lines)
        self.follow(bisect_right(self.items, session.position_s + 0.05, key=self.time_of) - 1)

    def time_of(self, item: Change) -> float:
        return item.time_s

    def words_of(self, item: Change) -> list[str]:
        started_at, track = self._session.started_at, self._session.history.settled.track_at(item.time_s)
        day = time_of_day(started_at + item.time_s) if started_at else ""
        return [clock(item.time_s), item.text, day, track.title if track else ""]

    def draw_item(self, painter: QPainter, line: QRectF, item: Change, pixels: float) -> None:
        draw_dot(painter, line, self._color_of(item), pixels, filled=item.kind != "character")
        time, text, day, title = self.words_of(item)
        indent = (6.9 if day or self._session.history.end_s >= 3600 else 5.3) * pixels
        for left, right, size, color in (time, text, pixels, theme.TEXT), (day, title, 0.85 * pixels, theme.MUTED):
            theme.draw_text(painter, line.adjusted(1.8 * pixels, 0, 0, 0), left, size, theme.MUTED)
            theme.draw_text(painter, line.adjusted(indent, 0, 0, 0), right, size, color)
            line.translate(0, 1.25 * pixels)

    def _color_of(self, change: Change) -> QColor:
        history = self._session.history
        if change.kind in ("marker", "source"):
            return QColor(theme.WARNING if change.kind == "marker" else theme.MUTED)
        if change.kind == "transition":
            section = history.section_at(change.time_s)
            return theme.tint(section.weights if section else ())
        record = history.record_at(min(change.time_s + 2 * WINDOW_S, history.end_s))
        return theme.tint(() if record is None else record["weights"])
