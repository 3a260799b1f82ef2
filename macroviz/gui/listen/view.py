"""The Listen view and its frame loop."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QVBoxLayout

from macroviz.gui.listen.controls import Controls
from macroviz.gui.listen.dashboard import Dashboard
from macroviz.gui.listen.menus.commands import Commands
from macroviz.gui.listen.welcome import Welcome
from macroviz.gui.view import View
from macroviz.gui.window import Window
from macroviz.session.base import Session
from macroviz.text import one_line

_FRAME_MS = 40
_UNSEEN_MS = 200  # Out of sight, only messages and the queue need attention.
_FREEZE_AFTER_MS = 500


@dataclass
class _SlowUpdate:
    do: Callable[[Session], None]
    every_s: float
    due: float = 0.0  # On the monotonic clock.


class ListenView(View):
    """Every frame moves the dot and does at most one slower update, so that no frame is long."""

    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window = window
        self._controller = controller = window.controller
        self.dashboard = Dashboard(window)
        self.commands = Commands(window, self.dashboard)
        self.toolbar, self.welcome = Controls(controller, self.commands), Welcome(self.commands)
        self.controls_row.addWidget(self.toolbar)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.welcome)
        column.addWidget(self.dashboard)
        self._updates = [
            _SlowUpdate(self.dashboard.show_timeline, 0.5),
            _SlowUpdate(self.dashboard.show_cloud, 1.0),
            _SlowUpdate(self.dashboard.show_lists, 1.0),
            _SlowUpdate(self._show_controls, 0.5),
            _SlowUpdate(self.toolbar.meter.show_meter, 0.1),
            _SlowUpdate(self.dashboard.show_now, 0.25),
        ]
        self.timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(self.frame)
        self.dashboard.chosen.connect(self.seek)
        self.commands.triggered.connect(self.refresh)
        controller.changed.connect(self._show_session)
        window.rearranged.connect(self._rearrange)
        self.dashboard.tabs.currentChanged.connect(self._follow_timeline)
        self.dashboard.timeline.zoomed.connect(self._follow_timeline)
        self.dashboard.show_settings()
        self._show_session()
        QTimer.singleShot(0, self, self.welcome.buttons["Play the demo"].setFocus)
        # Going through all that was imported, at each full collection, would cost several frames.
        self._freezing = QTimer(self, singleShot=True, interval=_FREEZE_AFTER_MS)
        self._freezing.timeout.connect(gc.freeze)
        self._freezing.start()

    def frame(self) -> None:
        self._controller.poll()
        session = self._controller.session
        if not session or not self._is_seen:
            self._show_status()
            return
        self.dashboard.show_motion(session)
        update, now = min(self._updates, key=lambda update: update.due), time.monotonic()
        if update.due <= now:
            update.due = now + update.every_s
            update.do(session)

    def refresh(self) -> None:
        """Everything at once, in answer to the user."""
        if session := self._controller.session:
            self.dashboard.show_motion(session)
            for update in self._updates:
                update.do(session)

    def seek(self, time_s: float) -> None:
        if session := self._controller.session:
            session.seek(time_s)
            self.refresh()
            self.dashboard.timeline.reveal(session.position_s)

    def showEvent(self, event: object) -> None:
        self._window.offer_focus(self.dashboard if self._controller.session else self.welcome.buttons["Play the demo"])

    def shut_down(self) -> None:
        self._window.rearranged.disconnect(self._rearrange)
        self.timer.stop()
        self._freezing.stop()
        self.commands.view.close_stage()

    @property
    def _is_seen(self) -> bool:
        return self._window.current_view is self and not self._window.isMinimized()

    def _rearrange(self) -> None:
        self.dashboard.arrange()
        self.commands.refresh(in_view=self._window.current_view is self)
        self.timer.start(_FRAME_MS if self._controller.session and self._is_seen else _UNSEEN_MS)
        self.refresh()

    def _follow_timeline(self) -> None:
        if session := self._controller.session:
            self.dashboard.show_lists(session)

    def _show_session(self) -> None:
        session = self._controller.session
        self.welcome.setVisible(not session)
        self.dashboard.setVisible(bool(session))
        if not session:
            self.welcome.show_legend(self._controller.model.legend)
        elif self._is_seen and not self.dashboard.tabs.queue.isVisible():  # It keeps the keyboard after a jump.
            self.dashboard.setFocus()
        self.toolbar.refresh()
        self._rearrange()

    def _show_controls(self, session: Session) -> None:
        self.toolbar.refresh()
        self._show_status()

    def _show_status(self) -> None:
        controller, status = self._controller, self._window.status
        for key, text in controller.statuses().items():
            status.set_status(key, text if self._window.mode == "normal" else "")
        status.show_trouble(controller.sounding.trouble if controller.sounding else "")
        # Qt takes [*] for the place of its "modified" mark, unless it is doubled.
        name = one_line(controller.session.name).replace("[*]", "[*][*]") if controller.session else ""
        self._window.setWindowTitle(f"{name} – macroviz" if name else "macroviz")
