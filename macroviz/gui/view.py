"""What the window asks of a view, and the list of them."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QHBoxLayout, QLayout, QWidget

# In the switcher's order. Each is "module:class", imported when first shown and built as `Class(window)`.
VIEWS = {
    "Listen": "macroviz.gui.listen.view:ListenView",
    "Stations": "macroviz.gui.stations.view:StationsView",
    "Library": "macroviz.gui.library.view:LibraryView",
}


class View(QWidget):
    """One page of the window. What it adds to `controls_row` stands in the top row while it is shown."""

    def __init__(self) -> None:
        super().__init__()
        self.controls = QWidget()
        self.controls_row = QHBoxLayout(self.controls)
        self.controls_row.setContentsMargins(0, 0, 0, 0)
        self.controls_row.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)

    def drop(self, names: Sequence[Path | str]) -> bool:
        """Takes dropped paths and addresses, or returns False to have them played."""
        return False

    def shut_down(self) -> None:
        """The window is closing. Returns at once; threads that are not daemons are waited for."""
