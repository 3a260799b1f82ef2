"""A plain list of tracks with a note beside each: the matches, the set and the queue are all one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QMimeData,
    QModelIndex,
    QPersistentModelIndex,
    QPointF,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QCursor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from macroviz.gui import theme
from macroviz.gui.library.dragging import DragOut, track_data
from macroviz.gui.scaling import draw_message, magnified, scaled_px

Index = QModelIndex | QPersistentModelIndex

_ROW_PX = 28
_SIGN_PX = 26
_NOTE_SHARE = 0.52  # Of a line, at most.


@dataclass(frozen=True)
class Entry:
    """`sign` stands before the name. Without one there is a play sign, if the list can play."""

    name: str
    note: str = ""
    path: str = ""
    track_id: int = 0
    details: tuple[str, ...] = ()
    sign: str = ""
    is_warning: bool = False


def draw_play_sign(painter: QPainter, centre: QPointF, color: QColor) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(color)
    painter.drawPolygon(QPolygonF([centre + QPointF(x, y) for x, y in ((-4, -5), (5, 0), (-4, 5))]))


class _Entries(QAbstractListModel):
    def __init__(self) -> None:
        super().__init__()
        self.count = 0
        self.entry: Callable[[int], Entry] = lambda line: Entry("")

    def rowCount(self, parent: Index | None = None) -> int:
        return self.count

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsDragEnabled

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            entry = self.entry(index.row())
            return ", ".join(filter(None, [entry.name, entry.note]))
        if role == Qt.ItemDataRole.ToolTipRole:
            entry = self.entry(index.row())
            return theme.tooltip(*entry.details or [entry.name], entry.note)
        return None


class _Lines(QStyledItemDelegate):
    def __init__(self, view: "TrackList") -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, scaled_px(self._view, _ROW_PX))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if option.state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_HasFocus):
            theme.draw_panel(painter, option.rect.adjusted(0, 1, 0, -1), theme.RAISED)
        with magnified(painter, self._view, option.rect) as box:
            self._paint_entry(painter, box, self._view.entry(index.row()))

    def _paint_entry(self, painter: QPainter, box: QRectF, entry: Entry) -> None:
        sign = QRectF(box.x(), box.y(), _SIGN_PX if self._view.can_play else 6, box.height())
        if entry.sign:
            theme.draw_text(painter, sign, entry.sign, 12, theme.MUTED, theme.CENTER)
        elif self._view.can_play:
            draw_play_sign(painter, sign.center(), QColor(theme.TEXT))
        box.adjust(sign.width(), 0, -6, 0)
        painter.setFont(theme.font(12))
        note, width_of = entry.note, painter.fontMetrics().horizontalAdvance
        while " · " in note and width_of(note) > box.width() * _NOTE_SHARE:  # The tooltip has it all.
            note = note.rpartition(" · ")[0]
        note_px = min(width_of(note) + 2, box.width() * _NOTE_SHARE)
        color = theme.WARNING if entry.is_warning else theme.MUTED
        theme.draw_text(painter, box.adjusted(box.width() - note_px, 0, 0, 0), note, 12, color, theme.RIGHT)
        theme.draw_text(painter, box.adjusted(0, 0, -note_px - 8, 0), entry.name, 13, theme.TEXT)


class TrackList(QListView):
    played = Signal(int)  # A line: by Enter, a double click, or a click on its sign.

    def __init__(self, name: str, *, can_play: bool = True) -> None:
        super().__init__()
        self.can_play, self.empty_words = can_play, ""
        self._entries, self._cursor = _Entries(), QCursor.pos()
        self.setAccessibleName(name)
        self.setModel(self._entries)
        self.setItemDelegate(_Lines(self))
        self.setUniformItemSizes(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setFrameShape(QListView.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.doubleClicked.connect(lambda index: self.played.emit(index.row()))
        DragOut(self)

    @property
    def entries(self) -> list[Entry]:
        return [self.entry(line) for line in range(self._entries.count)]

    def entry(self, line: int) -> Entry:
        return self._entries.entry(line)

    def show_entries(self, entries: list[Entry], empty_words: str) -> None:
        """The cursor stays on its track."""
        if entries == self.entries and empty_words == self.empty_words:
            return
        before = self.entry(self.currentIndex().row()).path if self.currentIndex().isValid() else None
        self.show_lazily(len(entries), entries.__getitem__, empty_words)
        self.choose(next((line for line, entry in enumerate(entries) if entry.path == before), -1))

    def show_lazily(self, count: int, entry: Callable[[int], Entry], empty_words: str) -> None:
        """For a long list: `entry` is called only for the lines that are seen."""
        self._entries.beginResetModel()
        self._entries.count, self._entries.entry, self.empty_words = count, entry, empty_words
        self._entries.endResetModel()
        self.setAccessibleDescription("" if count else empty_words)

    def is_aimed_at(self) -> bool:
        """Whether the mouse has moved over it since the last asking. A list that updates itself should then wait."""
        before, self._cursor = self._cursor, QCursor.pos()
        return self.underMouse() and before != self._cursor

    def choose(self, line: int) -> None:
        self.setCurrentIndex(self._entries.index(line))

    def selected_data(self) -> QMimeData:
        entries = [entry for index in self.selectedIndexes() if (entry := self.entry(index.row())).path]
        return track_data([entry.path for entry in entries], [entry.track_id for entry in entries if entry.track_id])

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._entries.count:
            draw_message(self.viewport(), self.empty_words)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        index = self.indexAt(event.position().toPoint())
        is_on_sign = event.position().x() < scaled_px(self, _SIGN_PX)
        if self.can_play and is_on_sign and index.isValid() and event.button() == Qt.MouseButton.LeftButton:
            self.played.emit(index.row())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self.played.emit(self.currentIndex().row())
        else:
            super().keyPressEvent(event)
