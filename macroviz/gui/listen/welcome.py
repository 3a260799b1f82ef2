"""The empty window: what this is, and the ways to start."""

from PySide6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from macroviz.gui import theme, wording
from macroviz.gui.listen.menus.commands import Commands
from macroviz.gui.listen.panels.triangle import Triangle
from macroviz.model.legend import Legend
from macroviz.session.history import History


class Welcome(QWidget):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._triangle, self._genres = Triangle(explains=True), theme.label(muted=True)
        heading = theme.label("See what music is doing")
        heading.setObjectName("heading")
        words = QWidget()
        column = QVBoxLayout(words)
        column.setSpacing(8)
        column.addStretch()
        column.addWidget(heading)
        column.addWidget(theme.label("A dot follows the character of the last three seconds across the triangle."))
        column.addSpacing(6)
        self.buttons = {}
        offers = {
            "Play the demo": commands.demo,
            "Open or drop a file…": commands.open_files,
            "Radio…": commands.radio,
            "Listen to the microphone": commands.default_input,
            "Listen to system audio": commands.system_audio,
        }
        for text, action in offers.items():
            self.buttons[text] = button = QPushButton(text)
            button.setObjectName("primary" if action is commands.demo else "")
            button.clicked.connect(action.trigger)
            column.addWidget(button)
        column.addSpacing(6)
        column.addWidget(self._genres)
        column.addStretch()
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(10)
        row.addWidget(self._triangle, stretch=7)
        row.addWidget(side := theme.panel(words), stretch=3)
        side.setMinimumWidth(370)

    def show_legend(self, legend: Legend) -> None:
        self._triangle.show_history(History(legend), legend.genres)
        self._genres.setText(wording.known_genres(legend))
