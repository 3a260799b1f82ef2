"""The list of stations: each with what is on the air, the last hour as a strip, and its talk share."""

import time
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from macroviz.gui import theme
from macroviz.gui.scaling import draw_message, magnified, scaled_px
from macroviz.gui.stations.roster import Roster, Row
from macroviz.gui.stations.text_table import Index
from macroviz.outputs.reports.colors import color_of
from macroviz.outputs.reports.logs import Log
from macroviz.outputs.reports.totals import label, mix, talk_share

STRIP_S = 3600.0
_SHORTEST_STRIP_S = 300.0
_ROW_PX = 68
_TIGHT_ROW_PX = 46  # When the stations would not all fit.
_STRIP_PX = 26
_TALK_PX = 112
_EMPTY = (
    "No stations yet.\n\nSearch above for a name, a genre or a country, or paste a stream's address.\n"
    "Each station that you follow is logged in the background, and its songs are listed below."
)


def _talk_words(log: Log | None) -> str:
    share = talk_share(mix(log.plays)) if log else None
    return "" if share is None else f"{share:.0%} speech"


class _Stations(QAbstractListModel):
    """Its text is what a screen reader says. The delegate draws the rows."""

    def __init__(self, roster: Roster) -> None:
        super().__init__()
        self._roster = roster
        self.rows: Sequence[Row] = ()

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        row = self.rows[index.row()]
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            heard = "being heard" * (row is self._roster.heard)
            return ", ".join(filter(None, [row.name, heard, row.state[0], row.genre, _talk_words(row.recent)]))
        if role == Qt.ItemDataRole.ToolTipRole:
            about = "The strip and the share of speech cover up to the last hour." * bool(row.recent)
            return theme.tooltip(row.name, row.station.shown_url, row.station.tags, row.state[0], about)
        return None


class StationList(QListView):
    def __init__(self, roster: Roster) -> None:
        super().__init__()
        self.roster = roster
        self.strip_s = _SHORTEST_STRIP_S  # The same for all rows, so that they line up.
        self._stations = _Stations(roster)
        self.setModel(self._stations)
        self.setItemDelegate(_Delegate(self))
        self.setAccessibleName("Your stations")
        self.setAccessibleDescription("Enter hears the chosen station, and Delete removes it")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)

    @property
    def rows(self) -> Sequence[Row]:
        return self._stations.rows

    @property
    def chosen(self) -> Row | None:
        return self.rows[index.row()] if (index := self.currentIndex()).isValid() else None

    def choose(self, row: Row) -> None:
        self.setCurrentIndex(self._stations.index(self.rows.index(row)))

    def refresh(self) -> None:
        if self.rows != self.roster.rows:
            chosen, place = self.chosen, max(self.currentIndex().row(), 0)
            self._stations.beginResetModel()
            self._stations.rows = list(self.roster.rows)
            self._stations.endResetModel()
            if self.rows:
                self.choose(chosen if chosen and chosen in self.rows else self.rows[min(place, len(self.rows) - 1)])
        logs = [row.recent for row in self.rows if row.recent]
        earliest = min(((log.started_at or 0.0) + log.plays[0].start_s for log in logs), default=time.time())
        self.strip_s = min(max(time.time() - earliest, _SHORTEST_STRIP_S), STRIP_S)
        self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.rows:
            draw_message(self.viewport(), _EMPTY)


class _Delegate(QStyledItemDelegate):
    def __init__(self, stations: StationList) -> None:
        super().__init__(stations)
        self._list = stations

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        lowest, highest = (scaled_px(self._list, pixels) for pixels in (_TIGHT_ROW_PX, _ROW_PX))
        return QSize(1, min(max(self._list.height() // len(self._list.rows), lowest), highest))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, whole = self._list.rows[index.row()], option.rect.adjusted(0, 1, 0, -1)
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            theme.draw_panel(painter, whole, theme.RAISED)
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(theme.OUTLINE)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(QRectF(whole).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
        with magnified(painter, self._list, whole) as box:
            self._paint_row(painter, box.adjusted(14, 0, -14, 0), row)
        painter.restore()

    def _paint_row(self, painter: QPainter, box: QRectF, row: Row) -> None:
        strip = QRectF(box.x() + box.width() * 0.4, box.center().y() - _STRIP_PX / 2, 0, _STRIP_PX)
        strip.setRight(box.right() - _TALK_PX)
        self._paint_words(painter, QRectF(box.x(), box.y(), strip.x() - box.x() - 12, box.height()), row)
        if row.recent or row.follower:
            self._paint_strip(painter, strip, row.recent)
        theme.draw_text(painter, box, _talk_words(row.recent), 13, theme.MUTED, theme.RIGHT)

    def _paint_words(self, painter: QPainter, box: QRectF, row: Row) -> None:
        words, tone = row.state
        colors = {"plain": theme.MUTED, "good": theme.ACCENT, "warning": theme.WARNING, "alarm": theme.ALARM}
        width = box.width() * (0.68 if row.genre else 1)
        name, below = (
            QRectF(box.x(), box.center().y() - 20, width - 8, 20),
            QRectF(box.x(), box.center().y(), width - 8, 20),
        )
        if row is self._list.roster.heard:
            theme.draw_text(painter, name, "▶", 12, theme.ACCENT)
            name.adjust(18, 0, 0, 0)
        theme.draw_text(painter, name, row.name, 15, theme.TEXT if row.follower else theme.MUTED, bold=True)
        theme.draw_text(painter, below, words, 13, colors[tone])
        theme.draw_text(painter, box.adjusted(width, 0, 0, 0), row.genre, theme.TEXT_PX)

    def _paint_strip(self, painter: QPainter, box: QRectF, log: Log | None) -> None:
        """Now is at the right. A song has its colour from the triangle."""
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.fillRect(box, theme.BACKGROUND)
        now_s, px_per_s = time.time() - ((log and log.started_at) or 0.0), box.width() / self._list.strip_s
        for play in log.plays if log else ():
            left = box.right() - (now_s - play.start_s) * px_per_s
            block = QRectF(left, box.y(), max(play.duration_s * px_per_s - 1, 1), box.height())
            painter.fillRect(block & box, theme.tint(play.weights) if play.weights else QColor(color_of(label(play))))
