"""A list whose rows are moments to go to. The lists of tracks and of changes are built on it."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from macroviz.gui import theme

Item = TypeVar("Item")
Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


def text_px(widget: QWidget) -> float:
    """Larger in the wide side column of a large screen."""
    return min(max(widget.width() / 29, 12), 28)


def draw_dot(painter: QPainter, line: QRectF, color: QColor, pixels: float, *, filled: bool = True) -> None:
    """The dot with which a row begins."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(color)
    painter.setBrush(color if filled else Qt.BrushStyle.NoBrush)
    painter.drawEllipse(QPointF(line.x() + 0.9 * pixels, line.center().y()), 0.36 * pixels, 0.36 * pixels)


class MomentList(QListView, Generic[Item]):
    """`items` are in order of time. A row's words are made only when it is drawn or read out."""

    chosen = Signal(float)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.items: Sequence[Item] = ()
        self.empty_words = ""
        self.has_second_line = False
        self._is_newest_first = False
        self._followed = -1
        self._rows = _Rows(self)
        self.setModel(self._rows)
        self.setItemDelegate(_Painter(self))
        self.setUniformItemSizes(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName(name)
        for signal in self.clicked, self.activated:
            signal.connect(lambda index: self.chosen.emit(self.time_of(self.item_at(index))))

    def time_of(self, item: Item) -> float:
        raise NotImplementedError

    def words_of(self, item: Item) -> list[str]:
        """For the tooltip and for screen readers."""
        raise NotImplementedError

    def draw_item(self, painter: QPainter, line: QRectF, item: Item, pixels: float) -> None:
        """`line` is the row's first line."""
        raise NotImplementedError

    def item_at(self, index: Index) -> Item:
        return self.items[-1 - index.row() if self._is_newest_first else index.row()]

    def show_items(self, items: Sequence[Item], *, newest_first: bool, two_lines: bool) -> None:
        """Rows come and go at the newest end, so that the scrolling and the chosen row stay as they are."""
        before, added = len(self.items), len(items) - len(self.items)
        if (newest_first, two_lines) != (self._is_newest_first, self.has_second_line):
            self._rows.beginResetModel()
            self.items, self._is_newest_first, self.has_second_line = items, newest_first, two_lines
            self._followed = -1
            self._rows.endResetModel()
        elif added:
            first = 0 if newest_first else min(before, len(items))
            (self._rows.beginInsertRows if added > 0 else self._rows.beginRemoveRows)(
                _ROOT, first, first + abs(added) - 1
            )
            self.items, self._followed = items, self._followed if added > 0 else -1
            (self._rows.endInsertRows if added > 0 else self._rows.endRemoveRows)()
        elif items == self.items:
            return
        self.items = items
        self.viewport().update()

    def follow(self, place: int) -> None:
        """Highlights `items[place]`, or none for -1. The user's own choice stands until the place changes."""
        if place != self._followed:
            self._followed = place
            row = len(self.items) - 1 - place if self._is_newest_first else place
            self.setCurrentIndex(self._rows.index(row))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.items:
            with QPainter(self.viewport()) as painter:
                theme.draw_empty(painter, QRectF(self.viewport().rect()), self.empty_words, text_px(self))


class _Rows(QAbstractListModel):
    def __init__(self, view: MomentList) -> None:
        super().__init__(view)
        self._view = view

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._view.items)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        words = self._view.words_of(self._view.item_at(index))
        return theme.tooltip(*words) if role == Qt.ItemDataRole.ToolTipRole else "  ".join(filter(None, words))


class _Painter(QStyledItemDelegate):
    def __init__(self, view: MomentList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(1, round(text_px(self._view) * (3.1 if self._view.has_second_line else 2.2)))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, box, pixels = self._view, QRectF(option.rect), text_px(self._view)
        if option.state & QStyle.StateFlag.State_HasFocus:
            theme.draw_panel(painter, option.rect, theme.SELECTION)
        elif option.state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_MouseOver):
            theme.draw_panel(painter, option.rect, theme.RAISED)
        top = box.y() + (0.2 if view.has_second_line else 0.35) * pixels
        view.draw_item(
            painter, QRectF(box.x(), top, box.width() - 0.5 * pixels, 1.5 * pixels), view.item_at(index), pixels
        )
