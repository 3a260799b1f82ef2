"""The timeline as a widget: what it has in view, its playhead, and the mouse."""

from dataclasses import dataclass

from PySide6.QtCore import QPoint, QRect, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from macroviz.gui import theme, wording
from macroviz.gui.listen.panels.summary import overlapping
from macroviz.gui.listen.panels.timeline_drawing import TimelineDrawing
from macroviz.gui.listen.panels.timeline_layout import TimelineLayout
from macroviz.model.axis_names import axis_titles
from macroviz.model.legend import MUSIC
from macroviz.outputs.text import clock, time_of_day
from macroviz.session.history import History
from macroviz.tracking.hindsight import Track

_CLOSEST_S = 10.0
_ZOOM_PER_NOTCH = 1.3
_NOTCH = 120  # Qt's units of a wheel's turn.
_GRIP_PX = 4
_PLAYHEAD_PX = 2


@dataclass
class _Drag:
    """With a `track`, its start is being moved. Otherwise the view is, so that `time_s` stays under the mouse."""

    x: float
    time_s: float
    track: Track | None
    has_moved: bool = False


class Timeline(QWidget):
    """A click goes to a time, the wheel zooms, and a drag pans or moves the start of a track."""

    chosen = Signal(float)
    zoomed = Signal()  # Or panned.
    start_moved = Signal(object, float)  # A track, and the time that its start was dragged to.
    menu_asked = Signal(float, QPoint)  # The time under the mouse, and its place on the screen.

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMouseTracking(True)
        self.setAccessibleName("Timeline")
        self.setAccessibleDescription("Left and Right move through it, and plus, minus and 0 zoom it.")
        self.hidden_lanes: frozenset[str] = frozenset()
        self.in_camelot = True
        self.span = (0.0, 1.0)  # What is in view, in seconds.
        self._history: History | None = None
        self._started_at: float | None = None
        self._length_s = 1.0
        self._position_s: float | None = None
        self._is_whole = True
        self._drag: _Drag | None = None
        self._picture = QPixmap()
        self._drawn: tuple = ()
        self._layout = TimelineLayout(0, 0, *self.span)

    @property
    def layout_now(self) -> TimelineLayout:
        wanted = TimelineLayout(self.width(), self.height(), *self.span, self.hidden_lanes)
        if wanted != self._layout:  # An equal one has its sums done already.
            self._layout = wanted
        return self._layout

    def show_history(self, history: History, length_s: float, started_at: float | None) -> None:
        """Cheap when nothing has changed by as much as a pixel."""
        self._is_whole |= history is not self._history
        self._history, self._length_s, self._started_at = history, max(length_s, 1.0), started_at
        if self._is_whole:
            self.span = (0.0, self._length_s)
        if self._appearance(history) != self._drawn:
            self._drawn = ()
            self.update()

    def show_position(self, time_s: float) -> None:
        """Turns the page when the playhead leaves it, unless the user had scrolled away from the playhead."""
        before_s, self._position_s = self._position_s, time_s
        if before_s is not None and self.span[0] <= before_s <= self.span[1] and not self._drag:
            self.reveal(time_s)
        if (before := self._line_at(before_s)) != (after := self._line_at(time_s)):
            self.update(before)
            self.update(after)

    def reveal(self, time_s: float) -> None:
        start_s, end_s = self.span
        if not (self._is_whole or start_s <= time_s <= end_s):
            self._show_span(time_s - 0.1 * (end_s - start_s), end_s - start_s)

    def zoom(self, factor: float, around_s: float | None = None) -> None:
        """Around the playhead, unless another time is given."""
        start_s, end_s = self.span
        around_s = min(max((self._position_s or 0.0) if around_s is None else around_s, start_s), end_s)
        length_s = max((end_s - start_s) / factor, _CLOSEST_S)
        self._show_span(around_s - (around_s - start_s) * length_s / (end_s - start_s), length_s)

    def show_whole(self) -> None:
        self._show_span(0.0, self._length_s)

    def describe(self, time_s: float) -> list[str]:
        """What hovering says."""
        when = clock(time_s) + (f" · {time_of_day(self._started_at + time_s)}" if self._started_at else "")
        history = self._history
        if not history or not (section := history.section_at(time_s)):
            return [when, "No reading"]
        track, record = history.settled.track_at(time_s), history.record_at(time_s)
        if section.state != "music" or not track:
            return [when, wording.label_text(section.state)]
        lines = [when + f" · track {track.number}" * history.has_tracks, track.title, wording.track_facts(track)]
        if record is not None and record["state"] == MUSIC:
            shares = zip(axis_titles(history.legend), record["weights"], strict=True)
            here = [f"{name} {weight:.0%}" for name, weight in shares]
            lines.append("Here: " + " · ".join(here + [f"energy {record['energy']:.1f}"] * bool(record["energy"] >= 0)))
        return lines

    def _show_span(self, start_s: float, length_s: float) -> None:
        length_s = min(length_s, self._length_s)
        start_s = min(max(start_s, 0.0), self._length_s - length_s)
        self._is_whole = length_s == self._length_s
        if (span := (start_s, start_s + length_s)) != self.span:
            self.span, self._drawn = span, ()
            self.update()
            self.zoomed.emit()

    def _appearance(self, history: History) -> tuple:
        """All that the picture depends on. A growing history counts by the second or the pixel, whichever is longer."""
        layout, settled = self.layout_now, history.settled
        filled = int(min(history.end_s, layout.end_s) / max(layout.pixel_s, 1))
        counts = len(history.events), history.edits, len(settled.sections), len(settled.tracks)
        latest = [
            (track.start, track.style, track.genre, track.key, round(track.bpm or 0)) for track in settled.tracks[-2:]
        ]
        return history, layout, filled, counts, latest, self._started_at, self.in_camelot, theme.colors

    def _line_at(self, time_s: float | None) -> QRect:
        layout = self.layout_now
        if time_s is None or not layout.start_s <= time_s <= layout.end_s:
            return QRect()
        top = round(layout.names_height)
        return QRect(round(layout.x(time_s)) - 1, top, _PLAYHEAD_PX, round(layout.plot.bottom()) - top)

    def _start_under(self, event: QMouseEvent) -> Track | None:
        """The track whose start the mouse is on, in the lane of tracks."""
        layout, history = self.layout_now, self._history
        lane = layout.lanes.get("tracks")
        if not (history and history.has_tracks and lane and lane.contains(event.position())):
            return None
        time_s, reach_s = layout.time_at(event.position().x()), _GRIP_PX * layout.pixel_s
        near = overlapping(history.settled.tracks, time_s - reach_s, time_s + reach_s)
        starting = [track for track in near if track.number > 1 and abs(track.start - time_s) <= reach_s]
        return starting[0] if len(starting) == 1 else None

    def _time_under(self, x: float) -> float:
        return min(max(self.layout_now.time_at(x), self.span[0]), self.span[1])

    def paintEvent(self, event: QPaintEvent) -> None:
        ratio = self.devicePixelRatioF()
        if not self._drawn or self._picture.size() != self.size() * ratio:
            self._picture = QPixmap(self.size() * ratio)
            self._picture.setDevicePixelRatio(ratio)
            self._picture.fill(theme.PANEL)
            if self._history:
                self._drawn = self._appearance(self._history)
                with QPainter(self._picture) as painter:
                    TimelineDrawing(painter, self.layout_now, self._history, self._started_at, self.in_camelot).draw()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            painter.fillRect(self._line_at(self._position_s), theme.TEXT)
            if self._drag and self._drag.track and self._drag.has_moved:
                painter.fillRect(self._line_at(self._drag.time_s), theme.ACCENT)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        x = event.position().x()
        if event.button() == Qt.MouseButton.LeftButton and x >= self.layout_now.plot.x() - _GRIP_PX:
            self._drag = _Drag(x, self._time_under(x), self._start_under(event))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x, drag, layout = event.position().x(), self._drag, self.layout_now
        if not drag:
            self.setCursor(Qt.CursorShape.SplitHCursor if self._start_under(event) else Qt.CursorShape.ArrowCursor)
            is_inside = layout.plot.left() <= x <= layout.plot.right()
            words = theme.tooltip(*self.describe(layout.time_at(x))) if is_inside else ""
            QToolTip.showText(event.globalPosition().toPoint(), words, self)
        elif drag.has_moved or abs(x - drag.x) >= QApplication.startDragDistance() / 2:
            drag.has_moved = True
            if drag.track:
                drag.time_s = self._time_under(x)
                QToolTip.showText(event.globalPosition().toPoint(), clock(drag.time_s), self)
                self.update()
            else:
                self._show_span(layout.start_s + drag.time_s - layout.time_at(x), layout.end_s - layout.start_s)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag = self._drag, None
        if drag and not drag.has_moved:
            self.chosen.emit(drag.time_s)
        elif drag and drag.track:
            self.start_moved.emit(drag.track, drag.time_s)
            self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn, (start_s, end_s) = event.angleDelta(), self.span
        if abs(turn.x()) > abs(turn.y()):
            self._show_span(start_s - 0.1 * (end_s - start_s) * turn.x() / _NOTCH, end_s - start_s)
        else:
            self.zoom(_ZOOM_PER_NOTCH ** (turn.y() / _NOTCH), self._time_under(event.position().x()))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu_asked.emit(self._time_under(event.x()), event.globalPos())

    def leaveEvent(self, event: object) -> None:
        QToolTip.hideText()
