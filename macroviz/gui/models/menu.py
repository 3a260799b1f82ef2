"""The part of the Model menu that chooses a model or makes one."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QAction, QActionGroup, QDesktopServices
from PySide6.QtWidgets import QMenu

from macroviz.errors import ModelError
from macroviz.files import data_folder
from macroviz.gui.models.results import show_results
from macroviz.gui.models.training import TrainingDialog
from macroviz.gui.theme import menu_text
from macroviz.gui.window import Window
from macroviz.model.file import load_model


class ModelMenu(QObject):
    """Lists the shipped model, those in the user's folder of models, and one opened from elsewhere."""

    def __init__(self, menu: QMenu, window: Window, open_model: QAction) -> None:
        """The list goes above `open_model`, which is the menu's last entry so far."""
        super().__init__(menu)
        self._menu, self._window, self._controller = menu, window, window.controller
        self._choices = QActionGroup(self)
        self._elsewhere: list[Path] = []  # Opened during this run.
        self._active: Path | None = None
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
        folder, chosen = data_folder("models"), Path(self._controller.settings.model)
        own = sorted(folder.glob("[!.]*.npz"), key=lambda path: path.stem.casefold())
        if chosen.name and chosen not in (*own, *self._elsewhere):
            self._elsewhere.append(chosen)
        paths = [*own, *(path for path in self._elsewhere if path.is_file())]
        is_shipped = self._controller.model.legend.model_hash == load_model().legend.model_hash
        self._active = next(filter(self._is_in_use, sorted(paths, key=lambda path: path != chosen)), None)
        self._add("The shipped model", None, ticked=is_shipped and not self._active)
        for path in paths:
            name = path.stem if path in own else f"{path.stem} (in {path.parent.name})"
            self._add(name, path, ticked=path == self._active)
        if not (is_shipped or self._active):  # It was named on the command line, or its file has changed since.
            self._add(f"Model {self._controller.model.legend.model_hash}", None, ticked=True).setEnabled(False)
        self._results.setEnabled(self._active is not None)
        self._folder.setEnabled(folder.is_dir())

    def _is_in_use(self, path: Path) -> bool:
        if self._controller.model is not load_model():
            with suppress(ModelError):
                return load_model(path).legend.model_hash == self._controller.model.legend.model_hash
        return False

    def _add(self, name: str, path: Path | None, *, ticked: bool) -> QAction:
        action = QAction(menu_text(name), self._choices, checkable=True, checked=ticked)
        if not ticked:  # Choosing it again would start the listening anew.
            action.triggered.connect(partial(self._use, path))
        self._menu.insertAction(self._end_of_list, action)
        return action

    def _use(self, path: Path | None, _checked: bool = True) -> None:
        self._controller.use_model(path)

    def _show_results(self) -> None:
        if self._active:
            show_results(self._window, self._controller, self._active)

    def _show_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(data_folder("models")))
