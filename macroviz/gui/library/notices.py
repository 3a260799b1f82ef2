"""What the Library view says above its table, and in place of it while the library is empty."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QPushButton, QVBoxLayout, QWidget

from macroviz.gui import theme

_INVITATION = (
    "Add your music, and each track becomes a dot on the triangle, with its style, tempo, key and energy. "
    "Then see what sounds alike, what mixes next, and in which order a set flows.\n\n"
    "You can also drop folders and playlists here. Your files are only ever read."
)


class Banner(QWidget):
    """A sentence, perhaps with progress, and the one thing to do about it."""

    def __init__(self) -> None:
        super().__init__()
        self.words, self.button = theme.label(muted=True), QPushButton()
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedSize(140, 6)
        self._bar.setAccessibleName("Progress")
        self._do: Callable[[], object] = lambda: None
        self.words.setFont(theme.font(13))
        self.button.setObjectName("small")
        self.button.clicked.connect(lambda: self._do())
        row = QHBoxLayout(self)
        row.setContentsMargins(6, 0, 0, 0)
        for widget in self.words, self._bar, self.button:
            row.addWidget(widget, stretch=int(widget is self.words))
        self.hide()

    def offer(self, words: str, action: str, do: Callable[[], object], progress: tuple[int, int] | None = None) -> None:
        self._do = do
        self.words.setText(words)
        self.button.setText(action)
        self._bar.setVisible(progress is not None)
        if progress:
            self._bar.setMaximum(max(progress[1], 1))
            self._bar.setValue(progress[0])
        self.show()


class Invitation(QWidget):
    def __init__(self, *actions: QAction) -> None:
        super().__init__()
        heading, words = theme.label("Your whole collection, at a glance"), theme.label(_INVITATION, muted=True)
        heading.setObjectName("heading")
        self.buttons = [QPushButton(action.text()) for action in actions]
        self.buttons[0].setObjectName("primary")
        column = QVBoxLayout(self)
        column.setContentsMargins(40, 0, 40, 0)
        column.setSpacing(12)
        column.addStretch()
        for label in heading, words:
            label.setAlignment(Qt.AlignmentFlag.AlignHCenter)
            column.addWidget(label)
        for button, action in zip(self.buttons, actions, strict=True):
            button.clicked.connect(action.trigger)
            column.addWidget(button, alignment=Qt.AlignmentFlag.AlignHCenter)
        column.addStretch()
