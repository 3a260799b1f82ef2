"""The dialog in which markers are named, moved and deleted."""

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialogButtonBox, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from macroviz.gui import theme
from macroviz.gui.forms import Form
from macroviz.outputs.text import clock
from macroviz.session.base import Session
from macroviz.text import one_line

_NAME, _TIME = range(2)


class MarkerDialog(Form):
    """Opens on the marker nearest the position. Nothing changes until Save."""

    def __init__(self, window: QWidget, session: Session) -> None:
        hint = "Type to rename a marker, or change its time to move it." if session.markers else "M drops a marker."
        super().__init__(window, "Markers", hint, "Save")
        self._session = session
        self._before = {marker.time: marker.text or "Marker" for marker in session.markers}
        self.table = QTableWidget(len(self._before), 2)
        self.table.setAccessibleName("Markers")
        self.table.setHorizontalHeaderLabels(["Name", "Time"])
        self.table.horizontalHeader().setSectionResizeMode(_NAME, QHeaderView.ResizeMode.Stretch)
        self.table.verticalHeader().hide()
        self.table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.table.setTabKeyNavigation(False)
        for row, (time_s, name) in enumerate(self._before.items()):
            self.table.setItem(row, _NAME, QTableWidgetItem(name))
            self.table.setItem(row, _TIME, QTableWidgetItem(f"{clock(time_s)}.{round(time_s * 10) % 10}"))
        distances = [abs(time_s - session.position_s) for time_s in self._before]
        if distances:
            self.table.setCurrentCell(distances.index(min(distances)), _NAME)
        self.problem = theme.label()
        self.rows.addRow(self.table)
        self.rows.addRow(self.problem)
        self.delete = self.buttons.addButton("Delete", QDialogButtonBox.ButtonRole.ActionRole)
        self.delete.clicked.connect(self._delete_selected)
        QShortcut(QKeySequence.StandardKey.Delete, self.table, self._delete_selected)
        self.table.setFocus()

    def accept(self) -> None:
        self.table.setCurrentCell(-1, -1)  # Ends an edit that is under way.
        after: dict[float, str] = {}
        for row in range(self.table.rowCount()):
            name, written = (self._text(row, column) for column in (_NAME, _TIME))
            time_s = _seconds(written)
            if time_s is None or (time_s not in self._before and time_s > self._session.length_s):
                self.problem.setText(f"“{written}” is not a time from 0:00 to {clock(self._session.length_s)}.")
                return
            if time_s in after:
                self.problem.setText(f"Two markers are at {written}.")
                return
            after[time_s] = name or "Marker"
        times = self._before.keys() | after.keys()
        self._session.edit_markers({at: after.get(at) for at in times if after.get(at) != self._before.get(at)})
        super().accept()

    def _text(self, row: int, column: int) -> str:
        item = self.table.item(row, column)
        return one_line(item.text()).strip() if item else ""

    def _delete_selected(self) -> None:
        for row in sorted({index.row() for index in self.table.selectedIndexes()}, reverse=True):
            self.table.removeRow(row)


def _seconds(written: str) -> float | None:
    """From `83.5`, `1:23.5` or `0:01:23.5`."""
    try:
        parts = [float(part) for part in written.replace(",", ".").split(":")]
    except ValueError:
        return None
    total = sum(part * 60**place for place, part in enumerate(reversed(parts)))
    return round(total, 1) if all(part >= 0 for part in parts) else None
