"""The triangle, the panels and the timeline, arranged for the window's mode and kept up to date."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QFrame, QScrollArea, QTabWidget, QWidget

from macroviz.gui import theme
from macroviz.gui.listen.panels.changes import ChangeList, Summary
from macroviz.gui.listen.panels.now import NowPanel
from macroviz.gui.listen.panels.triangle import Triangle
from macroviz.gui.window import Mode
from macroviz.session.base import Session

if TYPE_CHECKING:
    from macroviz.gui.listen.panels.timeline import Timeline

_GAP = 10


class Dashboard(QWidget):
    """The timeline comes a moment after the rest: pyqtgraph takes longer to import than the window to open."""

    chosen = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self.mode: Mode = "normal"
        self.triangle, self.now, self.changes, self.summary = Triangle(), NowPanel(), ChangeList(), Summary()
        self.timeline: Timeline | None = None
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setWidget(self.summary)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.changes, "TRANSITIONS")
        self.tabs.addTab(scroll, "SUMMARY")
        self._lists, self._strip = theme.panel(self.tabs), theme.panel()
        for widget in self.triangle, self.now, self._lists, self._strip:
            widget.setParent(self)
        self.changes.chosen.connect(self.chosen)

    def add_timeline(self) -> None:
        from macroviz.gui.listen.panels.timeline import Timeline

        self.timeline = Timeline()
        self.timeline.chosen.connect(self.chosen)
        if layout := self._strip.layout():
            layout.addWidget(self.timeline)

    def set_mode(self, mode: Mode) -> None:
        self.mode = mode
        self._arrange()

    def zoom_timeline(self, factor: float) -> None:
        if self.timeline:
            self.timeline.zoom(factor)

    def reveal(self, time_s: float) -> None:
        if self.timeline:
            self.timeline.reveal(time_s)

    def show_motion(self, session: Session) -> None:
        self.triangle.show_moment(session.moment())
        if self.timeline and self.mode != "compact":
            self.timeline.show_position(session.position_s)

    def show_now(self, session: Session) -> None:
        self.now.show_moment(session.moment(), self.triangle.weights, session.caption)

    def show_cloud(self, session: Session) -> None:
        self.triangle.show_history(session.history)

    def show_timeline(self, session: Session) -> None:
        if self.timeline and self.mode != "compact":
            self.timeline.show_history(session.history, session.length_s, session.started_at)

    def show_lists(self, session: Session) -> None:
        self.changes.show_history(session.history, session.started_at, session.position_s)
        if self.summary.isVisible():
            self.summary.show_history(session.history)

    def minimumSizeHint(self) -> QSize:
        return QSize(220, 240)

    def resizeEvent(self, event: object) -> None:
        self._arrange()

    def _arrange(self) -> None:
        """Each part keeps its proportions, so that a large screen gets large type and not empty panels."""
        width, height = self.width(), self.height()
        for widget in self._lists, self._strip:
            widget.setVisible(self.mode != "compact")
        if self.mode == "compact":
            words = min(round(width * 0.25), height // 3)
            self.triangle.setGeometry(0, 0, width, height - words - 4)
            self.now.setGeometry(0, height - words, width, words)
            return
        strip = max(round(height * (0.17 if self.mode == "stage" else 0.23)), 104)
        upper = height - strip - _GAP
        side = max(round(min(width * (0.36 if self.mode == "stage" else 0.292), upper * 0.85)), 290)
        words = min(round(side * 0.72), round(upper * 0.6))
        left = width - side
        self.triangle.setGeometry(0, 0, left - _GAP, upper)
        self.now.setGeometry(left, 0, side, words)
        self._lists.setGeometry(left, words + _GAP, side, upper - words - _GAP)
        self._strip.setGeometry(0, upper + _GAP, width, strip)
