"""Dialogs to build on. None of them stops the window from drawing while it waits for the answer."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from macroviz.gui import theme
from macroviz.gui.controller import Controller
from macroviz.gui.icons import icon

_DIALOG_ARROWS = {"backButton": "back", "forwardButton": "forward", "toParentButton": "up"}


class Form(QDialog):
    """A sentence, rows of fields, and buttons to confirm or cancel."""

    def __init__(self, window: QWidget, heading: str, sentence: str, confirm: str) -> None:
        super().__init__(window)
        self.setWindowTitle(heading)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(520)
        self.rows, self.buttons = QFormLayout(), QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.confirm = self.buttons.addButton(confirm, QDialogButtonBox.ButtonRole.AcceptRole)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        column = QVBoxLayout(self)
        column.setSpacing(12)
        column.addWidget(theme.label(sentence, muted=True))
        column.addLayout(self.rows, stretch=1)
        column.addWidget(self.buttons)
        self.confirm.setDefault(True)

    def showEvent(self, event: QShowEvent) -> None:
        """The buttons were made before the fields, so Qt would start on Cancel."""
        super().showEvent(event)
        if field := self.findChild(QCheckBox) or self.findChild(QLineEdit):
            field.setFocus()


def pick(
    window: QWidget,
    heading: str,
    start: Path,
    mode: QFileDialog.FileMode,
    then: Callable[[list[Path]], Any],
    *kinds: str,
) -> None:
    """With the mode AnyFile, `start` is the name offered for saving."""
    dialog = QFileDialog(window, heading, str(start), ";;".join(kinds))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setFileMode(mode)
    if mode == QFileDialog.FileMode.AnyFile:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(start.suffix)
    dialog.accepted.connect(lambda: then([Path(name) for name in dialog.selectedFiles()]))
    dialog.open()
    for button in dialog.findChildren(QToolButton):  # Qt's own dialog, unlike the system's, has black arrows.
        if name := _DIALOG_ARROWS.get(button.objectName()):
            button.setIcon(icon(name))


def last_folder(controller: Controller) -> Path:
    recent = controller.settings.recent_files
    return Path(recent[0]).parent if recent else Path.home()
