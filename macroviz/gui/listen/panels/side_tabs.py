"""The tabs beside the triangle: tracks, changes, what fits next, the summary and the queue."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QScrollArea, QTabWidget, QVBoxLayout, QWidget

from macroviz.gui import theme
from macroviz.gui.listen.panels.changes import ChangeList
from macroviz.gui.listen.panels.moment_list import text_px
from macroviz.gui.listen.panels.summary import Summary
from macroviz.gui.listen.panels.tracks import TrackList
from macroviz.gui.window import Window

_SMALLEST_PX = 10


class _Later(QWidget):
    """Builds its content when it is first shown, as the library takes a while to import."""

    def __init__(self, build: Callable[[], QWidget]) -> None:
        super().__init__()
        self._build = build
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self.content: QWidget | None = None

    def showEvent(self, event: object) -> None:
        if self.content is None:
            self.content = self._build()
            self._column.addWidget(self.content)
            self.content.show()


class SideTabs(QTabWidget):
    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window = window
        self._pixels = 0
        self.tracks, self.changes, self.summary = TrackList(), ChangeList(), Summary()
        self.fits_next, self.queue = _Later(self._new_fits_next), _Later(self._new_queue)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setAccessibleName("Summary")
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setWidget(self.summary)
        pages: tuple[QWidget, ...] = self.tracks, self.changes, self.fits_next, scroll, self.queue
        for page, name in zip(pages, ("Tracks", "Changes", "Fits next", "Summary", "Queue"), strict=True):
            self.addTab(page, name.upper())
        self.tabBar().setAccessibleName("Lists")
        self.setUsesScrollButtons(False)
        self._show_queue_tab()
        window.controller.changed.connect(self._show_queue_tab)

    def show_next(self) -> None:
        shown = [index for index in range(self.count()) if self.isTabVisible(index)]
        self.setCurrentIndex(shown[(shown.index(self.currentIndex()) + 1) % len(shown)])
        page = self.currentWidget()
        (page.content if isinstance(page, _Later) and page.content else page).setFocus()

    def resizeEvent(self, event: object) -> None:
        super().resizeEvent(event)  # type: ignore[arg-type]
        self._size_tabs()

    def _show_queue_tab(self) -> None:
        self.setTabVisible(self.indexOf(self.queue), len(self._window.controller.queue) > 1)
        self._size_tabs()

    def _size_tabs(self) -> None:
        """Nearly as large as the rows under them, if they then fit."""
        names = [self.tabText(index) for index in range(self.count()) if self.isTabVisible(index)]
        pixels = round(0.88 * text_px(self))
        while (
            pixels > _SMALLEST_PX and sum(theme.text_width(name, pixels) + pixels + 2 for name in names) > self.width()
        ):
            pixels -= 1
        if pixels != self._pixels:
            self._pixels = pixels
            self.tabBar().setStyleSheet(f"* {{ font-size: {pixels}px }} ::tab {{ margin: 0 {pixels // 2}px 4px }}")

    def _new_fits_next(self) -> QWidget:
        from macroviz.gui.library.fits_next import FitsNext

        return FitsNext(self._window)

    def _new_queue(self) -> QWidget:
        from macroviz.gui.library.queue import QueueList

        return QueueList(self._window.controller)
