"""The triangle, the panels and the timeline, arranged for the window's size and kept up to date."""

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QWidget

from macroviz.gui import theme
from macroviz.gui.listen.panels import now
from macroviz.gui.listen.panels.landmarks import most_heard
from macroviz.gui.listen.panels.side_tabs import SideTabs
from macroviz.gui.listen.panels.summary import shares_of
from macroviz.gui.listen.panels.timeline import Timeline
from macroviz.gui.listen.panels.triangle import Triangle
from macroviz.gui.window import Window
from macroviz.gui.wording import label_of
from macroviz.session.base import Session

_GAP_PX = 10
_NARROWEST_SIDE_PX = 320
_LOWEST_TIMELINE_PX = 140
_ROOM_FOR_FIGURES_PX = 360  # Above the timeline. With less, Now is brief, so that the lists keep some rows.
_BRIEF_NOW_PX = 86


class Dashboard(QWidget):
    chosen = Signal(float)

    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window = window
        self.triangle, self.now, self.tabs, self.timeline = Triangle(), now.NowPanel(), SideTabs(window), Timeline()
        self._lists, self._strip = theme.panel(self.tabs), theme.panel(self.timeline)
        for widget in self.triangle, self.now, self._lists, self._strip:
            widget.setParent(self)
        for part in self.tabs.tracks, self.tabs.changes, self.timeline:
            part.chosen.connect(self.chosen)

    def show_settings(self) -> None:
        settings = self._window.controller.settings
        self.now.in_camelot = self.tabs.tracks.in_camelot = self.timeline.in_camelot = settings.camelot
        self.timeline.hidden_lanes = frozenset(settings.hidden_lanes)
        self.triangle.set_trail(settings.trail_s)
        self.triangle.set_zoomed(settings.zoomed)
        self.update()

    def show_motion(self, session: Session) -> None:
        moment = session.moment()
        self.triangle.show_moment(moment)
        self.now.beat.show_phase(moment.beat_phase if session.playing and session.is_at_now else None)

    def show_now(self, session: Session) -> None:
        self.now.show_moment(session.moment(), self.triangle.weights, session.caption)
        self.timeline.show_position(session.position_s)

    def show_cloud(self, session: Session) -> None:
        span = (0.0, session.length_s) if self._is_compact else self.timeline.span
        history, shares = session.history, shares_of(session.history.sections, *span)
        section = history.section_at(min(session.position_s, history.end_s))
        self.triangle.show_history(history, most_heard(history.legend, shares, label_of(section) if section else ""))

    def show_timeline(self, session: Session) -> None:
        if not self._is_compact:
            self.timeline.show_history(session.history, session.length_s, session.started_at)

    def show_lists(self, session: Session) -> None:
        """Only the one in view."""
        for moments in self.tabs.tracks, self.tabs.changes:
            if moments.isVisible():
                moments.show_session(session)
        if self.tabs.summary.isVisible():
            self.tabs.summary.show_span(session.history, *self.timeline.span)

    def minimumSizeHint(self) -> QSize:
        return QSize(220, 240)

    def resizeEvent(self, event: object) -> None:
        self.arrange()

    @property
    def _is_compact(self) -> bool:
        return self._window.mode == "compact"

    def arrange(self) -> None:
        """Each part keeps its proportions, so that a large screen gets large type and not empty panels."""
        width, height = self.width(), self.height()
        for widget in self._lists, self._strip:
            widget.setVisible(not self._is_compact)
        if self._is_compact:
            words = min(round(width * 0.28), height // 3)
            self.triangle.setGeometry(0, 0, width, height - words - 4)
            self.now.setGeometry(0, height - words, width, words)
            return
        strip = max(round(height * 0.31), _LOWEST_TIMELINE_PX)
        upper = height - strip - _GAP_PX
        side = max(round(min(width * 0.335, upper * 0.9)), _NARROWEST_SIDE_PX)
        words = round(min(side * now.HEIGHT / now.WIDTH, upper * 0.45))
        words = words if upper >= _ROOM_FOR_FIGURES_PX else _BRIEF_NOW_PX
        left = width - side
        self.triangle.setGeometry(0, 0, left - _GAP_PX, upper)
        self.now.setGeometry(left, 0, side, words)
        self._lists.setGeometry(left, words + _GAP_PX, side, upper - words - _GAP_PX)
        self._strip.setGeometry(0, upper + _GAP_PX, width, strip)
