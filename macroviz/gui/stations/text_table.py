"""A list of rows of plain text, which says what is going on while it is empty."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView

from macroviz.gui import theme
from macroviz.gui.scaling import draw_message, scale_of, scaled_px

_ROW_PX = 30
_NARROWEST_MAIN_PX = 190

Index = QModelIndex | QPersistentModelIndex


@dataclass(frozen=True)
class Column:
    """One with no `width_px` takes the room that is left, and is the only one that is not muted."""

    heading: str
    width_px: int = 0
    is_number: bool = False


@dataclass(frozen=True)
class Line:
    cells: Sequence[str]
    is_muted: bool = False


class _Lines(QAbstractTableModel):
    def __init__(self, columns: Sequence[Column]) -> None:
        super().__init__()
        self.columns = columns
        self.count = 0
        self.line_at: Callable[[int], Line] = lambda _: Line(())

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return self.count

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        is_heading = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.columns[section].heading if is_heading else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        column = self.columns[index.column()]
        match role:
            case Qt.ItemDataRole.DisplayRole:
                return self.line_at(index.row()).cells[index.column()]
            case Qt.ItemDataRole.ToolTipRole:
                return theme.tooltip(*self.line_at(index.row()).cells)
            case Qt.ItemDataRole.ForegroundRole:
                return QColor(theme.MUTED if column.width_px or self.line_at(index.row()).is_muted else theme.TEXT)
            case Qt.ItemDataRole.TextAlignmentRole:
                return theme.RIGHT if column.is_number else theme.LEFT
        return None


class TextTable(QTableView):
    """Only the lines in sight are ever asked for, so a month of them costs nothing."""

    def __init__(self, name: str, columns: Sequence[Column]) -> None:
        super().__init__()
        self.message = ""
        self._lines = _Lines(columns)
        self.setModel(self._lines)
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.horizontalHeader().hide()
        self._widths_px = [column.width_px for column in columns]
        self.horizontalHeader().setSectionResizeMode(self._widths_px.index(0), QHeaderView.ResizeMode.Stretch)

    @property
    def lines(self) -> list[Sequence[str]]:
        return [self._lines.line_at(row).cells for row in range(self._lines.count)]

    def show_lines(self, count: int, line_at: Callable[[int], Line], message: str = "") -> None:
        """The choice and the scrolling stay. `message` shows if there is no line."""
        lines = self._lines
        if count < lines.count:
            lines.beginRemoveRows(QModelIndex(), count, lines.count - 1)
            lines.count = count
            lines.endRemoveRows()
        lines.line_at = line_at
        if count > lines.count:
            lines.beginInsertRows(QModelIndex(), lines.count, count - 1)
            lines.count = count
            lines.endInsertRows()
        self.message = "" if count else message
        self.setAccessibleDescription(self.message)
        self.viewport().update()

    def show_message(self, message: str) -> None:
        self.show_lines(0, self._lines.line_at, message)

    def set_width(self, place: int, width_px: int) -> None:
        self._widths_px[place] = width_px
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()
        super().resizeEvent(event)

    def _fit(self) -> None:
        """In a narrow window the last columns give way to the main one. The tooltip still has them."""
        self.verticalHeader().setDefaultSectionSize(scaled_px(self, _ROW_PX))
        room_px = self.width() / scale_of(self) - _NARROWEST_MAIN_PX
        for place, width_px in enumerate(self._widths_px):
            if width_px:
                room_px -= width_px
                self.setColumnHidden(place, room_px < 0)
                self.setColumnWidth(place, scaled_px(self, width_px))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.message:
            draw_message(self.viewport(), self.message)
