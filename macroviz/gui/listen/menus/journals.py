"""The History menu, and the dialog that lists every journal."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialogButtonBox, QListWidget, QMenu, QMessageBox, QWidget

from macroviz.files import data_folder
from macroviz.gui import theme
from macroviz.gui.controller import Controller
from macroviz.gui.forms import Form
from macroviz.session.journals import megabytes, saved_journals

_IN_MENU = 12


def _space_used(journals: dict[Path, int]) -> str:
    return f"{len(journals)} saved, using {megabytes(sum(journals.values()))}" if journals else "No journals yet"


def _entry(path: Path, size: int) -> str:
    return f"{path.stem}  ·  {megabytes(size)}"


class JournalMenu:
    def __init__(self, menu: QMenu, window: QWidget, controller: Controller) -> None:
        self._menu, self._window, self._controller = menu, window, controller
        menu.aboutToShow.connect(self._fill)
        self._fill()  # macOS hides a menu that is empty.

    def _fill(self) -> None:
        menu = self._menu
        menu.clear()
        journals = saved_journals()
        menu.addAction(_space_used(journals)).setEnabled(False)
        for path, size in list(journals.items())[:_IN_MENU]:
            menu.addAction(theme.menu_text(_entry(path, size)), partial(self._controller.open, [path]))
        menu.addSeparator()
        menu.addAction("Open or delete journals…", lambda: JournalDialog(self._window, self._controller).open())
        keep = menu.addAction("Keep a journal of live listening")
        keep.setCheckable(True)
        keep.setChecked(self._controller.settings.journalling)
        keep.toggled.connect(self._controller.set_journalling)


class JournalDialog(Form):
    def __init__(self, window: QWidget, controller: Controller) -> None:
        super().__init__(window, "Journals", f"Readings and events, never audio, in {data_folder('journals')}", "Open")
        self._controller = controller
        self._paths: list[Path] = []
        self.list = QListWidget()
        self.list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.status = theme.label(muted=True)
        self.rows.addRow(self.list)
        self.rows.addRow(self.status)
        self.delete = self.buttons.addButton("Delete…", QDialogButtonBox.ButtonRole.ActionRole)
        self.delete.clicked.connect(self._ask_to_delete)
        self.list.itemActivated.connect(self.accept)
        self.list.itemSelectionChanged.connect(self._enable)
        self.accepted.connect(lambda: controller.open(self._selected()[:1]))
        self._fill()

    def _fill(self) -> None:
        journals = saved_journals()
        self.list.clear()
        self._paths = list(journals)
        self.list.addItems([_entry(path, size) for path, size in journals.items()])
        self.status.setText(_space_used(journals))
        self._enable()

    def _selected(self) -> list[Path]:
        return [self._paths[index.row()] for index in self.list.selectedIndexes()]

    def _enable(self) -> None:
        being_written = self._controller.outputs.journal_path
        self.confirm.setEnabled(len(self._selected()) == 1)
        self.delete.setEnabled(bool(self._selected()) and being_written not in self._selected())

    def _ask_to_delete(self) -> None:
        paths, choice = self._selected(), QMessageBox.StandardButton
        named = paths[0].stem if len(paths) == 1 else f"{len(paths)} journals"
        question = QMessageBox(
            QMessageBox.Icon.Warning, "Delete", f"Delete {named} for good?", choice.Yes | choice.Cancel, self
        )
        question.setTextFormat(Qt.TextFormat.PlainText)
        question.setDefaultButton(choice.Cancel)
        question.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        question.button(choice.Yes).clicked.connect(partial(self._delete, paths))
        question.open()

    def _delete(self, paths: list[Path]) -> None:
        for path in paths:
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                self._controller.failed.emit(f"{path}: cannot be deleted: {error.strerror}")
        self._fill()
