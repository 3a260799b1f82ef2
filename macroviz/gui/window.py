"""The main window and its frame loop."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDialog, QMainWindow, QVBoxLayout, QWidget

from macroviz.audio.sources import is_url
from macroviz.gui.deck import Deck
from macroviz.gui.listen.dashboard import Dashboard, View
from macroviz.gui.menus import Menus
from macroviz.gui.notices import Notices
from macroviz.gui.toolbar import Toolbar
from macroviz.gui.welcome import Welcome
from macroviz.session.base import Session
from macroviz.text import one_line

_FRAME_MS = {"normal": 33, "stage": 16, "compact": 33}
_UNSEEN_MS = 100  # Still often enough for OSC.
_SIZES = {"normal": (1280, 800), "compact": (320, 380)}
_SMALLEST = {"normal": (800, 500), "stage": (0, 0), "compact": (230, 260)}
_TIMELINE_DELAY_MS = 150


@dataclass
class _Chore:
    do: Callable[[Session], None]
    every_s: float
    due: float = 0.0


class Window(QMainWindow):
    """Every frame moves the dot and does at most one slower chore, so that no frame is long."""

    def __init__(self, deck: Deck) -> None:
        super().__init__()
        self.deck = deck
        self.dashboard, self.notices = Dashboard(), Notices()
        self.menus = Menus(self)
        self.toolbar, self.welcome = Toolbar(deck, self.menus), Welcome(self.menus)
        self.setCentralWidget(page := QWidget())
        self._column = QVBoxLayout(page)
        self._column.setSpacing(8)
        for widget, stretch in (self.toolbar, 0), (self.notices, 0), (self.welcome, 1), (self.dashboard, 1):
            self._column.addWidget(widget, stretch)
        self.setAcceptDrops(True)
        self._chores = [
            _Chore(self.dashboard.show_cloud, 0.5),
            _Chore(self.dashboard.show_timeline, 0.5),
            _Chore(self.dashboard.show_lists, 0.5),
            _Chore(self._show_controls, 0.25),
            _Chore(self.toolbar.meter.show_meter, 0.1),
            _Chore(self.dashboard.show_now, 0.16),
        ]
        self.timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(self.frame)
        self.dashboard.chosen.connect(self.seek)
        deck.changed.connect(self._show_session)
        deck.asked.connect(self.notices.dismiss)
        deck.hinted.connect(self.notices.show_hint)
        deck.failed.connect(self.notices.show_error)
        self.dashboard.triangle.set_trail(deck.settings.trail_s)
        self.dashboard.triangle.set_zoomed(deck.settings.zoomed)
        self._enter("normal")
        self._show_session()
        self.welcome.buttons["Play the demo"].setFocus()
        QTimer.singleShot(_TIMELINE_DELAY_MS, self, self._load_timeline)

    def frame(self) -> None:
        self.deck.poll()
        if not (session := self.deck.session):
            self.notices.show_trouble("")
        elif not self.isMinimized():
            self.dashboard.show_motion(session)
            chore, now = min(self._chores, key=lambda chore: chore.due), time.monotonic()
            if chore.due <= now:
                chore.due = now + chore.every_s
                chore.do(session)

    def refresh(self) -> None:
        """Everything at once, in answer to the user."""
        if session := self.deck.session:
            self.dashboard.show_motion(session)
            for chore in self._chores:
                chore.do(session)

    def seek(self, time_s: float) -> None:
        if session := self.deck.session:
            session.seek(time_s)
            self.refresh()
            self.dashboard.reveal(session.position_s)

    def set_view(self, view: View) -> None:
        if view != self.dashboard.view:
            self._remember_geometry()
            self._enter(view)
            self.setVisible(True)
            self.activateWindow()
            self.refresh()

    def _enter(self, view: View) -> None:
        self.dashboard.set_view(view)
        for widget in self.toolbar, self.menuBar():
            widget.setVisible(view == "normal")
        self._column.setContentsMargins(*{"normal": (12, 4, 12, 12), "stage": (12,) * 4, "compact": (4,) * 4}[view])
        self.setMinimumSize(*_SMALLEST[view])
        self.setWindowFlag(Qt.WindowType.WindowStaysOnTopHint, view == "compact")
        self.setWindowState(Qt.WindowState.WindowFullScreen if view == "stage" else Qt.WindowState.WindowNoState)
        saved = QByteArray.fromHex(self.deck.settings.geometry.get(view, "").encode())
        if view != "stage" and not self.restoreGeometry(saved):
            room = self.screen().availableSize()
            self.resize(min(_SIZES[view][0], room.width()), min(_SIZES[view][1], room.height()))
        if view != "normal":
            self.notices.show_hint("Esc goes back")
        self._set_pace()

    def _remember_geometry(self) -> None:
        if self.dashboard.view != "stage":
            self.deck.settings.geometry[self.dashboard.view] = bytes(self.saveGeometry().data()).hex()

    def _set_pace(self) -> None:
        seen = self.deck.session and not self.isMinimized()
        self.timer.start(_FRAME_MS[self.dashboard.view] if seen else _UNSEEN_MS)

    def _load_timeline(self) -> None:
        def loaded(_: object) -> None:
            self.dashboard.add_timeline()
            gc.freeze()  # Going through all that was imported, at each full collection, would cost several frames.

        self.deck.tasks.run(partial(import_module, "macroviz.gui.listen.timeline"), loaded, self.notices.show_error)

    def _show_session(self) -> None:
        session = self.deck.session
        self.welcome.setVisible(not session)
        self.dashboard.setVisible(bool(session))
        if session:
            self.dashboard.setFocus()
        else:
            self.welcome.show_legend(self.deck.model.legend)
            self.setWindowTitle("macroviz")
        self.menus.refresh()
        self.toolbar.refresh()
        self._set_pace()
        self.refresh()

    def _show_controls(self, session: Session) -> None:
        self.toolbar.refresh()
        self.notices.show_trouble(session.trouble)
        # Qt takes [*] for the place of its "modified" mark, unless it is doubled.
        self.setWindowTitle(f"{one_line(session.name).replace('[*]', '[*][*]')} – macroviz")

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.WindowStateChange:
            self._set_pace()
        super().changeEvent(event)

    def mouseDoubleClickEvent(self, event: object) -> None:
        self.set_view("normal")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or is_url(event.mimeData().text()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        data = event.mimeData()
        names = [Path(url.toLocalFile()) if url.isLocalFile() else url.toString() for url in data.urls()]
        if len(names) == 1 and isinstance(names[0], Path) and names[0].suffix == ".npz":
            self.deck.use_model(names[0])
        else:
            self.deck.open_named(names or [data.text().strip()])
        event.acceptProposedAction()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.timer.stop()
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self._remember_geometry()
        self.deck.close()
