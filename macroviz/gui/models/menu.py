"""The part of the Model menu that chooses a model or makes one."""

from pathlib import Path

from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QAction, QActionGroup, QDesktopServices
from PySide6.QtWidgets import QMenu

from macroviz.files import data_folder
from macroviz.gui.models.results import show_results
from macroviz.gui.models.training import TrainingDialog
from macroviz.gui.theme import menu_text
from macroviz.gui.window import Window


class ModelMenu(QObject):
    """Lists the shipped model, those in the user's folder of models, and one opened from elsewhere."""

    def __init__(self, menu: QMenu, window: Window, open_model: QAction) -> None:
        """The list goes above `open_model`, which is the menu's last entry so far."""
        super().__init__(menu)
        self._menu, self._window, self._controller = menu, window, window.controller
        self._choices = QActionGroup(self)
        self._elsewhere: list[Path] = []  # Opened during this run.
        self._end_of_list = menu.insertSeparator(open_model)
        window.add_action(menu, "Train from a folder…", lambda: TrainingDialog(window, self._controller).show())
        self._results = window.add_action(menu, "Results and axis names…", self._show_results)
        self._folder = window.add_action(menu, "Show the folder of models", self._show_folder)
        menu.aboutToShow.connect(self._list)

    def _list(self) -> None:
        for action in self._choices.actions():
            self._choices.removeAction(action)
            self._menu.removeAction(action)
            action.deleteLater()
        folder, active = data_folder("models"), self._controller.model_path
        active = active and active.absolute()
        own = sorted(folder.glob("[!.]*.npz"), key=lambda path: path.stem.casefold())
        if active and active not in (*own, *self._elsewhere):
            self._elsewhere.append(active)
        names: dict[Path | None, str] = {None: "The shipped model", **{path: path.stem for path in own}}
        names |= {path: f"{path.stem} (in {path.parent.name})" for path in self._elsewhere}
        for path, name in names.items():
            action = QAction(menu_text(name), self._choices, checkable=True, checked=path == active)
            if path != active:  # Choosing it again would start the listening anew.
                action.triggered.connect(lambda _checked=True, path=path: self._controller.use_model(path))
            self._menu.insertAction(self._end_of_list, action)
        self._results.setEnabled(active is not None)
        self._folder.setEnabled(folder.is_dir())

    def _show_results(self) -> None:
        if path := self._controller.model_path:
            show_results(self._window, self._controller, path)

    def _show_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(data_folder("models")))
