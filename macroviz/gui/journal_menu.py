"""The History menu, and the dialog that lists every journal."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialogButtonBox, QListWidget, QMenu, QMessageBox, QWidget

from macroviz.gui import theme
from macroviz.gui.deck import Deck
from macroviz.gui.dialogs import Form
from macroviz.gui.settings import data_folder
from macroviz.session.journals import megabytes, saved_journals

_IN_MENU = 12


def _space_used(journals: dict[Path, int]) -> str:
    return f"{len(journals)} saved, using {megabytes(sum(journals.values()))}" if journals else "No journals yet"


def _entry(path: Path, size: int) -> str:
    return f"{path.stem}  ·  {megabytes(size)}"


class JournalMenu(QMenu):
    def __init__(self, window: QWidget, deck: Deck) -> None:
        super().__init__("H&istory", window)
        self._window, self._deck = window, deck
        self.aboutToShow.connect(self._fill)
        self._fill()  # macOS hides a menu that is empty.

    def _fill(self) -> None:
        self.clear()
        journals = saved_journals()
        self.addAction(_space_used(journals)).setEnabled(False)
        for path, size in list(journals.items())[:_IN_MENU]:
            self.addAction(theme.menu_text(_entry(path, size)), partial(self._deck.open, [path]))
        self.addSeparator()
        self.addAction("Open or delete journals…", lambda: JournalDialog(self._window, self._deck).open())
        keep = self.addAction("Keep a journal of live listening")
        keep.setCheckable(True)
        keep.setChecked(self._deck.settings.journalling)
        keep.toggled.connect(self._deck.set_journalling)


class JournalDialog(Form):
    def __init__(self, window: QWidget, deck: Deck) -> None:
        super().__init__(window, "Journals", f"Readings and events, never audio, in {data_folder('journals')}", "Open")
        self._deck = deck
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
        self.accepted.connect(lambda: deck.open(self._selected()[:1]))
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
        being_written = self._deck.keeper and self._deck.keeper.path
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
                self._deck.failed.emit(f"{path}: cannot be deleted: {error.strerror}")
        self._fill()
