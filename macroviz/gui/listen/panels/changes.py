"""The list of transitions, and the summary of time per genre."""

from bisect import bisect_right

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from macroviz.features.grid import WINDOW_S
from macroviz.gui import theme, wording
from macroviz.model.legend import title
from macroviz.outputs.exports import TITLE_LAG_S
from macroviz.outputs.summary import time_shares
from macroviz.outputs.text import clock, time_of_day
from macroviz.session.history import History
from macroviz.tracking.events import Event

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


def text_px(widget: QWidget) -> float:
    """Larger in the wide side column of a large screen."""
    return min(max(widget.width() / 26, 12), 28)


class Changes(QAbstractListModel):
    """Newest first. A row's words are made when it is drawn."""

    def __init__(self) -> None:
        super().__init__()
        self.history: History | None = None
        self.started_at: float | None = None
        self.events: list[Event] = []
        self._seen = (0, 0)

    def show_history(self, history: History, started_at: float | None) -> bool:
        """Returns whether anything is new."""
        if history is self.history and (len(history.events), history.edits) == self._seen:
            return False
        listed = (e for e in history.events if e.type in ("transition", "character", "marker") or e.status == "lost")
        events = sorted(listed, key=wording.event_time)
        grown = history is self.history and events[: len(self.events)] == self.events
        self.history, self.started_at, self._seen = history, started_at, (len(history.events), history.edits)
        if not grown:
            self.beginResetModel()
            self.events = events
            self.endResetModel()
        elif len(events) > len(self.events):
            self.beginInsertRows(_ROOT, 0, len(events) - len(self.events) - 1)
            self.events = events
            self.endInsertRows()
        return True

    def event_at(self, index: Index) -> Event:
        return self.events[-1 - index.row()]

    def words(self, event: Event) -> tuple[str, str, str, str]:
        """Time, what happened, time of day and title."""
        time_s = wording.event_time(event)
        day = time_of_day(self.started_at + time_s) if self.started_at else ""
        lag_s = TITLE_LAG_S if event.type == "transition" else 0
        return (
            clock(time_s),
            wording.event_text(event),
            day,
            self.history.title_at(time_s + lag_s) if self.history else "",
        )

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.events)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role == Qt.ItemDataRole.DisplayRole:
            return "  ".join(filter(None, self.words(self.event_at(index))))
        return theme.tooltip(*self.words(self.event_at(index))) if role == Qt.ItemDataRole.ToolTipRole else None


class _Row(QStyledItemDelegate):
    def __init__(self, view: "ChangeList") -> None:
        super().__init__(view)
        self._view, self._changes = view, view.changes

    def _has_second_line(self) -> bool:
        return bool(self._changes.started_at or (self._changes.history and self._changes.history.titles))

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(1, round(text_px(self._view) * (3.1 if self._has_second_line() else 2.3)))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        event, history, px = self._changes.event_at(index), self._changes.history, text_px(self._view)
        if not history:
            return
        box = QRectF(option.rect)
        if option.state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_MouseOver):
            painter.fillRect(box, theme.RAISED)
        time, text, day, playing = self._changes.words(event)
        two = self._has_second_line()
        line = QRectF(box.x(), box.y() + (0.2 if two else 0.4) * px, box.width(), 1.5 * px)
        record = history.record_at(min(event.time + WINDOW_S, history.end_s))
        color = theme.tint(record["weights"] if record is not None else ())
        color = {"marker": QColor(theme.WARNING), "status": QColor(theme.MUTED)}.get(event.type, color)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(color)
        painter.setBrush(color if event.type != "character" else Qt.BrushStyle.NoBrush)
        painter.drawEllipse(QPointF(line.x() + px, line.center().y()), 0.38 * px, 0.38 * px)
        indent = (6.9 if day or history.end_s >= 3600 else 5.3) * px
        for left, right, size, shade in (time, text, px, theme.TEXT), (day, playing, 0.85 * px, theme.MUTED):
            theme.draw_text(painter, line.adjusted(1.9 * px, 0, 0, 0), left, size, theme.MUTED)
            theme.draw_text(painter, line.adjusted(indent, 0, -2, 0), right, size, shade)
            line.translate(0, 1.25 * px)


class ChangeList(QListView):
    chosen = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self.changes = Changes()
        self.setModel(self.changes)
        self.setItemDelegate(_Row(self))
        self.setUniformItemSizes(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("Transitions")
        self._passed: Event | None = None
        for signal in self.clicked, self.activated:
            signal.connect(lambda index: self.chosen.emit(wording.event_time(self.changes.event_at(index))))

    def show_history(self, history: History, started_at: float | None, position_s: float) -> None:
        """Also highlights the latest change at the position."""
        if self.changes.show_history(history, started_at):
            self.scheduleDelayedItemsLayout()
        events = self.changes.events
        passed = bisect_right(events, position_s + 0.05, key=wording.event_time)
        if (latest := events[passed - 1] if passed else None) is not self._passed:
            self._passed = latest
            self.setCurrentIndex(self.changes.index(len(events) - passed))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.changes.events:
            with QPainter(self.viewport()) as painter:
                box = QRectF(self.viewport().rect())
                theme.draw_text(painter, box, "No changes yet", text_px(self), theme.MUTED, theme.CENTER)


class Summary(QWidget):
    """The share of the time under each genre, and of talk, noise and silence."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Summary")
        self.rows: list[tuple[str, float, QColor]] = []

    def show_history(self, history: History) -> None:
        legend = history.legend
        colors = dict(zip(legend.genres, legend.landmarks, strict=True))
        names = {"speech": "Talk", "music": "Unsure"}
        rows = [
            (names.get(label) or title(label), round(share, 2), theme.tint(colors.get(label, ())))
            for label, share in time_shares(history.sections).items()
        ]
        if rows != self.rows:
            self.rows = rows
            self.setAccessibleDescription(", ".join(f"{name} {share:.0%}" for name, share, _ in rows))
            self.update()
        self.setMinimumHeight(round(2.1 * text_px(self) * len(rows)))

    def paintEvent(self, event: QPaintEvent) -> None:
        px = text_px(self)
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), theme.PANEL)
            for row, (name, share, color) in enumerate(self.rows):
                theme.draw_share(
                    painter, QRectF(8, 2.1 * px * row, self.width() - 16, 2.1 * px), name, share, color, px
                )
