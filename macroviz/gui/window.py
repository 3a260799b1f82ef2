"""The main window: a top row with the view switcher, a stack of views, and a status line."""

import gc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

from PySide6.QtCore import QByteArray, QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import (
    QDialog,
    QHBoxLayout,
    QMainWindow,
    QMenu,
    QSizePolicy,
    QStackedWidget,
    QTabBar,
    QVBoxLayout,
    QWidget,
)

from macroviz.audio.sources import is_url
from macroviz.gui import explanations, theme
from macroviz.gui.application import application
from macroviz.gui.colors import top_row_style, view_style
from macroviz.gui.controller import Controller
from macroviz.gui.scaling import scale_of
from macroviz.gui.status_line import StatusLine
from macroviz.gui.view import VIEWS, View

Mode = Literal["normal", "compact"]

_MENUS = ("&File", "&Listen", "&Play", "&Tracks", "&View", "&Model", "H&istory", "&Help")
_SIZES = {"normal": (1280, 800), "compact": (320, 380)}
_SMALLEST = {"normal": (800, 500), "compact": (230, 260)}
_MARGINS = {"normal": (12, 4, 12, 4), "compact": (4, 4, 4, 4)}
_TOP_ROW_PX = 32


class Window(QMainWindow):
    """Knows its views only by the names in VIEWS. They use its `controller`, `status`, `menus` and `add_action`."""

    rearranged = Signal()  # The view, the mode or the theme has changed, or the window was minimised or restored.

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller = controller
        self._apply_theme()
        application().styleHints().colorSchemeChanged.connect(self._apply_theme)
        self.mode: Mode = "normal"
        self.views: dict[str, View] = {}  # Those that have been built.
        self.status = StatusLine()
        self.menus = {title.replace("&", ""): self.menuBar().addMenu(title) for title in _MENUS}
        self.switcher = QTabBar(drawBase=False, usesScrollButtons=False)
        self.switcher.setObjectName("switcher")
        self.switcher.setAccessibleName("View")
        self._lay_out()
        self.setAcceptDrops(True)
        controller.asked.connect(self.status.dismiss)
        controller.hinted.connect(self.status.show_hint)
        controller.succeeded.connect(self.status.show_success)
        controller.failed.connect(self.status.show_error)
        self._list_views()
        self._enter("normal")
        self.show_view(next(iter(VIEWS)))
        self._add_own_actions()

    def view(self, name: str) -> View:
        """Builds it if need be, without showing it."""
        if name not in self.views:
            self.views[name] = view = resolve_name(VIEWS[name])(self)
            self._controls.addWidget(view.controls)  # First, so that Tab goes from the top down.
            self._pages.addWidget(view)
        return self.views[name]

    @property
    def current_view(self) -> QWidget | None:
        return self._pages.currentWidget()

    def show_view(self, name: str) -> None:
        view = self.view(name)
        self._pages.setCurrentWidget(view)
        self._controls.setCurrentWidget(view.controls)
        self.switcher.setCurrentIndex(list(VIEWS).index(name))
        self.rearranged.emit()

    def offer_focus(self, widget: QWidget) -> None:
        """For a view that is being shown. The switcher keeps the keyboard, or its arrow keys would work only once."""
        QTimer.singleShot(0, widget, lambda: None if self.switcher.hasFocus() else widget.setFocus())

    def add_action(self, menu: QMenu, text: str, do: Callable[[], Any], *keys: str, on: bool | None = None) -> QAction:
        """With `on`, it is a tick box. It also belongs to the window, so that its keys work with no menu bar."""
        action = QAction(text, self, checkable=on is not None, checked=bool(on))
        action.setShortcuts([QKeySequence(key) for key in keys])
        action.triggered.connect(lambda: do())
        menu.addAction(action)
        self.addAction(action)
        return action

    def set_mode(self, mode: Mode) -> None:
        if mode != self.mode:
            self._remember_geometry()
            self._enter(mode)
            self.setVisible(True)
            self.activateWindow()
            self.rearranged.emit()

    def set_appearance(self, appearance: str) -> None:
        """One of `theme.APPEARANCES`."""
        self.controller.settings.appearance = appearance
        self._apply_theme()

    def _apply_theme(self) -> None:
        theme.apply(application(), self.controller.settings.appearance)
        self.rearranged.emit()

    def _lay_out(self) -> None:
        self.top_row, self._controls, self._pages = QWidget(), QStackedWidget(), QStackedWidget()
        self.top_row.setFixedHeight(_TOP_ROW_PX)
        for stack in self._controls, self._pages:  # Or the largest view would set the window's smallest size.
            stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        row = QHBoxLayout(self.top_row)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(12)
        row.addWidget(self.switcher)
        row.addWidget(self._controls, stretch=1)
        self.setCentralWidget(page := QWidget())
        self._column = QVBoxLayout(page)
        self._column.setSpacing(6)
        for widget, stretch in (self.top_row, 0), (self._pages, 1), (self.status, 0):
            self._column.addWidget(widget, stretch)

    def _list_views(self) -> None:
        for name in VIEWS:
            self.switcher.addTab(name)
        self.switcher.currentChanged.connect(lambda index: self.show_view(self.switcher.tabText(index)))
        self.switcher.setVisible(len(VIEWS) > 1)
        if len(VIEWS) > 1:
            for number, name in enumerate(VIEWS, 1):
                self.add_action(self.menus["View"], name, partial(self.show_view, name), f"Ctrl+{number}")
            self.menus["View"].addSeparator()

    def _add_own_actions(self) -> None:
        self.menus["File"].addSeparator()
        self.add_action(self.menus["File"], "Quit", self.close, "Ctrl+Q")
        self.menus["View"].addSeparator()
        themes, group = self.menus["View"].addMenu("Theme"), QActionGroup(self)
        for name, text in zip(theme.APPEARANCES, ("As the system's", "Light", "Dark"), strict=True):
            is_chosen = name == self.controller.settings.appearance
            group.addAction(self.add_action(themes, text, partial(self.set_appearance, name), on=is_chosen))
        add = partial(self.add_action, self.menus["Help"])
        add("What the triangle shows", partial(explanations.show_model, self, self.controller))
        add("Keyboard shortcuts", partial(explanations.show_shortcuts, self), "?")
        add("Error log", partial(explanations.show_log, self))
        add("About, and the demo's credits", partial(explanations.show_about, self))

    def _enter(self, mode: Mode) -> None:
        self.mode = mode
        for widget in self.top_row, self.menuBar():
            widget.setVisible(mode == "normal")
        self._column.setContentsMargins(*_MARGINS[mode])
        self.setMinimumSize(*_SMALLEST[mode])
        self.setWindowFlag(Qt.WindowType.WindowStaysOnTopHint, mode == "compact")
        self.setWindowState(Qt.WindowState.WindowNoState)
        saved = QByteArray.fromHex(self.controller.settings.geometry.get(mode, "").encode())
        if not self.restoreGeometry(saved):
            room = self.screen().availableSize()
            self.resize(min(_SIZES[mode][0], room.width()), min(_SIZES[mode][1], room.height()))
        if mode != "normal":
            self.status.show_hint("Esc goes back")

    def _remember_geometry(self) -> None:
        self.controller.settings.geometry[self.mode] = bytes(self.saveGeometry().data()).hex()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        scale = scale_of(self)
        if round(_TOP_ROW_PX * scale) != self.top_row.maximumHeight():
            self.top_row.setFixedHeight(round(_TOP_ROW_PX * scale))
            self.status.set_scale(scale)
            self._pages.setStyleSheet(view_style(scale))
            for widget in self.top_row, self.menuBar():
                widget.setStyleSheet(top_row_style(scale))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.WindowStateChange:
            self.rearranged.emit()
        super().changeEvent(event)

    def mouseDoubleClickEvent(self, event: object) -> None:
        self.set_mode("normal")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        is_our_own = event.source() is not None  # A track on its way to another program must not start to play.
        if not is_our_own and (event.mimeData().hasUrls() or is_url(event.mimeData().text())):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        data, view = event.mimeData(), self.current_view
        names = [Path(url.toLocalFile()) if url.isLocalFile() else url.toString() for url in data.urls()]
        names = names or [data.text().strip()]
        if len(names) == 1 and isinstance(names[0], Path) and names[0].suffix == ".npz":
            self.controller.use_model(names[0])
        elif not (isinstance(view, View) and view.drop(names)):
            self.controller.open_named(names)
        event.acceptProposedAction()

    def closeEvent(self, event: QCloseEvent) -> None:
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        for view in self.views.values():
            view.shut_down()
        self._remember_geometry()
        self.controller.close()
        gc.unfreeze()  # What a view froze could not be collected at exit, which soxr reports as a leak.
