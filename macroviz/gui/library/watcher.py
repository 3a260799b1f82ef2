"""The window's copy of the library, kept up to date in the background."""

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from macroviz.gui.window import Window
from macroviz.library.catalogue import Catalogue

_LOOK_MS = 1500
_MORE_MS_PER_TRACK = 0.04  # Showing a large library anew takes longer, so it is done less often.


class Watcher(QObject):
    """Reads nothing until a widget that shows the library is seen. It notices what commands store meanwhile too."""

    changed = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.catalogue = Catalogue()
        self.is_loaded = False
        self.trouble = ""
        self._controller = window.controller
        self._widgets: list[QWidget] = []
        self._is_reading = self._is_stale = False
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._look)

    @classmethod
    def of(cls, window: Window, widget: QWidget) -> "Watcher":
        """The window's one watcher, which from now on looks for changes whenever `widget` is visible."""
        watcher = window.findChild(cls) or cls(window)
        watcher._widgets.append(widget)
        return watcher

    def refresh(self) -> None:
        self._timer.start(_LOOK_MS + round(_MORE_MS_PER_TRACK * len(self.catalogue)))
        if self._is_reading:
            self._is_stale = True
        else:
            self._is_reading, self._is_stale = True, False
            self._controller.tasks.run(self.catalogue.refreshed, self._read, self._could_not_read)

    def _look(self) -> None:
        if not any(widget.isVisible() for widget in self._widgets):
            self._timer.stop()
        elif not self._is_reading:
            self.refresh()

    def _read(self, catalogue: Catalogue) -> None:
        is_news = catalogue is not self.catalogue or not self.is_loaded or bool(self.trouble)
        self.catalogue, self.is_loaded, self.trouble, self._is_reading = catalogue, True, "", False
        if is_news:
            self.changed.emit()
        if self._is_stale:
            self.refresh()

    def _could_not_read(self, reason: str) -> None:
        self._is_reading = False
        if reason != self.trouble:
            self.trouble = reason
            self._controller.failed.emit(reason)
            self.changed.emit()
